"""Numbers and small tables, laid out as R prints them."""

import math
from collections.abc import Iterable, Sequence

import pandas as pd

DIGITS = 7
WIDTH = 80


def signif(value: float, digits: int = DIGITS) -> float:
    """As in R, the value is scaled first, which decides what looks like a tie."""
    written = f"{value:.{digits - 1}e}"
    if not 1e-200 < abs(value) < 10.0**digits:
        return float(written)
    scale = 10.0 ** (digits - 1 - math.floor(math.log10(abs(value))))
    return round(value * scale) / scale


def _digits_and_exponent(value: float, digits: int) -> tuple[int, int]:
    """The fewest significant digits that show the value as well as `digits` would."""
    mantissa, exponent = f"{abs(value):.{digits - 1}e}".split("e")
    return max(len(mantissa.replace(".", "").rstrip("0")), 1), int(exponent)


def format_numbers(values: Iterable[float], digits: int = DIGITS) -> list[str]:
    """R's `format`: one width and one number of decimals, in the shorter of the two notations."""
    numbers = [float(value) + 0.0 for value in values]
    finite = [value for value in numbers if math.isfinite(value)] or [0.0]
    needs = [_digits_and_exponent(value, digits) for value in finite]
    fixed = f".{max(0, *(n_digits - exponent - 1 for n_digits, exponent in needs))}f"
    scientific = f".{max(n_digits for n_digits, _ in needs) - 1}e"
    style = min(fixed, scientific, key=lambda each: max(len(format(n, each)) for n in finite))
    words = {"nan": "NaN", "inf": "Inf", "-inf": "-Inf"}
    texts = [words.get(str(value)) or format(value, style) for value in numbers]
    width = max(map(len, texts), default=0)
    return [text.rjust(width) for text in texts]


def format_number(value: float, digits: int = DIGITS) -> str:
    return format_numbers([value], digits)[0]


def padded(texts: Sequence[str]) -> list[str]:
    """R's `format` of text: spaces on the right, to one width."""
    width = max(map(len, texts), default=0)
    return [text.ljust(width) for text in texts]


def named_numbers(values: "pd.Series[float]", digits: int = DIGITS) -> str:
    """R's print of a named vector: each name above its value."""
    names, texts = list(map(str, values.index)), format_numbers(values, digits)
    width = max(map(len, names + texts), default=0)
    step = max(WIDTH // (width + 1), 1)
    return "\n".join(
        "".join(f"{cell:>{width}} " for cell in row[start : start + step])
        for start in range(0, len(names), step)
        for row in (names, texts)
    )


def number_table(table: pd.DataFrame, digits: int = DIGITS) -> str:
    """R's print of a matrix, in which each column has its own format."""
    lines = padded(["", *map(str, table.index)])
    for name in table.columns:
        cells = [str(name), *format_numbers(table[name], digits)]
        width = max(map(len, cells))
        lines = [f"{line} {cell:>{width}}" for line, cell in zip(lines, cells, strict=True)]
    return "\n".join(lines)
