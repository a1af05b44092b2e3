"""Keep large fits that run in several threads from filling the memory together."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

BUDGET = 5_000_000_000
"""Bytes for the working arrays of all fits in this process. The largest single fit needs this."""

_changed = threading.Condition()
_reservations: list[int] = []


@contextmanager
def reserved(n_bytes: int) -> Iterator[None]:
    """Wait until this much of the budget is free, or until no other fit is running."""
    with _changed:
        _changed.wait_for(lambda: not _reservations or sum(_reservations) + n_bytes <= BUDGET)
        _reservations.append(n_bytes)
    try:
        yield
    finally:
        with _changed:
            _reservations.remove(n_bytes)
            _changed.notify_all()
