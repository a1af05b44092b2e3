"""A bad index must really surface, from every kind of compiled function and raw instruction."""

import numpy as np
import pytest

from circumflex.compiled.blas import daxpy
from circumflex.compiled.blocks import mirror_block
from circumflex.compiled.flags import take_flags
from circumflex.compiled.jit import helper, inline, kernel
from circumflex.compiled.lanes import load, spread, store, total

pytestmark = pytest.mark.xdist_group("checks")

INLINE, HELPER, LOAD, STORE, DAXPY, MIRROR, FLAGS, LISTED = range(8)


@inline
def _read(values, place):
    return values[place]


@helper
def _write(values, place):
    values[place] = 1.0


@helper
def _access(how, values, place, matrix, flags, listed):
    if how == INLINE:
        values[0] = _read(values, place)
    elif how == HELPER:
        _write(values, place)
    elif how == LOAD:
        values[0] = total(load(values, place))
    elif how == STORE:
        store(values, place, spread(1.0))
    elif how == DAXPY:
        daxpy(values[:place], 2.0, values[:8])
    elif how == MIRROR:
        mirror_block(matrix, place, 0)
    elif how == FLAGS:
        take_flags(flags, place, listed, 0)
    else:
        take_flags(flags, 0, listed, place)


@kernel
def _enter(how, values, place, matrix, flags, listed):
    _access(how, values, place, matrix, flags, listed)


@pytest.mark.parametrize(
    ("how", "inside", "outside"),
    [
        (INLINE, 15, 16),
        (HELPER, 15, 16),
        (LOAD, 8, 9),
        (LOAD, 0, -1),
        (STORE, 8, 9),
        (DAXPY, 8, 9),
        (MIRROR, 8, 9),
        (FLAGS, 0, 1),
        (LISTED, 16, 17),
    ],
)
def test_the_first_place_outside_an_array_raises(how, inside, outside):
    def access(place):
        flags, listed = np.ones(64, np.uint8), np.zeros(80, np.uint32)
        _enter(how, np.zeros(16), place, np.zeros((16, 16)), flags, listed)

    access(inside)
    with pytest.raises(IndexError):
        access(outside)
