"""A fitted model: a learned pipeline, and a method's state."""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from circumflex.data.dataset import Schema
from circumflex.data.outcome import Outcome
from circumflex.data.table import Table
from circumflex.errors import InputError, place
from circumflex.inference.recalibration import Recalibration
from circumflex.models.contract import Method, Predictions, Settings, State
from circumflex.models.external import knowing_columns
from circumflex.preprocess.design import Design
from circumflex.preprocess.pipeline import LearnedPipeline
from circumflex.rcompat.departures import Departure
from circumflex.rcompat.stream import RStream, StreamState


@dataclass(frozen=True, eq=False)
class FittedModel:
    """Predictions start from a copy of `stream`, so they repeat, and equal R's first."""

    method: Method
    settings: Settings
    as_in: str | None
    schema: Schema = field(repr=False)
    outcome: Outcome
    pipeline: LearnedPipeline
    state: State = field(repr=False)
    stream: StreamState = field(repr=False)
    departures: frozenset[Departure] = frozenset()
    recalibration: Recalibration | None = None
    """How a study turns the method's probabilities into risks and classes."""

    @property
    def predictors(self) -> list[str]:
        """The columns that it reads."""
        return self.pipeline.names

    def after(self, earlier: LearnedPipeline, schema: Schema) -> "FittedModel":
        """The model of the rows that `schema` reads. It was fitted to what `earlier` gave."""
        return replace(self, pipeline=earlier.then(self.pipeline), schema=schema)

    def read(self, new: object) -> tuple[Table, pd.Index]:
        """The `predictors` of a user's rows, found by name, and the rows' labels."""
        return self.schema.read(new, self.predictors)

    def predict_table(self, table: Table, stream: RStream | None = None) -> Predictions:
        """Predict rows that are already checked and coded like the training rows."""
        if table.columns != self.pipeline.columns:
            table = table.select(self.predictors)
        self.pipeline.require_usable_rows(table)
        design = self.pipeline.apply(table, len(self.outcome.levels))
        if self.pipeline.can_leave_gaps:
            _require_numbers(design, self.pipeline)
        folds = design.folds
        out = Predictions.blank(1, folds.n_held, folds.n_classes)
        method = knowing_columns(self.method, design.columns)
        method.predict(self.state, folds, self.settings, stream or self.stream.resume(), out)
        if self.recalibration is not None:
            risks = self.recalibration.risks(out.probabilities[0, :, 0])
            out.probabilities[0] = np.column_stack([risks, 1 - risks])
            is_below = risks < self.recalibration.threshold
            out.predicted[0] = np.where(np.isnan(risks), np.nan, is_below)
        return out


def _require_numbers(design: Design, pipeline: LearnedPipeline) -> None:
    for column, row in np.argwhere(pipeline.is_undefined(design.folds.held_out()))[:1]:
        raise InputError(
            f"Column {design.names[column]!r} has no value at {place(row)} after preprocessing: "
            "BoxCox takes only values above 0. Change or drop that row."
        )
