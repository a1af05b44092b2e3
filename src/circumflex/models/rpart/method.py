"""rpart as a method of train. A fold is grown once, at the smallest cp, and pruned for the rest."""

import numpy as np

from circumflex.arrays import Floats, Ints
from circumflex.compiled.jit import kernel
from circumflex.errors import InputError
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
    only_one_fit,
    raise_if_failed,
)
from circumflex.models.rpart.growing import Work, grow, work_for
from circumflex.models.rpart.tree import Tree, predict_rows, pruned, split_nodes, tree_for
from circumflex.preprocess.folds import Folds, one_fold
from circumflex.rcompat.departures import Departure
from circumflex.rcompat.stream import RStream
from circumflex.rcompat.summaries import even_steps

MOST_LEVELS_FOR_MANY_CLASSES = 25
N_COMPETING = 5  # A split and the four next best, which all count towards importance.


def _workspaces(folds: Folds, has_gaps: bool = False) -> tuple[Tree, Work]:
    _, n_columns, n_rows = folds.x.shape
    if folds.n_classes > 2 and folds.n_levels.max() > MOST_LEVELS_FOR_MANY_CLASSES:
        raise InputError(
            "With three classes or more, rpart tries every grouping of a factor's levels, and "
            f"takes at most {MOST_LEVELS_FOR_MANY_CLASSES}. Merge levels, or use a formula to get "
            "dummies."
        )
    tree = tree_for(n_rows, folds.n_classes, int(folds.n_levels.max()), has_gaps)
    return tree, work_for(tree, n_columns, n_rows, has_gaps)


@kernel
def _grow_fold(folds: Folds, fold: int, cp: float, tree: Tree, work: Work) -> int:
    x = folds.x[fold, : folds.n_columns[fold]]
    takes_gaps = len(work.scan.known) > 0
    for column in range(len(x)):
        for row in range(folds.n_train[fold] + folds.n_held[fold]):
            if np.isnan(x[column, row]) and not takes_gaps:
                return Failure.NOT_FINITE.value
    y = folds.y[fold, : folds.n_train[fold]]
    grow(tree, x, y, folds.weights[fold], folds.n_levels[fold], cp, work)
    return Failure.ONE_CLASS.value if folds.n_classes and not tree.risk[0] else Failure.NONE.value


@kernel
def _score_folds(
    folds: Folds,
    cps: Floats,
    smallest: float,
    small_class_weighs_one: bool,
    tree: Tree,
    work: Work,
    out: Predictions,
) -> None:
    start = 0
    for fold in range(len(folds.x)):
        failure, n_train = _grow_fold(folds, fold, smallest, tree, work), folds.n_train[fold]
        for candidate in range(len(cps)):
            out.failures[candidate, fold] = failure
            if not failure:
                cp = cps[candidate] if cps[candidate] > smallest else 0.0
                rows = (n_train, n_train + folds.n_held[fold])
                predicted = out.predicted[candidate, start:]
                shares = out.probabilities[candidate, start:]
                x, n_levels = folds.x[fold], folds.n_levels[fold]
                predict_rows(tree, cp, small_class_weighs_one, x, n_levels, rows, predicted, shares)
        start += folds.n_held[fold]


def _score(folds: Folds, grid: Floats, seeds: Ints, settings: Settings, out: Predictions) -> None:
    cps = grid[:, 0].copy()
    _score_folds(folds, cps, cps.min(), settings.small_class_weighs_one, *_workspaces(folds), out)


def _full_tree(folds: Folds, has_gaps: bool = False) -> tuple[Tree, Floats]:
    """The tree, and each column's gain in each node."""
    tree, work = _workspaces(folds, has_gaps)
    raise_if_failed(_grow_fold(folds, 0, 0.0, tree, work))
    return Tree._make(part[: tree.left.max() + 2] for part in tree), work.gains


def _fit(folds: Folds, candidate: Floats, settings: Settings, stream: RStream) -> State:
    tree, gains = _full_tree(folds)
    importance = np.zeros(folds.n_columns[0])
    for node in sorted(split_nodes(tree, candidate[0])):
        competing = np.argsort(-gains[node, : len(importance)], kind="stable")[:N_COMPETING]
        importance[competing] += gains[node, competing]
    return pruned(tree, candidate[0])._asdict() | {"cp": candidate, "importance": importance}


def _predict(
    state: State, folds: Folds, settings: Settings, stream: RStream, out: Predictions
) -> None:
    tree = Tree._make(state[name] for name in Tree._fields)
    rows = (int(folds.n_train[0]), int(folds.n_train[0] + folds.n_held[0]))
    predict_rows(
        tree,
        state["cp"][0],  # Older saved models hold the whole tree.
        settings.small_class_weighs_one,
        folds.x[0],
        folds.n_levels[0],
        rows,
        out.predicted[0],
        out.probabilities[0],
    )


def _complexities(tree: Tree) -> dict[int, float]:
    """For each node that was not cut off in growing, the cp at which it becomes a leaf."""
    reached = {0: tree.complexity[0]}
    for node in range(len(tree.left)):
        if node in reached and tree.left[node]:
            for child in (tree.left[node], tree.left[node] + 1):
                reached[child] = min(tree.complexity[child], reached[node])
    return {node: saved * (1 / (tree.risk[0] or 1)) for node, saved in reached.items()}


def _grid(folds: Folds, length: int, random: bool, stream: RStream) -> Grid:
    """From the tree of all rows, without weights and before any imputation, as in caret."""
    x, y = folds.training()
    is_gap = np.isnan(x)
    is_kept = ~is_gap.all(axis=0)  # rpart drops the rows that have no value at all.
    kept = one_fold(x[:, is_kept], y[is_kept], folds.n_classes)
    kept.n_levels[0] = folds.n_levels[0, : len(x)]
    stream.sample(int(is_kept.sum()))  # caret's call also draws rpart's own cross-validation.
    tree, _ = _full_tree(kept, bool(is_gap.any()))
    cps = np.unique(list(_complexities(tree).values()))[::-1]
    if random:
        return {"cp": cps[stream.sample(len(cps), length, replace=True)]}
    return {"cp": cps[:length] if len(cps) >= length else even_steps(cps[-1], cps[0], length)}


def _departures(folds: Folds, grid: Floats, settings: Settings) -> list[Departure]:
    if not settings.class_probs or settings.small_class_weighs_one:
        return []
    is_training = folds.in_training()
    if folds.weights[is_training].min(initial=1) >= 1:
        return []
    for level in range(folds.n_classes):
        totals = folds.weights.sum(axis=1, where=is_training & (folds.y == level))
        if ((totals > 0) & (totals < 1)).any():
            return [Departure.SMALL_WEIGHTS]
    return []


def _from_version_1(state: State) -> State:
    """That format knew only two classes, and no case weights."""
    return state | {"sizes": state["counts"].sum(axis=1), "risk": state["counts"].min(axis=1)}


RPART = Method(
    name="rpart",
    label="Decision tree",
    parameters=(Parameter("cp", low_allowed=True),),
    grid=_grid,
    simplest_first=(("cp", False),),
    score=_score,
    fit=_fit,
    predict=_predict,
    fit_time=lambda n_train, n_held, n_columns, settings: 30.0 * n_train * n_columns,
    takes_weights=True,
    departures_in=_departures,
    importance=lambda state: Importance(state["importance"][:, None]),
    coding="splits",
    max_levels=MAX_SPLIT_LEVELS,
    revision=2,
    from_version_1=_from_version_1,
    fit_numbers=only_one_fit,
)
