"""From the lines of a text file or a sheet to a table: find the names, and gather the cells."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice

import pandas as pd
import pyarrow as pa
from pyarrow import compute

from circumflex.data.files.cells import typed_columns
from circumflex.data.files.spelling import Spelling
from circumflex.data.limits import require_size
from circumflex.errors import InputError

Line = tuple[int, list[str]]
"""Its number in the file, and its cells."""

_TELLING_LINES = 50
_SUMMARIES = ("total", "totals", "total:", "grand total", "sum", "mean", "average")
_CELLS_AT_ONCE = 200_000


def first_lines(lines: Iterator[Line]) -> list[Line]:
    return [(number, list(map(str.strip, row))) for number, row in islice(lines, _TELLING_LINES)]


def usual_width(lines: list[Line]) -> tuple[int, int]:
    """The commonest number of cells in a line, and how many lines have it."""
    counts = Counter(len(row) for _, row in lines)
    return max(counts.items(), key=lambda item: item[::-1], default=(0, 0))


def table_of(lines: Iterator[Line], path: object, spelling: Spelling) -> pd.DataFrame:
    names, first_rows = _header(first_lines(lines), path)
    require_size(1, len(names), path)
    columns = typed_columns(_cells(chain(first_rows, lines), len(names), path), names, spelling)
    for position, name in enumerate(names):
        if not name and position > 0 and pd.notna(columns[position]).any():
            raise InputError(f"Column {position + 1} of {path} has values but no name. Name it.")
    named = {position: columns[position] for position, name in enumerate(names) if name}
    frame = pd.DataFrame(named)
    frame.columns = pd.Index([name for name in names if name])
    return frame


def _header(lines: list[Line], path: object) -> tuple[list[str], list[Line]]:
    """The column names, and the lines after them."""
    width, _ = usual_width(lines)
    filled = max((sum(map(bool, row)) for _, row in lines), default=0)
    while lines and filled > 1 and _is_title(lines[0][1], width, filled):
        lines = lines[1:]
    if len(lines) < 2:
        raise InputError(f"{path} needs a line of column names and at least one row of data.")
    (_, names), body = lines[0], lines[1:]
    if all(len(row) == len(names) + 1 for _, row in body):
        # Either R's row names, which have no heading, or a separator that ends each row.
        names = ["", *names] if any(row[-1] for _, row in body) else [*names, ""]
    return names, body


def _is_title(row: list[str], width: int, filled: int) -> bool:
    return len(row) < width - 1 or sum(map(bool, row)) <= max(1, filled // 2 - 1)


def _cells(lines: Iterable[Line], width: int, path: object) -> pa.ChunkedArray:
    """Row after row, packed as they come, since Python's strings take ten times the memory."""
    chunks, cells = [], []
    for n_rows, (number, row) in enumerate(lines, 1):
        if len(row) != width:
            raise InputError(
                f"Line {number} of {path} has {len(row)} cells, but there are {width} column "
                "names. Remove notes from the file, and quote cells that hold the separator."
            )
        cells += row
        if len(cells) > _CELLS_AT_ONCE:
            require_size(n_rows, width, f"The first part of {path}")
            chunks.append(pa.array(cells, pa.string()))
            cells = []
    packed = pa.chunked_array([*chunks, pa.array(cells, pa.string())])
    word = next(cell for cell in row if cell.strip())
    if (
        word.strip().lower() in _SUMMARIES
        and compute.index(packed, word).as_py() >= len(packed) - width
    ):
        raise InputError(f"Line {number} of {path} is a summary ({word!r}), not data. Remove it.")
    return packed
