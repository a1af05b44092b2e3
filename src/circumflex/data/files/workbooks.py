"""Excel and OpenDocument workbooks. Their cells are read as those of a text file are."""

import re
import unicodedata
import zipfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from circumflex.data.files.choice import chosen
from circumflex.data.files.lines import Grid, Line, find_header, first_lines, grid_of_lines
from circumflex.data.limits import require_bytes, require_size

_EXTENT = re.compile(rb'<dimension ref="[A-Z]+\d+:([A-Z]+)(\d+)"')
_BYTES_OF_HEADING = 4096


def read(path: Path, sheet: str | None) -> Grid:
    _require_small(path)
    with CalamineWorkbook.from_path(path) as book:
        sheets = {
            each.name: book.get_sheet_by_name(each.name, load_merged_cells=False)
            for each in book.sheets_metadata
            if each.typ == SheetTypeEnum.WorkSheet
            and (sheet is not None or each.visible == SheetVisibleEnum.Visible)
        }
        name = chosen([name for name in sheets if sheets[name].height], sheet, path)
        rows = sheets[name].to_python(skip_empty_area=False)
    grid = grid_of_lines(_lines(rows), find_header(first_lines(_lines(rows)), path), path)
    with_fractions = (
        position
        for position, column in enumerate(zip(*rows, strict=True))
        if any(isinstance(value, float) and not value.is_integer() for value in column)
    )
    return replace(grid, stored_as_numbers=frozenset(with_fractions))


def _require_small(path: Path) -> None:
    """The reader takes memory for every cell up to a sheet's last, filled or not."""
    if not zipfile.is_zipfile(path):
        return
    with zipfile.ZipFile(path) as archive:
        require_bytes(sum(each.file_size for each in archive.infolist()), f"{path}, unpacked,")
        for name in archive.namelist():
            with archive.open(name) as member:
                for letters, last_row in _EXTENT.findall(member.read(_BYTES_OF_HEADING)):
                    width = sum((c - 64) * 26**i for i, c in enumerate(reversed(letters)))
                    what = f"A sheet of {path}, up to cell {(letters + last_row).decode()},"
                    require_size(int(last_row), width, what)


def _lines(rows: list[list[Any]]) -> Iterator[Line]:
    for number, row in enumerate(rows, 1):
        yield number, list(map(_written, row))


def _written(value: Any) -> str:
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e16:
        return str(int(value))
    if isinstance(value, str):
        return unicodedata.normalize("NFC", value)
    return str(value).upper() if isinstance(value, bool) else str(value)
