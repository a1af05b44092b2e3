"""caret's splitters. They treat `y` as R would, and return 0-based row positions."""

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
from circumflex.types import ColumnLike, Release


def _stream(seed: Seed, as_in: str | None) -> RStream:
    return open_stream(seed, rules_for(as_in).rounding)


def _fold_strata(y: ColumnLike, k: int) -> Strata:
    return read_strata(y, n_breaks=breaks_for_folds(len(y), k))


def create_data_partition(
    y: ColumnLike,
    p: float = 0.5,
    *,
    times: int = 1,
    groups: int = 5,
    seed: Seed = None,
    as_in: Release | None = None,
) -> Ints | list[Ints]:
    """Split the rows at random within each class: caret's `createDataPartition`.

    Parameters
    ----------
    y : array-like
        The outcome. Numbers are stratified between their quantiles.
    p : float, default 0.5
        The share of rows to train on.
    times : int, default 1
        The number of splits.
    groups : int, default 5
        The number of quantiles that cut a numeric `y`.
    seed : int or RStream, optional
        As `set.seed` just before the call, or an `RStream` to carry on from.
    as_in : {"caret-7.0", "caret-6.0-80"}, optional
        Give that release's numbers, bugs included.

    Returns
    -------
    array or list of arrays
        The positions of the training rows, from 0. With `times` above 1 it is a list of them.

    Examples
    --------
    >>> import circumflex as cx
    >>> cx.create_data_partition(list("aaaabbbb"), p=0.5, seed=1).tolist()
    [0, 2, 4, 5]
    """
    strata = read_strata(y, max(min(whole_number(groups, "groups"), len(y)), 2))
    p = share(p, "p")
    stream = _stream(seed, as_in)
    splits = [draws.partition(strata, p, stream) for _ in range(whole_number(times, "times"))]
    return splits[0] if times == 1 else splits


def create_folds(
    y: ColumnLike,
    k: int = 10,
    *,
    return_train: bool = False,
    seed: Seed = None,
    as_in: Release | None = None,
) -> list[Ints]:
    """Deal the rows into stratified folds: caret's `createFolds`.

    Parameters
    ----------
    y : array-like
        The outcome of each row.
    k : int, default 10
        The number of folds.
    return_train : bool, default False
        Give each fold's training rows, which `index=` needs.
    seed : int or RStream, optional
        As `set.seed` just before the call, or an `RStream` to carry on from.
    as_in : {"caret-7.0", "caret-6.0-80"}, optional
        Give that release's numbers, bugs included.

    Returns
    -------
    list of arrays
        The positions of each fold's *held-out* rows, from 0.

    Examples
    --------
    >>> import circumflex as cx
    >>> [rows.tolist() for rows in cx.create_folds(list("aaaabbbb"), k=2, seed=1)]
    [[0, 1, 4, 5], [2, 3, 6, 7]]
    """
    k = whole_number(k, "k", 2)
    held_out = draws.folds(_fold_strata(y, k), k, _stream(seed, as_in))
    return [draws.complement(rows, len(y)) for rows in held_out] if return_train else held_out


def create_multi_folds(
    y: ColumnLike, k: int = 10, times: int = 5, *, seed: Seed = None, as_in: Release | None = None
) -> list[Ints]:
    """The folds of repeated cross-validation: caret's `createMultiFolds`.

    Parameters
    ----------
    y : array-like
        The outcome of each row.
    k : int, default 10
        The number of folds in each round.
    times : int, default 5
        The number of rounds.
    seed : int or RStream, optional
        As `set.seed` just before the call, or an `RStream` to carry on from.
    as_in : {"caret-7.0", "caret-6.0-80"}, optional
        Give that release's numbers, bugs included.

    Returns
    -------
    list of arrays
        The positions of each fold's *training* rows, from 0.

    Examples
    --------
    >>> import circumflex as cx
    >>> len(cx.create_multi_folds(list("aaaabbbb"), k=2, times=3, seed=1))
    6
    """
    stream = _stream(seed, as_in)
    repeats = range(whole_number(times, "times"))
    return [rows for _ in repeats for rows in create_folds(y, k, return_train=True, seed=stream)]


def create_resample(
    y: ColumnLike, times: int = 10, *, seed: Seed = None, as_in: Release | None = None
) -> list[Ints]:
    """Draw bootstrap samples, which are not stratified: caret's `createResample`.

    Parameters
    ----------
    y : array-like
        The outcome. Only its length matters.
    times : int, default 10
        The number of samples.
    seed : int or RStream, optional
        As `set.seed` just before the call, or an `RStream` to carry on from.
    as_in : {"caret-7.0", "caret-6.0-80"}, optional
        Give that release's numbers, bugs included.

    Returns
    -------
    list of arrays
        The sorted positions of each sample's rows, from 0.

    Examples
    --------
    >>> import circumflex as cx
    >>> cx.create_resample(range(6), times=1, seed=1)[0].tolist()
    [0, 0, 1, 2, 3, 4]
    """
    stream = _stream(seed, as_in)
    return [draws.bootstrap(len(y), stream) for _ in range(whole_number(times, "times"))]


def group_k_fold(
    group: ColumnLike, k: int | None = None, *, seed: Seed = None, as_in: Release | None = None
) -> list[Ints]:
    """Make folds that keep each group whole: caret's `groupKFold`.

    As in caret, each group draws its fold, so there are often fewer than `k` folds.

    Parameters
    ----------
    group : array-like
        Each row's subject or site.
    k : int, optional
        The most folds, by default the number of groups.
    seed : int or RStream, optional
        As `set.seed` just before the call, or an `RStream` to carry on from.
    as_in : {"caret-7.0", "caret-6.0-80"}, optional
        Give that release's numbers, bugs included.

    Returns
    -------
    list of arrays
        The positions of each fold's *training* rows, from 0.

    Examples
    --------
    >>> import circumflex as cx
    >>> [rows.tolist() for rows in cx.group_k_fold(list("aabbcc"), k=2, seed=1)]
    [[2, 3], [0, 1, 4, 5]]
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
    y: ColumnLike, initial_window: int, horizon: int = 1, fixed_window: bool = True, skip: int = 0
) -> tuple[list[Ints], list[Ints]]:
    """Split rows that are in time order: caret's `createTimeSlices`.

    Parameters
    ----------
    y : array-like
        The outcome. Only its length matters.
    initial_window : int
        The number of training rows in the first time slice.
    horizon : int, default 1
        The number of held-out rows that follow each time slice.
    fixed_window : bool, default True
        Keep all time slices of one length. Otherwise each starts at the first row.
    skip : int, default 0
        How many time slices to pass over between those that are used.

    Returns
    -------
    tuple[list of arrays, list of arrays]
        The training rows and the held-out rows of each slice, for `index` and `index_out`.

    Examples
    --------
    >>> import circumflex as cx
    >>> training, held_out = cx.create_time_slices(range(5), initial_window=3)
    >>> training[1].tolist(), held_out[1].tolist()
    ([1, 2, 3], [4])
    """
    horizon = whole_number(horizon, "horizon")
    width = whole_number(initial_window, "initial_window", 1, len(y) - horizon)
    ends = range(width, len(y) - horizon + 1, whole_number(skip, "skip", 0) + 1)
    return (
        [np.arange(end - width if fixed_window else 0, end) for end in ends],
        [np.arange(end, end + horizon) for end in ends],
    )
