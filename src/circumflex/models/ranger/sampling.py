"""The rows that a ranger tree is grown on, and the columns that a node tries."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from circumflex.arrays import Floats, Ints
from circumflex.compiled.jit import helper, inline
from circumflex.errors import InputError
from circumflex.models.contract import Failure, Options, UnfitError
from circumflex.models.forest.bags import SHARE_WITHOUT_REPLACEMENT, Bag, plain_bag, stratified_bag
from circumflex.models.ranger import stream


class Sampling(NamedTuple):
    bag: Bag
    cumulative: Floats
    """The running sum of the rows' chances, if they have case weights. Otherwise empty."""


def sampling_for(y: Floats, weights: Floats, options: Options) -> Sampling:
    fraction, replace = options["sample.fraction"], options["replace"]
    is_weighted = bool((weights != weights[0]).any())
    if fraction is None:
        fraction = 1.0 if replace else SHARE_WITHOUT_REPLACEMENT
    if isinstance(fraction, tuple | list):
        if is_weighted:
            raise InputError("ranger takes weights or a sample_fraction by class. Drop one.")
        sizes = np.floor(np.array(fraction) * len(y) + 0.5)
        order = pd.unique(np.append(y.astype(np.int64), np.arange(len(sizes))))  # As they appear.
        bag = stratified_bag(order.argsort()[y.astype(np.int64)], sizes[order], replace)
    else:
        bag = plain_bag(len(y), int(len(y) * fraction), replace)
    available = np.count_nonzero(weights) if is_weighted else np.diff(bag.starts)
    if not bag.sizes.sum() or np.any(available < (bag.sizes > 0 if replace else bag.sizes)):
        words = "sample_fraction asks for no rows, or for more than can be drawn"
        raise UnfitError(Failure.TOO_FEW_ROWS, words)
    if not is_weighted:
        return Sampling(bag, np.empty(0))
    cumulative = np.cumsum(weights / np.cumsum(weights)[-1])
    cumulative[-1] = 1.0
    return Sampling(bag, cumulative)


@inline
def _weighted_pick(cumulative: Floats, state: stream.State) -> int:
    chance, low, high = stream.uniform(state), 0, len(cumulative) - 1
    while low < high:
        middle = (low + high) >> 1
        low, high = (middle + 1, high) if cumulative[middle] < chance else (low, middle)
    return low


@helper
def draw_rows(
    sampling: Sampling, seed: int, state: stream.State, drawn: Ints, repeats: Floats
) -> int:
    """Start a tree's stream, fill `drawn`, and return how many rows it holds."""
    bag, count, is_weighted = sampling.bag, 0, len(sampling.cumulative) > 0
    stream.set_seed(state, seed)
    for row in range(len(repeats)):
        repeats[row] = 0.0
    for stratum in range(len(bag.sizes)):
        rows = bag.rows[bag.starts[stratum] : bag.starts[stratum + 1]]
        pool = bag.pool[bag.starts[stratum] : bag.starts[stratum + 1]]
        first, stop = count, count + bag.sizes[stratum]
        if not (bag.replace or is_weighted):
            for i in range(len(rows)):
                pool[i] = rows[i]
            stream.shuffle(state, pool)
            stream.set_seed(state, seed)  # ranger shuffles with a copy of its generator.
        while count < stop:
            if is_weighted:
                row = _weighted_pick(sampling.cumulative, state)
            elif bag.replace:
                row = rows[stream.pick(state, len(rows))]
            else:
                row = pool[count - first]
            if bag.replace or not repeats[row]:
                drawn[count], repeats[row], count = row, repeats[row] + 1, count + 1
    return count


@helper
def list_out_of_bag(sampling: Sampling, repeats: Floats, rows: Ints) -> int:
    """Fill `rows` with those that the last draw left, in ranger's order, and count them."""
    is_shuffled, count = not (sampling.bag.replace or len(sampling.cumulative)), 0
    for i in range(len(repeats)):
        rows[count] = sampling.bag.pool[i] if is_shuffled else np.uint32(i)
        count += repeats[rows[count]] == 0
    return count


@inline
def _draws_by_rejection(n_columns: int, mtry: int) -> bool:
    return mtry < n_columns // 10


@helper
def draw_columns(mtry: int, state: stream.State, tried: Ints) -> None:
    """Into the first `mtry` places of `tried`, which has one for each column."""
    n_columns = len(tried)
    if _draws_by_rejection(n_columns, mtry):
        count = 0
        while count < mtry:
            tried[count], is_new = stream.pick(state, n_columns), True
            for i in range(count):
                is_new &= tried[i] != tried[count]
            count += is_new
        return
    for column in range(n_columns):
        tried[column] = column
    for i in range(mtry):
        place = np.uint32(i + stream.uniform(state) * (n_columns - i))
        tried[i], tried[place] = tried[place], tried[i]


@inline
def skip_columns(mtry: int, state: stream.State, tried: Ints) -> None:
    """ranger draws columns for a leaf too."""
    if _draws_by_rejection(len(tried), mtry):
        draw_columns(mtry, state, tried)
    else:
        stream.skip(state, mtry)
