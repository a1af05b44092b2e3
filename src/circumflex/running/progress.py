"""One bar for a whole run, with the time left, on standard error."""

import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

_SECONDS_BETWEEN_LINES = 15


class Progress:
    """On a terminal it is a bar. Anywhere else, such as a log, it is a line now and then."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._done = 0.0
        self._recalled = 0.0
        self._started = self._last_line = time.monotonic()
        self._bar: Any = None

    @contextmanager
    def shown(self) -> Iterator["Progress"]:
        from rich import progress
        from rich.console import Console

        console = Console(stderr=True)
        if not (console.is_terminal or console.is_jupyter):
            yield self
            self._write_line("done", 1.0, "")
            return
        text = progress.TextColumn("{task.description}", markup=False)
        columns = progress.BarColumn(), progress.TaskProgressColumn(), text
        with progress.Progress(
            *columns, console=console, transient=True, redirect_stdout=False
        ) as bar:
            self._bar = bar, bar.add_task("starting; a method's first use compiles it", total=1)
            yield self

    def advance(self, share: float, label: str, recalled: bool) -> None:
        """Work that is `recalled` from a checkpoint says nothing about the pace."""
        with self._lock:
            self._recalled += share * recalled
            self._done = min(1.0, self._done + share)
            now = time.monotonic()
            pace = (now - self._started) / max(self._done - self._recalled, 1e-4)
            left = pace * (1 - self._done)
            remark = f", about {timedelta(seconds=round(left))} left"
            if self._bar is not None:
                bar, task = self._bar
                bar.update(task, completed=self._done, description=label + remark)
            elif now - self._last_line > _SECONDS_BETWEEN_LINES:
                self._last_line = now
                self._write_line(label, self._done, remark)

    def _write_line(self, label: str, done: float, remark: str) -> None:
        spent = timedelta(seconds=round(time.monotonic() - self._started))
        print(f"[{spent}] {done:4.0%} {label}{remark}", file=sys.stderr, flush=True)
