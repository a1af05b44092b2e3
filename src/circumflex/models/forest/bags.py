"""Which rows each tree of a random forest is grown on: `sampsize`, `replace` and `strata`."""

import math
from typing import Any, NamedTuple

import numpy as np

from circumflex.arrays import Floats, Ints
from circumflex.compiled.jit import helper
from circumflex.errors import InputError
from circumflex.models.contract import Failure, Options, UnfitError
from circumflex.rcompat import twister

SHARE_WITHOUT_REPLACEMENT = 0.632


class Bag(NamedTuple):
    """Stratum i holds `rows[starts[i]:starts[i + 1]]`, and `sizes[i]` of them are drawn."""

    rows: Ints
    starts: Ints
    sizes: Ints
    replace: bool
    pool: Ints


def stratified_bag(strata: Ints, sizes: Any, replace: bool) -> Bag:
    rows = np.argsort(strata, kind="stable").astype(np.uint32)
    starts = np.append(0, np.bincount(strata, minlength=len(sizes)).cumsum())
    return Bag(rows, starts, np.array(sizes, np.int64), replace, np.empty_like(rows))


def plain_bag(n_rows: int, size: int | None = None, replace: bool = True) -> Bag:
    """A bag without strata. By default it is the bootstrap."""
    if size is None:
        size = n_rows if replace else math.ceil(SHARE_WITHOUT_REPLACEMENT * n_rows)
    if size > n_rows:
        raise UnfitError(Failure.TOO_FEW_ROWS, f"sampsize is above the {n_rows} training rows")
    rows = np.arange(n_rows, dtype=np.uint32)
    return Bag(rows, np.array([0, n_rows]), np.array([size]), replace, rows.copy())


def bag_for(y: Floats, n_classes: int, options: Options) -> Bag:
    """caret hands `strata` whole to each resample's forest, which reads its first entries."""
    sizes, replace = options["sampsize"], options["replace"]
    if not isinstance(sizes, tuple | list):
        return plain_bag(len(y), sizes, replace)
    strata, n_strata = y.astype(np.int64), n_classes
    if options["strata"] is not None:
        strata, n_strata = np.array(options["strata"]) - 1, max(options["strata"])
    if len(sizes) != n_strata:
        kind = "classes" if options["strata"] is None else "strata"
        raise InputError(f"sampsize needs one number, or one for each of the {n_strata} {kind}.")
    bag = stratified_bag(strata[: len(y)], sizes, replace)
    is_too_small = np.bincount(strata, minlength=n_strata) < bag.sizes
    is_too_small |= np.diff(bag.starts) < (1 if replace else bag.sizes)
    if is_too_small.any() or len(strata) < len(y):
        raise UnfitError(Failure.TOO_FEW_ROWS, "sampsize is above the rows of a class or stratum")
    return bag


@helper
def draw_bag(bag: Bag, state: twister.State, drawn: Ints) -> int:
    """Fill `drawn` with one tree's rows, and return their number."""
    count = 0
    for stratum in range(len(bag.sizes)):
        rows = bag.rows[bag.starts[stratum] : bag.starts[stratum + 1]]
        if bag.replace:
            for i in range(count, count + bag.sizes[stratum]):
                drawn[np.uint64(i)] = rows[np.uint64(twister.pick(state, len(rows)))]
        else:
            for i in range(len(rows)):
                bag.pool[i] = rows[i]
            for i in range(bag.sizes[stratum]):
                place = twister.pick(state, len(rows) - i)
                drawn[count + i], bag.pool[place] = bag.pool[place], bag.pool[len(rows) - i - 1]
        count += bag.sizes[stratum]
    return count
