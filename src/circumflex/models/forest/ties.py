"""How randomForest breaks ties: by reservoir sampling (Vitter 1985), with two habits of its own.

Each candidate that reaches the best score so far spends one draw, even if it wins outright. And a
tie is won with chance 1 / c, where c is 2 after an outright win and rises by 1 before each tie.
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
def winner_after_ties(
    scores: Floats, best: float, winner: int, n_ties: int, state: twister.State
) -> int:
    """Settle the ties after the last outright win.

    This column's cuts count from 1, and 0 stands for the best cut of an earlier column.
    """
    candidate, first_count = winner, 3 if winner else 2
    for count in range(first_count, first_count + n_ties):
        while scores[candidate] != best:
            candidate += 1
        candidate += 1
        winner = candidate if _wins_tie(state, count, True) else winner
    return winner


@inline
def winning_class(totals: Floats | Ints, state: twister.State, single_precision: bool) -> int:
    """The class with the largest total. The best starts at 0, so empty leading classes tie."""
    best, winner, count = 0.0, 0, 1
    for level in range(len(totals)):
        if totals[level] > best:
            best, winner, count = totals[level], level, 2
            twister.skip(state, 1)
        elif totals[level] == best:
            count += 1
            winner = level if _wins_tie(state, count, single_precision) else winner
    return winner


@inline
def draws_spent(totals: Ints) -> int:
    """How many draws `winning_class` would take."""
    best = draws = 0
    for level in range(len(totals)):
        draws += totals[level] >= best
        best = max(best, totals[level])
    return draws
