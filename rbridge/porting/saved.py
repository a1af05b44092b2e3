"""What a saved caret object holds: its rows, resamples and seeds, and the numbers that it found."""

import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from circumflex.arrays import Floats, Ints
from circumflex.data.files.r_format import read_r_file
from circumflex.data.files.r_values import NULL, Kind, Node
from circumflex.errors import InputError, listing
from circumflex.rcompat.stream import RStream
from circumflex.types import ColumnLike, PathLike, TableLike
from rbridge.porting.language import as_text, names_in, quoted
from rbridge.porting.rows import analysed_rows, as_table, left_side
from rbridge.porting.source import UnknownSeed

MAX_BYTES = 4_000_000_000


@dataclass(frozen=True, eq=False)
class SavedCaret:
    """A `train` or `rfe` object, as `read_caret` gives it.

    Examples
    --------
    >>> import rbridge
    >>> saved = rbridge.read_caret("fit.rds")
    >>> len(saved.table("results")), len(saved.rows())
    (1, 150)
    """

    path: Path
    """The file that it was read from."""
    root: Node

    @property
    def is_rfe(self) -> bool:
        """Whether it is a result of `rfe`, and not of `train`."""
        return "rfe" in self.root.classes

    @property
    def control(self) -> Node:
        """The stored `trainControl` or `rfeControl`."""
        return self.root["control"]

    @property
    def final_model(self) -> Node:
        """The stored final model."""
        fit = self.root["fit"] if self.is_rfe else self.root
        return fit["finalModel"] if "train" in fit.classes else fit

    def table(self, name: str) -> pd.DataFrame:
        """One of the object's data frames.

        Parameters
        ----------
        name : str
            Its name in R, such as "results" or "pred".
        """
        return as_table(self.root[name])

    def argument(self, start: str) -> Node:
        """The stored call's argument, which R lets a user cut short to `start`."""
        return next(
            (node for name, node in self.root["call"].items() if name.startswith(start)), NULL
        )

    @cached_property
    def formula(self) -> str | None:
        """As it was typed, except that R has spelt out a dot."""
        terms = self.root["terms"]
        return f"{as_text(left_side(terms))} ~ {self._right_side(terms)}" if terms else None

    @staticmethod
    def _right_side(terms: Node) -> str:
        others = [name for name in names_in(terms) if name not in names_in(terms.parts[1])]
        is_every_column = terms.attribute("term.labels").texts == list(map(quoted, others))
        if is_every_column and terms.attribute("intercept").scalar and len(others) > 3:
            return "."
        return as_text(terms.parts[2])

    @cached_property
    def index(self) -> dict[str, Ints]:
        """The training rows of each resample, from 0."""
        return self._rows("index")

    @cached_property
    def index_out(self) -> dict[str, Ints]:
        """The held-out rows of each resample, from 0."""
        return self._rows("indexOut")

    def _rows(self, name: str) -> dict[str, Ints]:
        lists = self.control[name].parts
        names = self.control["index"].attribute("names").texts
        if len(set(names)) != len(lists):
            names = [f"Resample{i + 1}" for i in range(len(lists))]
        return {
            each: rows.numbers.astype(np.int64) - 1 for each, rows in zip(names, lists, strict=True)
        }

    @cached_property
    def seeds(self) -> list[list[int]]:
        """The stored seeds: a list for each resample, and then one for the final model."""
        return [each.numbers.astype(int).tolist() for each in self.control["seeds"].parts]

    @staticmethod
    def stream_before_r_3_6() -> RStream:
        """For `seed=`, where the stored seeds settle every draw but not the rule of sampling."""
        return UnknownSeed(rounding=True).stream()

    @property
    def n_rows(self) -> int | None:
        """How many rows were analysed, if the object tells."""
        if self.control["method"].scalar == "oob":
            return len(self.final_model["y"].numbers)
        listed = [*self.index.values(), *self.index_out.values()]
        return max((int(rows.max(initial=0)) + 1 for rows in listed), default=None)

    @property
    def weights(self) -> Floats | None:
        """The case weights, if the data, the final model or the predictions have kept them."""
        model = self.final_model
        kept = self.root["trainingData"][".weights"] or model["prior.weights"] or model["data"]["w"]
        if not kept and {"lm", "multinom"} & set(model.classes):
            kept = model["weights"]
        if kept:
            return kept.numbers
        pred = self.root["pred"]
        by_row = dict(zip(pred["rowIndex"].numbers, pred["weights"].numbers, strict=False))
        if len(by_row) != self.n_rows:
            return None
        return np.array([by_row[row] for row in sorted(by_row)])

    def rows(
        self,
        data: TableLike | tuple[TableLike, ColumnLike] | PathLike | None = None,
        outcome: str | None = None,
        *,
        weights: str | None = None,
        sheet: str | None = None,
        decimal: str | None = None,
    ) -> pd.DataFrame:
        """The rows that were analysed, from the object or from `data`.

        Parameters
        ----------
        data, outcome, sheet, decimal
            As in `port`.
        weights : str, optional
            A column of `data` to keep as well, under the name `.weights`.

        Returns
        -------
        DataFrame
            The formula's variables, or else the predictors and the column `.outcome`.
        """
        return analysed_rows(self, data, outcome, weights, sheet, decimal)


def read_caret(path: str | os.PathLike[str]) -> SavedCaret:
    """Read a caret `train` or `rfe` object. Nothing in it is evaluated.

    Parameters
    ----------
    path : str or path
        What saveRDS wrote, or a workspace that holds one such object.

    Returns
    -------
    SavedCaret
        Its tables, resamples, seeds and rows.

    Examples
    --------
    >>> import rbridge
    >>> rbridge.read_caret("fit.rds").formula
    'Species ~ Petal.Length'
    """
    path = Path(path).expanduser()
    objects = read_r_file(path, MAX_BYTES).objects
    fits = {
        name: each
        for name, each in objects.items()
        if each.kind == Kind.LIST and {"train", "rfe"} & set(each.classes)
    }
    if not fits:
        classes = [name for each in objects.values() for name in each.classes]
        raise InputError(
            f"{path} holds {listing(classes) or 'a plain value'}, not a train or rfe object."
        )
    if len(fits) > 1:
        raise InputError(f"{path} holds several fits: {listing(fits)}. Save one with saveRDS.")
    (root,) = fits.values()
    if root["recipe"]:
        raise InputError(
            f"{path} was made from a recipe, whose steps are R code. It cannot be ported."
        )
    return SavedCaret(path.resolve(), root)
