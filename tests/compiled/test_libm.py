import math

import numpy as np
import pytest

from circumflex.compiled.jit import kernel
from circumflex.compiled.libm import fill_exp


@kernel
def both_ways(x, ours, theirs, scratch):
    fill_exp(x, ours, scratch)
    for place in range(len(x)):
        theirs[place] = math.exp(x[place])


@pytest.mark.parametrize("spread", [1e-9, 0.3, 5, 400])
def test_exp_is_the_c_librarys_to_the_last_bit(spread):
    x = np.random.default_rng(0).normal(0, spread, 2**21)
    x[:6] = 0, -0.0, np.inf, -np.inf, np.nan, -745
    ours, theirs = np.empty((2, len(x)))
    both_ways(x, ours, theirs, np.empty(len(x), np.uint32))
    np.testing.assert_array_equal(ours, theirs)
