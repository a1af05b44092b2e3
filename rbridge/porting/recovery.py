"""Find, by trial against the stored numbers, what a train object does not say outright."""

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.optimize import linear_sum_assignment

from circumflex.errors import InputError
from circumflex.rcompat.stream import RStream
from circumflex.training.planning import SEED_RANGE
from rbridge.porting.comparing import stored_and_ours, tolerance_for
from rbridge.porting.saved import SavedCaret
from rbridge.porting.source import Call

Columns = dict[str, list[Any]]
USUAL_SEEDS = (*range(10_000), 12345, 54321, 123456, 1234567, 12345678, 123456789)
MOST_CANDIDATES_PLACED = 20
_DRAWS_SEARCHED = 2048


def likely_seeds(stored: list[list[int]]) -> list[int]:
    """The usual seeds whose stream soon gives the first of the seeds that train drew."""
    wanted = [seed - 1 for each in stored for seed in each][:2]
    found = []
    stream = RStream(0)
    for seed in USUAL_SEEDS if len(wanted) == 2 else ():
        stream.set_seed(seed)
        uniforms = stream.runif(_DRAWS_SEARCHED)
        halves = (uniforms * 2**16).astype(np.int64)
        by_rule = (
            (halves[:-1] << 16 | halves[1:]) & (2**20 - 1),
            (uniforms * SEED_RANGE).astype(np.int64),
        )
        for drawn in by_rule:
            if any(
                wanted[1] in drawn[place + 1 : place + 12]
                for place in np.flatnonzero(drawn == wanted[0])
            ):
                found.append(seed)
    return found


def _reordered(grid: Columns, order: Any) -> Columns:
    return {name: [values[i] for i in order] for name, values in grid.items()}


def usual_orders(grid: Columns) -> Iterator[Columns]:
    """As expand.grid would list the candidates, whichever parameter came first."""
    varied = [values for values in grid.values() if len(set(values)) > 1]
    for keys in itertools.permutations(varied):
        yield _reordered(grid, np.lexsort(keys)) if keys else grid


def order_by_trial(grid: Columns, call: Call, saved: SavedCaret) -> Columns | None:
    """Give each candidate each place's seeds in turn, and see where it scores as it did in R."""
    count = len(next(iter(grid.values())))
    fits_there = np.zeros((count, count), np.bool_)
    earlier = np.empty(0)
    for shift in range(count):
        fit = call.changed(tune_grid=_reordered(grid, np.roll(np.arange(count), shift))).run()
        stored, ours, places = stored_and_ours(fit, saved)
        if np.array_equal(ours, earlier, equal_nan=True):
            return None  # Nothing was drawn, so the order does not matter.
        if shift and count > MOST_CANDIDATES_PLACED:
            raise InputError(
                "R's table of results is sorted, but its seeds follow the grid's original order, "
                "which changes this method's numbers. Pass tune_grid= (--tune-grid) in the order "
                "that R had it or, if caret drew the grid, seed= (--seed)."
            )
        tolerance = tolerance_for(fit, saved)
        earlier = ours
        agrees = np.isclose(ours, stored, tolerance, tolerance, equal_nan=True).all(axis=1)
        fits_there[places, (places - shift) % count] = agrees
    places, candidates = linear_sum_assignment(fits_there, maximize=True)
    return _reordered(grid, candidates) if fits_there[places, candidates].all() else None
