"""The rows that R analysed: the table that it was given, after `subset` and `na.action`."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import pandas as pd

from circumflex.data.files.r_columns import level_names, plain_column
from circumflex.data.files.r_data import find_table
from circumflex.data.files.r_values import Kind, Node
from circumflex.data.files.reading import read_table
from circumflex.data.frames import as_frame, as_series
from circumflex.data.labels import find_column, label_text, plain, position_of
from circumflex.errors import InputError, listing
from rbridge.porting.language import function_of, name_of, names_in

OUTCOME = ".outcome"
WEIGHTS = ".weights"
_R_ENDINGS = (".rds", ".rda", ".rdata")
_USUAL_NA_ACTIONS = ("na.fail", "na.pass", "na.omit", "na.exclude")


class StoredFit(Protocol):
    """What is asked here of a saved caret object."""

    @property
    def root(self) -> Node: ...

    @property
    def control(self) -> Node: ...

    @property
    def final_model(self) -> Node: ...

    @property
    def is_rfe(self) -> bool: ...

    @property
    def n_rows(self) -> int | None: ...

    def argument(self, start: str) -> Node: ...


def as_table(node: Node) -> pd.DataFrame:
    """Of a data frame, the columns that are plain vectors."""
    return pd.DataFrame(
        {name: plain_column(column) for name, column in node.items() if _is_plain(column)}
    )


def _is_plain(column: Node) -> bool:
    is_vector = column.kind in (Kind.LOGICAL, Kind.INTEGER, Kind.DOUBLE, Kind.TEXT)
    return is_vector and column.attribute("dim").numbers[1:].prod() == 1


def left_side(terms: Node) -> Node:
    """The outcome. `factor(y)` is `y`, since that column is given the object's levels."""
    left = terms.parts[1]
    makes_a_factor = function_of(left) in ("factor", "as.factor") and len(left.parts) == 2
    return left.parts[1] if makes_a_factor else left


def analysed_rows(
    saved: StoredFit,
    data: Any,
    outcome: str | None,
    weights: str | None,
    sheet: str | None,
    decimal: str | None,
) -> pd.DataFrame:
    terms = saved.root["terms"]
    response = names_in(terms.parts[1])[0] if terms else OUTCOME
    if data is None:
        whole = _stored_table(saved).rename(columns={OUTCOME: response})
    else:
        whole = _given_table(data, sheet, decimal)
    columns = names_in(terms) if terms else _predictor_names(saved, whole)
    absent = [name for name in columns if name not in whole.columns]
    if absent:
        raise InputError(f"The data lack {listing(absent)}, which the saved object used.")
    table = whole[columns]
    if not terms:
        others = [name for name in whole.columns if name not in (*columns, weights)]
        table = table.assign(**{OUTCOME: whole[_outcome_column(outcome, others)]})
    if weights is not None:
        table = table.assign(**{WEIGHTS: whole[find_column(weights, whole.columns)]})
    table = _kept_rows(saved, table).reset_index(drop=True)
    _require_known_na_action(saved, table)
    return _with_stored_levels(saved, table, response)


def _stored_table(saved: StoredFit) -> pd.DataFrame:
    stored = saved.root["trainingData"]
    if not stored:
        what = "An rfe object" if saved.is_rfe else "A train object saved with returnData = FALSE"
        raise InputError(
            f"{what} holds no data. Pass data= (--data): the table that R was given, with its "
            "outcome, as a frame or a CSV or .rds file."
        )
    odd = [name for name, column in stored.items() if not _is_plain(column)]
    if odd:
        raise InputError(f"R's data has matrices or lists as columns: {listing(odd)}. Spread them.")
    return as_table(stored)


def _given_table(data: Any, sheet: str | None, decimal: str | None) -> pd.DataFrame:
    if isinstance(data, tuple) and len(data) == 2:
        return as_frame(data[0]).assign(**{OUTCOME: as_series(data[1], "The outcome").array})
    if not isinstance(data, str | os.PathLike):
        return as_frame(data)
    path = Path(data).expanduser()
    if path.suffix.lower() in _R_ENDINGS:  # To R's models, dates and labelled codes are numbers.
        return as_table(find_table(path, sheet))
    return read_table(path, sheet, decimal)


def _predictor_names(saved: StoredFit, whole: pd.DataFrame) -> list[str]:
    """In the order in which R had them. An rfe object does not keep it, so the table's counts."""
    if saved.is_rfe:
        used = dict.fromkeys(plain_column(saved.root["variables"]["var"]))
        return [name for name in whole.columns if name in used] + [
            name for name in used if name not in whole.columns
        ]
    listed = saved.root["trainingData"] or saved.root["ptype"]
    names = [name for name, _ in listed.items() if name not in (OUTCOME, WEIGHTS)]
    return names or _dimension_names(listed, 1) or saved.final_model["xNames"].texts


def _outcome_column(given: str | None, others: list[str]) -> str:
    if OUTCOME in others:
        return OUTCOME
    if given is None and len(others) != 1:
        raise InputError(f"Pass outcome= (--outcome): which of {listing(others)} is the outcome?")
    return find_column(given or others[0], others)


def _kept_rows(saved: StoredFit, table: pd.DataFrame) -> pd.DataFrame:
    omitted = saved.root["na.action"].numbers.astype(int) - 1
    n_rows = saved.n_rows
    if saved.root["terms"] and saved.argument("subset"):
        positions = _subset_positions(saved)
        if positions is not None and len(table) == len(_row_names(saved.root["trainingData"])):
            return table.iloc[positions]
        if n_rows is None or len(table) - n_rows not in (0, len(omitted)):
            raise InputError(
                "R's call had subset=, and the object does not tell which rows that chose. Pass "
                "data= (--data) with only those rows, in their order."
            )
    was_dropped = len(table) == n_rows and not table.isna().any(axis=None)
    if was_dropped or omitted.max(initial=0) >= len(table):
        return table
    return table.drop(index=table.index[omitted])


def _subset_positions(saved: StoredFit) -> list[int] | None:
    """The stored data are whole, but most final models know the names of their own rows."""
    names = _row_names(saved.root["trainingData"])
    if saved.control["sampling"]:
        return None
    for spelt in (names, [_syntactic(name) for name in names]):
        position_of_name = {name: position for position, name in enumerate(spelt)}
        for used in _names_of_fitted_rows(saved.final_model):
            is_known = len(position_of_name) == len(names) and {*used} <= position_of_name.keys()
            if used and is_known and len(used) >= (saved.n_rows or 0):
                return [position_of_name[name] for name in used]
    return None


def _row_names(frame: Node) -> list[str]:
    listed = frame.attribute("row.names")
    numbers = listed.numbers
    if len(numbers) == 2 and np.isnan(numbers[0]):  # R's short form of 1 to n.
        numbers = np.arange(1, abs(numbers[1]) + 1)
    return listed.texts or [f"{number:.0f}" for number in numbers]


def _syntactic(name: str) -> str:
    """As R's `make.names`, which caret applies to the names of rows."""
    start = "" if re.match(r"[^\W\d_]|\.(?!\d)", name) else "X"
    return start + re.sub(r"[^\w.]", ".", name)


def _names_of_fitted_rows(model: Node) -> Iterator[list[str]]:
    for by_row in (
        *(model[name] for name in ("fitted.values", "where", "y")),
        model["learn"]["X"],
        model["model"]["x"],
        model["data"]["y"],
        model["call"]["x"],
        model.attribute("ymatrix"),
        model.attribute("xmatrix"),
    ):
        yield by_row.attribute("names").texts or _dimension_names(by_row, 0)


def _dimension_names(array: Node, dimension: int) -> list[str]:
    names = array.attribute("dimnames").parts
    return names[dimension].texts if len(names) > dimension else []


def _require_known_na_action(saved: StoredFit, table: pd.DataFrame) -> None:
    action = saved.argument("na.action")
    is_usual = not action or name_of(action) in _USUAL_NA_ACTIONS
    if not is_usual and table.isna().any(axis=None):
        raise InputError(
            "R's call had an na.action other than na.omit, na.exclude, na.pass or na.fail, and it "
            "is never evaluated. Pass data= (--data) as that function leaves them."
        )


def _with_stored_levels(saved: StoredFit, table: pd.DataFrame, response: str) -> pd.DataFrame:
    """A file has no order of levels, so factors get the one that the object remembers."""
    root = saved.root
    terms = saved.root["terms"]
    factors = dict(saved.final_model["forest"]["xlevels"].items()) if saved.is_rfe else {}
    factors |= {name: column.attribute("levels") for name, column in root["ptype"].items()}
    factors |= dict(root["xlevels"].items())
    if not terms or left_side(terms).kind == Kind.SYMBOL:
        factors[response] = root["obsLevels"] or root["levels"]
    ordered = {name for name, column in root["ptype"].items() if "ordered" in column.classes}
    classes = terms.attribute("dataClasses")
    kinds = zip(classes.attribute("names").texts, classes.texts, strict=False)
    ordered |= {name for name, kind in kinds if kind == "ordered"}
    conformed = {
        name: _with_levels(table[name], levels, name in ordered)
        for name, levels in factors.items()
        if levels.texts and name in table.columns
    }
    return table.assign(**conformed)


def _with_levels(cells: "pd.Series[Any]", stored: Node, is_ordered: bool) -> Any:
    levels = level_names(stored)
    places = {
        cell: position_of(label_text(plain(cell)), tuple(levels))
        for cell in cells.dropna().unique()
    }
    strays = [cell for cell, place in places.items() if place is None]
    if strays:
        raise InputError(
            f"Column {cells.name!r} has {listing(strays)}, but in R it had {listing(levels)}."
        )
    for_gaps = next((i for i, text in enumerate(stored.texts) if pd.isna(text)), -1)
    codes = cells.astype(object).map(places).fillna(for_gaps).to_numpy(int)
    is_ordered = is_ordered or (cells.dtype == "category" and bool(cells.cat.ordered))
    return pd.Categorical.from_codes(codes, pd.Index(levels), is_ordered)
