"""Each comparison in the checks of train, rfe and sbf fails when our side has a fault there.

R is asked once for each result. A copy of the result is then spoilt and compared with that answer.
"""

import copy
from dataclasses import replace
from functools import cache

import numpy as np
import pytest

import circumflex as cx
from circumflex.rcompat.stream import RStream
from circumflex.training.model import FittedModel
from rbridge.checking import ask_r, compare_with, plan_replay
from tests.support import simulated

pytestmark = pytest.mark.live_r

X, Y = simulated(0, effect=1.2)
CV = cx.TrainControl("cv", 3)
CALLS = {
    "classes": lambda: cx.train("y ~ .", X.assign(y=Y), "knn", metric="ROC", control=CV, seed=1),
    "values": lambda: cx.train(X, X.x0 + Y, "knn", control=CV, tune_length=2, seed=1),
    "select": lambda: cx.train(
        X,
        Y,
        "lda",
        metric="ROC",
        select=cx.Rfe([2], "lr", cx.RfeControl("cv", 2)),
        control=CV,
        seed=1,
    ),
    "var_imp": lambda: cx.var_imp(cx.train(X, Y, "glm", control=CV, seed=1)),
    "rfe": lambda: cx.rfe(X, Y, [2, 3], functions="lr", control=cx.RfeControl("cv", 3), seed=1),
    "sbf": lambda: cx.sbf(X, Y, functions="lda", control=cx.SbfControl("cv", 3), seed=1),
}


@cache
def answered(name):
    result = CALLS[name]()
    reply = ask_r(plan_replay(result, None))
    assert compare_with(plan_replay(result, None), reply).stock_agrees
    return result, reply


def failures(name, spoil):
    """The stage and the subject of each comparison that fails, in order."""
    result, reply = answered(name)
    spoilt = copy.deepcopy(result)
    report = compare_with(plan_replay(spoil(spoilt) or spoilt, None), reply)
    assert (report.ok, report.stock_agrees) == (False, False)
    return [f"{stage.name}: {stage.what}" for stage in report.stages if not stage.agrees]


def predictor(result):
    values = result.data.predictors.values
    values[1, 5] = np.nextafter(values[1, 5], np.inf)


def outcome(result):
    result.data.outcome.codes[0] = 1 - result.data.outcome.codes[0]


def held_out_rows(result):
    rows = result.evaluation.resamples.held_out.rows
    rows[[0, -1]] = rows[[-1, 0]]


def grid(fit):
    fit.plan.grid[0, 0] -= 1


def seed(fit):
    fit.plan.seeds[1, 0] += 1


def final_seed(fit):
    return replace(fit, plan=replace(fit.plan, final_seed=fit.plan.final_seed + 1))


def held_out_probability(result):
    result.evaluation.predictions.probabilities[0, 4, 1] += 1e-6


def held_out_class(result):
    predicted = result.evaluation.predictions.predicted
    predicted[0, 4] = 1 - predicted[0, 4]


def held_out_value(fit):
    fit.evaluation.predictions.predicted[0, 4] += 1e-6


def results(result):
    result.results.iloc[-1, -1] += 1e-6


def missing_result(fit):
    return replace(fit, results=fit.results.iloc[1:])


def by_resample(result):
    result.resample.iloc[1, 0] += 1e-6


def best_tune(fit):
    fit.best_tune["k"] += 2


def stream(result):
    return replace(result, model=replace(result.model, stream=RStream(99).snapshot()))


def selection(fit):
    return replace(fit, selection=replace(fit.selection, opt_variables=["x3", "x2"]))


def importance(profile):
    profile.importance[0, -1, 0] += 1e-6


def scaled_importance(found):
    found.importance.iloc[1, 0] += 1e-4


def size(profile):
    return replace(profile, opt_size=2 if profile.opt_size == 3 else 3)


def selected(result):
    return replace(result, opt_variables=[*result.opt_variables[1:], "x3"])


def kept_in_a_resample(filtered):
    next(iter(filtered.variables.values()))[0] = "x3"


SHARED = [
    (predictor, "model matrix: 4 columns"),
    (outcome, "model matrix: outcome"),
    (held_out_rows, "resamples"),
    (held_out_probability, "predictions: held-out probabilities"),
    (held_out_class, "predictions: held-out classes"),
    (results, "metrics"),
    (by_resample, "metrics: the winner's, by resample"),
]
FAULTS = [
    *((name, *fault) for name in ("classes", "rfe", "sbf") for fault in SHARED),
    ("classes", grid, "grid"),
    ("classes", seed, "seeds"),
    ("classes", final_seed, "seeds"),
    ("classes", missing_result, "metrics: rows of results"),
    ("classes", best_tune, "choice"),
    ("values", held_out_value, "predictions: held-out values"),
    ("values", stream, "final model: random stream"),
    ("select", selection, "selected features"),
    ("select", held_out_probability, "predictions: held-out probabilities"),
    ("var_imp", scaled_importance, "importance"),
    ("rfe", importance, "importance"),
    ("rfe", size, "choice"),
    ("rfe", selected, "selected features"),
    ("rfe", stream, "final model: random stream"),
    ("sbf", kept_in_a_resample, "filter"),
    ("sbf", selected, "selected features"),
    ("sbf", stream, "final model: random stream"),
]


@pytest.mark.parametrize(("name", "spoil", "stage"), FAULTS)
def test_a_fault_fails_first_at_its_own_comparison(name, spoil, stage):
    assert failures(name, spoil)[0].startswith(stage)


def test_a_tie_that_we_break_fails_as_a_reordered_pair():
    def break_ties(fit):
        shares = fit.evaluation.predictions.probabilities
        shares[..., 0] += 1e-3 * np.arange(shares.shape[1])

    assert any("pairs ordered otherwise" in each for each in failures("classes", break_ties))


@pytest.mark.parametrize(
    ("name", "part", "change", "stage"),
    [
        *((name, "probabilities", 1e-6, "probabilities") for name in ("classes", "rfe", "sbf")),
        *((name, "predicted", 1, "classes") for name in ("classes", "rfe", "sbf")),
        ("values", "predicted", 1e-6, "values"),
    ],
)
def test_a_fault_in_the_final_model_fails_there_alone(name, part, change, stage, monkeypatch):
    answered(name)
    sound = FittedModel.predict_table

    def faulty(model, table):
        predictions = sound(model, table)
        getattr(predictions, part)[0, 2] += change
        return predictions

    monkeypatch.setattr(FittedModel, "predict_table", faulty)
    (failure,) = failures(name, lambda result: None)
    assert failure.startswith(f"final model: {stage}")
