"""Categories: their names as R would print them, and their order."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from circumflex.arrays import Floats, Ints
from circumflex.errors import InputError, one_of, place
from circumflex.rcompat.collation import collation_key

Label = str | int | float | bool
EXACT_DIGITS = 15


def plain(label: Any) -> Label:
    value = label.item() if isinstance(label, np.generic) else label
    return value if isinstance(value, str | int | float) else str(value)


def label_text(label: Label, digits: int = 15) -> str:
    if isinstance(label, bool):
        return str(label).upper()
    return f"{label:.{digits}g}" if isinstance(label, float) else str(label)


def levels_and_codes(values: "pd.Series[Any]") -> tuple[tuple[Label, ...], Ints]:
    """The levels that R's `factor` would give, and each row's level, or -1 where it is missing.

    A categorical keeps its declared order and its unused levels.
    """
    if isinstance(values.dtype, pd.CategoricalDtype):
        declared = tuple(plain(level) for level in values.cat.categories)
        return declared, values.cat.codes.to_numpy(np.int64)
    codes, distinct = values.array.factorize()
    found = [plain(level) for level in distinct.tolist()]
    if any(isinstance(level, str) for level in found):
        if len({label_text(level) for level in found}) < len(found):
            raise InputError(f"{values.name!r} has labels both as text and as numbers; use one.")
        levels = sorted(found, key=lambda level: collation_key(label_text(level)))
    else:
        levels = sorted(found)
    rank = {level: position for position, level in enumerate(levels)}
    return tuple(levels), np.array([*(rank[level] for level in found), -1])[codes]


def spelling(text: str) -> str:
    """What is left of a name or a label once case and spacing are ignored."""
    return " ".join(text.casefold().split())


def require_one_spelling(cells: "pd.Series[Any]", name: str) -> None:
    """Refuse text in which one label seems to be written in two ways."""
    if isinstance(cells.dtype, pd.CategoricalDtype) or cells.dtype.kind != "O":
        return
    seen: dict[str, Any] = {}
    for label in cells.unique().tolist():
        if isinstance(label, str) and seen.setdefault(spelling(label), label) != label:
            raise InputError(
                f"Column {name!r} has both {seen[spelling(label)]!r} and, at "
                f"{place(np.argmax(cells.isin([label])))}, {label!r}, which differ only in case or "
                "spaces. Use one spelling, or make the column a categorical if they really differ."
            )


def position_of(label: object, levels: tuple[Label, ...]) -> int | None:
    """Find a level by its value or, as on a command line, by how it is written."""
    wanted = plain(label)
    if wanted in levels:
        return levels.index(wanted)
    written = spelling(label_text(wanted))
    alike = [i for i, level in enumerate(levels) if spelling(label_text(level)) == written]
    return alike[0] if len(alike) == 1 else None


def find_column(name: str, columns: Iterable[str]) -> str:
    """A column by its name, in any letter case if that leaves no doubt."""
    names = list(columns)
    alike = [column for column in names if spelling(column) == spelling(name)]
    return alike[0] if len(alike) == 1 else one_of(name, names, "column")


def find_columns(names: str | Iterable[str], columns: Iterable[str]) -> list[str]:
    """Several columns by their names, or a single one."""
    wanted = [names] if isinstance(names, str) else names
    return [find_column(name, columns) for name in wanted]


def whole_if_possible(values: Floats) -> Floats | Ints:
    is_whole = (np.abs(values) < 10**EXACT_DIGITS).all() and (values == np.floor(values)).all()
    return values.astype(np.int64) if is_whole else values
