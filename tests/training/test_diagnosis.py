"""Failures and doubts name their column or row."""

import warnings

import numpy as np
import pandas as pd
import pytest

import circumflex as cx
from tests.support import assert_close, simulated
from validation.datasets import frame_from_r

THREE_FOLDS = cx.TrainControl("cv", 3)


def test_a_column_that_is_empty_in_a_fold_is_filled_as_by_caret():
    x = pd.DataFrame({"age": [61, 64, 66, 69, 70, 72, 75, 77, 79, 82, 84, 88], "csf": np.nan})
    x.loc[0, "csf"] = 1.5
    y = ["no", "no", "yes", "no", "no", "yes", "no", "yes", "yes", "no", "yes", "yes"]
    with pytest.warns(cx.CircumflexWarning, match="no value at all of 'csf'"):
        fit = cx.train(x, y, "glm", pre_process="medianImpute", control=THREE_FOLDS, seed=1)
    assert fit.resample["Accuracy"].tolist() == [0.75, 0.25, 1]


@pytest.mark.live_r
@pytest.mark.filterwarnings("ignore::circumflex.CircumflexWarning")
@pytest.mark.parametrize(
    "step", ["center", "scale", "range", "nzv", "corr", "BoxCox", "YeoJohnson", "spatialSign"]
)
def test_an_empty_column_passes_each_step_as_in_caret(step):
    training = pd.DataFrame({"a": [1.0, 3, 2, 5, 4, 7, 9], "b": [2.0, 1, 5, 3, 9, 4, 4]})
    new = pd.DataFrame({"a": [2, np.nan], "b": [3.0, 4], "e": [1.5, np.nan]})
    theirs = frame_from_r(
        "predict(caret::preProcess(data.frame(a = c(1, 3, 2, 5, 4, 7, 9), "
        f"b = c(2, 1, 5, 3, 9, 4, 4), e = NA_real_), c('{step}', 'medianImpute')), "
        "data.frame(a = c(2, NA), b = c(3, 4), e = c(1.5, NA)))"
    )
    assert_close(
        cx.pre_process(training.assign(e=np.nan), [step, "medianImpute"]).predict(new), theirs
    )


@pytest.mark.parametrize(
    ("method", "steps"), [("lda", None), ("lda", "center"), ("qda", None), ("glm", "pca")]
)
@pytest.mark.parametrize("control", [THREE_FOLDS, cx.TrainControl("none")])
def test_a_constant_column_is_named(method, steps, control):
    x, y = simulated(0)
    with pytest.raises(cx.CircumflexError, match="column 'x2'"):
        cx.train(x.assign(x2=3.0), y, method, pre_process=steps, control=control, seed=1)


def test_a_column_that_is_constant_in_one_fold_is_named_in_the_notes():
    x, y = simulated(0)
    x["rare"] = np.arange(len(x)) == 0
    with pytest.warns(cx.CircumflexWarning):
        fit = cx.train(x.astype(float), y, "lda", control=THREE_FOLDS, seed=1)
    assert "column 'rare'" in " ".join(fit.notes)


def test_knn_imputation_names_a_row_without_values_and_the_emptiest_column():
    x, y = simulated(0)
    options = {"pre_process": "knnImpute", "control": THREE_FOLDS, "seed": 1}
    with pytest.raises(cx.InputError, match=r"position 7 \(data row 8\) has none"):
        cx.train(x.drop(index=7).reindex(x.index), y, "glm", **options)
    with pytest.raises(cx.InputError, match="starting with 'x3'"):
        cx.train(x.assign(x3=x["x3"].head(4)), y, "glm", **options)


@pytest.mark.parametrize("call", ["y ~ .", "y ~ log(glucose) + x0"])
def test_other_units_get_a_warning_that_names_the_column(call, tmp_path):
    x, y = simulated(0, n_rows=80)
    data = x.assign(glucose=np.exp(4.8 + x["x1"] / 4), y=y)
    fit = cx.train(call, data, "glm", control=cx.TrainControl("none"))
    fit.save(tmp_path / "model.cxm")
    for model in (fit, cx.load(tmp_path / "model.cxm")):
        for factor in (18, 1 / 18):
            with pytest.warns(cx.CircumflexWarning, match="glucose.*far outside") as caught:
                model.predict_proba(data.head(1).assign(glucose=120 * factor))
            assert len(caught) == 1


@pytest.mark.parametrize("seed", range(10))
def test_more_rows_of_the_same_kind_get_no_warning(seed):
    x, y = simulated(seed, n_rows=200)
    x = x.assign(x1=np.exp(x["x1"] / 2), x2=(x["x2"] > 0) * 1)
    fit = cx.train(x[:100], y[:100], "glm", control=cx.TrainControl("none"))
    with warnings.catch_warnings(action="error"):
        assert len(fit.predict(x[100:])) == 100


def test_a_result_says_that_it_samples_by_the_old_rule():
    fit = cx.train(*simulated(0), "glm", control=THREE_FOLDS, seed=cx.RStream(1, "Rounding"))
    assert "before R 3.6" in " ".join(str(fit).split())
    assert "3.6" not in str(cx.train(*simulated(0), "glm", control=THREE_FOLDS, seed=1))
