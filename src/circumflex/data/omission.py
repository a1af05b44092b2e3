"""R's `na.omit`: which rows are complete, and the report of those that are not."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from circumflex.arrays import Ints
from circumflex.data.expressions import columns_of, parse_sides
from circumflex.data.formula import Formula
from circumflex.errors import InputError

_COLUMNS_NAMED = 8


@dataclass(frozen=True, eq=False)
class Omission:
    kept: Ints
    """The positions of the complete rows."""
    report: str
    weights: "pd.Series[Any] | None"
    """Of all the rows, as they were given."""


def model_frame(formula: Formula, frame: pd.DataFrame) -> list["pd.Series[Any]"]:
    """All that R looks at for gaps. That includes the `id` of "y ~ . - id"."""
    named = dict.fromkeys(columns_of(parse_sides(formula.text)[1]))
    removed = [frame[name] for name in named if name not in formula.columns]
    variables = [cells for _, cells in formula.variables(frame, is_training=True).items()]
    return [formula.outcome(frame), *variables, *removed]


def find_omission(
    columns: Iterable["pd.Series[Any]"], weights: "pd.Series[Any] | None"
) -> Omission | None:
    """None if no row has a gap."""
    gaps = [(str(cells.name), cells.isna().to_numpy()) for cells in columns]
    if weights is not None:
        gaps.append((str(weights.name or "weights"), weights.isna().to_numpy()))
    is_dropped = np.any([is_gap for _, is_gap in gaps], axis=0)
    if not is_dropped.any():
        return None
    counts = sorted(((name, is_gap.sum()) for name, is_gap in gaps), key=lambda each: -each[1])
    causes = [f"{name!r} ({count:,})" for name, count in counts if count]
    where = ", ".join(causes[:_COLUMNS_NAMED])
    if len(causes) > _COLUMNS_NAMED:
        where += f" and {len(causes) - _COLUMNS_NAMED:,} more"
    if is_dropped.all():
        raise InputError(
            f"na_action='omit' leaves no row: each has a missing value, in {where}. Drop the "
            "emptiest columns, or impute with pre_process='medianImpute'."
        )
    report = (
        f"na_action='omit' dropped {is_dropped.sum():,} of {len(is_dropped):,} rows, for missing "
        f"values in {where}."
    )
    return Omission(np.flatnonzero(~is_dropped), report, weights)
