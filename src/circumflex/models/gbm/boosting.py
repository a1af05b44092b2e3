"""Rounds of boosting: draw a bag, and for each output fit a tree to the residuals."""

import math
from typing import NamedTuple

import numpy as np

from circumflex.arrays import Floats, Ints
from circumflex.compiled.jit import helper, kernel
from circumflex.models.gbm.tree import Growth, Trees, find_leaves, grow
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
def _draw_bag(b: Boosting, state: twister.State) -> None:
    n_rows, size = len(b.in_bag), 0
    for row in range(n_rows):
        b.in_bag[row] = twister.uniform(state) * (n_rows - row) < len(b.bag) - size
        b.reached[size], size = row, size + b.in_bag[row]
    for place in range(size):
        b.bag[place] = b.reached[place]
    for column in range(len(b.sorted_rows)):
        rows, count = b.sorted_bag[column], np.uint64(0)
        for row in b.sorted_rows[column]:
            rows[count] = row
            count += np.uint64(b.in_bag[row])


@helper
def _set_residuals(b: Boosting, weights: Floats) -> None:
    for row in b.bag:
        if b.n_classes > 2:
            total = 0.0
            for output in range(b.n_classes):
                b.residuals[output, row] = weights[row] * math.exp(b.fits[output, row])
                total += b.residuals[output, row]
            for output in range(b.n_classes):
                share = b.residuals[output, row] / (total if total > 0 else 1e-8)
                b.residuals[output, row] = b.targets[output, row] - share
        else:
            expected = 1 / (1 + math.exp(-b.fits[0, row])) if b.n_classes else b.fits[0, row]
            b.residuals[0, row] = b.targets[0, row] - expected


@helper
def _open_root(b: Boosting, g: Growth, output: int) -> None:
    pull = weight = 0.0
    for row in b.bag:
        g.pulls[row] = g.weights[row] * b.residuals[output, row]
        pull, weight = pull + g.pulls[row], weight + g.weights[row]
    g.sums[0, 0], g.sums[0, 1], g.sums[0, 2] = pull, weight, len(b.bag)
    g.spans[0, 0], g.spans[0, 1] = 0, len(b.bag)
    for column in range(len(g.x)):
        rows, sorted_bag = g.rows[column], b.sorted_bag[column]
        for place in range(len(b.bag)):
            rows[place] = sorted_bag[place]


@helper
def _set_leaves(b: Boosting, g: Growth, output: int, n_nodes: int, trees: Trees, slot: int) -> None:
    """A leaf's mean residual or, for classes, one Newton step."""
    sums = b.leaf_sums if b.n_classes else g.sums
    for node in range(n_nodes if b.n_classes else 0):
        sums[node, 0] = sums[node, 1] = 0.0
    for row in b.bag[: len(b.bag) * (b.n_classes > 0)]:
        target, residual, weight = b.targets[output, row], b.residuals[output, row], g.weights[row]
        sums[b.reached[row], 0] += g.pulls[row]
        if b.n_classes > 2:
            sums[b.reached[row], 1] += weight * abs(residual) * (1 - abs(residual))
        else:
            sums[b.reached[row], 1] += weight * (target - residual) * (1 - target + residual)
    for node in range(n_nodes):
        if not trees.left[slot, node]:
            step = sums[node, 0] / sums[node, 1] if sums[node, 1] > 0 else 0.0
            trees.cut[slot, node] = b.shrinkage * step


@kernel
def boost(b: Boosting, g: Growth, trees: Trees, state: twister.State) -> None:
    for slot in range(len(trees.left)):
        output = slot % len(b.fits)
        if output == 0:
            _draw_bag(b, state)
            _set_residuals(b, g.weights)
        _open_root(b, g, output)
        n_nodes = grow(g, trees, slot)
        find_leaves(trees, slot, g.x, g.n_levels, b.reached)
        _set_leaves(b, g, output, n_nodes, trees, slot)
        for row in range(len(b.in_bag)):
            b.fits[output, row] += trees.cut[slot, b.reached[row]]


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
