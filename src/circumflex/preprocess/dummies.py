"""caret's dummyVars."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from circumflex.data.design import expand
from circumflex.data.formula import Formula, parse_formula
from circumflex.data.frames import as_frame
from circumflex.data.table import Column, read_as, read_predictors
from circumflex.display import Display, Displayed
from circumflex.errors import InputError

_NO_OUTCOME = "\0outcome"


@dataclass(frozen=True, repr=False, eq=False)
class DummyVars(Displayed):
    formula: Formula
    columns: tuple[Column, ...]
    full_rank: bool
    sep: str

    def predict(self, new: Any) -> pd.DataFrame:
        """The design matrix of new rows. A missing level gives missing dummies."""
        frame = as_frame(new)
        variables = read_as(self.formula.variables(frame), self.columns)
        design, _ = expand(
            variables, self.formula.terms, every_level=not self.full_rank, sep=self.sep
        )
        return pd.DataFrame(design.values.T, frame.index, design.names)

    transform = predict

    def display(self) -> Display:
        n_factors = sum(column.is_factor for column in self.columns)
        coding = "R's contrasts" if self.full_rank else "a dummy for every level"
        return Display(
            f"Dummy variables: {len(self.columns):,} variables, {n_factors:,} factors, {coding}"
        )


def dummy_vars(
    formula: Any, data: Any = None, *, full_rank: bool = False, sep: str = "."
) -> DummyVars:
    """Learn the levels of a table's factors, from a formula such as "~ ." or the table alone.

    full_rank: leave out each factor's first level, as `train` does under a formula.
    """
    if not isinstance(formula, str):
        formula, data = "~ .", formula
    if data is None:
        raise InputError("Pass the table that the formula speaks of.")
    frame = as_frame(data)
    text = f"`{_NO_OUTCOME}` {formula}" if formula.lstrip().startswith("~") else formula
    parsed = parse_formula(
        text, [*frame.columns, _NO_OUTCOME][: len(frame.columns) + (text != formula)]
    )
    return DummyVars(
        parsed, read_predictors(parsed.variables(frame)).columns, bool(full_rank), str(sep)
    )
