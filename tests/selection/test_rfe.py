import numpy as np
import pandas as pd
import pytest

import circumflex as cx
from tests.support import assert_digits, assert_r_agrees, simulated

THREE_FOLDS = cx.RfeControl("cv", 3)


def test_logistic_rfe_of_iris_as_r_printed(iris):
    two = iris[50:]
    profile = cx.rfe(
        two.iloc[:, :4],
        two["Species"],
        [1, 2, 3],
        functions="lr",
        control=cx.RfeControl("cv", 5),
        seed=42,
    )
    assert_digits(profile.results["Accuracy"], [0.83, 0.94, 0.94, 0.97], 10)
    assert profile.opt_variables == ["Petal.Width", "Petal.Length", "Sepal.Width", "Sepal.Length"]


@pytest.mark.parametrize(
    ("as_in", "printed"),
    [
        ("caret-6.0-80", [0.7960010, 0.8228131, 0.8199724]),
        (None, [0.8407243, 0.8228950, 0.8348802]),
    ],
)
def test_forest_rfe_as_each_release_printed(x6, as_in, printed):
    stream = cx.RStream(42, "Rounding")
    profile = cx.rfe(
        *x6, [2, 4], control=THREE_FOLDS, ntree=50, event="Impaired", seed=stream, as_in=as_in
    )
    assert_digits(profile.results["Accuracy"], printed, 7)


@pytest.mark.live_r
@pytest.mark.parametrize("seed", [1, 2, 3])
@pytest.mark.parametrize("functions", ["rf", "lr"])
@pytest.mark.parametrize(
    ("control", "metric"),
    [
        (cx.RfeControl("cv", 5), None),
        (cx.RfeControl("boot", 4), "ROC"),
        (cx.RfeControl("repeatedcv", 2, 2, rerank=True), "Kappa"),
    ],
)
def test_rfe_selects_what_caret_selects(ad, functions, control, metric, seed):
    data = ad.sample(120, random_state=seed)
    x = data.iloc[:, 10 * seed : 10 * seed + 8].join(data[["tau", "Genotype", "male"][:seed]])
    options = {"ntree": 60} if functions == "rf" else {}
    profile = cx.rfe(
        x,
        data.Class,
        [1, 2, 4, 6],
        functions=functions,
        control=control,
        metric=metric,
        seed=seed,
        **options,
    )
    assert assert_r_agrees(profile).complete


@pytest.mark.live_r
@pytest.mark.parametrize("method", ["LOOCV", "lpocv"])
def test_rfe_with_formula_dummies_and_exhaustive_schemes(ad, method):
    control = cx.RfeControl(method)
    assert_r_agrees(
        cx.rfe(
            "Class ~ tau + Genotype",
            ad[:22],
            [3, 4],
            control=control,
            ntree=20,
            seed=1,
            as_in="caret-6.0-80",
        )
    )


@pytest.mark.live_r
def test_logistic_rfe_keeps_the_users_own_names_for_text_and_aliased_columns(ad):
    x = (
        ad[["p_tau", "Genotype", "Ab_42"]]
        .rename(columns={"p_tau": "p-tau 181"})
        .assign(copy=ad.Ab_42)
    )
    profile = cx.rfe(x, ad.Class, [3], functions="lr", control=THREE_FOLDS, seed=1)
    assert set(profile.opt_variables) == {"p-tau 181", "Genotype", "Ab_42"}
    assert "largest score" in profile.departures[-1]
    assert len(profile.predict(x[profile.opt_variables])) == len(x)
    assert_r_agrees(profile)


def test_rfe_refuses_missing_values_and_misspelt_functions():
    x, y = simulated(0)
    with pytest.raises(cx.InputError, match="'x2' has 1 missing"):
        cx.rfe(x.assign(x2=x.x2.shift()), y)
    with pytest.raises(cx.InputError, match="Did you mean 'rf'"):
        cx.rfe(x, y, functions="RF")


def test_select_fits_the_final_model_to_what_rfe_picks_from_that_seed():
    x, y = simulated(0, n_columns=10, effect=3)
    select = cx.Rfe([1, 2], control=THREE_FOLDS, options={"ntree": 50})
    one, two = (
        cx.train(x, y, "knn", select=select, control=cx.TrainControl("cv", 4), seed=9, n_jobs=n)
        for n in (1, 2)
    )
    chosen = cx.rfe(x, y, [1, 2], control=THREE_FOLDS, ntree=50, seed=9).opt_variables
    assert one.selection.opt_variables == chosen
    assert one.predict(x[chosen]).equals(one.predict(x))
    pd.testing.assert_frame_equal(one.results, two.results, check_exact=True)


def test_selection_inside_the_resampling_finds_nothing_in_noise():
    select = cx.Rfe([5], control=THREE_FOLDS, options={"ntree": 150})
    folds = cx.TrainControl("cv", 5)
    inside, before = [], []
    for seed in range(12):
        x, y = simulated(seed, n_columns=200, effect=0)
        options = {
            "method": "knn",
            "metric": "ROC",
            "tune_length": 1,
            "control": folds,
            "seed": seed,
        }
        fit = cx.train(x, y, select=select, **options)
        inside.append(fit.results["ROC"][0])
        before.append(cx.train(x[fit.selection.opt_variables[:5]], y, **options).results["ROC"][0])
    assert abs(np.mean(inside) - 0.5) < 0.08  # Three standard errors of a mean of 12.
    assert np.mean(before) > 0.65


@pytest.mark.live_r
@pytest.mark.parametrize(
    ("method", "functions"), [("svmRadial", "rf"), ("glm", "lr"), ("rf", "lr")]
)
def test_r_redoes_the_selection_in_each_resample(ad, method, functions):
    x, y = ad.loc[:69, ["tau", "Ab_42", "age", "VEGF", "MMP10", "Genotype"]], ad.Class[:70]
    select = cx.Rfe(
        [2, 3], functions, THREE_FOLDS, options={"ntree": 30} if functions == "rf" else {}
    )
    fit = cx.train(
        x, y, method, metric="ROC", select=select, control=cx.TrainControl("cv", 3), seed=1
    )
    assert assert_r_agrees(fit).complete
    assert not assert_r_agrees(fit, max_fits=15).complete
