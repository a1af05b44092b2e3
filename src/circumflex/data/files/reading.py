"""`read_table`, which picks a reader by the ending of the file's name."""

import importlib
import os
import stat
from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from circumflex.data.files.cells import table_of, without_row_of_dashes
from circumflex.data.files.lines import Grid
from circumflex.data.frames import as_frame
from circumflex.data.labels import spelling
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
    their codes. In text and sheets, separators, decimal commas, title lines, empty rows, padding,
    R's row names and the usual spellings of missing values and dates are recognised.

    Parameters
    ----------
    path : str or path
        The file. Its ending says what format it has; an unknown ending means delimited text.
    sheet : str, optional
        Which table, where a workbook or an .RData file has several.
    decimal : {".", ","}, optional
        The decimal mark. It is needed only where a column can be read both ways, as 950, 1.200
        and 12.500 can.
    as_text : list of str, optional
        Columns of text files and sheets that stay as they were typed, such as codes like 01.

    Returns
    -------
    pandas.DataFrame

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "incomes.csv")
    ...     _ = path.write_text("site;income\\n01;950\\n02;1.200\\n")
    ...     read_table(path, decimal=",", as_text=["site"])
      site  income
    0   01     950
    1   02    1200
    """
    require_decimal_mark(decimal)
    found = read_file(path, sheet)
    if isinstance(found, Grid):
        wanted = set(map(spelling, [as_text] if isinstance(as_text, str) else as_text))
        found = table_of(found, decimal, {name for name in found.names if spelling(name) in wanted})
    return as_frame(found)


def require_decimal_mark(decimal: str | None) -> None:
    if decimal not in (None, ".", ","):
        raise InputError(f"decimal must be '.' or ',', not {decimal!r}.")


def read_file(path: str | os.PathLike[str], sheet: str | None) -> Grid | pd.DataFrame:
    """A frame if the file declares its types, and otherwise its cells as they were typed."""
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
        found: Grid | pd.DataFrame = (
            reader.read(path, sheet) if kind in _HOLD_SEVERAL else reader.read(path)
        )
    except (InputError, MemoryError):
        raise
    except Exception as error:  # The libraries' errors share no base class.
        if isinstance(error, OSError) and error.strerror:
            raise InputError(f"Cannot read {path}: {error.strerror}.") from None
        raise InputError(
            f"{path} is damaged, protected by a password, or not a {path.suffix} file ({error}). "
            "Save it again, or as CSV."
        ) from error
    if isinstance(found, Grid):
        return without_row_of_dashes(found)
    if found.empty:
        raise InputError(f"{path} needs a line of column names and at least one row of data.")
    return found
