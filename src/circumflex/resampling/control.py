"""The resampling options that train and rfe share, and the resamples that they stand for."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from circumflex.arrays import Ints
from circumflex.data.outcome import Outcome
from circumflex.errors import InputError, one_of, share, warn, whole_number
from circumflex.rcompat.stream import RStream
from circumflex.resampling import draws
from circumflex.resampling.resamples import Resamples, RowLists, numbered
from circumflex.resampling.strata import Strata

MAX_PAIRS = 5_000_000


@dataclass(frozen=True, eq=False)
class Resampling:
    """
    method: "boot", "cv", "repeatedcv", "LOOCV", "LGOCV", "lpocv", "tlpocv" or "none".
    number: folds (10) or resamples (25).
    repeats: rounds of "repeatedcv" (1).
    p: the training share of "LGOCV".
    index, index_out: your own training and held-out row positions, as a list or a dict with an
        entry per resample. If one is left out, it is the complement of the other.
    max_pairs: under "lpocv", use a seeded sample of at most this many pairs.
    """

    method: str = "boot"
    number: int | None = None
    repeats: int | None = None
    p: float = 0.75
    index: Any = field(default=None, repr=False)
    index_out: Any = field(default=None, repr=False)
    max_pairs: int | None = None

    def __post_init__(self) -> None:
        one_of(self.method, _SCHEMES, "resampling method")
        share(self.p, "p")
        if self.number is not None:
            whole_number(self.number, "number", 2 if self.method in ("cv", "repeatedcv") else 1)
        if self.n_repeats > 1 and self.method != "repeatedcv":
            raise InputError(f"repeats has no meaning for {self.method!r}; use 'repeatedcv'.")
        if self.max_pairs is not None:
            whole_number(self.max_pairs, "max_pairs", 1, MAX_PAIRS)
            if self.method != "lpocv":
                raise InputError(f"max_pairs has no meaning for {self.method!r}; use 'lpocv'.")
        if self.is_explicit and self.method in ("lpocv", "tlpocv", "none"):
            raise InputError(f"{self.method!r} takes no index or index_out; use method='cv'.")
        for name in ("index", "index_out"):
            if getattr(self, name) is not None:
                object.__setattr__(self, name, _named_rows(getattr(self, name), name))

    @property
    def is_explicit(self) -> bool:
        return self.index is not None or self.index_out is not None

    @property
    def count(self) -> int:
        return int(self.number or (10 if self.method in ("cv", "repeatedcv") else 25))

    @property
    def n_repeats(self) -> int:
        return 1 if self.repeats is None else whole_number(self.repeats, "repeats")

    @property
    def pools(self) -> bool:
        """Leave-one-out scores all its predictions together, not resample by resample."""
        return self.method == "LOOCV"

    def split(self, outcome: Outcome, stream: RStream) -> Resamples:
        if self.is_explicit:
            return _explicit(self.index, self.index_out, len(outcome.codes))
        return _SCHEMES[self.method](self, Strata(outcome.level_texts, outcome.codes), stream)

    def describe(self, n_resamples: int) -> str:
        if self.is_explicit:
            return f"{n_resamples:,} given resamples"
        return {
            "boot": f"{n_resamples:,} bootstrap resamples",
            "cv": f"{n_resamples:,}-fold cross-validation",
            "repeatedcv": f"{self.n_repeats} rounds of cross-validation, {n_resamples:,} folds",
            "LOOCV": "leave-one-out cross-validation, predictions pooled",
            "LGOCV": f"{n_resamples:,} random splits that train on {self.p:.0%}",
            "lpocv": f"leave-pair-out cross-validation, {n_resamples:,} pairs",
            "tlpocv": f"tournament leave-pair-out, {n_resamples:,} pairs of any classes",
            "none": "none",
        }[self.method]


def _from_training(training: list[Ints], n_rows: int) -> Resamples:
    held_out = [draws.complement(rows, n_rows) for rows in training]
    if not any(map(len, held_out)):
        raise InputError("No resample holds out any row. Lower p, or use more rows.")
    return Resamples(n_rows, RowLists.pack(held_out), RowLists.pack(training))


def _bootstrap(options: Resampling, strata: Strata, stream: RStream) -> Resamples:
    n_rows = len(strata.codes)
    return _from_training([draws.bootstrap(n_rows, stream) for _ in range(options.count)], n_rows)


def _random_splits(options: Resampling, strata: Strata, stream: RStream) -> Resamples:
    training = [draws.partition(strata, options.p, stream) for _ in range(options.count)]
    return _from_training(training, len(strata.codes))


def _folds(options: Resampling, strata: Strata, stream: RStream) -> Resamples:
    held_out = RowLists.pack(draws.folds(strata, options.count, stream))
    return Resamples(len(strata.codes), held_out, prefix="Fold")


def _repeated_folds(options: Resampling, strata: Strata, stream: RStream) -> Resamples:
    held_out: dict[str, Ints] = {}
    for repeat in numbered("Rep", options.n_repeats):
        folds = draws.folds(strata, options.count, stream)
        names = [f"{name}.{repeat}" for name in numbered("Fold", len(folds))]
        held_out |= zip(names, folds, strict=True)
    return Resamples(len(strata.codes), RowLists.pack([*held_out.values()]), None, tuple(held_out))


def _single_rows(options: Resampling, strata: Strata, stream: RStream) -> Resamples:
    n_rows = len(strata.codes)
    return Resamples(n_rows, RowLists.of_matrix(np.arange(n_rows)[:, None]), prefix="Fold")


def _pairs(options: Resampling, strata: Strata, stream: RStream) -> Resamples:
    events = np.flatnonzero(strata.codes == 0)
    others = np.flatnonzero(strata.codes != 0)
    if min(len(events), len(others)) < 2:
        raise InputError(
            f"Leave-pair-out needs two rows of each class, but there are {len(events)} events "
            f"and {len(others)} non-events."
        )
    n_pairs = len(events) * len(others)
    if options.max_pairs is not None and options.max_pairs < n_pairs:
        chosen: Ints = np.sort(stream.sample(n_pairs, options.max_pairs))
    else:
        chosen = np.arange(_within_limit(n_pairs, "Set max_pairs, or use method='repeatedcv'."))
    pairs = np.column_stack([events[chosen // len(others)], others[chosen % len(others)]])
    return Resamples(len(strata.codes), RowLists.of_matrix(pairs), prefix="Pair")


def _all_pairs(options: Resampling, strata: Strata, stream: RStream) -> Resamples:
    n_rows = len(strata.codes)
    _within_limit(n_rows * (n_rows - 1) // 2, "With this many rows, use the scores of nested.")
    pairs = np.column_stack(np.triu_indices(n_rows, 1))
    return Resamples(n_rows, RowLists.of_matrix(pairs), prefix="Pair")


def _within_limit(n_pairs: int, way_out: str) -> int:
    if n_pairs > MAX_PAIRS:
        raise InputError(f"{n_pairs:,} pairs are more than the limit of {MAX_PAIRS:,}. {way_out}")
    return n_pairs


def _no_resamples(options: Resampling, strata: Strata, stream: RStream) -> Resamples:
    return Resamples(len(strata.codes), RowLists.pack([]))


_SCHEMES: dict[str, Callable[[Resampling, Strata, RStream], Resamples]] = {
    "boot": _bootstrap,
    "cv": _folds,
    "repeatedcv": _repeated_folds,
    "LOOCV": _single_rows,
    "LGOCV": _random_splits,
    "lpocv": _pairs,
    "tlpocv": _all_pairs,
    "none": _no_resamples,
}


def _named_rows(given: Any, what: str) -> dict[str, Ints]:
    lists = list(given.values() if isinstance(given, Mapping) else given)
    names = map(str, given) if isinstance(given, Mapping) else numbered("Resample", len(lists))
    arrays = [np.asarray(rows) for rows in lists]
    if not arrays or any(a.ndim != 1 or not a.size or a.dtype.kind not in "iu" for a in arrays):
        raise InputError(f"{what} must hold a non-empty list of whole row positions per resample.")
    return {name: rows.astype(np.int64) for name, rows in zip(names, arrays, strict=True)}


def _explicit(
    index: dict[str, Ints] | None, index_out: dict[str, Ints] | None, n_rows: int
) -> Resamples:
    for name, rows in [*(index or {}).items(), *(index_out or {}).items()]:
        if rows.min() < 0 or rows.max() >= n_rows:
            raise InputError(
                f"{name} has positions from {rows.min()} to {rows.max()}, but they must lie from "
                f"0 to {n_rows - 1}. Subtract 1 from R's row numbers."
            )
    names = tuple(index or index_out or ())
    training = list((index or {}).values())
    held_out = list((index_out or {}).values())
    training = training or [draws.complement(rows, n_rows) for rows in held_out]
    held_out = held_out or [draws.complement(rows, n_rows) for rows in training]
    if len(training) != len(held_out):
        raise InputError(f"index has {len(training)} resamples but index_out has {len(held_out)}.")
    for name, trained, tested in zip(names, training, held_out, strict=True):
        _require_apart(name, trained, tested)
    if index_out is None and sum(map(len, training)) < 0.4 * sum(map(len, held_out)):
        warn(
            "index lists training rows, and these resamples train on far fewer rows than they "
            "hold out. With create_folds, pass return_train=True."
        )
    return Resamples(n_rows, RowLists.pack(held_out), RowLists.pack(training), names)


def _require_apart(name: str, training: Ints, held_out: Ints) -> None:
    if not len(training) or not len(held_out):
        raise InputError(f"{name} needs both training rows and held-out rows.")
    if len(np.unique(held_out)) < len(held_out):
        raise InputError(f"{name} holds out a row twice. List each held-out row once.")
    shared = np.intersect1d(training, held_out)
    if len(shared):
        raise InputError(
            f"In {name}, training and held-out rows overlap in {len(shared)} rows, first at "
            f"position {shared[0]}. Leave out index to train on the other rows."
        )
