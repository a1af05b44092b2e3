"""What a method provides, and what it is handed."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from circumflex.arrays import Floats, Ints
from circumflex.errors import FitError
from circumflex.preprocess.folds import Folds
from circumflex.rcompat.stream import RStream

State = dict[str, NDArray[Any]]
"""A fitted model: named arrays, so that it can be stored without storing code."""

Grid = dict[str, Floats | Ints]
Task = Literal["two-class", "multi-class", "regression"]


class Failure(IntEnum):
    """Why a fit gave no predictions or, below zero, why those it gave deserve a note."""

    DIVERGED = -1
    NONE = 0
    ONE_CLASS = 1
    LONE_ROW = 2
    NO_VARIATION = 3
    NO_COLUMNS = 4
    NO_SIGMOID = 5
    NOT_FINITE = 6
    ABSENT_LEVEL = 7
    ONE_COLUMN = 8
    NO_CONVERGENCE = 9

    @property
    def message(self) -> str:
        return _MESSAGES[self]


_MESSAGES = {
    Failure.DIVERGED: "diverged on nearly separable classes, as R's do, and predict only 0 or 1",
    Failure.ONE_CLASS: "the training rows lack a class",
    Failure.LONE_ROW: "a class has only one training row",
    Failure.NO_VARIATION: "no predictor varies among the training rows",
    Failure.NO_COLUMNS: "no predictor is left once those that hardly vary are removed",
    Failure.NO_SIGMOID: "no sigmoid could be fitted to the decision values",
    Failure.NOT_FINITE: "the arithmetic met a missing or overflowing value",
    Failure.ABSENT_LEVEL: "a held-out row has a level that the training rows lack",
    Failure.ONE_COLUMN: "the method needs at least two columns",
    Failure.NO_CONVERGENCE: "the solver did not converge",
}


def raise_if_failed(failure: int) -> None:
    if failure > 0:
        raise FitError(f"The model could not be fitted: {Failure(failure).message}.")


class Predictions(NamedTuple):
    """The held-out rows of a run of folds, one fold after another. NaN marks a failed fit."""

    predicted: Floats
    """[candidate, row]: the class code or the value."""
    probabilities: Floats
    """[candidate, row, class]"""
    failures: Ints
    """[candidate, fold]"""

    @classmethod
    def blank(cls, n_candidates: int, n_held: Ints, n_classes: int) -> "Predictions":
        n_rows = int(n_held.sum())
        return cls(
            np.full((n_candidates, n_rows), np.nan),
            np.full((n_candidates, n_rows, n_classes), np.nan),
            np.zeros((n_candidates, len(n_held)), np.int8),
        )


@dataclass(frozen=True)
class Settings:
    """What every fit of one call shares."""

    class_probs: bool
    rounding: bool
    options: Mapping[str, int | bool]


@dataclass(frozen=True)
class Parameter:
    name: str
    kind: type = float
    low: float = 0.0
    high: float = np.inf
    low_allowed: bool = False


@dataclass(frozen=True)
class Method:
    """A learner. Candidates are rows of numbers, in the order of `parameters`."""

    name: str
    label: str
    parameters: tuple[Parameter, ...]
    grid: Callable[[Folds, int, bool, RStream], Grid]
    """(all rows as one fold, tune length, whether the search is random, stream)"""
    simplest_first: tuple[tuple[str, bool], ...]
    """The parameters that settle a tie, each with whether smaller is simpler."""
    score: Callable[[Folds, Floats, Ints, Settings, Predictions], None]
    """Fit each candidate in each fold, from `seeds[fold, candidate]`, and fill in predictions."""
    fit: Callable[[Folds, Floats, Settings, RStream], State]
    """Fit one candidate to one fold. The stream is left where R's fit leaves it."""
    predict: Callable[[State, Folds, Settings, RStream, Predictions], None]
    """Predict a fold that has only held-out rows."""
    effort: Callable[[int, int, int, Settings], float]
    """Rough nanoseconds of one fit, from (training rows, held-out rows, columns). Sizes blocks."""
    options: Mapping[str, int | bool] = field(default_factory=dict)
    """The method's own options, with their defaults."""
    tasks: tuple[Task, ...] = ("two-class",)
    factors: Literal["split", "levels", "own dummies", "dummies"] = "dummies"
    """In an x/y call: it splits on factors, the ordered ones as numbers; takes all by their levels;
    codes them itself, after preprocessing; or needs numbers."""
    grid_needs_imputing: bool = False
    """R builds the grid from rows with gaps, which this method cannot take."""
    scales_columns: bool = False
    """It standardises its input as kernlab does, which a constant column would switch off."""
    fit_numbers: Callable[[Floats], Ints] = lambda grid: np.arange(len(grid))
    """Which of caret's fits serves each candidate. It draws a seed per fit, not per candidate."""


def no_grid(folds: Folds, length: int, random: bool, stream: RStream) -> Grid:
    return {}


def crossed(values: Grid) -> Grid:
    """Every combination, with the first parameter varying fastest."""
    spread = np.meshgrid(*reversed(values.values()), indexing="ij")
    return {name: each.ravel() for name, each in zip(values, reversed(spread), strict=True)}
