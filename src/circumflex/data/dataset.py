"""Predictors and outcome together, checked once at the boundary."""

import itertools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from circumflex.arrays import Floats, Ints
from circumflex.data.formula import Formula, parse_formula
from circumflex.data.frames import as_frame, as_series, has_column_names, require_same_rows
from circumflex.data.given import Given
from circumflex.data.identifiers import repeated_subject
from circumflex.data.labels import find_column, find_columns, require_one_spelling
from circumflex.data.omission import Omission, find_omission, model_frame
from circumflex.data.outcome import Outcome, read_outcome, require_complete
from circumflex.data.table import Column, Table, logical_columns, read_as, read_predictors
from circumflex.errors import InputError, counted, listing, one_of, place

NA_ACTIONS = ("fail", "omit", "pass")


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
        return self.formula.model_matrix(variables)[0].select(needed), frame.index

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
    weights: Floats | None = None
    groups: Ints | None = None
    """Rows of one group are never on both sides of a split. Numbered by first appearance."""
    set_aside: tuple[str | None, str | None] = None, None
    """What the columns of weights and of groups are called."""
    repeated_subject: str | None = None
    """In words, if a column that the formula leaves out has one subject on several rows."""
    given: Given | None = None
    """What the user passed. None where a study has made the table."""

    @cached_property
    def predictors(self) -> Table:
        """What the method is handed. A formula has already turned factors into dummies."""
        if self.formula is None:
            return self.variables
        return self.formula.model_matrix(self.variables)[0]

    @property
    def schema(self) -> Schema:
        return Schema(self.variables.columns, self.formula)

    @property
    def n_rows(self) -> int:
        return self.variables.n_rows

    @property
    def identity(self) -> tuple[Any, ...]:
        """Every value that an analysis reads."""
        extras = [each for each in (self.weights, self.groups) if each is not None]
        return self.variables.values, self.outcome.codes, *extras

    @property
    def notes(self) -> list[str]:
        """What was dropped from the user's rows."""
        given = self.given
        if given is None or given.omission is None or not given.is_every_complete_row:
            return []
        return [given.omission.report]

    def take(self, rows: Ints) -> "Dataset":
        return Dataset(
            self.variables.take(rows),
            self.outcome.take(rows),
            self.formula,
            None if self.weights is None else self.weights[rows],
            None if self.groups is None else pd.factorize(self.groups[rows])[0],
            given=self.given and self.given.take(rows),
        )

    def select(self, names: Sequence[str]) -> "Dataset":
        """The same rows with only these predictors, in this order."""
        return replace(self, variables=self.predictors.select(names), formula=None)

    def describe(self) -> str:
        outcome = self.outcome
        rows = f"{self.n_rows:,} {'rows' if self.weights is None else 'weighted rows'}"
        if self.groups is not None:
            rows += f" in {self.groups.max() + 1:,} groups"
        predictors = counted(len(self.variables.columns), "predictor")
        if not outcome.levels:
            return f"{rows}, {predictors}; a regression of {outcome.name!r}"
        counts = np.bincount(outcome.codes, minlength=len(outcome.levels))
        classes = ", ".join(
            f"{count:,} {level!r}" for level, count in zip(outcome.levels, counts, strict=True)
        )
        event = f"; the event is {outcome.event!r}" if outcome.task == "two-class" else ""
        return f"{rows} ({classes}), {predictors}{event}"


def read_dataset(
    x: Any,
    y: Any,
    event: object = None,
    task: str | None = None,
    *,
    weights: Any = None,
    groups: Any = None,
    independent: Iterable[str] = (),
    na_action: str = "fail",
) -> Dataset:
    """Check `x, y`, or a formula and its frame.

    `weights` and `groups` have a value per row, or name a column, which is then no predictor.
    `independent` names unused columns whose repeated values do not mark rows of one subject.
    """
    if y is None:
        raise InputError("Pass predictors and an outcome, or a formula and a frame.")
    table = y if isinstance(x, str) else x
    vouched_for = find_columns(independent, as_frame(table).columns) if independent else []
    _require_aligned(y=None if isinstance(x, str) else y, weights=weights, groups=groups)
    table, weights = _set_aside(table, weights, "weights")
    table, groups = _set_aside(table, groups, "groups")
    x, y = (x, table) if isinstance(x, str) else (table, y)
    omission = None
    if one_of(na_action, NA_ACTIONS, "na_action") == "omit":
        omission = _omission(x, y, weights)
    rows = None if omission is None else omission.kept
    data = _read_rows(x, y, event, task, rows)
    if data.formula is not None and groups is None:
        found = _repeated_subject(_only(as_frame(y), rows), data.formula, vouched_for)
        data = replace(data, repeated_subject=found)
    if isinstance(x, str):
        given = Given(as_frame(y).copy(), None, x, event, rows, omission)
    else:
        given = Given(as_frame(x).copy(), as_series(y, "y").copy(), None, event, rows, omission)
    return replace(
        data,
        given=given,
        weights=None if weights is None else read_weights(_only(weights, rows)),
        groups=None if groups is None else read_groups(_only(groups, rows)),
        set_aside=(_name_of(weights, "weights"), _name_of(groups, "groups")),
    )


def _omission(x: Any, y: Any, weights: "pd.Series[Any] | None") -> Omission | None:
    if isinstance(x, str):
        frame = as_frame(y)
        return find_omission(model_frame(parse_formula(x, list(frame.columns)), frame), weights)
    frame, outcome = as_frame(x), as_series(y, "The outcome")
    require_same_rows(frame.index, y, "x and y")
    predictors = (cells for _, cells in frame.items())
    return find_omission([outcome.rename(str(outcome.name or "y")), *predictors], weights)


def _only(values: Any, rows: Ints | None) -> Any:
    return values if rows is None else values.iloc[rows]


def read_two_classes(x: Any, y: Any, event: object, needed_by: str) -> Dataset:
    """For the studies, in which true and false are simply the numbers 1 and 0."""
    if not isinstance(x, str):
        x = _with_logicals_as_numbers(x)
    data = read_dataset(x, y, event)
    data.outcome.require_two_classes(needed_by)
    return data


def _with_logicals_as_numbers(table: Any) -> Any:
    frame = as_frame(table)
    names = logical_columns(frame)
    if not names:
        return table
    numbers = frame.assign(**{name: Column(name).read(frame[name]) for name in names})
    if isinstance(table, pd.DataFrame):
        return numbers
    return {name: cells.array for name, cells in numbers.items()}  # Still without row labels.


def _require_aligned(**columns: Any) -> None:
    """With each other, since an array of predictors has no row labels to hold them to."""
    labelled = {name: each for name, each in columns.items() if isinstance(each, pd.Series)}
    for first, second in itertools.combinations(labelled, 2):
        require_same_rows(labelled[first], labelled[second], f"{first} and {second}")


def _repeated_subject(frame: pd.DataFrame, formula: Formula, independent: list[str]) -> str | None:
    used = {*formula.columns, formula.response}
    unused = [name for name in frame.columns.tolist() if name not in used]
    if not unused:
        return None
    present = [name for name in independent if name in frame.columns]
    return repeated_subject(frame, unused, frame[formula.columns], present)


def _name_of(values: "pd.Series[Any] | None", default: str) -> str | None:
    return None if values is None else str(values.name or default)


def _set_aside(table: Any, given: Any, what: str) -> tuple[Any, "pd.Series[Any] | None"]:
    if given is None:
        return table, None
    frame = as_frame(table)
    if isinstance(given, str):
        given = frame[find_column(given, frame.columns)]
    values = as_series(given, what)
    require_same_rows(
        table if isinstance(table, pd.DataFrame) else frame.index, given, f"The data and {what}"
    )
    is_column = values.name in frame.columns and frame[values.name].tolist() == values.tolist()
    return frame.drop(columns=values.name) if is_column else table, values


def read_weights(given: "pd.Series[Any]") -> Floats:
    weights = Column("weights").read(given)
    wrong = np.flatnonzero(~(weights > 0))
    if len(wrong):
        raise InputError(
            f"weights must be above 0, but the one at {place(wrong[0])} is {weights[wrong[0]]} "
            f"({len(wrong):,} such in all). Drop the rows that should not count."
        )
    return weights


def read_groups(given: "pd.Series[Any]") -> Ints:
    require_complete(given, "groups", "The column")
    require_one_spelling(given, "groups")
    return pd.factorize(given)[0]


def _read_rows(x: Any, y: Any, event: object, task: str | None, rows: Ints | None) -> Dataset:
    if isinstance(x, str):
        frame = as_frame(y)
        formula = parse_formula(x, list(frame.columns))
        outcome = read_outcome(_only(formula.outcome(frame), rows), event, task)
        return Dataset(formula.read_variables(frame, rows), outcome, formula.trained_on(frame))
    frame = as_frame(x)
    outcome = read_outcome(_only(as_series(y, "The outcome"), rows), event, task)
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
    return Dataset(read_predictors(_only(frame, rows), logicals=True), outcome)
