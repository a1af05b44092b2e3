"""What a saved model keeps of its call and its data, so that it can be redone and checked."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, fields, replace
from typing import Any

import numpy as np
import pandas as pd
from pandas.api import types

from circumflex.arrays import Floats
from circumflex.data.dataset import Dataset, read_groups, read_weights
from circumflex.data.formula import Formula
from circumflex.data.given import Given
from circumflex.data.labels import label_text, levels_and_codes
from circumflex.data.table import (
    Column,
    Table,
    as_pandas,
    logical_columns,
    read_as,
    require_columns,
)
from circumflex.errors import InputError
from circumflex.running.runner import fingerprint
from circumflex.training.model import FittedModel

_CALLS = ("TrainControl", "Rfe", "RfeControl", "Sbf", "SbfControl")


class _CodeError(Exception):
    """A call holds a function or an estimator."""


@dataclass(frozen=True)
class Provenance:
    call: Mapping[str, Any] | None
    """In plain values. None if the call holds code."""
    data_hash: str
    weights: str | None
    groups: str | None
    """The names of those columns."""
    rows: Mapping[str, Any] | None = None
    """The data themselves, if the user asked."""

    def data(self, model: FittedModel, frame: pd.DataFrame | None) -> Dataset:
        """The training data: from a table, whose hash must match, or else those kept."""
        if frame is None and self.rows is None:
            raise InputError("This model holds no data. Pass its training table with --data.")
        rows = self.rows if frame is None else self._read(model, frame)
        assert rows is not None
        data = Dataset(
            Table(model.schema.columns, rows["variables"]),
            replace(model.outcome, codes=rows["outcome"]),
            model.schema.formula,
            rows["weights"],
            rows["groups"],
            (self.weights, self.groups),
        )
        if _hash(data) != self.data_hash:
            raise InputError(
                "These are not the data that the model was trained on: their hash differs. Pass "
                "exactly its training rows, or save the model with its data."
            )
        return replace(data, given=_as_given(data, rows.get("sources", ())))

    def _read(self, model: FittedModel, frame: pd.DataFrame) -> dict[str, Any]:
        formula = model.schema.formula
        outcome = model.outcome
        response = formula.response if formula else outcome.name
        require_columns(frame, [name for name in (response, self.weights, self.groups) if name])
        cells = formula.outcome(frame) if formula else frame[response]
        codes = Column(outcome.name, tuple(outcome.level_texts)).read(cells)
        computed = formula.variables(frame, is_training=True) if formula else frame
        variables = read_as(computed, model.schema.columns)
        return {
            "variables": variables.values,
            "outcome": np.nan_to_num(codes, nan=-1).astype(np.int64) if outcome.levels else codes,
            "weights": read_weights(frame[self.weights]) if self.weights else None,
            "groups": read_groups(frame[self.groups]) if self.groups else None,
            "sources": _sources(formula, frame),
        }


def provenance_of(call: object, data: Dataset, with_data: bool) -> Provenance:
    try:
        plain = _plain(call)
    except _CodeError:
        plain = None
    rows = {
        "sources": _sources(data.formula, data.given.rows_in_use)
        if with_data and data.given
        else (),
        "variables": data.variables.values,
        "outcome": data.outcome.codes,
        "weights": data.weights,
        "groups": data.groups,
    }
    return Provenance(plain, _hash(data), *data.set_aside, rows if with_data else None)


def _sources(formula: Formula | None, frame: pd.DataFrame) -> list[dict[str, Any]]:
    """The columns that a formula transforms. R starts from those, not from our logarithms."""
    sources = []
    for name in formula.transformed_columns if formula else ():
        cells = frame[name]
        if logical_columns(frame[[name]]):
            column = Column(name, logical=True)
        elif types.is_numeric_dtype(cells):
            column = Column(name)
        else:
            levels = tuple(map(label_text, levels_and_codes(cells)[0]))
            column = Column(name, levels, bool(getattr(cells.dtype, "ordered", False)))
        sources.append({"column": asdict(column), "values": column.read(cells)})
    return sources


def _as_given(data: Dataset, sources: Sequence[Mapping[str, Any]]) -> Given | None:
    """The user's table again, with the types and the orders of levels that training found.

    None if a model of format 2 kept only what its formula had computed.
    """
    outcome, formula = data.outcome, data.formula
    y = outcome.labels(outcome.codes)
    if outcome.levels:
        y = y.astype(pd.CategoricalDtype(pd.Index(outcome.levels)))
    event = outcome.event if outcome.levels else None
    columns = {
        column.name: _typed(column, values)
        for column, values in zip(data.variables.columns, data.variables.values, strict=True)
    }
    if formula is None:
        return Given(pd.DataFrame(columns), y, None, event)
    raw = {
        each["column"]["name"]: _typed(Column(**each["column"]), each["values"]) for each in sources
    }
    if not raw.keys() >= set(formula.transformed_columns):
        return None
    for expression, variable in zip(formula.expressions, data.variables.columns, strict=True):
        match expression:
            case (_, str(name)) if variable.levels and raw[name].dtype == "category":
                raw[name] = columns[variable.name]  # A file of text has lost the levels' order.
    columns = {formula.response: y, **raw, **columns}
    never_read = np.zeros(data.n_rows)  # Such as the id of "y ~ . - id", which R must still find.
    frame = pd.DataFrame({name: columns.get(name, never_read) for name in formula.inputs})
    return Given(frame, None, formula.text, event)


def _typed(column: Column, values: Floats) -> Any:
    if column.logical:
        return pd.Series(values).astype("boolean")
    return as_pandas(Table((column,), values[None]))[column.name]


def _hash(data: Dataset) -> str:
    """Of the values, so that the file's format and its other columns do not matter."""
    numbers = [each.astype("<f8") + 0.0 for each in data.identity]
    return fingerprint([np.where(np.isnan(each), np.inf, each) for each in numbers])


def _plain(value: Any) -> Any:
    if type(value).__name__ in _CALLS:
        given = {each.name: _plain(getattr(value, each.name)) for each in fields(value)}
        return {"$call": type(value).__name__, **given}
    match value:
        case None | str() | bool() | int() | float():
            return value
        case np.generic() | np.ndarray() | pd.Series():
            return _plain(value.tolist())
        case pd.DataFrame():
            return _plain(value.to_dict("list"))
        case Mapping():
            return {str(key): _plain(item) for key, item in value.items()}
        case list() | tuple() | range():
            return [_plain(item) for item in value]
    raise _CodeError
