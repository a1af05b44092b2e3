"""What flows through a pipeline: a block of folds, and what its columns mean."""

from dataclasses import dataclass, replace

import numpy as np

from circumflex.arrays import Floats, Ints
from circumflex.data.dataset import Dataset
from circumflex.data.table import Column, Table
from circumflex.preprocess.folds import Folds, gather, one_fold
from circumflex.resampling.resamples import Resamples


@dataclass(frozen=True, eq=False)
class Design:
    """The design matrices of a block of folds. Methods that say "the fold" need a block of one."""

    folds: Folds
    columns: tuple[Column, ...]
    """The columns whose positions `folds.source` gives."""
    inputs: Ints
    """For each of `columns`, the position of the predictor that it codes."""

    @classmethod
    def of(cls, data: Dataset, held_out: Table | None = None) -> "Design":
        """One fold that trains on all the data."""
        table = data.predictors
        if held_out is not None:
            table = Table(table.columns, np.hstack([table.values, held_out.values]))
        return cls.of_table(table, data.outcome.numbers, len(data.outcome.levels), data.weights)

    @classmethod
    def of_table(
        cls, table: Table, y: Floats, n_classes: int = 0, weights: Floats | None = None
    ) -> "Design":
        """One fold that trains on the first `len(y)` rows. Factors are whole."""
        folds = one_fold(table.values, y, n_classes, weights)
        for position, column in enumerate(table.columns):
            if column.levels or column.logical:
                folds.numeric[0, position] = not (column.is_factor or column.logical)
                folds.n_levels[0, position] = len(column.levels) if column.is_factor else 0
        return cls(folds, table.columns, np.arange(len(table.columns)))

    def resampled(self, resamples: Resamples, first: int, stop: int) -> "Design":
        """A block of resamples of the fold's rows."""
        return replace(self, folds=gather(self.folds, resamples, first, stop))

    @property
    def sources(self) -> Ints:
        return self.folds.source[0, : self.folds.n_columns[0]]

    @property
    def names(self) -> list[str]:
        """Of the fold's columns."""
        return [self.columns[i].name if i >= 0 else f"PC{-i}" for i in self.sources.tolist()]

    @property
    def origins(self) -> Ints:
        """For each of the fold's columns, the predictor that it codes, or -1 for a component."""
        return np.where(self.sources < 0, -1, self.inputs[np.maximum(self.sources, 0)])

    def table(self) -> Table:
        """All the fold's rows, the training rows first."""
        columns = (self.columns[i] if i >= 0 else Column(f"PC{-i}") for i in self.sources.tolist())
        n_rows = self.folds.n_train[0] + self.folds.n_held[0]
        values = self.folds.x[0, : self.folds.n_columns[0], :n_rows]
        return Table(tuple(columns), np.ascontiguousarray(values))

    def with_table(self, table: Table, origins: Ints) -> "Design":
        """The fold's rows with other columns. `origins` are those that they were made from."""
        folds, n_train = self.folds, self.folds.n_train[0]
        y, weights = folds.y[0, :n_train], folds.weights[0, :n_train]
        made = Design.of_table(table, y, folds.n_classes, weights)
        return replace(made, inputs=self.origins[origins])

    def select(self, positions: Ints) -> "Design":
        """A copy of the fold with only these columns, in this order."""
        folds, n_train = self.folds, self.folds.n_train[0]
        values = folds.x[0, positions, : n_train + folds.n_held[0]]
        chosen = one_fold(values, folds.y[0, :n_train], folds.n_classes, folds.weights[0, :n_train])
        chosen.n_levels[0], chosen.numeric[0] = (
            folds.n_levels[0, positions],
            folds.numeric[0, positions],
        )
        chosen.source[0] = folds.source[0, positions]
        return replace(self, folds=chosen)
