"""Visit times, as numbers or dates, and the years between them."""

import re
from typing import Any

import numpy as np
import pandas as pd
from pandas.api import types

from circumflex.arrays import Floats
from circumflex.data.table import Column
from circumflex.errors import InputError, place

_DAYS = (
    "%d/%m/{}",
    "%m/%d/{}",
    "%d.%m.{}",
    "%d-%m-{}",
    "%m-%d-{}",
    "%d-%b-{}",
    "%d %b {}",
    "%d %B {}",
    "%b %d, {}",
    "%B %d, {}",
    "%d%b{}",
)
_WHOLE_DATE = re.compile(
    r"(?:\d{4}([-/.])\d\d?\1\d\d?|\d\d?([-/.])\d\d?\2\d{4}"
    r"|.{0,3}[A-Za-z]{3}.{0,12}\d{4})(?:[ T].+)?"
)
_TELLING_CELLS = 20
_FORMATS = (
    "ISO8601",
    *(
        day.format(year) + time
        for day in _DAYS
        for year in ("%Y", "%y")
        for time in ("", " %H:%M", " %H:%M:%S")
    ),
)


def _dates(text: "pd.Series[Any]", spelling: str) -> "pd.Series[Any]":
    return pd.to_datetime(text, format=spelling, errors="coerce", utc=True).dt.tz_localize(None)


def read_times(cells: "pd.Series[Any]", date_format: str | None) -> "pd.Series[Any]":
    """Numbers as floats, and anything else as dates. A spelling that reads two ways is refused."""
    name = str(cells.name)
    if types.infer_dtype(cells) in ("datetime64", "datetime", "date"):
        return pd.to_datetime(cells).dt.tz_localize(None)
    if date_format is None and pd.to_numeric(cells, errors="coerce").count() >= cells.count() / 2:
        return pd.Series(Column(name).read(cells), cells.index, name=name)
    text = cells.map(
        lambda cell: f"{cell:.0f}" if isinstance(cell, float) else str(cell), na_action="ignore"
    )
    sample = text.dropna()[:_TELLING_CELLS]
    formats = [date_format] if date_format else [f for f in _FORMATS if _dates(sample, f).count()]
    readings = {each: _dates(text, each) for each in formats or _FORMATS[:1]}
    best, *others = sorted(readings, key=lambda each: -readings[each].count())
    unread = np.flatnonzero(readings[best].isna() & cells.notna())
    if len(unread):
        raise InputError(
            f"Column {name!r} has {cells.iloc[unread[0]]!r} at {place(unread[0])}, which is not "
            "a date spelt like the others. Write dates as 2020-12-31, or give date_format."
        )
    for other in others:
        if readings[other].count() == cells.count() and not readings[other].equals(readings[best]):
            example = cells[(readings[other] != readings[best]) & cells.notna()].iloc[0]
            raise InputError(
                f"In column {name!r}, {example!r} can be read two ways. Give date_format={best!r} "
                f"or {other!r}."
            )
    return readings[best]


def looks_like_date(text: str) -> bool:
    return bool(_WHOLE_DATE.fullmatch(text))


def plain_dates(texts: "pd.Series[Any]") -> "pd.Series[Any]":
    """Dates, if all the cells are dates with whole years and one reading. Otherwise the text."""
    if not looks_like_date(next((each for each in texts.array if isinstance(each, str)), "")):
        return texts
    try:
        return pd.Series(read_times(texts, None).dt.as_unit("us"))
    except InputError:
        return texts


def is_dated(times: "pd.Series[Any]") -> bool:
    return types.is_datetime64_any_dtype(times)


def elapsed(start: "pd.Series[Any]", end: "pd.Series[Any]") -> Floats:
    """The difference of numbers, or calendar years between dates: anniversaries are whole."""
    if not is_dated(start):
        return np.asarray(end - start, np.float64)
    months = 12 * (end.dt.year - start.dt.year) + end.dt.month - start.dt.month
    return np.asarray(months / 12 + (end.dt.day - start.dt.day) / 372, np.float64)
