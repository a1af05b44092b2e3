"""glmStepAIC: a glm whose terms are chosen one step at a time, by Akaike's criterion.

As in MASS's `stepAIC`, a factor enters or leaves whole, and a term that adds nothing to the rank
leaves before any other.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from circumflex.arrays import Floats, Ints
from circumflex.models import glm, least_squares
from circumflex.models.contract import (
    Equation,
    Method,
    Parameter,
    Settings,
    State,
    fold_by_fold,
    verbosity_flag,
    word,
)
from circumflex.models.shown import shown
from circumflex.preprocess.folds import Folds
from circumflex.rcompat.stream import RStream

LEAST_FALL = 1e-7


class Trial(NamedTuple):
    terms: list[int]
    rank: int
    score: float
    """The criterion from the deviance, which picks a step."""
    criterion: float
    """That from the likelihood, which ends the search. They part only if weights are fractions."""


def _terms(folds: Folds) -> list[Ints]:
    """The columns of each variable."""
    n_columns = folds.n_columns[0]
    is_first = (folds.numeric[0] | (folds.n_levels[0] > 0))[:n_columns]
    return np.split(np.arange(n_columns), np.flatnonzero(is_first)[1:])


def _with_columns(folds: Folds, columns: list[int]) -> Folds:
    return folds._replace(x=folds.x.take(columns, axis=1), n_columns=np.array([len(columns)]))


def _best_step(
    present: Trial, n_terms: int, direction: str, attempt: Callable[[list[int]], Trial]
) -> Trial:
    """The model after the best step, or the present one if no step improves on it."""
    smaller = []
    if direction != "forward":
        smaller = [
            attempt([term for term in present.terms if term != gone]) for gone in present.terms
        ]
    for trial in reversed(smaller):
        if trial.rank == present.rank:
            return trial
    larger = []
    if direction != "backward":
        absent = [term for term in range(n_terms) if term not in present.terms]
        larger = [attempt([*present.terms, term]) for term in absent]
    larger = [trial for trial in larger if trial.rank != present.rank]
    return min([present, *smaller, *larger], key=lambda trial: trial.score)


def _select(folds: Folds, direction: str, penalty: float) -> list[int]:
    """The chosen columns, in the order of R's final formula."""
    columns_of = [columns.tolist() for columns in _terms(folds)]
    work = least_squares.work_for(folds)
    n_rows = folds.n_train[0]

    def columns(terms: list[int]) -> list[int]:
        return [column for term in terms for column in columns_of[term]]

    def attempt(terms: list[int]) -> Trial:
        some = _with_columns(folds, columns(terms))
        if folds.n_classes:
            misfit, exact_misfit = glm.misfits(some, work)
        else:
            squares = least_squares.residual_squares(some, glm.ALIASED, work)
            misfit = exact_misfit = n_rows * math.log(squares) if squares else -math.inf
        rank = int(np.count_nonzero(work.squares[: some.n_columns[0] + 1]))
        return Trial(terms, rank, misfit + penalty * rank, exact_misfit + penalty * rank)

    present = attempt([] if direction == "forward" else list(range(len(columns_of))))
    while True:
        before = present
        present = _best_step(before, len(columns_of), direction, attempt)
        if present is before or not present.criterion < before.criterion + LEAST_FALL:
            return columns(present.terms)


def _stepwise(base: Method) -> Method:
    def fit(folds: Folds, candidate: Floats, settings: Settings, stream: RStream) -> State:
        chosen = _select(folds, settings.options["direction"], settings.options["k"])
        state = base.fit(_with_columns(folds, chosen), candidate, settings, stream)
        coefficients = np.zeros(folds.n_columns[0] + 1)
        coefficients[[0, *(column + 1 for column in chosen)]] = state["coefficients"]
        del state["standard_errors"], state["covariance_root"]
        return state | {"coefficients": coefficients}

    def equation(state: State, n_classes: int) -> Equation:
        """Errors and p-values would not hold for terms that the outcome chose."""
        return least_squares.bare_equation(state["coefficients"], n_classes)

    return replace(
        base,
        name="glmStepAIC",
        label=f"{base.label} with stepwise selection",
        score=fold_by_fold(fit, base.predict),
        fit=fit,
        fit_time=lambda n_train, n_held, n_columns, settings: (
            n_columns**2 * (3e4 + base.fit_time(n_train, n_held, n_columns, settings)) / 2
        ),
        options=(
            word("direction", ("backward", "forward", "both"), "backward"),
            Parameter("k", low_allowed=True, default=2.0),
            verbosity_flag("trace"),
        ),
        importance=None,
        equation=equation,
        selects_columns=True,
        final_model=shown("linear.stepwise"),
        regression=base.regression and _stepwise(base.regression),
    )


GLM_STEP_AIC = _stepwise(glm.GLM)
