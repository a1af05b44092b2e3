"""Categories: their names as R would print them, and their order."""

from typing import Any

import numpy as np
import pandas as pd

from circumflex.arrays import Ints
from circumflex.errors import InputError
from circumflex.rcompat.collation import collation_key

Label = str | int | float | bool


def plain(label: Any) -> Label:
    value = label.item() if isinstance(label, np.generic) else label
    return value if isinstance(value, str | int | float) else str(value)


def label_text(label: Label) -> str:
    if isinstance(label, bool):
        return str(label).upper()
    return f"{label:.15g}" if isinstance(label, float) else str(label)


def levels_and_codes(values: "pd.Series[Any]") -> tuple[tuple[Label, ...], Ints]:
    """The levels that R's `factor` would give, and each row's level, or -1 where it is missing.

    A categorical keeps its declared order and its unused levels.
    """
    if isinstance(values.dtype, pd.CategoricalDtype):
        declared = tuple(plain(level) for level in values.cat.categories)
        return declared, values.cat.codes.to_numpy(np.int64)
    codes, distinct = pd.factorize(values)
    found = [plain(level) for level in distinct]
    if any(isinstance(level, str) for level in found):
        if len({label_text(level) for level in found}) < len(found):
            raise InputError(f"{values.name!r} has labels both as text and as numbers; use one.")
        levels = sorted(found, key=lambda level: collation_key(label_text(level)))
    else:
        levels = sorted(found)
    place = {level: position for position, level in enumerate(levels)}
    return tuple(levels), np.array([*(place[level] for level in found), -1])[codes]


def position_of(label: object, levels: tuple[Label, ...]) -> int | None:
    """Find a level by its value or, as on a command line, by how it is written."""
    wanted = plain(label)
    if wanted in levels:
        return levels.index(wanted)
    for position, level in enumerate(levels):
        written = label_text(wanted).upper() if isinstance(level, bool) else label_text(wanted)
        if written == label_text(level):
            return position
    return None
