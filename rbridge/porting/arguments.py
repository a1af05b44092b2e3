"""From the settings in a caret object to ours."""

import itertools
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from circumflex.data.files.r_values import NULL, Kind, Node
from circumflex.data.outcome import Task
from circumflex.errors import InputError, listing
from circumflex.inference.scoring import Metric, Summary, summaries_for
from circumflex.models.contract import Method, Parameter
from circumflex.models.parameters import tunes_words
from circumflex.preprocess.options import StepOptions
from circumflex.preprocess.steps import STEPS
from rbridge.methods import IN_R, method_in_r
from rbridge.porting.language import literal
from rbridge.porting.refusals import STEP_OPTIONS, changes_nothing, selection_rule
from rbridge.porting.rows import as_table
from rbridge.porting.saved import SavedCaret
from rbridge.porting.source import Call, Named
from rbridge.porting.trees import with_plain_controls

_FILTERS = ("zv", "nzv", "corr")


def _plain(value: Any) -> Any:
    return int(value) if isinstance(value, float) and value.is_integer() else value


def model_options(dots: list[tuple[str, Node]], method: Method) -> dict[str, Any]:
    """The arguments that went to the model's own function."""
    options = {}
    if method_in_r(method.name).takes_rpart_control:
        dots = with_plain_controls(dots, method)
    for name, node in dots:
        # R lets a user cut a name short.
        known = [each for each in method.defaults if name and each.startswith(name)]
        if changes_nothing(name, node, method.name):
            continue
        if len(known) != 1:
            given = f"the argument {name!r}" if name else "an argument without a name"
            raise InputError(
                f"R's call gave {method.name} {given}, which circumflex does not have, so it "
                f"cannot be ported. Its options are: {listing(method.defaults) or 'none'}."
            )
        options[known[0].replace(".", "_")] = option_value(name, node)
    return options


def option_value(name: str, node: Node) -> Any:
    """One value, a list for a vector, a list of rows for a matrix, and a dict for R's list."""
    if node.kind == Kind.LIST:
        return {part: option_value(name, each) for part, each in node.items()}
    if node.scalar is not None:
        return _plain(node.scalar)
    if len(node.numbers) < 2 or np.isnan(node.numbers).any():
        raise InputError(f"R's call gave {name!r} a value that is neither numbers nor a word.")
    if node.array.ndim == 2:
        return [list(map(_plain, row)) for row in node.array.tolist()]
    values, labels = list(map(_plain, node.numbers.tolist())), node.attribute("names").texts
    if labels and name in ("classwt", "sampsize"):  # randomForest matches these by name.
        return dict(zip(labels, values, strict=True))
    return values


def _as_given(parameter: Parameter, value: Any) -> Any:
    return float(value) if parameter.kind is int and value % 1 else parameter.kind(value)


def grid_columns(table: pd.DataFrame, method: Method) -> dict[str, list[Any]] | None:
    table = table.rename(columns=lambda name: str(name).removeprefix("."))
    given_names = list(table.columns)
    lacking = [each.name for each in method.parameters if each.name not in given_names]
    if lacking:
        raise InputError(f"The grid of {method.name} lacks {listing(lacking)}.")
    table = table[[each.name for each in method.parameters]].drop_duplicates()
    for each in method.parameters:
        is_whole = each.kind is int and not (each.takes_fractions or method.name.endswith(IN_R))
        if is_whole and (table[each.name] % 1).any():
            raise InputError(f"R's tuneGrid has a fraction for {each.name}, which must be whole.")
    parameters = list(method.parameters)
    if tunes_words(method):
        parameters.sort(key=lambda each: given_names.index(each.name))
    return {
        each.name: [_as_given(each, value) for value in table[each.name]] for each in parameters
    } or None


def scoring_arguments(fit: Node, task: Task, own: Metric | None) -> tuple[Any, Any]:
    """The metric and the summary function, known by the names of the metrics that they gave."""
    names = set(fit["perfNames"].texts)
    metric = fit["metric"].scalar
    chosen: list[Summary] = []
    if fit["control"]["method"].scalar == "oob":
        return metric, None
    summaries = summaries_for(task, "prAUC" in names)
    for summary in sorted(
        summaries, key=lambda each: (-len(names & {*each.metrics}), len(each.metrics))
    ):
        taken = {name for each in chosen for name in each.metrics}
        is_used = {*summary.metrics} <= names or metric in summary.metrics
        if is_used and not taken & {*summary.metrics}:
            chosen.append(summary)
    if own is None and not any(metric in each.metrics for each in chosen):
        raise InputError(
            f"R chose by {metric!r}, from a function of your own, which is never evaluated. Pass "
            f"it in Python: metric=cx.Metric({metric!r}, function, maximize=...)."
        )
    listed = [each.name for each in chosen]
    metric = Named("metric", own) if own else metric
    if listed in ([], ["defaultSummary"]):
        return metric, None
    return metric, listed[0] if len(listed) == 1 else listed


def drawn_resampling(control: Node) -> dict[str, Any]:
    """The arguments from which a seed leads to the stored resamples."""
    method = control["method"].scalar
    method = "cv" if method == "CV" else method
    wanted = {
        "number": ("number", method not in ("LOOCV", "oob", "none", "timeslice")),
        "repeats": ("repeats", method == "repeatedcv"),
        "p": ("p", method == "LGOCV"),
        "initial_window": ("initialWindow", method == "timeslice"),
        "horizon": ("horizon", method == "timeslice"),
        "fixed_window": ("fixedWindow", method == "timeslice"),
        "skip": ("skip", method == "timeslice"),
    }
    return {"method": method} | {
        name: _plain(control[in_r].scalar) for name, (in_r, used) in wanted.items() if used
    }


def stored_resampling(saved: SavedCaret) -> dict[str, Any]:
    method = drawn_resampling(saved.control)["method"]
    if not saved.index or method == "none":
        return {"method": method}
    return {
        "method": method if method in ("LOOCV", "boot632") else "cv",
        "index": Named("saved.index", saved.index),
        "index_out": Named("saved.index_out", saved.index_out) if saved.index_out else None,
    }


def train_control(control: Node, resampling: dict[str, Any], summary: Any) -> Call:
    steps = {
        STEP_OPTIONS[name]: _plain(node.scalar)
        for name, node in control["preProcOptions"].items()
        if name in STEP_OPTIONS and node.scalar != getattr(StepOptions(), STEP_OPTIONS[name])
    }
    rule = selection_rule(control) or "best"
    return Call(
        "TrainControl",
        named=resampling
        | {
            "selection_function": None if rule == "best" else rule,
            "class_probs": control["classProbs"].scalar or None,
            "summary_function": summary,
            "sampling": control["sampling"]["name"].scalar,
            "pre_process_options": steps or None,
        },
    )


def possible_steps(saved: SavedCaret) -> list[list[str] | None]:
    """Those in the call. If it named a variable, the object tells all of them but the filters."""
    argument = saved.argument("preP")
    asked = literal(argument)
    if asked is not None or not saved.root["preProcess"]:
        return [[asked] if isinstance(asked, str) else asked]
    done = [
        name
        for name, _ in saved.root["preProcess"]["method"].items()
        if name not in ("ignore", "remove")
    ]
    done = [name for name in done if name not in _FILTERS]
    sets = [each for size in range(4) for each in itertools.combinations(_FILTERS, size)]
    return [sorted([*each, *done], key=[*STEPS, *done].index) or None for each in sets]


def inner_train(
    profile: Node, method: Method, task: Task, method_arguments: Callable[..., dict[str, Any]]
) -> dict[str, Any]:
    """The options of an rfe with caret's functions."""
    dots = list(profile["dots"].items())

    def given(start: str) -> Node:
        return next((node for name, node in dots if name.startswith(start)), NULL)

    control = profile["fit"]["control"]
    grid = given("tuneG")
    steps = literal(given("preP"))
    length = _plain(given("tuneL").scalar)
    of_train = ("method", "trC", "tuneG", "tuneL", "preP")
    own = [(name, node) for name, node in dots if not name.startswith(of_train)]
    summary = scoring_arguments(profile["fit"], task, None)[1]
    search = {"search": "random"} if control["search"].scalar == "random" else {}
    candidates = grid_columns(as_table(grid), method) if grid else None
    return method_arguments(own, candidates) | {
        "train_control": train_control(control, drawn_resampling(control) | search, summary),
        "tune_length": length,
        "tune_grid": candidates,
        "pre_process": steps,
    }
