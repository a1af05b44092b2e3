"""A logical column is a factor in a formula, and elsewhere 0 and 1 that no step changes."""

import numpy as np
import pandas as pd
import pytest

import circumflex as cx
from tests.support import assert_close, assert_digits, simulated
from validation.plain_r import in_r

X, Y = simulated(0, 60, 2)
X = X.assign(x1=3 * X.x1, on=(np.arange(60) % 4 == 0) | ((Y == 1) & (X.x1 > 0)))
Y = Y.map({0: "a", 1: "b"})


@pytest.mark.parametrize("dtype", [bool, "boolean", object])
def test_each_level_gets_its_own_slope(dtype):
    y = [2.1, 3.9, 6.2, 7.8, 10.1, 12, -0.9, -2.1, -3, -4.2, -4.9, -6.1]
    on = pd.Series([True] * 6 + [False] * 6, dtype=dtype)
    table = pd.DataFrame({"x": [1, 2, 3, 4, 5, 6] * 2, "on": on, "y": y})
    fit = cx.train("y ~ on:x", table, "lm", control=cx.TrainControl("none"), seed=1)
    for new in (table, table.astype({"on": int})):
        assert_digits(fit.predict(new.iloc[[5, 11]]), [11.99908, -6.08004], 5)
    with pytest.raises(cx.InputError, match="'on' was true or false in training, but has 2"):
        fit.predict(table.assign(on=2))


@pytest.mark.parametrize("steps", [["center", "scale"], ["zv", "range"], ["pca"], ["spatialSign"]])
def test_pre_process_leaves_them_untouched(steps):
    x = X.assign(always=True)
    changed = cx.pre_process(x, steps).predict(x)
    pd.testing.assert_frame_equal(changed[["on", "always"]], x[["on", "always"]])
    numbers = X[["x0", "x1"]]
    assert_close(
        changed.drop(columns=["on", "always"]),
        cx.pre_process(numbers, steps).predict(X)[changed.columns.drop(["on", "always"])],
    )


def test_dummy_vars_names_both_levels():
    x = X[["on"]].astype("boolean").mask(X.index.to_frame().to_numpy() == 1)
    coded = cx.dummy_vars("~ .", x).predict(x)
    assert list(coded) == ["onFALSE", "onTRUE"]
    np.testing.assert_array_equal(coded[:2], [[0, 1], [np.nan, np.nan]])


def test_a_gap_in_one_is_not_imputed():
    x = X.assign(on=X.on.astype("boolean").mask(X.index == 3))
    with pytest.raises(cx.InputError, match=r"'on' has 1 missing.*astype\(float\)"):
        cx.train(x, Y, "knn", pre_process=["medianImpute"], seed=1)


@pytest.mark.live_r
@pytest.mark.parametrize(
    ("method", "steps"),
    [(name, "center scale") for name in ("knn", "naive_bayes", "nnet", "pls", "rf", "svmRadial")]
    + [(name, "pca") for name in ("glm", "glmnet", "lda", "rpart", "multinom")],
)
def test_an_x_y_call_gives_stock_carets_probabilities(method, steps):
    theirs = in_r(
        "x <- data.frame(input$x); x$on <- x$on == 1; set.seed(1);"
        "capture.output(fit <- train(x, factor(input$y), input$method, input$steps, tuneLength = 2,"
        "metric = 'logLoss', trControl = trainControl('cv', 2, classProbs = TRUE,"
        "summaryFunction = mnLogLoss))); predict(fit, x, 'prob')$a",
        x={name: cells.to_numpy(float) for name, cells in X.items()},
        y=np.array(Y.tolist()),
        method=method,
        steps=np.array(steps.split()),
    )
    options = {"pre_process": steps.split(), "tune_length": 2, "as_in": "caret-7.0", "seed": 1}
    control = cx.TrainControl("cv", 2, summary_function="mnLogLoss")
    fit = cx.train(X, Y, method, metric="logLoss", control=control, **options)
    assert_close(fit.predict_proba(X)["a"], theirs)
