"""A fitted model as plain values and arrays, and the earlier versions of that format."""

from collections.abc import Callable, Mapping
from dataclasses import asdict
from typing import Any

import numpy as np

from circumflex.data.dataset import Schema
from circumflex.data.expressions import Expression, parse_sides
from circumflex.data.formula import Formula
from circumflex.data.outcome import Outcome
from circumflex.data.table import Column
from circumflex.inference.recalibration import Recalibration
from circumflex.models.contract import Method, Settings
from circumflex.models.external import ExternalMethod
from circumflex.models.registry import find_method
from circumflex.preprocess.options import StepOptions
from circumflex.preprocess.pipeline import LearnedPipeline
from circumflex.rcompat.stream import StreamState
from circumflex.storage.archive import Format
from circumflex.training.model import FittedModel

Reviver = Callable[[Mapping[str, Any]], Method]
"""Makes the record of a method that R fits, from its stored specification."""


class HoldsCodeError(Exception):
    """The stored model is an object of R's, and nobody has said that the file is trusted."""


def contents_of(model: FittedModel) -> dict[str, Any]:
    outcome, method = model.outcome, model.method
    return {
        "method": method.specification if isinstance(method, ExternalMethod) else method.name,
        "state": model.method.stored(model.state),
        "settings": asdict(model.settings),
        "as_in": model.as_in,
        "schema": asdict(model.schema),
        "outcome": {
            "name": outcome.name,
            "levels": outcome.levels,
            "categorical": outcome.categorical,
        },
        "pipeline": asdict(model.pipeline),
        "stream": asdict(model.stream),
        "recalibration": model.recalibration and asdict(model.recalibration),
    }


def model_from(stored: dict[str, Any], revive: Reviver | None = None) -> FittedModel:
    schema, pipeline = stored["schema"], stored["pipeline"]
    return FittedModel(
        method=_method_of(stored, revive),
        settings=Settings(**stored["settings"]),
        as_in=stored["as_in"],
        schema=Schema(_columns(schema), schema["formula"] and Formula(**schema["formula"])),
        outcome=_outcome_of(stored),
        pipeline=LearnedPipeline(
            pipeline["steps"],
            StepOptions(**pipeline["options"]),
            _columns(pipeline),
            pipeline["learned"],
        ),
        state=stored["state"],
        stream=StreamState(**stored["stream"]),
        recalibration=stored["recalibration"] and Recalibration(**stored["recalibration"]),
    )


def _columns(part: dict[str, Any]) -> tuple[Column, ...]:
    return tuple(Column(**column) for column in part["columns"])


def _outcome_of(stored: dict[str, Any]) -> Outcome:
    return Outcome(codes=np.empty(0, np.int64), **stored["outcome"])


def _method_of(stored: dict[str, Any], revive: Reviver | None = None) -> Method:
    if isinstance(stored["method"], Mapping):
        if revive is None:
            raise HoldsCodeError
        return revive(stored["method"])
    return find_method(stored["method"], _outcome_of(stored).task)


def _from_version_1(contents: dict[str, Any]) -> None:
    """Version 1 knew only two classes, no case weights and no options of steps."""
    stored = contents["model"]
    stored["step_options"] = {}
    stored["state"] = _method_of(stored).from_version_1(stored["state"])


def _from_version_2(contents: dict[str, Any]) -> None:
    """Version 2 gave the method's own probabilities, and kept no ranges or covariances."""
    contents |= {"ranges": (), "is_prespecified": False, "provenance": contents.get("provenance")}
    stored = contents["model"]
    stored |= {"recalibration": None, "pipeline": _pipeline_of_version_2(stored)}
    for column in stored["schema"]["columns"]:
        if column["ordered"]:
            column["pivoted"] = False
    _upgrade_formula(stored["schema"])


def _pipeline_of_version_2(stored: dict[str, Any]) -> dict[str, Any]:
    """It kept the studies' steps apart from caret's, and left the others implied."""
    schema = stored["schema"]
    features = stored["features"]
    nothing = np.empty(0)
    columns = [{"name": name} for name in stored["predictors"]]
    steps = {}
    if features is not None:
        columns = schema["columns"]
        moments = [features["centres"], features["scales"], features["continuous"]]
        steps["standardise"] = np.column_stack(moments)[None]
        steps["cubic terms" if features["degree"] == 3 else "linear terms"] = nothing
    elif schema["formula"] is None:
        by_name = {column["name"]: column for column in schema["columns"]}
        columns = [by_name[name] for name in stored["predictors"]]
    if stored["typical"] is not None:
        steps["mean or mode"] = stored["typical"][None]
    steps[_method_of(stored).coding] = nothing
    steps |= zip([*stored["pre_process"], "drop constants"], stored["learned"], strict=False)
    return {
        "steps": tuple(steps),
        "options": stored["step_options"],
        "columns": columns,
        "learned": tuple(steps.values()),
    }


def _upgrade_formula(schema: dict[str, Any]) -> None:
    """Version 2 kept each expression as text, in which `column3` stood for `inputs[3]`.

    The stored terms, names and kinds of column stay, so the model predicts as it always did.
    """
    formula = schema["formula"]
    if formula is None:
        return

    def with_names(expression: Expression) -> Expression:
        if isinstance(expression, str):
            return str(formula["inputs"][int(expression.removeprefix("column"))])
        if isinstance(expression, tuple):
            return (expression[0], *map(with_names, expression[1:]))
        return expression

    def parsed(text: str) -> Expression:
        return with_names(parse_sides(f"~ {text}", read_number=float)[1])

    formula["expressions"] = tuple(map(parsed, formula["expressions"]))
    formula["names"] = tuple(column["name"] for column in schema["columns"])
    formula["left"] = parsed(formula["left"]) if formula.get("left") else None
    formula["rounding"] = "numpy"


FORMAT = Format("circumflex model", (_from_version_1, _from_version_2))
