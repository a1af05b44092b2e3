"""`read_table`, which picks a reader by the ending of the file's name."""

import importlib
import os
import stat
import warnings
from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from circumflex.data.files.spelling import Spelling
from circumflex.data.frames import as_frame
from circumflex.data.limits import require_bytes
from circumflex.errors import InputError

_READERS = {
    "workbooks": (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"),
    "parquet": (".parquet", ".pq"),
    "labelled": (".sav", ".zsav", ".por", ".dta", ".sas7bdat", ".xpt"),
    "r_data": (".rds", ".rda", ".rdata"),
}
_HOLD_SEVERAL = ("workbooks", "r_data")


def read_table(
    path: str | os.PathLike[str],
    sheet: str | None = None,
    decimal: str | None = None,
    *,
    as_text: Iterable[str] = (),
) -> pd.DataFrame:
    """Read a CSV, TSV, Excel, Parquet, SPSS, Stata, SAS or R data file into a frame.

    Numbers are read exactly as written, and value labels become categoricals in the order of
    their codes. Separators, decimal commas, title lines, empty rows, padding, R's row names and
    the usual spellings of missing values and dates are recognised; `None` is a category.

    sheet: which table, where a workbook or an .RData file has several.
    """
    if decimal not in (None, ".", ","):
        raise InputError(f"decimal must be '.' or ',', not {decimal!r}.")
    spelling = Spelling(decimal, frozenset(as_text))  # type: ignore[arg-type]
    path = Path(path).expanduser()
    kind = next((kind for kind in _READERS if path.suffix.lower() in _READERS[kind]), "text")
    if sheet is not None and kind not in _HOLD_SEVERAL:
        raise InputError(f"{path} holds one table, so it has no sheet {sheet!r}. Leave that out.")
    reader = importlib.import_module(f"{__package__}.{kind}")
    try:
        facts = path.stat()
        if stat.S_ISDIR(facts.st_mode):
            raise InputError(f"{path} is a folder. Name the file that holds the table.")
        require_bytes(facts.st_size, path)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="rdata")
            options: list[object] = [sheet] if kind in _HOLD_SEVERAL else []
            if kind in ("text", "workbooks"):
                options.append(spelling)
            frame = reader.read(path, *options)
    except (InputError, MemoryError):
        raise
    except Exception as error:  # The libraries' errors share no base class.
        if isinstance(error, OSError) and error.strerror:
            raise InputError(f"Cannot read {path}: {error.strerror}.") from None
        raise InputError(
            f"{path} is damaged, protected by a password, or not a {path.suffix} file ({error}). "
            "Save it again, or as CSV."
        ) from error
    if frame.empty:
        raise InputError(f"{path} needs a line of column names and at least one row of data.")
    return as_frame(frame)
