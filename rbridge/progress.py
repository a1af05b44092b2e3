"""Say how far R is, on standard error, once a check has turned out to be long."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta

Reporter = Callable[[int], None]
"""It is called again and again while R works, with the number of steps that R has finished."""

_QUIET_SECONDS = 5.0
_SECONDS_BETWEEN_LINES = 15.0


@contextmanager
def reporting(n_steps: int, n_fits: int, is_wanted: bool | None) -> Iterator[Reporter | None]:
    """On a terminal one line is kept up to date. A log gets a line now and then."""
    is_terminal = sys.stderr is not None and sys.stderr.isatty()
    if not (is_terminal if is_wanted is None else is_wanted):
        yield None
        return
    started = time.monotonic()
    due = started + _QUIET_SECONDS
    width = 0

    def report(n_done: int) -> None:
        nonlocal due, width
        now = time.monotonic()
        if now < due:
            return
        spent = timedelta(seconds=round(now - started))
        line = f"[{spent}] R is at step {min(n_done + 1, n_steps):,} of {n_steps:,}"
        if n_fits:
            line += f", redoing about {n_fits:,} fits in all"
        due = now + (1 if is_terminal else _SECONDS_BETWEEN_LINES)
        width = len(line)
        print(line, end="\r" if is_terminal else "\n", file=sys.stderr, flush=True)

    try:
        yield report
    finally:
        if is_terminal and width:
            print(" " * width, end="\r", file=sys.stderr, flush=True)
