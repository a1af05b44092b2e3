"""The columns that Grassi 2018 gives its models: standardised, with dummies, and perhaps cubic."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from circumflex.arrays import Ints
from circumflex.data.frames import as_frame
from circumflex.data.table import Column, Table, read_predictors
from circumflex.preprocess.coding import polynomials
from circumflex.preprocess.design import Design
from circumflex.preprocess.pipeline import LearnedPipeline, Pipeline
from circumflex.types import TableLike


@dataclass(frozen=True, eq=False)
class Features:
    scaling: LearnedPipeline
    degree: int = 1
    """1 or 3."""

    @classmethod
    def learn(cls, table: Table) -> "Features":
        all_rows = Design.of_table(table, np.zeros(table.n_rows))
        return cls(Pipeline(("standardise",)).learn(all_rows)[1])

    @property
    def columns(self) -> tuple[Column, ...]:
        return self.scaling.columns

    @property
    def names(self) -> list[str]:
        return self.scaling.names

    @property
    def pipeline(self) -> LearnedPipeline:
        coding = "cubic terms" if self.degree == 3 else "linear terms"
        return self.scaling.then(LearnedPipeline((coding,), learned=(np.empty(0),)))

    def select(self, names: Sequence[str]) -> "Features":
        """Only these variables, in the order in which the table has them."""
        kept = [name for name in self.names if name in names]
        return replace(self, scaling=self.scaling.on_columns(kept))

    def standardised(self, table: Table) -> Table:
        """Factors stay whole."""
        return self.scaling.apply(table).table()

    def design(self, table: Table) -> tuple[Table, Ints]:
        """Dummies and raw powers, and the variable that each of those columns comes from."""
        design = self.pipeline.apply(table)
        return design.table(), design.origins


def polynomial_features(x: TableLike, degree: int = 3) -> pd.DataFrame:
    """Standardised continuous columns with their raw powers, and dummies for factors.

    Parameters
    ----------
    x : table
        The predictors, with a row per subject.
    degree : int, default 3
        The highest power.

    Returns
    -------
    DataFrame
        The new columns, for the same rows.

    Examples
    --------
    >>> import circumflex as cx
    >>> cx.polynomial_features(cx.ad_data()[["tau", "Ab_42"]], degree=2).columns.tolist()
    ['tau', 'tau^2', 'Ab_42', 'Ab_42^2']
    """
    frame = as_frame(x)
    table = read_predictors(frame)
    terms = polynomials(Features.learn(table).scaling.apply(table), degree).table()
    return pd.DataFrame(terms.values.T, frame.index, terms.names)
