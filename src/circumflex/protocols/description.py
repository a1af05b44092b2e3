"""Variables by class, as the first table of a study shows them."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from circumflex.arrays import Bools, Floats
from circumflex.data.dataset import Dataset
from circumflex.data.labels import label_text
from circumflex.data.table import Column
from circumflex.preprocess.steps import is_continuous

_COLUMNS = [
    f"{side}_{figure}"
    for figures in (("mean", "sd"), ("n", "percent"))
    for side in ("non_event", "event")
    for figure in figures
]


def _variables(data: Dataset) -> Iterator[tuple[Column, Floats, Bools, bool]]:
    """Each column, with its values and their classes where it has any."""
    table = data.predictors
    for column, values in zip(table.columns, table.values, strict=True):
        yield (
            column,
            values[~np.isnan(values)],
            data.outcome.is_event[~np.isnan(values)],
            not column.levels and is_continuous(values),
        )


def _rows(
    column: Column, values: Floats, is_event: Bools, continuous: bool
) -> Iterator[dict[str, Any]]:
    sides = {"non_event": pd.Series(values[~is_event]), "event": pd.Series(values[is_event])}
    if continuous:
        yield {f"{side}_mean": some.mean() for side, some in sides.items()} | {
            f"{side}_sd": some.std() for side, some in sides.items()
        }
        return
    for value in np.unique(values).tolist():
        row: dict[str, Any] = {
            "level": column.levels[int(value)] if column.levels else label_text(value)
        }
        for side, some in sides.items():
            row |= {
                f"{side}_n": int((some == value).sum()),
                f"{side}_percent": 100 * (some == value).mean(),
            }
        yield row


def describe(data: Dataset) -> pd.DataFrame:
    """A row for each continuous variable, and for each level of the others."""
    rows = [
        {"variable": variable[0].name} | row
        for variable in _variables(data)
        for row in _rows(*variable)
    ]
    table = pd.DataFrame(rows, columns=["variable", "level", *_COLUMNS])
    return table.astype({"non_event_n": "Int64", "event_n": "Int64"})


def p_values(data: Dataset) -> dict[str, float]:
    """Between the classes: Student's t test, or Pearson's chi-squared without a correction."""
    from scipy import stats

    found = {}
    for column, values, is_event, continuous in _variables(data):
        if min(is_event.sum(), (~is_event).sum(), len(np.unique(values))) < 2:
            found[column.name] = np.nan
        elif continuous:
            found[column.name] = float(stats.ttest_ind(values[is_event], values[~is_event]).pvalue)
        else:
            found[column.name] = float(
                stats.chi2_contingency(pd.crosstab(values, is_event), correction=False).pvalue
            )
    return found
