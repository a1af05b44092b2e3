"""`fit.coefficients` against stock R's own fits to the unprocessed columns."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, softmax

import circumflex as cx
from tests.support import assert_close, assert_digits
from validation.datasets import frame_from_r

NONE = cx.TrainControl("none")
CARS = "transform(mtcars, cyl = factor(cyl), am = factor(am, labels = c('auto', 'manual')))"
AFFINE = [None, ["center", "scale"], ["range"], ["pca"]]
EVERY_COMPONENT = cx.TrainControl("none", pre_process_options={"pca_comp": 9})


def summary_in_r(model, limits):
    """The table of `summary`, and Wald's limits."""
    code = f"{{ m <- {model}; unname(data.frame(coef(summary(m)), {limits}(m))) }}"
    return frame_from_r(f"setNames({code}, letters[1:6])").to_numpy()


@pytest.fixture(scope="module")
def cars():
    return frame_from_r(CARS)


@pytest.mark.parametrize(
    ("method", "grid"),
    [("glm", None), ("multinom", {"decay": 0}), ("glmnet", {"alpha": 1, "lambda": 0})],
)
@pytest.mark.parametrize(("event", "sign"), [(1, 1), (0, -1)])
def test_two_by_two_table_gives_the_log_odds_of_the_event(method, grid, event, sign):
    data = pd.DataFrame({"x": [0, 0, 0, 0, 1, 1, 1, 1], "y": [0, 0, 0, 1, 0, 1, 1, 1], "z": 0.0})
    formula = "y ~ x + z" if method == "glmnet" else "y ~ x"
    fit = cx.train(formula, data, method, tune_grid=grid, event=event, control=NONE)
    table = fit.coefficients
    assert table.index.tolist()[:2] == ["(Intercept)", "x"]
    assert f"log odds of {event}" in str(table)
    decimals = 6 if method == "glm" else 1  # The others stop short of the optimum, as in R.
    expected = np.round([-1.098612, 2.197225], decimals).tolist()
    assert_digits(sign * table["estimate"][:2], expected, decimals)


@pytest.mark.live_r
@pytest.mark.parametrize("steps", AFFINE)
def test_glm_and_lm_equal_rs_summary_in_the_users_units(cars, steps):
    options = {"pre_process": steps, "control": EVERY_COMPONENT}
    fit = cx.train("mpg ~ wt + hp + cyl", cars, "lm", **options)
    assert fit.coefficients.index.tolist() == ["(Intercept)", "wt", "hp", "cyl6", "cyl8"]
    assert_close(fit.coefficients, summary_in_r(f"lm(mpg ~ wt + hp + cyl, {CARS})", "confint"))
    fit = cx.train(cars[["cyl", "mpg", "hp"]], cars["am"], "glm", event="manual", **options)
    theirs = summary_in_r(f"glm(am ~ cyl + mpg + hp, binomial, {CARS})", "confint.default")
    assert_close(fit.coefficients, theirs)


def simulated(seed, n_classes):
    rng = np.random.default_rng(seed)
    x = pd.DataFrame(rng.lognormal(0, 0.3, (60, 4)) * [1, 10, 100, 3], columns=list("abcd"))
    score = 3 * np.log(x["a"]) + rng.normal(size=60)
    return x, pd.qcut(score, n_classes, list("uvw")[:n_classes]).astype(str) if n_classes else score


@pytest.mark.parametrize("steps", [*AFFINE, ["corr", "zv", "center"]])
@pytest.mark.parametrize(
    ("method", "n_classes"),
    [(method, n) for method in ("glmnet", "lda", "multinom", "pls") for n in (2, 3)]
    + [("glm", 2), ("glmnet", 0), ("pls", 0), ("lm", 0)],
)
def test_the_coefficients_reproduce_the_predictions(method, n_classes, steps):
    x, y = simulated(n_classes, n_classes)
    x = x.assign(twin=x["b"] + x["a"] / 100, flat=1.0) if steps and "zv" in steps else x
    fit = cx.train(x, y, method, pre_process=steps, control=cx.TrainControl("cv", 2), seed=1)
    estimates, design = fit.coefficients["estimate"], x.assign(**{"(Intercept)": 1.0})
    if n_classes == 3:
        blocks = estimates.unstack(0).reindex(columns=list("uvw"), fill_value=0)
        assert_close(softmax(design[blocks.index] @ blocks, axis=1), fit.predict_proba(x))
    elif n_classes == 2:
        assert_close(expit(design[estimates.index] @ estimates), fit.predict_proba(x)[fit.event])
    else:
        assert_close(design[estimates.index] @ estimates, fit.predict(x))


def test_bent_columns_are_labelled_and_aliased_ones_are_missing():
    x, y = simulated(0, 0)
    x["d"] -= 5
    bent = cx.train(x, y, "lm", pre_process=["BoxCox", "scale"], control=NONE).coefficients
    assert bent.index.tolist()[1:] == ["BoxCox(a)", "BoxCox(b)", "BoxCox(c)", "d"]
    sphere = cx.train(x, y, "lm", pre_process="spatialSign", control=NONE).coefficients
    assert sphere.index[1] == "spatialSign(a)"
    aliased = cx.train(x.assign(e=x["a"] - x["b"]), y, "lm", control=NONE).coefficients
    assert aliased.isna().all(axis=1).tolist() == [False] * 5 + [True]


def test_errors_are_left_out_after_sampling_or_selection_and_saving_keeps_that(tmp_path):
    x, y = simulated(1, 2)
    control = cx.RfeControl("cv", 2)
    fits = {
        6: cx.train(x, y, "glm", control=NONE),
        1: cx.train(x, y, "glm", control=cx.TrainControl("none", sampling="up"), seed=1),
    }
    chosen = cx.rfe(x, y, [2], functions="lr", control=control, seed=1)
    for width, fit in [*fits.items(), (1, chosen)]:
        fit.save(tmp_path / "model.cxm")
        assert fit.coefficients.shape[1] == width
        assert cx.load(tmp_path / "model.cxm").coefficients.equals(fit.coefficients)


def test_a_method_that_is_not_linear_says_so():
    fit = cx.train(*simulated(1, 2), "qda", control=NONE)
    with pytest.raises(cx.UndefinedError, match=r"not a linear method.*'glmnet'"):
        _ = fit.coefficients
