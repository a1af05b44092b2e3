"""What kernlab's methods share: its scaling, the kernel matrix and `sigest`."""

import math
from typing import NamedTuple

import numpy as np

from circumflex.arrays import Floats
from circumflex.compiled.blocks import mirror_block
from circumflex.compiled.jit import inline, kernel
from circumflex.compiled.lanes import WIDTH, aligned_zeros, exp, load, spread, store
from circumflex.errors import InputError, UndefinedError
from circumflex.preprocess.folds import Folds, is_constant
from circumflex.rcompat.stream import RStream
from circumflex.rcompat.summaries import quantiles, standardisation

MAX_ROWS = 20_000
_ROWS_AT_ONCE = 1024


class Space(NamedTuple):
    """A fold's scaling, the outcome's last, and two matrices of [any row, training row]."""

    is_radial: bool
    centres: Floats
    scales: Floats
    lengths: Floats
    distances: Floats
    """Squared distances for a radial kernel, and inner products for any other."""
    similarities: Floats


def space_for(folds: Folds, is_radial: bool = True) -> Space:
    _, n_columns, n_rows = folds.x.shape
    if n_rows > MAX_ROWS:
        raise InputError(
            f"Kernel methods keep a matrix of all pairs of rows, and take at most {MAX_ROWS:,} "
            "rows, resampled and held-out ones together. Use a sample of the rows, or 'rf'."
        )
    matrices = (aligned_zeros(n_rows, int(folds.n_train.max())) for _ in range(2))
    return Space(
        is_radial, np.zeros(n_columns + 1), np.ones(n_columns + 1), aligned_zeros(n_rows), *matrices
    )


@kernel
def standardise(x: Floats, n_train: int, centres: Floats, scales: Floats) -> bool:
    """Scale all rows in place by the training rows, unless one column is constant. Say which."""
    any_constant = False
    for column in range(len(x)):
        any_constant |= is_constant(x[column, :n_train])
    for column in range(len(x)):
        centre, scale = (0.0, 1.0) if any_constant else standardisation(x[column, :n_train])
        centres[column], scales[column] = centre, scale
        for row in range(x.shape[1]):
            x[column, row] = (x[column, row] - centre) / scale
    return not any_constant


@inline
def _squared_length(x: Floats, row: int) -> float:
    length = 0.0
    for column in range(len(x)):
        length += x[column, row] * x[column, row]
    return length


@inline
def _inner_products(x: Floats, n_train: int, points: Floats, first: int, products: Floats) -> None:
    """Four points at a time, because each sum must wait for its own last term."""
    last = len(products) - 1
    second = min(first + 1, last)
    third = min(first + 2, last)
    fourth = min(first + 3, last)
    for start in range(0, n_train, WIDTH):
        one = spread(0.0)
        two = spread(0.0)
        three = spread(0.0)
        four = spread(0.0)
        for column in range(len(x)):
            values, at = load(x[column], start), points[column]
            one, two = one + at[first] * values, two + at[second] * values
            three, four = three + at[third] * values, four + at[fourth] * values
        store(products[first], start, one)
        store(products[second], start, two)
        store(products[third], start, three)
        store(products[fourth], start, four)


@kernel
def measure(
    x: Floats, n_train: int, points: Floats, is_radial: bool, lengths: Floats, distances: Floats
) -> None:
    """Squared distances, or inner products, of each point with each training row."""
    for row in range(n_train):
        lengths[row] = _squared_length(x, row)
    for point in range(len(distances)):
        if point % 4 == 0:
            _inner_products(x, n_train, points, point, distances)
        length = _squared_length(points, point)
        for start in range(0, n_train if is_radial else 0, WIDTH):
            squares = length + load(lengths, start) - 2.0 * load(distances[point], start)
            store(distances[point], start, squares)
        for row in range(n_train, distances.shape[1]):
            distances[point, row] = np.inf if is_radial else 0.0


@kernel
def place_fold(folds: Folds, fold: int, space: Space) -> bool:
    """Scale a fold and measure its distances. Return whether they are finite."""
    x, n_train = folds.x[fold, : folds.n_columns[fold]], folds.n_train[fold]
    is_scaled = standardise(x, n_train, space.centres, space.scales)
    space.centres[-1], space.scales[-1] = 0.0, 1.0
    if is_scaled and not folds.n_classes:
        standardise(folds.y[fold : fold + 1], n_train, space.centres[-1:], space.scales[-1:])
    measure(
        x,
        n_train,
        x,
        space.is_radial,
        space.lengths,
        space.distances[: n_train + folds.n_held[fold]],
    )
    finite = True
    for row in range(n_train + folds.n_held[fold]):
        finite &= math.isfinite(space.distances[row, 0])
    return finite


@kernel
def radial_kernel(distances: Floats, sigma: float, similarities: Floats) -> None:
    for row in range(len(distances)):
        for start in range(0, distances.shape[1], WIDTH):
            store(similarities[row], start, exp(-sigma * load(distances[row], start)))


@kernel
def radial_triangle(
    distances: Floats, n_train: int, n_rows: int, sigma: float, similarities: Floats
) -> None:
    """Of each training row, only as far as the lanes that hold the diagonal."""
    for row in range(n_rows):
        for start in range(0, min(row + 1, n_train), WIDTH):
            store(similarities[row], start, exp(-sigma * load(distances[row], start)))


@kernel
def radial_fold(space: Space, n_train: int, n_rows: int, sigma: float) -> None:
    """As `radial_kernel` on a fold's own rows, where half can be copied from the other half."""
    distances, similarities, whole = space.distances, space.similarities, n_train - n_train % WIDTH
    radial_triangle(distances, n_train, n_rows, sigma, similarities)
    for row in range(0, whole, WIDTH):
        for column in range(0, row, WIDTH):
            mirror_block(similarities, row, column)
    for row in range(n_rows):
        for start in range(whole, distances.shape[1], WIDTH):
            store(similarities[row], start, exp(-sigma * load(distances[row], start)))


@kernel
def polynomial_kernel(products: Floats, degree: int, scale: float, similarities: Floats) -> None:
    for row in range(len(products)):
        for start in range(0, products.shape[1], WIDTH):
            base = scale * load(products[row], start) + 1.0
            power = spread(1.0)
            left = degree
            while left:
                power, base, left = power * base if left & 1 else power, base * base, left >> 1
            store(similarities[row], start, power)


@kernel
def apply_kernel(distances: Floats, parameters: Floats, similarities: Floats) -> None:
    """The parameters are sigma, or the degree and the scale, or none for a linear kernel."""
    if len(parameters) == 1:
        radial_kernel(distances, parameters[0], similarities)
    elif len(parameters) == 2:
        polynomial_kernel(distances, int(parameters[0]), parameters[1], similarities)
    else:
        for row in range(len(distances)):
            for start in range(0, distances.shape[1], WIDTH):
                store(similarities[row], start, load(distances[row], start))


def stored_expansion(
    folds: Folds, space: Space, weights: Floats, parameters: Floats
) -> dict[str, Floats]:
    """What `expansion_at` needs: the scaling, and the training rows that carry weight.

    `weights` is [expansion, training row].
    """
    n_columns, used = folds.n_columns[0], np.flatnonzero(weights[:, : folds.n_train[0]].any(axis=0))
    rows = aligned_zeros(n_columns, len(used))
    rows[:, : len(used)] = folds.x[0][:n_columns, used]
    return {
        "rows": rows,
        "weights": weights[:, used],
        "centres": space.centres[:n_columns],
        "scales": space.scales[:n_columns],
        "kernel": parameters,
    }


def expansion_at(state: dict[str, Floats], folds: Folds) -> Floats:
    """[new row, expansion]: the weighted sums of kernel values with the stored rows."""
    rows, weights = state["rows"], state["weights"]
    n_used, new = weights.shape[1], folds.held_out()
    points = (new - state["centres"][:, None]) / state["scales"][:, None]
    sums = np.empty((points.shape[1], len(weights)))
    for start in range(0, len(sums), _ROWS_AT_ONCE):
        some = np.ascontiguousarray(points[:, start : start + _ROWS_AT_ONCE])
        values = aligned_zeros(some.shape[1], n_used)
        measure(rows, n_used, some, len(state["kernel"]) == 1, aligned_zeros(n_used), values)
        apply_kernel(values, state["kernel"], values)
        for place, each in enumerate(weights):
            sums[start : start + _ROWS_AT_ONCE, place] = (values[:, :n_used] * each).sum(axis=1)
    return sums


def sigest(folds: Folds, stream: RStream) -> tuple[float, float]:
    """The reciprocals of the 0.9 and 0.1 quantiles of squared distances between sampled rows."""
    x = folds.x[0, : folds.n_columns[0], : folds.n_train[0]]
    x = np.ascontiguousarray(x[:, ~np.isnan(x).any(axis=0)])
    n_columns, n_rows = x.shape
    standardise(x, n_rows, np.empty(n_columns), np.empty(n_columns))
    first, second = (stream.sample(max(n_rows, 1), n_rows // 2, replace=True) for _ in range(2))
    squares = ((x[:, first] - x[:, second]) ** 2).sum(axis=0, dtype=np.longdouble).astype(float)
    if not squares.any():
        raise UndefinedError(
            "sigma cannot be estimated: the sampled rows are all alike. Pass tune_grid."
        )
    low, high = 1 / quantiles(squares[squares != 0], [0.9, 0.1])
    return low, high


def sigma_candidates(folds: Folds, length: int, random: bool, stream: RStream) -> Floats:
    """One central sigma or, in a random search, log-uniform draws from well beyond `sigest`."""
    low, high = sigest(folds, stream)
    if not random:
        return np.array([(low + high) / 2])
    margin = 0.75 * (math.log(high) - math.log(low))
    exponents = stream.runif(length, math.log(low) - margin, math.log(high) + margin)
    return np.array([math.exp(exponent) for exponent in exponents])
