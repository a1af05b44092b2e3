"""Share tasks among threads or a cluster, keep their answers, and account for their progress."""

import hashlib
import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor, as_completed
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Protocol, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from circumflex.errors import whole_number
from circumflex.running.blas import one_blas_thread
from circumflex.running.progress import Progress

if TYPE_CHECKING:
    from collections.abc import Generator

    from circumflex.running.cluster import Cluster

Task = TypeVar("Task")
Answer = TypeVar("Answer")
Arrays = tuple[NDArray[Any], ...]
Identity = Sequence[Any]
"""Names, numbers and arrays that tell a piece of work from all others in a study."""


class CheckpointStore(Protocol):
    """Where finished work is kept, for a run that is started again."""

    def get(self, key: str) -> Arrays | None: ...

    def put(self, key: str, answer: Arrays) -> None: ...

    def within(self, key: str) -> "CheckpointStore":
        """For the steps of one task. They are forgotten once its own answer is put."""


def fingerprint(identity: Identity) -> str:
    digest = hashlib.sha256()
    for part in map(np.asarray, identity):
        digest.update(f"{part.dtype.str}{part.shape}".encode() + part.tobytes())
    return digest.hexdigest()[:32]


@dataclass(frozen=True)
class Runner:
    """Tasks must not depend on each other, so the number of workers never changes a result.

    A task may run in another process, so it hands back all that it finds. Given an `identity`,
    its answer must be a tuple of arrays, which the store keeps.
    """

    n_jobs: int = 1
    progress: Progress | None = None
    cluster: "Cluster | None" = None
    store: CheckpointStore | None = None
    share: float = 1.0
    """The part of the whole run that this runner's work stands for."""
    context: str = ""
    stopped: tuple[threading.Event, ...] = field(default=(), repr=False)

    def split(self, weights: Sequence[float]) -> list["Runner"]:
        """A runner for each of several pieces of work that follow one another."""
        return [
            replace(self, share=self.share * weight / (sum(weights) or 1)) for weight in weights
        ]

    def within(self, context: str) -> "Runner":
        return replace(self, context=f"{self.context}{context}: ")

    def finish(self, label: str, part: float = 1.0, recalled: bool = False) -> None:
        """Count some or all of this runner's work as done."""
        if self.progress is not None and self.share:
            self.progress.advance(self.share * part, self.context + label, recalled)

    def stop_if_asked(self) -> None:
        """After an error or Ctrl-C elsewhere, a running task ends here."""
        if any(event.is_set() for event in self.stopped):
            raise CancelledError

    def as_in_first_run(self, identity: Identity, numbers: Sequence[int]) -> list[int]:
        """How work is cut into tasks: as `numbers` say, unless an earlier run cut it otherwise."""
        if self.store is None:
            return list(numbers)
        key = fingerprint(identity)
        earlier = self.store.get(key)
        if earlier is None:
            self.store.put(key, earlier := (np.array(numbers),))
        return list(earlier[0].tolist())

    def map(
        self,
        work: Callable[[Task, "Runner"], Answer],
        tasks: Sequence[Task],
        label: str,
        identity: Identity = (),
    ) -> list[Answer]:
        """The answers, in the order of the tasks. Each task gets a runner for its own steps."""
        answers = dict(self.as_finished(work, tasks, label, identity))
        return [answers[number] for number in range(len(tasks))]

    def as_finished(
        self,
        work: Callable[[Task, "Runner"], Answer],
        tasks: Sequence[Task],
        label: str,
        identity: Identity = (),
    ) -> Iterator[tuple[int, Answer]]:
        """As `map`, but each task's number and answer as soon as it is known."""
        kept = _Kept(self.store, identity)
        waiting = []
        for number in range(len(tasks)):
            if (answer := kept.get(number)) is None:
                waiting.append(number)
            else:
                self.finish(label, 1 / len(tasks), recalled=True)
                yield number, answer
        stopped = (*self.stopped, threading.Event())

        def run(number: int) -> Answer:
            inner = Runner(store=kept.within(number), stopped=stopped)
            inner.stop_if_asked()
            return work(tasks[number], inner)

        if self.cluster is not None and waiting:
            found = self.cluster.run(lambda number: work(tasks[number], Runner()), waiting)
        else:
            found = _in_threads(run, waiting, self.n_jobs, stopped[-1])
        with closing(found):
            for number, answer in found:
                kept.put(number, answer)
                self.finish(label, 1 / len(tasks))
                yield number, answer

    def in_turn(
        self,
        work: Callable[[Task, "Runner"], Answer],
        tasks: Sequence[Task],
        label: str,
        identity: Identity = (),
    ) -> Iterator[Answer]:
        """One task after another, here. Each starts when the last answer has been taken, and
        has all the workers for its own steps."""
        kept = _Kept(self.store, identity)
        for number, task in enumerate(tasks):
            self.stop_if_asked()
            was_kept = (answer := kept.get(number)) is not None
            if not was_kept:
                answer = work(task, replace(self, store=kept.within(number), share=0))
                kept.put(number, answer)
            self.finish(label, 1 / len(tasks), was_kept)
            yield answer


class _Kept:
    """The answers of one list of tasks, if it has an identity and there is a store."""

    def __init__(self, store: CheckpointStore | None, identity: Identity) -> None:
        self.store = store
        self.name = fingerprint(identity) if store is not None and identity else ""

    def get(self, number: int) -> Any:
        return self.store.get(f"{self.name}-{number}") if self.store and self.name else None

    def put(self, number: int, answer: object) -> None:
        if self.store and self.name:
            self.store.put(f"{self.name}-{number}", cast(Arrays, answer))

    def within(self, number: int) -> CheckpointStore | None:
        if self.store and self.name:
            return self.store.within(f"{self.name}-{number}")
        return self.store


def _in_threads(
    run: Callable[[int], Answer], numbers: Sequence[int], n_jobs: int, stop: threading.Event
) -> "Generator[tuple[int, Answer]]":
    """If several tasks fail, the error is that of the first, as it is with one thread."""
    if min(n_jobs, len(numbers)) <= 1:
        yield from ((number, run(number)) for number in numbers)
        return
    pool = ThreadPoolExecutor(min(n_jobs, len(numbers)))
    try:
        futures = {pool.submit(run, number): number for number in numbers}
        for future in as_completed(futures):
            if future.exception() is not None:
                for earlier in futures:
                    earlier.result()
            yield futures.pop(future), future.result()
    finally:
        stop.set()
        pool.shutdown(wait=False, cancel_futures=True)


@contextmanager
def running(
    n_jobs: int | None, progress: bool, scheduler: Any = None, store: CheckpointStore | None = None
) -> Iterator[Runner]:
    """The runner of a public call. None or -1 asks for a thread per core."""
    if n_jobs is None or n_jobs == -1:
        usable = getattr(os, "sched_getaffinity", None)
        n_jobs = len(usable(0)) if usable else os.cpu_count() or 1
    runner = Runner(whole_number(n_jobs, "n_jobs"), store=store)
    with one_blas_thread(), ExitStack() as stack:
        if scheduler is not None:
            from circumflex.running.cluster import connected

            runner = replace(runner, cluster=stack.enter_context(connected(scheduler)))
        if progress:
            runner = replace(runner, progress=stack.enter_context(Progress().shown()))
        yield runner
