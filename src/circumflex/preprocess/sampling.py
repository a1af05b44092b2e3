"""caret's `sampling`: even out the classes of a fit's training rows, before any other step."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from circumflex.arrays import Floats, Ints
from circumflex.errors import InputError
from circumflex.preprocess.balancing import N_NEIGHBOURS, nearest_rows
from circumflex.preprocess.folds import Folds, Matrix, gather
from circumflex.rcompat.stream import RStream
from circumflex.resampling.resamples import Resamples, RowLists


class Sample(NamedTuple):
    """The last `len(steps)` rows move that share of the way to their `partners`."""

    rows: Ints
    partners: Ints = np.empty(0, np.int64)
    steps: Floats = np.empty(0)


def _down(x: Floats, classes: list[Ints], training: Ints, stream: RStream) -> Sample:
    size = min(map(len, classes))
    return Sample(np.concatenate([rows[stream.sample(len(rows), size)] for rows in classes]))


def _up(x: Floats, classes: list[Ints], training: Ints, stream: RStream) -> Sample:
    size = max(map(len, classes))
    extras = [rows[stream.sample(len(rows), size - len(rows), replace=True)] for rows in classes]
    return Sample(np.concatenate([*map(np.append, classes, extras)]))


def _smote(x: Floats, classes: list[Ints], training: Ints, stream: RStream) -> Sample:
    """As the R package themis draws it: on unscaled columns, rows taking shuffled turns."""
    size, parts = max(map(len, classes)), [Sample(training)]
    for rows in (rows for rows in classes if len(rows) < size):
        if len(rows) <= N_NEIGHBOURS:
            raise InputError(
                f"smote needs {N_NEIGHBOURS + 1} training rows of each class, but one has "
                f"{len(rows)}. Use sampling='up', or larger training folds."
            )
        n_new = size - len(rows)
        nearest = nearest_rows(x[:, rows], np.zeros(len(x), np.int64), N_NEIGHBOURS)
        bases = np.sort(np.resize(stream.sample(len(rows)), n_new))
        partners = nearest[bases, stream.sample(N_NEIGHBOURS, n_new, replace=True)]
        parts.append(Sample(rows[bases], rows[partners], stream.runif(n_new)))
    return Sample._make(map(np.concatenate, zip(*parts, strict=True)))


SAMPLERS: dict[str, Callable[[Floats, list[Ints], Ints, RStream], Sample]] = {
    "down": _down,
    "up": _up,
    "smote": _smote,
}


def draw_sample(name: str, matrix: Matrix, y: Floats, training: Ints, stream: RStream) -> Sample:
    codes = y[training]
    classes = [training[codes == code] for code in np.unique(codes)]
    return SAMPLERS[name](matrix.values, classes, training, stream)


def gather_samples(
    matrix: Matrix, y: Floats, n_classes: int, samples: Sequence[Sample], held_out: Sequence[Ints]
) -> Folds:
    training = RowLists.pack([sample.rows for sample in samples])
    resamples = Resamples(len(y), RowLists.pack(held_out), training)
    folds = gather(matrix, y, n_classes, resamples, 0, len(samples))
    for x, (rows, partners, steps) in zip(folds.x, samples, strict=True):
        moved = x[:, len(rows) - len(steps) : len(rows)]
        moved += (matrix.values[:, partners] - moved) * steps
    return folds
