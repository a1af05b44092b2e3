"""Read delimited text files as people save them."""

import csv
import io
import os
import re
import unicodedata
from collections import Counter
from itertools import islice
from pathlib import Path
from typing import Any

import charset_normalizer
import numpy as np
import pandas as pd

from circumflex.data.frames import as_frame
from circumflex.errors import InputError

_SEPARATORS = ",;\t|"
_TELLING_LINES = 1000
_MISSING = {"", ".", "na", "n/a", "nan", "null", "#n/a", "<na>"}
_TRUTH = {"true": True, "false": False}
_NUMBER = r"[-+]?(?:(?:\d+(?:{0}\d*)?|{0}\d+)(?:e[-+]?\d+)?|inf|infinity)"
_WITH_POINT = re.compile(_NUMBER.format(r"\."), re.IGNORECASE | re.ASCII)
_WITH_COMMA = re.compile(_NUMBER.format(","), re.IGNORECASE | re.ASCII)
_MAYBE_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")

Line = tuple[int, list[str]]


def read_table(path: str | os.PathLike[str]) -> pd.DataFrame:
    """Read a CSV or TSV file into a frame, with every number exactly as written.

    The separator, decimal commas, title lines, empty rows, padding and R's row names are
    recognised. Empty cells, `NA`, `N/A`, `NaN`, `NULL`, `#N/A` and `.` are missing; `None` is not.
    """
    text = _read_text(Path(path))
    separator = max(_SEPARATORS, key=lambda each: _regularity(_split(text, each, _TELLING_LINES)))
    names, rows = _header_and_rows(_split(text, separator), path)
    cells = list(zip(*rows, strict=True))
    for position, name in enumerate(names):
        if not name and position > 0 and any(cells[position]):
            raise InputError(f"Column {position + 1} of {path} has values but no name. Name it.")
    named = {position: name for position, name in enumerate(names) if name}
    decimal_comma = _uses_decimal_comma([cells[position] for position in named])
    frame = pd.DataFrame(
        {position: _typed(cells[position], name, decimal_comma) for position, name in named.items()}
    )
    return as_frame(frame.set_axis(list(named.values()), axis="columns"))


def _read_text(path: Path) -> str:
    try:
        content = path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    decoded = charset_normalizer.from_bytes(content, cp_isolation=["utf_8", "utf_16", "cp1252"])
    if not decoded:
        raise InputError(f"{path} is not a text file. Save the table as CSV in UTF-8.")
    return unicodedata.normalize("NFC", str(decoded.best()))


def _split(text: str, separator: str, limit: int | None = None) -> list[Line]:
    """The lines that hold anything, with their numbers."""
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    try:
        lines = ((reader.line_num, list(map(str.strip, row))) for row in reader)
        return list(islice((line for line in lines if any(line[1])), limit))
    except csv.Error as error:
        raise InputError(
            f"Line {reader.line_num} cannot be read ({error}); check its quotes."
        ) from None


def _usual_width(lines: list[Line]) -> tuple[int, int]:
    """The commonest number of cells in a line, and how many lines have it."""
    counts = Counter(len(row) for _, row in lines)
    return max(counts.items(), key=lambda item: item[::-1], default=(0, 0))


def _regularity(lines: list[Line]) -> tuple[bool, int, int]:
    width, n_lines = _usual_width(lines)
    return width > 1, n_lines, width


def _header_and_rows(lines: list[Line], path: object) -> tuple[list[str], list[list[str]]]:
    width, _ = _usual_width(lines)
    filled = max((sum(map(bool, row)) for _, row in lines), default=0)
    while lines and filled > 1 and _is_title(lines[0][1], width, filled):
        lines = lines[1:]
    if len(lines) < 2:
        raise InputError(f"{path} needs a line of column names and at least one row of data.")
    (_, names), body = lines[0], lines[1:]
    if all(len(row) == len(names) + 1 for _, row in body):
        # Either R's row names, which have no heading, or a separator that ends each row.
        names = ["", *names] if any(row[-1] for _, row in body) else [*names, ""]
    for number, row in body:
        if len(row) != len(names):
            raise InputError(
                f"Line {number} of {path} has {len(row)} cells, but there are {len(names)} column "
                "names. Remove notes from the file, and quote cells that hold the separator."
            )
    return names, [row for _, row in body]


def _is_title(row: list[str], width: int, filled: int) -> bool:
    return len(row) < width - 1 or sum(map(bool, row)) <= max(1, filled // 2 - 1)


def _uses_decimal_comma(columns: list[tuple[str, ...]]) -> bool:
    """Whether some cell can only be read with a decimal comma."""
    return any(
        "," in cell and _WITH_COMMA.fullmatch(cell) and not _MAYBE_GROUPED.fullmatch(cell)
        for cells in columns
        if "," in "".join(cells)
        for cell in cells
    )


def _typed(cells: tuple[str, ...], name: str, decimal_comma: bool) -> "pd.Series[Any]":
    values = [None if cell.lower() in _MISSING else cell for cell in cells]
    present = list(filter(None, dict.fromkeys(values)))
    if present and all(value.lower() in _TRUTH for value in present):
        truths = [None if value is None else _TRUTH[value.lower()] for value in values]
        return pd.Series(truths, dtype="boolean" if None in truths else bool)
    with_point = all(map(_WITH_POINT.fullmatch, present))
    if not with_point and not all(map(_WITH_COMMA.fullmatch, present)):
        return pd.Series(values)
    marked = [value for value in present if "." in value or "," in value]
    if marked and with_point == decimal_comma and all(map(_MAYBE_GROUPED.fullmatch, marked)):
        raise InputError(
            f"In column {name!r}, {marked[0]!r} could be a decimal or a number of thousands. "
            "Save the file with decimal points and without thousands separators."
        )
    if None not in values and all(v.lstrip("+-").isdigit() and len(v) < 19 for v in present):
        return pd.Series([int(cell) for cell in cells])
    return pd.Series([float(v.replace(",", ".")) if v else np.nan for v in values], dtype=float)
