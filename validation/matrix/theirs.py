"""R's answer, as findings."""

from collections import defaultdict

import numpy as np
import pandas as pd

from validation.matrix.findings import Findings, as_numbers


def _is_candidate(pred, results, place, parameters):
    """caret's tables can pass a parameter through text, which keeps 15 digits."""
    matches = [
        np.isclose(as_numbers(pred[name]), as_numbers(results[name])[place], 1e-13, 0)
        for name in parameters
    ]
    return np.all([np.ones(len(pred), bool), *matches], axis=0)


def _predictions(frame, levels):
    """The values or probabilities, and the classes. Either may be None."""
    if not levels:
        return frame[["pred"]].to_numpy(float), None
    values = frame[levels].to_numpy(float) if set(levels) <= set(frame) else None
    return values, frame["pred"].tolist()


def _add_held_out(found, answer, parameters, levels):
    """The blocks keep the order in which caret scored them."""
    pred, results = pd.DataFrame(answer["pred"]), answer["results"]
    candidates = np.zeros(len(pred), int)
    for place in range(len(next(iter(results.values())))):
        candidates[_is_candidate(pred, results, place, parameters)] = place
    rows, is_missing = pred["rowIndex"].to_numpy(int) - 1, pred["pred"].isna().to_numpy()
    values, classes = _predictions(pred, levels)
    blocks = defaultdict(list)
    resamples = answer["pred"].get("Resample", ["pooled"] * len(pred))
    for place in range(len(pred)):
        blocks[int(candidates[place]), resamples[place]].append(place)
    places = {}
    for (candidate, _), block in blocks.items():
        block.sort(key=rows.__getitem__)
        if not is_missing[block].any():
            places[candidate, tuple(rows[block].tolist())] = block
    if values is not None:
        found.held_out_values = {key: values[block] for key, block in places.items()}
    if classes is not None:
        found.held_out_classes = {key: [classes[i] for i in block] for key, block in places.items()}


def _add_resampled(found, case, answer, parameters, levels):
    results = answer["results"]
    found.grid = {name: as_numbers(results[name]) for name in parameters}
    found.metrics = {
        name: values for name, values in results.items() if name not in (*parameters, "parameter")
    }
    if case.function == "train":
        table, best = pd.DataFrame(results), pd.DataFrame(answer["best"])
        places = [i for i in table.index if _is_candidate(best, results, i, parameters)[0]]
        found.choice = {"candidate": places[:1]}
    if answer["pred"] and "rowIndex" in answer["pred"]:
        _add_held_out(found, answer, parameters, levels)
    if answer["resample"]:
        _add_resamples(found, case, answer)


def _add_resamples(found, case, answer):
    names, held_out = list(answer["training"]), answer["held_out"]
    table = pd.DataFrame(answer["resample"]).set_index("Resample").reindex(names)
    found.winner_by_resample = {
        name: table[name].to_numpy() for name in table if name in found.metrics
    }
    found.resamples = {"names": names} if case.names_its_resamples else {}
    if case.function == "train":
        lists = held_out.values() if isinstance(held_out, dict) else held_out
        found.resamples |= {place: np.sort(rows) - 1 for place, rows in enumerate(lists)}


def read_answer(case, answer):
    """R keeps a formula's backticks in the names of columns, and circumflex does not."""
    found = Findings(remarks=answer["warnings"])
    if "error" in answer:
        found.error = answer["error"][0]
        return found
    levels = answer["levels"] if case.table.outcome.levels else None
    parameters = {"rfe": ["Variables"], "sbf": []}.get(case.function)
    if parameters is None:
        parameters = [name for name in answer["best"] if name != "parameter"]
    if case.scheme == "none":
        found.grid = {name: as_numbers(answer["best"][name]) for name in parameters}
    else:
        _add_resampled(found, case, answer, parameters, levels)
    if case.function != "train":
        lists = {"selected": answer["selected"], **dict(enumerate(answer["kept"] or []))}
        found.choice = {
            key: [name.replace("`", "") for name in names or []] for key, names in lists.items()
        }
    found.stream = {"next": answer["next_uniform"]}
    if "error" in answer["final"]:
        found.final_error = answer["final"]["error"][0]
        return found
    if len(answer["final"]["pred"]) == 0:
        found.final_error = "No class is predicted."
        return found
    values, classes = _predictions(pd.DataFrame(answer["final"]), levels)
    found.final_values = None if values is None else {"new": values}
    found.final_classes = None if classes is None else {"new": classes}
    if levels and values is not None:
        found.final_classes["levels"] = levels
    return found
