"""Options that are more than one number: by class, by column, or a list of named parts.

Each reader suits `Parameter.read`. It returns plain values (numbers, words, tuples and dicts),
which are saved with the model and typed into R's script, and it takes back what it has returned.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from circumflex.data.dataset import Dataset
from circumflex.data.labels import position_of
from circumflex.data.outcome import is_indicator
from circumflex.errors import InputError, listing, one_of
from circumflex.models.contract import Parameter
from circumflex.models.parameters import read_values
from circumflex.preprocess.design import Design
from circumflex.preprocess.pipeline import Pipeline


def by_class(option: Parameter, given: Any, data: Dataset) -> tuple[Any, ...]:
    """A number for each class, in the order of the outcome's levels."""
    return tuple(read_values(option, in_class_order(option.name, given, data)).tolist())


def in_class_order(name: str, given: Any, data: Dataset) -> list[Any]:
    """The entries of a dict by class, or of a list that is in the order of the levels already."""
    outcome, levels = data.outcome, data.outcome.levels
    if not levels:
        raise InputError(f"{name} is given by class, and a regression has none. Drop it.")
    example = "{" + ", ".join(f"{level!r}: ..." for level in levels[:3]) + "}"
    if isinstance(given, Mapping | pd.Series):
        entries = {position_of(label, levels): entry for label, entry in given.items()}
        if len(given) != len(levels) or set(entries) != set(range(len(levels))):
            raise InputError(
                f"{name} must name each of the classes {listing(levels)} once, and it names "
                f"{listing(given.keys())}."
            )
        return [entries[position] for position in range(len(levels))]
    if not _is_list(given) or len(given) != len(levels):
        raise InputError(
            f"{name} needs an entry for each of the {len(levels)} classes, as in {example}, not "
            f"{given!r}."
        )
    names_no_event = data.given is not None and data.given.event is None
    if is_indicator(levels) and not outcome.categorical and names_no_event:
        raise InputError(
            f"The classes are in the order {listing(levels)} here, and the other way round in R, "
            f"so a list for {name} could mean either. Name the classes, as in {example}, or set "
            "event=."
        )
    return list(given)


def by_column(option: Parameter, given: Any, data: Dataset, rest: float = 1.0) -> tuple[Any, ...]:
    """A number for each column of the model matrix. Those that a dict leaves out get `rest`."""
    names = list(Pipeline(("dummies",)).learn(Design.of(data))[0].names)
    if isinstance(given, Mapping | pd.Series):
        for name in list(given.keys()):
            one_of(name, names, f"column in {option.name}")
        given = [given.get(name, rest) for name in names]
    if not _is_list(given) or len(given) != len(names):
        raise InputError(
            f"{option.name} needs a number for each of the {len(names):,} columns "
            f"({listing(names)}), or a dict by their names."
        )
    return tuple(read_values(option, list(given)).tolist())


def named_parts(name: str, given: Any, parts: Sequence[str]) -> dict[str, Any]:
    """What is a list with names in R. Parts that are None are left out."""
    if not isinstance(given, Mapping):
        raise InputError(f"{name} must be a dict with any of {listing(parts)}, not {given!r}.")
    for part in given:
        one_of(part, parts, f"part of {name}")
    return {part: given[part] for part in parts if given.get(part) is not None}


def _is_list(given: Any) -> bool:
    return isinstance(given, list | tuple | range) or np.ndim(given) > 0
