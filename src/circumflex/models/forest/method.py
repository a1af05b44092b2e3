"""rf: the random forest (Breiman 2001) of the R package randomForest, as a method of train."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from circumflex.arrays import Floats, Ints
from circumflex.models.contract import (
    MAX_SPLIT_LEVELS,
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
from circumflex.models.forest.classification import check_sample, grow_forest, read_votes
from circumflex.models.forest.layout import ForestOptions, Permutations
from circumflex.models.forest.regression import add_leaves, grow_regression
from circumflex.preprocess.folds import Folds
from circumflex.rcompat import twister
from circumflex.rcompat.stream import RStream
from circumflex.rcompat.summaries import even_steps, powers

_LOG_STEPS_FROM = 500


def grow_and_predict(
    folds: Folds,
    sample: layout.Sample,
    options: ForestOptions,
    state: twister.State,
    out: Predictions,
) -> tuple[layout.Trees, layout.Importance]:
    """Grow on the first fold, which must pass `check_sample`, and predict its held-out rows."""
    n_train, n_held = folds.n_train[0], folds.n_held[0]
    if not folds.n_classes:
        grown = grow_regression(sample, folds.training()[1], n_held, state, options)
        out.predicted[0] = grown.predicted[n_train:]
        return grown.trees, grown.sums
    forest = grow_forest(sample, n_held, state, options)
    read_votes(forest.votes[n_train:], state, out.predicted[0], out.probabilities[0])
    return forest.trees, forest.sums


def predict_and_rank(
    fold: Folds, settings: Settings, permutations: Permutations, stream: RStream
) -> tuple[Predictions, Floats]:
    """For rfe: a forest with the default mtry, whose trees predict as they grow and are not kept.

    With the predictions comes the permutation importance, as [column, class].
    """
    sample, given = layout.sample_of(fold, 0), settings.options
    raise_if_failed(check_sample(sample))
    mtry = default_mtry(len(sample.x), fold.n_classes)
    options = ForestOptions(given["ntree"], mtry, given["nodesize"], permutations)
    out = Predictions.blank(1, fold.n_held, fold.n_classes)
    _, sums = grow_and_predict(fold, sample, options, stream.state, out)
    return out, sums.scaled(options.n_trees)[:, : fold.n_classes or 1]


def _predict_out_of_bag(
    folds: Folds,
    sample: layout.Sample,
    options: ForestOptions,
    state: twister.State,
    out: Predictions,
) -> None:
    if not folds.n_classes:
        out.predicted[0] = grow_regression(sample, folds.training()[1], 0, state, options).predicted
        return
    forest = grow_forest(sample, 0, state, options)
    voted = forest.votes.any(axis=1)
    predicted, shares = np.empty(voted.sum()), np.empty((voted.sum(), folds.n_classes))
    read_votes(forest.votes[voted], forest.state_at_last_vote, predicted, shares)
    out.predicted[0, voted], out.probabilities[0, voted] = predicted, shares


def _options(mtry: float, settings: Settings, final: bool) -> ForestOptions:
    options, permutations = settings.options, Permutations.NONE
    if options["importance"]:
        permutations = Permutations.MEASURED if final else Permutations.SKIPPED
    return ForestOptions(options["ntree"], int(mtry), options["nodesize"], permutations, final)


def _scorer(grow: Callable[..., object]) -> Score:
    def score(
        folds: Folds, grid: Floats, seeds: Ints, settings: Settings, out: Predictions
    ) -> None:
        state = twister.blank_state(settings.rounding)
        for fold, rows in enumerate(held_out_spans(folds)):
            sample = layout.sample_of(folds, fold)
            out.failures[:, fold] = failure = check_sample(sample)
            if failure:
                continue
            for i, (mtry,) in enumerate(grid):
                twister.restart(state, seeds[fold, i])
                options = _options(mtry, settings, final=False)
                grow(folds.only(fold), sample, options, state, out.part(i, fold, rows))

    return score


def _fit(folds: Folds, candidate: Floats, settings: Settings, stream: RStream) -> State:
    sample, options = layout.sample_of(folds, 0), _options(candidate[0], settings, final=True)
    raise_if_failed(check_sample(sample))
    unused = Predictions.blank(1, folds.n_held, folds.n_classes)
    trees, sums = grow_and_predict(folds, sample, options, stream.state, unused)
    n_nodes = int(trees.left.max()) + 2
    state = {name: part[:, :n_nodes].copy() for name, part in trees._asdict().items()}
    state["gini"] = sums.gini / options.n_trees
    if settings.options["importance"]:
        state["importance"] = sums.scaled(options.n_trees)
    return state


def _predict(
    state: State, folds: Folds, settings: Settings, stream: RStream, out: Predictions
) -> None:
    trees, x = layout.Trees(state["column"], state["cut"], state["left"]), folds.held_out().copy()
    rows, tally = np.arange(x.shape[1], dtype=np.uint32), layout.tally_for(x, folds.n_classes)
    if folds.n_classes:
        voting.count_votes(x, folds.n_levels[0], trees, rows, tally)
        read_votes(tally.votes, stream.state, out.predicted[0], out.probabilities[0])
    else:
        totals = np.zeros(len(rows))
        add_leaves(x, folds.n_levels[0], trees, rows, tally, totals)
        out.predicted[0] = totals / len(trees.left)


def _importance(state: State) -> Importance:
    """By permutation, if that was asked for. Two classes both get the mean of theirs."""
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


def _fit_time(n_train: int, n_held: int, n_columns: int, settings: Settings) -> float:
    return int(settings.options["ntree"]) * n_train * math.log2(n_train + 1) * (5 + n_columns)


_CLASSIFIER = Method(
    name="rf",
    label="Random forest",
    parameters=(Parameter("mtry", int),),
    grid=_grid,
    simplest_first=(("mtry", True),),
    score=_scorer(grow_and_predict),
    fit=_fit,
    predict=_predict,
    fit_time=_fit_time,
    options=(count("ntree", 500), count("nodesize", 1), flag("importance", False)),
    importance=_importance,
    out_of_bag=_scorer(_predict_out_of_bag),
    coding="splits",
    max_levels=MAX_SPLIT_LEVELS,
    revision=2,
)
_REGRESSION = replace(
    _CLASSIFIER, options=(count("ntree", 500), count("nodesize", 5), flag("importance", False))
)
FOREST = replace(_CLASSIFIER, regression=_REGRESSION)
