"""Chebyshev interpolation (Berrut and Trefethen 2004) of the posterior mode over log sigma.

It gives starting points for many sigmas from the modes at a few, and has no counterpart in R. The
mode is smooth in log sigma, so the polynomial follows it to about 1e-12. Each candidate's own
Newton iteration still decides whether that is close enough.
"""

import math

from circumflex.arrays import Floats
from circumflex.compiled.jit import helper, inline
from circumflex.compiled.lanes import add_multiple
from circumflex.models import kernels
from circumflex.models.gausspr.equations import Work, clear
from circumflex.models.gausspr.newton import CONVERGED, find_mode

MOST_NODES = 64
_CANDIDATES_FOR_EACH = 2


@inline
def count_nodes(low: float, high: float, n_candidates: int) -> int:
    """For sigmas from low to high; 0 if interpolating would not save time."""
    count = int(10 + 6 * math.log(high / low))
    if low < high and count <= min(MOST_NODES, n_candidates / _CANDIDATES_FOR_EACH):
        return count
    return 0


@inline
def _chebyshev_node(i: int, count: int) -> float:
    """From -1 to 1."""
    return -math.cos(math.pi * i / (count - 1))


@helper
def solve_at_nodes(
    gram: kernels.Gram, work: Work, n_rows: int, span: tuple[float, float], modes: Floats
) -> None:
    low, high = span
    for i in range(len(modes)):
        work.nodes[i] = _chebyshev_node(i, len(modes))
        sigma = low * (high / low) ** ((work.nodes[i] + 1) / 2)
        if i > 1:
            _interpolate(work, modes, max(0, i - 5), i, work.nodes[i])
        kernels.radial_triangle(gram.distances, n_rows, n_rows, sigma, gram.similarities)
        find_mode(gram.similarities, work, n_rows, CONVERGED / 4)
        for row in range(len(work.weights)):
            modes[i, row] = work.weights[row]


@helper
def _interpolate(work: Work, modes: Floats, first: int, stop: int, at: float) -> None:
    """Set the weights by Lagrange's polynomial through some of the nodes."""
    clear(work.weights)
    for i in range(first, stop):
        above = below = 1.0
        for other in range(first, stop):
            above *= at - work.nodes[other] if other != i else 1.0
            below *= work.nodes[i] - work.nodes[other] if other != i else 1.0
        add_multiple(work.weights, above / below, modes[i], len(work.weights))


@inline
def interpolate_start(work: Work, modes: Floats, span: tuple[float, float], sigma: float) -> None:
    low, high = span
    _interpolate(work, modes, 0, len(modes), 2 * math.log(sigma / low) / math.log(high / low) - 1)
