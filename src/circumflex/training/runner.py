"""Share tasks among threads, and show their progress."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

from circumflex.errors import whole_number

Task = TypeVar("Task")
Answer = TypeVar("Answer")


@dataclass(frozen=True)
class Runner:
    """Tasks must not depend on each other, so the number of workers never changes a result."""

    n_jobs: int = 1
    progress: bool = False

    @classmethod
    def of(cls, n_jobs: int | None, progress: bool) -> "Runner":
        """None or -1 asks for every core."""
        if n_jobs is None or n_jobs == -1:
            usable = getattr(os, "sched_getaffinity", None)
            n_jobs = len(usable(0)) if usable else os.cpu_count() or 1
        return cls(whole_number(n_jobs, "n_jobs"), progress)

    def map(
        self, work: Callable[[Task], Answer], tasks: Sequence[Task], label: str
    ) -> list[Answer]:
        """The answers, in the order of the tasks. On Ctrl-C only the running tasks finish."""
        answers = []
        with self._bar(label, len(tasks)) as advance, self._mapper(len(tasks)) as mapper:
            for answer in mapper(work, tasks):
                answers.append(answer)
                advance()
        return answers

    @contextmanager
    def _mapper(self, n_tasks: int) -> Iterator[Callable[..., Iterator[Any]]]:
        if min(self.n_jobs, n_tasks) <= 1:
            yield map
            return
        pool = ThreadPoolExecutor(min(self.n_jobs, n_tasks))
        try:
            yield pool.map
        finally:
            pool.shutdown(cancel_futures=True)

    @contextmanager
    def _bar(self, label: str, total: int) -> Iterator[Callable[[], None]]:
        if not self.progress:
            yield lambda: None
            return
        from rich.console import Console
        from rich.markup import escape
        from rich.progress import Progress

        with Progress(console=Console(stderr=True), redirect_stdout=False) as bars:
            bar = bars.add_task(escape(label), total=total)
            yield lambda: bars.advance(bar)
