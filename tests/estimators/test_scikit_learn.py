import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression, RidgeClassifier
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import circumflex as cx
import rbridge
from tests.support import assert_close, simulated

pytestmark = pytest.mark.filterwarnings("ignore")
FOLDS = cx.TrainControl("cv", 3)
FEW = {"ntree": 15}


@pytest.mark.parametrize(
    "estimator",
    [
        cx.TunedClassifier(control=FOLDS, options=FEW),
        cx.TunedClassifier("multinom", control=FOLDS),
        cx.TunedRegressor(control=FOLDS, options=FEW),
        cx.TunedRegressor("lm", pre_process="medianImpute"),
        cx.RfeSelector([1, 2], control=cx.RfeControl("cv", 2), options=FEW),
        cx.SbfSelector(control=cx.SbfControl("cv", 2), options=FEW),
    ],
    ids=lambda estimator: type(estimator).__name__,
)
def test_estimator_checks(estimator):
    results = check_estimator(estimator, on_fail=None)
    assert len(results) > 30
    assert [
        (each["check_name"], each["exception"]) for each in results if each["status"] == "failed"
    ] == []


def test_an_estimator_is_tuned_on_carets_folds():
    x, y = simulated(1, 60)
    ours = cx.train(
        x,
        y,
        LogisticRegression(),
        tune_grid={"C": [0.01, 1]},
        metric="ROC",
        pre_process=["center"],
        control=FOLDS,
        seed=3,
    )
    pipeline = make_pipeline(StandardScaler(with_std=False), LogisticRegression())
    search = GridSearchCV(
        pipeline,
        {"logisticregression__C": [0.01, 1]},
        scoring="roc_auc",
        cv=cx.CaretSplit(FOLDS, 3),
    )
    assert_close(ours.results["ROC"], search.fit(x, y).cv_results_["mean_test_score"])
    assert ours.best_tune["C"] == ours.final_model.C


def test_an_estimator_gives_what_our_own_method_does():
    x, _ = simulated(2)
    theirs, ours = (
        cx.train("x0 ~ .", x, method, weights=np.arange(40) + 1, control=FOLDS, seed=1)
        for method in (LinearRegression(), "lm")
    )
    assert_close(theirs.results["RMSE"], ours.results["RMSE"])


def test_random_estimators_follow_the_seed_whatever_the_workers():
    grid = {"max_features": ["sqrt", None], "max_depth": [2, None]}
    one, two = (
        cx.train(
            *simulated(3),
            ExtraTreesClassifier(5),
            tune_grid=grid,
            control=FOLDS,
            seed=1,
            n_jobs=n_jobs,
        )
        for n_jobs in (1, 2)
    )
    pd.testing.assert_frame_equal(one.results, two.results)
    assert set(one.results["max_features"].isna()) == {True, False}
    assert_close(
        cx.var_imp(one, scale=False).importance["Overall"], one.final_model.feature_importances_
    )


def test_what_an_estimator_cannot_do_is_said(tmp_path):
    x, y = simulated(4)
    with pytest.raises(cx.FitError, match=r"All 3 fits failed.*Fold1.*'C' parameter"):
        cx.train(x, y, LogisticRegression(), tune_grid={"C": [-1]}, control=FOLDS)
    with pytest.raises(cx.InputError, match="Did you mean 'max_iter'"):
        cx.train(x, y, LogisticRegression(), tune_grid={"maxiter": [5]})
    fit = cx.train(x, y, RidgeClassifier(), metric="ROC", control=FOLDS, seed=1)
    assert fit.results["ROC"][0] > 0.6
    for attempt in (
        lambda: fit.save(tmp_path / "m.cxm"),
        lambda: rbridge.check(fit),
        lambda: fit.predict_proba(x),
    ):
        with pytest.raises(cx.InputError, match=r"scikit-learn|no predict_proba"):
            attempt()


def test_leave_pair_out_as_a_splitter():
    x, y = simulated(5, 14)
    scores = cross_val_score(
        cx.TunedClassifier("lda", control=cx.TrainControl("none")),
        x,
        y,
        cv=cx.LeavePairOut(),
        scoring="roc_auc",
    )
    assert (
        scores.tolist()
        == cx.train(x, y, "lda", control=cx.TrainControl("lpocv")).pairs.matrix.ravel().tolist()
    )
    groups = np.arange(14) // 2
    for training, pair in cx.LeavePairOut(max_pairs=9).split(x, y, groups):
        assert not set(groups[training]) & set(groups[pair])


def test_a_pipeline_with_factors_selects_and_predicts_as_the_functions_do(ad):
    x, y, control = ad[["tau", "Genotype", "Ab_42", "VEGF"]], ad["Class"], cx.RfeControl("cv", 3)
    pipeline = make_pipeline(
        cx.RfeSelector([2, 3], control=control, options=FEW, random_state=1).set_output(
            transform="pandas"
        ),
        cx.TunedClassifier("glm", control=FOLDS, event="Impaired", random_state=1),
    ).fit(x, y)
    chosen = cx.rfe(x, y, [2, 3], control=control, seed=1, **FEW).opt_variables
    assert set(pipeline[0].get_feature_names_out()) == set(chosen)
    direct = cx.train(x[chosen], y, "glm", control=FOLDS, seed=1)
    assert_close(pipeline.predict_proba(x), direct.predict_proba(x)[["Control", "Impaired"]])


@pytest.mark.parametrize("labels", [[0, 1], ["a", "b"], [False, True]])
def test_an_estimator_sees_the_users_own_labels(labels):
    x, y = simulated(0)
    y, model = y.map(dict(enumerate(labels))), LogisticRegression(class_weight={labels[1]: 9})
    fit = cx.train(x, y, model, control=cx.TrainControl("none"), event=labels[1], seed=1)
    assert_close(fit.predict_proba(x).iloc[:, ::-1], model.fit(x, y).predict_proba(x))
    assert fit.predict(x).tolist() == model.predict(x).tolist()
