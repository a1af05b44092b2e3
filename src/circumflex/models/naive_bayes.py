"""Naive Bayes, with normal or kernel densities (John and Langley 1995) for numbers, and frequency
tables for factors.

Habits of the R package naivebayes that are kept: a deviation, density or share of exactly 0 becomes
0.001, and a kernel density is tabulated at 512 points as by R's `density`, and is flat beyond them.
"""

import math
from typing import NamedTuple

import numpy as np

from circumflex.arrays import Floats, Ints
from circumflex.compiled.jit import helper, inline, kernel
from circumflex.compiled.lanes import add_multiple
from circumflex.models.contract import (
    CLASSES,
    Failure,
    Grid,
    Method,
    Parameter,
    Predictions,
    Settings,
    State,
    flag,
    raise_if_failed,
)
from circumflex.models.shown import shown
from circumflex.preprocess.folds import Folds
from circumflex.rcompat.departures import Departure
from circumflex.rcompat.sorting import STACK_SIZE, quicksort
from circumflex.rcompat.stream import RStream
from circumflex.rcompat.summaries import mean, standard_deviation

FLOOR = 0.001  # Stands in for a deviation, a density or a share that is exactly 0.
LEAST_DENSITY = 1e-12
"""Per bandwidth. R smooths by Fourier transform, so in a wide gap between values its density is
rounding noise: about 1e-17, or exactly 0 and then `FLOOR`."""
N_POINTS = 512
_ROOT_TWO_PI = math.sqrt(2 * math.pi)


class Densities(NamedTuple):
    priors: Floats
    shapes: Floats
    """[column, class, 2]: the mean and deviation, or the two ends of the tabulated density."""
    tables: Floats
    """[column, class, level or point]"""


class Work(NamedTuple):
    values: Floats
    order: Ints
    stack: Ints
    masses: Floats
    gaussian: Floats
    smoothed: Floats
    logs: Floats


def _workspaces(folds: Folds, uses_kernel: bool) -> tuple[Densities, Work]:
    _, n_columns, n_rows = folds.x.shape
    width = max(N_POINTS if uses_kernel else 0, int(folds.n_levels.max()))
    shape = n_columns, folds.n_classes
    densities = Densities(
        np.zeros(folds.n_classes), np.zeros((*shape, 2)), np.zeros((*shape, width))
    )
    sorting = np.zeros(n_rows), np.zeros(n_rows, np.uint32), np.zeros(STACK_SIZE, np.int64)
    return densities, Work._make(
        [*sorting, *np.zeros((3, 2 * N_POINTS)), np.zeros(folds.n_classes)]
    )


@inline
def _interpolate(table: Floats, place: float) -> float:
    """Interpolate at a position in a table, and stay flat beyond its ends."""
    place = min(place, len(table) - 1.0) if place > 0 else 0.0
    low = min(int(place), len(table) - 2)
    return float(table[low] + (table[low + 1] - table[low]) * (place - low))


@helper
def _bandwidth(values: Floats, work: Work) -> float:
    """Silverman's rule of thumb. Sorts the values."""
    deviation, first = standard_deviation(values), abs(values[0])
    quicksort(values, work.order, work.stack)
    quartiles = _interpolate(values, 0.75 * (len(values) - 1)) - _interpolate(
        values, 0.25 * (len(values) - 1)
    )
    spread = min(deviation, quartiles / 1.34) or deviation or first or 1.0
    return float(0.9 * spread * len(values) ** -0.2)


@helper
def _tabulate_density(
    values: Floats, adjust: float, work: Work, shape: Floats, table: Floats
) -> bool:
    """As R's `density`: bin on a wide grid, smooth, and interpolate to a narrower one.

    Return whether the grid could be laid.
    """
    width = adjust * _bandwidth(values, work)
    shape[0], shape[1] = values[0] - 3 * width, values[-1] + 3 * width
    start, step = shape[0] - 4 * width, (shape[1] - shape[0] + 8 * width) / (N_POINTS - 1)
    for point in range(N_POINTS):
        work.masses[point] = work.smoothed[point] = 0.0
        height = math.exp(-0.5 * (point * step / width) ** 2) / (width * _ROOT_TWO_PI)
        work.gaussian[N_POINTS + point] = work.gaussian[N_POINTS - point] = height
    for value in values:
        place = (value - start) / step
        if not 0 <= place < N_POINTS:  # The bandwidth is lost in rounding, or overflows.
            return False
        below = int(place)
        work.masses[below] += (1 - (place - below)) / len(values)
        work.masses[below + 1] += (place - below) / len(values)
    for point in range(N_POINTS):
        if work.masses[point]:
            add_multiple(
                work.smoothed, work.masses[point], work.gaussian[N_POINTS - point :], N_POINTS
            )
    for point in range(N_POINTS):
        value = shape[0] + point * (shape[1] - shape[0]) / (N_POINTS - 1)
        density = _interpolate(work.smoothed[:N_POINTS], (value - start) / step)
        table[point] = max(density, LEAST_DENSITY / width)
    return True


@helper
def _tabulate_levels(values: Floats, laplace: float, table: Floats) -> None:
    for level in range(len(table)):
        table[level] = laplace
    for value in values:
        table[int(value)] += 1
    for level in range(len(table)):
        table[level] /= len(values) + laplace * len(table)


@inline
def _copy_class(folds: Folds, fold: int, column: int, group: int, work: Work) -> int:
    """Copy a class's values in one column to `work.values`, and count them."""
    count = 0
    for row in range(folds.n_train[fold]):
        work.values[count] = folds.x[fold, column, row]
        count += folds.y[fold, row] == group
    return count


@helper
def _may_reach_floor(values: Floats, adjust: float, work: Work) -> bool:
    """Whether a lower bound on the kernel density, from the nearest value alone, is too low."""
    width, farthest = adjust * _bandwidth(values, work), 0.0
    for place in range(1, len(values)):
        farthest = max(farthest, (values[place] - values[place - 1]) / 2 / width)
    step = ((values[-1] - values[0]) / width + 14) / (N_POINTS - 1)
    farthest = max(farthest, 3.0) + 2 * step  # Binning and interpolating each add a step at most.
    return math.exp(-0.5 * farthest**2) / (_ROOT_TWO_PI * len(values)) < LEAST_DENSITY


@kernel
def _has_wide_gap(folds: Folds, adjust: float, work: Work) -> bool:
    for fold in range(len(folds.x)):
        for column in range(folds.n_columns[fold]):
            if folds.n_levels[fold, column]:
                continue
            for group in range(folds.n_classes):
                values = work.values[: _copy_class(folds, fold, column, group, work)]
                if len(values) > 1 and _may_reach_floor(values, adjust, work):
                    return True
    return False


@kernel
def _learn(folds: Folds, fold: int, candidate: Floats, model: Densities, work: Work) -> int:
    n_train, (laplace, uses_kernel, adjust) = folds.n_train[fold], candidate
    for group in range(folds.n_classes):
        for column in range(folds.n_columns[fold]):
            values = work.values[: _copy_class(folds, fold, column, group, work)]
            if len(values) < 2:
                return Failure.LONE_ROW.value if len(values) else Failure.ONE_CLASS.value
            model.priors[group] = len(values) / n_train
            shape, table = model.shapes[column, group], model.tables[column, group]
            if folds.n_levels[fold, column]:
                _tabulate_levels(values, laplace, table[: folds.n_levels[fold, column]])
                continue
            shape[0], shape[1] = mean(values), standard_deviation(values) or FLOOR
            if not math.isfinite(shape[1]):
                return Failure.NOT_FINITE.value
            if uses_kernel and not _tabulate_density(values, adjust, work, shape, table):
                return Failure.NOT_FINITE.value
    return Failure.NONE.value


@inline
def _density(
    value: float, is_factor: bool, uses_kernel: bool, shape: Floats, table: Floats
) -> float:
    if is_factor:
        return float(table[int(value)])
    if uses_kernel:
        return _interpolate(
            table[:N_POINTS], (value - shape[0]) / (shape[1] - shape[0]) * (N_POINTS - 1)
        )
    return float(math.exp(-0.5 * ((value - shape[0]) / shape[1]) ** 2) / (shape[1] * _ROOT_TWO_PI))


@kernel
def _classify(
    folds: Folds,
    fold: int,
    uses_kernel: bool,
    model: Densities,
    logs: Floats,
    predicted: Floats,
    shares: Floats,
) -> None:
    for row in range(folds.n_held[fold]):
        winner = 0
        for group in range(len(logs)):
            logs[group] = 0.0
            for column in range(folds.n_columns[fold]):
                value = folds.x[fold, column, folds.n_train[fold] + row]
                is_factor = folds.n_levels[fold, column] > 0
                density = _density(
                    value,
                    is_factor,
                    uses_kernel,
                    model.shapes[column, group],
                    model.tables[column, group],
                )
                logs[group] += math.log(density or FLOOR)
            logs[group] += math.log(model.priors[group])
            winner = group if logs[group] > logs[winner] else winner
        predicted[row] = winner
        for group in range(len(logs)):
            odds = 0.0
            for other in range(len(logs)):
                odds += math.exp(logs[other] - logs[group])
            shares[row, group] = 1 / odds


@kernel
def _score_folds(
    folds: Folds, grid: Floats, model: Densities, work: Work, out: Predictions
) -> None:
    start = 0
    for fold in range(len(folds.x)):
        for candidate in range(len(grid)):
            out.failures[candidate, fold] = _learn(folds, fold, grid[candidate], model, work)
            if not out.failures[candidate, fold]:
                predicted = out.predicted[candidate, start:]
                shares = out.probabilities[candidate, start:]
                _classify(folds, fold, grid[candidate, 1] > 0, model, work.logs, predicted, shares)
        start += folds.n_held[fold]


def _score(folds: Folds, grid: Floats, seeds: Ints, settings: Settings, out: Predictions) -> None:
    _score_folds(folds, grid, *_workspaces(folds, bool(grid[:, 1].any())), out)


def _fit(folds: Folds, candidate: Floats, settings: Settings, stream: RStream) -> State:
    model, work = _workspaces(folds, bool(candidate[1]))
    raise_if_failed(_learn(folds, 0, candidate, model, work))
    return model._asdict() | {"uses_kernel": candidate[1:2] > 0}


def _predict(
    state: State, folds: Folds, settings: Settings, stream: RStream, out: Predictions
) -> None:
    model = Densities._make(state[name] for name in Densities._fields)
    logs = np.zeros(folds.n_classes)
    _classify(
        folds, 0, bool(state["uses_kernel"][0]), model, logs, out.predicted[0], out.probabilities[0]
    )


def _departures(folds: Folds, grid: Floats, settings: Settings) -> list[Departure]:
    adjusts = grid[grid[:, 1] > 0, 2]
    if len(adjusts) and _has_wide_gap(folds, adjusts.min(), _workspaces(folds, False)[1]):
        return [Departure.DENSITY_FLOOR]
    return []


def _grid(folds: Folds, length: int, random: bool, stream: RStream) -> Grid:
    return {"laplace": np.zeros(2), "usekernel": np.array([1, 0]), "adjust": np.ones(2)}


NAIVE_BAYES = Method(
    name="naive_bayes",
    label="Naive Bayes",
    parameters=(
        Parameter("laplace", low_allowed=True),
        flag("usekernel"),
        Parameter("adjust"),
    ),
    grid=_grid,
    simplest_first=(("laplace", True), ("usekernel", True), ("adjust", True)),
    score=_score,
    fit=_fit,
    predict=_predict,
    final_model=shown("classifiers.naive_bayes"),
    fit_time=lambda n_train, n_held, n_columns, settings: n_columns * (10_000.0 + 20 * n_train),
    departures_in=_departures,
    coding="levels",
    outcomes=CLASSES,
)
