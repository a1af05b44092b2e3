"""Bagged trees (Breiman 1996), as caret's treebag has ipred grow them.

Habits of ipred's that are kept: classification trees are grown in full and regression trees with
rpart's defaults, unless any control is given; a probability is a share of the trees' votes; and a
tied vote is settled by lot.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from circumflex.arrays import Floats, Ints
from circumflex.errors import InputError
from circumflex.models.contract import (
    MAX_SPLIT_LEVELS,
    Described,
    Failure,
    Importance,
    Method,
    Parameter,
    Predictions,
    Settings,
    State,
    UnfitError,
    flag,
    held_out_spans,
)
from circumflex.models.final import FinalModel
from circumflex.models.rpart.controls import CONTROLS, controls_for, given_controls, rpart_control
from circumflex.models.rpart.final import final_tree
from circumflex.models.rpart.grower import Grower, draw_groups, kinds_of_column
from circumflex.models.rpart.stored import state_of, tree_of
from circumflex.models.rpart.tree import Controls, Tree, predict_rows
from circumflex.preprocess.folds import Folds
from circumflex.rcompat import twister
from circumflex.rcompat.formatting import format_number
from circumflex.rcompat.stream import RStream

FEWEST_TREES_OUT_OF_BAG = 10


def _control(settings: Settings, n_classes: int) -> dict[str, Any]:
    own = {"minsplit": 2, "cp": 0.0, "xval": 0} if n_classes else {"xval": 0}
    return rpart_control(given_controls(settings.options) or own)


def _controls(settings: Settings, n_classes: int) -> Controls:
    return controls_for(_control(settings, n_classes), settings, n_classes)


class Votes:
    """What the trees say of a range of one fold's rows."""

    def __init__(self, fold: Folds, first: int, n_rows: int, controls: Controls) -> None:
        self.x, self.kinds, self.controls = fold.x[0], kinds_of_column(fold)[0], controls
        self.span, self.n_classes = (first, first + n_rows), fold.n_classes
        self.all_rows = np.arange(n_rows)
        self.sums, self.n_votes = np.zeros((n_rows, max(fold.n_classes, 1))), np.zeros(n_rows)

    @classmethod
    def of_held_out(cls, fold: Folds, controls: Controls) -> "Votes":
        return cls(fold, int(fold.n_train[0]), int(fold.n_held[0]), controls)

    def add(self, tree: Tree, abstains_on: Ints | None = None) -> None:
        said, no_shares = np.empty(len(self.sums)), np.empty((len(self.sums), 0))
        predict_rows(tree, 0.0, self.controls, self.x, self.kinds, self.span, said, no_shares)
        rows = self.all_rows if abstains_on is None else np.delete(self.all_rows, abstains_on)
        self.n_votes[rows] += 1
        if self.n_classes:
            self.sums[rows, said[rows].astype(np.int64)] += 1
        else:
            self.sums[rows, 0] += said[rows]

    def predicted(self, stream: RStream) -> Floats:
        """The mean or the class with most votes. Without votes that is NaN, or a tie of all."""
        if not self.n_classes:
            return np.asarray(self.sums[:, 0] / np.where(self.n_votes, self.n_votes, np.nan))
        is_best = self.sums == self.sums.max(axis=1, keepdims=True)
        winners = is_best.argmax(axis=1).astype(np.float64)
        for row in np.flatnonzero(is_best.sum(axis=1) > 1):
            tied = np.flatnonzero(is_best[row])
            winners[row] = tied[stream.sample(len(tied), 1)[0]]
        return np.asarray(winners)

    def report(self, stream: RStream, out: Predictions) -> None:
        out.predicted[0] = self.predicted(stream)
        if self.n_classes:
            out.probabilities[0] = self.sums / self.n_votes[:, None]


def _draw_bag(usable: Ints, settings: Settings, stream: RStream) -> Ints:
    """A bootstrap sample or, if `ns` is below the number of rows, a subsample."""
    size = settings.options["ns"] or len(usable)
    if settings.options["nbagg"] == 1:
        return usable
    if size > len(usable):
        raise UnfitError(Failure.TOO_FEW_ROWS)
    return usable[stream.sample(len(usable), size, replace=size == len(usable))]


def _trees(
    grower: Grower, fold: int, settings: Settings, stream: RStream, out_of_bag: Votes | None
) -> Iterator[Tree]:
    """Each is valid until the next is grown."""
    control, usable = _control(settings, grower.folds.n_classes), grower.load(fold)
    if control["xval"]:  # rpart then draws cross-validations, whose results nothing reads.
        draw_groups(len(usable), control["xval"], stream)
    for _ in range(settings.options["nbagg"]):
        bag = _draw_bag(usable, settings, stream)
        if control["xval"]:
            draw_groups(len(bag), control["xval"], stream)
        tree = grower.grow(fold, bag, control["cp"])
        if out_of_bag is not None:
            out_of_bag.add(tree, abstains_on=bag)
        yield tree


def _out_of_bag_votes(fold: Folds, settings: Settings, controls: Controls) -> Votes | None:
    if not settings.options["coob"]:
        return None
    if settings.options["nbagg"] < FEWEST_TREES_OUT_OF_BAG:
        raise InputError(
            f"An out-of-bag estimate needs {FEWEST_TREES_OUT_OF_BAG} trees or more. Raise nbagg, "
            "or drop coob."
        )
    return Votes(fold, 0, int(fold.n_train[0]), controls)


def _score(folds: Folds, grid: Floats, seeds: Ints, settings: Settings, out: Predictions) -> None:
    grower = Grower.of(folds, _controls(settings, folds.n_classes), only_predicts=True)
    stream, controls = RStream(1, settings.sample_kind), grower.work.controls
    for fold, rows in enumerate(held_out_spans(folds)):
        twister.restart(stream.state, seeds[fold, 0])
        one = folds.only(fold)
        votes, out_of_bag = (
            Votes.of_held_out(one, controls),
            _out_of_bag_votes(one, settings, controls),
        )
        try:
            for tree in _trees(grower, fold, settings, stream, out_of_bag):
                votes.add(tree)
        except UnfitError as error:
            out.failures[0, fold] = error.failure
            continue
        if out_of_bag is not None:
            out_of_bag.predicted(stream)  # Its ties spend draws.
        votes.report(stream, out.part(0, fold, rows))


def _fit(folds: Folds, candidate: Floats, settings: Settings, stream: RStream) -> State:
    """The trees lie end to end, without the splits that only competed."""
    controls, n_columns = _controls(settings, folds.n_classes), int(folds.n_columns[0])
    grower, out_of_bag = Grower.of(folds, controls), _out_of_bag_votes(folds, settings, controls)
    trees, gains = [], []
    for tree in _trees(grower, 0, settings, stream, out_of_bag):
        one = state_of(tree, grower.work.details, 0.0, controls, n_columns)
        trees.append(tree_of(one))
        gains.append(one["importance"])
    state = dict(zip(Tree._fields, map(np.concatenate, zip(*trees, strict=True)), strict=True))
    for name in ("columns", "cuts", "sides"):
        rules = np.delete(state[name], slice(1, controls.first_surrogate), axis=1)
        state[name] = np.ascontiguousarray(rules)
    state["starts"] = np.cumsum([0, *(len(tree.left) for tree in trees)])
    state["importance"] = np.mean(gains, axis=0)
    if out_of_bag is not None:
        state["err"] = np.array([_error(out_of_bag.predicted(stream), folds)])
    return state


def _error(predicted: Floats, folds: Folds) -> float:
    """The share of wrong classes, or the root mean squared error."""
    misses = (predicted - folds.training()[1])[~np.isnan(predicted)]
    return float(np.mean(misses != 0) if folds.n_classes else np.sqrt(np.mean(misses**2)))


def _stored_tree(state: State, number: int) -> Tree:
    first, stop = state["starts"][number : number + 2]
    return Tree._make([state[name][first:stop] for name in Tree._fields])


def _predict(
    state: State, folds: Folds, settings: Settings, stream: RStream, out: Predictions
) -> None:
    controls = _controls(settings, folds.n_classes)._replace(first_surrogate=1)
    votes = Votes.of_held_out(folds, controls)
    for number in range(len(state["starts"]) - 1):
        votes.add(_stored_tree(state, number))
    votes.report(stream, out)


@dataclass(frozen=True, repr=False)
class Trees(Sequence[Any]):
    """The trees of a bag. Each is read only when it is asked for."""

    model: Described

    def __len__(self) -> int:
        return len(self.model.state["starts"]) - 1

    def __getitem__(self, which: int | slice) -> Any:
        numbers, model = range(len(self))[which], self.model
        if isinstance(numbers, range):
            return [self[number] for number in numbers]
        state = _stored_tree(model.state, numbers)._asdict() | {"cp": np.zeros(1)}
        control = _control(model.settings, len(model.outcome.levels))
        return final_tree(model._replace(state=state), control)

    def __repr__(self) -> str:
        return f"<{len(self)} trees>"


def _final_model(model: Described) -> FinalModel:
    trees, has_classes = Trees(model), bool(model.outcome.levels)
    kind = "classification" if has_classes else "regression"
    text = f"Bagging {kind} trees with {len(trees)} bootstrap replications "
    if len(trees) == 1:
        text = f"{kind.capitalize()} tree "
    parts: dict[str, Any] = {"mtrees": trees, "OOB": "err" in model.state}
    if parts["OOB"]:
        parts["err"] = float(model.state["err"][0])
        error = "misclassification error" if has_classes else "root mean squared error"
        text += f"\nOut-of-bag estimate of {error}:  {format_number(round(parts['err'], 4))} "
    return FinalModel(text, parts)


TREEBAG = Method(
    name="treebag",
    label="Bagged trees",
    options=(
        Parameter("nbagg", int, high=10_000, default=25),
        Parameter("ns", int),
        flag("coob", False),
        flag("keepX", False),
        *CONTROLS,
    ),
    score=_score,
    fit=_fit,
    predict=_predict,
    fit_time=lambda n_train, n_held, n_columns, settings: (
        settings.options["nbagg"] * (30_000 + 100.0 * n_train * n_columns)
    ),
    takes_gaps=True,
    importance=lambda state: Importance(state["importance"][:, None]),
    final_model=_final_model,
    coding="splits",
    max_levels=MAX_SPLIT_LEVELS,
)
