"""The studies' methods under cv, boot and leave-pair-out, on three real data sets, in R."""

import numpy as np
import pandas as pd
import pytest

import circumflex as cx
from tests.support import assert_r_agrees, first_of_each_class

pytestmark = [
    pytest.mark.live_r,
    pytest.mark.filterwarnings("ignore::circumflex.CircumflexWarning"),
]
OF_THE_STUDIES = ["gaussprRadial", "glm", "glmnet", "knn", "naive_bayes", "rf", "rpart", "svmPoly"]
OF_THE_STUDIES += ["svmRadial"]
QUICK = {"rf": {"ntree": 60}}


STUDIES = ["factor and rare column", "separable", "heavy ties"]
SCHEMES = ["cv", "boot", "lpocv"]
# A Latin square: each method meets every study, scheme and seed once, and the methods share out
# the combinations.
CASES = [
    (STUDIES[i], method, SCHEMES[(i + turn) % 3], 1 + (i + turn // 3) % 3)
    for turn, method in enumerate(OF_THE_STUDIES)
    for i in range(3)
]


@pytest.fixture
def study(request, ad, sonar, asah):
    if request.param == "separable":
        return first_of_each_class(sonar.iloc[:, :36], sonar["Class"], {"M": 30, "R": 30})
    if request.param == "heavy ties":
        x = pd.DataFrame({"age": asah.age // 10, "wfns": asah.wfns, "s100b": asah.s100b.round(1)})
        return x, asah["outcome"]
    x = ad.loc[:119, ["tau", "Ab_42", "p_tau", "age", "male", "Genotype", "MMP10", "VEGF"]]
    return x.assign(rare=x.index == 1), ad.loc[:119, "Class"]


@pytest.mark.parametrize(("study", "method", "scheme", "seed"), CASES, indirect=["study"])
def test_method_agrees_with_caret(study, method, scheme, seed):
    x, y = study
    if scheme == "lpocv":
        x, y = first_of_each_class(x, y, dict(zip(y.unique(), [5 + seed, 8], strict=True)))
    fit = cx.train(
        *([f"{y.name} ~ .", x.join(y)] if seed == 2 else [x, y]),
        method,
        metric="ROC",
        control=cx.TrainControl(scheme, 5, search="grid" if seed == 1 else "random"),
        pre_process=["center", "scale"] if seed == 3 else None,
        tune_length=2 if method == "svmPoly" else 3,  # Its grid is the cube of this.
        event=y[seed],
        seed=seed,
        **QUICK.get(method, {}),
    )
    assert assert_r_agrees(fit).complete


@pytest.mark.parametrize("as_in", ["caret-7.0", "caret-6.0-80"])
@pytest.mark.parametrize("method", OF_THE_STUDIES)
def test_as_in_gives_stock_carets_numbers(ad, method, as_in):
    data = ad.loc[:79, ["tau", "Ab_42", "age", "Class"]].assign(rare=np.arange(80) == 1)
    control = cx.TrainControl("cv", 5)
    fit = cx.train(
        "Class ~ .", data, method, control=control, as_in=as_in, seed=4, **QUICK.get(method, {})
    )
    # R's rounding noise cannot be restored.
    assert [each.name for each in fit.departures] in ([], ["DENSITY_FLOOR"])
    assert bool(fit.departures) == (method == "naive_bayes")
    assert_r_agrees(fit)


@pytest.mark.parametrize("n_rows", [110, 111, 333])
@pytest.mark.parametrize("options", [{}, {"importance": True}, {"nodesize": 5}])
def test_forests_with_factors_and_inexact_class_weights(ad, n_rows, options):
    x = ad.loc[: n_rows - 1, ["tau", "male", "Genotype"]].assign(
        many=pd.Categorical(ad.VEGF[:n_rows].rank() % 14 // 1),
        graded=pd.qcut(ad.Ab_42[:n_rows], 4, labels=list("dcba")),
    )
    control = cx.TrainControl("cv", 3)
    assert_r_agrees(
        cx.train(
            x,
            ad.Class[:n_rows],
            "rf",
            metric="ROC",
            control=control,
            ntree=80,
            seed=n_rows,
            **options,
        )
    )


def test_svm_with_long_runs_of_shrinking(ad):
    grid = {"sigma": [0.001, 0.05, 0.5, 8], "C": [1000, 500, 100, 1]}
    control = cx.TrainControl("boot", 3)
    assert_r_agrees(
        cx.train(
            "Class ~ tau + Ab_42 + male",
            ad,
            "svmRadial",
            metric="ROC",
            tune_grid=grid,
            control=control,
            seed=1,
        )
    )


def test_knn_with_split_votes_and_near_ties():
    rng = np.random.default_rng(0)
    x = rng.integers(0, 3, (90, 2)) + rng.normal(size=(90, 2)) * 2e-5
    grid, control = {"k": [1, 2, 3, 4, 10, 200]}, cx.TrainControl("boot", 8)
    assert_r_agrees(
        cx.train(
            x, rng.integers(0, 2, 90), "knn", metric="ROC", tune_grid=grid, control=control, seed=1
        )
    )


def test_glm_with_aliased_columns_and_more_columns_than_rows(sonar):
    x, y = first_of_each_class(sonar.iloc[:, :36], sonar["Class"], {"M": 15, "R": 15})
    for columns in (x, x.iloc[:, :3].assign(total=x.V1 + x.V2, one=1.0, last=x.V9)):
        assert_r_agrees(
            cx.train(columns, y, "glm", metric="ROC", control=cx.TrainControl("cv", 5), seed=1)
        )


def test_diverging_glms_are_pointed_out_and_still_agree(sonar):
    x, y, control = sonar.iloc[:, :45], sonar["Class"], cx.TrainControl("boot", 100)
    with pytest.warns(cx.CircumflexWarning, match="fits diverged"):
        assert_r_agrees(cx.train(x, y, "glm", metric="ROC", control=control, seed=1))
    with pytest.warns(cx.CircumflexWarning, match="fits diverged"):
        assert_r_agrees(
            cx.rfe(x, y, [40], functions="lr", control=cx.RfeControl("boot", 40), seed=1)
        )
