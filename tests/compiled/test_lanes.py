import math

import numpy as np
from numba import njit

from circumflex.compiled import lanes
from circumflex.compiled.blocks import mirror_block, totals
from circumflex.compiled.lanes import WIDTH, aligned_zeros, exp, load, store


@njit
def exponentials(values):
    out = np.empty_like(values)
    for start in range(0, len(values), WIDTH):
        store(out, start, exp(load(values, start)))
    return out


def mixed(values):
    some = lanes.load(values, 0)
    kept = lanes.where((some > -1.0) & (some <= 2), 1.0 / (3 - some), lanes.spread(0.5))
    return lanes.largest(lanes.maximum(some, kept)), lanes.total(kept), lanes.product_of(kept)


def test_exp_is_within_one_step_of_the_c_library_down_to_underflow():
    values = np.append(-(np.random.default_rng(0).uniform(0, 27.5, 7998) ** 2), [0, -np.inf])
    expected = np.array([math.exp(value) for value in values])
    assert (abs(exponentials(values) - expected) <= np.spacing(expected)).all()


def test_compiled_lanes_mean_what_their_python_bodies_say():
    values = np.array([-2.0, -1, 1, 2, 2.5, 1, -5, 2])
    assert njit(mixed)(values) == mixed(values) == (2.5, 5.0, 2.0**-6)


def test_aligned_rows_start_on_cache_lines():
    matrix = aligned_zeros(3, 13)
    assert matrix.shape == (3, 16)
    assert [row.ctypes.data % 64 for row in matrix] == [0, 0, 0]


@njit
def _mirror_and_total(matrix, sums):
    mirror_block(matrix, 8, 0)
    rows = load(matrix[0], 0), load(matrix[1], 0), load(matrix[2], 0), load(matrix[3], 0)
    store(sums, 0, totals(*rows))


def test_blocks_are_mirrored_and_totalled():
    matrix, sums = np.random.default_rng(0).integers(99, size=(16, 24)).astype(float), np.zeros(8)
    _mirror_and_total(matrix, sums)
    assert (matrix[:8, 8:16] == matrix[8:, :8].T).all()
    assert sums.tolist() == matrix[:4, :8].sum(axis=1).tolist() * 2
