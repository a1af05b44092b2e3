"""Stochastic gradient boosting (Friedman 2001, 2002): in each round draw a bag of rows, and for
each output fit a tree to the residuals.

Habits of gbm's that are kept: the bag takes one draw for each row, in row order; all classes share
a round's bag; and with three classes or more the case weights enter the probabilities.
"""

import math
from typing import NamedTuple

import numpy as np

from circumflex.arrays import Floats, Ints
from circumflex.compiled.jit import helper, kernel
from circumflex.models.gbm.tree import Trees, Workspace, find_leaves, grow
from circumflex.rcompat import twister


class Boosting(NamedTuple):
    n_classes: int
    targets: Floats
    """[output, row]. Two classes have one output, which is 1 for the first."""
    fits: Floats
    residuals: Floats
    sorted_rows: Ints
    sorted_bag: Ints
    in_bag: Ints
    bag: Ints
    """The rows in the bag, in row order."""
    reached: Ints
    leaf_sums: Floats
    shrinkage: float


@helper
def _draw_bag(boosting: Boosting, state: twister.State) -> None:
    n_rows, size = len(boosting.in_bag), 0
    for row in range(n_rows):
        boosting.in_bag[row] = twister.uniform(state) * (n_rows - row) < len(boosting.bag) - size
        boosting.reached[size], size = row, size + boosting.in_bag[row]
    for place in range(size):
        boosting.bag[place] = boosting.reached[place]
    for column in range(len(boosting.sorted_rows)):
        rows, count = boosting.sorted_bag[column], np.uint64(0)
        for row in boosting.sorted_rows[column]:
            rows[count] = row
            count += np.uint64(boosting.in_bag[row])


@helper
def _set_residuals(boosting: Boosting, weights: Floats) -> None:
    for row in boosting.bag:
        if boosting.n_classes > 2:
            total = 0.0
            for output in range(boosting.n_classes):
                boosting.residuals[output, row] = weights[row] * math.exp(
                    boosting.fits[output, row]
                )
                total += boosting.residuals[output, row]
            for output in range(boosting.n_classes):
                share = boosting.residuals[output, row] / (total if total > 0 else 1e-8)
                boosting.residuals[output, row] = boosting.targets[output, row] - share
        else:
            expected = (
                1 / (1 + math.exp(-boosting.fits[0, row]))
                if boosting.n_classes
                else boosting.fits[0, row]
            )
            boosting.residuals[0, row] = boosting.targets[0, row] - expected


@helper
def _open_root(boosting: Boosting, work: Workspace, output: int) -> None:
    residual_sum = weight = 0.0
    for row in boosting.bag:
        work.weighted_residuals[row] = work.weights[row] * boosting.residuals[output, row]
        residual_sum, weight = (
            residual_sum + work.weighted_residuals[row],
            weight + work.weights[row],
        )
    work.sums[0, 0], work.sums[0, 1], work.sums[0, 2] = residual_sum, weight, len(boosting.bag)
    work.spans[0, 0], work.spans[0, 1] = 0, len(boosting.bag)
    for column in range(len(work.x)):
        rows, sorted_bag = work.rows[column], boosting.sorted_bag[column]
        for place in range(len(boosting.bag)):
            rows[place] = sorted_bag[place]


@helper
def _sum_for_newton_steps(boosting: Boosting, work: Workspace, output: int, n_nodes: int) -> None:
    """Each leaf's gradient and curvature of the deviance."""
    sums = boosting.leaf_sums
    for node in range(n_nodes):
        sums[node, 0] = sums[node, 1] = 0.0
    for row in boosting.bag:
        target, residual = boosting.targets[output, row], boosting.residuals[output, row]
        leaf, weight = boosting.reached[row], work.weights[row]
        sums[leaf, 0] += work.weighted_residuals[row]
        if boosting.n_classes > 2:
            sums[leaf, 1] += weight * abs(residual) * (1 - abs(residual))
        else:
            sums[leaf, 1] += weight * (target - residual) * (1 - target + residual)


@helper
def _set_leaves(
    boosting: Boosting, work: Workspace, output: int, n_nodes: int, trees: Trees, slot: int
) -> None:
    """A leaf's mean residual or, for classes, one Newton step."""
    sums = work.sums
    if boosting.n_classes:
        _sum_for_newton_steps(boosting, work, output, n_nodes)
        sums = boosting.leaf_sums
    for node in range(n_nodes):
        if not trees.left[slot, node]:
            step = sums[node, 0] / sums[node, 1] if sums[node, 1] > 0 else 0.0
            trees.cut[slot, node] = boosting.shrinkage * step


@kernel
def boost(boosting: Boosting, work: Workspace, trees: Trees, state: twister.State) -> None:
    for slot in range(len(trees.left)):
        output = slot % len(boosting.fits)
        if output == 0:
            _draw_bag(boosting, state)
            _set_residuals(boosting, work.weights)
        _open_root(boosting, work, output)
        n_nodes = grow(work, trees, slot)
        find_leaves(trees, slot, work.x, work.n_levels, boosting.reached)
        _set_leaves(boosting, work, output, n_nodes, trees, slot)
        for row in range(len(boosting.in_bag)):
            boosting.fits[output, row] += trees.cut[slot, boosting.reached[row]]


@kernel
def add_trees(
    trees: Trees, first: int, stop: int, x: Floats, n_levels: Ints, reached: Ints, fits: Floats
) -> None:
    """Add the trees of rounds `first` up to `stop` to [output, row]."""
    for slot in range(first * len(fits), stop * len(fits)):
        sums = fits[slot % len(fits)]
        find_leaves(trees, slot, x, n_levels, reached)
        for row in range(len(sums)):
            sums[row] += trees.cut[slot, reached[row]]
