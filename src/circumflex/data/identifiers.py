"""Columns that tell rows or subjects apart, and must not be mistaken for predictors."""

import functools
import re
from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd

from circumflex.errors import InputError, place, warn

_WHO = "subject|subj|patient|pat|participant|person|record|case|study|sample"
_SUBJECT = re.compile(rf"(?:r|p|pt|u|usubj)?id|mrn|(?:{_WHO})(?:id|no|nr|num|number|code)?")
_NUMBERING = re.compile(r"index|row(?:id|names?|no|number)?|unnamed0")
_ENDS_IN_ID = re.compile(r".*(?:[\W_](?:id|Id|ID)|[a-z](?:ID|Id))")
_TIME = re.compile(r"t|.*(?:time|trend|rank|period|day|week|month|quarter|year)s?")
_FEW = 10


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())


def _has_many_labels(cells: "pd.Series[Any]") -> bool:
    """More than a few different values, and no fractions."""
    is_measured = cells.dtype.kind == "f" and bool((cells.dropna() % 1 != 0).any())
    return not is_measured and cells.nunique() > _FEW


def _mostly_differ(cells: "pd.Series[Any]") -> bool:
    return bool(cells.nunique() > max(_FEW, cells.count() / 2))


@functools.lru_cache(maxsize=4096)
def could_name_rows(name: str) -> bool:
    letters = _letters(name)
    return bool(
        _SUBJECT.fullmatch(letters) or _NUMBERING.fullmatch(letters) or _ENDS_IN_ID.fullmatch(name)
    )


def names_subjects(name: str, cells: "pd.Series[Any]") -> bool:
    """A study or a sample is a subject only with a word such as ID or number."""
    letters = _letters(name)
    is_named_so = _SUBJECT.fullmatch(letters) and letters not in ("study", "sample")
    return bool(is_named_so) and _has_many_labels(cells)


def is_named_identifier(name: str, cells: "pd.Series[Any]") -> bool:
    if not could_name_rows(name) or not _has_many_labels(cells):
        return False
    is_unique = cells.nunique() == cells.count()
    return names_subjects(name, cells) or (
        is_unique if _letters(name) == "index" else _mostly_differ(cells)
    )


def is_distinct_text(cells: "pd.Series[Any]") -> bool:
    """Text in which most values differ, and are not just numbers with a few stray words."""
    if cells.dtype.kind != "O":
        return False
    is_text = pd.to_numeric(cells.astype(object), errors="coerce").count() <= cells.count() / 2
    return bool(is_text and _mostly_differ(cells))


def counts_rows(name: str, cells: "pd.Series[Any]") -> bool:
    """Whole numbers without a gap or a repeat, unless they are named as times or ranks."""
    if cells.dtype.kind not in "iu" or len(cells) <= 2 * _FEW or _TIME.fullmatch(_letters(name)):
        return False
    return bool(cells.max() - cells.min() == len(cells) - 1 and cells.is_unique)


def is_identifier(name: str, cells: "pd.Series[Any]") -> bool:
    return is_named_identifier(name, cells) or counts_rows(name, cells) or is_distinct_text(cells)


def refusal(name: str, cells: "pd.Series[Any]") -> InputError:
    repeats = cells.nunique() < cells.count()
    return InputError(
        f"Column {name!r} looks like an identifier, with {cells.nunique():,} different values in "
        f"{len(cells):,} rows. Exclude it"
        + ", and pass it as groups if subjects have several rows" * bool(repeats)
        + ". If it is a measurement, rename it; a count of rows may be called 'time'."
    )


def repeated_subject(frame: pd.DataFrame, unused: Collection[str]) -> str | None:
    """In words, the first subject that one of the `unused` columns has on two rows."""
    for name in filter(could_name_rows, unused):
        cells = frame[name]
        repeated = np.flatnonzero(cells.duplicated() & cells.notna())
        if len(repeated) and names_subjects(name, cells):
            subject = cells.tolist()[repeated[0]]
            return (
                f"In column {name!r}, the subject {subject!r} is at "
                f"{place(np.argmax(cells.isin([subject])))} and again at {place(repeated[0])}, "
                "so it would be tested on its own data."
            )
    return None


def require_one_row_each(frame: pd.DataFrame, unused: Collection[str], way_out: str) -> None:
    """For a whole table as a file has it, including the `unused` columns."""
    if found := repeated_subject(frame, unused):
        raise InputError(f"{found} {way_out} If that column does not name subjects, rename it.")
    measured = frame.select_dtypes("float")
    if (measured.nunique() > len(frame) / 2).any():
        for row in np.flatnonzero(frame.duplicated() & frame.notna().all(axis=1))[:1]:
            warn(f"The row at {place(row)} repeats an earlier one. If it is one subject, drop it.")


def require_no_identifier(predictors: pd.DataFrame) -> None:
    """For a file, which unlike a frame made in Python holds whatever its owner keeps in it."""
    for name, cells in predictors.select_dtypes(["integer", "category"]).items():
        if is_identifier(str(name), cells):
            raise refusal(str(name), cells)
