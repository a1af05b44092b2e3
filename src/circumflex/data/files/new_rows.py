"""Rows to be predicted, read from a file with the types that the model has for its columns."""

import os
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from circumflex.arrays import Bools, Floats
from circumflex.data.files.cells import table_of
from circumflex.data.files.lines import Grid
from circumflex.data.files.numbers import MISSING, NO_VALUE, is_among, values_with
from circumflex.data.files.reading import read_file, require_decimal_mark
from circumflex.data.frames import require_distinct_names
from circumflex.data.labels import EXACT_DIGITS, find_column, label_text, plain, spelling
from circumflex.data.table import require_columns
from circumflex.errors import InputError, place


@dataclass(frozen=True)
class NewRows:
    """A row for each in the file, up to the last that holds anything."""

    inputs: pd.DataFrame
    kept: pd.DataFrame
    """Columns to carry through, as they were typed. It lacks the empty rows."""
    is_empty: Bools


def read_new_rows(
    path: str | os.PathLike[str],
    sheet: str | None,
    decimal: str | None,
    levels: Mapping[str, Sequence[str]],
    keep: Sequence[str],
) -> NewRows:
    """`levels` names each column that the model needs. One without levels holds numbers."""
    require_decimal_mark(decimal)
    found = read_file(path, sheet)
    written = _as_written(found) if isinstance(found, Grid) else found.reset_index(drop=True)
    require_distinct_names(written.columns)
    sources = _sources(list(levels), written)
    typed = written
    if isinstance(found, Grid):
        typed = _numbers(found, [sources[name] for name in levels if not levels[name]], decimal)
    is_text_file = isinstance(found, Grid) and found.separator is not None
    inputs = {
        name: _labels(written[source], levels[name], isinstance(found, Grid), not is_text_file)
        if levels[name]
        else typed[source]
        for name, source in sources.items()
    }
    kept = written[list(dict.fromkeys(find_column(name, written.columns) for name in keep))]
    rows = pd.RangeIndex(written.index[-1] + 1)
    is_empty = ~rows.isin(written.index[written.notna().any(axis="columns")])
    return NewRows(pd.DataFrame(inputs).reindex(rows), kept, is_empty)


def _as_written(grid: Grid) -> pd.DataFrame:
    named = [position for position, name in enumerate(grid.names) if name]
    table = pa.table([grid.column(each) for each in named], [grid.names[each] for each in named])
    frame: pd.DataFrame = table.to_pandas()
    return frame.set_axis(grid.places.tolist())


def _sources(needed: list[str], written: pd.DataFrame) -> dict[str, str]:
    """The file's column for each name, in any letter case if that leaves no doubt."""
    present = set(written.columns)
    others = dict[str, list[str]]()
    for column in present.difference(needed):
        others.setdefault(spelling(column), []).append(column)
    sources = {}
    for name in needed:
        alike = [] if name in present else others.pop(spelling(name), [])
        sources[name] = alike[0] if len(alike) == 1 else name
    require_columns(written, list(sources.values()))
    return sources


def _numbers(grid: Grid, names: list[str], decimal: str | None) -> pd.DataFrame:
    """These columns as numbers or truths. What the other columns hold does not matter."""
    table = table_of(grid, decimal, set(grid.names).difference(names))[names]
    for name in table.select_dtypes(exclude=["number", "bool"]).columns:
        cells = grid.column(grid.names.index(name))
        values = values_with(".", cells) if decimal == "." else _with_either_mark(cells)
        is_unread = np.isnan(values) & ~is_among(cells, NO_VALUE)
        is_word = is_unread & np.isnan(values_with(".", cells))
        strays = np.flatnonzero(is_word if is_word.any() else is_unread)
        if len(strays):
            raise InputError(
                f"Column {name!r} must hold numbers, but has {cells[strays[0]].as_py()!r} at "
                f"{place(grid.places[strays[0]])}."
            )
        table[name] = values
    return table.set_axis(grid.places.tolist())


def _with_either_mark(cells: pa.Array) -> Floats:
    """NaN where a cell is no number, or could be two."""
    point, comma = values_with(".", cells), values_with(",", cells)
    return np.where(np.abs(point - comma) > 0, np.nan, np.fmax(point, comma))


def _labels(
    cells: "pd.Series[Any]", levels: Sequence[str], spells_gaps: bool, stores_numbers: bool
) -> "pd.Series[Any]":
    """Each cell as the level that it stands for. Any other stays, for the model to refuse.

    A cell that is spelt like a level is that level, even if it is 01, NA or TRUE.
    """
    codes, distinct = cells.factorize()
    texts = [label_text(plain(cell)) for cell in distinct]
    by_meaning: dict[object, list[str]] = {}
    for level, meaning in zip(levels, _meanings(levels), strict=True):
        # The level 01 is a code, and only a file that cannot spell it may write 1 for it.
        if stores_numbers or not isinstance(meaning, float) or label_text(meaning) == level:
            by_meaning.setdefault(meaning, []).append(level)
    are_words = any(isinstance(meaning, str) for meaning in _meanings(levels))
    gaps = MISSING if are_words else NO_VALUE
    has_codes = sum(map(len, by_meaning.values())) < len(levels)

    def label(text: str, meaning: object) -> str | None:
        if text in levels:
            return text
        if spells_gaps and text.lower() in gaps:
            return None
        alike = by_meaning.get(meaning, [])
        is_certain = len(alike) == 1 and not (has_codes and isinstance(meaning, float))
        return alike[0] if is_certain else text

    labels = np.array([*map(label, texts, _meanings(texts)), None], object)
    return pd.Series(labels[codes], cells.index, object)


def _meanings(texts: Sequence[str]) -> list[object]:
    """What is the same in all the ways to write a label: its number, its truth or its letters."""
    tidy = [" ".join(unicodedata.normalize("NFC", text).split()) for text in texts]
    numbers = _with_either_mark(pa.array(tidy, pa.string())).tolist()
    meanings: list[object] = []
    for text, number in zip(tidy, numbers, strict=True):
        if text.lower() in ("true", "false"):
            meanings.append(("truth", text.lower()))
        else:
            meanings.append(number if abs(number) < 10**EXACT_DIGITS else text)
    return meanings
