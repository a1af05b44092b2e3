"""The pieces that several printed models share."""

import math

import numpy as np
import pandas as pd

from circumflex.models.contract import Described
from circumflex.rcompat.formatting import format_numbers, named_numbers, number_table, padded

DIGITS = 4
"""R prints a model with three digits fewer than other numbers."""
_STARS = ((0.001, "***"), (0.01, "**"), (0.05, "*"), (0.1, "."))
_LEGEND = "---\nSignif. codes:  0 '***' 0.001 '**' 0.01 '*' 0.05 '.' 0.1 ' ' 1"
_EPSILON = 2.0**-52


def column_names(model: Described) -> list[str]:
    return [column.name for column in model.columns]


def coefficients_of(model: Described) -> pd.DataFrame:
    assert model.coefficients is not None
    return model.coefficients


def heading(model: Described) -> str:
    """Unlike R's, it says what a classifier's coefficients measure."""
    if not model.outcome.levels:
        return "Coefficients:"
    return f"Coefficients ({coefficients_of(model).columns.name}):"


def estimates_text(table: pd.DataFrame, digits: int = DIGITS) -> str:
    """A row of estimates, or a row for each class."""
    estimates = table["estimate"]
    if estimates.index.nlevels == 1:
        return named_numbers(estimates, digits).replace("NaN", " NA")
    classes = estimates.index.unique(0)
    terms = estimates.index.get_level_values(1)[: len(estimates) // len(classes)]
    wide = pd.DataFrame(estimates.to_numpy().reshape(len(classes), -1), classes, terms)
    return number_table(wide, digits)


def p_value_texts(values: list[float], digits: int) -> list[str]:
    """Small values and the others each get their own format, as in R."""
    floor = "< 2e-16" if digits < DIGITS else "< 2.2e-16"
    texts = {i: floor if value < _EPSILON else "NA" for i, value in enumerate(values)}
    for low, high in ((_EPSILON, 0.001), (0.001, math.inf)):
        group = {i: value for i, value in enumerate(values) if low <= value < high}
        texts.update(zip(group, format_numbers(group.values(), digits), strict=True))
    return list(texts.values())


def tests_text(table: pd.DataFrame, letter: str) -> str:
    """R's table of estimates, errors and tests. `letter` names the statistic."""
    both = table[["estimate", "std_error"]].to_numpy().T.ravel()
    sizes = abs(both[np.isfinite(both) & (both != 0)])
    decimals = max(1, DIGITS - 1 - math.floor(math.log10(sizes.min()))) if len(sizes) else 1
    texts = format_numbers(both.round(decimals), DIGITS)
    p_values = table["p_value"].tolist()
    columns = {
        "Estimate": texts[: len(table)],
        "Std. Error": texts[len(table) :],
        f"{letter} value": format_numbers(table["statistic"].round(DIGITS - 1), DIGITS),
        f"Pr(>|{letter}|)": p_value_texts(p_values, DIGITS - 1),
    }
    lines = padded(["", *map(str, table.index)])
    for name, column in columns.items():
        cells = [name, *(text.replace("NaN", " NA") for text in column)]
        width = max(map(len, cells))
        lines = [f"{line} {cell:>{width}}" for line, cell in zip(lines, cells, strict=True)]
    stars = [next((mark for limit, mark in _STARS if p < limit), "") for p in p_values]
    lines = [f"{line} {mark}".rstrip() for line, mark in zip(lines, ["", *stars], strict=True)]
    if any(stars):
        lines.append(_LEGEND)
    return "\n".join(lines)


def paragraphs(*texts: str) -> str:
    """Those that are empty are left out."""
    return "\n\n".join(filter(None, texts))
