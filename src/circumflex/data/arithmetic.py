"""What a formula can compute, rounded as R rounds it.

R calls the C library, as Python's `math` does. numpy has routines of its own, whose last bit can
differ, and that is enough to move a neural network or a tree's cut.
"""

import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from circumflex.arrays import Floats

Operations = Mapping[tuple[str, int], Callable[..., Any]]
"""By name and number of arguments."""


def _from_c_library(name: str) -> Callable[[Any], Floats]:
    def compute(argument: Any) -> Floats:
        values = np.atleast_1d(argument)
        results: Floats = getattr(np, name)(values)
        is_defined = np.isfinite(results)  # Elsewhere `math` would raise.
        results[is_defined] = list(map(getattr(math, name), values[is_defined].tolist()))
        return results

    return compute


def power(base: Any, exponent: Any) -> Floats:
    """R squares by multiplying. Unlike `np.power`, `np.float_power` is the C library's."""
    square = np.multiply(base, base)
    return np.asarray(np.where(exponent == 2, square, np.float_power(base, exponent)))


_ELEMENTARY = ("exp", "log", "log10", "log1p", "log2")
_EXACT: Operations = {
    ("(", 1): np.positive,
    ("+", 1): np.positive,
    ("-", 1): np.negative,
    ("+", 2): np.add,
    ("-", 2): np.subtract,
    ("*", 2): np.multiply,
    ("/", 2): np.divide,
    ("I", 1): np.positive,
    ("abs", 1): np.abs,
    ("sqrt", 1): np.sqrt,
}
FUNCTIONS = ("I", "abs", *_ELEMENTARY, "sqrt")
OPERATIONS: Mapping[str, Operations] = {
    "R": {**_EXACT, ("^", 2): power, **{(name, 1): _from_c_library(name) for name in _ELEMENTARY}},
    "numpy": {
        **_EXACT,
        ("^", 2): np.float_power,
        **{(name, 1): getattr(np, name) for name in _ELEMENTARY},
    },
}
