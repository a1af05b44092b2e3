"""Steps whose answers in a checkpoint of format version 1 may differ from today's."""

from dataclasses import dataclass, replace

from circumflex.running.runner import Arrays, Journal, Runner


@dataclass(frozen=True)
class _Revised:
    journal: Journal

    def get(self, key: str) -> Arrays | None:
        return self.journal.get(f"v2-{key}")

    def put(self, key: str, answer: Arrays) -> None:
        self.journal.put(f"v2-{key}", answer)

    def within(self, key: str) -> "_Revised":
        return _Revised(self.journal.within(f"v2-{key}"))


def revised(runner: Runner) -> Runner:
    """A runner that keeps its tasks under new keys, so that the older answers are never used."""
    return runner if runner.journal is None else replace(runner, journal=_Revised(runner.journal))
