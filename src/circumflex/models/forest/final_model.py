"""A random forest as R prints it: its out-of-bag error, and its importance before scaling."""

import functools
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from circumflex.models.contract import Described
from circumflex.models.final import FinalModel
from circumflex.rcompat.formatting import format_number, number_table

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def final_model(model: Described) -> FinalModel:
    """Models saved in older formats lack the out-of-bag parts."""
    state, classes = model.state, list(model.outcome.levels)
    parts: dict[str, Any] = {
        "type": "classification" if classes else "regression",
        "ntree": len(state["left"]),
    }
    lines = [
        _line("Type of random forest", parts["type"]),
        _line("Number of trees", parts["ntree"]),
    ]
    parts |= _importance(model)
    if "errors" not in state:
        return FinalModel("\n".join(lines), parts)
    parts["mtry"] = int(state["mtry"][0])
    lines += [_line("No. of variables tried at each split", parts["mtry"]), ""]
    trees = pd.RangeIndex(1, parts["ntree"] + 1, name="trees")
    curves = pd.DataFrame(state["errors"], trees, ["OOB", *classes])
    last = state["errors"][-1, 0]
    if classes:
        confusion = pd.DataFrame(state["confusion"], classes, classes)
        confusion["class.error"] = state["errors"][-1, 1:]
        parts |= {"err_rate": curves, "confusion": confusion, "classes": classes}
        lines += [_line("OOB estimate of  error rate", f"{_percent(last)}%"), "Confusion matrix:"]
        lines.append(number_table(confusion))
    else:
        mse = curves["OOB"].rename("mse")
        parts |= {"mse": mse, "rsq": (1 - mse / state["variance"][0]).rename("rsq")}
        lines.append(_line("Mean of squared residuals", format_number(last)))
        lines.append(_line("% Var explained", _percent(parts["rsq"].iloc[-1])))
    return FinalModel("\n".join(lines), parts, draw=functools.partial(_plot, curves))


def _line(label: str, value: object) -> str:
    return f"{label:>36}: {value}"


def _percent(share: float) -> str:
    return f"{round(100 * float(share), 2):g}"


def _importance(model: Described) -> dict[str, pd.DataFrame]:
    state, classes = model.state, list(model.outcome.levels)
    names = [column.name for column in model.columns]
    purity = pd.DataFrame(
        state["gini"], names, ["MeanDecreaseGini" if classes else "IncNodePurity"]
    )
    if "mean_loss" not in state:
        return {"importance": purity}
    measures = [*classes, "MeanDecreaseAccuracy"] if classes else ["%IncMSE"]
    losses = pd.DataFrame(state["mean_loss"], names, measures)
    return {
        "importance": pd.concat([losses, purity], axis=1),
        "importanceSD": pd.DataFrame(np.asarray(state["loss_error"]), names, measures),
    }


def _plot(curves: pd.DataFrame) -> "Figure":
    from circumflex.drawing import forests, style

    return style.shown(forests.error_curves, curves)
