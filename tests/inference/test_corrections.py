"""The precision-recall area and Rsquared, where they differ from caret's."""

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

import circumflex as cx
from circumflex.rcompat.departures import Departure
from tests.support import assert_close, simulated
from validation.plain_r import in_r

pytestmark = pytest.mark.filterwarnings("ignore::circumflex.CircumflexWarning")
FOLDS = {"method": "cv", "number": 3}


def run(kind, x, y, functions, control, **options):
    if kind == "train":
        method = {"lr": "glm"}.get(functions, functions)
        return cx.train(x, y, method, control=cx.TrainControl(**control), seed=1, **options)
    if kind == "rfe":
        control = cx.RfeControl(**control)
        return cx.rfe(x, y, [1], functions=functions, control=control, seed=1, **options)
    control = cx.SbfControl(**control)
    return cx.sbf(x, y, functions=functions, control=control, cutoff=0.999, seed=1, **options)


def area_from_recall_zero(is_event, scores):
    precision, recall, _ = metrics.precision_recall_curve(is_event, scores)
    precision[-1] = precision[-2]
    return metrics.auc(recall, precision)


@pytest.mark.parametrize("kind", ["train", "rfe", "sbf"])
def test_a_perfect_classifier_has_a_precision_recall_area_of_one(kind):
    x, y = simulated(0, n_rows=30, n_columns=2, effect=50)
    control = FOLDS | {"summary_function": "prSummary"}
    ours, stock = (run(kind, x, y, "lr", control, as_in=as_in) for as_in in (None, "caret-7.0"))
    assert (ours.results["AUC"] == 1).all()
    assert (stock.results["AUC"] <= 0.8 + 1e-12).all()
    assert ours.departures == (Departure.PRECISION_RECALL,)
    assert stock.departures == ()


@pytest.mark.parametrize("n_classes", [2, 3, 4])
@pytest.mark.parametrize("seed", range(4))
def test_areas_with_tied_scores_start_at_recall_zero(seed, n_classes):
    x, _ = simulated(seed, n_rows=48)
    y = pd.Series(list("abcd"[:n_classes]) * (48 // n_classes))
    options = {"control": cx.TrainControl(**FOLDS), "tune_grid": {"k": 3}, "seed": seed}
    fit = cx.train(x, y, "knn", metric="prAUC", **options)
    held_out, shares = fit.plan.resamples.held_out, fit.evaluation.predictions.probabilities[0]
    expected = [
        np.mean(
            [
                area_from_recall_zero(y[held_out[i]] == level, shares[held_out.span(i, i + 1), k])
                for k, level in enumerate(fit.outcome.levels)
            ]
        )
        for i in range(3)
    ]
    assert_close(fit.resample["prAUC"], expected)


def test_no_departure_is_reported_where_a_non_event_always_comes_first():
    x, y = pd.DataFrame({"x": [1, 2, 3, 4, 5, 6, 9, 7, 0]}), [0, 0, 1, 0, 1, 1, 0, 1, 0]
    control = {"index_out": [[6, 7, 8]], "summary_function": "prSummary"}
    assert run("train", x, y, "glm", control).departures == ()


@pytest.mark.parametrize("kind", ["train", "rfe", "sbf"])
def test_rsquared_of_two_rows_is_undefined(kind):
    x, _ = simulated(0, n_rows=12, n_columns=3)
    y, control = x.pop("x2"), {"index_out": [[0, 1], [2, 3], [4, 5, 6, 7]]}
    ours, stock = (run(kind, x, y, "lm", control, as_in=as_in) for as_in in (None, "caret-7.0"))
    assert ours.resample["Rsquared"].isna().tolist() == [True, True, False]
    assert_close(stock.resample["Rsquared"], [1, 1, ours.resample["Rsquared"][2]])
    assert "Rsquared is undefined for" in ours.notes[0]
    assert ours.departures == (Departure.UNDEFINED_RSQUARED,)
    assert stock.departures == stock.notes == ()
    assert run(kind, x, y, "lm", FOLDS).departures == ()


@pytest.mark.parametrize("scale", [1e-9, 1, 1e9])
def test_rsquared_of_predictions_that_differ_by_rounding_is_undefined(scale):
    x, _ = simulated(0, n_rows=40)
    y = x.pop("x3") * scale
    options = {"tune_grid": {"k": [3, 30]}, "control": cx.TrainControl(index_out=[range(10)])}
    fit = cx.train(x, y, "knn", metric="Rsquared", seed=1, **options)
    assert fit.results["Rsquared"].isna().tolist() == [False, True]
    assert "undefined for 1 of 2" in fit.notes[0]


def test_a_constant_model_does_not_win_under_leave_one_out():
    x, _ = simulated(0, n_rows=25)
    y = x.pop("x3") + x["x0"]
    options = {"tune_grid": {"k": [3, 24]}, "control": cx.TrainControl("LOOCV"), "seed": 1}
    assert cx.train(x, y, "knn", metric="Rsquared", **options).best_tune == {"k": 3}
    stock = cx.train(x, y, "knn", metric="Rsquared", as_in="caret-7.0", **options)
    assert_close(stock.results["Rsquared"][1], 1)


def test_tuning_by_an_rsquared_that_never_exists_is_refused():
    x, _ = simulated(0, n_rows=12)
    with pytest.raises(cx.FitError, match="three held-out rows"):
        run("train", x[["x0"]], x["x1"], "lm", {"index_out": [[0, 1]]}, metric="Rsquared")


@pytest.mark.live_r
def test_stock_caret_has_these_faults():
    found = in_r(
        "obs <- factor(rep(c('a', 'b'), each = 5))\n"
        "area <- function(a) prSummary(data.frame(obs, pred = obs, a), c('a', 'b'))[['AUC']]\n"
        "r2 <- function(pred, obs) postResample(pred, obs)[['Rsquared']]\n"
        "y <- c(3, 1, 4, 1, 5)\n"
        "c(area(10:1 / 10), area(rep(1:0, each = 5)), r2(1:2, c(7, 3)), r2((sum(y) - y) / 4, y))"
    )
    assert_close(found, [0.8, 0, 1, 1])
