"""Which columns of written cells are numbers, and what their points and commas mean."""

import re
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from pyarrow import compute

from circumflex.arrays import Bools, Floats, Ints
from circumflex.data.files.lines import Grid
from circumflex.errors import InputError, place

MISSING = (
    *("", ".", "?", "na", "n/a", "n.a.", "nan", "null", "<na>"),
    *("#n/a", "#na", "#null!", "#div/0!", "#num!", "#value!", "#ref!"),
)
DASHES = ("-", "--", "---", "\N{EN DASH}", "\N{EM DASH}")
NO_VALUE = (*MISSING, *DASHES, "missing")
"""What stands for a missing number, truth or date. Among labels, a dash is a label."""

NULL = pa.scalar(None, pa.string())
_NA = pa.scalar("NA")
_SPACERS = " '\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}\N{RIGHT SINGLE QUOTATION MARK}"
_TELLING_CELLS = 20


@dataclass(frozen=True)
class Readings:
    """A column's values with a decimal point, and with a decimal comma, if it can be read so."""

    point: Floats | None
    comma: Floats | None


def is_among(cells: pa.Array, spellings: Collection[str]) -> Bools:
    return np.asarray(compute.is_in(compute.ascii_lower(cells), pa.array(spellings)))


def values_with(mark: str, cells: pa.Array) -> Floats:
    """The number in each cell, given the decimal mark, or NaN."""
    grouping = ("," if mark == "." else ".") + _SPACERS
    plain = rf"(\d+([{mark}]\d*)?|[{mark}]\d+)(e[-+]?\d+)?|inf|infinity"
    grouped = rf"[1-9]\d{{0,2}}([{grouping}]\d{{3}})+([{mark}]\d+)?"
    fits = np.asarray(
        compute.match_substring_regex(cells, f"(?i)^[-+\N{MINUS SIGN}]?({plain}|{grouped})$")
    )
    texts = compute.replace_substring_regex(cells.filter(fits), f"[{grouping}+]", "")
    texts = compute.replace_substring(texts, "\N{MINUS SIGN}", "-")
    values = np.full(len(cells), np.nan)
    values[fits] = compute.replace_substring(texts, mark, ".").cast(pa.float64())
    return values


def read_numbers(grid: Grid, decimal: str | None, as_text: Collection[str]) -> list[Floats | None]:
    """The values of each column that holds only numbers and gaps, and None for the others.

    A column that has two readings is refused, unless it is among those wanted `as_text`.
    """
    found = [_plain_numbers(cells) for cells in grid.padded]
    others = _without_early_words(grid, [i for i, values in enumerate(found) if values is None])
    readings = {} if decimal == "." else _plain_with_commas(grid, others)
    readings |= _readings(grid, [each for each in others if each not in readings], decimal)
    has_commas = any(each.point is None and each.comma is not None for each in readings.values())
    mark = decimal or ("," if has_commas else ".")
    if mark == "," or (decimal is None and grid.separator != ","):
        plain = [position for position, values in enumerate(found) if values is not None]
        doubtful = [each for each in plain if _could_have_thousands(grid.padded[each])]
        readings |= _readings(grid, doubtful, decimal)
    in_doubt = {each for each in readings if _is_in_doubt(grid, each, readings[each])}
    for position, each in readings.items():
        takes_comma = each.point is None or (position in in_doubt and mark == ",")
        found[position] = each.comma if takes_comma else each.point
    if in_doubt and decimal is None:
        certain = (i for i, values in enumerate(found) if values is not None and i not in in_doubt)
        is_fixed = any(_has_three_decimals(grid, position, mark) for position in certain)
        for position in sorted(in_doubt):
            is_settled = _is_decimal_mark(mark, grid.column(position), grid.separator, is_fixed)
            if not is_settled and grid.names[position] not in as_text:
                raise _two_readings(grid, position, readings[position])
    return found


def _plain_numbers(cells: pa.Array) -> Floats | None:
    """The quick way, for a column as programs write it: digits, a point, and NA."""
    try:
        if len(cells) > 50 * _TELLING_CELLS:  # Arrow is slow to give up on a long column of text.
            _parsed(cells[:_TELLING_CELLS])
        return _parsed(cells)
    except pa.ArrowInvalid:
        return None


def _parsed(cells: pa.Array) -> Floats:
    is_na = compute.equal(cells, _NA)
    if is_na.true_count:
        cells = compute.if_else(is_na, NULL, cells)
    return np.asarray(cells.cast(pa.float64()).to_numpy(zero_copy_only=False))


def _plain_with_commas(grid: Grid, positions: list[int]) -> dict[int, Readings]:
    """The quick way again, for columns whose first cells show that the comma is a decimal mark."""
    found = {}
    for position in positions:
        cells = grid.padded[position]
        if _starts_with_decimals(cells, ",") and not _has(cells, "."):
            values = _plain_numbers(compute.replace_substring(cells, ",", "."))
            if values is not None:
                found[position] = Readings(None, values)
    return found


def _without_early_words(grid: Grid, positions: list[int]) -> list[int]:
    """Most columns of text show it in their first cells, and need not be read further."""
    if not positions:
        return []
    first = pa.concat_arrays([grid.column(each, slice(_TELLING_CELLS)) for each in positions])
    is_number = ~np.isnan(np.fmax(values_with(".", first), values_with(",", first)))
    fits = (is_number | is_among(first, NO_VALUE)).reshape(len(positions), -1).all(axis=1)
    return [positions[each] for each in np.flatnonzero(fits)]


def _starts_with_decimals(cells: pa.Array, mark: str) -> bool:
    """One of the first cells has the mark where it cannot stand between thousands."""
    decimals = re.compile(rf"[{mark}](?!\d{{3}}$)|^[-+]?(0|\d{{4,}})[{mark}]")
    return any(decimals.search(cell.as_py() or "") for cell in cells[:_TELLING_CELLS])


def _could_have_thousands(cells: pa.Array) -> bool:
    return not _starts_with_decimals(cells, ".") and _has(cells, ".")


def _readings(grid: Grid, positions: list[int], decimal: str | None) -> dict[int, Readings]:
    """Each distinct cell is read once, for all these columns together."""
    if not positions:
        return {}
    encoded = pa.concat_arrays([grid.column(each) for each in positions]).dictionary_encode()
    point, comma = (values_with(mark, encoded.dictionary) for mark in ".,")
    is_gap = is_among(encoded.dictionary, NO_VALUE)
    fits_point, fits_comma = is_gap | ~np.isnan(point), is_gap | ~np.isnan(comma)
    is_certain = (fits_point ^ fits_comma) | is_gap | (point == comma)
    is_label = is_gap & ~is_among(encoded.dictionary, MISSING)

    def read(codes: Ints) -> Readings:
        if is_label[codes].any() and is_gap[codes].all():
            return Readings(None, None)
        with_point = point[codes] if fits_point[codes].all() else None
        with_comma = comma[codes] if decimal != "." and fits_comma[codes].all() else None
        if with_point is None and with_comma is None and decimal != "." and is_certain[codes].all():
            return Readings(
                np.fmax(point[codes], comma[codes]), None
            )  # Typed by hand: 1.5 and 2,5.
        return Readings(with_point, with_comma)

    columns = np.asarray(encoded.indices).reshape(len(positions), -1)
    return {position: read(codes) for position, codes in zip(positions, columns, strict=True)}


def _is_in_doubt(grid: Grid, position: int, readings: Readings) -> bool:
    if readings.point is None or readings.comma is None:
        return False
    if position in grid.stored_as_numbers and not _has(grid.column(position), ","):
        return False
    return not np.array_equal(readings.point, readings.comma, equal_nan=True)


def _has(cells: pa.Array, mark: str) -> bool:
    return bool(compute.match_substring(cells, mark).true_count)


def _has_three_decimals(grid: Grid, position: int, mark: str) -> bool:
    first_cells = grid.column(position, slice(_TELLING_CELLS)).to_pylist()
    numbers = [cell for cell in first_cells if cell.lower() not in NO_VALUE]
    return bool(numbers) and all(re.fullmatch(rf"-?\d+[{mark}]\d{{3}}", each) for each in numbers)


def _is_decimal_mark(mark: str, cells: pa.Array, separator: str | None, is_fixed: bool) -> bool:
    """Whether a column in which three digits follow every mark is beyond doubt a measurement.

    `mark` is the one that the other columns use, and `is_fixed` says that they too have three
    decimals throughout. Counts such as 950 and 1.200 lack the mark in places, or all end in 0.
    """
    if _has(cells, "." if mark == "," else ","):
        return False
    if separator == "," and mark == ".":
        return True
    cells = cells.filter(~is_among(cells, NO_VALUE))
    if compute.match_substring(cells, mark).false_count:
        return False
    is_usual_mark = mark == "." or separator == ";"
    return is_fixed or (is_usual_mark and compute.ends_with(cells, "0").false_count > 0)


def _two_readings(grid: Grid, position: int, readings: Readings) -> InputError:
    point, comma = np.nan_to_num(np.array([readings.point, readings.comma]))
    row = int(np.argmax(point != comma))
    return InputError(
        f"In column {grid.names[position]!r}, at {place(row)}, "
        f"{grid.column(position)[row].as_py()!r} could be a decimal or a number of thousands: "
        f"{point[row]:g} if the decimal mark is '.', and {comma[row]:g} if it is ','. Say which, "
        "with --decimal on the command line, and with decimal= in Python or a study file."
    )
