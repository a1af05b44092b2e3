"""Rows in time order: no estimate may come from a model that trained on later rows."""

import numpy as np

from circumflex.data.outcome import Outcome
from circumflex.errors import InputError, UndefinedError
from circumflex.resampling.control import Resampling
from circumflex.training.resampled import ResampledFit


def follows_time(result: object) -> bool:
    """Whether a result was scored on time slices, drawn by "timeslice" or listed by the user."""
    if not isinstance(result, ResampledFit):
        return False
    control = result.call.control
    resamples = result.evaluation.resamples
    if control.is_explicit:
        return len(resamples) > 1 and resamples.look_forward
    return control.scheme.keeps_order and control.scheme.resamples


def require_no_time_order(result: object, needed_by: str) -> None:
    if follows_time(result):
        raise UndefinedError(
            f"{needed_by} takes rows as exchangeable, and this analysis has them in time order. "
            "Use nested, whose outer folds respect time."
        )


def outer_slices(inner: Resampling, outcome: Outcome, n_folds: int) -> Resampling:
    """Growing windows whose held-out blocks are consecutive, equally long, and end with the data.

    The first window holds the analysis's own first slice and one block more. The number of folds
    is lowered until each block has both classes.
    """
    n_rows = len(outcome.codes)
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
