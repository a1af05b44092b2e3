"""Delimited text. Arrow reads a regular file; any other is gone through line by line."""

import csv
import io
import math
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import replace
from itertools import tee
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import compute
from pyarrow import csv as arrow_csv

from circumflex.data.files import lines
from circumflex.data.files.lines import Grid, Line
from circumflex.data.files.packed import unpacked
from circumflex.data.limits import MAX_CELLS, require_size
from circumflex.errors import InputError

_SEPARATORS = ",;\t|"
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_BYTES_AT_ONCE = 2**20


def read(path: Path) -> Grid:
    content = unpacked(path)
    _require_small(content, path)
    content = _as_utf_8(content, path)
    separator, first_lines = _separator(content)
    header = lines.find_header(first_lines, path)
    table = _regular_table(content, separator, header)
    if table is None:
        grid = lines.grid_of_lines(_lines(content, separator), header, path)
    else:
        grid = lines.grid_of_columns(table, header, path)
    return replace(grid, separator=separator)


def _require_small(content: bytes, path: Path) -> None:
    """Judge the size from counts of bytes, which is much quicker than reading the cells."""
    codes = np.frombuffer(content, np.uint8)
    parts = [codes[i : i + _BYTES_AT_ONCE] for i in range(0, len(codes), _BYTES_AT_ONCE)]

    def count(mark: str) -> int:
        return sum(int(np.count_nonzero(part == ord(mark))) for part in parts)

    n_lines = count("\n") or count("\r") or 1
    if len(content) <= MAX_CELLS:
        require_size(n_lines - 1, 1, path)
        return
    # In a file with decimal commas, the commas separate nothing.
    widths = [count(mark) // n_lines for mark in _SEPARATORS]
    require_size(
        n_lines - 1, 1 + (max(widths[1:]) if 2 * max(widths[1:]) > widths[0] else widths[0]), path
    )


def _as_utf_8(content: bytes, path: Path) -> bytes:
    if content.isascii() and b"\0" not in content:
        return content
    import charset_normalizer  # Only here, since importing it would slow each small command.

    # By its own measure of oddness, the library would turn down UTF-8 that holds a rare sign.
    readings = charset_normalizer.from_bytes(content, cp_isolation=_ENCODINGS, threshold=math.inf)
    decoded = max(readings, key=lambda each: "utf_8" in each.could_be_from_charset, default="\0")
    if "\0" in str(decoded):
        raise InputError(
            f"{path} is not a text file. Give it the ending of its format, such as .xlsx, or save "
            "the table as CSV in UTF-8."
        )
    return unicodedata.normalize("NFC", str(decoded)).encode()


def _separator(content: bytes) -> tuple[str, list[Line]]:
    """The separator that splits the first lines most evenly, and those lines."""
    splits = {}
    faults = []
    for separator in [each for each in _SEPARATORS if each.encode() in content] or ";":
        try:
            splits[separator] = lines.first_lines(_lines(content, separator))
        except InputError as fault:
            faults.append(fault)

    def evenness(separator: str) -> tuple[bool, int, int]:
        width, n_lines = lines.usual_width(splits[separator])
        return width > 1, n_lines, width

    best = max(splits, key=evenness, default=None)
    if best is None or (faults and not evenness(best)[0]):
        raise faults[0]
    if best == "," and _is_one_column_with_decimal_commas(content, splits[best]):
        return ";", lines.first_lines(_lines(content, ";"))
    return best, splits[best]


def _is_one_column_with_decimal_commas(content: bytes, first_lines: list[Line]) -> bool:
    """`1,5` under one name is a number, unless what comes before the commas counts the rows."""
    if len(first_lines[0][1]) > 1 or not re.match(rb"[^\n]*\n(?:-?\d+(?:,\d+)?|NA)\r?\n", content):
        return False
    starts = [row[0] for _, row in first_lines[1:]]
    return starts != [str(count) for count in range(len(starts))]


def _regular_table(content: bytes, separator: str, header: Line) -> pa.Table | None:
    """The cells, if every line is one whole row and quotes enclose only whole cells."""
    if b'"' in content:
        cell = rf'(?:"(?:[^"\r\n]|"")*"|[^"\r\n{separator}]*)'
        pattern = rf"\A{cell}(?:[\r\n{separator}]{cell})*\z"
        if not compute.match_substring_regex(pa.scalar(content), pattern).as_py():
            return None
    names = [str(position) for position in range(len(header[1]))]
    try:
        return arrow_csv.read_csv(
            pa.BufferReader(content),
            arrow_csv.ReadOptions(
                use_threads=False, block_size=len(content), skip_rows=header[0], column_names=names
            ),
            arrow_csv.ParseOptions(delimiter=separator, ignore_empty_lines=False),
            arrow_csv.ConvertOptions(
                check_utf8=False,
                column_types=dict.fromkeys(names, pa.string()),
                null_values=[""],
                strings_can_be_null=True,
            ),
        )
    except pa.ArrowInvalid:
        return None


def _lines(content: bytes, separator: str) -> Iterator[Line]:
    """Each row, with the number of the line on which it starts."""
    source, copy = tee(io.TextIOWrapper(io.BytesIO(content), "utf-8", newline=""))
    reader = csv.reader(source, delimiter=separator, skipinitialspace=True)
    number = 1
    try:
        for row in reader:
            written = [next(copy) for _ in range(number, reader.line_num + 1)]
            if len(written) > 1:
                _require_no_swallowed_rows(written, separator)
            yield number, row
            number += len(written)
    except csv.Error:
        raise InputError(
            f"Line {number} opens a quote that is not closed in its cell, so the lines below "
            "would become part of that cell. Close the quote or remove it."
        ) from None


def _require_no_swallowed_rows(written: list[str], separator: str) -> None:
    """A cell may have several lines, if it is closed properly and they are not rows themselves."""
    row = next(csv.reader(written, delimiter=separator, skipinitialspace=True, strict=True))
    apart = [line.replace('"', "").split(separator) for line in written if line.strip()]
    if len(row) > 1 and all(
        len(cells) == len(row) and any(re.fullmatch(r"\s*-?[\d.,]+\s*", cell) for cell in cells)
        for cells in apart
    ):
        raise csv.Error
