"""lm, glm, glmnet, pls and their kin. Their coefficients are those of `fit.coefficients`."""

import math
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from circumflex.models.contract import Described
from circumflex.models.final import FinalModel
from circumflex.models.shown.tables import (
    DIGITS,
    coefficients_of,
    estimates_text,
    heading,
    p_value_texts,
    paragraphs,
    tests_text,
)
from circumflex.rcompat.formatting import (
    format_number,
    format_numbers,
    named_numbers,
    number_table,
    signif,
)


def _short(value: float) -> str:
    return format_number(signif(value, DIGITS))


def _estimates(model: Described, table: pd.DataFrame) -> str:
    return f"{heading(model)}\n{estimates_text(table)}"


def _tests(model: Described, table: pd.DataFrame) -> str:
    if "std_error" not in table:
        return paragraphs(
            _estimates(model, table),
            "Errors and p-values are left out: they would not hold after sampling or selection.",
        )
    title = heading(model)
    if n_aliased := table["estimate"].isna().sum():
        title += f" ({n_aliased} not defined because of singularities)"
    return f"{title}\n{tests_text(table, 'z' if model.outcome.levels else 't')}"


def _only_estimates(model: Described, table: pd.DataFrame) -> FinalModel:
    return FinalModel(paragraphs(model.label, _estimates(model, table)), {"coefficients": table})


def _deviances(model: Described) -> dict[str, Any]:
    state = model.state
    n_rows, rank, df_null = state["counts"].tolist()
    deviance, null_deviance = state["deviances"].tolist()
    return {
        "deviance": deviance,
        "null_deviance": null_deviance,
        "rank": rank,
        "df_residual": n_rows - rank,
        "df_null": df_null,
    }


def lm(model: Described) -> FinalModel:
    table = coefficients_of(model)
    if "deviances" not in model.state:
        return _only_estimates(model, table)
    if math.isnan(model.state["standard_errors"][0]) and table["estimate"].iloc[0] == 0:
        table = table.iloc[1:]
    fit = _deviances(model)
    df_residual = fit["df_residual"]
    df_model = fit["df_null"] - df_residual
    with np.errstate(all="ignore"):
        variance = np.float64(fit["deviance"]) / df_residual if df_residual else np.nan
        r_squared = 1 - np.float64(fit["deviance"]) / fit["null_deviance"]
        adjusted = 1 - variance / (np.float64(fit["null_deviance"]) / fit["df_null"])
        f_value = np.float64(fit["null_deviance"] - fit["deviance"]) / df_model / variance
    quartiles = pd.Series(model.state["residual_quartiles"], ["Min", "1Q", "Median", "3Q", "Max"])
    largest = quartiles.abs().max()
    decimals = max(0, round(DIGITS + 1 - math.log10(largest))) if largest else DIGITS
    lines = [
        f"Residual standard error: {_short(variance**0.5)} on {df_residual} degrees of freedom",
        f"Multiple R-squared:  {_short(r_squared)},\tAdjusted R-squared:  {_short(adjusted)}",
    ]
    parts = {
        "coefficients": table,
        "sigma": float(variance**0.5),
        "r_squared": float(r_squared),
        "adj_r_squared": float(adjusted),
        **{name: fit[name] for name in ("deviance", "rank", "df_residual")},
    }
    if "std_error" in table and df_model:
        p_value = float(special.fdtrc(df_model, df_residual, f_value))
        lines.append(
            f"F-statistic: {_short(f_value)} on {df_model} and {df_residual} DF,  "
            f"p-value: {p_value_texts([p_value], DIGITS)[0]}"
        )
        parts["fstatistic"] = pd.Series({"value": f_value, "numdf": df_model, "dendf": df_residual})
    summary = paragraphs(
        model.label,
        f"Residuals:\n{named_numbers(quartiles.round(decimals), DIGITS)}",
        _tests(model, table),
        "\n".join(lines),
    )
    return FinalModel(paragraphs(model.label, _estimates(model, table)), parts, summary)


def glm(model: Described) -> FinalModel:
    table = coefficients_of(model)
    if "deviances" not in model.state:
        return _only_estimates(model, table)
    fit = _deviances(model)
    aic = float(model.state["aic"][0])
    text = paragraphs(
        model.label,
        _estimates(model, table),
        f"Degrees of Freedom: {fit['df_null']} Total (i.e. Null);  {fit['df_residual']} Residual\n"
        f"Null Deviance:\t    {_short(fit['null_deviance'])}\n"
        f"Residual Deviance: {_short(fit['deviance'])} \tAIC: {_short(aic)}",
    )
    if model.outcome.levels:
        family, dispersion = "binomial", 1.0
    else:
        family = "gaussian"
        dispersion = fit["deviance"] / fit["df_residual"] if fit["df_residual"] else math.nan
    null, residual = format_numbers([fit["null_deviance"], fit["deviance"]], DIGITS + 1)
    df_null, df_residual = format_numbers([fit["df_null"], fit["df_residual"]])
    summary = paragraphs(
        model.label,
        _tests(model, table),
        f"(Dispersion parameter for {family} family taken to be {format_number(dispersion)})",
        f"    Null deviance: {null}  on {df_null}  degrees of freedom\n"
        f"Residual deviance: {residual}  on {df_residual}  degrees of freedom\n"
        f"AIC: {format_number(aic, DIGITS + 1)}",
    )
    parts = {"coefficients": table, **fit, "aic": aic, "family": family, "dispersion": dispersion}
    return FinalModel(text, parts, summary)


def stepwise(model: Described) -> FinalModel:
    """As glm, with only the terms that were kept."""
    table = coefficients_of(model)
    is_kept = (table["estimate"] != 0) | (np.arange(len(table)) == 0)
    return glm(model._replace(coefficients=table[is_kept]))


def glmnet(model: Described) -> FinalModel:
    """The model at the chosen penalty, which in R is `coef(finalModel, s = lambdaOpt)`."""
    table = coefficients_of(model)
    slopes = np.atleast_2d(model.state["coefficients"])[:, 1:]
    n_used = int(slopes.any(axis=0).sum())
    parts: dict[str, Any] = {"coefficients": table, "df": n_used}
    title = model.label
    if "candidate" in model.state:
        alpha, penalty = model.state["candidate"].tolist()
        parts |= {"alpha": alpha, "lambdaOpt": penalty}
        title += f", at alpha = {format_number(alpha)} and lambda = {format_number(penalty)}"
    title += f"\nIt uses {n_used} of {slopes.shape[1]} columns."
    return FinalModel(paragraphs(title, f"{heading(model)}\n{estimates_text(table, 7)}"), parts)


def components(model: Described) -> FinalModel:
    """pls and pcr."""
    state = model.state
    table = coefficients_of(model)
    n_components = len(state["squares"])
    names = [f"Comp {number + 1}" for number in range(n_components)]
    outputs = list(model.outcome.levels) or [model.outcome.name]
    parts: dict[str, Any] = {
        "coefficients": table,
        "ncomp": n_components,
        "Yloadings": pd.DataFrame(state["loadings"].T, outputs, names),
    }
    title = f"{model.label}\nNumber of components considered: {n_components}"
    text = paragraphs(title, _estimates(model, table))
    if "x_squares" not in state:
        return FinalModel(text, parts)
    explained = np.vstack([state["x_squares"], state["loadings"].T ** 2 * state["squares"]])
    with np.errstate(all="ignore"):
        percent = 100 * explained.cumsum(axis=1) / state["total_squares"][:, None]
    counts = [f"{number + 1} comps" for number in range(n_components)]
    shares = pd.DataFrame(percent, ["X", *outputs], counts)
    parts |= {
        "Xvar": pd.Series(state["x_squares"], names),
        "Xtotvar": float(state["total_squares"][0]),
        "explained": shares,
    }
    summary = f"{title}\nTRAINING: % variance explained\n{number_table(shares, DIGITS)}"
    return FinalModel(text, parts, summary)
