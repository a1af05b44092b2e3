"""Replay an rfe or sbf call, always whole: one stream runs through all its fits."""

from dataclasses import replace

import numpy as np

from circumflex.data.dataset import Dataset
from circumflex.errors import InputError
from circumflex.models.contract import Method
from circumflex.selection.rfe import RfeResult, top_variables
from circumflex.selection.sbf import SbfResult
from circumflex.training.evaluation import Evaluation
from rbridge.methods import IN_R, method_in_r
from rbridge.replay import calls, resampled
from rbridge.replay.data import DataInR, compare_coding, is_plain_name, made_in_r, put_data
from rbridge.replay.findings import Answer, Findings, Replay, positions, put_in
from rbridge.replay.patches import Run, write_runs
from rbridge.script import Code, call
from rbridge.tolerances import limit, method_limit

STEPS_WRAPPED = (
    "caret's functions for the selection were wrapped, to preprocess the rows of each fit; they "
    "have no such argument."
)


def note_fits_by_r(method: Method, replay: Replay) -> None:
    note = (
        f"The fits of {method.name.removesuffix(IN_R)} are R's on both sides. So this confirms the "
        "resampling, preprocessing, seeds, metrics and choices around them, not the method itself."
    )
    if method.name.endswith(IN_R):
        replay.then(lambda _, findings: findings.notes.append(note))


def selection_patches(result: RfeResult | SbfResult) -> list[str]:
    functions = result.functions
    row = method_in_r(functions.learner.method.name)
    patches = [departure.name for departure in result.departures]
    if isinstance(result, RfeResult):
        scorings = [result.evaluation.scoring]
        scorings += [functions.tuning.scoring] if functions.tuning else []
        if any(scoring.metric not in scoring.caret_names for scoring in scorings):
            raise InputError("R cannot redo an rfe that chooses by a Python function of your own.")
        if functions.name == "rf" and not functions.learner.rules.importance_in_every_forest:
            patches.append("AS_IN_2018")
    elif result.call.control.method == "LOOCV":
        patches.append("SBF_LOOCV")
    if functions.tuning is not None:
        patches += calls.train_patches(functions.tuning, result.data)
        if "IN_TURNS" in row.corrections and result.data.outcome.levels:
            patches.append("IN_TURNS")
    return patches


def count_fits(result: RfeResult | SbfResult) -> int:
    tuning = result.functions.tuning
    each = 1 + tuning.tune_length * tuning.control.count * tuning.control.n_repeats if tuning else 1
    return each * result.evaluation.predictions.failures.size


def put_selection_data(
    result: RfeResult | SbfResult, replay: Replay, study: Code | None, new: Dataset | None = None
) -> DataInR:
    if study is not None:
        return made_in_r(replay.script, study)
    parameters = [each.name for each in result.functions.learner.method.parameters]
    return put_data(replay.script, result.data, new, parameters, is_rearranged=True)


def replay_selection(
    result: RfeResult | SbfResult,
    replay: Replay,
    data: Code | None = None,
    new: Dataset | None = None,
) -> Code:
    """`data` are x and y if R has made them itself, and `new` the rows to predict in the end."""
    replay.script.attached.append("caret")
    in_r = put_selection_data(result, replay, data, new)
    patches = selection_patches(result) + (["SINGLE_LEVEL"] if in_r.has_single_levels else [])
    runs = write_runs(replay.script, patches, lambda run: [_write_run(run, result, in_r)])
    replay.expected_fits.append(count_fits(result) * (2 if patches else 1))
    note_fits_by_r(result.functions.learner.method, replay)

    @replay.then
    def compare(answers: Answer, findings: Findings) -> None:
        if calls.wraps_steps(result):
            findings.patches.append(STEPS_WRAPPED)
        runs.compare(
            answers,
            findings,
            lambda answer, found: _compare(result, new or result.data, answer, found),
            lambda answer: _estimates(result, answer),
        )

    return runs.deciding[0]


def _write_run(run: Run, result: RfeResult | SbfResult, in_r: DataInR) -> Code:
    if "SINGLE_LEVEL" in run.patches:
        in_r = in_r.with_single_levels_as_zero()
    # caret's functions lose track of a column such as log(age), so those get aliases.
    if in_r.takes_formula and all(map(is_plain_name, result.data.predictors.names)):
        named = [(name, code) for name, code in in_r.formula_arguments().items() if code]
        data = [in_r.formula, *(Code(f"{name} = {code}") for name, code in named)]
    elif in_r.formula:
        run.script.use_caret_helpers()
        data = [call("as.data.frame", in_r.x), in_r.y]
    else:
        data = [replace(in_r, is_matrix=False).x, in_r.y]
    lines, selection = calls.selection_call(run, result, data, in_r.y, in_r.groups)
    calls.say_seed(run.script, result.start)
    run.script.say(*lines)
    return run.step(
        "profile",
        selection,
        lambda variable: call(
            "selection_stages", variable, in_r.y, in_r.new_x, Code("heard"), coded=in_r.coded()
        ),
    )


def _estimates(result: RfeResult | SbfResult, answer: Answer) -> dict[str, tuple[float, float]]:
    """Our figures beside R's, each side's at the size that it chose."""
    scoring = result.evaluation.scoring
    theirs = answer["results"]
    row = 0
    if isinstance(result, RfeResult):
        row = int(np.argmax(theirs["Variables"] == len(answer["selected"])))
    names = sorted(scoring.caret_names, key=lambda name: name != scoring.metric)
    figures = {
        name: (result.results[name].iloc[result.winner], theirs[name][row]) for name in names
    }
    sizes = len(result.opt_variables), len(positions(answer["selected"]))
    return figures | {"The number of variables": sizes}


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
    if not compare_coding(profile.data, answer, findings):
        return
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
    if isinstance(profile, SbfResult) or profile.opt_size == len(answer["selected"]):
        resampled.compare_by_resample(profile, adjusted, answer, findings)
    if isinstance(profile, SbfResult):
        _compare_filtered(profile, answer, findings)
    if isinstance(profile, SbfResult) or _compare_choice(profile, adjusted, answer, findings):
        resampled.compare_final(profile.model, predicted, answer["final"], tolerance, findings)


def _compare_importance(
    profile: RfeResult, ranks: Answer, tolerance: float, findings: Findings
) -> None:
    if np.isnan(ranks["column"]).any():
        unknown = np.isnan(ranks["column"]).sum()
        findings.compare("importance", "scores of what is no column", 0, unknown, show=True)
        return
    places = tuple(positions(ranks[name]) for name in ("resample", "size", "column"))
    ours = profile.importance[places]
    allowed = max(tolerance, limit("numeric"))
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
    sizes, control = answer["results"]["Variables"], profile.call.control
    before, after = (
        int(sizes[control.choose_size(each.table().assign(Variables=sizes), each.scoring)])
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
