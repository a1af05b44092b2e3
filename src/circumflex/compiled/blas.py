"""BLAS's daxpy, which numba does not offer as it does ddot and dnrm2."""

from typing import Any

from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.extending import get_cython_function_address

from circumflex.arrays import Floats
from circumflex.compiled.intrinsics import Site, compiled_as

_SYMBOL = "circumflex_daxpy"  # Called by name, x code that holds an address cannot be cached.
binding.add_symbol(_SYMBOL, get_cython_function_address("scipy.linalg.cython_blas", "daxpy"))


def _emit(site: Site, target: Any, factor: Any, source: Any) -> None:
    y, x = site.array(0, target), site.array(2, source)
    site.check_bounds(y.nitems.type(0), y.nitems, x.nitems)
    integer = ir.IntType(32)
    size, multiple, step = (
        cgutils.alloca_once_value(site.builder, value)
        for value in (site.builder.trunc(y.nitems, integer), factor, integer(1))
    )
    site.call(_SYMBOL, ir.VoidType(), size, multiple, x.data, step, y.data, step)


@compiled_as(types.none, _emit)
def daxpy(target: Floats, factor: float, source: Floats) -> None:
    """target += factor * source, over the length of `target`, rounded as BLAS rounds it."""
    target += factor * source[: len(target)]
