"""rf: randomForest as a method of train."""

import math

import numpy as np

from circumflex.arrays import Floats, Ints
from circumflex.models.contract import (
    Grid,
    Method,
    Parameter,
    Predictions,
    Settings,
    State,
    raise_if_failed,
)
from circumflex.models.forest import layout, voting
from circumflex.models.forest.forest import Forest, Shuffles, grow_forest, obstacle, read_votes
from circumflex.preprocess.folds import Folds
from circumflex.rcompat import twister
from circumflex.rcompat.stream import RStream
from circumflex.rcompat.summaries import even_steps, powers

_LOG_STEPS_FROM = 500


def _grow(
    sample: layout.Sample,
    n_held: int,
    mtry: float,
    settings: Settings,
    state: twister.State,
    final: bool,
) -> Forest:
    shuffles = Shuffles.MEASURED if final else Shuffles.SKIPPED
    return grow_forest(
        sample,
        n_held,
        state,
        n_trees=settings.options["ntree"],
        mtry=int(mtry),
        node_size=settings.options["nodesize"],
        shuffles=shuffles if settings.options["importance"] else Shuffles.NONE,
        keep_trees=final,
    )


def _score(folds: Folds, grid: Floats, seeds: Ints, settings: Settings, out: Predictions) -> None:
    state, start = twister.blank_state(settings.rounding), 0
    for fold, n_held in enumerate(folds.n_held):
        sample = layout.sample_of(folds, fold)
        out.failures[:, fold] = failure = obstacle(sample)
        for i, (mtry,) in enumerate(() if failure else grid):
            twister.set_seed(state, seeds[fold, i])
            votes = _grow(sample, n_held, mtry, settings, state, final=False).held_votes
            read_votes(votes, state, out.predicted[i, start:], out.probabilities[i, start:])
        start += n_held


def _fit(folds: Folds, candidate: Floats, settings: Settings, stream: RStream) -> State:
    sample = layout.sample_of(folds, 0)
    raise_if_failed(obstacle(sample))
    forest = _grow(sample, 0, candidate[0], settings, stream.state, final=True)
    n_nodes = int(forest.trees.left.max()) + 2
    state = {name: part[:, :n_nodes].copy() for name, part in forest.trees._asdict().items()}
    state["gini"] = forest.sums.gini / forest.n_trees
    if settings.options["importance"]:
        state["importance"] = forest.scaled_importance()
    return state


def _predict(
    state: State, folds: Folds, settings: Settings, stream: RStream, out: Predictions
) -> None:
    trees = layout.Trees(state["column"], state["cut"], state["left"])
    x, n_rows = folds.x[0], folds.n_held[0]
    tally = layout.tally_for(x, folds.n_classes)
    voting.poll_trees(x, folds.n_levels[0], trees, np.arange(n_rows, dtype=np.uint32), tally)
    read_votes(tally.votes[:n_rows], stream.state, out.predicted[0], out.probabilities[0])


def default_mtry(n_columns: int) -> int:
    return max(1, math.isqrt(n_columns))


def _grid(folds: Folds, length: int, random: bool, stream: RStream) -> Grid:
    n_columns = int(folds.n_columns[0])
    if random:
        return {"mtry": stream.sample(n_columns, length, replace=True) + 1}
    if length == 1:
        return {"mtry": np.array([default_mtry(n_columns)])}
    if n_columns < _LOG_STEPS_FROM or n_columns <= length:
        return {"mtry": np.floor(even_steps(2, n_columns, min(length, n_columns)))}
    exponents = even_steps(1, math.log2(n_columns), length)
    return {"mtry": np.floor(powers(2, exponents))}


def _effort(n_train: int, n_held: int, n_columns: int, settings: Settings) -> float:
    return settings.options["ntree"] * n_train * math.log2(n_train + 1) * (5 + n_columns)


FOREST = Method(
    name="rf",
    label="Random forest",
    parameters=(Parameter("mtry", int),),
    grid=_grid,
    simplest_first=(("mtry", True),),
    score=_score,
    fit=_fit,
    predict=_predict,
    effort=_effort,
    options={"ntree": 500, "nodesize": 1, "importance": False},
    factors="split",
)
