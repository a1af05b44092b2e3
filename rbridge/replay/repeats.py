"""Replay analyses that repeat a call: repeated rfe, nested estimates and tournaments."""

from contextlib import nullcontext
from dataclasses import replace

import numpy as np

from circumflex.assessment.nested import Nested
from circumflex.assessment.tournament import Tournament, count_wins
from circumflex.inference.results import Interval
from circumflex.rcompat.stream import RStream, StreamState
from circumflex.selection.repeated import RepeatedRfe
from circumflex.selection.rfe import RfeResult
from circumflex.training.tuning import TrainResult
from rbridge.replay.arguments import resampling_argument, send_data, stream_argument
from rbridge.replay.data import is_plain_name
from rbridge.replay.findings import Answer, Findings, Replay, positions, put_in
from rbridge.replay.inference import SCORE_INTERVAL, replay_curve
from rbridge.replay.resampled import compare_resamples
from rbridge.replay.rfe import put_selection_data, replay_selection
from rbridge.replay.train import replay_train
from rbridge.report import StockFigure
from rbridge.script import Code, call
from rbridge.tolerances import method_limit


def replay_seeds(start: StreamState, seeds: list[int | None], replay: Replay) -> None:
    replay.script.use("repeats")
    variable = replay.script.call(
        "seeds", "draw_seeds", stream_argument(replay.script, start), len(seeds)
    )

    @replay.then
    def compare(answers: Answer, findings: Findings) -> None:
        findings.compare(
            "seeds", "of the runs", np.array(seeds, float), answers[variable.text]["seeds"]
        )


def replay_repeated(repeated: RepeatedRfe, replay: Replay, data: Code | None = None) -> None:
    """R redoes as many whole runs as `max_fits` allows, and at least one."""
    script = replay.script
    runs = repeated.runs
    names = repeated.runs[0].data.predictors.names
    if repeated.start is not None:
        replay_seeds(repeated.start, [run.seed for run in runs], replay)
    fits_in_a_run = runs[0].evaluation.predictions.failures.size
    n_redone = int(min(len(runs), max(1, replay.max_fits / fits_in_a_run)))
    redone = sorted(RStream(1).sample(len(runs), n_redone).tolist())
    variables = []
    for i in redone:
        label = f"rfe run {i + 1}"
        is_looped = data is not None and len(redone) > 1
        with script.row("rfe_runs", label, "The runs of rfe") if is_looped else nullcontext():
            variables.append(replay_selection(runs[i], replay.about(label), data))
    given = [
        np.array([names.index(name) + 1 for name in run.opt_variables], np.int32)
        for i, run in enumerate(runs)
        if i not in redone
    ]
    script.use("repeats")
    in_r = put_selection_data(runs[redone[-1]], replay, data)
    is_formula_call = in_r.takes_formula and all(map(is_plain_name, names))
    columns = variables[-1]["coefnames"] if is_formula_call else call("colnames", in_r.x)
    tally = script.call(
        "rfe_votes", "tally_selections", columns, script.send("other_runs", given), *variables
    )

    @replay.about("repeated rfe", headline=True).then
    def compare(answers: Answer, findings: Findings) -> None:
        shown = answers[tally.text]["shown"]
        findings.fits_in_all += len(given) * fits_in_a_run
        if given:
            findings.taken_from_us.append(
                f"the selections of {len(given):,} of {len(runs):,} rfe runs"
            )
        findings.compare("selected features", "rates", repeated.rates, shown["rates"], "numeric")
        findings.compare_names(
            "by majority", repeated.selected, [names[i] for i in positions(shown["selected"])]
        )


def replay_nested(
    nested: Nested, replay: Replay, data: Code | None = None, interval: Interval | None = None
) -> None:
    script = replay.script
    stated = interval or nested.ci()
    script.use("study", "resamples", "intervals", "repeats")
    variable = script.call(
        "nested",
        "nested_estimate",
        data or send_data(script, nested.source.data),
        stream_argument(script, nested.start),
        resampling_argument(script, nested.outer),
        script.send("held_out", nested.held_out_probabilities),
    )
    limits = script.call("nested_limits", "nested_interval", variable, stated.level)

    @replay.then
    def compare_folds(answers: Answer, findings: Findings) -> None:
        compare_resamples(nested.resamples, answers[variable.text], findings)
        if nested.fits:
            seeds = np.array([fit.seed for fit in nested.fits], float)
            findings.compare("seeds", "of the outer folds", seeds, answers[variable.text]["seeds"])
        else:
            findings.taken_from_us.append("the outer folds' held-out probabilities")

    for fold in range(len(nested.fits)):
        _replay_fold(
            nested, fold, replay.about(f"outer fold {fold + 1}", share=1 / len(nested.fits))
        )

    @replay.then
    def compare(answers: Answer, findings: Findings) -> None:
        shown, theirs = answers[variable.text]["shown"], answers[limits.text]["shown"]["limits"]
        # Computed from probabilities that R has only been handed, these confirm nothing alone.
        for stage, what, ours, in_r in (
            ("auc", "of each outer fold", nested.folds["AUC"], shown["folds"]),
            ("auc", "nested AUC", nested.auc, shown["auc"]),
            ("interval", "score limits", [stated.lower, stated.upper], theirs),
        ):
            show = np.size(ours) <= 2
            findings.compare(stage, what, ours, in_r, "interval", show=show, confirms=False)
        findings.patches.append(SCORE_INTERVAL)
        if interval is not None:
            figure = f"{interval.lower:.7g} to {interval.upper:.7g}"
            findings.stock_figures.append(StockFigure("The interval", figure, "there is none"))


def _replay_fold(nested: Nested, fold: int, replay: Replay) -> None:
    fit = nested.fits[fold]
    held_out = nested.resamples.held_out
    new = nested.source.data.take(held_out[fold])
    assert isinstance(fit, TrainResult | RfeResult)
    if isinstance(fit, TrainResult):
        variable = replay_train(fit, replay, new=new).variable
    else:
        variable = replay_selection(fit, replay, new=new)

    @replay.then
    def compare(answers: Answer, findings: Findings) -> None:
        answer = answers[variable.text]
        ours = nested.held_out_probabilities[held_out.span(fold, fold + 1)]
        if answer["final"]["probabilities"] is None:
            findings.taken_from_us.append("the outer folds' held-out probabilities")
            return
        tolerance = method_limit(fit.model.method.name, bool(answer["separated"][0]))
        findings.compare(
            "predictions",
            "of the fold's subjects",
            ours,
            answer["final"]["probabilities"][:, 0],
            tolerance,
        )


def replay_tournament(tournament: Tournament, replay: Replay) -> None:
    trained = replay_train(tournament.fit, replay)
    evaluation = tournament.fit.evaluation

    @replay.then
    def compare(answers: Answer, findings: Findings) -> None:
        answer = answers[trained.variable.text]
        if answer["wins"] is None:
            findings.taken_from_us.append("the tournament's wins")
            return
        theirs = answer["predictions"]
        order = np.lexsort([theirs["row"], theirs["resample"]])
        shares = theirs["probabilities"][order]
        ours = evaluation.predictions
        gaps = abs(np.diff(shares[:, 0].reshape(-1, 2)))
        is_near = np.repeat((gaps > 0) & (gaps < 2 * trained.tolerance(answer)), 2)[:, None]
        adjusted = replace(
            evaluation,
            predictions=ours._replace(probabilities=np.where(is_near, shares, ours.probabilities)),
        )
        wins = put_in(tournament.scores, count_wins(evaluation), count_wins(adjusted))
        findings.compare("pairs", "wins of each subject", wins, answer["wins"])

    replay_curve(tournament.curve, replay)
