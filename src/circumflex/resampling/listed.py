"""Resamples that the user lists by row position."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from circumflex.arrays import Ints
from circumflex.errors import InputError, warn
from circumflex.resampling import draws
from circumflex.resampling.resamples import Resamples, RowLists, numbered


def named_rows(given: Any, what: str) -> dict[str, Ints]:
    lists = list(given.values() if isinstance(given, Mapping) else given)
    names = map(str, given) if isinstance(given, Mapping) else numbered("Resample", len(lists))
    arrays = [np.asarray(rows) for rows in lists]
    if not arrays or any(a.ndim != 1 or not a.size or a.dtype.kind not in "iu" for a in arrays):
        raise InputError(f"{what} must hold a non-empty list of whole row positions per resample.")
    return {name: rows.astype(np.int64) for name, rows in zip(names, arrays, strict=True)}


def listed_resamples(
    index: dict[str, Ints] | None,
    index_out: dict[str, Ints] | None,
    n_rows: int,
    groups: Ints | None,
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
        if groups is not None and np.isin(groups[tested], groups[trained]).any():
            raise InputError(
                f"In {name}, a group has both training and held-out rows. Leave out index and "
                "index_out, or make them with group_k_fold."
            )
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
