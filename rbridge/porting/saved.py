"""What a saved caret object holds: its rows, resamples and seeds, and the numbers that it found."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from circumflex.arrays import Ints
from circumflex.data.files.reading import read_table
from circumflex.data.frames import as_frame, as_series
from circumflex.data.labels import find_column, label_text, plain, position_of
from circumflex.errors import InputError, listing
from rbridge.porting.rds import NULL, Kind, Node, read_rds

OUTCOME = ".outcome"


def as_column(node: Node) -> Any:
    if "levels" in node.attributes:
        codes, is_ordered = (
            np.nan_to_num(node.numbers - 1, nan=-1),
            "ordered" in node.attribute("class").texts,
        )
        return pd.Categorical.from_codes(
            codes.astype(int), pd.Index(node.attribute("levels").texts), is_ordered
        )
    if node.kind == Kind.TEXT:
        return node.texts
    return pd.array(node.numbers, dtype="boolean") if node.kind == Kind.LOGICAL else node.numbers


def as_table(node: Node) -> pd.DataFrame:
    """Of a data frame, the columns that are plain vectors."""
    sizes = [len(column.value) for _, column in node.items() if column.kind != Kind.LIST]
    return pd.DataFrame(
        {
            name: as_column(column)
            for name, column in node.items()
            if len(column.value) == min(sizes)
        }
    )


def literal(node: Node) -> Any:
    """A constant in a stored call, or `c(...)` of constants. None for what only R could compute."""
    if node.kind != Kind.CALL:
        return node.texts if len(node.texts) > 1 else node.scalar
    parts = [part.scalar for part in node.value[1:]]
    return parts if node.value[0].value == "c" and None not in parts else None


def _as_formula_text(node: Node) -> str:
    """The left side of a formula: a name, or functions of one."""
    if node.kind == Kind.SYMBOL:
        return node.value if node.value.isidentifier() else f"`{node.value}`"
    if node.kind != Kind.CALL:
        return repr(node.scalar)
    name, parts = str(node.value[0].value), [_as_formula_text(part) for part in node.value[1:]]
    if len(parts) == 2 and name in "+-*/^":
        return f"{parts[0]} {name} {parts[1]}"
    return f"{name.strip('(')}({', '.join(parts)})"


def _names_in(node: Node) -> list[str]:
    if node.kind == Kind.CALL:
        return [name for part in node.value[1:] for name in _names_in(part)]
    return [node.value] if node.kind == Kind.SYMBOL else []


@dataclass(frozen=True, eq=False)
class SavedCaret:
    path: Path
    root: Node

    @property
    def is_rfe(self) -> bool:
        return "rfe" in self.root.attribute("class").texts

    @property
    def control(self) -> Node:
        return self.root["control"]

    def argument(self, start: str) -> Node:
        """The stored call's argument, which R lets a user cut short to `start`."""
        return next(
            (node for name, node in self.root["call"].items() if name.startswith(start)), NULL
        )

    @property
    def formula(self) -> str | None:
        terms = self.root["terms"]
        if not terms:
            return None
        right = " + ".join(terms.attribute("term.labels").texts)
        return f"{_as_formula_text(terms.value[1])} ~ {right}"

    @property
    def index(self) -> dict[str, Ints]:
        """The training rows of each resample, from 0."""
        return self._rows("index")

    @property
    def index_out(self) -> dict[str, Ints]:
        return self._rows("indexOut")

    def _rows(self, name: str) -> dict[str, Ints]:
        lists, names = (
            self.control[name].value or [],
            self.control["index"].attribute("names").texts,
        )
        if len(set(names)) != len(lists):
            names = [f"Resample{i + 1}" for i in range(len(lists))]
        return {
            each: rows.numbers.astype(np.int64) - 1 for each, rows in zip(names, lists, strict=True)
        }

    @property
    def seeds(self) -> list[list[int]]:
        seeds = self.control["seeds"]
        return (
            [each.numbers.astype(int).tolist() for each in seeds.value]
            if seeds.kind == Kind.LIST
            else []
        )

    @property
    def weights(self) -> Any:
        """The case weights, if they were kept with the data or can be read off the predictions."""
        if kept := self.root["trainingData"][".weights"]:
            return kept.numbers
        pred, n_rows = (
            self.root["pred"],
            1 + max((rows.max() for rows in self.index.values()), default=0),
        )
        by_row = dict(zip(pred["rowIndex"].numbers, pred["weights"].numbers, strict=False))
        return np.array([by_row[row] for row in sorted(by_row)]) if len(by_row) >= n_rows else None

    def rows(self, data: Any = None, outcome: str | None = None) -> pd.DataFrame:
        """The rows that were analysed, from the object or from `data`.

        Without a formula, these are the predictors and then the outcome, as the column `.outcome`.
        """
        terms = self.root["terms"]
        response = _names_in(terms.value[1])[0] if terms else OUTCOME
        if data is not None:
            table = self._conformed(_given_table(data), outcome, response)
        elif self.root["trainingData"]:
            table = as_table(self.root["trainingData"]).rename(columns={OUTCOME: response})
        else:
            what = (
                "An rfe object" if self.is_rfe else "A train object saved with returnData = FALSE"
            )
            raise InputError(
                f"{what} holds no data. Pass data= (--data): the table that R was given, with its "
                "outcome, as a frame or a CSV or .rds file."
            )
        omitted = self.root["na.action"].numbers.astype(int) - 1
        if len(omitted) and (data is None or table.isna().any(axis=None)):
            table = table.drop(index=table.index[omitted])
        return table.drop(columns=".weights", errors="ignore").reset_index(drop=True)

    def _conformed(self, table: pd.DataFrame, outcome: str | None, response: str) -> pd.DataFrame:
        """A file has no level order, so factors get the one that the object remembers."""
        if not self.root["terms"]:
            used = self._predictor_names()
            rest = [name for name in table.columns if name not in used]
            if outcome is None and len(rest) != 1 and OUTCOME not in rest:
                raise InputError(
                    f"Pass outcome= (--outcome): which of {listing(rest)} is the outcome?"
                )
            found = find_column(outcome or (OUTCOME if OUTCOME in rest else rest[0]), table.columns)
            absent = [name for name in used if name not in table.columns]
            if absent:
                raise InputError(f"The data lack {listing(absent)}, which the saved object used.")
            table = table[[name for name in table.columns if name in used]].assign(
                **{OUTCOME: table[found]}
            )
        factors = [*self.root["xlevels"].items(), *self.root["fit"]["forest"]["xlevels"].items()]
        factors += [
            (name, column.attribute("levels")) for name, column in self.root["ptype"].items()
        ]
        factors.append((response, self.root["obsLevels"] or self.root["levels"]))
        levels = {
            name: node.texts for name, node in factors if node.texts and name in table.columns
        }
        return table.assign(
            **{name: _with_levels(table[name], each) for name, each in levels.items()}
        )

    def _predictor_names(self) -> list[str]:
        if self.is_rfe:
            return list(dict.fromkeys(as_column(self.root["variables"]["var"])))
        return [name for name, _ in self.root["ptype"].items()] or self.root["finalModel"][
            "xNames"
        ].texts


def _with_levels(cells: "pd.Series[Any]", levels: list[str]) -> Any:
    places = {
        cell: position_of(label_text(plain(cell)), tuple(levels))
        for cell in cells.dropna().unique()
    }
    strays = [cell for cell, place in places.items() if place is None]
    if strays:
        raise InputError(
            f"Column {cells.name!r} has {listing(strays)}, but in R it had {listing(levels)}."
        )
    codes = cells.astype(object).map(places).fillna(-1).to_numpy(int)
    return pd.Categorical.from_codes(
        codes, pd.Index(levels), cells.dtype == "category" and cells.cat.ordered
    )


def _given_table(data: Any) -> pd.DataFrame:
    if isinstance(data, tuple) and len(data) == 2:
        return as_frame(data[0]).assign(**{OUTCOME: as_series(data[1], "The outcome").array})
    if not isinstance(data, str | os.PathLike):
        return as_frame(data)
    return (
        as_table(read_rds(Path(data))) if Path(data).suffix.lower() == ".rds" else read_table(data)
    )


def read_caret(path: str | os.PathLike[str]) -> SavedCaret:
    """Read a caret `train` or `rfe` object that saveRDS wrote. Nothing in it is evaluated."""
    root = read_rds(Path(path))
    classes = root.attribute("class").texts
    if root.kind != Kind.LIST or not {"train", "rfe"} & set(classes):
        raise InputError(
            f"{path} holds {listing(classes) or 'a plain value'}, not a train or rfe object."
        )
    if root["recipe"]:
        raise InputError(
            f"{path} was made from a recipe, whose steps are R code. It cannot be ported."
        )
    return SavedCaret(Path(path).resolve(), root)
