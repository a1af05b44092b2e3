import numpy as np
import pandas as pd
import pytest

import circumflex as cx
from circumflex.data.dataset import read_dataset
from tests.support import assert_close, assert_r_agrees
from validation.plain_r import in_r


@pytest.fixture
def frame():
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "y": ["no", "yes"] * 15,
            "a.b": rng.uniform(1, 2, 30),
            "p-tau 181": rng.uniform(1, 2, 30),
            "g": rng.choice(["u", "V", "w"], 30),
            "h": rng.choice(["left", "right"], 30),
            "o": pd.Categorical(rng.integers(0, 5, 30), ordered=True),
        }
    )


@pytest.mark.live_r
@pytest.mark.parametrize(
    "formula",
    [
        "y ~ .",
        "y ~ . - g",
        "y ~ .^2",
        "y ~ g * h * a.b",
        "y ~ h:g + a.b",
        "y ~ g + g:a.b + o",
        "y ~ log(`p-tau 181`) + I((a.b * 2)^2 - 1) + sqrt(a.b):h",
    ],
)
def test_the_design_matrix_is_rs(frame, formula):
    theirs = in_r(
        "d <- data.frame(input$d, check.names = FALSE, stringsAsFactors = TRUE);"
        "d$o <- ordered(d$o);"
        "m <- model.matrix(as.formula(input$formula), d)[, -1]; list(m, colnames(m))",
        d={name: np.array(cells.tolist()) for name, cells in frame.astype({"o": float}).items()},
        formula=formula,
    )
    ours = read_dataset(formula, frame).predictors
    assert_close(ours.values.T, theirs[0], "exact")
    assert ours.names == [name.replace("`", "") for name in theirs[1]]


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("y ~ a.c", "Unknown column 'a.c'. Did you mean 'a.b'"),
        ("y ~ print(a.b)", "cannot compute"),
        ("y ~ y + g", "also among the predictors"),
        ("a.b + g", "outcome ~ predictors"),
        ("y ~ g +", "cannot be read"),
        ("y ~ 1", "nothing to fit"),
    ],
)
def test_a_bad_formula_is_refused(frame, formula, message):
    with pytest.raises(cx.InputError, match=message):
        read_dataset(formula, frame)


@pytest.mark.live_r
def test_a_transformed_outcome_and_an_expanded_grid_are_rs(ad):
    grid = cx.expand_grid(alpha=[0, 1], lambda_=[0.1, 0.01, 0.001])
    assert_close(grid, in_r("as.matrix(expand.grid(c(0, 1), c(0.1, 0.01, 0.001)))"))
    fit = cx.train("log(tau) ~ age + Ab_42", ad, "glmnet", tune_grid=grid, seed=1)
    assert_close(fit.outcome.numbers, np.log(ad["tau"]))
    assert_r_agrees(fit)
