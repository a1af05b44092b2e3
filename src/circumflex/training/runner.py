"""Share tasks among threads, and account for their progress."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from typing import TypeVar

from circumflex.compiled.blas import one_blas_thread
from circumflex.errors import whole_number
from circumflex.training.progress import Progress

Task = TypeVar("Task")
Answer = TypeVar("Answer")


@dataclass(frozen=True)
class Runner:
    """Tasks must not depend on each other, so the number of workers never changes a result."""

    n_jobs: int = 1
    progress: Progress | None = None
    share: float = 1.0
    """The part of the whole run that this runner's work stands for."""
    context: str = ""
    stopped: tuple[threading.Event, ...] = field(default=(), repr=False)

    def split(self, efforts: Sequence[float]) -> list["Runner"]:
        """A runner for each of several pieces of work that follow one another."""
        return [
            replace(self, share=self.share * effort / (sum(efforts) or 1)) for effort in efforts
        ]

    def within(self, context: str) -> "Runner":
        return replace(self, context=f"{self.context}{context}: ")

    def finish(self, label: str, part: float = 1.0) -> None:
        """Count some or all of this runner's work as done."""
        if self.progress is not None and self.share:
            self.progress.advance(self.share * part, self.context + label)

    def map(
        self, work: Callable[[Task, "Runner"], Answer], tasks: Sequence[Task], label: str
    ) -> list[Answer]:
        """The answers, in the order of the tasks. Each task gets a runner for its own steps.

        After an error or Ctrl-C, running tasks end at their next step.
        """
        stopped = (*self.stopped, threading.Event())
        inner = Runner(stopped=stopped)

        def run(task: Task) -> Answer:
            if any(event.is_set() for event in stopped):
                raise CancelledError
            answer = work(task, inner)
            self.finish(label, 1 / len(tasks))
            return answer

        if min(self.n_jobs, len(tasks)) <= 1:
            return [run(task) for task in tasks]
        with ThreadPoolExecutor(min(self.n_jobs, len(tasks))) as pool:
            try:
                return list(pool.map(run, tasks))
            finally:
                stopped[-1].set()


@contextmanager
def running(n_jobs: int | None, progress: bool) -> Iterator[Runner]:
    """The runner of a public call. None or -1 asks for a thread per core."""
    if n_jobs is None or n_jobs == -1:
        usable = getattr(os, "sched_getaffinity", None)
        n_jobs = len(usable(0)) if usable else os.cpu_count() or 1
    runner = Runner(whole_number(n_jobs, "n_jobs"), Progress() if progress else None)
    with one_blas_thread(), runner.progress.shown() if runner.progress else nullcontext():
        yield runner
