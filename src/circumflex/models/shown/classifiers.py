"""Discriminant analysis, naive Bayes and nearest neighbours."""

from typing import Any

import numpy as np
import pandas as pd

from circumflex.models.contract import Described, plain_final_model
from circumflex.models.final import FinalModel
from circumflex.models.shown.tables import column_names, paragraphs
from circumflex.rcompat.formatting import named_numbers, number_table

N_POINTS = 512
"""Those at which R tabulates a density."""


def _groups(model: Described, classes: list[Any]) -> tuple[str, dict[str, Any]]:
    prior = pd.Series(model.state["prior"], classes)
    means = pd.DataFrame(model.state["means"], classes, column_names(model))
    counts = pd.Series(model.state["counts"], classes)
    text = paragraphs(
        model.label,
        f"Prior probabilities of groups:\n{named_numbers(prior)}",
        f"Group means:\n{number_table(means)}",
    )
    return text, {"prior": prior, "counts": counts, "means": means, "N": int(counts.sum())}


def lda(model: Described) -> FinalModel:
    """The sign of a discriminant is arbitrary, here as in R."""
    state = model.state
    if "prior" not in state:
        return plain_final_model(model)
    text, parts = _groups(model, [model.outcome.levels[code] for code in state["classes"]])
    names = [f"LD{number + 1}" for number in range(len(state["svd"]))]
    scaling = pd.DataFrame(state["scaling"], column_names(model), names)
    sizes = pd.Series(state["svd"], names)
    text = paragraphs(text, f"Coefficients of linear discriminants:\n{number_table(scaling)}")
    if len(names) > 1:
        shares = (sizes**2 / (sizes**2).sum()).round(4)
        text = paragraphs(text, f"Proportion of trace:\n{named_numbers(shares)}")
    more = {"scaling": scaling, "svd": sizes, "coefficients": model.coefficients}
    return FinalModel(text, parts | more)


def qda(model: Described) -> FinalModel:
    if "prior" not in model.state:
        return plain_final_model(model)
    classes = list(model.outcome.levels)
    text, parts = _groups(model, classes)
    scalings = model.state["scalings"]
    volumes = np.log(abs(np.diagonal(scalings, axis1=1, axis2=2))).sum(axis=1)
    scaling = {
        level: pd.DataFrame(matrix, column_names(model))
        for level, matrix in zip(classes, scalings, strict=True)
    }
    return FinalModel(text, parts | {"scaling": scaling, "ldet": pd.Series(-2 * volumes, classes)})


def naive_bayes(model: Described) -> FinalModel:
    """A kernel density prints as its range. Its table has the 512 points of each class."""
    state = model.state
    classes = list(model.outcome.levels)
    uses_kernel = bool(state["uses_kernel"][0])
    prior = pd.Series(state["priors"], classes)
    tables = {}
    texts = []
    for column, shapes, values in zip(
        model.columns, state["shapes"], state["tables"], strict=False
    ):
        if column.levels or column.logical:
            levels = list(column.levels or ("FALSE", "TRUE"))
            kind = "Categorical" if len(levels) > 2 else "Bernoulli"
            shown = table = pd.DataFrame(values[:, : len(levels)].T, levels, classes)
        elif uses_kernel:
            kind = "KDE"
            shown = pd.DataFrame(shapes.T, ["from", "to"], classes)
            curves = [
                pd.DataFrame({"x": np.linspace(low, high, len(density)), "y": density})
                for (low, high), density in zip(shapes, values[:, :N_POINTS], strict=True)
            ]
            table = pd.concat(curves, axis=1, keys=classes)
        else:
            kind = "Gaussian"
            shown = table = pd.DataFrame(shapes.T, ["mean", "sd"], classes)
        tables[column.name] = table
        texts.append(f":: {column.name} ({kind})\n{number_table(shown)}")
    text = paragraphs(
        model.label, f"A priori probabilities:\n{named_numbers(prior)}", "Tables:", *texts
    )
    return FinalModel(text, {"prior": prior, "tables": tables, "usekernel": uses_kernel})


def knn(model: Described) -> FinalModel:
    k = int(model.state["k"][0])
    classes = list(model.outcome.levels)
    if not classes:
        return FinalModel(f"{k}-nearest neighbor regression model", {"k": k})
    counts = pd.Series(np.bincount(model.state["y"].astype(int), minlength=len(classes)), classes)
    text = paragraphs(
        f"{k}-nearest neighbor model\nTraining set outcome distribution:", named_numbers(counts)
    )
    return FinalModel(text, {"k": k, "counts": counts})
