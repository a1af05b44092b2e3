"""gbm as a method of train. One run of rounds serves every number of trees."""

import math

import numpy as np
from scipy import special

from circumflex.arrays import Floats, Ints
from circumflex.errors import InputError
from circumflex.models import memory
from circumflex.models.classes import smallest_class, softmax
from circumflex.models.contract import (
    MAX_SPLIT_LEVELS,
    Failure,
    Grid,
    Importance,
    Method,
    Parameter,
    Predictions,
    Settings,
    State,
    UnfitError,
    crossed,
    held_out_spans,
    verbosity_flag,
)
from circumflex.models.gbm.boosting import Boosting, add_trees, boost
from circumflex.models.gbm.tree import Trees, workspace_for
from circumflex.models.shown import shown
from circumflex.preprocess.folds import Folds
from circumflex.rcompat import twister
from circumflex.rcompat.stream import RStream

MAX_NODES = 200_000_000


def _row_order(y: Floats, n_classes: int) -> Ints:
    """With more than two classes, gbm moves one row of each to the front."""
    firsts = np.unique(y, return_index=True)[1] if n_classes > 2 else np.empty(0, np.int64)
    return np.append(firsts, np.delete(np.arange(len(y)), firsts))


def _start(targets: Floats, weights: Floats, n_classes: int) -> float:
    if n_classes > 2:
        return 0.0
    total, whole = (targets[0] * weights).cumsum()[-1], weights.cumsum()[-1]
    return math.log(total / (whole - total)) if n_classes else float(total / whole)


def _trees_for(n_trees: int, n_splits: int) -> Trees:
    shape = n_trees, 2 * n_splits + 1
    if math.prod(shape) > MAX_NODES:
        raise InputError(f"The trees would pass the limit of {MAX_NODES:,} nodes. Lower n.trees.")
    return Trees(np.zeros(shape, np.uint32), np.zeros(shape), np.zeros(shape, np.uint32))


def _fit(folds: Folds, candidate: Floats, settings: Settings, stream: RStream) -> State:
    (x, y), n_classes = folds.training(), folds.n_classes
    n_rounds, n_splits, smallest = candidate[[0, 1, 3]].astype(int).tolist()
    bag_size = len(y) * settings.options["bag.fraction"]
    if bag_size <= 2 * smallest + 1:
        raise UnfitError(Failure.TOO_FEW_ROWS)
    if not smallest_class(folds, 0):
        raise UnfitError(Failure.ONE_CLASS)
    order = _row_order(y, n_classes)
    x, y, weights = x.take(order, axis=1), y[order], folds.weights[0, order]
    weights = weights * len(y) / float(weights.sum(dtype=np.longdouble))
    levels = np.arange(n_classes if n_classes > 2 else 1)[:, None]
    targets = (y == levels).astype(np.float64) if n_classes else y[None]
    start = _start(targets, weights, n_classes)
    boosting = Boosting(
        n_classes=n_classes,
        targets=targets,
        fits=np.full(targets.shape, start),
        residuals=np.zeros(targets.shape),
        sorted_rows=np.argsort(x, kind="stable").astype(np.uint32),
        sorted_bag=np.zeros((len(x), len(y) + 1), np.uint32),
        in_bag=np.zeros(len(y), np.uint8),
        bag=np.zeros(int(bag_size), np.uint32),
        reached=np.zeros(len(y), np.uint32),
        leaf_sums=np.zeros((2 * n_splits + 1, 2)),
        shrinkage=candidate[2],
    )
    work = workspace_for(x, folds.n_levels[0], weights, n_splits, smallest)
    trees = _trees_for(n_rounds * len(targets), n_splits)
    boost(boosting, work, trees, stream.state)
    if not np.isfinite(boosting.fits).all():
        raise UnfitError(Failure.NOT_FINITE)
    return trees._asdict() | {"start": np.full(len(targets), start), "gains": work.gains}


def _predict_at(state: State, folds: Folds, rounds: Ints, outs: list[Predictions]) -> None:
    """After each of several numbers of rounds, which ascend."""
    trees, x = Trees._make(state[name] for name in Trees._fields), folds.held_out().copy()
    fits = state["start"][:, None].repeat(x.shape[1], axis=1)
    reached = np.empty(x.shape[1], np.uint32)
    for first, stop, out in zip([0, *rounds], rounds, outs, strict=False):
        add_trees(trees, int(first), int(stop), x, folds.n_levels[0], reached, fits)
        if folds.n_classes > 2:
            out.predicted[0], out.probabilities[0] = fits.argmax(axis=0), softmax(fits.T)
        elif folds.n_classes:
            shares = special.expit(fits[0])
            out.predicted[0] = shares < 0.5
            out.probabilities[0] = np.column_stack([shares, 1 - shares])
        else:
            out.predicted[0] = fits[0]


def _predict(
    state: State, folds: Folds, settings: Settings, stream: RStream, out: Predictions
) -> None:
    _predict_at(state, folds, np.array([len(state["left"]) // len(state["start"])]), [out])


def _fit_numbers(grid: Floats) -> Ints:
    return np.unique(grid[:, [2, 1, 3]], axis=0, return_inverse=True)[1]


def _bytes_needed(folds: Folds, candidate: Floats) -> int:
    """16 for a node, 28 for a cell of the data, and 24 for each output of a row."""
    n_outputs = folds.n_classes if folds.n_classes > 2 else 1
    n_nodes = int(candidate[0] * (2 * candidate[1] + 1)) * n_outputs
    return 16 * n_nodes + 28 * folds.x.size + 24 * n_outputs * folds.y.size


def _score(folds: Folds, grid: Floats, seeds: Ints, settings: Settings, out: Predictions) -> None:
    stream, numbers = RStream(1), _fit_numbers(grid)
    for number in range(numbers.max() + 1):
        served = np.flatnonzero(numbers == number)
        served = served[np.argsort(grid[served, 0])]
        longest, rounds = grid[served[-1]], grid[served, 0].astype(np.int64)
        for fold, rows in enumerate(held_out_spans(folds)):
            one, outs = folds.only(fold), [out.part(i, fold, rows) for i in served.tolist()]
            twister.restart(stream.state, seeds[fold, served[0]])
            try:
                with memory.reserved(_bytes_needed(one, longest)):
                    _predict_at(_fit(one, longest, settings, stream), one, rounds, outs)
            except UnfitError as error:
                out.failures[served, fold] = error.failure


def _grid(folds: Folds, length: int, random: bool, stream: RStream) -> Grid:
    if random:
        return {
            "n.trees": np.floor(stream.runif(length, 1, 5000)),
            "interaction.depth": stream.sample(10, length, replace=True) + 1,
            "shrinkage": stream.runif(length, 0.001, 0.6),
            "n.minobsinnode": stream.sample(21, length, replace=True) + 5,
        }
    steps = np.arange(length) + 1
    fixed: Grid = {"shrinkage": np.array([0.1]), "n.minobsinnode": np.array([10])}
    return crossed({"interaction.depth": steps, "n.trees": 50 * steps} | fixed)


GBM = Method(
    name="gbm",
    label="Stochastic gradient boosting",
    parameters=(
        Parameter("n.trees", int),
        Parameter("interaction.depth", int, high=49),
        Parameter("shrinkage"),
        Parameter("n.minobsinnode", int),
    ),
    grid=_grid,
    simplest_first=(
        ("n.trees", True),
        ("interaction.depth", True),
        ("shrinkage", True),
        ("n.minobsinnode", True),
    ),
    score=_score,
    fit=_fit,
    predict=_predict,
    fit_time=lambda n_train, n_held, n_columns, settings: 1000.0 * n_train * n_columns,
    options=(Parameter("bag.fraction", high=1, default=0.5), verbosity_flag("verbose")),
    takes_weights=True,
    importance=lambda state: Importance(state["gains"][:, None]),
    coding="splits",
    max_levels=MAX_SPLIT_LEVELS,
    final_model=shown("boosting.gbm"),
    revision=2,
    fit_numbers=_fit_numbers,
)
