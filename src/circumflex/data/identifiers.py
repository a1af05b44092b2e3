"""Columns that tell rows or subjects apart, and must not be mistaken for predictors."""

import functools
import re
from collections.abc import Collection, Iterable
from typing import Any

import numpy as np
import pandas as pd

from circumflex.data.labels import find_columns
from circumflex.data.near_duplicates import FEW_VALUES, near_duplicates
from circumflex.errors import InputError, place, warn

_WHO = "subject|subj|patient|pat|participant|person|record|case|study|sample"
_SUBJECT = re.compile(rf"(?:r|p|pt|u|usubj)?id|mrn|(?:{_WHO})(?:id|no|nr|num|number|code)?")
_NUMBERING = re.compile(r"index|row(?:id|names?|no|number)?|unnamed0")
_ENDS_IN_ID = re.compile(r".*(?:[\W_](?:id|Id|ID)|[a-z](?:ID|Id))")
_CAPITALS_AND_ID = re.compile(r"[A-Z0-9]+(?<!O)(?<!LIP)(?<!\bAC)(?<!FLU)ID")
_TIME = re.compile(r"t|.*(?:time|trend|rank|period|day|week|month|quarter|year)s?")

IF_INDEPENDENT = (
    "If rows that share a value are independent all the same, list that column in independent= "
    "(--independent on the command line)."
)


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())


def _has_many_labels(cells: "pd.Series[Any]") -> bool:
    """More than a few different values, and no fractions."""
    is_measured = cells.dtype.kind == "f" and bool((cells.dropna() % 1 != 0).any())
    return not is_measured and cells.nunique() > FEW_VALUES


def _mostly_differ(cells: "pd.Series[Any]") -> bool:
    return bool(cells.nunique() > max(FEW_VALUES, cells.count() / 2))


@functools.lru_cache(maxsize=4096)
def could_name_rows(name: str) -> bool:
    letters = _letters(name)
    return bool(
        _SUBJECT.fullmatch(letters) or _NUMBERING.fullmatch(letters) or _ENDS_IN_ID.fullmatch(name)
    )


def has_identifier_name(name: str) -> bool:
    """Whether the name alone marks an identifier, such as `id`, `RID`, `MRN` or `site_id`.

    A word such as `case`, `study` or `index` does not, since a measurement can be called that.
    """
    is_plain_word = re.fullmatch(rf"{_WHO}|index|row", _letters(name))
    return could_name_rows(name) and not is_plain_word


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
    if (
        cells.dtype.kind not in "iu"
        or len(cells) <= 2 * FEW_VALUES
        or _TIME.fullmatch(_letters(name))
    ):
        return False
    return bool(cells.max() - cells.min() == len(cells) - 1 and cells.is_unique)


def _is_code_in_capitals(name: str, cells: "pd.Series[Any]") -> bool:
    """Such as NACCID, with a different whole number in every row. AMYLOID and LIPID are words."""
    is_named_so = bool(_CAPITALS_AND_ID.fullmatch(name))
    return is_named_so and _has_many_labels(cells) and cells.nunique() == cells.count()


def is_identifier(name: str, cells: "pd.Series[Any]") -> bool:
    return (
        _is_code_in_capitals(name, cells)
        or is_named_identifier(name, cells)
        or counts_rows(name, cells)
        or is_distinct_text(cells)
    )


def refusal(name: str, cells: "pd.Series[Any]") -> InputError:
    repeats = cells.nunique() < cells.count()
    or_groups = ", and pass it as groups if subjects have several rows" if repeats else ""
    return InputError(
        f"Column {name!r} looks like an identifier, with {cells.nunique():,} different values in "
        f"{len(cells):,} rows. Exclude it{or_groups}. If it is a measurement, rename it; a count "
        "of rows may be called 'time'."
    )


def repeated_subject(
    frame: pd.DataFrame,
    unused: Collection[str],
    predictors: pd.DataFrame,
    independent: Iterable[str] = (),
) -> str | None:
    """In words, a subject that one of the `unused` columns has on two rows.

    Such a column is known by its name, or by rows that are nearly duplicates in the `predictors`.
    The user vouches for the `independent` columns, so those are not looked at.
    """
    vouched_for = find_columns(independent, frame.columns)
    suspects = [name for name in unused if name not in vouched_for]
    for name in filter(could_name_rows, suspects):
        cells = frame[name]
        repeated = np.flatnonzero(cells.duplicated() & cells.notna())
        if len(repeated) and names_subjects(name, cells):
            subject = cells.tolist()[repeated[0]]
            return (
                f"In column {name!r}, the subject {subject!r} is at "
                f"{place(np.argmax(cells.isin([subject])))} and again at {place(repeated[0])}, "
                "so it would be tested on its own data."
            )
    found = near_duplicates(frame, suspects, predictors)
    if found is None or _follows_from(frame[found.column], frame[vouched_for]):
        return None
    first, second = found.rows
    return (
        f"Rows that share a value of column {found.column!r} are nearly duplicates in the "
        f"predictors, such as those at {place(first)} and {place(second)}. They seem to be one "
        "subject, which would be tested on its own data."
    )


def _follows_from(cells: "pd.Series[Any]", others: pd.DataFrame) -> bool:
    """Whether one of `others` settles these cells, as a subject's number settles a birth date."""
    return any(
        other.nunique() < other.count()
        and cells.groupby(other, observed=True, sort=False).nunique().max() <= 1
        for _, other in others.items()
    )


def require_one_row_each(
    frame: pd.DataFrame,
    unused: Collection[str],
    way_out: str,
    *,
    outcome: str | None = None,
    independent: Iterable[str] = (),
) -> None:
    """For a whole table as a file has it. All but `unused` and the `outcome` are predictors."""
    predictors = frame.drop(columns=[*unused, outcome], errors="ignore")
    suspects = [name for name in unused if name != outcome]
    if found := repeated_subject(frame, suspects, predictors, independent):
        raise InputError(f"{found} {way_out} {IF_INDEPENDENT}")
    measured = frame.select_dtypes("float")
    if (measured.nunique() > len(frame) / 2).any():
        for row in np.flatnonzero(frame.duplicated() & frame.notna().all(axis=1))[:1]:
            warn(f"The row at {place(row)} repeats an earlier one. If it is one subject, drop it.")


def require_no_identifier(predictors: pd.DataFrame) -> None:
    """For a file, which unlike a frame made in Python holds whatever its owner keeps in it."""
    for name, cells in predictors.select_dtypes(["integer", "category"]).items():
        if is_identifier(str(name), cells):
            raise refusal(str(name), cells)
