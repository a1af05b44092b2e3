"""Delimited text."""

import csv
import io
import math
import unicodedata
from collections.abc import Iterator
from pathlib import Path

import charset_normalizer
import numpy as np
import pandas as pd

from circumflex.data.files.lines import Line, first_lines, table_of, usual_width
from circumflex.data.files.packed import unpacked
from circumflex.data.files.spelling import Spelling
from circumflex.data.limits import require_size
from circumflex.errors import InputError

_SEPARATORS = ",;\t|"
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_BYTES_AT_ONCE = 2**20


def read(path: Path, spelling: Spelling) -> pd.DataFrame:
    content = unpacked(path)
    _require_small(content, path)
    # By its own measure of oddness, the library would turn down UTF-8 that holds a rare sign.
    readings = charset_normalizer.from_bytes(content, cp_isolation=_ENCODINGS, threshold=math.inf)
    decoded = max(readings, key=lambda each: "utf_8" in each.could_be_from_charset, default="\0")
    if "\0" in str(decoded):
        raise InputError(
            f"{path} is not a text file. Give it the ending of its format, such as .xlsx, or save "
            "the table as CSV in UTF-8."
        )
    text = io.StringIO(unicodedata.normalize("NFC", str(decoded)), newline="")
    present = [each for each in _SEPARATORS if each.encode() in content] or ","
    separator = (
        max(present, key=lambda each: _regularity(text, each)) if present[1:] else present[0]
    )
    return table_of(_lines(text, separator), path, spelling)


def _require_small(content: bytes, path: Path) -> None:
    """Judge the size from counts of bytes, which is much quicker than reading the cells."""
    codes = np.frombuffer(content, np.uint8)
    parts = [codes[i : i + _BYTES_AT_ONCE] for i in range(0, len(codes), _BYTES_AT_ONCE)]

    def count(mark: str) -> int:
        return sum(int(np.count_nonzero(part == ord(mark))) for part in parts)

    n_lines = count("\n") or count("\r") or 1
    # In a file with decimal commas, the commas separate nothing.
    widths = [count(mark) // n_lines for mark in _SEPARATORS]
    require_size(
        n_lines - 1, 1 + (max(widths[1:]) if 2 * max(widths[1:]) > widths[0] else widths[0]), path
    )


def _lines(text: io.StringIO, separator: str) -> Iterator[Line]:
    """The lines that hold anything, with their numbers."""
    text.seek(0)
    reader = csv.reader(text, delimiter=separator, skipinitialspace=True)
    number, last = 1, (0, [""])
    try:
        for row in reader:
            if any(map(str.strip, row)):
                yield (last := (number, row))
            number = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"Line {number} cannot be read ({error}); check its quotes.") from None
    _require_closed_quote(last[1][-1], last[0], text)


def _require_closed_quote(cell: str, number: int, text: io.StringIO) -> None:
    """A quote that is never closed swallows all later rows into one cell."""
    if "\n" in cell.strip() and text.getvalue().endswith(cell):
        raise InputError(f"Line {number} opens a quote that is never closed. Close or remove it.")


def _regularity(text: io.StringIO, separator: str) -> tuple[bool, int, int]:
    width, n_lines = usual_width(first_lines(_lines(text, separator)))
    return width > 1, n_lines, width
