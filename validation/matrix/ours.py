"""Run a case's Python script, and read its findings through the public API alone."""

import warnings
from collections import defaultdict
from types import SimpleNamespace

import numpy as np
import pandas as pd

import circumflex as cx
from validation.matrix.findings import Findings, as_numbers

STOCK = "caret-7.0"
_NAMES_USED = (
    *("train", "rfe", "sbf", "TrainControl", "RfeControl", "SbfControl", "RStream"),
    *("create_folds", "create_multi_folds", "create_resample", "group_k_fold"),
)


def _texts(labels):
    """Class labels as R prints them."""
    return [str(each).upper() if isinstance(each, bool) else str(each) for each in labels]


class Watcher:
    """A metric that keeps the predictions it is shown, since a result has only the winner's.

    Its value counts the candidates seen on the same rows, so `results` tells which was which.
    """

    def __init__(self, name, probabilities):
        self.name, self.seen = name, defaultdict(list)
        self.metric = cx.Metric(name, self._keep, maximize=True, probabilities=probabilities)

    def _keep(self, observed, predicted):
        blocks = self.seen[tuple(sorted(observed.index))]
        blocks.append(predicted.sort_index(kind="stable"))
        return len(blocks) - 1

    def by_candidate(self, results):
        """None if a resample failed for some candidates only, which upsets the count."""
        if any(len(blocks) != len(results) for blocks in self.seen.values()):
            return None
        return {
            (place, rows): blocks[round(turn)]
            for place, turn in enumerate(results[self.name])
            for rows, blocks in self.seen.items()
        }


def _watchers(case, as_in):
    if as_in != STOCK or case.scheme in ("none", "oob"):
        return []
    if case.has_probabilities:
        return [Watcher("watched", False), Watcher("watchedProbabilities", True)]
    return [Watcher("watched", False)]


def _run(case, as_in, watchers):
    """The script's variables. Any watchers are added to the summary of its outer control."""
    package = SimpleNamespace(**{name: getattr(cx, name) for name in _NAMES_USED})
    if watchers:
        name = f"{case.function.capitalize()}Control"
        summaries = {"summary_function": [case.summary, *(each.metric for each in watchers)]}
        setattr(package, name, lambda **arguments: getattr(cx, name)(**arguments | summaries))
    variables = {"cx": package, "pd": pd, "as_in": as_in}
    exec(case.python, variables)
    return SimpleNamespace(**variables)


def _own_columns(table):
    return [name for name in table if not name.startswith("watched")]


def _add_resampled(found, case, fit):
    results = fit.results
    parameters = {"rfe": ["Variables"], "sbf": []}.get(case.function)
    if parameters is None:
        parameters = [name for name in fit.best_tune if name != "parameter"]
    if case.scheme == "none":
        found.grid = {name: as_numbers([fit.best_tune[name]]) for name in parameters}
        return
    found.grid = {name: as_numbers(results[name]) for name in parameters}
    others = results.drop(columns=[*parameters, "parameter"], errors="ignore")
    found.metrics = {name: others[name].to_numpy(float) for name in _own_columns(others)}
    table = fit.resample.set_index("Resample")
    found.winner_by_resample = {name: table[name].to_numpy(float) for name in _own_columns(table)}
    found.resamples = {"names": table.index.tolist()} if case.names_its_resamples else {}
    if case.function == "train":
        is_best = np.all([results[name] == best for name, best in fit.best_tune.items()], axis=0)
        found.choice = {"candidate": np.flatnonzero(is_best).tolist()}
        lists = [rows for _, rows in fit.pred.groupby("Resample", sort=False)["row"]]
        found.resamples |= {place: np.sort(rows).astype(float) for place, rows in enumerate(lists)}


def _add_held_out(found, case, results, watchers):
    predicted, *probabilities = (each.by_candidate(results) for each in watchers)
    if predicted is None:
        return
    values = classes = None
    if case.table.outcome.levels:
        classes = {key: _texts(block.tolist()) for key, block in predicted.items()}
    else:
        values = {key: block.to_numpy()[:, None] for key, block in predicted.items()}
    if probabilities:
        values = {key: block.to_numpy() for key, block in probabilities[0].items()}
    for key in list(values or classes or ()):
        if case.scheme == "boot632" and len(key[1]) == case.table.n_rows:
            found.apparent[key] = tuple(
                each.pop(key) if each else None for each in (values, classes)
            )
    found.held_out_values, found.held_out_classes = values, classes


def _add_final(found, case, fit, new):
    predicted = fit.predict(new)
    if not case.table.outcome.levels:
        found.final_values = {"new": predicted.to_numpy()[:, None]}
        return
    found.final_classes = {"new": _texts(predicted.tolist())}
    if case.has_probabilities or not case.method.startswith(("svm", "ranger")):
        probabilities = fit.predict_proba(new)
        found.final_values = {"new": probabilities.to_numpy()}
        found.final_classes["levels"] = _texts(probabilities.columns.tolist())


def find(case, as_in):
    """Any error that circumflex did not raise on purpose is left to stop the run."""
    found, watchers = Findings(), _watchers(case, as_in)
    with warnings.catch_warnings(action="ignore", category=cx.CircumflexWarning):
        try:
            script = _run(case, as_in, watchers)
        except cx.CircumflexError as error:
            return Findings(error=str(error))
        fit = script.fit
        found.remarks = [departure.name for departure in fit.departures]
        _add_resampled(found, case, fit)
        if case.function != "train":
            found.choice = {"selected": list(fit.opt_variables)}
        if case.function == "sbf":
            found.choice |= dict(enumerate(fit.variables.values()))
        if isinstance(script.seed, cx.RStream):
            found.stream = {"next": script.seed.runif(1)}
        if watchers:
            _add_held_out(found, case, fit.results, watchers)
        try:
            _add_final(found, case, fit, script.new)
        except cx.CircumflexError as error:
            found.final_error = str(error)
    return found
