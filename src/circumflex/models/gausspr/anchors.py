"""Starting points for many sigmas, from the modes at a few.

The mode is a smooth function of log sigma, so a polynomial through Chebyshev points follows it
to about 1e-12. Each candidate's own Newton iteration still decides whether that is close enough.
"""

import math

from circumflex.arrays import Floats
from circumflex.compiled.jit import helper, inline
from circumflex.compiled.lanes import add_multiple
from circumflex.models import kernels
from circumflex.models.gausspr.equations import Work, clear
from circumflex.models.gausspr.newton import CONVERGED, find_mode

MOST_ANCHORS = 64
_CANDIDATES_FOR_EACH = 2


@inline
def count_anchors(low: float, high: float, n_candidates: int) -> int:
    """For sigmas from low to high; 0 if anchors would not pay."""
    count = int(10 + 6 * math.log(high / low))
    return (
        count
        if low < high and count <= min(MOST_ANCHORS, n_candidates / _CANDIDATES_FOR_EACH)
        else 0
    )


@inline
def _anchor(i: int, count: int) -> float:
    """From -1 to 1."""
    return -math.cos(math.pi * i / (count - 1))


@helper
def solve_anchors(
    space: kernels.Space, work: Work, n_rows: int, span: tuple[float, float], modes: Floats
) -> None:
    low, high = span
    for i in range(len(modes)):
        work.anchors[i] = _anchor(i, len(modes))
        sigma = low * (high / low) ** ((work.anchors[i] + 1) / 2)
        if i > 1:
            _interpolate(work, modes, max(0, i - 5), i, work.anchors[i])
        kernels.radial_triangle(space.distances, n_rows, n_rows, sigma, space.similarities)
        find_mode(space.similarities, work, n_rows, CONVERGED / 4)
        for row in range(len(work.weights)):
            modes[i, row] = work.weights[row]


@helper
def _interpolate(work: Work, modes: Floats, first: int, stop: int, at: float) -> None:
    """Set the weights by Lagrange's polynomial through some of the anchors."""
    clear(work.weights)
    for i in range(first, stop):
        above = below = 1.0
        for other in range(first, stop):
            above *= at - work.anchors[other] if other != i else 1.0
            below *= work.anchors[i] - work.anchors[other] if other != i else 1.0
        add_multiple(work.weights, above / below, modes[i], len(work.weights))


@inline
def start_from_anchors(work: Work, modes: Floats, span: tuple[float, float], sigma: float) -> None:
    low, high = span
    _interpolate(work, modes, 0, len(modes), 2 * math.log(sigma / low) / math.log(high / low) - 1)
