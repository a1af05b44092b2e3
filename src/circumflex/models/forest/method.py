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
    UnfitError,
    held_out_spans,
    raise_if_failed,
)
from circumflex.models.forest import layout, voting
from circumflex.models.forest.bags import bag_for
from circumflex.models.forest.classification import Forest, check_sample, grow_forest, read_votes
from circumflex.models.forest.final_model import final_model
from circumflex.models.forest.layout import ForestOptions, Permutations
from circumflex.models.forest.options import notes, options_for
from circumflex.models.forest.regression import RegressionForest, add_leaves, grow_regression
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
) -> Forest | RegressionForest:
    """Grow on the first fold, which must pass `check_sample`, and predict its held-out rows."""
    n_train, n_held = folds.n_train[0], folds.n_held[0]
    if not folds.n_classes:
        grown = grow_regression(sample, folds.training()[1], n_held, state, options)
        out.predicted[0] = grown.predicted[n_train:]
        return grown
    forest = grow_forest(sample, n_held, state, options)
    read_votes(forest.votes[n_train:], state, out.predicted[0], out.probabilities[0])
    return forest


def _sample_of(folds: Folds, settings: Settings) -> layout.Sample:
    """The first fold, if a forest can be grown on it."""
    bag = bag_for(folds.training()[1], folds.n_classes, settings.options)
    sample = layout.sample_of(folds, 0, settings.options["classwt"], bag)
    raise_if_failed(check_sample(sample))
    return sample


def predict_and_rank(
    fold: Folds, settings: Settings, permutations: Permutations, stream: RStream
) -> tuple[Predictions, Floats]:
    """For rfe: a forest with the default mtry, whose trees predict as they grow and are not kept.

    With the predictions comes the permutation importance, as [column, class].
    """
    sample = _sample_of(fold, settings)
    mtry = default_mtry(len(sample.x), fold.n_classes)
    options = _options(mtry, settings, final=False)._replace(permutations=permutations)
    out = Predictions.blank(1, fold.n_held, fold.n_classes)
    sums = grow_and_predict(fold, sample, options, stream.state, out).sums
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
    n_tried = max(1, round(mtry))  # As in R, a half goes to the even number.
    return ForestOptions(
        options["ntree"], n_tried, options["nodesize"], permutations, final, options["maxnodes"]
    )


def _scorer(grow: Callable[..., object]) -> Score:
    def score(
        folds: Folds, grid: Floats, seeds: Ints, settings: Settings, out: Predictions
    ) -> None:
        state = twister.blank_state(settings.rounding)
        for fold, rows in enumerate(held_out_spans(folds)):
            one = folds.only(fold)
            try:
                sample = _sample_of(one, settings)
            except UnfitError as error:
                out.failures[:, fold] = error.failure
                continue
            for i, (mtry,) in enumerate(grid):
                twister.restart(state, seeds[fold, i])
                options = _options(mtry, settings, final=False)
                grow(one, sample, options, state, out.part(i, fold, rows))

    return score


def _fit(folds: Folds, candidate: Floats, settings: Settings, stream: RStream) -> State:
    sample, options = _sample_of(folds, settings), _options(candidate[0], settings, final=True)
    unused = Predictions.blank(1, folds.n_held, folds.n_classes)
    grown = grow_and_predict(folds, sample, options, stream.state, unused)
    trees, sums = grown.trees, grown.sums
    n_nodes = int(trees.left.max()) + 2
    state = {name: part[:, :n_nodes].copy() for name, part in trees._asdict().items()}
    state["gini"] = sums.gini / options.n_trees
    if settings.options["importance"]:
        state["importance"] = sums.scaled(options.n_trees)
        state["mean_loss"], state["loss_error"] = sums.means_and_errors(options.n_trees)
    state["mtry"] = np.array([max(1, min(options.mtry, len(sample.x)))])
    if isinstance(grown, RegressionForest):
        variance = np.var(folds.training()[1], keepdims=True)
        return state | {"errors": grown.errors[:, None], "variance": variance}
    return state | {
        "errors": _error_rates(grown.confusions),
        "confusion": grown.confusions[-1].copy(),
    }


def _error_rates(confusions: Ints) -> Floats:
    """[tree, all rows and then each class]"""
    sizes = confusions.sum(axis=2)
    wrong = sizes - confusions.diagonal(axis1=1, axis2=2)
    with np.errstate(invalid="ignore"):
        return np.column_stack([wrong.sum(axis=1) / sizes.sum(axis=1), wrong / sizes])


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
    return {"mtry": mtry_steps(n_columns, folds.n_classes, length)}


def mtry_steps(n_columns: int, n_classes: int, length: int) -> Floats:
    """The values of mtry in caret's default grids."""
    if length == 1:
        return np.array([default_mtry(n_columns, n_classes)], np.float64)
    if n_columns < _LOG_STEPS_FROM or n_columns <= length:
        return np.floor(even_steps(2, n_columns, min(length, n_columns)))
    exponents = even_steps(1, math.log2(n_columns), length)
    return np.floor(powers(2, exponents))


def _fit_time(n_train: int, n_held: int, n_columns: int, settings: Settings) -> float:
    return int(settings.options["ntree"]) * n_train * math.log2(n_train + 1) * (5 + n_columns)


_CLASSIFIER = Method(
    name="rf",
    label="Random forest",
    parameters=(Parameter("mtry", int, takes_fractions=True),),
    grid=_grid,
    simplest_first=(("mtry", True),),
    score=_scorer(grow_and_predict),
    fit=_fit,
    predict=_predict,
    refuses=("missing", "infinite"),
    fit_time=_fit_time,
    options=options_for(is_regression=False),
    notes=notes,
    final_model=final_model,
    importance=_importance,
    out_of_bag=_scorer(_predict_out_of_bag),
    coding="splits",
    max_levels=MAX_SPLIT_LEVELS,
    revision=2,
)
_REGRESSION = replace(_CLASSIFIER, options=options_for(is_regression=True))
FOREST = replace(_CLASSIFIER, regression=_REGRESSION)
