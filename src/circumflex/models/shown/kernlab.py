"""Support vector machines and the Gaussian process."""

from typing import Any

import pandas as pd

from circumflex.models.contract import Described
from circumflex.models.final import FinalModel
from circumflex.models.shown.tables import column_names, paragraphs
from circumflex.rcompat.formatting import format_number


def _kernel(model: Described) -> tuple[str, dict[str, float]]:
    values = model.state["kernel"].tolist()
    if not values:
        return "Linear (vanilla) kernel function.", {}
    if len(values) == 1:
        title = "Gaussian Radial Basis kernel function.\n Hyperparameter :"
        parameters = {"sigma": values[0]}
    else:
        title = "Polynomial kernel function.\n Hyperparameters :"
        parameters = {"degree": values[0], "scale": values[1], "offset": 1.0}
    texts = [f"{name} =  {format_number(value, 15)}" for name, value in parameters.items()]
    return f"{title} {'  '.join(texts)}", parameters


def svm(model: Described) -> FinalModel:
    state = model.state
    kernel, kpar = _kernel(model)
    n_vectors = state["weights"].shape[1]
    param = {}
    if model.outcome.levels:
        kind, task = "C-svc", "classification"
    else:
        kind, task = "eps-svr", "regression"
        param["epsilon"] = model.settings.options["epsilon"]
    if "cost" in state:
        param["C"] = float(state["cost"][0])
    labels = {"epsilon": "epsilon", "C": "cost C"}
    settings = "  ".join(f"{labels[name]} = {format_number(param[name], 15)}" for name in param)
    parts: dict[str, Any] = {"type": kind, "param": param, "kpar": kpar, "nSV": n_vectors}
    if model.coefficients is not None:
        parts["coefficients"] = model.coefficients
    if not kpar and model.outcome.task == "two-class":
        # The decision value, w'x - b on the scaled columns, is above 0 for the second class.
        slopes = state["rows"][:, :n_vectors] @ state["weights"][0]
        parts |= {"w": pd.Series(slopes, column_names(model)), "b": -float(state["offset"][0])}
    text = paragraphs(
        model.label,
        f"SV type: {kind}  ({task})" + (f"\n parameter : {settings}" if param else ""),
        kernel,
        f"Number of Support Vectors : {n_vectors}",
    )
    return FinalModel(text, parts)


def gausspr(model: Described) -> FinalModel:
    kernel, kpar = _kernel(model)
    task = "classification" if model.outcome.levels else "regression"
    text = paragraphs(
        f"{model.label}\nProblem type: {task}",
        kernel,
        f"Number of training instances learned : {model.state['weights'].shape[1]}",
    )
    return FinalModel(text, {"type": task, "kpar": kpar})
