"""rf: randomForest as a method of train."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from circumflex.arrays import Floats, Ints
from circumflex.models.contract import (
    Grid,
    Importance,
    Method,
    Parameter,
    Predictions,
    Score,
    Settings,
    State,
    count,
    flag,
    held_out_spans,
    raise_if_failed,
)
from circumflex.models.forest import layout, voting
from circumflex.models.forest.forest import grow_forest, obstacle, read_votes
from circumflex.models.forest.layout import Planting, Shuffles
from circumflex.models.forest.regression import add_leaves, grow_regression
from circumflex.preprocess.folds import Folds
from circumflex.rcompat import twister
from circumflex.rcompat.stream import RStream
from circumflex.rcompat.summaries import even_steps, powers

_LOG_STEPS_FROM = 500


def grow_and_predict(
    folds: Folds, sample: layout.Sample, plan: Planting, state: twister.State, out: Predictions
) -> tuple[layout.Trees, layout.Importance]:
    """Grow a forest on the first fold, which has no `obstacle`, and predict its held-out rows."""
    n_train, n_held = folds.n_train[0], folds.n_held[0]
    if not folds.n_classes:
        grown = grow_regression(sample, folds.training()[1], n_held, state, plan)
        out.predicted[0] = grown.predicted[n_train:]
        return grown.trees, grown.sums
    forest = grow_forest(sample, n_held, state, plan)
    read_votes(forest.votes[n_train:], state, out.predicted[0], out.probabilities[0])
    return forest.trees, forest.sums


def _grow_and_look_back(
    folds: Folds, sample: layout.Sample, plan: Planting, state: twister.State, out: Predictions
) -> None:
    if not folds.n_classes:
        out.predicted[0] = grow_regression(sample, folds.training()[1], 0, state, plan).predicted
        return
    forest = grow_forest(sample, 0, state, plan)
    voted = forest.votes.any(axis=1)
    predicted, shares = np.empty(voted.sum()), np.empty((voted.sum(), folds.n_classes))
    read_votes(forest.votes[voted], forest.last_tally, predicted, shares)
    out.predicted[0, voted], out.probabilities[0, voted] = predicted, shares


def _planting(mtry: float, settings: Settings, final: bool) -> Planting:
    options, shuffles = settings.options, Shuffles.MEASURED if final else Shuffles.SKIPPED
    shuffles = shuffles if options["importance"] else Shuffles.NONE
    return Planting(options["ntree"], int(mtry), options["nodesize"], shuffles, final)


def _scorer(grow: Callable[..., object]) -> Score:
    def score(
        folds: Folds, grid: Floats, seeds: Ints, settings: Settings, out: Predictions
    ) -> None:
        state = twister.blank_state(settings.rounding)
        for fold, rows in enumerate(held_out_spans(folds)):
            sample = layout.sample_of(folds, fold)
            out.failures[:, fold] = failure = obstacle(sample)
            for i, (mtry,) in enumerate(() if failure else grid):
                twister.restart(state, seeds[fold, i])
                plan = _planting(mtry, settings, final=False)
                grow(folds.only(fold), sample, plan, state, out.part(i, fold, rows))

    return score


def _fit(folds: Folds, candidate: Floats, settings: Settings, stream: RStream) -> State:
    sample, plan = layout.sample_of(folds, 0), _planting(candidate[0], settings, final=True)
    raise_if_failed(obstacle(sample))
    unread = Predictions.blank(1, folds.n_held, folds.n_classes)
    trees, sums = grow_and_predict(folds, sample, plan, stream.state, unread)
    n_nodes = int(trees.left.max()) + 2
    state = {name: part[:, :n_nodes].copy() for name, part in trees._asdict().items()}
    state["gini"] = sums.gini / plan.n_trees
    if settings.options["importance"]:
        state["importance"] = sums.scaled(plan.n_trees)
    return state


def _predict(
    state: State, folds: Folds, settings: Settings, stream: RStream, out: Predictions
) -> None:
    trees, x = layout.Trees(state["column"], state["cut"], state["left"]), folds.held_out().copy()
    rows, tally = np.arange(x.shape[1], dtype=np.uint32), layout.tally_for(x, folds.n_classes)
    if folds.n_classes:
        voting.poll_trees(x, folds.n_levels[0], trees, rows, tally)
        read_votes(tally.votes, stream.state, out.predicted[0], out.probabilities[0])
    else:
        totals = np.zeros(len(rows))
        add_leaves(x, folds.n_levels[0], trees, rows, tally, totals)
        out.predicted[0] = totals / len(trees.left)


def _importance(state: State) -> Importance:
    """By shuffling, if that was asked for. Two classes both get the mean of theirs."""
    if "importance" not in state or state["importance"].shape[1] == 1:
        return Importance(state.get("importance", state["gini"][:, None]))
    by_class = state["importance"][:, :-1]
    if by_class.shape[1] == 2:
        by_class = by_class.mean(axis=1, keepdims=True).repeat(2, axis=1)
    return Importance(by_class, by_class=True)


def default_mtry(n_columns: int, n_classes: int) -> int:
    return max(1, math.isqrt(n_columns) if n_classes else n_columns // 3)


def _grid(folds: Folds, length: int, random: bool, stream: RStream) -> Grid:
    n_columns = int(folds.n_columns[0])
    if random:
        return {"mtry": stream.sample(n_columns, length, replace=True) + 1}
    if length == 1:
        return {"mtry": np.array([default_mtry(n_columns, folds.n_classes)])}
    if n_columns < _LOG_STEPS_FROM or n_columns <= length:
        return {"mtry": np.floor(even_steps(2, n_columns, min(length, n_columns)))}
    exponents = even_steps(1, math.log2(n_columns), length)
    return {"mtry": np.floor(powers(2, exponents))}


def _effort(n_train: int, n_held: int, n_columns: int, settings: Settings) -> float:
    return int(settings.options["ntree"]) * n_train * math.log2(n_train + 1) * (5 + n_columns)


CLASSIFIER = Method(
    name="rf",
    label="Random forest",
    parameters=(Parameter("mtry", int),),
    grid=_grid,
    simplest_first=(("mtry", True),),
    score=_scorer(grow_and_predict),
    fit=_fit,
    predict=_predict,
    effort=_effort,
    options=(count("ntree", 500), count("nodesize", 1), flag("importance", False)),
    importance=_importance,
    out_of_bag=_scorer(_grow_and_look_back),
    factors="split",
)
REGRESSION = replace(
    CLASSIFIER, options=(count("ntree", 500), count("nodesize", 5), flag("importance", False))
)
