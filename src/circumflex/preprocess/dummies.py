"""caret's dummyVars."""

from dataclasses import dataclass

import pandas as pd

from circumflex.data.design import expand
from circumflex.data.formula import Formula, parse_formula
from circumflex.data.frames import as_frame
from circumflex.data.given import Given
from circumflex.data.table import Column, read_as
from circumflex.drawing.display import Display, Displayed
from circumflex.errors import InputError
from circumflex.types import TableLike


@dataclass(frozen=True, repr=False, eq=False)
class DummyVars(Displayed):
    """The levels that `dummy_vars` learned. `predict` codes any table by them.

    Examples
    --------
    >>> import circumflex as cx
    >>> ad = cx.ad_data()
    >>> cx.dummy_vars("~ Genotype", ad).predict(ad.head(2)).shape
    (2, 6)
    """

    formula: Formula
    """The terms that are coded."""
    columns: tuple[Column, ...]
    """The variables, with the levels of each factor."""
    full_rank: bool
    """Whether each factor's first level is left out."""
    sep: str
    """What stands between a factor's name and its level."""
    given: Given
    """The table and the formula as they were passed."""

    def predict(self, new: TableLike) -> pd.DataFrame:
        """The design matrix of new rows.

        Parameters
        ----------
        new : DataFrame
            Rows with the columns that the formula uses. A missing level gives missing dummies.
        """
        frame = as_frame(new)
        formula = self.formula
        design, _ = expand(
            read_as(formula.variables(frame), self.columns),
            formula.terms,
            intercept=formula.intercept,
            every_level=not self.full_rank,
            sep=self.sep,
            widths=formula.widths,
            separated={
                column.name
                for column, expression in zip(self.columns, formula.expressions, strict=True)
                if column.levels and isinstance(expression, str)
            },
        )
        return pd.DataFrame(design.values.T, frame.index, design.names)

    transform = predict

    def display(self) -> Display:
        n_factors = sum(column.is_factor or column.logical for column in self.columns)
        coding = "R's contrasts" if self.full_rank else "a dummy for every unordered level"
        return Display(
            f"Dummy variables: {len(self.columns):,} variables, {n_factors:,} factors, {coding}"
        )


def dummy_vars(
    formula: str | pd.DataFrame,
    data: pd.DataFrame | None = None,
    *,
    full_rank: bool = False,
    sep: str = ".",
) -> DummyVars:
    """Learn the levels of a table's factors, as caret's `dummyVars` does.

    Parameters
    ----------
    formula : str or DataFrame
        A formula such as ``"~ ."``, or the table alone, to code all of its columns.
    data : DataFrame, optional
        The table that the formula speaks of.
    full_rank : bool, default False
        Leave out each factor's first level, as `train` does under a formula. Ordered factors get
        polynomial contrasts either way.
    sep : str, default "."
        What stands between a column's name and its level. As in caret, it is not used in
        interactions, for logical columns or for ``factor(x)``.

    Returns
    -------
    DummyVars
        Its `predict` gives the design matrix of any table with those columns.

    Examples
    --------
    >>> table = pd.DataFrame({"arm": ["a", "b"], "on": [True, False]})
    >>> dummy_vars("~ .", table).predict(table)
       arm.a  arm.b  onFALSE  onTRUE
    0    1.0    0.0      0.0     1.0
    1    0.0    1.0      1.0     0.0
    """
    formula, table = (formula, data) if isinstance(formula, str) else ("~ .", formula)
    if table is None:
        raise InputError("Pass the table that the formula speaks of.")
    frame = as_frame(table)
    parsed = parse_formula(formula, frame.columns.tolist(), needs_outcome=False)
    given = Given(frame.copy(), None, formula, None)
    columns = parsed.read_variables(frame).columns
    return DummyVars(parsed.trained_on(frame), columns, bool(full_rank), str(sep), given)
