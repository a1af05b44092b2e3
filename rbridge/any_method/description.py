"""What R says of one of caret's methods, and the parameters and options that follow from it."""

import difflib
import functools
import math
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from circumflex.data.outcome import Task
from circumflex.errors import InputError
from circumflex.models.contract import Options, Parameter
from circumflex.models.parameters import grid_as_frame
from circumflex.rcompat.collation import collation_key
from rbridge.any_method.jobs import ask
from rbridge.replay.findings import Answer

_NAME = re.compile(r"[A-Za-z][A-Za-z0-9._]*")
_WORD = re.compile(r"[A-Za-z0-9._-]+")
_ONLY_PRINT = ("verbose", "trace")
_N_CLASSES = {"regression": 0, "two-class": 2, "multi-class": 3}
_DECLARED_TYPES = {"numeric": "double", "logical": "logical", "character": "character"}


class Tuned(NamedTuple):
    """A tuning parameter, as a column of R's grid."""

    name: str
    type: str
    """R's: "double", "integer", "logical", "character" or "factor"."""
    is_whole: bool = False
    words: tuple[str, ...] = ()
    """The values that it may take, in the order in which R sorts them."""

    @property
    def parameter(self) -> Parameter:
        if self.words:
            return Parameter(self.name, str, choices=tuple(self.words))
        kind = bool if self.type == "logical" else int if self.is_whole else float
        return Parameter(self.name, kind, low=-math.inf)


@functools.cache
def describe(method: str, task: Task = "two-class") -> Answer:
    """See `describe_method` in R/method.R."""
    return ask(method, "describe", {"n_classes": _N_CLASSES[task]})


def outcomes_of(described: Answer) -> tuple[Task, ...]:
    classifies = "Classification" in described["type"]
    can: dict[Task, bool] = {
        "two-class": classifies,
        "multi-class": classifies and not described["two_classes_only"][0],
        "regression": "Regression" in described["type"],
    }
    return tuple(task for task in can if can[task])


def tuned_columns(described: Answer, tune_grid: Any, search: str) -> list[Tuned]:
    """In the order of the grid's own columns, which settles some of caret's ties."""
    names = [name for name in described["parameters"] if name != "parameter"]
    if tune_grid is None:
        order = list(described[search] or ())
        return [_as_drawn(name, described, search) for name in _ordered(names, order)]
    spelt = {name.replace(".", "_"): name for name in names} | {f".{name}": name for name in names}
    given = grid_as_frame(tune_grid).rename(columns=spelt)
    given = given.loc[:, ~given.columns.duplicated()]
    drawn = (_as_drawn(name, described, "grid") for name in _ordered(names, list(given.columns)))
    return [_as_given(each, given[each.name]) if each.name in given else each for each in drawn]


def _ordered(names: list[str], order: list[str]) -> list[str]:
    return sorted(names, key=lambda name: order.index(name) if name in order else len(order))


def _as_drawn(name: str, described: Answer, search: str) -> Tuned:
    grids = [described[each] for each in dict.fromkeys([search, "grid", "random"])]
    trials = [grid[name] for grid in grids if grid and name in grid]
    declared = described["classes"][described["parameters"].index(name)]
    r_type = trials[0]["type"][0] if trials else _DECLARED_TYPES[declared]
    values = [value for trial in trials for value in trial["values"]]
    if r_type in ("factor", "character"):
        words = [each for each in [*values, *described["words"]] if isinstance(each, str)]
        if r_type == "character":
            words.sort(key=collation_key)
        return Tuned(name, r_type, words=tuple(dict.fromkeys(words)))
    is_whole = bool(values) and all(not isinstance(each, str) and each % 1 == 0 for each in values)
    return Tuned(name, "double" if r_type == "integer" and not is_whole else r_type, is_whole)


def _as_given(drawn: Tuned, cells: "pd.Series[Any]") -> Tuned:
    """Words are a factor with its levels as they first appear, as R's `expand.grid` makes it."""
    values = cells.tolist()
    if drawn.words and values and all(isinstance(value, str) for value in values):
        levels = cells.cat.categories if isinstance(cells.dtype, pd.CategoricalDtype) else values
        words = tuple(_word(each, f"{drawn.name} in tune_grid") for each in dict.fromkeys(levels))
        return Tuned(drawn.name, "factor", words=words)
    if drawn.words or drawn.type == "logical":
        return drawn
    numbers = pd.to_numeric(cells, errors="coerce")
    return Tuned(drawn.name, "double", drawn.is_whole and bool((numbers % 1 == 0).all()))


def options_in_r(method: str, options: Options, described: Answer) -> dict[str, Any]:
    """The options under R's names, as plain values."""
    known = [name for name in described["arguments"] if _NAME.fullmatch(name)]
    spelt = {name.replace(".", "_"): name for name in known} | {name: name for name in known}
    options = {n: value for n, value in options.items() if n in spelt or n not in _ONLY_PRINT}
    for name in options:
        if name not in spelt:
            nearest = difflib.get_close_matches(name, spelt, n=1, cutoff=0.8)
            hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
            raise InputError(
                f"Neither train nor any function in the R packages of {method!r} has an argument "
                f"{name!r}.{hint}"
            )
    given = {name: value for name, value in options.items() if value is not None}
    return {spelt[name]: _plain(value, name) for name, value in given.items()}


def _plain(value: Any, what: str) -> Any:
    """A truth, number or word; a tuple of them or of a matrix's rows; or a dict for R's list."""
    match value:
        case np.generic() | np.ndarray() | pd.Series():
            return _plain(value.tolist(), what)
        case bool() | int() | float() if value > -math.inf:
            return value
        case str():
            return _word(value, what)
        case Mapping() if all(_NAME.fullmatch(str(part)) for part in value):
            return {part: _plain(each, what) for part, each in value.items() if each is not None}
        case list() | tuple() | range() if len(value):
            items = tuple(_plain(each, what) for each in value)
            if np.array(items, object).ndim <= 2 and _is_vector_or_matrix(items):
                return items
    raise InputError(
        f"{what} must be a number, True or False, a word, a list of those, or a dict with plain "
        f"names, not {value!r}."
    )


def _is_vector_or_matrix(items: tuple[Any, ...]) -> bool:
    return not any(isinstance(each, tuple | dict) for each in np.array(items, object).flat)


def _word(text: str, what: str) -> str:
    """Some R packages paste their arguments into code, so R gets no text that could be any."""
    if not _WORD.fullmatch(text):
        raise InputError(
            f"{what} must be one word of letters, digits, '.', '_' and '-', not {text!r}."
        )
    return text
