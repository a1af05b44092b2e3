"""rfe and sbf with each set of functions, against live R."""

import numpy as np
import pytest

import circumflex as cx
from tests.support import assert_close, assert_r_agrees, simulated
from validation import datasets
from validation.plain_r import in_r

pytestmark = pytest.mark.filterwarnings("ignore::circumflex.CircumflexWarning")
INNER = cx.TrainControl("cv", 2)
WITH_SHARES = cx.TrainControl("cv", 2, class_probs=True)
CALLS = [
    ("iris", "lda", {}),
    ("Vehicle", "lda", {"metric": "logLoss"}),
    ("Sonar", "lda", {"metric": "ROC", "tol": 1e-6}),
    ("iris", "rf", {"ntree": 20}),
    ("Boston", "rf", {"ntree": 10, "metric": "MAE"}),
    ("Boston", "lm", {}),
    ("iris", "caret", {"method": "knn", "train_control": WITH_SHARES, "tune_grid": {"k": [2, 4]}}),
    ("Sonar", "caret", {"method": "svmRadial", "train_control": WITH_SHARES, "tune_length": 1}),
    ("Boston", "caret", {"method": "glmnet", "train_control": INNER, "tune_length": 1}),
]
WITH_FACTORS = [
    ("aSAH", "lda", {}),
    ("birthwt", "lm", {}),
    ("birthwt", "rf", {"ntree": 10}),
    ("birthwt", "caret", {"method": "lm", "train_control": INNER}),
    ("aSAH", "caret", {"method": "knn", "train_control": INNER, "tune_length": 1}),
]


@pytest.mark.live_r
@pytest.mark.parametrize("rerank", [False, True])
@pytest.mark.parametrize(("name", "functions", "options"), CALLS + WITH_FACTORS)
def test_rfe(name, functions, options, rerank):
    control = cx.RfeControl("boot" if rerank else "cv", 2, rerank=rerank)
    assert_r_agrees(
        cx.rfe(
            *datasets.load(name), [2, 3], functions=functions, control=control, seed=4, **options
        )
    )


@pytest.mark.live_r
@pytest.mark.parametrize(("name", "functions", "options"), CALLS)
def test_sbf(name, functions, options):
    control = cx.SbfControl("cv", 3)
    assert_r_agrees(
        cx.sbf(*datasets.load(name), functions=functions, control=control, seed=4, **options)
    )


@pytest.mark.live_r
def test_sbf_that_keeps_nothing_predicts_the_commonest_class(tmp_path):
    x, y = simulated(1, 41, effect=0)
    result = cx.sbf(x, y, functions="rf", cutoff=1e-6, control=cx.SbfControl("cv", 3), seed=1)
    assert result.opt_variables == []
    assert_r_agrees(result)
    result.save(tmp_path / "model.cxm")
    assert set(cx.load(tmp_path / "model.cxm").predict(x)) == {0}


@pytest.mark.live_r
def test_selection_inside_train_with_groups():
    x, y = datasets.load("Boston")
    for select in (
        cx.Sbf("lm", cx.SbfControl("cv", 2), cutoff=1e-9),
        cx.Rfe([4], "lm", cx.RfeControl("cv", 2)),
    ):
        assert_r_agrees(
            cx.train(
                x, y, "knn", select=select, groups=np.arange(len(y)) % 20, control=INNER, seed=1
            )
        )


def test_filtering_noise_inside_the_resamples_estimates_chance():
    control = cx.SbfControl("cv", 5)
    results = [
        cx.sbf(
            *simulated(seed, 40, 200, 0), functions="lda", metric="ROC", control=control, seed=seed
        )
        for seed in range(12)
    ]
    assert abs(np.mean([result.results["ROC"][0] for result in results]) - 0.5) < 0.1


@pytest.mark.live_r
def test_importance_of_an_rfe():
    x, y = datasets.load("Boston")
    profile = cx.rfe(x, y, [3, 6], functions="lm", control=cx.RfeControl("cv", 4), seed=1)
    theirs = in_r(
        "set.seed(1); control <- rfeControl(lmFuncs, method = 'cv', number = 4)\n"
        "varImp(rfe(as.data.frame(input$x), input$y, c(3, 6), rfeControl = control))$Overall",
        x=x.to_numpy(),
        y=y.to_numpy(),
    )
    assert_close(cx.var_imp(profile).importance["Overall"], theirs)
