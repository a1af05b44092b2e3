"""From the lines of a text file or a sheet to named columns of cells, still as they were typed."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np
import pyarrow as pa
from pyarrow import compute

from circumflex.arrays import Ints
from circumflex.data.limits import require_size
from circumflex.errors import InputError

Line = tuple[int, list[str]]
"""Its number in the file, and its cells."""

_TELLING_LINES = 50
_CELLS_AT_ONCE = 200_000


@dataclass(frozen=True)
class Grid:
    """The cells below the column names, as text."""

    path: object
    names: list[str]
    padded: list[pa.Array]
    """Each column as it is in the file. An empty cell may be null."""
    lines: Ints
    """The line of the file on which each row starts."""
    places: Ints
    """Each row's position below the names, if the empty rows, which are left out, count too."""
    separator: str | None = None
    stored_as_numbers: frozenset[int] = frozenset()
    """The columns in which a workbook holds fractions as numbers, and not as text."""

    def column(self, position: int, rows: slice = slice(None)) -> pa.Array:
        """Cells without their padding. An empty cell is ''."""
        return _trimmed(self.padded[position][rows])

    def without(self, rows: Ints) -> "Grid":
        if not len(rows):
            return self
        keep = np.ones(len(self.lines), np.bool_)
        keep[rows] = False
        mask = pa.array(keep)
        padded = [cells.filter(mask) for cells in self.padded]
        return replace(self, padded=padded, lines=self.lines[keep], places=self.places[keep])


def _trimmed(cells: pa.Array) -> pa.Array:
    return compute.utf8_trim_whitespace(cells.fill_null("") if cells.null_count else cells)


def first_lines(lines: Iterable[Line]) -> list[Line]:
    """The first lines that hold anything."""
    stripped = ((number, list(map(str.strip, row))) for number, row in lines)
    return list(islice((line for line in stripped if any(line[1])), _TELLING_LINES))


def usual_width(lines: list[Line]) -> tuple[int, int]:
    """The commonest number of cells in a line, and how many lines have it."""
    counts = Counter(len(row) for _, row in lines)
    return max(counts.items(), key=lambda item: item[::-1], default=(0, 0))


def find_header(lines: list[Line], path: object) -> Line:
    """The line of column names, among a file's `first_lines`."""
    width, _ = usual_width(lines)
    filled = max((sum(map(bool, row)) for _, row in lines), default=0)
    while lines and filled > 1 and _is_title(lines[0][1], width, filled):
        if _heads_one_column(lines[0][1], lines[1:], filled):
            break
        lines = lines[1:]
    if len(lines) < 2:
        raise InputError(f"{path} needs a line of column names and at least one row of data.")
    (number, names), body = lines[0], lines[1:]
    if all(len(row) == len(names) + 1 for _, row in body):
        # Either R's row names, which have no heading, or a separator that ends each row.
        names = ["", *names] if any(row[-1] for _, row in body) else [*names, ""]
    require_size(1, len(names), path)
    return number, names


def _is_title(row: list[str], width: int, filled: int) -> bool:
    return len(row) < width - 1 or sum(map(bool, row)) <= max(1, filled // 2 - 1)


def _heads_one_column(row: list[str], below: list[Line], filled: int) -> bool:
    """R writes one column as its name above two: the row names, and the values."""
    if filled != 2 or not below:
        return False
    if len(row) == 2:
        return not row[0]
    return len(row) == 1 and any(re.fullmatch(r"-?[\d.,]*\d", cell) for cell in below[0][1])


def grid_of_columns(table: pa.Table, header: Line, path: object) -> Grid:
    """`table` has a row for each line below the header."""
    columns = [
        each.chunk(0) if each.num_chunks == 1 else each.combine_chunks() for each in table.columns
    ]
    empty = places = np.arange(len(table))
    for cells in columns:
        if len(empty):
            candidates = cells if len(empty) == len(cells) else cells.take(empty)
            empty = empty[np.asarray(compute.equal(_trimmed(candidates), ""))]
    return Grid(path, header[1], columns, header[0] + 1 + places, places).without(empty)


def grid_of_lines(lines: Iterable[Line], header: Line, path: object) -> Grid:
    """Cells are packed as they come, since Python's strings take ten times the memory."""
    names = header[1]
    numbers = []
    places = []
    chunks = []
    cells = []
    for place, (number, row) in enumerate(line for line in lines if line[0] > header[0]):
        if not any(map(str.strip, row)):
            continue
        if len(row) != len(names):
            raise InputError(
                f"Line {number} of {path} has {len(row)} cells, but there are {len(names)} column "
                "names. Remove notes from the file, and quote cells that hold the separator."
            )
        numbers.append(number)
        places.append(place)
        cells += row
        if len(cells) > _CELLS_AT_ONCE:
            require_size(len(numbers), len(names), f"The first part of {path}")
            chunks.append(pa.array(cells, pa.string()))
            cells = []
    by_row = compute.utf8_trim_whitespace(pa.concat_arrays([*chunks, pa.array(cells, pa.string())]))
    by_column = by_row.take(
        np.arange(len(by_row), dtype=np.int32).reshape(-1, len(names)).T.ravel()
    )
    columns = [
        by_column.slice(start, len(numbers)) for start in range(0, len(by_row), len(numbers))
    ]
    return Grid(path, names, columns, np.array(numbers), np.array(places))
