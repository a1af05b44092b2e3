"""caret's sets of functions for rfe and sbf: how a subset of columns is fitted, and ranked."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from circumflex.arrays import Floats
from circumflex.data.dataset import Dataset
from circumflex.data.design import expand
from circumflex.data.table import Table
from circumflex.errors import FitError, InputError, listing, one_of
from circumflex.models.contract import Predictions, Settings, raise_if_failed
from circumflex.models.encoding import encode
from circumflex.models.forest.classification import check_sample
from circumflex.models.forest.layout import ForestOptions, Permutations, sample_of
from circumflex.models.forest.method import default_mtry, grow_and_predict
from circumflex.models.registry import find_method
from circumflex.preprocess.folds import Folds, one_fold
from circumflex.preprocess.steps import read_steps
from circumflex.rcompat.departures import Departure
from circumflex.rcompat.stream import RStream
from circumflex.training.call import TrainCall, read_options
from circumflex.training.importance import Measured, measure, measure_alone
from circumflex.training.learner import FittedModel, Learner
from circumflex.training.request import Train, require_known_options
from circumflex.training.runner import Runner
from circumflex.training.train import run_train

METHOD_OF = {"rf": "rf", "lr": "glm", "lda": "lda", "lm": "lm"}
NAMES = (*METHOD_OF, "caret")
_OF_TRAIN = ("method", "tune_length", "tune_grid", "pre_process")
_COLUMN_STEPS = ("medianImpute", "knnImpute", "center", "scale", "range", "BoxCox", "YeoJohnson")


@dataclass(frozen=True, eq=False)
class Functions:
    """One call's functions. It collects the departures of all its fits."""

    name: str
    learner: Learner
    tuning: TrainCall | None = None
    """For "caret", the train call that each fit is."""
    departures: set[Departure] = field(default_factory=set)

    @property
    def gives_probabilities(self) -> bool:
        return self.learner.settings.class_probs

    def fit(self, data: Dataset, stream: RStream) -> FittedModel:
        if self.tuning is not None:
            result = run_train(self.tuning, data, stream, Runner())
            self.departures.update(result.departures)
            return result.model
        mtry = default_mtry(len(data.predictors.columns), len(data.outcome.levels))
        candidate = {"rf": [mtry], "lm": [1]}.get(self.name, [])
        if self.name == "lda" and any(column.is_factor for column in data.predictors.columns):
            self.departures.add(Departure.FACTORS_AS_DUMMIES)
        model = self.learner.fit(data, np.array(candidate, np.float64), stream)
        self.departures.update(model.departures)
        return model

    def predict(self, model: FittedModel, held_out: Table, stream: RStream) -> Predictions:
        """On the live stream. Through train, R predicts once more for the probabilities."""
        out = model.predict_table(held_out, stream)
        if (
            self.tuning
            and self.gives_probabilities
            and model.learner.method.draws_in_any_prediction
        ):
            model.predict_table(held_out, stream)
        if self.name == "lr":  # train's glm gives a probability of 0.5 to the second class.
            out.predicted[0] = out.probabilities[0, :, 1] > 0.5
        return out

    def attempt(
        self, data: Dataset, held_out: Table, ranks: bool, stream: RStream
    ) -> tuple[Predictions, Floats]:
        """Fit, predict and, if it `ranks`, give each predictor's importance."""
        if self.name == "rf":
            return self._attempt_forest(data, held_out, ranks, stream)
        model = self.fit(data, stream)
        return self.predict(model, held_out, stream), self._rank(
            model, data
        ) if ranks else np.empty(0)

    def _rank(self, model: FittedModel, data: Dataset) -> Floats:
        """A factor counts as its most important dummy."""
        if self.name == "lm":
            scores, origins = abs(model.state["coefficients"][1:]), expand(data.predictors)[1]
        elif self.name == "lda" and self.learner.steps:
            coded, origins = expand(data.predictors)
            fold = self._preprocessed(self.learner.all_rows(data), coded.names)
            values = fold.x[0, :, : data.n_rows]
            found = measure_alone(
                Table(coded.columns, values), origins, data.outcome, self.learner.rules
            )
            scores = self._mean_over_classes(found)
        else:
            found = measure(model, data)
            scores, origins = self._mean_over_classes(found), found.origins
        if (origins < 0).any():
            raise InputError("rfe cannot rank columns by a model of their components. Drop 'pca'.")
        is_coded = model.learner.method.factors not in ("split", "levels")
        if is_coded and any(column.is_factor for column in data.predictors.columns):
            self.departures.add(Departure.FACTOR_RANK)
        importance = np.full(len(data.predictors.columns), np.nan)
        np.fmax.at(importance, origins, scores)
        return importance

    def _mean_over_classes(self, found: Measured) -> Floats:
        self.departures.update(found.departures)
        return np.asarray(found.values.mean(axis=1, dtype=np.longdouble), np.float64)

    def _preprocessed(self, fold: Folds, names: list[str]) -> Folds:
        """One fold after the steps, which learn from its training rows."""
        if not self.learner.steps:
            return fold
        prepared = self.learner.prepare(fold)
        self.departures.update(prepared.departures)
        fold = prepared.folds
        values = fold.x[0, :, : fold.n_train[0] + fold.n_held[0]]
        is_whole = np.isfinite(values).all(axis=1) & fold.in_use()[0]
        if not is_whole.all():
            name = names[min(set(range(len(names))) - set(fold.source[0, is_whole].tolist()))]
            raise FitError(
                f"Column {name!r} still lacks values after preprocessing. medianImpute needs a "
                "known value in each column, and knnImpute one in each row."
            )
        return fold

    def _attempt_forest(
        self, data: Dataset, held_out: Table, ranks: bool, stream: RStream
    ) -> tuple[Predictions, Floats]:
        """The trees predict as they grow, and are not kept."""
        learner, n_classes = self.learner, len(data.outcome.levels)
        rows = Table(held_out.columns, np.hstack([data.predictors.values, held_out.values]))
        fold = one_fold(encode(rows, learner.method), data.outcome.numbers, n_classes)
        fold = self._preprocessed(fold, rows.names)
        sample, options = sample_of(fold, 0), learner.settings.options
        raise_if_failed(check_sample(sample))
        unread = (
            Permutations.SKIPPED if learner.rules.importance_in_every_forest else Permutations.NONE
        )
        mtry, permutations = (
            default_mtry(len(sample.x), n_classes),
            Permutations.MEASURED if ranks else unread,
        )
        plan = ForestOptions(options["ntree"], mtry, options["nodesize"], permutations)
        out = Predictions.blank(1, fold.n_held, n_classes)
        scaled = grow_and_predict(fold, sample, plan, stream.state, out)[1].scaled(plan.n_trees)
        by_class = scaled[:, : n_classes or 1]
        return out, by_class.mean(axis=1, dtype=np.longdouble).astype(np.float64)


def read_functions(
    request: Any, data: Dataset, rounding: bool, as_in: str | None, ranks: bool
) -> Functions:
    """From an `Rfe` or an `Sbf`. A forest that `ranks` is grown with its importance."""
    name, options = one_of(request.functions, NAMES, "functions"), dict(request.options)
    if name == "caret":
        tuning = _train_request(options).call_for(data, rounding, as_in)
        return Functions(name, tuning.learner, tuning)
    steps = _read_column_steps(options.pop("pre_process", None), name)
    method = find_method(METHOD_OF[name], data.outcome.task)
    if name == "lr":
        data.outcome.require_two_classes("functions='lr'")
    known = [option for option in method.options if option.name != "importance"]
    require_known_options(options, [*(option.name for option in known), "pre_process"], request)
    values = read_options(known, options) | ({"importance": ranks} if name == "rf" else {})
    return Functions(
        name, Learner(method, steps, Settings(bool(data.outcome.levels), rounding, values), as_in)
    )


def _read_column_steps(asked: Any, name: str) -> tuple[str, ...]:
    """These functions rank the columns that they are given, so the steps must keep them all."""
    steps = read_steps(asked)
    for step in steps:
        if step not in _COLUMN_STEPS:
            raise InputError(
                f"The step {step!r} drops or mixes columns, which functions={name!r} cannot "
                f"follow. Choose from {listing(_COLUMN_STEPS, 10)}, or use functions='caret'."
            )
    return steps


def _train_request(options: Mapping[str, Any]) -> Train:
    named = {name: options[name] for name in _OF_TRAIN if name in options}
    rest = {name: options[name] for name in options if name not in (*_OF_TRAIN, "train_control")}
    return Train(**named, control=options.get("train_control"), options=rest)
