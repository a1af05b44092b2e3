"""The C library's exp for a whole vector: the same to the last bit, and several times sooner.

That exp errs by at most 0.511 of the last place. So it is correctly rounded unless the true value
lies very near a halfway point. Lanes find the value to a few more bits, and ask it only there.
"""

import math

import numpy as np

from circumflex.arrays import Floats, Ints
from circumflex.compiled.jit import helper, inline
from circumflex.compiled.lanes import (
    LOG2_HIGH,
    LOG2_LOW,
    ROUNDER,
    WIDTH,
    Lanes,
    fused,
    load,
    maximum,
    power_of_two,
    spread,
    store,
    where,
)

_FROM_THE_FOURTH = tuple(
    (1 / math.factorial(n + 1), 1 / math.factorial(n)) for n in range(14, 3, -2)
)
_NEAR_HALFWAY = 0.015 * 2.0**-52
_REACH = 700.0


@inline
def _exp_if_sure(x: Lanes) -> Lanes:
    """NaN where the rounding is in doubt."""
    twos = fused(x, 1.4426950408889634, ROUNDER) - ROUNDER
    coarse = fused(twos, -LOG2_HIGH, x)
    rest = fused(twos, -LOG2_LOW, coarse)
    square, odd, even = rest * rest, spread(0.0), spread(0.0)
    for by_odd, by_even in _FROM_THE_FOURTH:  # Two short chains take less time than a long one.
        odd, even = fused(odd, square, by_odd), fused(even, square, by_even)
    series = fused(fused(odd, rest, even), rest, 1 / 6)
    higher, linear = series * square * rest, 1.0 + rest
    head = linear + 0.5 * square
    lost = ((1.0 - linear) + rest) + ((linear - head) + 0.5 * square)
    lost = lost + 0.5 * fused(rest, rest, 0.0 - square)
    tail = fused(fused(twos, -LOG2_LOW, coarse - rest), head + higher, lost) + higher
    doubt = fused(maximum(higher, 0.0 - higher), 2.0**-50, _NEAR_HALFWAY * (head + higher))
    low = head + (tail - doubt)
    is_sure = (low == head + (tail + doubt)) & (maximum(x, 0.0 - x) < _REACH)
    return where(is_sure, low * power_of_two(twos), np.nan)


@helper
def fill_exp(x: Floats, out: Floats, doubtful: Ints) -> None:
    """Over all of `x`, which is padded. `doubtful` is scratch of that length."""
    count = np.uint64(0)
    for start in range(0, len(x), WIDTH):
        store(out, start, _exp_if_sure(load(x, start)))
    for place in range(len(x)):
        doubtful[count] = place
        count += np.uint64(np.isnan(out[place]))
    for place in doubtful[:count]:
        out[place] = math.exp(x[place])
