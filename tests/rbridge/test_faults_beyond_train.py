"""Each comparison in the checks of tools, curves and studies fails when our side has a fault there.

R is asked once for each result. A copy of the result is then spoilt and compared with that answer.
"""

import copy
import warnings
from dataclasses import is_dataclass
from functools import cache, reduce

import numpy as np
import pandas as pd
import pytest

import circumflex as cx
import rbridge
from rbridge.checking import ask_r, compare_with, plan_replay
from tests.support import simulated

pytestmark = pytest.mark.live_r

X, Y = simulated(0, n_rows=24, n_columns=3, effect=2.0)
MIXED = X.assign(on=X.x0 > 0, arm=np.resize(["a", "b"], 24))
FEW = X.assign(y=Y).groupby("y").head(6).reset_index(drop=True).assign(site=["n", "s"] * 6)
CV = cx.TrainControl("cv", 2)
ENSEMBLE = {"classifiers": ["glm", "naive_bayes"], "folds": 2, "repeats": 2, "seed": 1}
GRASSI = {"learners": ["EN", "LR"], "selections": ["all", "RFE", "EN"], "candidates": 2}
GRASSI |= {"rfe_runs": 2, "rfe_trees": 5, "rfe_folds": 2, "n_boot": 100, "subgroup": "site"}


def fit(method="lda"):
    return cx.train(X, Y, method, metric="ROC", control=CV, seed=1)


def pairs(column="x0"):
    return cx.train(FEW[[column]], FEW.y, "lda", control=cx.TrainControl("lpocv"), seed=1).pairs


CALLS = {
    "steps": lambda: cx.pre_process(MIXED),
    "dummies": lambda: cx.dummy_vars(MIXED),
    "confusion": lambda: cx.confusion_matrix(X.x0 > 0, Y == 1),
    "importance": lambda: cx.var_imp(fit()),
    "differences": lambda: cx.resamples({"lda": fit(), "knn": fit("knn")}).diff(),
    "curve": lambda: cx.roc(Y, X.x1),
    "curve interval": lambda: cx.roc(Y, X.x1).ci("bootstrap", n_boot=50, seed=1),
    "curve test": lambda: cx.roc_test(cx.roc(Y, X.x1), cx.roc(Y, X.x0)),
    "pair interval": lambda: pairs().ci(),
    "pair test": lambda: pairs().test(pairs("x1"), "grassi", n_boot=50, seed=1),
    "nested": lambda: cx.nested(fit(), outer=CV, seed=1),
    "tournament": lambda: cx.tournament(pairs().origin),
    "repeated": lambda: cx.repeated_rfe(
        X, Y, [1], runs=2, functions="lr", control=cx.RfeControl("cv", 2), seed=1
    ),
    "ensemble": lambda: cx.ensemble_select(X, Y, **ENSEMBLE),
    "pereira": lambda: cx.pereira(X.assign(y=Y), "y", outer_folds=2, **ENSEMBLE),
    "grassi": lambda: cx.grassi(FEW, "y", 1, outer_folds=2, permutations=0, seed=1, **GRASSI),
}


@cache
def answered(name):
    with warnings.catch_warnings(action="ignore"):
        result = CALLS[name]()
    return result, ask_r(plan_replay(result, 0))


def report_of(name, spoil=lambda result: None):
    result, reply = answered(name)
    spoilt = copy.deepcopy(result)
    replay = plan_replay(spoilt, 0)
    spoil(spoilt)
    return compare_with(replay, reply)


def failures(name, spoil=lambda result: None):
    """The stage and the subject of each comparison that fails, in order."""
    stages = report_of(name, spoil).stages
    return [f"{stage.name}: {stage.what}" for stage in stages if not stage.agrees]


def member(holder, key):
    if is_dataclass(holder):
        return getattr(holder, key)
    return (
        list(holder.values())[key] if isinstance(holder, dict) and key in (0, -1) else holder[key]
    )


def at(*path, change=lambda value: value + 1e-6):
    """A fault that changes the value at the end of this path of attributes and items."""

    def spoil(result):
        holder, key = reduce(member, path[:-1], result), path[-1]
        if is_dataclass(holder):
            object.__setattr__(holder, key, change(getattr(holder, key)))
        else:
            holder[key] = change(holder[key])

    return spoil


def backwards(values):
    return values[::-1]


def plus_one(value):
    return value + 1


def other_seed(stream):
    return type(stream)(**vars(stream) | {"seed": stream.seed + 1})


def held_out_probability(result):
    result.evaluations[result.classifier].predictions.probabilities[:, 3] += 1e-3


def other_classifier(name):
    return "naive_bayes" if name == "glm" else "glm"


def first_test(tests):
    return next(test for test in tests.values() if test is not None)


def grassi_test(study):
    at("p_value")(first_test(study.published.against_best))


def grassi_baseline_test(study):
    at("statistic")(first_test(study.published.against_all_features))


FAULTS = [
    ("steps", at("pipeline", "learned", 0, 0), "preprocessing: 3 columns"),
    ("dummies", at("full_rank", change=lambda was: True), "dummies: 5 columns"),
    ("dummies", at("sep", change=lambda was: "_"), "dummies: their names"),
    ("confusion", at("table", change=lambda table: table.T), "table: counts"),
    ("confusion", at("overall", "Kappa"), "metrics: overall"),
    ("confusion", at("by_class", "Sensitivity"), "metrics: by class"),
    ("importance", at("importance"), "importance"),
    ("curve", at("thresholds"), "curve"),
    ("curve", at("auc"), "auc"),
    ("curve interval", at("estimate"), "interval: its AUC"),
    ("curve interval", at("upper"), "interval: bootstrap limits"),
    ("curve test", at("statistic"), "test"),
    ("curve test", at("p_value"), "test"),
    ("pair interval", at("source", "matrix", change=lambda matrix: 1 - matrix), "pairs"),
    ("pair interval", at("estimate"), "interval: its AUC"),
    ("pair interval", at("lower"), "interval: score limits"),
    ("pair test", at("p_value"), "test"),
    ("nested", at("resamples", "held_out", "rows", change=backwards), "resamples"),
    ("nested", at("fits", 0, "start", change=other_seed), "seeds: of the outer folds"),
    ("nested", at("held_out_probabilities"), "predictions: outer fold 1: of the fold's subjects"),
    ("nested", at("fits", 1, "results", "ROC"), "metrics: outer fold 2"),
    ("nested", at("folds", "AUC"), "auc: of each outer fold"),
    ("nested", at("auc"), "auc: nested AUC"),
    ("tournament", at("scores", 0, change=plus_one), "pairs: wins of each subject"),
    ("tournament", at("curve", "auc"), "auc"),
    ("repeated", at("rates"), "selected features: repeated rfe: rates"),
    ("repeated", at("selected", change=lambda was: ["x9"]), "selected features: repeated rfe: by"),
    ("ensemble", at("data", "predictors", "values", 0), "model matrix"),
    ("ensemble", at("folds", "resamples", "held_out", "rows", change=backwards), "resamples"),
    ("ensemble", at("folds", "seeds", -1, change=plus_one), "seeds"),
    ("ensemble", held_out_probability, "predictions"),
    ("ensemble", at("results", "auc"), "auc"),
    ("ensemble", at("results", "specificity"), "metrics"),
    ("ensemble", at("results", "stability"), "stability"),
    ("ensemble", at("results", "rpt"), "choice: RPT"),
    ("ensemble", at("classifier", change=other_classifier), "choice: classifier's number, size"),
    ("ensemble", at("features", 0, change=lambda was: "x9"), "selected features"),
    ("pereira", at("windows", 0, "selection", "results", "rpt"), "choice"),
    ("pereira", at("windows", 0, "comparison", "tests", "p_value"), "test"),
    ("pereira", at("windows", 0, "nested", "auc"), "auc"),
    ("grassi", at("cohort", "rows", change=plus_one), "cohort: cohort: subjects"),
    ("grassi", at("search", "rfe", "rates"), "selected features: repeated rfe"),
    ("grassi", at("search", "models", 0, "fit", "results", "ROC"), "metrics"),
    ("grassi", at("search", "selected", "EN", change=lambda was: ["x9"]), "selected features: EN"),
    ("grassi", at("published", "models", -1, "bca", "estimate"), "interval"),
    ("grassi", grassi_test, "test"),
    ("grassi", grassi_baseline_test, "test"),
    ("grassi", at("table3", "specificity"), "coordinates"),
    ("grassi", at("published", "single_features", -1, "bca", "estimate"), "interval"),
    ("grassi", at("nested", "auc"), "auc: nested"),
    ("grassi", at("tournament", "curve", "auc"), "auc: tournament"),
]


@pytest.mark.parametrize("name", CALLS)
def test_without_a_fault_r_agrees(name):
    report = report_of(name)
    assert report.ok, str(report)
    runs_our_code = name in ("pair interval", "pair test", "ensemble", "pereira")
    assert report.stock_agrees is not runs_our_code
    assert bool(report.patches) is (runs_our_code or name in ("nested", "grassi"))


@pytest.mark.parametrize(("name", "spoil", "stage"), FAULTS)
def test_a_fault_fails_first_at_its_own_comparison(name, spoil, stage):
    assert failures(name, spoil)[0].startswith(stage)


def spoilt_beforehand(name, spoil):
    """For the values that a replay notes down as it is planned."""
    result, reply = answered(name)
    spoilt = copy.deepcopy(result)
    spoil(spoilt)
    stages = compare_with(plan_replay(spoilt, 0), reply).stages
    return [f"{stage.name}: {stage.what}" for stage in stages if not stage.agrees]


@pytest.mark.parametrize(
    ("name", "spoil", "stage"),
    [
        ("differences", at("table", "p_value"), "test"),
        ("repeated", at("runs", 1, "start", change=other_seed), "seeds: of the runs"),
        ("grassi", at("search", "seeds", "rfe_runs", 1, change=plus_one), "seeds: of the runs"),
    ],
)
def test_a_fault_in_what_is_read_early_fails_there(name, spoil, stage):
    assert spoilt_beforehand(name, spoil)[0].startswith(stage)


def without_last_feature(result):
    at("folds", "data", change=lambda data: data.select(["x0", "x1"]))(result)


def without_last_variable(study):
    at("cohort", "data", change=lambda data: data.select(["x0", "x1", "x2"]))(study)


@pytest.mark.parametrize(
    ("name", "spoil", "stage"),
    [
        ("ensemble", without_last_feature, "cohort: features with few enough gaps"),
        ("grassi", without_last_variable, "cohort: cohort: variables"),
    ],
)
def test_a_feature_that_we_drop_fails_at_the_cohort(name, spoil, stage):
    assert failures(name, spoil)[0].startswith(stage)


def best_point_moved(points):
    return points + 1e-6 if len(points) < 10 else points


def final_probability_moved(predictions):
    return predictions._replace(probabilities=predictions.probabilities + 1e-3)


def limit_moved(interval):
    at("lower")(interval)
    return interval


@pytest.mark.parametrize(
    ("name", "owner", "method", "change", "stage"),
    [
        ("steps", [], "predict", lambda t: t[["x0", "x1", "x2", "arm", "on"]], "the columns kept"),
        ("steps", [], "predict", lambda t: t.assign(on=~t.on), "logicals, untouched"),
        ("curve", [], "coords", best_point_moved, "coordinates"),
        ("curve", [], "partial_auc", lambda area: area + 1e-6, "partial auc"),
        ("nested", [], "ci", limit_moved, "interval: score limits"),
        ("ensemble", ["model"], "predict_table", final_probability_moved, "final model"),
    ],
)
def test_a_fault_in_a_method_fails_there_alone(name, owner, method, change, stage, monkeypatch):
    kind = type(reduce(member, owner, answered(name)[0]))
    sound = getattr(kind, method)
    monkeypatch.setattr(kind, method, lambda *arguments: change(sound(*arguments)))
    (failure,) = failures(name)
    assert stage in failure


def test_a_wrong_mean_of_the_pairs_fails_at_the_auc(monkeypatch):
    kind = type(answered("pair interval")[0].source)
    monkeypatch.setattr(kind, "auc", property(lambda scores: scores.matrix.mean() - 1e-6))
    assert failures("pair interval") == ["auc: leave-pair-out AUC"]


def test_classes_under_each_others_names_fail_at_the_table():
    matrix = copy.deepcopy(answered("confusion")[0])
    matrix.table.index = pd.Index([True, False])
    replay = plan_replay(matrix, 0)
    assert compare_with(replay, ask_r(replay)).first_difference == "table"


def test_pairs_that_r_is_handed_count_no_fits():
    subgroup = pairs().within(np.arange(12) > 0)
    assert rbridge.check(subgroup).fits_in_all == 0


def test_a_selection_inside_train_keeps_groups_whole_in_r_too():
    select = cx.Rfe([1, 2], "lr", cx.RfeControl("cv", 2))
    grouped = cx.train(X, Y, "lda", select=select, groups=np.arange(24) // 2, control=CV, seed=1)
    report = rbridge.check(grouped)
    assert report.ok, str(report)
    script = plan_replay(grouped, None).script.text()
    assert "groups" in script.partition("select <- function(x, y, groups) {")[2].partition("}")[0]
