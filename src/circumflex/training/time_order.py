"""Rows in time order: no estimate may come from a model that trained on later rows."""

import numpy as np

from circumflex.data.outcome import Outcome
from circumflex.errors import InputError, UndefinedError
from circumflex.resampling.control import Resampling
from circumflex.resampling.resamples import Resamples


def looks_forward(resamples: Resamples) -> bool:
    """Whether every resample holds out only rows that follow all its training rows."""
    return all(
        resamples.training_rows(i).max(initial=-1)
        < resamples.held_out[i].min(initial=resamples.n_rows)
        for i in range(len(resamples))
    )


def follows_time(result: object) -> bool:
    """Whether a result was scored on time slices, drawn by "timeslice" or listed by the user."""
    control = _control_of(result)
    if control is None:
        return False
    if not control.is_explicit:
        return control.method == "timeslice"
    resamples = result.evaluation.resamples  # type: ignore[attr-defined]
    return len(resamples) > 1 and looks_forward(resamples)


def _control_of(result: object) -> Resampling | None:
    return getattr(getattr(result, "call", None), "control", None)


def require_no_time_order(result: object, needed_by: str) -> None:
    if follows_time(result):
        raise UndefinedError(
            f"{needed_by} takes rows as exchangeable, and this analysis has them in time order. "
            "Use nested, whose outer folds respect time."
        )


def require_slices_outside(outer: Resampling, inner: Resampling | None, name: str) -> None:
    """Time slices within shuffled resamples would leave the reported estimate leaking."""
    is_shuffled = not outer.is_explicit and outer.method not in ("timeslice", "none")
    if inner is not None and inner.method == "timeslice" and is_shuffled:
        raise InputError(
            f"{name} has time slices, but the resamples around it are {outer.method!r}, which "
            "train on rows later than those they score. Give control= method='timeslice' too."
        )


def outer_slices(result: object, outcome: Outcome, n_folds: int) -> Resampling:
    """Growing windows whose held-out blocks are consecutive, equally long, and end with the data.

    The first window holds the analysis's own first slice and one block more. The number of folds
    is lowered until each block has both classes.
    """
    inner, n_rows = _control_of(result), len(outcome.codes)
    assert inner is not None
    n_spare = n_rows - (inner.initial_window or 0) - inner.horizon
    for count in range(min(n_folds, n_spare - 1), 0, -1):
        length = n_spare // (count + 1)
        first = n_rows - count * length
        blocks = outcome.codes[first:].reshape(count, length)
        if np.all(blocks.min(axis=1) < blocks.max(axis=1)):
            return Resampling(
                "timeslice",
                initial_window=first,
                horizon=length,
                fixed_window=False,
                skip=length - 1,
            )
    raise InputError(
        f"Outer folds must follow time, and the {n_spare:,} rows after the first time slice give "
        "none that holds both classes. Shorten initial_window, or pass your own slices as "
        "outer=TrainControl('timeslice', ...)."
    )
