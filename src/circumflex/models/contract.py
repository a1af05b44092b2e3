"""What a method provides, and what it is handed."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from enum import IntEnum
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from circumflex.arrays import Bools, Floats, Ints
from circumflex.data.outcome import TASKS, Outcome, Task
from circumflex.data.table import Column, Table
from circumflex.errors import FitError, InputError, listing
from circumflex.models.final import FinalModel
from circumflex.preprocess.folds import Folds
from circumflex.rcompat import twister
from circumflex.rcompat.departures import Departure
from circumflex.rcompat.stream import RStream

State = dict[str, NDArray[Any]]
"""A fitted model: named arrays, so that it can be stored without storing code."""

Grid = dict[str, NDArray[Any]]
Options = Mapping[str, Any]
MAX_CANDIDATES = 100_000
MAX_SPLIT_LEVELS = 53
CLASSES: tuple[Task, ...] = ("two-class", "multi-class")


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
    CONSTANT_IN_CLASSES = 10
    SINGULAR_CLASS = 11
    CONSTANT_OUTCOME = 12
    TOO_FEW_ROWS = 13
    TOO_MANY_WEIGHTS = 14
    RAISED = 15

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
    Failure.CONSTANT_IN_CLASSES: "a column hardly varies within the classes (scale it, or drop it)",
    Failure.SINGULAR_CLASS: "within a class, the columns are collinear or outnumber the rows",
    Failure.CONSTANT_OUTCOME: "the outcome is constant in the training rows",
    Failure.TOO_FEW_ROWS: "there are too few training rows for these settings",
    Failure.TOO_MANY_WEIGHTS: "the network has more weights than MaxNWts allows",
    Failure.RAISED: "the estimator raised an error",
}


class UnfitError(FitError):
    """One fit failed. In a resample that is noted, and the run goes on."""

    def __init__(self, failure: int, words: str = "", column: int | None = None) -> None:
        super().__init__(f"The model could not be fitted: {words or Failure(failure).message}.")
        self.failure = failure
        self.column = column
        """The position in the fold of the column to blame, if there is one."""

    def __reduce__(self) -> tuple[Any, ...]:
        return FitError, self.args


def raise_if_failed(failure: int) -> None:
    if failure > 0:
        raise UnfitError(failure)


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

    def part(self, candidate: int, fold: int, rows: slice) -> "Predictions":
        """One candidate in one fold, on the same memory."""
        one = slice(candidate, candidate + 1)
        failures = self.failures[one, fold : fold + 1]
        return Predictions(self.predicted[one, rows], self.probabilities[one, rows], failures)

    def fail_folds(self, n_held: Ints, has_failed: Bools, failure: Failure) -> None:
        """Take back every candidate's predictions in these folds."""
        if has_failed.any():
            rows = np.repeat(has_failed, n_held)
            self.predicted[:, rows] = self.probabilities[:, rows] = np.nan
            self.failures[:, has_failed] = failure

    def put(self, candidate: int, fold: int, rows: slice, found: "Predictions") -> None:
        for place, values in zip(self.part(candidate, fold, rows), found, strict=True):
            place[:] = values


@dataclass(frozen=True)
class Settings:
    """What every fit of one call shares."""

    class_probs: bool
    rounding: bool
    options: Options
    mixes_up_pairs: bool = False
    """Couple four classes or more as kernlab does, with its pairs misplaced."""
    small_class_weighs_one: bool = False
    """Take a class whose weights sum below 1 to weigh 1, as rpart's probabilities do."""

    @property
    def sample_kind(self) -> str:
        return "Rounding" if self.rounding else "Rejection"


@dataclass(frozen=True)
class Parameter:
    """A tuning parameter or an option, and the values that it may take."""

    name: str
    kind: type = float
    low: float = 0.0
    high: float = np.inf
    low_allowed: bool = False
    default: Any = None
    choices: tuple[Any, ...] = ()
    """If there are any, a candidate holds a position among them."""
    takes_fractions: bool = False
    """It is a count, but a grid may hold fractions. They show as given, and the fit rounds them."""
    read: "Callable[[Parameter, Any, Any], Any] | None" = None
    """Checks an option that is not one value, from (option, given, dataset): `models.options`."""


def word(name: str, choices: tuple[str, ...], default: str | None = None) -> Parameter:
    return Parameter(name, str, default=default, choices=choices)


def flag(name: str, default: bool | None = None) -> Parameter:
    return Parameter(name, bool, high=1, low_allowed=True, default=default)


def verbosity_flag(name: str) -> Parameter:
    """R's switch for printing as it fits. Ported calls turn it off, and nothing here prints."""
    return flag(name, False)


def count(name: str, default: int) -> Parameter:
    return Parameter(name, int, high=1_000_000, default=default)


class Importance(NamedTuple):
    values: Floats
    """[column, measure]"""
    by_class: bool = False
    """There is a measure for each class, not one overall."""


class Equation(NamedTuple):
    """A linear model of the columns that it was fitted to."""

    estimates: Floats
    """[output, term], with the intercept first. A regression has one output. Otherwise there is
    one for each class, and the difference of two is their log odds."""
    has_reference: bool = True
    """The model treats the first class as the one that the others are compared with."""
    covariance_root: Floats | None = None
    """[any, term]: its crossproduct is the covariance of the estimates, or of the log odds."""
    degrees_of_freedom: float = math.inf
    aliased: Bools | None = None
    """[term]: those that the earlier terms explain. Their estimates count as 0."""


def against_first_class(log_odds: Floats) -> Floats:
    """`Equation.estimates`, from the terms of the log odds of each later class."""
    later = np.atleast_2d(log_odds)
    return np.vstack([np.zeros(later.shape[1]), later])


class Described(NamedTuple):
    """What a method is told, to show its final model."""

    label: str
    state: State
    columns: tuple[Column, ...]
    """Those that it was fitted to, after the pipeline."""
    outcome: Outcome
    settings: Settings
    coefficients: pd.DataFrame | None
    """For a linear method, `fit.coefficients`."""


def plain_final_model(model: Described) -> FinalModel:
    """Its coefficients or, if it has none, its arrays."""
    if model.coefficients is None:
        return FinalModel(f"{model.label}, with the parts {listing(model.state)}", model.state)
    text = f"{model.label}\n\n{model.coefficients.to_string()}"
    return FinalModel(text, {"coefficients": model.coefficients})


Score = Callable[[Folds, Floats, Ints, Settings, Predictions], None]
Fit = Callable[[Folds, Floats, Settings, RStream], State]
Predict = Callable[[State, Folds, Settings, RStream, Predictions], None]


@dataclass(frozen=True)
class Method:
    """All that the rest of the package knows of a method.

    Candidates are rows of numbers, in the order of `parameters`.
    """

    name: str
    label: str
    score: Score
    """Fit each candidate in each fold, from the start `seeds[fold, candidate]`, and predict."""
    fit: Fit
    """Fit one candidate to one fold. The stream is left where R's fit leaves it."""
    predict: Predict
    """Predict the held-out rows of one fold."""
    fit_time: Callable[[int, int, int, Settings], float]
    """Rough nanoseconds of one fit, from (training rows, held-out rows, columns). Sizes blocks."""

    # Tuning
    parameters: tuple[Parameter, ...] = ()
    grid: Callable[[Folds, int, bool, RStream], Grid] = lambda *call: {}
    """(all rows as one fold, tune length, whether the search is random, stream)"""
    simplest_first: tuple[tuple[str, bool], ...] = ()
    """The parameters that settle a tie, each with whether smaller is simpler."""
    fit_numbers: Callable[[Floats], Ints] = lambda grid: np.arange(len(grid))
    """Which of caret's fits serves each candidate. It draws a seed per fit, not per candidate."""
    options: tuple[Parameter, ...] = ()

    # What it takes
    outcomes: tuple[Task, ...] = TASKS
    regression: "Method | None" = None
    """The record for a regression, if that is not this one."""
    takes_weights: bool = False
    takes_gaps: bool = False
    """It fits and predicts rows with missing values, which `na_action="pass"` lets through."""
    refuses: tuple[Literal["missing", "infinite"], ...] = ()
    """In R, one such value in a held-out row fails the whole resample, and not just that row."""
    reads_labels_as_numbers: bool = False
    """In R, an x/y call turns its table into text, and that text into numbers."""
    coding: Literal["dummies", "terms", "splits", "levels"] = "dummies"
    """How an x/y call gives it factors; see `preprocess.coding`."""
    drops_absent_levels: bool = False
    """In R it codes a factor by the levels in its training rows, and fails on any other."""
    max_levels: int | None = None
    """Of an unordered factor."""
    scales_columns: bool = False
    """It standardises its input as kernlab does, which a constant column would switch off."""

    # What it gives
    gives_probabilities: bool = True
    """If not, what stands in for them only ranks the rows."""
    draws_in_any_prediction: bool = False
    """R settles tied classes by lot even when it is asked only for probabilities."""
    out_of_bag: Score | None = None
    """As `score`, but each held-out row is a training row, predicted by the fits that lack it."""
    importance: Callable[[State], Importance | None] | None = None
    """Its own measure, as caret's varImp reads it."""
    equation: Callable[[State, int], Equation] | None = None
    """For a linear method, from (state, number of classes)."""
    selects_columns: bool = False
    """Its equation gives the columns that it leaves out a coefficient of exactly 0."""
    final_model: Callable[[Described], object] = plain_final_model
    """What users see as `fit.final_model`: for our own methods, a `FinalModel`."""
    departures_in: Callable[[Folds, Floats, Settings], list[Departure]] = lambda *call: []
    """Where its fits differ from R's on purpose, from (prepared folds, candidates, settings)."""
    notes: Callable[[Floats, Settings], list[str]] = lambda *call: []
    """What a user should know, from (outcome, settings)."""

    # How it is stored
    stored: Callable[[State], State] = dict
    """The arrays that a saved model holds."""
    from_version_1: Callable[[State], State] = dict
    """Today's state, from that of a saved model in format 1."""
    revision: int = 1
    """Raised when its numbers move, so that a checkpoint's older answers are not reused."""
    origin: tuple[Callable[..., "Method"], tuple[Any, ...]] | None = None
    """The call that made it, which is how it is pickled."""

    def __reduce__(self) -> tuple[Any, ...]:
        assert self.origin is not None
        return self.origin

    @property
    def defaults(self) -> dict[str, Any]:
        return {option.name: option.default for option in self.options}

    def require_few_levels(self, table: Table) -> None:
        for column in table.columns if self.max_levels else ():
            if len(column.levels) > (self.max_levels or 0) and not column.ordered:
                raise InputError(
                    f"Column {column.name!r} has {len(column.levels)} levels, and {self.name} "
                    f"splits on at most {self.max_levels}. Merge levels, or use a formula to get "
                    "dummies."
                )


def fold_by_fold(fit: Fit, predict: Predict, draws: bool = False) -> Score:
    """`score` for a method whose fits share no work."""

    def score(
        folds: Folds, grid: Floats, seeds: Ints, settings: Settings, out: Predictions
    ) -> None:
        stream = RStream(1, settings.sample_kind)
        for fold, rows in enumerate(held_out_spans(folds)):
            one = folds.only(fold)
            for i, candidate in enumerate(grid if one.n_columns[0] else ()):
                if draws:
                    twister.restart(stream.state, seeds[fold, i])
                try:
                    state = fit(one, candidate, settings, stream)
                    predict(state, one, settings, stream, out.part(i, fold, rows))
                except UnfitError as error:
                    out.failures[i, fold] = error.failure

    return score


def held_out_spans(folds: Folds) -> list[slice]:
    """Where each fold's rows lie in `Predictions`."""
    stops = folds.n_held.cumsum()
    return list(map(slice, stops - folds.n_held, stops))


def only_one_fit(grid: Floats) -> Ints:
    return np.zeros(len(grid), np.int64)


def crossed(values: Grid) -> Grid:
    """Every combination, with the first parameter varying fastest."""
    size = math.prod(map(len, values.values()))
    if not 0 < size <= MAX_CANDIDATES:
        raise InputError(
            f"A grid takes from 1 to {MAX_CANDIDATES:,} candidates, not {size:,}. Try fewer values "
            "of each parameter, or use search='random'."
        )
    spread = np.meshgrid(*reversed(values.values()), indexing="ij")
    return {name: each.ravel() for name, each in zip(values, reversed(spread), strict=True)}
