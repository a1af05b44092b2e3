"""Mean or mode imputation, and SMOTE (Chawla et al. 2002), for whole tables of training rows."""

import numpy as np

from circumflex.arrays import Floats, Ints
from circumflex.compiled.jit import kernel
from circumflex.data.dataset import Dataset
from circumflex.data.table import Table
from circumflex.rcompat.stream import RStream
from circumflex.rcompat.summaries import mean, standardisation

N_NEIGHBOURS = 5


def typical_values(table: Table) -> Floats:
    """Each number's mean and each factor's commonest level; 0 for a column with no values."""
    return np.nan_to_num(
        [
            np.bincount(values[~np.isnan(values)].astype(int), minlength=1).argmax()
            if column.levels
            else mean(values)
            for column, values in zip(table.columns, table.values, strict=True)
        ]
    ).astype(np.float64)


def filled(table: Table, typical: Floats) -> Table:
    return Table(table.columns, np.where(np.isnan(table.values), typical[:, None], table.values))


@kernel
def _fill_distances(x: Floats, is_factor: Ints, row: int, distances: Floats) -> None:
    """Squared Euclidean distances from one row, a different level counting as 1."""
    for other in range(len(distances)):
        distances[other] = 0.0
    for column in range(len(x)):
        for other in range(len(distances)):
            gap = x[column, other] - x[column, row]
            distances[other] += (gap != 0) * 1.0 if is_factor[column] else gap * gap
    distances[row] = np.inf


def _nearest(table: Table, rows: Ints, count: int) -> Ints:
    """For each of `rows`, the nearest others among them, with numbers standardised."""
    is_factor = np.array([column.is_factor for column in table.columns], np.int64)
    scales = [
        1.0 if factor else standardisation(values)[1] or 1.0
        for factor, values in zip(is_factor, table.values, strict=True)
    ]
    x = table.take(rows).values / np.array(scales)[:, None]
    return np.asarray(rows[nearest_rows(x, is_factor, count)])


def nearest_rows(x: Floats, is_factor: Ints, count: int) -> Ints:
    """[row, rank]. Distances that are equal but for rounding go to the earlier row."""
    x, distances = np.ascontiguousarray(x), np.empty(x.shape[1])
    nearest = []
    for row in range(x.shape[1]):
        _fill_distances(x, is_factor, row, distances)
        nearest.append(np.argsort(distances.astype(np.float32), kind="stable")[:count])
    return np.array(nearest)


def smote(data: Dataset, stream: RStream) -> Dataset:
    """Append synthetic rows of the smaller class until the classes are equal.

    Each lies at a random point between a row and one of its five nearest in that class, and takes
    the nearer one's levels. Rows take turns, and the remainder is sampled.
    """
    table, counts = data.predictors, np.bincount(data.outcome.codes)
    rows = np.flatnonzero(data.outcome.codes == counts.argmin())
    n_new = int(counts.max() - counts.min())
    if len(rows) < 2:
        return data
    nearest = _nearest(table, rows, min(N_NEIGHBOURS, len(rows) - 1))
    (turns, spare) = divmod(n_new, len(rows))
    bases = np.append(np.tile(np.arange(len(rows)), turns), stream.sample(len(rows), spare))
    partners = nearest[bases, stream.sample(nearest.shape[1], n_new, replace=True)]
    steps = stream.runif(n_new)
    start, end = table.values[:, rows[bases]], table.values[:, partners]
    is_factor = np.array([[column.is_factor] for column in table.columns])
    synthetic = np.where(
        is_factor, np.where(steps < 0.5, start, end), start + steps * (end - start)
    )
    outcome = data.outcome.take(np.append(np.arange(data.n_rows), rows[bases]))
    return Dataset(Table(table.columns, np.hstack([table.values, synthetic])), outcome)
