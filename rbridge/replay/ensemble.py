"""Replay the feature-selection ensemble, and the study of Pereira 2018."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from circumflex.models.contract import Settings
from circumflex.models.registry import find_method
from circumflex.protocols.pereira.study import PereiraResult, Window
from circumflex.rcompat.departures import Departure
from circumflex.selection.ensemble import scoring
from circumflex.selection.ensemble.select import EnsembleResult
from circumflex.selection.ensemble.trials import ENSEMBLE
from rbridge.methods import method_in_r
from rbridge.replay import repeats, resampled
from rbridge.replay.arguments import rowless_table, send_data, stream_argument
from rbridge.replay.findings import Answer, Findings, Replay, positions, put_in
from rbridge.replay.patches import among
from rbridge.script import Code, call
from rbridge.tolerances import method_limit

_METRICS = ["auc", "sensitivity", "specificity"]


def replay_pereira(study: PereiraResult, replay: Replay, data_file: Path | None = None) -> None:
    for window in study.windows.values():
        own = replay.about(window.label, share=1 / len(study.windows), headline=True)
        data = _window_data(window, own, data_file)
        replay_ensemble(window.selection, own, data)
        for family in window.comparison.blocks:
            _replay_tests(window, family, own)
        if window.nested is not None:
            repeats.replay_nested(window.nested, own, data)
    handed = ["the labels"] * bool(study.settings.visits) + [
        "each ranker's own results in Tables 3 and 6-7"
    ]
    replay.then(lambda _, findings: findings.taken_from_us.extend(handed))


def _window_data(window: Window, replay: Replay, data_file: Path | None) -> Code:
    cohort, script = window.cohort, replay.script
    if data_file is None:
        return send_data(script, cohort.data)
    script.use("study", "resamples", "corrections")
    content = rowless_table(
        cohort.data.predictors, cohort.data.outcome, data_file, cohort.n_table_rows
    )
    content |= {
        "rows": cohort.rows.astype(np.int32) + 1,
        "y": cohort.data.outcome.codes.astype(np.int32),
    }
    return call("with_rows", script.send("data", content))


def _replay_tests(window: Window, family: str, replay: Replay) -> None:
    blocks, tests = window.comparison.blocks[family], window.comparison.tests
    variable = replay.script.call(
        "tests", "repeat_tests", replay.script.send("blocks", blocks.to_numpy())
    )

    @replay.then
    def compare(answers: Answer, findings: Findings) -> None:
        ours = tests.loc[tests["family"] == family, ["statistic", "p_value", "p_bonferroni"]]
        findings.compare(
            "test",
            f"Friedman and Wilcoxon, by {family}",
            ours,
            answers[variable.text]["shown"]["tests"],
            "numeric",
        )


def replay_ensemble(result: EnsembleResult, replay: Replay, data: Code | None = None) -> None:
    """R refits each classifier's best subset, and the other betas' while `max_fits` lasts."""
    script, settings, trials = replay.script, result.settings, result.trials
    data = data or send_data(script, result.data)
    script.use("ensemble")
    stream = stream_argument(script, result.start)
    places = script.send("places", result.places[ENSEMBLE].astype(np.int32))
    plan = script.call(
        "plan",
        "ensemble_plan",
        data,
        stream,
        settings.folds,
        settings.repeats,
        float(settings.max_missing),
    )

    @replay.then
    def compare_plan(answers: Answer, findings: Findings) -> None:
        answer = answers[plan.text]
        kept = np.isin(result.data.predictors.names, trials.data.predictors.names)
        findings.compare(
            "cohort",
            "features with few enough gaps",
            np.flatnonzero(kept),
            positions(answer["kept"]),
        )
        resampled.compare_resamples(trials.resamples, answer, findings)
        findings.compare("seeds", "of SMOTE and the classifiers", trials.seeds, answer["seeds"])
        findings.fits_in_all += sum(
            each.predictions.failures.size for each in result.evaluations.values()
        )
        findings.taken_from_us += [
            "the rankings, real and shuffled",
            "the metrics of the subsets not chosen",
        ]

    for classifier, size in _subsets(result, replay.max_fits):
        _replay_subset(result, classifier, size, (plan, places), replay)
    _replay_choice(result, (plan, places), replay)


def _subsets(result: EnsembleResult, max_fits: float) -> list[tuple[str, int]]:
    """Those in which no fit failed, since R would stop there."""
    settings, sizes = result.settings, result.trials.sizes
    best = [
        scoring.best_by_classifier(result.results, beta)
        for beta in (settings.beta, *settings.betas)
    ]
    wanted = [(result.classifier, len(result.features))] + [
        pair for rows in best for pair in zip(rows["classifier"], rows["k"], strict=True)
    ]
    usable = [
        (name, size)
        for name, size in dict.fromkeys(wanted)
        if size in sizes
        and result.evaluations[name].predictions.failures[sizes.index(size)].max() <= 0
    ]
    return usable[: int(min(len(usable), len(best[0]) + max_fits / len(result.trials.resamples)))]


def _subset_arguments(result: EnsembleResult, classifier: str, size: int) -> dict[str, Any]:
    method = find_method(classifier)
    candidate = result.settings.candidate(classifier, size)
    corrections = {
        Departure.CONSTANT_COLUMN: method.scales_columns,
        Departure.ABSENT_LEVEL: method.factors == "own dummies",
    }
    plain = Settings(True, False, method.defaults)
    corrections |= dict.fromkeys(method.departures(candidate[None], result.data, plain), True)
    tune = {
        "values": {
            each.name: each.kind(value)
            for each, value in zip(method.parameters, candidate, strict=True)
        },
        "dummies": method.factors == "dummies",
        "corrections": [each.name for each, applies in corrections.items() if applies]
        + among(method_in_r(classifier).corrections, "NO_VARIATION", "IN_TURNS")
        or None,
    }
    return {
        "method": classifier,
        "size": size,
        "tune": tune,
        "smote_above": float(result.settings.smote_above),
    }


def _replay_subset(
    result: EnsembleResult, classifier: str, size: int, given: tuple[Code, Code], replay: Replay
) -> None:
    variable = replay.script.call(
        "subset", "ensemble_subset", *given, **_subset_arguments(result, classifier, size)
    )
    evaluation, candidate = result.evaluations[classifier], result.trials.sizes.index(size)
    replay.expected_fits.append(len(evaluation.resamples))

    @replay.about(f"{replay.subject.label} {classifier}, k = {size}".strip(), headline=True).then
    def compare(answers: Answer, findings: Findings) -> None:
        answer = answers[variable.text]
        theirs = answer["predictions"] | {
            "candidate": np.full(len(answer["predictions"]["row"]), candidate + 1.0)
        }
        adjusted = resampled.compare_predictions(
            evaluation, theirs, method_limit(classifier, bool(answer["separated"][0])), findings
        )
        row = result.results[
            (result.results["classifier"] == classifier) & (result.results["k"] == size)
        ]
        ours = put_in(
            row[_METRICS].iloc[0],
            *(each.scores[:, candidate].mean(axis=1) for each in (evaluation, adjusted)),
        )
        findings.compare(
            "auc", "mean AUC", ours[0], answer["shown"]["means"][0], "interval", show=True
        )
        findings.compare(
            "metrics", "sensitivity, specificity", ours[1:], answer["shown"]["means"][1:], "numeric"
        )


def _replay_choice(result: EnsembleResult, given: tuple[Code, Code], replay: Replay) -> None:
    script, settings, results = replay.script, result.settings, result.results
    sizes = script.send("sizes", np.array(result.trials.sizes[:-1], np.int32))
    stable = script.call("stability", "ensemble_stability", given[1], sizes, settings.folds)
    table = {name: results[name].to_numpy(np.float64) for name in ["k", *_METRICS]} | {
        "classifier": np.array(results["classifier"].tolist())
    }
    weights = {name: float(getattr(settings, name)) for name in ("alpha", "gamma", "beta")}
    choice = script.call(
        "choice",
        "ensemble_choice",
        script.send("table", table),
        stable,
        f=settings.f,
        choose=settings.choose,
        **weights,
    )
    classifier, size = result.model.learner.method.name, len(result.model.predictors)
    final = script.call(
        "final", "ensemble_final", *given, **_subset_arguments(result, classifier, size)
    )

    @replay.then
    def compare(answers: Answer, findings: Findings) -> None:
        theirs = np.resize(answers[stable.text]["shown"]["stability"], len(results))
        findings.compare("stability", "at every size", results["stability"], theirs, "numeric")
        findings.compare("choice", "RPT", results["rpt"], answers[choice.text]["rpt"], "numeric")
        row = results.iloc[positions(answers[choice.text]["shown"]["row"])[0]]
        ours = [settings.classifiers.index(result.classifier) + 1, len(result.features)]
        findings.compare(
            "choice",
            "classifier's number, size",
            ours,
            [settings.classifiers.index(row["classifier"]) + 1, row["k"]],
            show=True,
        )
        answer, names = answers[final.text], result.trials.data.predictors.names
        findings.compare_names(
            "by mean rank",
            list(result.features),
            [names[i] for i in positions(answer["shown"]["features"])],
        )
        tolerance = method_limit(classifier, bool(answer["separated"][0]))
        ours_final = (
            replace(result.model, recalibration=None)
            .predict_table(result.data.predictors)
            .probabilities
        )
        findings.compare(
            "final model", "probabilities", ours_final, answer["probabilities"], tolerance
        )
