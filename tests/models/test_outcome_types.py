"""Every method with every kind of outcome that it takes, against live R."""

import numpy as np
import pandas as pd
import pytest

import circumflex as cx
from circumflex.rcompat.departures import Departure
from tests.support import assert_r_agrees
from validation import datasets
from validation.matrix.methods import PAIRINGS

pytestmark = [
    pytest.mark.live_r,
    pytest.mark.filterwarnings("ignore::circumflex.CircumflexWarning"),
]
FOLDS = cx.TrainControl("cv", 3)
PLAIN = {"two-class": "aSAH", "multi-class": "iris", "regression": "birthwt"}
QUICK = {
    "ranger": {"num_trees": 30, "importance": "permutation"},
    "rf": {"ntree": 30, "importance": True},
}


@pytest.mark.parametrize(("method", "task"), PAIRINGS)
def test_defaults_and_importance_agree_and_survive_saving(method, task, tmp_path):
    x, y = datasets.load(PLAIN[task])
    options = dict(QUICK.get(method, {}))
    if method == "nnet":  # caret's varImp fails on its factors.
        x = x.select_dtypes("number")
        options |= {"linout": True} if task == "regression" else {}
    fit = cx.train(x, y, method, control=FOLDS, tune_length=2, seed=7, **options)
    assert assert_r_agrees(cx.var_imp(fit)).complete
    fit.save(tmp_path / "model.cxm")
    pd.testing.assert_series_equal(cx.load(tmp_path / "model.cxm").predict(x), fit.predict(x))


@pytest.mark.parametrize("method", ["rpart", "rf", "gbm", "naive_bayes", "multinom"])
def test_three_classes_split_on_factors(method):
    x, y = datasets.load("Cars93")
    fit = cx.train(x, y, method, metric="logLoss", control=FOLDS, seed=2, **QUICK.get(method, {}))
    assert_r_agrees(fit)


@pytest.mark.parametrize("method", ["rpart", "rf", "gbm"])
def test_regression_trees_with_tied_responses_and_many_levels(method):
    x, y = datasets.load("Boston")
    x = x[["rad", "zn", "chas", "rm"]].astype({"rad": "category"})
    options = QUICK.get(method, {})
    assert_r_agrees(
        cx.train(x, y // 10, method, control=cx.TrainControl("boot", 3), seed=3, **options)
    )


@pytest.mark.parametrize("method", ["svmRadial", "gaussprRadial"])
def test_four_classes_are_coupled_rightly_unless_asked_otherwise(method):
    x, y = datasets.load("Vehicle")
    right, stock = (
        cx.train(x, y, method, metric="logLoss", control=FOLDS, tune_length=1, seed=1, as_in=as_in)
        for as_in in (None, "caret-7.0")
    )
    assert (right.departures, stock.departures) == ((Departure.COUPLING,), ())
    assert right.results["logLoss"][0] < stock.results["logLoss"][0]
    assert_r_agrees(cx.var_imp(right))
    assert_r_agrees(cx.var_imp(stock))


def test_gaussian_glmnet_screens_columns_from_500_on():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(40, 510))
    assert_r_agrees(
        cx.train(x, x[:, :3].sum(axis=1) + rng.normal(size=40), "glmnet", control=FOLDS, seed=1)
    )


def test_lm_without_an_intercept_and_lda_on_collinear_columns():
    x, y = datasets.load("birthwt")
    # With a factor the two models are one, and only rounding would choose between them in R.
    for columns, values in ((x, [False]), (x, [True]), (x.drop(columns="race"), [True, False])):
        grid = {"intercept": values}
        assert_r_agrees(cx.train(columns, y, "lm", tune_grid=grid, control=FOLDS, seed=1))
    x, y = datasets.load("iris")
    x = x.assign(both=x.iloc[:, 0] + x.iloc[:, 1])
    assert_r_agrees(cx.train(x, y, "lda", metric="logLoss", control=FOLDS, seed=1))


def test_rpart_with_weights_that_sum_to_one():
    x, y = datasets.load("aSAH")
    weights = np.linspace(1, 2, len(y)) / 170
    small, large = (
        cx.train(x, y, "rpart", metric="logLoss", weights=each, control=FOLDS, seed=1)
        for each in (weights, weights * 256)
    )
    assert small.departures == (Departure.SMALL_WEIGHTS,)
    pd.testing.assert_frame_equal(small.results, large.results)
    assert_r_agrees(small)


@pytest.mark.parametrize("name", ["iris", "aSAH", "birthwt"])
def test_out_of_bag_estimates(name):
    x, y = datasets.load(name)
    assert_r_agrees(cx.train(x, y, "rf", control=cx.TrainControl("oob"), ntree=24, seed=5))


def test_a_glmnet_path_that_diverges_is_never_used():
    x, y = datasets.load("Cars93")
    options = {"pre_process": ["nzv", "corr", "center"], "control": cx.TrainControl("none")}
    with pytest.raises(cx.FitError, match="Raise tune_length"):
        cx.train("DriveTrain ~ .", x.join(y), "glmnet", **options)
