"""nnet and multinom."""

from typing import Any

import pandas as pd

from circumflex.models.contract import Described
from circumflex.models.final import FinalModel
from circumflex.models.shown.tables import (
    coefficients_of,
    column_names,
    estimates_text,
    heading,
    paragraphs,
)
from circumflex.rcompat.formatting import format_number, named_numbers


def multinom(model: Described) -> FinalModel:
    """As in R, the deviance includes the penalty."""
    table = coefficients_of(model)
    text = paragraphs(model.label, f"{heading(model)}\n{estimates_text(table, 7)}")
    if "edf" not in model.state:
        return FinalModel(text, {"coefficients": table})
    deviance = 2 * float(model.state["value"][0])
    edf = int(model.state["edf"][0])
    aic = deviance + 2 * edf
    parts = {"coefficients": table, "deviance": deviance, "AIC": aic, "edf": edf}
    fit = f"Residual Deviance: {format_number(deviance)}\nAIC: {format_number(aic)}"
    return FinalModel(paragraphs(text, fit), parts)


def _weight_names(n_inputs: int, n_hidden: int, n_outputs: int) -> list[list[str]]:
    """For each unit, the connections that lead into it."""
    inputs = [f"i{number + 1}" for number in range(n_inputs)]
    hidden = [f"h{number + 1}" for number in range(n_hidden)]
    outputs = [f"o{number + 1}" for number in range(n_outputs)] if n_outputs > 1 else ["o"]
    return [
        [f"{source}->{unit}" for source in ["b", *sources]]
        for sources, units in ((inputs, hidden), (hidden, outputs))
        for unit in units
    ]


def nnet(model: Described) -> FinalModel:
    state = model.state
    n_hidden, n_inputs = state["shape"].tolist()
    n_classes = len(state["classes"])
    n_outputs = n_classes if n_classes > 2 else 1
    by_unit = _weight_names(n_inputs, n_hidden, n_outputs)
    weights = pd.Series(state["weights"], [name for names in by_unit for name in names])
    parts: dict[str, Any] = {
        "n": (n_inputs, n_hidden, n_outputs),
        "wts": weights,
        "coefnames": column_names(model),
    }
    options = ["options were -"]
    if n_classes:
        options.append("softmax modelling" if n_classes > 2 else "entropy fitting")
    elif model.settings.options["linout"]:
        options.append("linear output units")
    if "value" in state:
        parts |= {"value": float(state["value"][0]), "decay": float(state["decay"][0])}
        options.append(f"decay={format_number(parts['decay'])}")
    size = f"a {n_inputs}-{n_hidden}-{n_outputs} network with {len(weights)} weights"
    text = (
        f"{size}\ninputs: {' '.join(column_names(model))}\n"
        f"output(s): {model.outcome.name}\n{' '.join(options)}"
    )
    units = [named_numbers(weights[names].round(2)) for names in by_unit]
    return FinalModel(text, parts, "\n".join([size, " ".join(options), *units]))
