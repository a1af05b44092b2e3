"""R's default `loess` of one predictor (Cleveland and Grosse 1991).

Local parabolas are fitted only at the ends of a few cells, and cubics join them.
"""

import numpy as np

from circumflex.arrays import Floats

SPAN = 0.75
CELL = 0.2
MARGIN = 0.005


def _cuts(x: Floats, first: int, last: int, ends: tuple[float, float], most: int) -> list[float]:
    """Halve the sorted rows `first` to `last`, between unequal values, until cells are small."""
    if last - first < most:
        return []
    middle = (first + last) // 2
    offset = 0
    while first <= middle + offset < last:
        if x[middle + offset] != x[middle + offset + 1]:
            middle += offset
            break
        offset = -offset + (offset <= 0)
    if x[middle] in ends:
        return []
    cut = float(x[middle])
    lower = _cuts(x, first, middle, (ends[0], cut), most)
    return [*lower, cut, *_cuts(x, middle + 1, last, (cut, ends[1]), most)]


def _value_and_slope(x: Floats, y: Floats, at: float) -> Floats:
    gaps = x - at
    reach = np.sort(abs(gaps))[int(len(x) * SPAN + 1e-5) - 1]
    if not reach:
        return np.zeros(2)
    roots = np.maximum(1 - abs(gaps / reach) ** 3, 0) ** 1.5
    design = roots[:, None] * np.vander(gaps, 3, increasing=True)
    lengths = np.linalg.norm(design, axis=0)
    lengths[lengths == 0] = 1
    solution = np.linalg.lstsq(design / lengths, roots * y, rcond=100 * 2.0**-52)[0]
    return np.asarray(solution / lengths)[:2]


def loess(x: Floats, y: Floats) -> Floats:
    """The fitted values."""
    from scipy.interpolate import CubicHermiteSpline

    ordered = np.sort(x)
    margin = MARGIN * np.ptp(x)
    ends = float(ordered[0] - margin), float(ordered[-1] + margin)
    cuts = _cuts(ordered, 0, len(x) - 1, ends, max(1, int(len(x) * (SPAN * CELL))))
    knots = np.unique([*ends, *cuts])
    values, slopes = np.array([_value_and_slope(x, y, knot) for knot in knots]).T
    return np.asarray(CubicHermiteSpline(knots, values, slopes)(x))
