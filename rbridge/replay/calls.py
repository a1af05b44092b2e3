"""Our descriptions of train, rfe and sbf as the calls that a caret user would type."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from circumflex.data.dataset import Dataset
from circumflex.inference.scoring import Scoring
from circumflex.models.contract import Method
from circumflex.models.parameters import tunes_words
from circumflex.models.rpart.controls import given_controls
from circumflex.rcompat.stream import StreamState
from circumflex.resampling.control import Resampling
from circumflex.selection.rfe import RfeResult
from circumflex.selection.sbf import SbfResult
from circumflex.training.call import TrainCall
from circumflex.training.learner import Learner
from rbridge.methods import IN_R, method_in_r
from rbridge.replay.arguments import resampling_argument, step_arguments, stream_argument
from rbridge.replay.patches import Run, among
from rbridge.script import Code, Script, call, literal

_LONGEST_GRID = 200
_SBF_CUTOFF = 0.05
_PAIR_SCHEMES = ("lpocv", "tlpocv")


def say_seed(script: Script, start: StreamState) -> None:
    if start.seed is None:
        script.use()
        script.say(call("start_stream", stream_argument(script, start)).text)
    elif start.sample_kind == "Rounding" or script.mentions('"Rounding"'):
        seeding = call("set.seed", start.seed, **{"sample.kind": start.sample_kind})
        script.say(call("suppressWarnings", seeding).text)
    else:
        script.say(call("set.seed", start.seed).text)


def resampling_arguments(
    script: Script, control: Resampling, y: Code, groups: Code | None, drawn_by: str
) -> tuple[list[str], dict[str, Any]]:
    """The arguments that all of caret's controls share, after the lines that they need.

    Resamples that caret cannot draw itself come from the helper `drawn_by`, and go in as `index`.
    """
    scheme = resampling_argument(script, control)
    is_train = drawn_by == "resamples_of_train"
    is_listed = (
        control.is_explicit
        or control.method in _PAIR_SCHEMES
        or (groups is not None and control.method not in ("none", "oob"))
        or (control.method == "timeslice" and not is_train)
    )
    if not is_listed:
        return [], own_resampling(scheme)
    script.use_caret_helpers()
    is_known = control.method not in (*_PAIR_SCHEMES, "timeslice")
    return [f"resamples <- {call(drawn_by, scheme, y, groups=groups)}"], {
        "method": control.method if is_known else "cv",
        "index": Code("resamples$index"),
        "indexOut": Code("resamples$indexOut"),
    }


def own_resampling(scheme: dict[str, Any]) -> dict[str, Any]:
    """The arguments by which caret draws the resamples itself."""
    names = ("method", "number", "repeats", "p")
    return {name: scheme.get(name) for name in names} | dict(scheme.get("slices", {}))


def summary_function(scoring: Scoring, patches: Sequence[str]) -> Code | None:
    """None for caret's default."""
    names = [summary.name for summary in scoring.summaries]
    if names == ["oob"]:
        return None
    summary = Code(names[0])
    if len(names) > 1:
        summary = Code(f"function(...) {literal([Code(f'{name}(...)') for name in names])}")
    if due := among(patches, "PRECISION_RECALL", "UNDEFINED_RSQUARED"):
        return call("corrected_summary", summary, due)
    return None if names == ["defaultSummary"] else summary


def train_patches(tuning: TrainCall, data: Dataset) -> list[str]:
    """What a train call needs in R beside its departures, whatever its resamples."""
    has_logicals = any(column.logical for column in data.predictors.columns)
    corrections = method_in_r(tuning.learner.method.name).corrections
    is_due = {
        "SMOTE": tuning.learner.sampling == "smote",
        "BOOSTER": "BOOSTER" in corrections,
        "LOGICALS": "LOGICALS" in corrections and has_logicals,
        "ALL_LEVELS": "ALL_LEVELS" in corrections and has_logicals,
    }
    return [name for name in is_due if is_due[name]]


def control_arguments(run: Run, tuning: TrainCall) -> dict[str, Any]:
    """The arguments of trainControl, apart from the resampling."""
    control, learner = tuning.control, tuning.learner
    sampling: Any = learner.sampling
    if "SMOTE" in run.patches and sampling == "smote":
        sampling = {"name": "smote", "func": Code("smote_as_themis"), "first": True}
    options = step_arguments(learner.step_options)
    rule = control.selection_function
    return {
        "search": None if control.search == "grid" else control.search,
        "classProbs": learner.settings.class_probs or None,
        "summaryFunction": summary_function(tuning.scoring, run.patches),
        "selectionFunction": None if rule == "best" else rule,
        "sampling": sampling,
        "preProcOptions": call("modifyList", Code("trainControl()$preProcOptions"), options)
        if options
        else None,
        "seeds": _seeds(run.script, control.seeds),
    }


def _seeds(script: Script, seeds: Sequence[Any] | None) -> Code | None:
    if seeds is None:
        return None
    return script.send("seeds", [np.array(each, np.int32).ravel() for each in seeds])


def model_arguments(run: Run, tuning: TrainCall) -> dict[str, Any]:
    """The arguments of train that say what is fitted."""
    learner = tuning.learner
    name = tuning.learner.method.name
    row = method_in_r(name)
    run.script.required.append(row.package)
    if row.attached_for_importance:
        run.script.attached.append(row.package)
    due = among(run.patches, *row.corrections)
    grid = tuning.tune_grid if learner.method.parameters else None
    has_length = grid is None and learner.method.parameters
    return {
        "method": call("corrected_model", name, due) if due else name.removesuffix(IN_R),
        "preProcess": learner.steps or None,
        "tuneGrid": None if grid is None else _grid(run.script, grid, learner.method),
        "tuneLength": tuning.tune_length if has_length else None,
        **_options(run.script, learner),
        **row.quiet,
    }


def _options(script: Script, learner: Learner) -> dict[str, Any]:
    """Those at their defaults are left to R's own."""
    defaults = learner.method.defaults
    options = {
        name: value for name, value in learner.settings.options.items() if value != defaults[name]
    }
    if method_in_r(learner.method.name).takes_rpart_control:
        return _with_rpart_control(script, options)
    return options


def _with_rpart_control(script: Script, options: dict[str, Any]) -> dict[str, Any]:
    control = given_controls(options)
    others = {name: value for name, value in options.items() if name not in control}
    if control:
        script.attached.append("rpart")
        others["control"] = call("rpart.control", **control)
    if others.get("coob"):  # R predicts out of bag from the rows that it has kept.
        others["keepX"] = True
    return others


def _grid(script: Script, grid: pd.DataFrame, method: Method) -> Code:
    """Words are factors, as `expand.grid` makes them."""
    columns: dict[str, Any] = {str(name): column.tolist() for name, column in grid.items()}
    for each in method.parameters:
        if each.kind is str:
            order = (
                pd.Categorical(grid[each.name]).categories if tunes_words(method) else each.choices
            )
            levels = [word for word in order if word in columns[each.name]]
            columns[each.name] = call("factor", columns[each.name], levels=levels)
            grid = grid.astype({each.name: pd.CategoricalDtype(levels)})
    typed = call("data.frame", **columns)
    is_readable = len(typed.text) <= _LONGEST_GRID and "0x" not in typed.text
    return typed if is_readable else script.send("grid", grid)


def metric_arguments(scoring: Scoring) -> dict[str, Any]:
    """In place of a metric of the user's own, which R cannot compute, R reports its first."""
    if scoring.metric not in scoring.caret_names:
        return {"metric": scoring.caret_names[0]}
    is_evident = scoring.maximize or scoring.metric == "RMSE"
    return {"metric": scoring.metric, "maximize": None if is_evident else False}


def selection_call(
    run: Run, result: RfeResult | SbfResult, data: Sequence[Any], y: Code, groups: Code | None
) -> tuple[list[str], Code]:
    """A call of rfe or sbf, after the lines that it needs. `data` are its first arguments."""
    script = run.script
    tuning = result.functions.tuning
    control = result.call.control
    lines, resampling = resampling_arguments(script, control, y, groups, "draw_resamples")
    settings = {"functions": _selection_functions(run, result), **resampling}
    if tuning is None:
        script.required.append(method_in_r(result.functions.learner.method.name).package)
        fitting = _options(script, result.functions.learner) | {"importance": None}
    else:
        inner = own_resampling(resampling_argument(script, tuning.control))
        lines.append(f"tuning <- {call('trainControl', **inner, **control_arguments(run, tuning))}")
        fitting = model_arguments(run, tuning) | {"trControl": Code("tuning")}
    if isinstance(result, SbfResult):
        lines.append(f"control <- {call('sbfControl', **settings, saveDetails=True)}")
        return lines, call("sbf", *data, sbfControl=Code("control"), **fitting)
    settings["rerank"] = result.call.control.rerank or None
    settings["seeds"] = _seeds(script, result.call.control.seeds)
    lines.append(f"control <- {call('rfeControl', **settings, saveDetails=True)}")
    return lines, call(
        "rfe",
        *data,
        sizes=result.call.sizes or [len(result.data.predictors.columns)],
        **metric_arguments(result.evaluation.scoring),
        rfeControl=Code("control"),
        **fitting,
    )


def wraps_steps(result: RfeResult | SbfResult) -> bool:
    """Whether there are steps that caret's own functions for this selection cannot take."""
    return result.functions.tuning is None and bool(result.functions.learner.steps)


def _selection_functions(run: Run, result: RfeResult | SbfResult) -> Code:
    name, learner = result.functions.name, result.functions.learner
    is_filter = isinstance(result, SbfResult)
    functions = Code(f"{name}SBF" if is_filter else f"{name}Funcs")
    # Steps apply to the dummies of a method that takes only numbers, and else skip the factors.
    takes_numbers = learner.method.coding == "dummies"
    if wraps_steps(result):
        run.script.use_caret_helpers()
    if wraps_steps(result) and takes_numbers:
        functions = call("with_steps", functions, learner.steps)
    due = [] if is_filter else among(run.patches, "FACTOR_RANK", "LAST_COLUMN", "AS_IN_2018")
    if learner.method.coding in ("splits", "levels"):
        due = [patch for patch in due if patch != "FACTOR_RANK"]
    if due:
        as_dummies = name != "caret" or takes_numbers
        functions = call("corrected_functions", functions, due, as_dummies=as_dummies)
    if wraps_steps(result) and not takes_numbers:
        functions = call("with_steps", functions, learner.steps)
    changes = {"summary": summary_function(result.evaluation.scoring, run.patches)}
    if isinstance(result, SbfResult) and result.call.cutoff != _SBF_CUTOFF:
        changes["filter"] = Code(f"function(score, x, y) score <= {literal(result.call.cutoff)}")
    if isinstance(result, RfeResult) and result.call.control.select_size == "tolerance":
        picked = call("pickSizeTolerance", Code("..."), tol=float(result.call.control.tol))
        changes["selectSize"] = Code(f"function(...) {picked}")
    return call("modifyList", functions, changes) if any(changes.values()) else functions
