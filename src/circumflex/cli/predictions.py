"""The predictions for a file: one row for each of its rows, whether complete or not."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from circumflex.arrays import Bools, Floats, Ints
from circumflex.data.expressions import columns_of
from circumflex.data.files.new_rows import read_new_rows
from circumflex.data.labels import whole_if_possible
from circumflex.data.table import Table
from circumflex.data.times import is_dated
from circumflex.errors import FitError, InputError, listing
from circumflex.training.fitted import Fitted
from circumflex.training.model import FittedModel


def predictions(
    fit: Fitted,
    path: Path,
    sheet: str | None,
    decimal: str | None,
    keep: Sequence[str],
    threshold: float | None,
) -> pd.DataFrame:
    """The kept columns, the prediction, and the probability of each class."""
    model = fit.model
    if threshold is not None:
        _require_usable_threshold(model, threshold)
    new = read_new_rows(path, sheet, decimal, levels_by_column(model), keep)
    table, _ = model.read(new.inputs)
    fit.warn_of_extrapolation(table)
    can_predict = model.pipeline.usable_rows(table) & ~new.is_empty
    found = _predicted(model, table, np.flatnonzero(can_predict), threshold)
    taken = [name for name in new.kept.columns if name in found.columns]
    if taken:
        raise InputError(
            f"--keep cannot carry {listing(taken)}, which the output has too. Rename the column."
        )
    _report_gaps(table, can_predict)
    if threshold is None and model.recalibration is not None:
        threshold = model.recalibration.threshold
    if threshold is not None:
        rule = f"A row is classed {fit.event!r} if that has a probability of {threshold:g} or more."
        print(rule, file=sys.stderr)
    kept = {name: _printable(new.kept[name]) for name in new.kept.columns}
    output = pd.DataFrame(kept, found.index).join(found).astype(object)
    output[output.isna()] = pd.NA  # Beside NaN, the class 1 would become 1.0.
    return output


def _require_usable_threshold(model: FittedModel, threshold: float) -> None:
    n_classes = len(model.outcome.levels)
    method = model.method
    if n_classes != 2:
        what = f"has {n_classes}" if n_classes else "is a regression"
        raise InputError(f"--threshold needs two classes, but this model {what}. Leave it out.")
    if not method.gives_probabilities:
        raise InputError(f"--threshold needs probabilities, and {method.name} gives none.")
    if not 0 <= threshold <= 1:
        raise InputError(f"--threshold is a probability, from 0 to 1, not {threshold:g}.")


def levels_by_column(model: FittedModel) -> dict[str, tuple[str, ...]]:
    """The columns that a file must have, and the levels of those that are factors."""
    formula, columns = model.schema.formula, model.schema.columns
    if formula is None:
        levels = {column.name: column.levels for column in columns}
        return {name: levels[name] for name in model.predictors}
    levels = dict.fromkeys(formula.columns, ())
    for expression, column in zip(formula.expressions, columns, strict=True):
        if column.levels and _is_one_column_as_it_stands(expression):
            levels[next(iter(columns_of(expression)))] = column.levels
    return levels


def _is_one_column_as_it_stands(expression: object) -> bool:
    match expression:
        case ("factor" | "as.factor" | "I" | "(", inside):
            return _is_one_column_as_it_stands(inside)
    return isinstance(expression, str)


def _predicted(
    model: FittedModel, table: Table, rows: Ints, threshold: float | None
) -> pd.DataFrame:
    """All rows but `rows` are left empty."""
    levels = model.outcome.levels
    predicted = np.full(table.n_rows, np.nan)
    probabilities = np.full((table.n_rows, len(levels)), np.nan)
    if len(rows):
        predicted[rows], probabilities[rows] = _predict_rows(model, table, rows)
    if not levels:
        return pd.DataFrame({"prediction": predicted})
    if threshold is not None:
        predicted[rows] = np.where(probabilities[rows, 0] >= threshold, 0, 1)
    labels = np.array([*levels, None], object)[np.nan_to_num(predicted, nan=-1).astype(int)]
    found = pd.Series(labels, dtype=object).to_frame("prediction")
    if not model.method.gives_probabilities:
        return found
    if np.isnan(probabilities[rows]).any():
        raise FitError("This model gives no probabilities: a class had too few training rows.")
    return found.join(pd.DataFrame(probabilities, columns=levels).add_prefix("probability_"))


def _predict_rows(model: FittedModel, table: Table, rows: Ints) -> tuple[Floats, Floats]:
    try:
        found = model.predict_table(table.take(rows))
    except InputError:
        # With stand-ins for the other rows, the refusal names the row's own place in the file.
        all_rows = np.full(table.n_rows, rows[-1])
        all_rows[rows] = rows
        model.predict_table(table.take(all_rows))
        raise
    return found.predicted[0], found.probabilities[0]


def _report_gaps(table: Table, can_predict: Bools) -> None:
    is_gap = np.isnan(table.values)
    for rows, what in (
        (~can_predict, "incomplete, and without a prediction"),
        (can_predict & is_gap.any(axis=0), "incomplete, and filled in by the model"),
    ):
        if rows.any():
            names = np.array(table.names)[is_gap[:, rows].any(axis=1)].tolist()
            print(
                f"{rows.sum():,} of {len(rows):,} rows {'is' if rows.sum() == 1 else 'are'} {what}"
                f". The first is data row {rows.argmax() + 1}; values are missing in "
                f"{listing(names)}.",
                file=sys.stderr,
            )


def _printable(cells: "pd.Series[Any]") -> "pd.Series[Any]":
    """A typed file's identifier 7 is not 7.0, and its dates have no needless time of day."""
    known = cells.dropna()
    if is_dated(cells):
        known = known.astype(str)
    elif cells.dtype.kind == "f":
        known = pd.Series(whole_if_possible(known.to_numpy(np.float64)), known.index)
    return known.astype(object)
