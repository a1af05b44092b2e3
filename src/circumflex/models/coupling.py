"""Pairwise coupling (Wu, Lin and Weng 2004): from a classifier for each pair of classes to one
class and one set of probabilities.

Pairs run (0, 1), (0, 2), ..., (1, 2), and so on. Habits of kernlab's that are kept: it couples even
two classes, and the first class wins a tied vote. It also misplaces the pairs of four classes or
more, which is followed only under `as_in`.
"""

from typing import NamedTuple

import numpy as np

from circumflex.arrays import Floats, Ints
from circumflex.compiled.jit import helper, inline, kernel
from circumflex.models.classes import first_largest
from circumflex.models.contract import Settings
from circumflex.preprocess.folds import Folds
from circumflex.rcompat.departures import Departure


class Pairs(NamedTuple):
    classes: Ints
    """[pair, first or second]"""
    cells: Ints
    """Where each pair's first probability is put in the matrix of all of them."""
    system: Floats


def pairs_of(n_classes: int, settings: Settings) -> Pairs:
    classes = np.column_stack(np.triu_indices(n_classes, 1))
    by_column = classes[np.lexsort(classes.T)]
    system = np.zeros((n_classes + 1, n_classes + 2))
    return Pairs(classes, by_column if settings.mixes_up_pairs else classes, system)


def departures(folds: Folds, grid: Floats, settings: Settings) -> list[Departure]:
    if folds.n_classes > 3 and settings.class_probs and not settings.mixes_up_pairs:
        return [Departure.COUPLING]
    return []


@inline
def _couple_two(first: float) -> tuple[float, float]:
    """(first, 1 - first), with the rounding of kernlab's pairwise coupling.

    kernlab solves the linear system of Wu, Lin and Weng 2004 even for two classes. Its rounding
    decides which nearly equal probabilities tie, so this is the same elimination.
    """
    second = 1 - first
    cross = -second * first
    pivot, pivot_side = first * first - cross, -cross
    other, other_side = cross - second * second, -second * second
    if abs(other) > abs(pivot):
        pivot, pivot_side, other, other_side = other, other_side, pivot, pivot_side
    ratio = other * (1 / pivot)
    multiplier = (other_side - ratio * pivot_side) / (1 - ratio)
    second = (pivot_side - multiplier) / pivot
    return 1 - second, second


@helper
def _eliminate(system: Floats) -> None:
    """Gauss-Jordan with row pivoting. The last column becomes the solution."""
    for step in range(len(system)):
        pivot = step
        for row in range(step, len(system)):
            pivot = row if abs(system[row, step]) > abs(system[pivot, step]) else pivot
        size = system[pivot, step]
        for column in range(system.shape[1]):
            scaled = system[pivot, column] / size
            system[pivot, column] = system[step, column]
            system[step, column] = scaled
        for row in range(len(system)):
            if row == step:
                continue
            factor = system[row, step]
            for column in range(system.shape[1]):
                system[row, column] -= factor * system[step, column]


@helper
def _couple_many(firsts: Floats, pairs: Pairs, shares: Floats) -> None:
    """The second method of Wu, Lin and Weng 2004. Shares below 0 are cut off, as in caret."""
    system, last = pairs.system, len(shares)
    for row in range(last + 1):
        for column in range(last + 2):
            system[row, column] = (row == last) != (column == last)
    for pair in range(len(firsts)):
        first, second = firsts[pair], 1 - firsts[pair]
        one, other = pairs.classes[pair, 0], pairs.classes[pair, 1]
        row, column = pairs.cells[pair, 0], pairs.cells[pair, 1]
        system[column, column] += first * first
        system[one, one] += second * second
        system[row, column] = system[other, one] = -first * second
    _eliminate(system)
    total = 0.0
    for level in range(last):
        total += max(system[level, last + 1], 0.0)
    for level in range(last):
        shares[level] = max(system[level, last + 1], 0.0) / total


@kernel
def couple(firsts: Floats, pairs: Pairs, shares: Floats) -> None:
    """From [row, pair], the probability of each pair's first class, to [row, class]."""
    for row in range(len(firsts)):
        if len(pairs.classes) == 1:
            shares[row, 0], shares[row, 1] = _couple_two(firsts[row, 0])
        else:
            _couple_many(firsts[row], pairs, shares[row])


@kernel
def vote(for_second: Floats, pairs: Pairs, predicted: Floats) -> None:
    """The class that wins most pairs, and the first of equals. `for_second` is [row, pair]."""
    votes = pairs.system[0, : len(pairs.system) - 1]
    for row in range(len(for_second)):
        for level in range(len(votes)):
            votes[level] = 0.0
        for pair in range(len(pairs.classes)):
            decision = for_second[row, pair]
            if decision != 0:
                votes[pairs.classes[pair, 1 if decision > 0 else 0]] += 1
        predicted[row] = first_largest(votes)
