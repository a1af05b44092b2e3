"""SPSS, Stata and SAS. Values that the file declares missing are missing."""

import functools
from pathlib import Path
from typing import Any

import pandas as pd
import pyreadstat

from circumflex.data.files.codes import with_labels
from circumflex.data.files.declared import as_declared
from circumflex.data.limits import MAX_CELLS, MAX_ROWS, require_size
from circumflex.errors import listing, warn

_READERS = {
    ".sav": pyreadstat.read_sav,
    ".zsav": pyreadstat.read_sav,
    ".por": pyreadstat.read_por,
    ".dta": pyreadstat.read_dta,
    ".sas7bdat": pyreadstat.read_sas7bdat,
    ".xpt": pyreadstat.read_xport,
}
_SAS_OWN_FORMATS = (
    "$",
    "$CHAR",
    "$F",
    "BEST",
    "COMMA",
    "D",
    "DOLLAR",
    "E",
    "F",
    "PERCENT",
    "Z",
    "",
)


def read(path: Path) -> pd.DataFrame:
    ending = path.suffix.lower()
    reader = functools.partial(_READERS[ending], str(path))
    declared = reader(metadataonly=True)[1]
    width = declared.number_columns
    require_size(declared.number_rows or 0, width, path)
    # Not every format declares its rows.
    most = 0 if declared.number_rows else min(MAX_ROWS, MAX_CELLS // max(width, 1)) + 1
    frame, described = reader(row_limit=most)
    require_size(len(frame), width, f"The first part of {path}")
    is_sas = ending in (".sas7bdat", ".xpt")
    labels = _sas_labels(path, frame, described) if is_sas else described.variable_value_labels
    gaps = reader(metadataonly=True, user_missing=True)[1].missing_ranges if "sav" in ending else {}
    columns = {}
    for name, cells in frame.items():
        missing = [(each["lo"], each["hi"]) for each in gaps.get(name, ())]
        columns[name] = with_labels(_unpadded(cells.infer_objects()), labels.get(name, {}), missing)
    return as_declared(pd.DataFrame(columns))


def _unpadded(cells: "pd.Series[Any]") -> "pd.Series[Any]":
    """These formats pad text to a fixed width, and a blank is their mark for missing text."""
    if pd.api.types.infer_dtype(cells) != "string":
        return cells
    texts = cells.str.strip()
    return texts.mask(texts == "")


def _sas_labels(path: Path, frame: pd.DataFrame, described: Any) -> dict[str, Any]:
    """They are in a catalog beside the data, named after them or formats.sas7bcat."""
    beside = {each.name.lower(): each for each in path.parent.glob("*.[sS][aA][sS]7[bB][cC]*")}
    catalog = beside.get(f"{path.stem}.sas7bcat".lower()) or beside.get("formats.sas7bcat")
    known = pyreadstat.read_sas7bcat(str(catalog))[1].value_labels if catalog else {}
    formats = {
        name: (described.original_variable_types.get(name) or "").upper().rstrip("0123456789.")
        for name in frame.select_dtypes("number")
    } | {name: each for name, each in described.variable_to_label.items() if each in known}
    lacking = [name for name, each in formats.items() if each not in (*known, *_SAS_OWN_FORMATS)]
    if lacking:
        warn(
            f"{listing(lacking)} have SAS formats whose labels are not in {path}, so their codes "
            "are read as numbers. Put formats.sas7bcat beside it, or name them as categorical."
        )
    return {str(name): known[each] for name, each in formats.items() if each in known}
