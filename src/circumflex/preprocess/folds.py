"""A block of folds: the arrays that preprocessing steps and methods work on."""

from typing import NamedTuple

import numpy as np

from circumflex.arrays import Bools, Floats, Ints
from circumflex.compiled.jit import inline, kernel
from circumflex.compiled.lanes import aligned_zeros
from circumflex.resampling.resamples import Resamples


class Folds(NamedTuple):
    """Each fold's own copy of the data: its training rows, then its held-out rows, then padding.

    Held-out rows carry no outcome, so nothing that is fitted here can see one.
    """

    x: Floats
    """[fold, column, row]. Only the first `n_columns[fold]` columns are in use."""
    y: Floats
    """[fold, row]: the class code or the value of each training row."""
    weights: Floats
    """[fold, row]: the case weight of each training row."""
    n_train: Ints
    n_held: Ints
    n_columns: Ints
    n_levels: Ints
    """[fold, column]: the levels of a factor that is whole or whose dummies start here, or 0."""
    numeric: Bools
    """[fold, column]: whether preprocessing applies to the column."""
    source: Ints
    """[fold, column]: its position before preprocessing, or -k for the k-th component."""
    n_classes: int
    """0 in a regression."""

    def in_use(self) -> Bools:
        """[fold, column]"""
        return np.arange(self.x.shape[1]) < self.n_columns[:, None]

    def in_training(self) -> Bools:
        """[fold, row]"""
        return np.arange(self.x.shape[2]) < self.n_train[:, None]

    def only(self, fold: int) -> "Folds":
        """A block of one fold, on the same memory."""
        return Folds._make([*(part[fold : fold + 1] for part in self[:-1]), self.n_classes])

    def training(self) -> tuple[Floats, Floats]:
        """The first fold's training rows as [column, row], and their outcome."""
        return self.x[0, : self.n_columns[0], : self.n_train[0]], self.y[0, : self.n_train[0]]

    def held_out(self) -> Floats:
        """The first fold's held-out rows, as [column, row]."""
        return self.x[0, : self.n_columns[0], self.n_train[0] : self.n_train[0] + self.n_held[0]]


def one_fold(values: Floats, y: Floats, n_classes: int, weights: Floats | None = None) -> Folds:
    """A fold of plain numbers that trains on the first `len(y)` rows and holds out the rest."""
    n_columns, n_rows = values.shape
    folds = Folds(
        x=aligned_zeros(1, n_columns, n_rows),
        y=aligned_zeros(1, n_rows),
        weights=aligned_zeros(1, n_rows),
        n_train=np.array([len(y)]),
        n_held=np.array([n_rows - len(y)]),
        n_columns=np.array([n_columns]),
        n_levels=np.zeros((1, n_columns), np.int64),
        numeric=np.ones((1, n_columns), np.bool_),
        source=np.arange(n_columns)[None],
        n_classes=n_classes,
    )
    folds.x[0, :, :n_rows] = values
    folds.y[0, : len(y)] = y
    folds.weights[0, : len(y)] = 1.0 if weights is None else weights
    return folds


def gather(whole: Folds, resamples: Resamples, first: int, stop: int) -> Folds:
    """The block of resamples `first` up to `stop`, from one fold that trains on all rows."""
    held_out, training = resamples.held_out, resamples.training
    held_starts = held_out.starts[first : stop + 1]
    n_held = np.diff(held_starts)
    listed: Ints
    if training is None:
        n_train, listed = resamples.n_rows - n_held, np.empty(0, np.int64)
    else:
        n_train = np.diff(training.starts[first : stop + 1])
        listed = training.rows[training.span(first, stop)]
    folds = with_room(whole, n_train, n_held)
    rows = np.empty(folds.x.shape[2], np.int64)
    is_held = np.zeros(resamples.n_rows, np.bool_)
    values, y, weights = whole.x[0], whole.y[0], whole.weights[0]
    _fill(folds, values, y, weights, listed, held_out.rows, held_starts, rows, is_held)
    return folds


def with_room(like: Folds, n_train: Ints, n_held: Ints) -> Folds:
    """Folds of these sizes, still to be filled, with the columns of the first fold of `like`."""
    n_folds, n_rows = len(n_train), int((n_train + n_held).max())
    return Folds(
        x=aligned_zeros(n_folds, like.x.shape[1], n_rows),
        y=aligned_zeros(n_folds, n_rows),
        weights=aligned_zeros(n_folds, n_rows),
        n_train=n_train,
        n_held=n_held,
        n_columns=like.n_columns[:1].repeat(n_folds),
        n_levels=like.n_levels[:1].repeat(n_folds, axis=0),
        numeric=like.numeric[:1].repeat(n_folds, axis=0),
        source=like.source[:1].repeat(n_folds, axis=0),
        n_classes=like.n_classes,
    )


@inline
def _list_other_rows(held: Ints, is_held: Bools, rows: Ints) -> None:
    for row in held:
        is_held[row] = True
    count = 0
    for row in range(len(is_held)):
        if not is_held[row]:
            rows[count] = row
            count += 1
        is_held[row] = False


@kernel
def _fill(
    folds: Folds,
    values: Floats,
    y: Floats,
    weights: Floats,
    listed: Ints,
    held_rows: Ints,
    held_starts: Ints,
    rows: Ints,
    is_held: Bools,
) -> None:
    """`listed` holds each fold's training rows in turn, or nothing if they are the complement."""
    start = 0
    for fold in range(len(folds.x)):
        n_train, held = folds.n_train[fold], held_rows[held_starts[fold] : held_starts[fold + 1]]
        if len(listed):
            for i in range(n_train):
                rows[i] = listed[start + i]
            start += n_train
        else:
            _list_other_rows(held, is_held, rows)
        for i in range(len(held)):
            rows[n_train + i] = held[i]
        for i in range(n_train):
            folds.y[fold, i] = y[rows[i]]
            folds.weights[fold, i] = weights[rows[i]]
        for column in range(len(values)):
            for i in range(n_train + len(held)):
                folds.x[fold, column, i] = values[column, np.uint64(rows[i])]


@inline
def is_constant(values: Floats) -> bool:
    """Whether the values that are not missing are all equal."""
    first = np.nan
    for value in values:
        if np.isnan(first):
            first = value
        elif value != first and not np.isnan(value):
            return False
    return True
