"""Rows of totals or means below a table, known by their numbers.

In a few rows of small numbers the last can be the sum of the others by chance. So agreement is
weighed, in points of which each stands for a chance of about one in ten.
"""

import re

import numpy as np
from pyarrow import compute

from circumflex.arrays import Floats
from circumflex.data.files.lines import Grid
from circumflex.data.files.numbers import NO_VALUE
from circumflex.errors import InputError

_WORDS_FOR_TOTALS = re.compile(r"(?i)\b(totals?|sum|overall|all)\b")
_WORDS_FOR_MEANS = re.compile(r"(?i)\b(totals?|mean|average|overall|all)\b")
_FIRST_ROWS = 100
_LAST_ROWS = 5
_TELLING_COLUMNS = 20
_LARGEST = 1e100
_ENOUGH = 5
_FOR_A_LABEL = 2
_FOR_A_WORD = 2
_AGAINST_A_MISMATCH = 3


def require_no_summary(grid: Grid, numbers: list[Floats | None]) -> None:
    """`numbers` holds the values of each column, or None where it is text."""
    numeric = [values for values in numbers if values is not None]
    worded = [position for position, values in enumerate(numbers) if values is None]
    n_rows = len(grid.lines)
    if not numeric:
        return
    for row in range(n_rows - 1, max(1, n_rows - 1 - _LAST_ROWS), -1):
        labels = _new_labels(grid, worded, row)
        if labels is None:
            return
        values = np.array([each[row] for each in numeric])
        stands_out = bool(worded) or bool(np.isnan(values).any())
        as_totals, as_means = _agreement(values, numeric, row)
        if as_totals > 0 and any(map(_WORDS_FOR_TOTALS.search, labels)):
            as_totals += _FOR_A_WORD
        elif as_means > 0 and any(map(_WORDS_FOR_MEANS.search, labels)):
            as_means += _FOR_A_WORD
        if (as_totals + as_means + _FOR_A_LABEL if stands_out else as_totals) >= _ENOUGH:
            raise InputError(
                f"Line {grid.lines[row]} of {grid.path} is a summary, not data: its numbers are "
                "the totals or the means of the rows above. Remove it."
            )
        if not labels:
            return


def _new_labels(grid: Grid, worded: list[int], row: int) -> list[str] | None:
    """The words in a row, or None if one of them is a category that an earlier row has too."""
    cells = {each: grid.column(each, slice(row, row + 1))[0].as_py() for each in worded}
    labels = {each: cell for each, cell in cells.items() if cell.lower() not in NO_VALUE}
    for rows in (slice(min(row, _FIRST_ROWS)), slice(row)):
        if any(
            compute.index(grid.column(each, rows), labels[each]).as_py() >= 0 for each in labels
        ):
            return None
    return list(labels.values())


def _agreement(values: Floats, columns: list[Floats], row: int) -> tuple[float, float]:
    """The points that a row's values get as the totals, and as the means, of the rows above."""
    as_totals = 0.0
    as_means = 0.0
    n_mismatches = 0
    for position in np.flatnonzero(np.abs(values) < _LARGEST)[:_TELLING_COLUMNS]:
        value, above = values[position], columns[position][:row]
        above = above[np.abs(above) < _LARGEST]
        if not len(above):
            continue
        unit = _last_digit(value)
        total = above.sum()
        # A spreadsheet adds up the exact values, and then writes all of them rounded.
        finest = min(unit, *map(_last_digit, above[:10]))
        rounding = finest * np.sqrt(len(above)) if finest < 1 else 0
        if abs(value - total) <= rounding:
            if above.min() < 0 < above.max():  # Such a total can be as small as any one value.
                as_totals += np.log10(np.clip(above.std() / finest, 1, 100))
            else:
                as_totals += max(0, int(np.count_nonzero(above)) - 1)
        elif abs(value - total / len(above)) <= unit / 2 + rounding / len(above):
            # A gap is often filled with its column's mean, so one mean alone is never enough.
            as_means += np.log10(np.clip(above.std() / unit, 1, 100))
        elif not len(above) <= value <= len(above) + 1:  # A count of rows, or the row's number.
            n_mismatches += 1
        if n_mismatches > 2 and not as_totals:
            break
    return as_totals - _AGAINST_A_MISMATCH * n_mismatches, 0.0 if n_mismatches else as_means


def _last_digit(value: float) -> float:
    """The unit of a number's last decimal, or 1 for a whole number."""
    decimals = np.format_float_positional(value, 12, fractional=False).partition(".")[2]
    return float(10.0 ** -len(decimals))
