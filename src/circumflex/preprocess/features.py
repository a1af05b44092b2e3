"""The columns that Grassi 2018 gives its models: standardised, with dummies, and perhaps cubic."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from circumflex.arrays import Bools, Floats, Ints
from circumflex.data.design import distinct_names, expand
from circumflex.data.frames import as_frame
from circumflex.data.table import Column, Table, read_predictors
from circumflex.rcompat.summaries import standardisation


def continuous_columns(table: Table) -> Bools:
    """Numbers with more than two values. Anything else is a category."""
    return np.array(
        [
            not column.levels and len(np.unique(values[~np.isnan(values)])) > 2
            for column, values in zip(table.columns, table.values, strict=True)
        ]
    )


@dataclass(frozen=True, eq=False)
class Features:
    columns: tuple[Column, ...]
    continuous: Bools = field(repr=False)
    centres: Floats = field(repr=False)
    scales: Floats = field(repr=False)
    degree: int = 1

    @classmethod
    def learn(cls, table: Table) -> "Features":
        continuous = continuous_columns(table)
        moments = [
            standardisation(values[~np.isnan(values)]) if is_continuous else (0.0, 1.0)
            for values, is_continuous in zip(table.values, continuous, strict=True)
        ]
        centres, scales = np.array(moments).T
        return cls(table.columns, continuous, centres, scales)

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    def select(self, names: Sequence[str]) -> "Features":
        """Only these variables, in the order in which the table has them."""
        kept = np.flatnonzero(np.isin(self.names, names))
        columns = tuple(self.columns[i] for i in kept)
        return Features(
            columns, self.continuous[kept], self.centres[kept], self.scales[kept], self.degree
        )

    def standardised(self, table: Table) -> Table:
        """Factors stay whole."""
        values = table.select(self.names).values
        return Table(self.columns, (values - self.centres[:, None]) / self.scales[:, None])

    def design(self, table: Table) -> tuple[Table, Ints]:
        """Dummies and raw powers, and the variable that each of those columns comes from."""
        dummies, origins = expand(self.standardised(table))
        terms = [
            (position, power)
            for position, origin in enumerate(origins)
            for power in range(1, (self.degree if self.continuous[origin] else 1) + 1)
        ]
        labels = dummies.names
        names = [
            f"{labels[position]}^{power}" if power > 1 else labels[position]
            for position, power in terms
        ]
        values = np.array([dummies.values[position] ** power for position, power in terms])
        columns = tuple(Column(name) for name in distinct_names(names))
        return Table(columns, values), origins[[position for position, _ in terms]]


def polynomial_features(x: Any, degree: int = 3) -> pd.DataFrame:
    """Standardised continuous columns with their raw powers, and dummies for factors."""
    frame = as_frame(x)
    table = read_predictors(frame)
    design, _ = replace(Features.learn(table), degree=degree).design(table)
    return pd.DataFrame(design.values.T, frame.index, design.names)
