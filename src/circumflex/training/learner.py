"""A method with its preprocessing: what is fitted to each resample, and at last to all rows."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from circumflex.arrays import Bools, Floats, Ints
from circumflex.data.dataset import Dataset, Schema
from circumflex.data.outcome import Outcome
from circumflex.data.table import Table
from circumflex.errors import FitError
from circumflex.models.contract import (
    Failure,
    Method,
    Predictions,
    Settings,
    State,
    raise_if_failed,
)
from circumflex.models.encoding import encode, require_usable_values
from circumflex.models.registry import find_method
from circumflex.preprocess.balancing import filled
from circumflex.preprocess.features import Features
from circumflex.preprocess.folds import Folds, Matrix, one_fold
from circumflex.preprocess.steps import apply_learned, learn_and_apply
from circumflex.rcompat.stream import RStream, StreamState
from circumflex.rcompat.versions import Rules, rules_for
from circumflex.training.departures import Departure


@dataclass(frozen=True)
class Prepared:
    folds: Folds
    learned: tuple[Floats, ...]
    departures: frozenset[Departure]


@dataclass(frozen=True, eq=False)
class Learner:
    method_name: str
    steps: tuple[str, ...]
    settings: Settings
    as_in: str | None

    @cached_property
    def method(self) -> Method:
        return find_method(self.method_name)

    @property
    def rules(self) -> Rules:
        return rules_for(self.as_in)

    @property
    def corrections(self) -> tuple[str, ...]:
        """Steps that follow the user's, to keep the method clear of one of R's bugs."""
        is_needed = self.method.scales_columns and not self.rules.constant_column_stops_scaling
        return ("zv",) if is_needed else ()

    def prepare(self, folds: Folds, with_steps: bool = True) -> Prepared:
        asked, learned = learn_and_apply(folds, self.steps if with_steps else ())
        corrected, more = learn_and_apply(asked, self.corrections)
        was_corrected = bool((corrected.n_columns < asked.n_columns).any())
        return Prepared(
            corrected, learned + more, frozenset([Departure.CONSTANT_COLUMN] * was_corrected)
        )

    def all_rows(self, data: Dataset) -> Folds:
        y = data.outcome.codes.astype(np.float64)
        return one_fold(encode(data.predictors, self.method), y, len(data.outcome.levels))

    def score(self, folds: Folds, grid: Floats, seeds: Ints) -> Predictions:
        """The held-out predictions of each candidate in a block of prepared folds."""
        out = Predictions.blank(len(grid), folds.n_held, folds.n_classes)
        self.method.score(folds, grid, seeds, self.settings, out)
        fail_folds(out, folds.n_held, folds.n_columns == 0, Failure.NO_COLUMNS)
        return out

    def fit(self, data: Dataset, candidate: Floats, stream: RStream) -> "FittedModel":
        prepared = self.prepare(self.all_rows(data))
        raise_if_failed(Failure.NONE if prepared.folds.n_columns[0] else Failure.NO_COLUMNS)
        state = self.method.fit(prepared.folds, candidate, self.settings, stream)
        return FittedModel(
            learner=self,
            schema=data.schema,
            predictors=tuple(data.predictors.names),
            outcome=data.outcome.take(np.empty(0, np.int64)),
            learned=prepared.learned,
            state=state,
            stream=stream.snapshot(),
            departures=prepared.departures,
        )


def fail_folds(out: Predictions, n_held: Ints, failed: Bools, failure: Failure) -> None:
    if failed.any():
        rows = np.repeat(failed, n_held)
        out.predicted[:, rows] = out.probabilities[:, rows] = np.nan
        out.failures[:, failed] = failure


@dataclass(frozen=True, eq=False)
class FittedModel:
    """Predictions start from a copy of `stream`, so they repeat, and equal R's first."""

    learner: Learner
    schema: Schema = field(repr=False)
    predictors: tuple[str, ...]
    outcome: Outcome
    learned: tuple[Floats, ...] = field(repr=False)
    state: State = field(repr=False)
    stream: StreamState = field(repr=False)
    departures: frozenset[Departure] = frozenset()
    features: Features | None = None
    """How a study derives `predictors` from the columns that it is given."""
    typical: Floats | None = None
    """For each of `predictors`, what stands in for a missing value, if anything does."""

    def surviving_columns(self, n_columns: int) -> Ints:
        """Which of the method's columns the filters let through."""
        labelled = Matrix(
            np.zeros((n_columns, 1)), np.arange(n_columns), np.ones(n_columns, np.bool_)
        )
        folds = self._preprocessed(labelled)
        return folds.n_levels[0, : folds.n_columns[0]]

    def _preprocessed(self, matrix: Matrix) -> Folds:
        folds = one_fold(matrix, np.empty(0), len(self.outcome.levels))
        return apply_learned(folds, self.learner.steps + self.learner.corrections, self.learned)

    def _read(self, new: Any) -> tuple[Table, "pd.Index[Any]"]:
        return self.schema.read(new, self.features.names if self.features else self.predictors)

    def predict_table(self, table: Table) -> Predictions:
        """Predict rows that are already checked and coded like the training rows."""
        if self.features is not None:
            table, _ = self.features.design(table)
        learner, table = self.learner, table.select(self.predictors)
        if self.typical is not None:
            table = filled(table, self.typical)
        require_usable_values(table, learner.method, learner.steps)
        folds = self._preprocessed(encode(table, learner.method))
        out = Predictions.blank(1, folds.n_held, folds.n_classes)
        learner.method.predict(self.state, folds, learner.settings, self.stream.resume(), out)
        return out

    def predict(self, new: Any) -> "pd.Series[Any]":
        """The class of each new row. Columns are matched by name."""
        table, index = self._read(new)
        return self.outcome.labels(self.predict_table(table).predicted[0], index)

    def predict_proba(self, new: Any) -> pd.DataFrame:
        """The probability of each class for each new row, with the event first."""
        table, index = self._read(new)
        probabilities = self.predict_table(table).probabilities[0]
        if np.isnan(probabilities).any():
            raise FitError("This model gives no probabilities: a class had too few training rows.")
        return pd.DataFrame(probabilities, index, list(self.outcome.levels))
