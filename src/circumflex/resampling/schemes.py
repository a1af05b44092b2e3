"""The resamples that each method of `TrainControl` stands for, by row and by group."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from circumflex.arrays import Ints
from circumflex.data.dataset import Dataset
from circumflex.errors import InputError
from circumflex.rcompat.stream import RStream
from circumflex.resampling import draws
from circumflex.resampling.resamples import Resamples, RowLists, numbered
from circumflex.resampling.splitters import create_time_slices
from circumflex.resampling.strata import breaks_for_folds, outcome_strata

MAX_PAIRS = 5_000_000
MAX_LISTED_ROWS = 200_000_000


class Request(NamedTuple):
    """The data, and the options of a `Resampling` with their defaults filled in."""

    data: Dataset
    number: int
    n_repeats: int
    p: float
    max_pairs: int | None
    slices: tuple[int, int, bool, int]

    @property
    def groups(self) -> Ints:
        assert self.data.groups is not None
        return self.data.groups

    @property
    def n_groups(self) -> int:
        return int(self.groups.max()) + 1


Draw = Callable[[Request, RStream], Resamples]


@dataclass(frozen=True)
class Scheme:
    """A way of resampling, and all that it implies for the rest of an analysis."""

    words: str
    by_row: Draw
    by_group: Draw | None = None
    options: tuple[str, ...] = ()
    """Which of number, repeats, p, max_pairs and initial_window it reads."""
    makes_folds: bool = False
    """`number` counts the folds of a partition, and not samples."""
    pools: bool = False
    """All held-out predictions are scored together, and not resample by resample."""
    holds_out_pairs: bool = False
    """Each resample holds out one event and one non-event."""
    keeps_order: bool = False
    """No row is shuffled, and none is predicted from later ones."""
    needs_apparent_fit: bool = False
    """The estimate mixes in the score of a fit to all rows, on those rows."""
    is_out_of_bag: bool = False
    resamples: bool = True
    takes_index: bool = True
    """Users may list the resamples themselves."""

    @property
    def scores_held_out_rows(self) -> bool:
        """Its estimate rests on rows that the fits never saw, and on nothing else."""
        return self.resamples and not (self.is_out_of_bag or self.needs_apparent_fit)


def require_few_listed(n_resamples: int, n_rows: int) -> None:
    if n_resamples * n_rows > MAX_LISTED_ROWS:
        raise InputError(
            f"{n_resamples:,} resamples x {n_rows:,} rows are more than the limit of "
            f"{MAX_LISTED_ROWS:,}. Lower number or repeats; under 'lpocv', set max_pairs."
        )


def _from_training(training: list[Ints], n_rows: int) -> Resamples:
    held_out = [draws.complement(rows, n_rows) for rows in training]
    if not any(map(len, held_out)):
        raise InputError("No resample holds out any row. Lower p, or use more rows.")
    return Resamples(n_rows, RowLists.pack(held_out), RowLists.pack(training))


def _bootstrap(request: Request, stream: RStream) -> Resamples:
    n_rows = request.data.n_rows
    return _from_training([draws.bootstrap(n_rows, stream) for _ in range(request.number)], n_rows)


def _from_sampled_groups(request: Request, samples: list[Ints]) -> Resamples:
    rows = np.arange(request.data.n_rows)
    times = [np.bincount(sample, minlength=request.n_groups)[request.groups] for sample in samples]
    return _from_training([rows.repeat(each) for each in times], len(rows))


def _bootstrap_of_groups(request: Request, stream: RStream) -> Resamples:
    samples = [draws.bootstrap(request.n_groups, stream) for _ in range(request.number)]
    return _from_sampled_groups(request, samples)


def _random_splits(request: Request, stream: RStream) -> Resamples:
    strata = outcome_strata(request.data.outcome, max(min(5, request.data.n_rows), 2))
    training = [draws.partition(strata, request.p, stream) for _ in range(request.number)]
    return _from_training(training, request.data.n_rows)


def _random_splits_of_groups(request: Request, stream: RStream) -> Resamples:
    size = math.ceil(request.n_groups * request.p)
    samples = [stream.sample(request.n_groups, size) for _ in range(request.number)]
    return _from_sampled_groups(request, samples)


def _fold_rows(request: Request, stream: RStream) -> list[Ints]:
    data, k = request.data, request.number
    if data.groups is None:
        strata = outcome_strata(data.outcome, breaks_for_folds(data.n_rows, k))
        return draws.folds(strata, k, stream)
    if k > request.n_groups:
        raise InputError(f"{k} folds need as many groups, not {request.n_groups}. Lower number.")
    training = draws.rows_outside(data.groups, draws.group_folds(request.n_groups, k, stream))
    return [draws.complement(rows, data.n_rows) for rows in training]


def _folds(request: Request, stream: RStream) -> Resamples:
    return Resamples(request.data.n_rows, RowLists.pack(_fold_rows(request, stream)), prefix="Fold")


def _repeated_folds(request: Request, stream: RStream) -> Resamples:
    held_out: dict[str, Ints] = {}
    for repeat in numbered("Rep", request.n_repeats):
        folds = _fold_rows(request, stream)
        names = [f"{name}.{repeat}" for name in numbered("Fold", len(folds))]
        held_out |= zip(names, folds, strict=True)
    return Resamples(
        request.data.n_rows, RowLists.pack([*held_out.values()]), None, tuple(held_out)
    )


def _single_rows(request: Request, stream: RStream) -> Resamples:
    n_rows = request.data.n_rows
    return Resamples(n_rows, RowLists.of_matrix(np.arange(n_rows)[:, None]), prefix="Fold")


def _single_groups(request: Request, stream: RStream) -> Resamples:
    if request.n_groups < 2:
        raise InputError("All rows are in one group, so none is left to train on.")
    held_out = RowLists.pack(draws.rows_by_fold(request.groups))
    return Resamples(request.data.n_rows, held_out, prefix="Fold")


def _pairs(request: Request, stream: RStream) -> Resamples:
    outcome = request.data.outcome
    outcome.require_two_classes("Leave-pair-out")
    events = np.flatnonzero(outcome.is_event)
    others = np.flatnonzero(~outcome.is_event)
    if min(len(events), len(others)) < 2:
        raise InputError(
            f"Leave-pair-out needs two rows of each class, but there are {len(events)} events "
            f"and {len(others)} non-events."
        )
    n_pairs = len(events) * len(others)
    if request.max_pairs is not None and request.max_pairs < n_pairs:
        chosen = draws.even_pairs(len(events), len(others), request.max_pairs, stream)
    else:
        chosen = np.arange(_within_limit(n_pairs, "Set max_pairs, or use method='repeatedcv'."))
    pairs = np.column_stack([events[chosen // len(others)], others[chosen % len(others)]])
    return Resamples(request.data.n_rows, RowLists.of_matrix(pairs), prefix="Pair")


def _pairs_apart_from_their_groups(request: Request, stream: RStream) -> Resamples:
    """The same pairs, each trained without any row of its two groups."""
    resamples = _pairs(request, stream)
    groups = request.groups
    if request.n_groups < 3:
        raise InputError(f"Grouped pairs need at least 3 groups, not {request.n_groups}.")
    require_few_listed(len(resamples), len(groups))
    first, second = groups[resamples.held_out.rows].reshape(-1, 2).T
    trains = (groups != first[:, None]) & (groups != second[:, None])
    rows = np.flatnonzero(trains) % len(groups)
    return replace(resamples, training=RowLists(rows, np.append(0, trains.sum(axis=1).cumsum())))


def _all_pairs(request: Request, stream: RStream) -> Resamples:
    n_rows = request.data.n_rows
    request.data.outcome.require_two_classes("A tournament")
    _within_limit(n_rows * (n_rows - 1) // 2, "With this many rows, use the scores of nested.")
    pairs = np.column_stack(np.triu_indices(n_rows, 1))
    return Resamples(n_rows, RowLists.of_matrix(pairs), prefix="Pair")


def _within_limit(n_pairs: int, way_out: str) -> int:
    if n_pairs > MAX_PAIRS:
        raise InputError(f"{n_pairs:,} pairs are more than the limit of {MAX_PAIRS:,}. {way_out}")
    return n_pairs


def _time_slices(request: Request, stream: RStream) -> Resamples:
    training, held_out = create_time_slices(range(request.data.n_rows), *request.slices)
    width = len(str(held_out[-1][0]))
    names = tuple(f"Training{rows[0]:0{width}}" for rows in held_out)
    return Resamples(request.data.n_rows, RowLists.pack(held_out), RowLists.pack(training), names)


def _out_of_bag(request: Request, stream: RStream) -> Resamples:
    return Resamples.of_all_rows(request.data.n_rows)


def _no_resamples(request: Request, stream: RStream) -> Resamples:
    return Resamples(request.data.n_rows, RowLists.pack([]))


_BOOTSTRAP = Scheme("{n:,} bootstrap resamples", _bootstrap, _bootstrap_of_groups, ("number",))
SCHEMES = {
    "boot": _BOOTSTRAP,
    "boot632": replace(
        _BOOTSTRAP, words="{n:,} bootstrap resamples, .632 rule", needs_apparent_fit=True
    ),
    "cv": Scheme("{n:,}-fold cross-validation", _folds, _folds, ("number",), makes_folds=True),
    "repeatedcv": Scheme(
        "{count:,}-fold cross-validation, repeated {rounds}",
        _repeated_folds,
        _repeated_folds,
        ("number", "repeats"),
        makes_folds=True,
    ),
    "LOOCV": Scheme(
        "leave-one-out cross-validation, predictions pooled",
        _single_rows,
        _single_groups,
        pools=True,
    ),
    "LGOCV": Scheme(
        "{n:,} random splits that train on {p:.0%}",
        _random_splits,
        _random_splits_of_groups,
        ("number", "p"),
    ),
    "lpocv": Scheme(
        "leave-pair-out cross-validation, {n:,} pairs",
        _pairs,
        _pairs_apart_from_their_groups,
        ("max_pairs",),
        holds_out_pairs=True,
        takes_index=False,
    ),
    "tlpocv": Scheme(
        "tournament leave-pair-out, {n:,} pairs of any classes", _all_pairs, takes_index=False
    ),
    "timeslice": Scheme(
        "{n:,} time slices", _time_slices, options=("initial_window",), keeps_order=True
    ),
    "oob": Scheme(
        "out-of-bag predictions", _out_of_bag, pools=True, is_out_of_bag=True, takes_index=False
    ),
    "none": Scheme(
        "none", _no_resamples, _no_resamples, keeps_order=True, resamples=False, takes_index=False
    ),
}
