import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import circumflex as cx
from circumflex.rcompat.departures import Departure
from tests.support import assert_close, assert_digits, assert_r_agrees
from validation import datasets
from validation.plain_r import in_r

P = pd.DataFrame({"a": [1, 2, 4, 8, 16, None], "b": [3, 1, 4, 1, 5, 9], "c": [-2, 0, 1, 3, 10, 2]})


def test_known_answers_of_caret(ad):
    new = pd.DataFrame({"c": [4], "b": [0], "a": [31]})
    assert cx.pre_process(P, "range").predict(new).iloc[0].to_dict() == {
        "c": 0.5,
        "b": -0.125,
        "a": 2,
    }
    assert_digits(cx.pre_process(P, "knnImpute", k=2).predict(P).a[5], -0.6066388981, 10)
    assert cx.pre_process(P, "BoxCox").lambdas.round(1).to_dict() == {"a": 0, "b": 0.2}
    assert_digits(
        cx.pre_process(P, "YeoJohnson").lambdas, [-0.18811004, -0.02056995, 0.56856588], 8
    )
    assert cx.pre_process(ad.drop(columns="Class"), "pca").rotation.shape == (129, 74)


@pytest.mark.live_r
@pytest.mark.parametrize("name", ["airquality", "Pima", "birthwt"])
@pytest.mark.parametrize(
    "steps",
    [
        ["range", "knnImpute"],
        ["nzv", "corr", "BoxCox", "center"],
        ["YeoJohnson", "medianImpute", "pca"],
        ["knnImpute", "spatialSign"],
        ["medianImpute", "pca", "spatialSign"],
    ],
    ids="+".join,
)
def test_steps_agree_with_caret(name, steps):
    assert_r_agrees(cx.pre_process(datasets.load(name)[0], steps, cutoff=0.4, k=3, thresh=0.8))


@pytest.mark.live_r
@pytest.mark.parametrize("seed", range(4))
def test_neighbours_that_tie_are_those_of_rann(seed):
    rng = np.random.default_rng(seed)
    x = pd.DataFrame(rng.integers(0, 4, (80, 1 + seed))).assign(z=rng.normal(size=80))
    x.loc[:19, "z"] = np.nan
    assert_r_agrees(cx.pre_process(x, "knnImpute"))


@given(st.integers(0, 1000))
def test_a_row_is_changed_alike_whatever_rows_come_with_it(seed):
    rng = np.random.default_rng(seed)
    x = pd.DataFrame(rng.lognormal(size=(30, 4))).mask(rng.random((30, 4)) < 0.04).fillna({0: 1})
    steps = cx.pre_process(x[:20], ["YeoJohnson", "knnImpute", "pca"])
    pd.testing.assert_frame_equal(steps.predict(x[25:26]), steps.predict(x)[25:26])


def test_factors_and_new_columns_pass_through(ad):
    changed = cx.pre_process(ad[["tau", "Genotype", "age"]]).predict(
        ad[["Class", "age", "Genotype", "tau"]]
    )
    assert list(changed.columns) == ["Class", "age", "Genotype", "tau"]
    pd.testing.assert_frame_equal(changed[["Class", "Genotype"]], ad[["Class", "Genotype"]])


@pytest.mark.parametrize(
    ("attempt", "words"),
    [
        (lambda: cx.pre_process(P, ["range", "scale"]), "exclude each other"),
        (lambda: cx.pre_process(P, "pca", tresh=0.9), "Did you mean 'thresh'"),
        (lambda: cx.pre_process(P.assign(d=1), "pca"), "Add 'zv'"),
        (lambda: cx.pre_process(P, "BoxCox").predict(P.assign(a=-1)), "'a' has -1 at position 0"),
        (lambda: cx.pre_process(P).predict(P[["a", "b"]]), "lack 'c'"),
        (lambda: cx.find_correlation(P), "correlation matrix"),
        (lambda: cx.find_correlation(P.assign(d=1).corr()), "'d' has missing"),
    ],
)
def test_refusals(attempt, words):
    with pytest.raises(cx.InputError, match=words):
        attempt()


@pytest.mark.live_r
def test_box_cox_of_a_held_out_zero_and_yeo_johnson_under_a_formula():
    x, y = datasets.load("aSAH")
    x, control = x.assign(ndka=x.ndka.mask(x.index == 3, 0)), cx.TrainControl("cv", 4)
    fit = cx.train(x, y, "glm", metric="ROC", pre_process="BoxCox", control=control, seed=1)
    assert fit.departures == (Departure.BOX_COX_FLOOR,)
    assert_r_agrees(fit)
    right, stock, plain = (
        cx.train("outcome ~ .", x.join(y), "glm", metric="ROC", control=control, seed=1, **more)
        for more in (
            {"pre_process": "YeoJohnson"},
            {"pre_process": "YeoJohnson", "as_in": "caret-7.0"},
            {},
        )
    )
    assert right.departures == (Departure.YEO_JOHNSON,)
    assert stock.results.equals(plain.results)
    assert not right.results.equals(plain.results)


@pytest.mark.live_r
@pytest.mark.parametrize("exact", [True, False])
@pytest.mark.parametrize("cutoff", [0.5, 0.7])
def test_find_correlation(ad, exact, cutoff):
    matrix = ad.select_dtypes("number").corr()
    theirs = in_r(
        "findCorrelation(input$m, input$cutoff, exact = input$exact)",
        m=matrix.to_numpy(),
        cutoff=cutoff,
        exact=exact,
    )
    assert cx.find_correlation(matrix, cutoff, exact=exact) == (theirs - 1).tolist()


@pytest.mark.live_r
def test_near_zero_var_and_dummy_vars():
    x = datasets.load("Cars93")[0].assign(rare=[1, 2] + [0] * 91, flat=3.0)
    in_r_too = (
        f"transform({datasets.SOURCES['Cars93'][2]}[-1], rare = c(1, 2, rep(0, 91)), flat = 3)"
    )
    assert_close(
        cx.near_zero_var(x, save_metrics=True),
        in_r(f"data.matrix(nearZeroVar({in_r_too}, saveMetrics = TRUE))"),
    )
    assert cx.near_zero_var(x, names=True) == ["rare", "flat"]
    for formula in ("~ .", "Price ~ Origin * RPM + Type:Origin"):
        for full_rank in (False, True):
            names, values = in_r(
                f"x <- {in_r_too}; m <- predict(dummyVars({formula}, x, fullRank = input$full), "
                "x); list(colnames(m), m)",
                full=full_rank,
            )
            ours = cx.dummy_vars(formula, x, full_rank=full_rank).predict(x)
            assert_close(ours, values)
            assert formula != "~ ." or list(ours.columns) == names


@pytest.mark.live_r
@pytest.mark.parametrize("seed", range(3))
def test_find_linear_combos(seed):
    rng = np.random.default_rng(seed)
    base = rng.normal(size=(12, 4))
    x = np.column_stack([base, base @ rng.integers(0, 2, (4, 3)) + base[:, :1]])[
        :, rng.permutation(7)
    ]
    theirs, ours = in_r("findLinearCombos(input$x)", x=x), cx.find_linear_combos(x)
    assert ours.remove == (theirs["remove"] - 1).tolist()
    assert ours.linear_combos == [(each - 1).tolist() for each in theirs["linearCombos"]]


def test_imputation_names_a_row_or_a_column_without_any_value():
    x = pd.DataFrame({"a": [np.nan, *range(9)], "b": [np.nan, *range(9, 0, -1)]})
    with pytest.raises(cx.InputError, match="row at position 0"):
        cx.pre_process(x, "knnImpute").predict(x)
    with pytest.warns(cx.CircumflexWarning, match="no value in 'csf'"):
        cx.pre_process(x.assign(csf=np.nan), "medianImpute")
