"""Hold BLAS to one thread: more would change how sums round, and gain nothing at these sizes."""

import functools
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from threadpoolctl import ThreadpoolController

_turn = threading.Lock()
_limits: list[Any] = []


@functools.cache
def _libraries() -> Any:
    import scipy.linalg.cython_blas  # noqa: F401  (a library must be loaded to be found)

    return ThreadpoolController().select(user_api="blas")


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Calls may overlap in any order. The last to end restores the user's setting."""
    with _turn:
        _limits.append(None if _limits else _libraries().limit(limits=1))
    try:
        yield
    finally:
        with _turn:
            if (first := _limits.pop()) is not None:
                first.restore_original_limits()
