"""A list of train and held-out splits, packed so that a million of them stay cheap."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from circumflex.arrays import Ints
from circumflex.resampling.draws import complement


@dataclass(frozen=True, eq=False)
class RowLists:
    """List i is `rows[starts[i]:starts[i + 1]]`."""

    rows: Ints = field(repr=False)
    starts: Ints = field(repr=False)

    @classmethod
    def pack(cls, lists: Sequence[Ints]) -> "RowLists":
        rows = np.concatenate([np.empty(0, np.int64), *lists])
        return cls(rows, np.cumsum([0, *map(len, lists)]))

    @classmethod
    def of_matrix(cls, matrix: Ints) -> "RowLists":
        return cls(matrix.ravel(), np.arange(len(matrix) + 1) * matrix.shape[1])

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __getitem__(self, position: int) -> Ints:
        return self.rows[self.span(position, position + 1)]

    def span(self, first: int, stop: int) -> slice:
        """Where lists `first` up to `stop` lie in `rows`."""
        return slice(self.starts[first], self.starts[stop])

    @property
    def sizes(self) -> Ints:
        return np.diff(self.starts)


@dataclass(frozen=True, eq=False)
class Resamples:
    """`training` is None when each resample trains on all the rows that it does not hold out."""

    n_rows: int
    held_out: RowLists
    training: RowLists | None = None
    given_names: tuple[str, ...] = field(default=(), repr=False)
    prefix: str = "Resample"

    @classmethod
    def of_all_rows(cls, n_rows: int) -> "Resamples":
        """One resample that predicts the rows that it trains on."""
        rows = RowLists.pack([np.arange(n_rows)])
        return cls(n_rows, rows, rows, ("AllData",))

    def __len__(self) -> int:
        return len(self.held_out)

    def training_rows(self, position: int) -> Ints:
        if self.training is None:
            return complement(self.held_out[position], self.n_rows)
        return self.training[position]

    @property
    def training_sizes(self) -> Ints:
        return self.n_rows - self.held_out.sizes if self.training is None else self.training.sizes

    @property
    def look_forward(self) -> bool:
        """Whether every resample holds out only rows that follow all its training rows."""
        return all(
            self.training_rows(i).max(initial=-1) < self.held_out[i].min(initial=self.n_rows)
            for i in range(len(self))
        )

    @property
    def names(self) -> list[str]:
        return list(self.given_names) or numbered(self.prefix, len(self))


def numbered(prefix: str, count: int) -> list[str]:
    """caret's names: Fold01 to Fold10."""
    width = len(str(count))
    return [f"{prefix}{number:0{width}}" for number in range(1, count + 1)]
