"""The coefficients of a linear final model: by name, for the event, in the user's units."""

import numpy as np
import pandas as pd

from circumflex.arrays import Floats
from circumflex.errors import UndefinedError, listing
from circumflex.models.contract import Equation
from circumflex.models.registry import find_method, methods_for
from circumflex.preprocess.undoing import in_original_units
from circumflex.training.model import FittedModel

INTERCEPT = "(Intercept)"
CONFIDENCE = 0.95


def coefficient_table(model: FittedModel, with_errors: bool) -> pd.DataFrame:
    equation = _equation_of(model)
    estimates, blocks, meaning = _contrasts(model, equation)
    root = equation.covariance_root if with_errors else None
    forms = estimates if root is None else np.vstack([estimates, root])
    values, labels = in_original_units(forms.copy(), model.pipeline)
    if equation.aliased is not None and "pca" not in model.pipeline.steps:
        values[:, 1:][:, equation.aliased[1:]] = np.nan
    terms = [INTERCEPT, *labels]
    index = pd.MultiIndex.from_product([blocks, terms]) if blocks else pd.Index(terms)
    table = pd.DataFrame({"estimate": values[: len(estimates)].ravel()}, index)
    if root is not None:
        errors = np.sqrt((values[1:] ** 2).sum(axis=0))
        table = _with_wald_tests(table, errors, equation.degrees_of_freedom)
    return table.rename_axis(columns=meaning)


def _equation_of(model: FittedModel) -> Equation:
    method = model.method
    task = model.outcome.task
    if method.equation is None:
        linear = [name for name in methods_for(task) if find_method(name, task).equation]
        raise UndefinedError(
            f"{method.name!r} is not a linear method, so it has no coefficients. Use var_imp, or "
            f"one of {listing(linear)}."
        )
    return method.equation(model.state, len(model.outcome.levels))


def _contrasts(model: FittedModel, equation: Equation) -> tuple[Floats, list[object], str]:
    """The functions to report, the class of each if there are several, and what they measure."""
    outcome = model.outcome
    estimates = equation.estimates
    if outcome.task == "regression":
        return estimates, [], outcome.name
    if outcome.task == "two-class":
        log_odds = estimates[:1] - estimates[1:]
        if model.recalibration is not None:
            log_odds *= model.recalibration.slope
            log_odds[0, 0] += model.recalibration.intercept
        return log_odds, [], f"log odds of {outcome.event!r}"
    first, *later = outcome.levels
    if equation.has_reference:
        return estimates[1:] - estimates[0], [*later], f"log odds against {first!r}"
    return estimates, [first, *later], "log probability, up to a constant"


def _with_wald_tests(table: pd.DataFrame, errors: Floats, freedom: float) -> pd.DataFrame:
    """From Student's t, which with infinite degrees of freedom is the normal distribution."""
    from scipy import special

    estimate = table["estimate"].to_numpy()
    with np.errstate(all="ignore"):
        statistic = estimate / errors
    margin = special.stdtrit(freedom, (1 + CONFIDENCE) / 2) * errors
    return table.assign(
        std_error=errors,
        statistic=statistic,
        p_value=2 * special.stdtr(freedom, -abs(statistic)),
        lower=estimate - margin,
        upper=estimate + margin,
    )
