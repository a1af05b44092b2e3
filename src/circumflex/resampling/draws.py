"""How each of caret's schemes spends random numbers."""

import math

import numpy as np

from circumflex.arrays import Ints
from circumflex.errors import InputError
from circumflex.rcompat.stream import RStream
from circumflex.resampling.strata import Strata


def partition(strata: Strata, p: float, stream: RStream) -> Ints:
    """The rows of one stratified sample; each stratum's share is rounded up."""
    chosen = [
        rows if len(rows) == 1 else rows[stream.sample(len(rows), math.ceil(len(rows) * p))]
        for rows in strata.in_level_order()
    ]
    return np.sort(np.concatenate(chosen))


def folds(strata: Strata, k: int, stream: RStream) -> list[Ints]:
    """The rows of each fold. Folds that stay empty are left out, so there can be fewer than k."""
    n_rows = len(strata.codes)
    if k >= n_rows:
        return list(np.arange(n_rows)[:, None])
    fold_of = np.empty(n_rows, np.int64)
    for rows in strata.in_label_order():
        rounds, spare = divmod(len(rows), k)
        labels = np.concatenate([np.tile(np.arange(k), rounds), stream.sample(k, spare)])
        fold_of[rows] = labels[stream.sample(len(rows))] if rounds else labels
    return rows_by_fold(fold_of)


def rows_by_fold(fold_of: Ints) -> list[Ints]:
    return [np.flatnonzero(fold_of == fold) for fold in np.unique(fold_of)]


def bootstrap(n_rows: int, stream: RStream) -> Ints:
    return np.sort(stream.sample(n_rows, n_rows, replace=True))


def even_pairs(n_events: int, n_others: int, size: int, stream: RStream) -> Ints:
    """Distinct pairs, as ascending places in the matrix of events by non-events.

    Each class is shuffled and then dealt round and round, so that the numbers of pairs that its
    members are in differ by one at most. Whenever the deal would repeat itself, the non-events
    move on by one place.
    """
    events, others = stream.sample(n_events), stream.sample(n_others)
    turns = np.arange(size)
    shifts = turns // math.lcm(n_events, n_others)
    return np.sort(events[turns % n_events] * n_others + others[(turns + shifts) % n_others])


def complement(rows: Ints, n_rows: int) -> Ints:
    return np.flatnonzero(np.bincount(rows, minlength=n_rows) == 0)


def group_folds(n_groups: int, k: int, stream: RStream) -> list[Ints]:
    """The groups of each fold. Each group draws its fold, so there are often fewer than k."""
    return rows_by_fold(stream.sample(k, n_groups, replace=True))


def rows_outside(groups: Ints, held_groups: list[Ints]) -> list[Ints]:
    """For each fold of groups, the rows of the other groups."""
    if len(held_groups) < 2:
        raise InputError(
            "Every group drew the same fold, leaving none to train on. Change the seed."
        )
    return [np.flatnonzero(~np.isin(groups, held)) for held in held_groups]
