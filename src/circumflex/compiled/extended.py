"""The extended precision in which R accumulates sums, means and variances.

On x86 that is the 80-bit float. The last bit of a column's mean or deviation decides which
neighbours tie and where the SVM solver stops, so those are computed the same way here.
"""

import functools
import platform
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types

from circumflex.compiled.intrinsics import (
    ARITHMETIC,
    MachineType,
    Site,
    compiled_as,
    define_operator,
)

Extended = np.longdouble


class _Float80(ir.Type):  # type: ignore[misc]
    def _to_string(self) -> str:
        return "x86_fp80"


_WIDEST = _Float80() if platform.machine().lower() in ("x86_64", "amd64") else ir.DoubleType()
_EXTENDED = MachineType("Extended", _WIDEST)


def _as_extended(site: Site, position: int, value: Any) -> Any:
    if site.types[position] == _EXTENDED:
        return value
    return site.builder.fpext(site.double(position, value), _WIDEST)


def _emit_arithmetic(instruction: str, site: Site, a: Any, b: Any) -> Any:
    return getattr(site.builder, instruction)(_as_extended(site, 0, a), _as_extended(site, 1, b))


for _symbol, _instruction in ARITHMETIC.items():
    _emit = functools.partial(_emit_arithmetic, _instruction)
    define_operator(_symbol, _EXTENDED, _EXTENDED, _emit)


@compiled_as(_EXTENDED, lambda site, value: _as_extended(site, 0, value))
def extend(value: float) -> Extended:
    return np.longdouble(value)


@compiled_as(types.float64, lambda site, value: site.builder.fptrunc(value, ir.DoubleType()))
def narrow(value: Extended) -> float:
    return float(value)
