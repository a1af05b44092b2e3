"""Replay the feature-selection ensemble, and the study of Pereira 2018."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from circumflex.arrays import Ints
from circumflex.data.dataset import Dataset
from circumflex.models.registry import find_method
from circumflex.protocols.pereira.study import PereiraResult, WindowResult
from circumflex.rcompat.departures import Departure
from circumflex.selection.ensemble import scoring
from circumflex.selection.ensemble.folds import ENSEMBLE
from circumflex.selection.ensemble.select import EnsembleResult
from rbridge.methods import method_in_r
from rbridge.replay import repeats, resampled
from rbridge.replay.arguments import rowless_table, stream_argument
from rbridge.replay.data import compare_coding, put_data
from rbridge.replay.findings import Answer, Findings, Replay, positions, put_in
from rbridge.replay.patches import PATCHES
from rbridge.report import StockFigure
from rbridge.script import Code, Script, call
from rbridge.tolerances import method_limit

_METRICS = ["auc", "sensitivity", "specificity"]
_PROTOCOL = (
    "No package has this ensemble, so our own R code ran caret's models through the folds, and "
    "computed RPT and the choice."
)
_IMPUTATION = "Our own R code filled each fold's gaps, with its training rows' mean or mode."
_SMOTE = "Our own R code drew SMOTE's rows, as the ensemble defines them."
_SUBSETS = "Each classifier on its best numbers of features, with its tuning values from data.rds"
_NOT_REDONE = "R does not redo the recalibration; the final model is compared without it."


def replay_pereira(study: PereiraResult, replay: Replay, data_file: Path | None = None) -> None:
    for window in study.windows.values():
        own = replay.about(window.label, share=1 / len(study.windows), headline=True)
        data = None if data_file is None else _rows_from_file(window, own, data_file)
        replay_ensemble(window.selection, own, data)
        for family in window.comparison.blocks:
            _replay_tests(window, family, own)
        if window.nested is not None:
            repeats.replay_nested(window.nested, own, data)
    handed = ["each ranker's own results in Tables 3 and 6-7"]
    if study.settings.visits:
        handed.insert(0, "the labels and the baseline rows")
    replay.then(lambda _, findings: findings.taken_from_us.extend(handed))


def _rows_from_file(window: WindowResult, replay: Replay, data_file: Path) -> Code:
    cohort = window.cohort
    script = replay.script
    script.use("study", "resamples", "corrections")
    content = rowless_table(
        cohort.data.predictors, cohort.data.outcome, data_file, cohort.n_table_rows
    )
    content |= {
        "rows": cohort.rows.astype(np.int32) + 1,
        "y": cohort.data.outcome.codes.astype(np.int32),
    }
    return call("with_rows", script.send("data", content))


def _replay_tests(window: WindowResult, family: str, replay: Replay) -> None:
    blocks = window.comparison.blocks[family]
    tests = window.comparison.tests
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
    script = replay.script
    settings = result.settings
    folds = result.folds
    study, coded = (call("read_study", data), None) if data else _put_study(result.data, script)
    script.use("study", "resamples", "corrections", "ensemble")
    stream = stream_argument(script, result.start)
    places = script.send("places", result.places[ENSEMBLE].astype(np.int32))
    plan = script.call(
        "plan",
        "ensemble_plan",
        study,
        stream,
        settings.folds,
        settings.repeats,
        float(settings.max_missing),
    )

    script.readers[plan.text] = call("c", plan, call("list", coded=coded))

    @replay.then
    def compare_plan(answers: Answer, findings: Findings) -> None:
        answer = answers[plan.text]
        compare_coding(result.data, answer, findings)
        kept = np.isin(result.data.predictors.names, folds.data.predictors.names)
        findings.compare(
            "cohort",
            "features with few enough gaps",
            np.flatnonzero(kept),
            positions(answer["kept"]),
        )
        resampled.compare_resamples(folds.resamples, answer, findings)
        findings.compare("seeds", "of SMOTE and the classifiers", folds.seeds, answer["seeds"])
        findings.fits_in_all += sum(
            each.predictions.failures.size for each in result.evaluations.values()
        )
        findings.taken_from_us += [
            "the rankings, real and shuffled",
            "the metrics of the subsets not chosen",
        ]
        findings.notes.append(_NOT_REDONE)
        findings.patches += _own_code(result)
        choice = f"{result.classifier} on {len(result.features):,} features"
        findings.stock_figures.append(
            StockFigure(findings.labelled("The ensemble's choice"), choice, "there is no ensemble")
        )

    for classifier, size in _subsets(result, replay.max_fits):
        with script.row(plan.text.replace("plan", "subsets"), f"{classifier} on {size}", _SUBSETS):
            _replay_subset(result, classifier, size, (plan, places), replay)
    _replay_choice(result, (plan, places), replay)


def _put_study(data: Dataset, script: Script) -> tuple[Code, Code | None]:
    """The list of x and y in R, and the call that reads how R has coded them."""
    in_r = put_data(script, data, is_rearranged=True)
    if in_r.has_single_levels:
        in_r = in_r.with_single_levels_as_zero()
    return call("list", x=call("as.data.frame", in_r.x), y=in_r.y), in_r.coded()


def _training_rows(result: EnsembleResult) -> list[Ints]:
    """Those of each fold, and then of the final model."""
    resamples = result.folds.resamples
    return [*map(resamples.training_rows, range(len(resamples))), np.arange(result.data.n_rows)]


def _own_code(result: EnsembleResult) -> list[str]:
    """What R runs of ours, apart from the corrections of single classifiers."""
    folds = result.folds
    patches = [_PROTOCOL]
    if np.isnan(folds.data.predictors.values).any():
        patches.append(_IMPUTATION)
    if any(folds.is_skewed(folds.data.take(rows)) for rows in _training_rows(result)):
        patches.append(_SMOTE)
    return patches


def _corrections(result: EnsembleResult, classifier: str, size: int) -> list[str]:
    """The patches that some fold calls for. Without any, the model is stock caret's."""
    table = result.folds.data.predictors
    has_constant = lacks_level = False
    for rows in _training_rows(result):
        for column, values in zip(table.columns, table.values[:, rows], strict=True):
            n_values = len(np.unique(values[~np.isnan(values)]))
            has_constant |= n_values < 2
            lacks_level |= n_values < len(column.levels)
    is_due = {"CONSTANT_COLUMN": has_constant or lacks_level, "ABSENT_LEVEL": lacks_level}
    is_due |= {"NO_VARIATION": has_constant, "IN_TURNS": True}
    departures = result.evaluations[classifier].departures_of_fits - {Departure.CONSTANT_COLUMN}
    due = [name for name in method_in_r(classifier).corrections if is_due.get(name)]
    return due + [departure.name for departure in departures]


def _subsets(result: EnsembleResult, max_fits: float) -> list[tuple[str, int]]:
    """Those in which no fit failed, since R would stop there."""
    settings = result.settings
    sizes = result.folds.sizes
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
    return usable[: int(min(len(usable), len(best[0]) + max_fits / len(result.folds.resamples)))]


def _write_fits(
    step: str,
    result: EnsembleResult,
    classifier: str,
    size: int,
    given: tuple[Code, Code],
    replay: Replay,
) -> Code:
    """Add the step "subset" or "final", and list the patches of its model."""
    method = find_method(classifier)
    corrections = _corrections(result, classifier, size)
    candidate = result.settings.candidate(classifier, size)
    tune = {
        "values": {
            each.name: each.kind(value)
            for each, value in zip(method.parameters, candidate, strict=True)
        },
        "dummies": method.coding == "dummies",
        "corrections": np.array(corrections) if corrections else None,
    }
    replay.then(lambda _, findings: findings.patches.extend(PATCHES[name] for name in corrections))
    return replay.script.call(
        step,
        f"ensemble_{step}",
        *given,
        method=classifier,
        size=size,
        tune=replay.script.send("tune", tune),
        smote_above=float(result.settings.smote_above),
    )


def _replay_subset(
    result: EnsembleResult, classifier: str, size: int, given: tuple[Code, Code], replay: Replay
) -> None:
    variable = _write_fits("subset", result, classifier, size, given, replay)
    evaluation = result.evaluations[classifier]
    candidate = result.folds.sizes.index(size)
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
    script = replay.script
    settings = result.settings
    results = result.results
    sizes = script.send("sizes", np.array(result.folds.sizes[:-1], np.int32))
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
    classifier = result.model.method.name
    size = len(result.model.predictors)
    final = _write_fits("final", result, classifier, size, given, replay)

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
        answer = answers[final.text]
        names = result.folds.data.predictors.names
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
