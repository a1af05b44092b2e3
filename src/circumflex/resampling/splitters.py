"""caret's splitters. They treat `y` as R would, and return 0-based row positions."""

from typing import Any

import numpy as np
import pandas as pd

from circumflex.arrays import Ints
from circumflex.data.frames import as_series
from circumflex.data.outcome import require_complete
from circumflex.errors import share, whole_number
from circumflex.rcompat.stream import RStream, Seed, open_stream
from circumflex.rcompat.versions import rules_for
from circumflex.resampling import draws
from circumflex.resampling.strata import Strata, breaks_for_folds, read_strata


def _stream(seed: Seed, as_in: str | None) -> RStream:
    return open_stream(seed, rules_for(as_in).rounding)


def _fold_strata(y: Any, k: int) -> Strata:
    return read_strata(y, n_breaks=breaks_for_folds(len(y), k))


def create_data_partition(
    y: Any,
    p: float = 0.5,
    *,
    times: int = 1,
    groups: int = 5,
    seed: Seed = None,
    as_in: str | None = None,
) -> Any:
    """The training rows of a stratified split: an array, or a list of them if `times` > 1.

    A numeric `y` is stratified between `groups` of its quantiles.
    """
    strata = read_strata(y, max(min(whole_number(groups, "groups"), len(y)), 2))
    p, stream = share(p, "p"), _stream(seed, as_in)
    splits = [draws.partition(strata, p, stream) for _ in range(whole_number(times, "times"))]
    return splits[0] if times == 1 else splits


def create_folds(
    y: Any, k: int = 10, *, return_train: bool = False, seed: Seed = None, as_in: str | None = None
) -> list[Ints]:
    """The *held-out* rows of each stratified fold. For `index=`, pass `return_train=True`."""
    k = whole_number(k, "k", 2)
    held_out = draws.folds(_fold_strata(y, k), k, _stream(seed, as_in))
    return [draws.complement(rows, len(y)) for rows in held_out] if return_train else held_out


def create_multi_folds(
    y: Any, k: int = 10, times: int = 5, *, seed: Seed = None, as_in: str | None = None
) -> list[Ints]:
    """The *training* rows of each fold of repeated cross-validation."""
    stream, repeats = _stream(seed, as_in), range(whole_number(times, "times"))
    return [rows for _ in repeats for rows in create_folds(y, k, return_train=True, seed=stream)]


def create_resample(
    y: Any, times: int = 10, *, seed: Seed = None, as_in: str | None = None
) -> list[Ints]:
    """The rows of each bootstrap sample, sorted and not stratified."""
    stream = _stream(seed, as_in)
    return [draws.bootstrap(len(y), stream) for _ in range(whole_number(times, "times"))]


def group_k_fold(
    group: Any, k: int | None = None, *, seed: Seed = None, as_in: str | None = None
) -> list[Ints]:
    """The *training* rows of folds that keep each group whole.

    As in caret, each group draws its fold, so there are often fewer than `k` folds.
    """
    values = as_series(group, "group")
    require_complete(values, "group")
    codes, distinct = pd.factorize(values)
    k = whole_number(len(distinct) if k is None else k, "k", 2, len(distinct))
    stream = _stream(seed, as_in)
    if rules_for(as_in).groups_draw_their_folds:
        held_groups = draws.group_folds(len(distinct), k, stream)
    else:
        held_groups = create_folds(pd.Series(distinct), k, seed=stream)
    return draws.rows_outside(codes, held_groups)


def create_time_slices(
    y: Any, initial_window: int, horizon: int = 1, fixed_window: bool = True, skip: int = 0
) -> tuple[list[Ints], list[Ints]]:
    """Training windows and the rows that follow each: `index` and `index_out`."""
    horizon = whole_number(horizon, "horizon")
    width = whole_number(initial_window, "initial_window", 1, len(y) - horizon)
    ends = range(width, len(y) - horizon + 1, whole_number(skip, "skip", 0) + 1)
    return (
        [np.arange(end - width if fixed_window else 0, end) for end in ends],
        [np.arange(end, end + horizon) for end in ends],
    )
