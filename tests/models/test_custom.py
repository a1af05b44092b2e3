"""Methods that users write in Python."""

import numpy as np
import pandas as pd
import pytest

import circumflex as cx
import rbridge
from tests.support import assert_close, simulated
from validation.plain_r import in_r

FOLDS = cx.TrainControl("cv", 3)
X, Y = simulated(2)


def fit_bagged_mean(x, y, size, stream, weights, shift=0.0):
    rows = stream.sample(len(y), size)
    return np.average(y[rows], weights=weights[rows]) + shift


def draw_sizes(x, y, tune_length, search, stream):
    assert search == "random"
    return {"size": stream.sample(20, tune_length) + 1}


@pytest.mark.live_r
@pytest.mark.parametrize("seed", [1, 2])
def test_it_gives_the_numbers_of_the_same_list_of_functions_in_caret(seed):
    method = cx.CustomMethod(
        fit_bagged_mean,
        lambda mean, x: mean + x["x1"] / 10,
        parameters={"size": int},
        grid=draw_sizes,
    )
    control, weights = cx.TrainControl("boot", 3, search="random"), np.arange(1.0, 41)
    fit = cx.train("x0 ~ .", X, method, control=control, weights=weights, shift=0.5, seed=seed)
    expected = in_r(
        f"""model <- list(
          type = "Regression", library = NULL, prob = NULL, sort = function(x) x[order(x$size), ],
          parameters = data.frame(parameter = "size", class = "numeric", label = "size"),
          grid = function(x, y, len, search) data.frame(size = sample(20, len)),
          fit = function(x, y, wts, param, lev, last, classProbs, shift) {{
            rows <- sample(length(y), param$size)
            list(mean = weighted.mean(y[rows], wts[rows]) + shift)
          }},
          predict = function(modelFit, newdata, submodels) modelFit$mean + newdata[, "x1"] / 10)
        set.seed({seed})
        fit <- train(x0 ~ ., input$x, method = model, weights = 1:40, shift = 0.5,
                     trControl = trainControl("boot", 3, search = "random"))
        list(results = as.matrix(fit$results), predicted = predict(fit, input$x))""",
        x=X,
    )
    assert_close(fit.results, expected["results"])
    assert_close(fit.predict(X), expected["predicted"])


def by_sign(**changes):
    parts = {
        "fit": lambda x, y, **candidate: candidate,
        "predict": lambda model, x: (x["x0"] > 0.5).astype(int),
        "predict_proba": lambda model, x: pd.DataFrame({0: x["x0"] <= 0.5, 1: x["x0"] > 0.5}),
    }
    return cx.CustomMethod(**parts | changes)


def test_probabilities_are_matched_by_label():
    fit = cx.train(X, Y, by_sign(), control=cx.TrainControl("lpocv", max_pairs=400), seed=1)
    assert fit.predict_proba(X)[1].tolist() == (X["x0"] > 0.5).tolist()
    assert fit.results["ROC"][0] == pytest.approx((X["x0"] > 0.5).eq(Y).groupby(Y).mean().mean())


@pytest.mark.parametrize(("larger", "k"), [((), 1), (["k"], 3)])
def test_a_tie_goes_to_the_simplest(larger, k):
    method = by_sign(parameters={"k": int, "kind": ["b", "a"]}, larger_is_simpler=larger)
    grid = cx.expand_grid(k=[2, 3, 1], kind=["a", "b"])
    fit = cx.train(X, Y, method, tune_grid=grid, control=FOLDS, seed=1)
    assert fit.final_model == fit.best_tune == {"k": k, "kind": "b"}


def test_functions_see_named_columns_of_their_own_kinds_after_preprocessing():
    x = X.assign(site=pd.Categorical(np.resize(["u", "v"], 40)), flag=X["x1"] > 0, same=1.0)
    method = by_sign(fit=lambda x, y: x, importance=lambda x: {"site": 1, "x2": 3})
    fit = cx.train(x, Y, method, pre_process=["zv", "center"], control=FOLDS, seed=1)
    pd.testing.assert_frame_equal(fit.final_model, x.drop(columns="same").assign(**X - X.mean()))
    assert cx.var_imp(fit, scale=False).ranked["Overall"].dropna().to_dict() == {"x2": 3, "site": 1}


@pytest.mark.parametrize(
    ("changes", "arguments", "message"),
    [
        ({"fit": lambda x, y: 1 / 0}, {}, "ZeroDivisionError"),
        ({"fit": lambda x, y: 1}, {"depth": 1}, r"cannot be called as fit\(x, y, depth=...\)"),
        ({"fit": lambda x, y: 1}, {"weights": np.ones(40)}, "takes no case weights"),
        ({"fit": None}, {}, "fit must be a function"),
        ({"predict": lambda model, x: [0]}, {}, "gave 1 values for"),
        ({"predict": lambda model, x: ["no"] * len(x)}, {}, "not one of the classes"),
        ({"predict_proba": lambda model, x: np.ones((len(x), 2)) / 2}, {}, "must give a frame"),
        ({"predict_proba": lambda model, x: {1: np.full(len(x), 0.4)}}, {}, "add up to 1"),
        ({"predict_proba": None}, {"metric": "ROC"}, "gives no probabilities"),
        ({"parameters": {"k": int}}, {}, "no grid function"),
        ({"parameters": {"k": "int"}}, {}, "must be int, float, bool"),
        ({"parameters": {"k": int}}, {"tune_grid": {"k": [1.5]}}, "whole number"),
    ],
)
def test_mistakes_are_named(changes, arguments, message):
    with pytest.raises(cx.CircumflexError, match=message):
        cx.train(X, Y, by_sign(**changes), control=FOLDS, seed=1, **arguments)


def test_it_is_neither_saved_nor_sent_to_r(tmp_path):
    fit = cx.train(X, Y, by_sign(), control=FOLDS, seed=1)
    with pytest.raises(cx.InputError, match="only as code"):
        fit.save(tmp_path / "m.cxm")
    with pytest.raises(cx.InputError, match="wrote in Python"):
        rbridge.check(fit)
