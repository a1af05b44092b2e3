"""BLAS's daxpy, which numba does not offer as it does ddot and dnrm2."""

from typing import Any

from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.extending import get_cython_function_address

from circumflex.arrays import Floats
from circumflex.compiled.intrinsics import Site, compiled_as

_SYMBOL = "circumflex_daxpy"  # Called by name, since code that holds an address cannot be cached.
binding.add_symbol(_SYMBOL, get_cython_function_address("scipy.linalg.cython_blas", "daxpy"))


def _emit(site: Site, target: Any, factor: Any, source: Any) -> None:
    to, since = site.array(0, target), site.array(2, source)
    integer = ir.IntType(32)
    size, multiple, step = (
        cgutils.alloca_once_value(site.builder, value)
        for value in (site.builder.trunc(to.nitems, integer), factor, integer(1))
    )
    site.call(_SYMBOL, ir.VoidType(), size, multiple, since.data, step, to.data, step)


@compiled_as(types.none, _emit)
def daxpy(target: Floats, factor: float, source: Floats) -> None:
    """target += factor * source, over the length of `target`, rounded as BLAS rounds it."""
    target += factor * source[: len(target)]
