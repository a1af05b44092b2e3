"""rpart as a method of train. A fold is grown once, at the smallest cp, and pruned for the rest."""

import numpy as np

from circumflex.arrays import Floats, Ints
from circumflex.compiled.jit import kernel
from circumflex.models.contract import (
    Failure,
    Grid,
    Method,
    Parameter,
    Predictions,
    Settings,
    State,
    raise_if_failed,
)
from circumflex.models.rpart.growing import Work, grow, work_for
from circumflex.models.rpart.tree import Tree, classify, errors, tree_for
from circumflex.preprocess.folds import Folds
from circumflex.rcompat.stream import RStream
from circumflex.rcompat.summaries import even_steps


def _workspaces(folds: Folds) -> tuple[Tree, Work]:
    _, n_columns, n_rows = folds.x.shape
    tree = tree_for(n_rows, folds.n_classes, int(folds.n_levels.max()))
    return tree, work_for(tree, n_columns, n_rows)


@kernel
def _grow_fold(folds: Folds, fold: int, cp: float, tree: Tree, work: Work) -> int:
    x = folds.x[fold, : folds.n_columns[fold]]
    for column in range(len(x)):
        for row in range(folds.n_train[fold] + folds.n_held[fold]):
            if np.isnan(x[column, row]):
                return Failure.NOT_FINITE.value
    grow(tree, x, folds.y[fold, : folds.n_train[fold]], folds.n_levels[fold], cp, work)
    return Failure.NONE.value if errors(tree, 0) else Failure.ONE_CLASS.value


@kernel
def _score_folds(
    folds: Folds, cps: Floats, smallest: float, tree: Tree, work: Work, out: Predictions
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
                classify(tree, cp, folds.x[fold], folds.n_levels[fold], rows, predicted, shares)
        start += folds.n_held[fold]


def _score(folds: Folds, grid: Floats, seeds: Ints, settings: Settings, out: Predictions) -> None:
    _score_folds(folds, grid[:, 0].copy(), grid.min(), *_workspaces(folds), out)


def _full_tree(folds: Folds) -> Tree:
    tree, work = _workspaces(folds)
    raise_if_failed(_grow_fold(folds, 0, 0.0, tree, work))
    return Tree._make(part[: tree.left.max() + 2] for part in tree)


def _fit(folds: Folds, candidate: Floats, settings: Settings, stream: RStream) -> State:
    return _full_tree(folds)._asdict() | {"cp": candidate}


def _predict(
    state: State, folds: Folds, settings: Settings, stream: RStream, out: Predictions
) -> None:
    tree = Tree._make(state[name] for name in Tree._fields)
    rows = (0, int(folds.n_held[0]))
    classify(
        tree,
        state["cp"][0],
        folds.x[0],
        folds.n_levels[0],
        rows,
        out.predicted[0],
        out.probabilities[0],
    )


def _cp_table(tree: Tree) -> Floats:
    """The values of cp at which the pruned tree changes, largest first."""
    reached = {0: tree.complexity[0]}
    for node in range(len(tree.left)):
        if node in reached and tree.left[node]:
            for child in (tree.left[node], tree.left[node] + 1):
                reached[child] = min(tree.complexity[child], reached[node])
    root_errors = tree.counts[0].sum() - tree.counts[0].max()
    return np.asarray(np.unique(list(reached.values()))[::-1] * (1 / root_errors))


def _grid(folds: Folds, length: int, random: bool, stream: RStream) -> Grid:
    stream.sample(folds.n_train[0])  # caret's call also deals the rows into rpart's own folds.
    cps = _cp_table(_full_tree(folds))
    if random:
        return {"cp": cps[stream.sample(len(cps), length, replace=True)]}
    return {"cp": cps[:length] if len(cps) >= length else even_steps(cps[-1], cps[0], length)}


RPART = Method(
    name="rpart",
    label="Classification tree",
    parameters=(Parameter("cp", low_allowed=True),),
    grid=_grid,
    simplest_first=(("cp", False),),
    score=_score,
    fit=_fit,
    predict=_predict,
    effort=lambda n_train, n_held, n_columns, settings: 30.0 * n_train * n_columns,
    factors="split",
    grid_needs_imputing=True,
    fit_numbers=lambda grid: np.zeros(len(grid), np.int64),
)
