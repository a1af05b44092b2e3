"""Our descriptions as the arguments of the R functions."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from circumflex.arrays import Floats
from circumflex.data.dataset import Dataset
from circumflex.data.outcome import Outcome
from circumflex.data.table import Table
from circumflex.preprocess.options import StepOptions
from circumflex.rcompat import twister
from circumflex.rcompat.stream import StreamState
from circumflex.resampling.control import Resampling
from rbridge.script import Code, Script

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
    """Our own coded table, for `read_study`. A user's frame goes through `data.put_data`."""
    script.use_caret_helpers()
    content = table_argument(data.predictors, data.outcome) | {"y": data.outcome.numbers}
    if data.weights is not None:
        content["weights"] = data.weights
    if data.groups is not None:
        content["groups"] = data.groups.astype(np.int32) + 1
    return script.send("data", content)


def r_state(stream: StreamState) -> Floats:
    """The position and the words, as `.Random.seed` holds them."""
    signed = stream.state.view(np.int32)
    return np.append(signed[twister.POSITION], signed[: twister.N_WORDS]).astype(np.float64)


def stream_argument(script: Script, stream: StreamState | None) -> dict[str, Any] | None:
    if stream is None:
        return None
    state = script.send("stream", r_state(stream)) if stream.seed is None else None
    kind = None if stream.sample_kind == "Rejection" else stream.sample_kind
    return {"seed": stream.seed, "state": state, "kind": kind}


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
    for name, given in zip(("index", "index_out"), control.listed_rows, strict=True):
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
