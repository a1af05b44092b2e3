"""Kernel (Gram) matrices for kernlab's methods (Karatzoglou et al. 2004), and its `sigest`.

Habits of kernlab's that are kept: every column is standardised by the training rows, unless one is
constant, and then none is; a regression's outcome is standardised with them; and a squared distance
is computed from inner products.
"""

import functools
import math
from collections.abc import Callable, Iterator
from typing import Concatenate, NamedTuple, ParamSpec, TypeVar

import numpy as np

from circumflex.arrays import Floats
from circumflex.compiled.blocks import mirror_block
from circumflex.compiled.jit import inline, kernel
from circumflex.compiled.lanes import WIDTH, aligned_zeros, exp, load, spread, store
from circumflex.errors import InputError, UndefinedError
from circumflex.models import memory
from circumflex.models.contract import State
from circumflex.preprocess.folds import Folds, is_constant
from circumflex.rcompat.stream import RStream
from circumflex.rcompat.summaries import quantiles, standardisation

MAX_ROWS = 20_000
ONE_MATRIX_ABOVE = 6_000
"""Beyond this many rows a kernel overwrites its distances, which halves the memory."""
ROWS_AT_ONCE = 1024


class Gram(NamedTuple):
    """A fold's scaling, the outcome's last, and two matrices of [any row, training row]."""

    is_radial: bool
    is_one_matrix: bool
    """Whether `distances` and `similarities` are the same memory."""
    centres: Floats
    scales: Floats
    lengths: Floats
    distances: Floats
    """Squared distances for a radial kernel, and inner products for any other."""
    similarities: Floats


def require_few_rows(n_rows: int, way_out: str) -> None:
    if n_rows > MAX_ROWS:
        raise InputError(
            f"Kernel methods keep a matrix of all pairs of rows, and take at most {MAX_ROWS:,} "
            f"rows, resampled and held-out ones together. Use a sample of the rows, or {way_out}."
        )


def bytes_needed(n_rows: int) -> int:
    """At most: one or two matrices of doubles, and the SVM solver's copy in single precision."""
    return n_rows**2 * (12 if n_rows > ONE_MATRIX_ABOVE else 24)


Rest = ParamSpec("Rest")
Answer = TypeVar("Answer")


def within_memory(
    work: Callable[Concatenate[Folds, Rest], Answer],
) -> Callable[Concatenate[Folds, Rest], Answer]:
    """Make a function that builds kernel matrices refuse too many rows, and wait for memory."""

    @functools.wraps(work)
    def waiting(folds: Folds, /, *rest: Rest.args, **named: Rest.kwargs) -> Answer:
        require_few_rows(folds.x.shape[2], "'rf'")
        with memory.reserved(bytes_needed(folds.x.shape[2])):
            return work(folds, *rest, **named)

    return waiting


def gram_for(folds: Folds, is_radial: bool = True) -> Gram:
    _, n_columns, n_rows = folds.x.shape
    shape, is_one_matrix = (n_rows, int(folds.n_train.max())), n_rows > ONE_MATRIX_ABOVE
    distances = aligned_zeros(*shape)
    return Gram(
        is_radial=is_radial,
        is_one_matrix=is_one_matrix,
        centres=np.zeros(n_columns + 1),
        scales=np.ones(n_columns + 1),
        lengths=aligned_zeros(n_rows),
        distances=distances,
        similarities=distances if is_one_matrix else aligned_zeros(*shape),
    )


@kernel
def standardise(x: Floats, n_train: int, centres: Floats, scales: Floats) -> bool:
    """Scale all rows in place by the training rows. If a column is constant, scale none and
    return False."""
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
    """Four points at a time, so that the processor can overlap their sums."""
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
def fill_distances(
    x: Floats, n_train: int, points: Floats, is_radial: bool, lengths: Floats, distances: Floats
) -> None:
    """Squared distances, or inner products, of each point with each training row."""
    for row in range(n_train):
        lengths[row] = _squared_length(x, row)
    for point in range(len(distances)):
        if point % 4 == 0:
            _inner_products(x, n_train, points, point, distances)
        length = _squared_length(points, point)
        if is_radial:
            for start in range(0, n_train, WIDTH):
                squares = length + load(lengths, start) - 2.0 * load(distances[point], start)
                store(distances[point], start, squares)
        for row in range(n_train, distances.shape[1]):
            distances[point, row] = np.inf if is_radial else 0.0


@kernel
def measure_fold(folds: Folds, fold: int, gram: Gram) -> None:
    x, n_train = folds.x[fold, : folds.n_columns[fold]], folds.n_train[fold]
    distances = gram.distances[: n_train + folds.n_held[fold]]
    fill_distances(x, n_train, x, gram.is_radial, gram.lengths, distances)


@kernel
def prepare_fold(folds: Folds, fold: int, gram: Gram) -> bool:
    """Scale a fold and measure its distances. Return whether they are finite."""
    x, n_train = folds.x[fold, : folds.n_columns[fold]], folds.n_train[fold]
    is_scaled = standardise(x, n_train, gram.centres, gram.scales)
    gram.centres[-1], gram.scales[-1] = 0.0, 1.0
    if is_scaled and not folds.n_classes:
        standardise(folds.y[fold : fold + 1], n_train, gram.centres[-1:], gram.scales[-1:])
    measure_fold(folds, fold, gram)
    finite = True
    for row in range(n_train + folds.n_held[fold]):
        finite &= math.isfinite(gram.distances[row, 0])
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
def radial_fold(gram: Gram, n_train: int, n_rows: int, sigma: float) -> None:
    """As `radial_kernel` on a fold's own rows, where half can be copied from the other half.

    It needs two matrices.
    """
    distances, similarities, whole = gram.distances, gram.similarities, n_train - n_train % WIDTH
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
                if left & 1:
                    power = power * base
                base, left = base * base, left >> 1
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
    folds: Folds, gram: Gram, weights: Floats, parameters: Floats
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
        "centres": gram.centres[:n_columns],
        "scales": gram.scales[:n_columns],
        "kernel": parameters,
    }


def expansion_at(state: dict[str, Floats], folds: Folds) -> Iterator[tuple[slice, Floats]]:
    """The weighted sums of kernel values with the stored rows, for some new rows at a time.

    Yields which new rows they are, and [new row, expansion].
    """
    rows, weights = state["rows"], state["weights"]
    n_used, new = weights.shape[1], folds.held_out()
    for start in range(0, new.shape[1], ROWS_AT_ONCE):
        some = slice(start, start + ROWS_AT_ONCE)
        points = (new[:, some] - state["centres"][:, None]) / state["scales"][:, None]
        points, is_radial = np.ascontiguousarray(points), len(state["kernel"]) == 1
        values = aligned_zeros(points.shape[1], n_used)
        fill_distances(rows, n_used, points, is_radial, aligned_zeros(n_used), values)
        apply_kernel(values, state["kernel"], values)
        yield some, np.column_stack([(values[:, :n_used] * each).sum(axis=1) for each in weights])


def sigest(folds: Folds, stream: RStream) -> tuple[float, float]:
    """The reciprocals of the 0.9 and 0.1 quantiles of squared distances between sampled rows."""
    x = folds.x[0, : folds.n_columns[0], : folds.n_train[0]]
    low, high = 1 / quantiles(sampled_square_distances(x, stream), [0.9, 0.1])
    return low, high


def sampled_square_distances(
    x: Floats, stream: RStream, share: float = 0.5, scaled: bool = True
) -> Floats:
    """Between random pairs of the complete rows of [column, row], leaving out those of 0."""
    x = np.ascontiguousarray(x[:, ~np.isnan(x).any(axis=0)])
    n_columns, n_rows = x.shape
    if scaled:
        standardise(x, n_rows, np.empty(n_columns), np.empty(n_columns))
    n_pairs = int(share * n_rows)
    first, second = (stream.sample(max(n_rows, 1), n_pairs, replace=True) for _ in range(2))
    squares = ((x[:, first] - x[:, second]) ** 2).sum(axis=0, dtype=np.longdouble).astype(float)
    if not squares.any():
        raise UndefinedError(
            "sigma cannot be estimated: the sampled rows are all alike. Pass tune_grid."
        )
    return np.asarray(squares[squares != 0])


def sigma_candidates(folds: Folds, length: int, random: bool, stream: RStream) -> Floats:
    """One central sigma or, in a random search, log-uniform draws from well beyond `sigest`."""
    low, high = sigest(folds, stream)
    if not random:
        return np.array([(low + high) / 2])
    margin = 0.75 * (math.log(high) - math.log(low))
    exponents = stream.runif(length, math.log(low) - margin, math.log(high) + margin)
    return np.array([math.exp(exponent) for exponent in exponents])


def from_version_1(state: State) -> State:
    """That format knew only two classes, and so one machine."""
    return state | {name: state[name][None] for name in ("weights", "sigmoid") if name in state}
