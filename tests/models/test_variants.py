"""xgbTree, the close variants of other methods, and the options of glmnet, lda and qda."""

import sys
import zipfile

import numpy as np
import pytest

import circumflex as cx
import rbridge
from circumflex.errors import InputError
from tests.models.stock import from_caret
from tests.models.test_final_models import ONE_FIT, simulated

BOOSTING = cx.expand_grid(
    nrounds=[7, 3],
    max_depth=[2, 1],
    eta=0.3,
    gamma=0,
    colsample_bytree=0.7,
    min_child_weight=1,
    subsample=0.6,
)
# The method, then its arguments here and as they are typed in R.
FREE_COLUMN = ("glmnet", {"penalty_factor": {"b": 0, "c": 3}}, "penalty.factor = c(1, 0, 3)")
RIDGE = (
    "glmnet",
    {"penalty_factor": [0, 1, 2], "tune_grid": {"alpha": [0, 0], "lambda": [0.5, 2]}},
    "penalty.factor = 0:2, tuneGrid = data.frame(alpha = 0, lambda = c(0.5, 2))",
)
UNSCALED = ("glmnet", {"standardize": False}, "standardize = FALSE")
EVERY_TASK = [FREE_COLUMN, RIDGE, UNSCALED, ("svmRadialCost", {}, ""), ("svmRadialSigma", {}, "")]
STEPWISE = [
    ("glmStepAIC", {}, "trace = 0"),
    ("glmStepAIC", {"direction": "forward", "k": 4}, "trace = 0, direction = 'forward', k = 4"),
]
CALLS = {
    "two-class": [
        *EVERY_TASK,
        *STEPWISE,
        ("qda", {"prior": {"v": 0.2, "u": 0.8}}, "prior = c(0.8, 0.2)"),
    ],
    "multi-class": [
        *EVERY_TASK,
        ("lda", {"prior": [0.2, 0.3, 0.5]}, "prior = c(0.2, 0.3, 0.5)"),
        ("lda2", {"prior": [0.2, 0.3, 0.5]}, "prior = c(0.2, 0.3, 0.5)"),
    ],
    "regression": [*EVERY_TASK, *STEPWISE, ("pcr", {}, "")],
}


@pytest.mark.live_r
@pytest.mark.parametrize("task", CALLS)
def test_the_results_are_those_of_stock_caret(task):
    table = simulated(task)
    is_regression = task == "regression"
    metric = "RMSE" if is_regression else "logLoss"
    scoring = "" if is_regression else ", classProbs = TRUE, summaryFunction = mnLogLoss"
    ours, code = [], []
    for method, options, typed in CALLS[task]:
        control = cx.TrainControl("cv", 3)
        tuning = {} if "tune_grid" in options else {"tune_length": 2}
        fit = cx.train(
            "y ~ .", table, method, metric=metric, control=control, seed=5, **tuning, **options
        )
        ours += [(method, typed, value) for value in sorted(fit.results[metric])]
        code.append(
            f"""{{ set.seed(5); sort(train(y ~ ., cbind(x, y), "{method}", metric = "{metric}",
            tuneLength = 2, trControl = trainControl("cv", 3{scoring})
            {f", {typed}" if typed else ""})$results${metric}) }}"""
        )
    theirs = from_caret(table, f"c({', '.join(code)})")
    for (method, typed, value), expected in zip(ours, theirs, strict=True):
        assert value == pytest.approx(expected, abs=1e-8), (method, typed)


@pytest.mark.live_r
@pytest.mark.parametrize("task", ["two-class", "multi-class", "regression"])
def test_the_check_of_xgb_tree_agrees_and_names_its_patch(task):
    control = cx.TrainControl("cv", 2, class_probs=task != "regression")
    weights = np.linspace(0.5, 2, 60)
    fit = cx.train(
        "y ~ .",
        simulated(task),
        "xgbTree",
        tune_grid=BOOSTING,
        control=control,
        weights=weights,
        seed=2,
    )
    report = rbridge.check(fit)
    assert report.ok
    assert not report.stock_agrees
    assert "xgboost 3" in report.patches[0]


def test_xgb_tree_is_saved_in_the_format_of_the_library(tmp_path):
    table = simulated("multi-class")
    fit = cx.train("y ~ .", table, "xgbTree", tune_grid=BOOSTING[:1], control=ONE_FIT, seed=1)
    fit.save(tmp_path / "model.cfx")
    loaded = cx.load(tmp_path / "model.cfx")
    assert loaded.predict_proba(table).equals(fit.predict_proba(table))
    assert loaded.final_model.niter == 7
    with zipfile.ZipFile(tmp_path / "model.cfx") as archive:
        assert any(b"gradient_booster" in archive.read(name) for name in archive.namelist())


def test_without_xgboost_the_message_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "xgboost", None)
    with pytest.raises(InputError, match=r"circumflex\[xgboost\]"):
        cx.train("y ~ .", simulated("two-class"), "xgbTree", seed=1)


@pytest.mark.parametrize(
    ("method", "options", "words"),
    [
        ("lda", {"prior": [0.3, 0.6]}, "sum to 1"),
        ("glmnet", {"penalty_factor": [0, 0, 0]}, "every column"),
        (
            "glmnet",
            {
                "penalty_factor": [0, 1, 1],
                "pre_process": "pca",
                "control": cx.TrainControl(pre_process_options={"pca_comp": 2}),
            },
            "changed their number",
        ),
    ],
)
def test_an_option_that_cannot_hold_is_refused(method, options, words):
    with pytest.raises(InputError, match=words):
        cx.train("y ~ .", simulated("two-class"), method, seed=1, **options)
