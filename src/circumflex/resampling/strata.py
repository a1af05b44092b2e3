"""The groups within which caret's splitters sample."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from pandas.api import types

from circumflex.arrays import Floats, Ints
from circumflex.data.frames import as_series
from circumflex.data.labels import label_text
from circumflex.data.outcome import Outcome, require_complete, used_levels
from circumflex.errors import InputError, warn
from circumflex.rcompat.collation import collation_key
from circumflex.rcompat.summaries import even_steps, quantiles


@dataclass(frozen=True, eq=False)
class Strata:
    labels: list[str]
    codes: Ints

    def in_level_order(self) -> list[Ints]:
        return self._members(list(range(len(self.labels))))

    def in_label_order(self) -> list[Ints]:
        positions = range(len(self.labels))
        return self._members(sorted(positions, key=lambda i: collation_key(self.labels[i])))

    def _members(self, order: list[int]) -> list[Ints]:
        return [rows for code in order if len(rows := np.flatnonzero(self.codes == code))]


def read_strata(y: Any, n_breaks: int) -> Strata:
    """The classes of `y` or, if it is numeric, its bins between `n_breaks` quantiles."""
    values = as_series(y, "y")
    require_complete(values, "y")
    if len(values) < 2:
        raise InputError(f"Splitting needs at least 2 rows, not {len(values)}.")
    if types.is_numeric_dtype(values) and not types.is_bool_dtype(values):
        strata = _binned(values.to_numpy(np.float64), n_breaks)
        if len(strata.labels) == 1 and values.nunique() == 2:
            warn(
                "y is numeric, so it is cut at its quantiles as in caret, and its two values fall "
                "in one bin: the split is not stratified. Pass it as text, booleans or a "
                "categorical."
            )
        return strata
    levels, codes = used_levels(values)
    return Strata([label_text(level) for level in levels], codes)


def outcome_strata(outcome: Outcome, n_breaks: int) -> Strata:
    if outcome.levels:
        return Strata(outcome.level_texts, outcome.codes)
    return _binned(outcome.numbers, n_breaks)


def breaks_for_folds(n_rows: int, k: int) -> int:
    return min(max(n_rows // k, 2), 5)


def _binned(values: Floats, n_breaks: int) -> Strata:
    if not np.isfinite(values).all():
        raise InputError("y has infinite values, which cannot be binned. Replace them.")
    breaks = np.unique(quantiles(values, even_steps(0, 1, n_breaks)))
    if len(breaks) < 2:
        return Strata(["all"], np.zeros(len(values), np.int64))
    for digits in range(3, 13):
        printed = [f"{value + 0.0:.{digits}g}" for value in breaks]
        if len(set(printed)) == len(printed):
            break
    labels = [f"{'(' if i else '['}{printed[i]},{printed[i + 1]}]" for i in range(len(breaks) - 1)]
    return Strata(labels, np.maximum(np.searchsorted(breaks, values) - 1, 0))
