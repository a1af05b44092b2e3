"""A method with its preprocessing: what is fitted to each resample, and at last to all rows."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from circumflex.arrays import Bools, Floats, Ints
from circumflex.data.dataset import Dataset, Schema
from circumflex.data.outcome import Outcome
from circumflex.data.table import Column, Table
from circumflex.errors import InputError, naming_columns, place
from circumflex.inference.recalibration import Recalibration
from circumflex.models.contract import (
    Failure,
    Method,
    Predictions,
    Settings,
    State,
    UnfitError,
    raise_if_failed,
)
from circumflex.models.encoding import column_names, encode, require_usable_values
from circumflex.preprocess.balancing import filled
from circumflex.preprocess.features import Features
from circumflex.preprocess.folds import Folds, Matrix, one_fold
from circumflex.preprocess.options import StepOptions
from circumflex.preprocess.projections import require_a_known_value
from circumflex.preprocess.sampling import draw_sample, gather_samples
from circumflex.preprocess.steps import STEPS, apply_learned, learn_and_apply
from circumflex.preprocess.undoing import column_label
from circumflex.rcompat.departures import Departure
from circumflex.rcompat.stream import RStream, StreamState
from circumflex.rcompat.versions import Rules, rules_for

_CAN_LEAVE_GAPS = {"BoxCox", "YeoJohnson", "knnImpute", "medianImpute"}


@dataclass(frozen=True)
class Prepared:
    folds: Folds
    learned: tuple[Floats, ...]
    departures: frozenset[Departure]


@dataclass(frozen=True, eq=False)
class Learner:
    method: Method
    steps: tuple[str, ...]
    settings: Settings
    as_in: str | None
    step_options: StepOptions = field(default_factory=StepOptions)
    sampling: str | None = None

    @property
    def rules(self) -> Rules:
        return rules_for(self.as_in)

    @property
    def corrections(self) -> tuple[str, ...]:
        """Steps that follow the user's, to keep the method clear of one of R's bugs."""
        is_needed = self.method.scales_columns and not self.rules.constant_column_stops_scaling
        return ("zv",) if is_needed else ()

    def prepare(self, folds: Folds, with_steps: bool = True) -> Prepared:
        asked, learned = learn_and_apply(folds, self.steps if with_steps else (), self.step_options)
        correctable = (
            asked._replace(numeric=np.ones_like(asked.numeric)) if self.corrections else asked
        )
        corrected, more = learn_and_apply(correctable, self.corrections)
        was_corrected = bool((corrected.n_columns < asked.n_columns).any())
        departures = [Departure.CONSTANT_COLUMN] * was_corrected
        for step, numbers in zip(self.steps, learned, strict=False):
            departures += STEPS[step].departures(numbers)
        return Prepared(corrected, learned + more, frozenset(departures))

    def all_rows(self, data: Dataset, stream: RStream | None = None) -> Folds:
        """One fold that trains on all rows; given a stream, on their `sampling`."""
        matrix, y = encode(data.predictors, self.method, data.weights), data.outcome.numbers
        if self.sampling is None or stream is None:
            return one_fold(matrix, y, len(data.outcome.levels))
        sample = draw_sample(self.sampling, matrix, y, np.arange(len(y)), stream)
        return gather_samples(matrix, y, len(data.outcome.levels), [sample], [np.empty(0, int)])

    def score(
        self, folds: Folds, grid: Floats, seeds: Ints, out_of_bag: bool = False
    ) -> Predictions:
        """The held-out predictions of each candidate in a block of prepared folds."""
        out = Predictions.blank(len(grid), folds.n_held, folds.n_classes)
        is_undefined = self._blank_undefined(folds)
        score = self.method.out_of_bag if out_of_bag else self.method.score
        assert score is not None
        score(folds, grid, seeds, self.settings, out)
        fail_folds(out, folds.n_held, is_undefined, Failure.NOT_FINITE)
        fail_folds(out, folds.n_held, folds.n_columns == 0, Failure.NO_COLUMNS)
        return out

    def _blank_undefined(self, folds: Folds) -> Bools:
        """Which folds the steps left with a value that is no number. Solvers see 0 there."""
        if not _CAN_LEAVE_GAPS.intersection(self.steps):
            return np.zeros(len(folds.x), np.bool_)
        is_gap = ~np.isfinite(folds.x)
        folds.x[is_gap] = 0
        is_row = np.arange(folds.x.shape[2]) < (folds.n_train + folds.n_held)[:, None]
        return np.asarray((is_gap & folds.in_use()[:, :, None] & is_row[:, None]).any(axis=(1, 2)))

    def fit(self, data: Dataset, candidate: Floats, stream: RStream) -> "FittedModel":
        names = column_names(data.predictors, self.method)
        with naming_columns(names):
            prepared = self.prepare(self.all_rows(data, stream))
        raise_if_failed(Failure.NOT_FINITE * self._blank_undefined(prepared.folds)[0])
        raise_if_failed(Failure.NONE if prepared.folds.n_columns[0] else Failure.NO_COLUMNS)
        departures = self.method.departures_in(prepared.folds, candidate[None], self.settings)
        try:
            state = self.method.fit(prepared.folds, candidate, self.settings, stream)
        except UnfitError as error:
            if error.column is not None:
                name = column_label(prepared.folds.source[0, error.column], names)
                error.args = (f"{error} It is column {name!r}.",)
            raise
        return FittedModel(
            learner=self,
            schema=data.schema,
            predictors=tuple(data.predictors.names),
            outcome=data.outcome.take(np.empty(0, np.int64)),
            learned=prepared.learned,
            state=state,
            stream=stream.snapshot(),
            departures=prepared.departures.union(departures),
        )


def _require_numbers(folds: Folds, names: list[str]) -> None:
    for column, row in np.argwhere(~np.isfinite(folds.held_out()))[:1]:
        source = folds.source[0, column]
        what = f"Column {names[source]!r}" if source >= 0 else "A component"
        raise InputError(
            f"{what} has no value at {place(row)} after preprocessing: BoxCox takes only values "
            "above 0, and knnImpute needs one known value in a row. Change or drop that row."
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
    recalibration: Recalibration | None = None
    """How a study turns the method's probabilities into risks and classes."""

    def columns(self) -> Table:
        """The `predictors`, without any rows."""
        is_derived = self.schema.formula is not None or self.features is not None
        known = {} if is_derived else {column.name: column for column in self.schema.columns}
        columns = tuple(known.get(name, Column(name)) for name in self.predictors)
        return Table(columns, np.empty((len(columns), 0)))

    def surviving_columns(self, matrix: Matrix) -> Ints:
        """The `Folds.source` of the columns that the method was fitted to."""
        blank = replace(matrix, values=np.ones((len(matrix.values), 1)))
        folds = self._preprocessed(blank)
        return folds.source[0, : folds.n_columns[0]]

    def _preprocessed(self, matrix: Matrix) -> Folds:
        folds = one_fold(matrix, np.empty(0), len(self.outcome.levels))
        steps = self.learner.steps + self.learner.corrections
        return apply_learned(folds, steps, self.learned, self.learner.step_options)

    def read(self, new: Any) -> tuple[Table, "pd.Index[Any]"]:
        """The columns that the model needs, found by name, and the rows' labels."""
        return self.schema.read(new, self.inputs)

    @property
    def inputs(self) -> Sequence[str]:
        return self.features.names if self.features else self.predictors

    def predict_table(self, table: Table, stream: RStream | None = None) -> Predictions:
        """Predict rows that are already checked and coded like the training rows."""
        if self.features is not None:
            table, _ = self.features.design(table)
        learner, table = self.learner, table.select(self.predictors)
        if self.typical is not None:
            table = filled(table, self.typical)
        require_usable_values(table, learner.method, learner.steps)
        matrix, names = encode(table, learner.method), column_names(table, learner.method)
        if "knnImpute" in learner.steps:
            require_a_known_value(matrix.values, matrix.numeric)
        with naming_columns(names):
            folds = self._preprocessed(matrix)
        if _CAN_LEAVE_GAPS.intersection(learner.steps):
            _require_numbers(folds, names)
        out = Predictions.blank(1, folds.n_held, folds.n_classes)
        learner.method.predict(
            self.state, folds, learner.settings, stream or self.stream.resume(), out
        )
        if self.recalibration is not None:
            risks = self.recalibration.risks(out.probabilities[0, :, 0])
            out.probabilities[0] = np.column_stack([risks, 1 - risks])
            out.predicted[0] = np.where(
                np.isnan(risks), np.nan, risks < self.recalibration.threshold
            )
        return out
