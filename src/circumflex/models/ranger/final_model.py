"""A ranger forest as R prints it."""

from typing import Any

import pandas as pd

from circumflex.models.contract import Described
from circumflex.models.final import FinalModel

CLASS_RULES = ("gini", "extratrees")
REGRESSION_RULES = ("variance", "extratrees", "maxstat")
"""Both are in the order of `Rule`."""

_LABELS = {
    "treetype": "Type",
    "num_trees": "Number of trees",
    "num_samples": "Sample size",
    "num_independent_variables": "Number of independent variables",
    "mtry": "Mtry",
    "min_node_size": "Target node size",
    "importance_mode": "Variable importance mode",
    "splitrule": "Splitrule",
    "num_random_splits": "Number of random splits",
}


def final_model(model: Described) -> FinalModel:
    state, classes = model.state, list(model.outcome.levels)
    n_rows, mtry, rule, min_node_size = state["sizes"].tolist()
    error = float(state["error"][0])
    parts: dict[str, Any] = {
        "num_trees": len(state["left"]),
        "num_samples": n_rows,
        "num_independent_variables": len(model.columns),
        "mtry": mtry,
        "min_node_size": min_node_size,
        "importance_mode": model.settings.options["importance"],
        "splitrule": (CLASS_RULES if classes else REGRESSION_RULES)[rule],
        "replace": model.settings.options["replace"],
        "prediction_error": error,
    }
    if parts["splitrule"] == "extratrees":
        parts["num_random_splits"] = 1
    if "importance" in state:
        names = [column.name for column in model.columns]
        parts["variable_importance"] = pd.Series(state["importance"], names)
    if not classes:
        variance = float(state["variance"][0]) or float("nan")
        parts |= {"treetype": "Regression", "r_squared": 1 - error / variance}
        errors = {
            "OOB prediction error (MSE)": f"{error:.7g}",
            "R squared (OOB)": f"{parts['r_squared']:.7g}",
        }
    elif model.settings.class_probs:
        parts["treetype"] = "Probability estimation"
        errors = {"OOB prediction error (Brier s.)": f"{error:.7g}"}
    else:
        sides = pd.Index(classes, name="true"), pd.Index(classes, name="predicted")
        parts["treetype"] = "Classification"
        parts["confusion_matrix"] = pd.DataFrame(state["confusion"], *sides)
        errors = {"OOB prediction error": f"{100 * error:.2f} %"}
    shown = {label: parts[name] for name, label in _LABELS.items() if name in parts} | errors
    lines = [f"{label + ':':<34}{value}" for label, value in shown.items()]
    return FinalModel("\n".join(["Ranger result", "", *lines]), parts)
