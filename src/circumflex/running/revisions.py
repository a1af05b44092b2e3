"""Steps whose answers in a checkpoint of format version 1 may differ from today's."""

from dataclasses import dataclass, replace

from circumflex.running.runner import Arrays, CheckpointStore, Runner


@dataclass(frozen=True)
class _Revised:
    store: CheckpointStore

    def get(self, key: str) -> Arrays | None:
        return self.store.get(f"v2-{key}")

    def put(self, key: str, answer: Arrays) -> None:
        self.store.put(f"v2-{key}", answer)

    def within(self, key: str) -> "_Revised":
        return _Revised(self.store.within(f"v2-{key}"))


def revised(runner: Runner) -> Runner:
    """A runner that keeps its tasks under new keys, so that the older answers are never used."""
    return runner if runner.store is None else replace(runner, store=_Revised(runner.store))
