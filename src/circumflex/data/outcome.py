"""The outcome: classes with the event first, or measured values."""

from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from circumflex.arrays import Bools, Floats, Ints
from circumflex.data.frames import as_series
from circumflex.data.labels import (
    Label,
    label_text,
    levels_and_codes,
    position_of,
    require_one_spelling,
)
from circumflex.data.table import Column
from circumflex.data.words import require_no_stray_words
from circumflex.errors import InputError, listing, one_of, place, warn

Task = Literal["two-class", "multi-class", "regression"]
TASKS: tuple[Task, ...] = ("two-class", "multi-class", "regression")
MAX_CLASSES = 100


@dataclass(frozen=True, eq=False)
class Outcome:
    """Each row's class, as a position in `levels`. The first level is the event.

    A regression has no levels, and its `codes` are the values.
    """

    name: str
    levels: tuple[Label, ...]
    codes: NDArray[Any] = field(repr=False)
    categorical: bool = False

    @property
    def task(self) -> Task:
        if not self.levels:
            return "regression"
        return "two-class" if len(self.levels) == 2 else "multi-class"

    @property
    def numbers(self) -> Floats:
        return self.codes.astype(np.float64)

    @property
    def event(self) -> Label:
        if not self.levels:
            raise InputError(f"The outcome {self.name!r} is a regression, so it has no event.")
        return self.levels[0]

    def require_two_classes(self, needed_by: str) -> None:
        if self.task == "regression":
            raise InputError(
                f"{needed_by} needs two classes, but the outcome {self.name!r} would be a "
                "regression. If its numbers are class labels, name one of them with event=."
            )
        require_two_classes(self.levels, self.name)

    @property
    def is_event(self) -> Bools:
        return np.asarray(self.codes == 0)

    @property
    def level_texts(self) -> list[str]:
        return [label_text(level) for level in self.levels]

    def take(self, rows: Ints) -> "Outcome":
        return replace(self, codes=self.codes[rows])

    def labels(self, codes: Ints | Floats, index: Any = None) -> "pd.Series[Any]":
        """Class codes as the labels that the user gave. NaN stands for no prediction."""
        if not self.levels:
            return pd.Series(codes, index, name=self.name)
        whole = np.nan_to_num(codes, nan=-1).astype(np.int64)
        levels: pd.Index[Any] = pd.Index(self.levels)
        classes = pd.Categorical.from_codes(whole, levels)
        return pd.Series(
            classes if self.categorical else np.asarray(classes), index, name=self.name
        )


def is_indicator(levels: tuple[Label, ...]) -> bool:
    """Whether the labels are 0 and 1, or False and True."""
    return set(levels) == {0, 1}


def used_levels(values: "pd.Series[Any]") -> tuple[tuple[Label, ...], Ints]:
    """As `levels_and_codes`, without the levels that no row has."""
    if isinstance(values.dtype, pd.CategoricalDtype):
        values = values.cat.remove_unused_categories()
    return levels_and_codes(values)


def require_complete(values: "pd.Series[Any]", name: str, what: str = "The outcome") -> None:
    missing = np.flatnonzero(pd.isna(values.array))
    if len(missing):
        raise InputError(
            f"{what} {name!r} is missing in {len(missing):,} of {len(values):,} rows, first "
            f"at {place(missing[0])}. Drop those rows or fill them in."
        )


def find_event(event: object, levels: tuple[Label, ...], name: str) -> int:
    position = position_of(event, levels)
    if position is None:
        raise InputError(
            f"The event {event!r} is not a class of {name!r}. Its classes are {listing(levels)}."
        )
    return position


def require_two_classes(levels: tuple[Label, ...], name: str) -> None:
    if len(levels) != 2:
        raise InputError(
            f"The outcome {name!r} must have two classes, but has {len(levels):,}: "
            f"{listing(levels)}. Recode it, or keep the rows of two classes."
        )


def _require_classes(levels: tuple[Label, ...], name: str, n_rows: int) -> None:
    if len(levels) < 2:
        require_two_classes(levels, name)
    if len(levels) > min(MAX_CLASSES, max(10, n_rows / 2)):
        raise InputError(
            f"The outcome {name!r} has {len(levels):,} classes in {n_rows:,} rows: "
            f"{listing(levels, 5)}. The limit is {MAX_CLASSES}, and half the rows. If it is a "
            "measurement, make every cell a number."
        )


def _read_measure(values: "pd.Series[Any]", name: str, event: object) -> Outcome:
    if event is not None:
        raise InputError("A regression has no event. Drop event=, or task='regression'.")
    return Outcome(name, (), Column(name).read(values))


def read_outcome(y: Any, event: object = None, task: str | None = None) -> Outcome:
    values = as_series(y, "The outcome")
    name = "y" if values.name is None else str(values.name)
    require_complete(values, name)
    require_one_spelling(values, name)
    categorical = isinstance(values.dtype, pd.CategoricalDtype)
    levels, codes = used_levels(values)
    if values.dtype.kind == "O" and not categorical and task is None and len(levels) > 10:
        require_no_stray_words(name, values, fewest_numbers=11)
    if task is None:
        is_number = not categorical and not any(isinstance(level, str) for level in levels)
        is_measure = is_number and len(levels) > 1 and not is_indicator(levels)
        task = "regression" if is_measure and event is None else "classification"
        if task == "regression" and len(levels) == 2:
            warn(
                f"The outcome {name!r} has only the values {listing(levels)}, and is taken as a "
                "regression, as in caret. If they are classes, name one of them with event=."
            )
    if one_of(task, ("classification", "regression"), "task") == "regression":
        return _read_measure(values, name, event)
    _require_classes(levels, name, len(values))
    if event is not None:
        first = find_event(event, levels, name)
    else:
        first = levels.index(1) if is_indicator(levels) and not categorical else 0
    order = np.array([first, *(other for other in range(len(levels)) if other != first)])
    return Outcome(name, tuple(levels[i] for i in order), np.argsort(order)[codes], categorical)
