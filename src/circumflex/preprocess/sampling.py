"""Steps that even out the classes: down-sampling, up-sampling and SMOTE (Chawla et al. 2002).

They change a fold's training rows, and no others. caret's three take their random numbers in the
order in which R does, and its SMOTE measures distances on unscaled columns.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from circumflex.arrays import Bools, Floats, Ints
from circumflex.compiled.jit import kernel
from circumflex.errors import InputError
from circumflex.preprocess.design import Design
from circumflex.preprocess.folds import with_room
from circumflex.rcompat.stream import RStream
from circumflex.rcompat.summaries import standardisation

N_NEIGHBOURS = 5


class Sample(NamedTuple):
    """Positions among the training rows.

    The last `len(shares)` rows are synthetic: each moves that share of the way to its partner.
    """

    rows: Ints
    partners: Ints = np.empty(0, np.int64)
    shares: Floats = np.empty(0)


Sampler = Callable[[Floats, Bools, list[Ints], RStream], Sample]
"""(training rows as [column, row], which columns are factors, the rows of each class, stream)"""


def _down(x: Floats, is_factor: Bools, classes: list[Ints], stream: RStream) -> Sample:
    size = min(map(len, classes))
    return Sample(np.concatenate([rows[stream.sample(len(rows), size)] for rows in classes]))


def _up(x: Floats, is_factor: Bools, classes: list[Ints], stream: RStream) -> Sample:
    size = max(map(len, classes))
    extras = [rows[stream.sample(len(rows), size - len(rows), replace=True)] for rows in classes]
    return Sample(np.concatenate([*map(np.append, classes, extras)]))


def _smote_as_themis(x: Floats, is_factor: Bools, classes: list[Ints], stream: RStream) -> Sample:
    """SMOTE (Chawla et al. 2002) as caret has it: unscaled columns, and rows in shuffled turns."""
    size, parts = max(map(len, classes)), [Sample(np.arange(x.shape[1]))]
    for rows in (rows for rows in classes if len(rows) < size):
        if len(rows) <= N_NEIGHBOURS:
            raise InputError(
                f"smote needs {N_NEIGHBOURS + 1} training rows of each class, but one has "
                f"{len(rows)}. Use sampling='up', or larger training folds."
            )
        bases = np.sort(np.resize(stream.sample(len(rows)), size - len(rows)))
        parts.append(_synthetic(x[:, rows], is_factor, rows, bases, stream))
    return Sample._make(map(np.concatenate, zip(*parts, strict=True)))


def _smote_standardised(
    x: Floats, is_factor: Bools, classes: list[Ints], stream: RStream
) -> Sample:
    """SMOTE as the ensemble has it: scaled numbers, rows in turn, and the remainder sampled."""
    every_row, rows = np.arange(x.shape[1]), min(classes, key=len)
    if len(rows) < 2:
        return Sample(every_row)
    scales = np.where(is_factor, 1.0, [standardisation(values)[1] or 1.0 for values in x])
    turns, spare = divmod(max(map(len, classes)) - len(rows), len(rows))
    bases = np.append(np.tile(np.arange(len(rows)), turns), stream.sample(len(rows), spare))
    new = _synthetic(x[:, rows] / scales[:, None], is_factor, rows, bases, stream)
    return new._replace(rows=np.append(every_row, new.rows))


def _synthetic(x: Floats, is_factor: Bools, rows: Ints, bases: Ints, stream: RStream) -> Sample:
    """For each of `bases`, a random point on the way to one of its nearest among `rows`."""
    nearest = _nearest_rows(x, is_factor, min(N_NEIGHBOURS, len(rows) - 1))
    partners = nearest[bases, stream.sample(nearest.shape[1], len(bases), replace=True)]
    return Sample(rows[bases], rows[partners], stream.runif(len(bases)))


@kernel
def _fill_distances(x: Floats, is_factor: Bools, row: int, distances: Floats) -> None:
    """Squared Euclidean distances from one row, a different level counting as 1."""
    for other in range(len(distances)):
        distances[other] = 0.0
    for column in range(len(x)):
        for other in range(len(distances)):
            gap = x[column, other] - x[column, row]
            distances[other] += 1.0 if is_factor[column] and gap != 0 else gap * gap
    distances[row] = np.inf


def _nearest_rows(x: Floats, is_factor: Bools, count: int) -> Ints:
    """[row, rank]. Distances that are equal but for rounding go to the earlier row."""
    x, distances = np.ascontiguousarray(x), np.empty(x.shape[1])
    nearest = []
    for row in range(x.shape[1]):
        _fill_distances(x, is_factor, row, distances)
        nearest.append(np.argsort(distances.astype(np.float32), kind="stable")[:count])
    return np.array(nearest)


CARET_SAMPLERS: dict[str, Sampler] = {"down": _down, "up": _up, "smote": _smote_as_themis}
SAMPLERS = CARET_SAMPLERS | {"standardised smote": _smote_standardised}


def rows_kept(sampling: str | None, y: Floats, stream: RStream) -> Ints:
    """Positions among training rows with these classes. Only down-sampling loses any."""
    if sampling != "down":
        return np.arange(len(y))
    return _down(np.empty(0), np.empty(0, np.bool_), _rows_by_class(y), stream).rows


def _rows_by_class(y: Floats) -> list[Ints]:
    return [np.flatnonzero(y == code) for code in np.unique(y)]


def sampled(design: Design, sampler: Sampler, streams: Sequence[RStream]) -> Design:
    """The folds with new training rows, each drawn from its own stream."""
    folds, samples = design.folds, []
    is_factor = np.array([column.is_factor for column in design.columns])
    for fold, stream in enumerate(streams):
        x, y = folds.x[fold, :, : folds.n_train[fold]], folds.y[fold, : folds.n_train[fold]]
        samples.append(sampler(x, is_factor, _rows_by_class(y), stream))
    new = with_room(folds, np.array([len(sample.rows) for sample in samples]), folds.n_held)
    for fold, (rows, partners, shares) in enumerate(samples):
        x, n_train = folds.x[fold], len(rows)
        new.y[fold, :n_train] = folds.y[fold, rows]
        new.weights[fold, :n_train] = folds.weights[fold, rows]
        in_order = np.append(rows, folds.n_train[fold] + np.arange(folds.n_held[fold]))
        new.x[fold, :, : len(in_order)] = x.take(in_order, axis=1)
        if len(shares):
            start, end = new.x[fold, :, n_train - len(shares) : n_train], x[:, partners]
            nearer = np.where(shares < 0.5, start, end)
            start[:] = np.where(is_factor[:, None], nearer, start + (end - start) * shares)
    return replace(design, folds=new)
