"""Predictors and outcome together, checked once at the boundary."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from circumflex.arrays import Ints
from circumflex.data.design import expand
from circumflex.data.formula import Formula, parse_formula
from circumflex.data.frames import as_frame, has_column_names, require_same_rows
from circumflex.data.outcome import Outcome, read_outcome
from circumflex.data.table import Column, Table, read_as, read_predictors
from circumflex.errors import InputError, listing


@dataclass(frozen=True)
class Schema:
    """How to read new rows so that they line up with the training rows."""

    columns: tuple[Column, ...]
    formula: Formula | None

    def read(self, new: Any, needed: Sequence[str]) -> tuple[Table, "pd.Index[Any]"]:
        """The `needed` predictors of new rows, found by name, and the rows' labels."""
        frame = as_frame(new)
        if not has_column_names(new):
            self._require_unnamed(frame)
        if self.formula is None:
            by_name = {column.name: column for column in self.columns}
            return read_as(frame, [by_name[name] for name in needed]), frame.index
        variables = read_as(self.formula.variables(frame), self.columns)
        return expand(variables, self.formula.terms)[0].select(needed), frame.index

    def _require_unnamed(self, frame: pd.DataFrame) -> None:
        if list(frame.columns) != [column.name for column in self.columns]:
            raise InputError(
                f"An array of {frame.shape[1]} unnamed columns cannot be matched to the "
                f"{len(self.columns)} training columns. Pass a frame with the same names, or an "
                "array of the same width if the model was trained on one."
            )


@dataclass(frozen=True, eq=False)
class Dataset:
    """`variables` are the columns as given or, under a formula, R's model frame."""

    variables: Table
    outcome: Outcome
    formula: Formula | None = None

    @cached_property
    def predictors(self) -> Table:
        """What the method is handed. A formula has already turned factors into dummies."""
        if self.formula is None:
            return self.variables
        return expand(self.variables, self.formula.terms)[0]

    @property
    def schema(self) -> Schema:
        return Schema(self.variables.columns, self.formula)

    @property
    def n_rows(self) -> int:
        return self.variables.n_rows

    def take(self, rows: Ints) -> "Dataset":
        return replace(self, variables=self.variables.take(rows), outcome=self.outcome.take(rows))

    def select(self, names: Sequence[str]) -> "Dataset":
        """The same rows with only these predictors, in this order."""
        return Dataset(self.predictors.select(names), self.outcome)

    def describe(self) -> str:
        counts = np.bincount(self.outcome.codes, minlength=len(self.outcome.levels))
        classes = ", ".join(
            f"{count:,} {level!r}" for level, count in zip(self.outcome.levels, counts, strict=True)
        )
        return (
            f"{self.n_rows:,} rows ({classes}), {len(self.variables.columns):,} predictors; "
            f"the event is {self.outcome.event!r}"
        )


def read_dataset(x: Any, y: Any, event: object = None, task: str | None = None) -> Dataset:
    """Check `x, y`, or a formula and its frame."""
    if y is None:
        raise InputError("Pass predictors and an outcome, or a formula and a frame.")
    if isinstance(x, str):
        frame = as_frame(y)
        formula = parse_formula(x, list(frame.columns))
        outcome = read_outcome(frame[formula.response], event, task)
        return Dataset(read_predictors(formula.variables(frame)), outcome, formula)
    frame, outcome = as_frame(x), read_outcome(y, event, task)
    require_same_rows(x if isinstance(x, pd.DataFrame) else frame.index, y, "x and y")
    if outcome.name in frame.columns and frame[outcome.name].tolist() == list(y):
        raise InputError(f"The outcome {outcome.name!r} is also a column of x. Drop it from x.")
    defining = [
        name for name in getattr(y, "attrs", {}).get("defined_by", ()) if name in frame.columns
    ]
    if defining:
        raise InputError(
            f"{listing(defining)} define the label, so they cannot be predictors. Drop them from x."
        )
    return Dataset(read_predictors(frame), outcome)
