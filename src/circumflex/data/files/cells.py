"""What written cells mean. A column is numbers, truths or dates only if all its cells are."""

from collections.abc import Sequence
from enum import IntFlag
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import compute

from circumflex.arrays import Bools, Floats, Ints
from circumflex.data.files.spelling import Spelling
from circumflex.data.labels import EXACT_DIGITS, whole_if_possible
from circumflex.data.times import plain_dates
from circumflex.errors import InputError, place

MISSING = (
    *("", ".", "?", "na", "n/a", "n.a.", "nan", "null", "<na>"),
    *("#n/a", "#na", "#null!", "#div/0!", "#num!", "#value!", "#ref!"),
)
_MISSING_AMONG_NUMBERS = ("-", "--", "\N{EN DASH}", "\N{EM DASH}", "missing")
_NUMBER = r"(?i)^[-+]?(?:(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:e[-+]?\d+)?|inf|infinity)$"
_GROUPED = r"^[-+]?[1-9]\d{{0,2}}(?:[{1}]\d{{3}})+(?:{0}\d+)?$"
_SPACERS = " '\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}\N{RIGHT SINGLE QUOTATION MARK}"


class Can(IntFlag):
    """How a cell can be read."""

    POINT = 1
    COMMA = 2
    EITHER_WAY = 4
    """As a number, with one decimal mark or the other, and with no doubt about its value."""
    WHOLE = 8
    TRUTH = 16


def _matches(texts: pa.Array, pattern: str) -> Bools:
    return np.asarray(compute.match_substring_regex(texts, pattern))


def _numbers(texts: pa.Array) -> tuple[Floats, Floats]:
    """The value of each text with a decimal point and with a decimal comma, or NaN."""
    values = np.full((2, len(texts)), np.nan)
    fits = _matches(texts, _NUMBER)
    plain = texts.filter(fits)
    found = _parsed(compute.replace_substring(plain, ",", "."))
    for side, (mark, other) in enumerate([(".", ","), (",", ".")]):
        is_other = np.asarray(compute.find_substring(plain, other)) >= 0
        values[side, fits] = np.where(is_other, np.nan, found)
        # Only a text with the other mark before three digits, or no plain number, can be grouped.
        maybe = ~fits
        maybe[fits] = is_other & (np.abs(found) >= 1) & (np.abs(found) < 1000)
        rest = np.flatnonzero(maybe)
        rest = rest[_matches(texts.take(rest), _GROUPED.format(f"[{mark}]", other + _SPACERS))]
        if len(rest):
            bare = compute.replace_substring_regex(texts.take(rest), f"[{other}{_SPACERS}]", "")
            values[side, rest] = _parsed(compute.replace_substring(bare, mark, "."))
    return values[0], values[1]


def _parsed(texts: pa.Array) -> Floats:
    return np.asarray(compute.ascii_ltrim(texts, "+").cast(pa.float64()))


class _Spellings:
    """The distinct cells of a table, each read in every way that it can be."""

    def __init__(self, distinct: pa.Array) -> None:
        self.texts = compute.utf8_trim_whitespace(distinct)
        signed = compute.replace_substring(self.texts, "\N{MINUS SIGN}", "-")
        self.with_point, self.with_comma = _numbers(signed)
        point, comma = ~np.isnan(self.with_point), ~np.isnan(self.with_comma)
        self.in_doubt = point & comma & (self.with_point != self.with_comma)
        self.needs_comma = comma & ~point
        words = np.flatnonzero(~(point | comma))
        lowered = compute.ascii_lower(self.texts.take(words))
        self.is_missing, self.is_dash, self.is_true, is_false = known = np.zeros(
            (4, len(point)), bool
        )
        for flags, spellings in zip(
            known, (MISSING, _MISSING_AMONG_NUMBERS, ["true"], ["false"]), strict=True
        ):
            flags[words] = compute.is_in(lowered, pa.array(spellings))
        self.can = (
            point * np.uint8(Can.POINT)
            | comma * np.uint8(Can.COMMA)
            | ((point | comma) & ~self.in_doubt) * np.uint8(Can.EITHER_WAY)
            | (self.with_point == self.with_comma) * np.uint8(Can.WHOLE)
            | (self.is_true | is_false) * np.uint8(Can.TRUTH)
        )
        self.can[self.is_missing | self.is_dash] = sum(Can)

    def text(self, codes: Ints) -> "pd.Series[Any]":
        cells = self.texts.take(pa.array(codes, mask=self.is_missing[codes]))
        texts: pd.Series[Any] = cells.to_pandas()
        return texts


def typed_columns(cells: pa.ChunkedArray, names: Sequence[str], spelling: Spelling) -> list[Any]:
    """`cells` are the texts of one row after another."""
    encoded = cells.dictionary_encode().combine_chunks()
    spellings = _Spellings(encoded.dictionary)
    columns = np.asarray(encoded.indices).reshape(-1, len(names)).T
    can = np.bitwise_and.reduce(spellings.can[columns], axis=1)
    is_numeric = (can & (Can.POINT | Can.COMMA | Can.EITHER_WAY)) > 0
    is_numeric &= ((can & Can.TRUTH) == 0) | spellings.is_missing[columns].all(axis=1)
    # A dash that stands for a missing number stands for a missing label too.
    among_numbers = columns[is_numeric]
    spellings.is_missing[among_numbers[spellings.is_dash[among_numbers]]] = True
    decimal_comma = spelling.decimal == "," if spelling.decimal else spellings.needs_comma.any()
    return [
        spellings.text(codes)
        if name in spelling.as_text
        else _as_numbers(spellings, codes, Can(int(ways)), decimal_comma, name)
        if is_number
        else _as_words(spellings, codes, Can(int(ways)))
        for codes, ways, is_number, name in zip(columns, can, is_numeric, names, strict=True)
    ]


def _as_numbers(
    spellings: _Spellings, codes: Ints, can: Can, decimal_comma: bool, name: str
) -> Any:
    if Can.EITHER_WAY in can:
        values = np.fmax(spellings.with_point[codes], spellings.with_comma[codes])
    elif Can.POINT in can and Can.COMMA in can:
        row = np.argmax(spellings.in_doubt[codes])
        marks = set("".join(spellings.text(codes).dropna())) & set(".,")
        if marks != {"," if decimal_comma else "."}:
            raise InputError(
                f"In column {name!r}, at {place(row)}, {spellings.texts[codes[row]].as_py()!r} "
                "could be a decimal or a number of thousands. Save the file with decimal points "
                "and without thousands separators."
            )
        values = (spellings.with_comma if decimal_comma else spellings.with_point)[codes]
    else:
        values = (spellings.with_point if Can.POINT in can else spellings.with_comma)[codes]
    if Can.WHOLE not in can:
        return values
    if (np.abs(values) >= 10**EXACT_DIGITS).any():
        texts = spellings.text(codes)
        if texts.dropna().str.isdigit().all():  # Long identifiers, which rounding would merge.
            return texts
    return whole_if_possible(values)


def _as_words(spellings: _Spellings, codes: Ints, can: Can) -> Any:
    missing = spellings.is_missing[codes]
    if Can.TRUTH in can and not (spellings.is_dash[codes] & ~missing).any():
        truths = spellings.is_true[codes]
        return pd.arrays.BooleanArray(truths, missing) if missing.any() else truths
    texts = spellings.text(codes)
    dashes = spellings.is_dash[codes]
    if dashes.any() and (texts == "+").any():  # Here a dash is a result.
        texts[dashes] = "-"
    # With points, numbers are known for what they are when a stray word is looked for.
    with_comma = spellings.needs_comma[codes]
    if 2 * with_comma.sum() > (~spellings.can[codes].astype(bool)).sum():
        texts[with_comma] = spellings.with_comma[codes[with_comma]].astype(str)
    return plain_dates(texts)


def tidied(frame: pd.DataFrame) -> pd.DataFrame:
    """A table whose file declares its types: its text is read as that of any other file."""
    columns = []
    for _, cells in frame.reset_index(drop=True).items():
        kind = pd.api.types.infer_dtype(cells)
        if kind == "string":
            texts = cells.str.strip().astype(object)
            is_missing = texts.isna() | texts.str.lower().isin(MISSING)
            cells = plain_dates(pd.Series(texts.mask(is_missing, None).tolist()))
        elif kind in ("date", "datetime", "datetime64"):
            cells = pd.to_datetime(cells).dt.as_unit("us")
        columns.append(cells)
    names = [str(name).strip() for name in frame.columns]
    return pd.DataFrame(dict(enumerate(columns))).set_axis(names, axis="columns")
