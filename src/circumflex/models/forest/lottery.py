"""How randomForest settles ties.

Each contender that reaches the best so far spends one draw, whether or not it ties. A tie is won
with chance 1 / c, where c is 2 after an outright win and rises by 1 with each tie.
"""

import numpy as np

from circumflex.arrays import Floats, Ints
from circumflex.compiled.jit import inline
from circumflex.rcompat import twister


@inline
def _wins_tie(state: twister.State, count: int, single_precision: bool) -> bool:
    chance = float(np.float32(1 / count)) if single_precision else 1 / count
    return twister.uniform(state) < chance


@inline
def holder_after_ties(
    scores: Floats, best: float, holder: int, n_ties: int, state: twister.State
) -> int:
    """Settle the ties after the last outright win. Contenders count from 1; 0 came earlier."""
    contender, first_count = holder, 3 if holder else 2
    for count in range(first_count, first_count + n_ties):
        while scores[contender] != best:
            contender += 1
        contender += 1
        holder = contender if _wins_tie(state, count, True) else holder
    return holder


@inline
def winning_class(totals: Floats | Ints, state: twister.State, single_precision: bool) -> int:
    """The best starts at 0, so empty leading classes tie with it."""
    best, holder, count = 0.0, 0, 1
    for level in range(len(totals)):
        if totals[level] > best:
            best, holder, count = totals[level], level, 2
            twister.skip(state, 1)
        elif totals[level] == best:
            count += 1
            holder = level if _wins_tie(state, count, single_precision) else holder
    return holder


@inline
def draws_spent(totals: Ints) -> int:
    """How many draws `winning_class` would take."""
    best = draws = 0
    for level in range(len(totals)):
        draws += totals[level] >= best
        best = max(best, totals[level])
    return draws
