"""Paired comparisons match rows by position, so both sides must list the same subjects in order."""

from typing import Any

import numpy as np
import pandas as pd

from circumflex.data.dataset import Dataset
from circumflex.data.frames import require_same_rows


def require_same_order(
    one: "pd.Index[Any] | None", other: "pd.Index[Any] | None", names: str
) -> None:
    """Refuse row labels that contradict each other. None stands for rows without labels."""
    if one is not None and other is not None and len(one) == len(other):
        require_same_rows(pd.DataFrame(index=one), pd.DataFrame(index=other), names)


def _row_labels(data: Dataset) -> "pd.Index[Any] | None":
    if data.given is None:
        return None
    labels = data.given.frame.index
    return labels if data.given.rows is None else labels[data.given.rows]


def require_same_subjects(one: Dataset, other: Dataset, names: str) -> None:
    """Refuse two analyses whose frames were sorted differently."""
    if not np.array_equal(one.variables.values, other.variables.values, equal_nan=True):
        require_same_order(_row_labels(one), _row_labels(other), f"The data of {names}")
