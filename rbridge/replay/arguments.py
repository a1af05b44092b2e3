"""Our descriptions as the arguments of the R functions."""

from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from circumflex.arrays import Floats
from circumflex.data.dataset import Dataset
from circumflex.data.outcome import Outcome
from circumflex.data.table import Table
from circumflex.errors import InputError
from circumflex.inference.scoring import Scoring
from circumflex.models.registry import METHODS
from circumflex.preprocess.options import StepOptions
from circumflex.rcompat import twister
from circumflex.rcompat.departures import Departure
from circumflex.rcompat.stream import StreamState
from circumflex.resampling.control import Resampling
from circumflex.training.call import TrainCall
from rbridge.script import Code, Script

OWN_METRIC = "Own"
STEP_OPTIONS_IN_R = {
    "thresh": "thresh",
    "pca_comp": "pcaComp",
    "k": "k",
    "freq_cut": "freqCut",
    "unique_cut": "uniqueCut",
    "cutoff": "cutoff",
}


def _columns(table: Table, with_values: bool = True) -> list[dict[str, Any]]:
    return [
        {"levels": np.array(column.levels, str), "ordered": column.ordered}
        | ({"values": values} if with_values else {})
        for column, values in zip(table.columns, table.values, strict=True)
    ]


def table_argument(table: Table, outcome: Outcome) -> dict[str, Any]:
    return {
        "columns": _columns(table),
        "names": np.array(table.names),
        "classes": np.array(outcome.level_texts, str),
    }


def rowless_table(table: Table, outcome: Outcome, path: Path, n_rows: int) -> dict[str, Any]:
    """What R needs to read the same table from its file."""
    source = {"columns": _columns(table, with_values=False), "path": str(path), "n_rows": n_rows}
    source["sums"] = np.nansum(table.values, axis=1)
    return table_argument(table, outcome) | source


def send_data(script: Script, data: Dataset) -> Code:
    script.use("study", "resamples", "corrections")
    content = table_argument(data.variables, data.outcome)
    content |= {"names": np.array(data.predictors.names), "y": data.outcome.numbers}
    if data.weights is not None:
        content["weights"] = data.weights
    if data.groups is not None:
        content["groups"] = data.groups.astype(np.int32) + 1
    if data.formula is not None:
        content["terms"] = [np.array(term, np.int32) + 1 for term in data.formula.terms]
    return script.send("data", content)


def r_state(stream: StreamState) -> Floats:
    """The position and the words, as `.Random.seed` holds them."""
    signed = stream.state.view(np.int32)
    return np.append(signed[twister.POSITION], signed[: twister.N_WORDS]).astype(np.float64)


def stream_argument(script: Script, stream: StreamState | None) -> dict[str, Any] | None:
    if stream is None:
        return None
    state = script.send("stream", r_state(stream)) if stream.seed is None else None
    return {"seed": stream.seed, "state": state, "kind": stream.sample_kind}


def resampling_argument(script: Script, control: Resampling) -> dict[str, Any]:
    argument: dict[str, Any] = {"method": control.method, "max_pairs": control.max_pairs}
    if control.method in ("boot", "boot632", "cv", "repeatedcv", "LGOCV"):
        argument["number"] = control.count
    if control.method == "repeatedcv":
        argument["repeats"] = control.n_repeats
    if control.method == "LGOCV":
        argument["p"] = float(control.p)
    if control.initial_window is not None:
        argument["slices"] = {
            "initialWindow": control.initial_window,
            "horizon": control.horizon,
            "fixedWindow": bool(control.fixed_window),
            "skip": control.skip,
        }
    for name, given in (("index", control.index), ("index_out", control.index_out)):
        if given is not None:
            argument[name] = script.send(
                name, [rows.astype(np.int32) + 1 for rows in given.values()]
            )
    return argument


def frame_argument(table: pd.DataFrame) -> dict[str, Floats]:
    return {str(name): column.to_numpy(np.float64) for name, column in table.items()}


def step_arguments(options: StepOptions) -> dict[str, Any]:
    """caret's names for the options that are not at their defaults."""
    changed = asdict(options).items() - asdict(StepOptions()).items()
    return {STEP_OPTIONS_IN_R[name]: value for name, value in sorted(changed)}


def scoring_arguments(scoring: Scoring) -> dict[str, Any]:
    """R cannot compute a metric that is a Python function, and knows it as OWN_METRIC."""
    is_own = scoring.metric not in scoring.caret_names
    return {
        "metric": OWN_METRIC if is_own else scoring.metric,
        "maximize": scoring.maximize,
        "summaries": [summary.name for summary in scoring.summaries],
    }


def train_settings(
    script: Script, call: TrainCall, departures: Iterable[Departure]
) -> dict[str, Any]:
    """The arguments of `train_job`."""
    learner, control, method = call.learner, call.control, call.learner.method
    if method.name not in METHODS:
        raise InputError(f"R has no twin of scikit-learn's {method.name}, so it cannot redo this.")
    grid = call.tune_grid if method.parameters else None
    unneeded = () if method.factors == "own dummies" else (Departure.ABSENT_LEVEL,)
    scoring = scoring_arguments(call.scoring)
    seeds = control.seeds and [np.ravel(each).astype(np.int32) for each in control.seeds]
    return {
        "method": method.name,
        **scoring,
        "reported": call.scoring.names[0] if scoring["metric"] == OWN_METRIC else None,
        "resampling": resampling_argument(script, control),
        "search": control.search,
        "rule": control.selection_function,
        "class_probs": learner.settings.class_probs,
        "tune_length": call.tune_length,
        "grid": None if grid is None else script.send("grid", frame_argument(grid)),
        "pre_process": learner.steps or None,
        "step_options": step_arguments(learner.step_options) or None,
        "sampling": learner.sampling,
        "seeds": seeds and script.send("seeds", seeds),
        "options": learner.settings.options or None,
        "corrections": [each.name for each in departures if each not in unneeded] or None,
    }
