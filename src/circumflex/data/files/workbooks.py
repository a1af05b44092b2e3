"""Excel and OpenDocument workbooks. Their cells are read as those of a text file are."""

import re
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd
from python_calamine import CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from circumflex.data.files.choice import chosen
from circumflex.data.files.lines import Line, table_of
from circumflex.data.files.spelling import Spelling
from circumflex.data.limits import require_bytes, require_size

_EXTENT = re.compile(rb'<dimension ref="[A-Z]+\d+:([A-Z]+)(\d+)"')
_BYTES_OF_HEADING = 4096


def read(path: Path, sheet: str | None, spelling: Spelling) -> pd.DataFrame:
    _require_small(path)
    with CalamineWorkbook.from_path(path) as book:
        sheets = {
            each.name: book.get_sheet_by_name(each.name, load_merged_cells=False)
            for each in book.sheets_metadata
            if each.typ == SheetTypeEnum.WorkSheet
            and (sheet is not None or each.visible == SheetVisibleEnum.Visible)
        }
        name = chosen([name for name in sheets if sheets[name].height], sheet, path)
        return table_of(_lines(sheets[name]), path, spelling)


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


def _lines(sheet: CalamineSheet) -> Iterator[Line]:
    for number, row in enumerate(sheet.to_python(skip_empty_area=False), 1):
        cells = list(map(_written, row))
        if any(map(str.strip, cells)):
            yield number, cells


def _written(value: Any) -> str:
    """A number with three decimals gets a fourth, so that its point cannot mark thousands."""
    if not isinstance(value, float):
        return str(value)
    if value.is_integer() and abs(value) < 1e16:
        return str(int(value))
    text = repr(value)
    return text + "0" * (text[-4:-3] == "." and "e" not in text)
