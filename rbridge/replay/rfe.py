"""Replay an rfe call, always whole: one stream runs through all its fits."""

from typing import Any

import numpy as np

from circumflex.data.dataset import Dataset
from circumflex.selection.rfe import RfeResult, top_variables
from circumflex.training.departures import Departure
from circumflex.training.evaluation import Evaluation
from circumflex.training.rules import choose
from rbridge.replay import resampled
from rbridge.replay.arguments import resampling_argument, send_data, stream_argument
from rbridge.replay.findings import Answer, Findings, Replay, positions, put_in
from rbridge.script import Code, Script
from rbridge.tolerances import limit, method_limit


def rfe_settings(script: Script, profile: RfeResult) -> dict[str, Any]:
    call, rules = profile.call, profile.model.learner.rules
    fixes = Departure.FACTOR_RANK, Departure.LAST_COLUMN
    corrections = [each.name for each in profile.departures if each in fixes]
    if call.functions == "rf" and not rules.importance_in_every_forest:
        corrections.append("AS_IN_2018")
    return {
        "sizes": call.sizes or [len(profile.data.predictors.columns)],
        "functions": call.functions,
        "metric": profile.evaluation.metric,
        "resampling": resampling_argument(script, call.control),
        "rerank": call.control.rerank,
        "corrections": corrections or None,
        "options": call.options or None,
    }


def replay_rfe(
    profile: RfeResult, replay: Replay, data: Code | None = None, new: Dataset | None = None
) -> Code:
    """`data` is R's own copy of the data, and `new` the rows that the final model is to predict."""
    script = replay.script
    data = data or send_data(script, profile.data)
    stream = stream_argument(script, profile.start)
    script.use("rfe")
    settings = rfe_settings(script, profile)
    new_data = new and send_data(script, new)
    variable = script.call("profile", "run_rfe", data, stream, settings, new_data=new_data)
    replay.expected_fits.append(profile.evaluation.predictions.failures.size)
    replay.then(
        lambda answers, findings: _compare(
            profile, new or profile.data, answers[variable.text], findings
        )
    )
    return variable


def _compare(profile: RfeResult, predicted: Dataset, answer: Answer, findings: Findings) -> None:
    evaluation = adjusted = profile.evaluation
    tolerance = method_limit(profile.model.learner.method_name, bool(answer["separated"][0]))
    findings.fits_in_all += evaluation.predictions.failures.size
    if not resampled.compare_resamples(evaluation.resamples, answer, findings):
        return
    if answer["predictions"] is None:
        findings.fits_replayed += evaluation.predictions.failures.size
    else:
        adjusted = resampled.compare_predictions(
            evaluation, answer["predictions"], tolerance, findings
        )
        ranks = answer["importance"]
        ours = profile.importance[
            tuple(positions(ranks[name]) for name in ("resample", "size", "column"))
        ]
        findings.compare(
            "importance",
            "of kept variables",
            ours,
            ranks["value"],
            max(tolerance, limit("numeric")),
        )
    stated = profile.results
    before = evaluation.table()
    after = adjusted.table()
    if len(stated) == len(before):
        stated = stated.assign(
            **{name: put_in(stated[name], before[name], after[name]) for name in before.columns}
        )
    theirs = np.column_stack([answer["results"][name] for name in stated.columns])
    findings.compare("metrics", f"{len(stated):,} rows of results", stated, theirs, "numeric")
    if _compare_choice(profile, adjusted, answer, findings):
        resampled.compare_final(profile.model, predicted, answer["final"], tolerance, findings)


def _compare_choice(
    profile: RfeResult, adjusted: Evaluation, answer: Answer, findings: Findings
) -> bool:
    """Return whether R's final model is the one that we fitted."""
    names = profile.data.predictors.names
    size = profile.opt_size
    selected = list(profile.opt_variables)
    before, after = (
        int(answer["results"]["Variables"][choose(each.table(), each.metric, "best", 1)])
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
