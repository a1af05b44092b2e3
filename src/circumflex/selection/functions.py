"""caret's rfFuncs and lrFuncs: how rfe fits, predicts and ranks."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from circumflex.arrays import Floats
from circumflex.data.design import expand
from circumflex.data.table import Table
from circumflex.models.contract import Predictions, raise_if_failed
from circumflex.models.encoding import encode
from circumflex.models.forest.forest import Shuffles, grow_forest, obstacle, read_votes
from circumflex.models.forest.layout import sample_of
from circumflex.models.forest.method import default_mtry
from circumflex.preprocess.folds import Folds, one_fold
from circumflex.rcompat.stream import RStream
from circumflex.training.learner import Learner


@dataclass(frozen=True)
class Trial:
    """One fit: the first `len(y)` rows of `table` train, and the rest are predicted."""

    learner: Learner
    table: Table
    y: Floats
    n_classes: int
    ranks: bool
    """Whether the importance of the columns will be read."""

    def fold(self, first_row: int = 0) -> Folds:
        table = Table(self.table.columns, self.table.values[:, first_row:])
        return one_fold(encode(table, self.learner.method), self.y[first_row:], self.n_classes)


@dataclass(frozen=True)
class Functions:
    method: str
    options: Mapping[str, int | bool]
    """The options that a user may set, with their defaults."""
    fixed: Mapping[str, int | bool]
    candidate: Callable[[int], Floats]
    """The tuning parameters for a number of columns."""
    attempt: Callable[[Trial, RStream, Predictions], Floats]
    """Fill in the predictions, and return each column's importance."""


def _attempt_forest(trial: Trial, stream: RStream, out: Predictions) -> Floats:
    fold, options = trial.fold(), trial.learner.settings.options
    sample = sample_of(fold, 0)
    raise_if_failed(obstacle(sample))
    unread = Shuffles.SKIPPED if trial.learner.rules.importance_in_every_forest else Shuffles.NONE
    forest = grow_forest(
        sample,
        fold.n_held[0],
        stream.state,
        n_trees=options["ntree"],
        mtry=default_mtry(len(sample.x)),
        node_size=options["nodesize"],
        shuffles=Shuffles.MEASURED if trial.ranks else unread,
    )
    read_votes(forest.held_votes, stream.state, out.predicted[0], out.probabilities[0])
    return np.asarray(forest.scaled_importance()[:, :-1].mean(axis=1))


def _attempt_logistic(trial: Trial, stream: RStream, out: Predictions) -> Floats:
    method, settings = trial.learner.method, trial.learner.settings
    state = method.fit(trial.fold(), np.empty(0), settings, stream)
    method.predict(state, trial.fold(len(trial.y)), settings, stream, out)
    out.predicted[0] = (
        out.probabilities[0, :, 1] > 0.5
    )  # train's glm gives 0.5 to the second class.
    importance = np.full(len(trial.table.columns), np.nan)
    z = np.abs(state["coefficients"] / state["standard_errors"])[1:]
    np.fmax.at(importance, expand(trial.table)[1], z)
    return importance


FUNCTIONS = {
    "rf": Functions(
        "rf",
        {"ntree": 500, "nodesize": 1},
        {"importance": True},
        lambda n_columns: np.array([float(default_mtry(n_columns))]),
        _attempt_forest,
    ),
    "lr": Functions("glm", {}, {}, lambda n_columns: np.empty(0), _attempt_logistic),
}
