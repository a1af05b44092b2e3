"""Rankers on categories: mutual information (MIM), minimum redundancy and maximum relevance (MRMR;
Peng, Long and Ding 2005), conditional mutual information (CMIM; Fleuret 2004), and chi-squared.

They have no counterpart in caret. Of equal features the earlier one is picked.
"""

from typing import NamedTuple

import numpy as np

from circumflex.arrays import Floats, Ints
from circumflex.compiled.jit import helper, kernel
from circumflex.errors import InputError
from circumflex.selection.rankers.sample import Sample

_DECIMALS = 12  # Criteria that are equal on paper must tie, whatever order they were summed in.


class JointTable(NamedTuple):
    cells: Ints
    """A table of counts, left all zero between uses."""
    entropy_terms: Floats
    """-p log2 p for each count."""
    width: int
    y: Ints


def _joint_table(sample: Sample) -> JointTable:
    width = int(sample.categories.max()) + 1
    shares = np.arange(1, len(sample.y) + 1) / len(sample.y)
    entropy_terms = np.append(0.0, -shares * np.log2(shares))
    return JointTable(
        np.zeros(2 * width * width, np.uint32), entropy_terms, width, sample.y.astype(np.uint32)
    )


@helper
def _entropies(first: Ints, second: Ints, joint_table: JointTable) -> tuple[float, float]:
    """The joint entropy of two features, without the class and with it."""
    cells, width, y = joint_table.cells, np.uint64(joint_table.width), joint_table.y
    for row in range(len(y)):
        cells[np.uint64(2) * (first[row] * width + second[row]) + y[row]] += 1
    without = with_class = 0.0
    is_small = len(cells) < len(y)  # Visit every cell, or else only the rows' cells.
    for i in range(len(cells) // 2 if is_small else len(y)):
        cell = 2 * (i if is_small else np.int64(first[i] * width + second[i]))
        others, events, cells[cell], cells[cell + 1] = cells[cell], cells[cell + 1], 0, 0
        without += joint_table.entropy_terms[others + events]
        with_class += joint_table.entropy_terms[others] + joint_table.entropy_terms[events]
    return without, with_class


@kernel
def _fill_own_entropies(codes: Ints, joint_table: JointTable, own: Floats) -> None:
    for feature in range(len(codes)):
        own[0, feature], own[1, feature] = _entropies(codes[feature], codes[feature], joint_table)


def _relevance(sample: Sample, joint_table: JointTable) -> tuple[Floats, Floats]:
    """I(f; y) in bits, and each feature's entropy without and with the class."""
    own = np.empty((2, len(sample.x)))
    _fill_own_entropies(sample.categories, joint_table, own)
    of_class = joint_table.entropy_terms[np.bincount(sample.y)].sum()
    return np.round(own[0] + of_class - own[1], _DECIMALS), own


@kernel
def _pick_greedily(
    codes: Ints,
    joint_table: JointTable,
    relevance: Floats,
    own: Floats,
    conditional: bool,
    running: Floats,
    picked_at: Floats,
) -> None:
    """`running` is each feature's least conditional information, or its summed redundancy."""
    last = -1
    for turn in range(len(codes)):
        best, winner = -np.inf, 0
        for feature in range(len(codes)):
            if picked_at[feature] >= 0:
                continue
            criterion = relevance[feature]
            if turn:
                joint, with_class = _entropies(codes[feature], codes[last], joint_table)
                if conditional:
                    given_last = joint + own[1, last] - with_class - own[0, last]
                    criterion = running[feature] = (
                        given_last if turn == 1 else min(running[feature], given_last)
                    )
                else:
                    running[feature] += own[0, feature] + own[0, last] - joint
                    criterion -= running[feature] / turn
            if criterion > best + 10.0**-_DECIMALS:
                best, winner = criterion, feature
        picked_at[winner], last = turn, winner


def _greedy(sample: Sample, conditional: bool) -> Floats:
    joint_table, n_features = _joint_table(sample), len(sample.x)
    picked_at = np.full(n_features, -1.0)
    _pick_greedily(
        sample.categories,
        joint_table,
        *_relevance(sample, joint_table),
        conditional,
        np.zeros(n_features),
        picked_at,
    )
    return -picked_at


def mim(sample: Sample) -> Floats:
    """Mutual information with the class."""
    return _relevance(sample, _joint_table(sample))[0]


def mrmr(sample: Sample) -> Floats:
    """Next comes the most information less the mean information shared with those picked."""
    return _greedy(sample, conditional=False)


def cmim(sample: Sample) -> Floats:
    """Next comes the feature whose least information, given any one picked, is greatest."""
    return _greedy(sample, conditional=True)


def chi_squared(sample: Sample) -> Floats:
    """Pearson's statistic of the categories by class or, raw, of the sums of the values."""
    share = sample.y.mean()
    if sample.raw:
        if sample.x.min() < 0:
            raise InputError(
                "Raw chi-squared takes values as counts, so none may be negative. Drop raw=True."
            )
        in_all = sample.x.sum(axis=1)[:, None]
        in_events = (sample.x @ sample.y.astype(float))[:, None]
    else:
        n_features, width = len(sample.x), int(sample.categories.max()) + 1
        cells = 2 * (sample.categories + width * np.arange(n_features)[:, None]) + sample.y
        table = np.bincount(cells.ravel(), minlength=2 * width * n_features).reshape(
            n_features, width, 2
        )
        in_all, in_events = table.sum(axis=2), table[:, :, 1]
    terms = (in_events - share * in_all) ** 2 / (
        np.where(in_all > 0, in_all, 1) * share * (1 - share)
    )
    return np.asarray(np.sort(terms).sum(axis=1))
