import numpy as np
import pandas as pd
import pytest

import circumflex as cx
from circumflex.models.registry import methods_for
from tests.support import simulated

FOLDS = cx.TrainControl("cv", 4)


@pytest.fixture(params=methods_for("two-class"))
def method(request):
    return request.param


@pytest.fixture(params=["x and y", "formula"])
def train(request, method):
    def fit(x, y, **options):
        data = ["y ~ .", x.join(y)] if request.param == "formula" else [x, y]
        return cx.train(*data, method, control=FOLDS, tune_length=1, seed=1, **options)

    return fit


def test_columns_are_matched_by_name_and_predictions_repeat(train):
    x, y = simulated(0, 64)
    fit = train(x, y)
    shuffled = x.iloc[:, ::-1].assign(extra="ignored").set_axis(x.index + 100)
    assert fit.predict(shuffled).tolist() == fit.predict(x).tolist()
    assert fit.predict_proba(shuffled).index.equals(shuffled.index)
    np.testing.assert_allclose(fit.predict_proba(x).sum(axis=1), 1)
    assert fit.predict(x.iloc[:0]).empty
    with pytest.raises(cx.InputError, match="lack 'x1'"):
        fit.predict(x.drop(columns="x1"))
    with pytest.raises(cx.InputError, match="unnamed columns"):
        fit.predict(x.to_numpy())


def test_an_incomplete_row_is_imputed_in_place_or_refused(train):
    x, y = simulated(0, 64)
    three = x[:3].assign(x1=[0.1, np.nan, 0.3])
    with pytest.raises(cx.InputError, match="'x1' has 1 missing values, first at position 1"):
        train(x, y).predict(three)
    imputing = train(x, y, pre_process="medianImpute")
    pd.testing.assert_frame_equal(
        imputing.predict_proba(three), imputing.predict_proba(three.fillna(x.x1.median()))
    )


def test_a_rare_level_finishes_and_an_unseen_one_is_refused(train, method):
    x, y = simulated(0, 64)
    x["site"] = pd.Categorical(["rare", *["a", "b", "b"] * 21], ["a", "b", "rare", "declared"])
    # As in R, these cannot take the dummy of a level without rows.
    if method in ("lda", "lda2", "qda"):
        with pytest.raises(cx.FitError, match=r"within (the classes|a class)"):
            train(x, y)
        return
    fit = train(x, y)
    assert fit.resample["Accuracy"].notna().all()
    with pytest.raises(cx.InputError, match=r"'declared', never seen.*'a', 'b', 'rare'"):
        fit.predict(x.assign(site="declared"))
