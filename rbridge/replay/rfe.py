"""Replay an rfe or sbf call, always whole: one stream runs through all its fits."""

from typing import Any

import numpy as np

from circumflex.data.dataset import Dataset
from circumflex.errors import InputError
from circumflex.selection.rfe import RfeResult, top_variables
from circumflex.selection.sbf import SbfResult
from circumflex.training.evaluation import Evaluation
from circumflex.training.rules import choose
from rbridge.replay import resampled
from rbridge.replay.arguments import (
    OWN_METRIC,
    resampling_argument,
    scoring_arguments,
    send_data,
    stream_argument,
    train_settings,
)
from rbridge.replay.findings import Answer, Findings, Replay, positions, put_in
from rbridge.script import Code, Script
from rbridge.tolerances import limit, method_limit


def selection_settings(script: Script, result: RfeResult | SbfResult) -> dict[str, Any]:
    """The arguments of `call_rfe` or `call_sbf`."""
    functions, scoring = result.functions, scoring_arguments(result.evaluation.scoring)
    corrections = [each.name for each in result.departures]
    options = {k: v for k, v in functions.learner.settings.options.items() if k != "importance"}
    tuning = functions.tuning and train_settings(script, functions.tuning, result.departures)
    script.use("rfe", *["train"] * bool(tuning))
    settings = {
        "functions": functions.name,
        "resampling": resampling_argument(script, result.call.control),
        "options": None if tuning else options or None,
        "tuning": tuning,
    }
    if isinstance(result, SbfResult):
        own = {"cutoff": result.call.cutoff, "summaries": scoring["summaries"]}
        return settings | own | {"corrections": corrections or None}
    if OWN_METRIC in (scoring["metric"], tuning and tuning["metric"]):
        raise InputError("R cannot redo an rfe that chooses by a Python function of your own.")
    if functions.name == "rf" and not functions.learner.rules.importance_in_every_forest:
        corrections.append("AS_IN_2018")
    sizes = result.call.sizes or [len(result.data.predictors.columns)]
    own = {"sizes": sizes, "rerank": result.call.control.rerank, "corrections": corrections or None}
    return settings | scoring | own


def count_fits(result: RfeResult | SbfResult) -> int:
    tuning = result.functions.tuning
    each = 1 + tuning.tune_length * tuning.control.count * tuning.control.n_repeats if tuning else 1
    return each * result.evaluation.predictions.failures.size


def replay_selection(
    result: RfeResult | SbfResult,
    replay: Replay,
    data: Code | None = None,
    new: Dataset | None = None,
) -> Code:
    """`data` is R's own copy of the data, and `new` the rows that the final model is to predict."""
    script = replay.script
    data = data or send_data(script, result.data)
    stream = stream_argument(script, result.start)
    settings = selection_settings(script, result)
    new_data = new and send_data(script, new)
    variable = script.call("profile", "run_selection", data, stream, settings, new_data=new_data)
    replay.expected_fits.append(count_fits(result))
    replay.then(
        lambda answers, findings: _compare(
            result, new or result.data, answers[variable.text], findings
        )
    )
    return variable


def _compare(
    profile: RfeResult | SbfResult, predicted: Dataset, answer: Answer, findings: Findings
) -> None:
    evaluation = adjusted = profile.evaluation
    tolerance = method_limit(
        profile.functions.learner.method.name,
        bool(answer["separated"][0]),
        not evaluation.outcome.levels,
    )
    findings.fits_in_all += evaluation.predictions.failures.size
    if not resampled.compare_resamples(evaluation.resamples, answer, findings):
        return
    if answer["predictions"] is None:
        findings.fits_replayed += evaluation.predictions.failures.size
    else:
        adjusted = resampled.compare_predictions(
            evaluation, answer["predictions"], tolerance, findings
        )
        if isinstance(profile, RfeResult):
            _compare_importance(profile, answer["importance"], tolerance, findings)
    stated = profile.results[resampled.columns_in_r(profile.results, evaluation.scoring, findings)]
    before = evaluation.table()
    after = adjusted.table()
    if len(stated) == len(before):
        stated = stated.assign(
            **{
                name: put_in(stated[name], before[name], after[name])
                for name in before.columns.intersection(stated.columns)
            }
        )
    theirs = np.column_stack([answer["results"][name] for name in stated.columns])
    findings.compare("metrics", f"{len(stated):,} rows of results", stated, theirs, "numeric")
    if isinstance(profile, SbfResult):
        _compare_filtered(profile, answer, findings)
    if isinstance(profile, SbfResult) or _compare_choice(profile, adjusted, answer, findings):
        resampled.compare_final(profile.model, predicted, answer["final"], tolerance, findings)


def _compare_importance(
    profile: RfeResult, ranks: Answer, tolerance: float, findings: Findings
) -> None:
    places = tuple(positions(ranks[name]) for name in ("resample", "size", "column"))
    ours, allowed = profile.importance[places], max(tolerance, limit("numeric"))
    findings.compare("importance", "of kept variables", ours, ranks["value"], allowed)


def _compare_filtered(result: SbfResult, answer: Answer, findings: Findings) -> None:
    names = result.data.predictors.names
    kept = [names.index(name) for each in result.variables.values() for name in each]
    findings.compare(
        "filter", "variables kept in resamples", kept, positions(answer["kept"]["rows"])
    )
    theirs = [names[i] for i in positions(answer["selected"])]
    findings.compare_names("on all rows", result.opt_variables, theirs)


def _compare_choice(
    profile: RfeResult, adjusted: Evaluation, answer: Answer, findings: Findings
) -> bool:
    """Return whether R's final model is the one that we fitted."""
    names = profile.data.predictors.names
    size = profile.opt_size
    selected = list(profile.opt_variables)
    before, after = (
        int(answer["results"]["Variables"][choose(each.table(), each.scoring, "best", 1)])
        for each in (profile.evaluation, adjusted)
    )
    if after != before:
        findings.notes.append(f"With R's order of near ties the best size changes to {after}.")
        size = size + after - before
        selected = (selected + top_variables(names, profile.importance, after)[before:])[:after]
    theirs = [names[i] for i in positions(answer["selected"])]
    findings.compare("choice", "number of variables", size, len(theirs), show=True)
    findings.compare_names("in order", selected, theirs)
    return after == before
