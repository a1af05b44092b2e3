"""The decorators that compile kernels."""

from collections.abc import Callable, Mapping
from typing import Any, TypeVar, cast

import numba
from numba.extending import overload

from circumflex.compiled.cache import KernelCache
from circumflex.compiled.listener import listen

Function = TypeVar("Function", bound=Callable[..., Any])

_COMMON = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
listen()


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It is cached on disk and releases the GIL."""
    dispatcher = numba.njit(function, **_COMMON)
    dispatcher._cache = KernelCache(function)
    return cast(Function, dispatcher)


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
