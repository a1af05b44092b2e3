"""The decorators that compile kernels.

numba checks only a function's own file before reusing its cached code, so a caller would keep
a stale copy of a callee from another file. The cache folder is therefore named after a hash of
every source file that uses this package.
"""

import functools
import hashlib
import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import platformdirs
from numba.extending import overload

from circumflex.compiled.listener import listen

Function = TypeVar("Function", bound=Callable[..., Any])

_COMMON = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
listen()


@functools.cache
def source_hash() -> str:
    digest = hashlib.sha256()
    for path in sorted(Path(__file__).parents[1].rglob("*.py")):
        source = path.read_bytes()
        if b"circumflex.compiled" in source:
            digest.update(source)
    return digest.hexdigest()[:16]


@functools.cache
def cache_folder() -> Path:
    base = os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir("circumflex")
    return Path(base, "kernels", source_hash())


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It is cached on disk and releases the GIL."""
    usual_folder, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(cache_folder())
    try:
        return cast(Function, numba.njit(function, cache=True, **_COMMON))
    except RuntimeError:  # No folder is writable, so every process compiles for itself.
        return cast(Function, numba.njit(function, **_COMMON))
    finally:
        numba.config.CACHE_DIR = usual_folder


def helper(function: Function) -> Function:
    """Compile a function that only kernels call, and that allocates nothing.

    It does not count references to its arrays, which would cost more than most helpers do. Nor has
    it an entry from Python, which shortens its compiling: calling it from Python would crash.
    """
    return cast(Function, numba.njit(function, _nrt=False, no_cpython_wrapper=True, **_COMMON))


def inline(function: Function) -> Function:
    """Compile a helper into each of its callers: for the steps of an innermost loop."""
    options = {"_nrt": False, "no_cpython_wrapper": True, "forceinline": True}
    return cast(Function, numba.njit(function, **options, **_COMMON))


def by_class(helpers: Mapping[type, Function]) -> Function:
    """Call the helper for the class of the first argument, a named tuple. Only it is compiled."""

    def chosen(*arguments: Any) -> Any:
        raise TypeError("Only kernels call this.")

    @overload(chosen, jit_options={"_nrt": False, "forceinline": True})  # type: ignore[untyped-decorator]
    def _implementation(*arguments: Any) -> Any:
        target = helpers[arguments[0].instance_class]

        def forward(*arguments: Any) -> Any:
            return target(*arguments)

        return forward

    return cast(Function, chosen)
