import dataclasses

import numpy as np
import pandas as pd
import pytest

import circumflex as cx
from circumflex.inference.scoring import AREA_UNDER_ROC
from circumflex.models.registry import methods_for
from circumflex.training.rules import choose
from tests.support import FEW_ROUNDS, assert_digits, first_of_each_class, simulated

PAIRS, FOLDS = cx.TrainControl("lpocv"), cx.TrainControl("cv", 4)


@pytest.mark.parametrize(
    ("control", "printed"),
    [
        (cx.TrainControl("cv", 3), [0.8258258258, 0.8408408408, 0.8378378378]),
        (cx.TrainControl("boot", 4), [0.7755063204, 0.7932865318, 0.8125466773]),
    ],
)
def test_knn_accuracies_that_r_printed(x6, control, printed):
    fit = cx.train(
        *x6, "knn", pre_process=["scale", "center"], control=control, event="Impaired", seed=42
    )
    assert_digits(fit.results["Accuracy"], printed, 10)


def test_leave_pair_out_and_pooled_areas_that_r_printed(ad):
    x, y = first_of_each_class(ad[["tau", "Ab_42"]], ad["Class"], {"Impaired": 8, "Control": 8})
    fit = cx.train(x, y, "glm", control=PAIRS, event="Impaired", seed=1)
    assert fit.pairs.auc == fit.results["ROC"][0] == 0.671875
    assert fit.pairs.matrix.shape == (8, 8)
    assert_digits([fit.pooled_roc.auc], [0.6357422], 7)
    one_out = cx.train(x, y, "glm", metric="ROC", control=cx.TrainControl("LOOCV"), seed=1)
    assert one_out.results.to_dict("records")[0]["ROC"] == 0.578125
    assert "ROCSD" not in one_out.results


def test_the_rules_choose_the_rows_that_r_chooses():
    table = pd.DataFrame({"ROC": [0.80, 0.84, 0.85, 0.85], "ROCSD": [0.05, 0.05, 0.04, 0.01]})
    assert [choose(table, AREA_UNDER_ROC, rule, 10) for rule in ("best", "oneSE", "tolerance")] == [
        2,
        1,
        1,
    ]


@pytest.mark.parametrize("method", methods_for("two-class"))
def test_one_and_two_workers_give_identical_results(method):
    x, y = simulated(1, n_rows=60)
    search = "grid" if method == "gbm" else "random"
    control = cx.TrainControl("lpocv", search=search, max_pairs=150)
    grid = FEW_ROUNDS if method == "xgbTree" else None
    one, two = (
        cx.train(x, y, method, control=control, tune_grid=grid, seed=3, n_jobs=n_jobs)
        for n_jobs in (1, 2)
    )
    pd.testing.assert_frame_equal(one.results, two.results, check_exact=True)
    for ours, theirs in zip(one.evaluation.predictions, two.evaluation.predictions, strict=True):
        np.testing.assert_array_equal(ours, theirs)


def test_without_a_seed_one_is_drawn_and_recorded():
    x, y = simulated(0)
    first = cx.train(x, y, "knn", control=FOLDS)
    pd.testing.assert_frame_equal(
        first.results, cx.train(x, y, "knn", control=FOLDS, seed=first.seed).results
    )


def test_results_are_frozen_and_show_names_as_text():
    x, y = simulated(0)
    fit = cx.train(x, y.map({0: "<b>", 1: "a"}), "knn", control=FOLDS, seed=1)
    assert "optimistic" in repr(fit)
    assert "&lt;b&gt;" in fit._repr_html_()
    assert "<b>" not in fit._repr_html_()
    with pytest.raises(dataclasses.FrozenInstanceError):
        fit.best_tune = {}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "svmradial"}, "Did you mean 'svmRadial'"),
        ({"metric": "roc"}, "Did you mean 'ROC'"),
        ({"metric": "RMSE"}, "Unknown metric 'RMSE'"),
        ({"pre_process": ["centre"]}, "Did you mean 'center'"),
        ({"ntrees": 10}, "Did you mean 'ntree'"),
        ({"tuneLength": 10}, "Did you mean 'tune_length'"),
        ({"method": "glm", "ntree": 10}, "Unknown option 'ntree'"),
        ({"tune_grid": {"mtri": [1]}}, "Did you mean 'mtry'"),
        ({"tune_grid": {"mtry": [0]}}, "a number above 0, not 0"),
        ({"method": "svmRadial", "tune_grid": {"C": [1]}}, "columns 'sigma', 'C'"),
        ({"as_in": "caret-7"}, "Did you mean 'caret-7.0'"),
        ({"control": cx.TrainControl("none"), "tune_length": 3}, "one candidate"),
        ({"control": cx.TrainControl(index=[[0, 1, 2]], index_out=[[2, 3]])}, "overlap"),
        ({"control": cx.TrainControl(index=[[1, 40]])}, "Subtract 1"),
    ],
)
def test_bad_options_are_refused_before_any_fit(options, message):
    with pytest.raises(cx.InputError, match=message):
        cx.train(*simulated(0), **options)


def test_held_out_rows_alone_train_on_their_complement():
    x, y = simulated(0)
    held_out = cx.create_folds(y.astype(str), 4, seed=1)
    training = [np.setdiff1d(np.arange(40), rows) for rows in held_out]
    controls = cx.TrainControl(index_out=held_out), cx.TrainControl(index=training)
    first, second = (cx.train(x, y, "knn", control=control, seed=1) for control in controls)
    pd.testing.assert_frame_equal(first.results, second.results)
    with pytest.warns(cx.CircumflexWarning, match="return_train=True"):
        cx.train(x, y, "knn", control=cx.TrainControl(index=held_out), seed=1)


def test_folds_that_lack_a_class_are_counted():
    x, _ = simulated(0, n_rows=20)
    with pytest.warns(cx.CircumflexWarning, match="7 of 10 held-out folds lack a class.*lpocv"):
        fit = cx.train(
            x, [1] * 3 + [0] * 17, "glm", metric="ROC", control=cx.TrainControl("cv"), seed=1
        )
    assert fit.resample["ROC"].isna().sum() == 7
    assert "lack a class" in repr(fit)


def test_when_every_fit_fails_one_error_says_how_many_why_and_where():
    x, y = simulated(0)
    with pytest.raises(
        cx.FitError, match=r"All 12 fits failed: no predictor varies.*Fold1 with \{'mtry': 2\}"
    ):
        cx.train(x * 0, y, "rf", control=FOLDS, seed=1)


def test_failed_fits_are_counted_and_leave_no_interval():
    x, y = simulated(0, n_rows=12)
    lone = pd.DataFrame({"lone": x.index == y.idxmax()})
    with pytest.warns(cx.CircumflexWarning, match="6 of 36 fits failed"):
        fit = cx.train(lone, y, "rf", control=PAIRS, ntree=5, seed=1)
    with pytest.raises(cx.UndefinedError, match="6 of 36 have no score"):
        fit.pairs.ci()


def test_a_constant_column_changes_nothing_unless_carets_bug_is_asked_for():
    x, y = simulated(0)
    options = {"method": "svmRadial", "metric": "ROC", "control": FOLDS, "seed": 1}
    clean = cx.train(x * 50, y, **options)
    fixed = cx.train(x.mul(50).assign(one=1), y, **options)
    stock = cx.train(x.mul(50).assign(one=1), y, as_in="caret-7.0", **options)
    pd.testing.assert_frame_equal(fixed.results, clean.results)
    assert (clean.departures, stock.departures) == ((), ())
    assert "constant" in fixed.departures[0]
    assert stock.best_tune["sigma"] < clean.best_tune["sigma"] / 1000


def test_too_many_pairs_are_refused_with_a_way_out():
    with pytest.raises(cx.InputError, match="repeatedcv"):
        cx.train(*simulated(0, n_rows=5000), "glm", control=PAIRS)
