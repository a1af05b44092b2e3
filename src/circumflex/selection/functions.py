"""caret's sets of functions for rfe and sbf: how a subset of columns is fitted, and ranked."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from circumflex.arrays import Floats, Ints
from circumflex.data.dataset import Dataset
from circumflex.data.table import Table
from circumflex.errors import InputError, listing
from circumflex.models.contract import Predictions
from circumflex.models.forest.layout import Permutations
from circumflex.models.forest.method import default_mtry, predict_and_rank
from circumflex.models.registry import find_method
from circumflex.preprocess.steps import read_steps
from circumflex.rcompat.collation import collation_key
from circumflex.rcompat.departures import Departure
from circumflex.rcompat.stream import RStream
from circumflex.running.runner import Runner
from circumflex.training.call import TrainCall
from circumflex.training.idioms import without_idioms
from circumflex.training.importance import Measured, measure, measure_alone
from circumflex.training.learner import Learner, make_learner
from circumflex.training.model import FittedModel
from circumflex.training.request import Train, require_known_options
from circumflex.training.search import FitOutput
from circumflex.training.tuning import run_train

_COLUMN_STEPS = ("medianImpute", "knnImpute", "center", "scale", "range", "BoxCox", "YeoJohnson")


class FunctionsRequest(NamedTuple):
    """What a set of functions is asked for."""

    options: Mapping[str, Any]
    data: Dataset
    rounding: bool
    as_in: str | None
    ranks: bool
    """It serves rfe, and not sbf."""
    request: object
    """The `Rfe` or `Sbf`, whose arguments a misspelt option may have meant."""


def column_steps(given: Any, name: str) -> tuple[str, ...]:
    steps = read_steps(given)
    for step in steps:
        if step not in _COLUMN_STEPS:
            raise InputError(
                f"The step {step!r} drops or mixes columns, which functions={name!r} cannot "
                f"follow. Choose from {listing(_COLUMN_STEPS)}, or use functions='caret'."
            )
    return steps


@dataclass(frozen=True, eq=False)
class Functions:
    """One fit of one method, ranked by that method's own importance."""

    name: ClassVar[str]
    method_name: ClassVar[str]
    needs_for_probabilities: ClassVar[str] = (
        "pass train_control=TrainControl(..., class_probs=True)"
    )

    learner: Learner
    tuning: TrainCall | None = None
    """The train call that each fit is, if it is one."""

    @classmethod
    def read(cls, asked: FunctionsRequest) -> Self:
        options, outcome = dict(asked.options), asked.data.outcome
        steps = column_steps(options.pop("pre_process", None), cls.name)
        method, fixed = find_method(cls.method_name, outcome.task), cls.fixed_options(asked)
        known = [name for name in method.defaults if name not in fixed]
        options = without_idioms(options, method, outcome, bool(outcome.levels))
        require_known_options(options, method, [*known, "pre_process"], asked.request)
        learner = make_learner(
            method,
            class_probs=bool(outcome.levels),
            rounding=asked.rounding,
            as_in=asked.as_in,
            options=options | fixed,
            data=asked.data,
            steps=steps,
        )
        return cls(learner)

    @classmethod
    def fixed_options(cls, asked: FunctionsRequest) -> dict[str, Any]:
        return {}

    @property
    def gives_probabilities(self) -> bool:
        return self.learner.settings.class_probs

    def candidate(self, data: Dataset) -> list[float]:
        """The values of the method's tuning parameters."""
        return []

    def fit(self, data: Dataset, stream: RStream) -> FittedModel:
        return self.learner.fit(data, np.array(self.candidate(data), np.float64), stream)

    def predict(self, model: FittedModel, held_out: Table, stream: RStream) -> Predictions:
        """On the call's own stream."""
        return model.predict_table(held_out, stream)

    def measure(self, model: FittedModel, data: Dataset) -> Measured:
        return measure(model, data)

    def best_first(self, importance: Floats, names: Sequence[str]) -> Ints:
        """The order of the columns. Those that tie stay in the order that they had."""
        return np.argsort(-importance, kind="stable")

    def fit_and_rank(
        self, data: Dataset, held_out: Table, ranks: bool, stream: RStream
    ) -> FitOutput:
        """The predictions and, if it `ranks`, each predictor's importance.

        A factor counts as its most important dummy.
        """
        model = self.fit(data, stream)
        predictions, departures = self.predict(model, held_out, stream), set(model.departures)
        if not ranks:
            return FitOutput(predictions, departures)
        measured = self.measure(model, data)
        if (measured.origins < 0).any():
            raise InputError("rfe cannot rank columns by a model of their components. Drop 'pca'.")
        if model.method.coding in ("dummies", "terms") and data.predictors.has_factors:
            departures.add(Departure.FACTOR_RANK)
        importance = np.full(len(data.predictors.columns), np.nan)
        np.fmax.at(importance, measured.origins, _mean_over_classes(measured.values))
        return FitOutput(predictions, departures.union(measured.departures), importance)


def _ties_by_name(importance: Floats, names: Sequence[str]) -> Ints:
    """The order of the columns. Those that tie go in the order of their names."""
    by_name = np.array(sorted(range(len(names)), key=lambda i: collation_key(names[i])))
    return by_name[np.argsort(-importance[by_name], kind="stable")]


def _mean_over_classes(values: Floats) -> Floats:
    return np.asarray(values.mean(axis=1, dtype=np.longdouble), np.float64)


class ForestFunctions(Functions):
    """A forest, ranked by permutation importance."""

    name = method_name = "rf"

    @classmethod
    def fixed_options(cls, asked: FunctionsRequest) -> dict[str, Any]:
        return {"importance": asked.ranks}

    def candidate(self, data: Dataset) -> list[float]:
        return [default_mtry(len(data.predictors.columns), len(data.outcome.levels))]

    def fit_and_rank(
        self, data: Dataset, held_out: Table, ranks: bool, stream: RStream
    ) -> FitOutput:
        learner = self.learner
        design, learned = learner.prepare(data, stream, held_out)
        permutations = Permutations.MEASURED if ranks else Permutations.NONE
        if not ranks and learner.rules.importance_in_every_forest:
            permutations = Permutations.SKIPPED
        out, by_class = predict_and_rank(design.folds, learner.settings, permutations, stream)
        return FitOutput(out, learned.departures, _mean_over_classes(by_class))


class BaggedTreeFunctions(Functions):
    """Bagged trees, ranked by the mean gain of each predictor's splits."""

    name = method_name = "treebag"

    def best_first(self, importance: Floats, names: Sequence[str]) -> Ints:
        return _ties_by_name(importance, names)


class LogisticFunctions(Functions):
    """A logistic model, ranked by |z|."""

    name, method_name = "lr", "glm"

    @classmethod
    def read(cls, asked: FunctionsRequest) -> Self:
        asked.data.outcome.require_two_classes("functions='lr'")
        return super().read(asked)

    def predict(self, model: FittedModel, held_out: Table, stream: RStream) -> Predictions:
        """Unlike train's glm, it gives a probability of 0.5 to the first class."""
        out = model.predict_table(held_out, stream)
        out.predicted[0] = out.probabilities[0, :, 1] > 0.5
        return out


class LinearFunctions(Functions):
    """A linear model, ranked by the size of its coefficients."""

    name = method_name = "lm"

    def candidate(self, data: Dataset) -> list[float]:
        return [True]  # It has an intercept.

    def measure(self, model: FittedModel, data: Dataset) -> Measured:
        assert model.method.equation is not None
        slopes = model.method.equation(model.state, 0).estimates[:, 1:]
        return measure(model, data)._replace(values=abs(slopes.T))


class DiscriminantFunctions(Functions):
    """lda, ranked by each predictor's own AUC."""

    name = method_name = "lda"

    def fit(self, data: Dataset, stream: RStream) -> FittedModel:
        model = super().fit(data, stream)
        if not data.predictors.has_factors:
            return model
        return replace(model, departures=model.departures | {Departure.FACTORS_AS_DUMMIES})

    def measure(self, model: FittedModel, data: Dataset) -> Measured:
        design = model.pipeline.apply(data.predictors)
        return measure_alone(design.table(), design.origins, data.outcome, self.learner.rules)


class CaretFunctions(Functions):
    """A whole train call, ranked by its `var_imp`."""

    name = "caret"

    @classmethod
    def read(cls, asked: FunctionsRequest) -> Self:
        options, own = dict(asked.options), ("method", "tune_length", "tune_grid", "pre_process")
        named = {name: options.pop(name) for name in own if name in options}
        request = Train(**named, control=options.pop("train_control", None), options=options)
        columns = asked.data.select(asked.data.predictors.names)  # train sees no formula.
        tuning = request.call_for(columns, asked.rounding, asked.as_in)
        return cls(tuning.learner, tuning)

    def fit(self, data: Dataset, stream: RStream) -> FittedModel:
        assert self.tuning is not None
        result = run_train(self.tuning, data, stream, Runner())
        return replace(result.model, departures=frozenset(result.departures))

    def predict(self, model: FittedModel, held_out: Table, stream: RStream) -> Predictions:
        """R predicts once more for the probabilities, and that can spend draws."""
        out = model.predict_table(held_out, stream)
        if self.gives_probabilities and model.method.draws_in_any_prediction:
            model.predict_table(held_out, stream)
        return out

    def best_first(self, importance: Floats, names: Sequence[str]) -> Ints:
        """caret lists the columns that trees use by name, and a single tree's others after them."""
        if self.learner.method.name == "treebag":
            return _ties_by_name(importance, names)
        if self.learner.method.name.startswith("rpart"):
            used = [
                name if score > 0 else "" for name, score in zip(names, importance, strict=True)
            ]
            return _ties_by_name(importance, used)
        return super().best_first(importance, names)


FUNCTIONS: dict[str, type[Functions]] = {
    each.name: each
    for each in (
        ForestFunctions,
        BaggedTreeFunctions,
        LogisticFunctions,
        DiscriminantFunctions,
        LinearFunctions,
        CaretFunctions,
    )
}
