"""poly() in formulas."""

import numpy as np
import pandas as pd
import pytest

import circumflex as cx
import rbridge
from circumflex.data.dataset import read_dataset
from circumflex.errors import InputError
from tests.models.stock import from_caret

RANDOM = np.random.default_rng(2)
TABLE = pd.DataFrame(
    {
        "a": RANDOM.normal(50, 9, 40).round(),
        "b": RANDOM.gamma(2, size=40),
        "f": RANDOM.choice(list("uvw"), 40),
        "y": RANDOM.normal(size=40),
    }
)
FORMULAS = [
    "y ~ poly(a, 4) + b",
    "y ~ poly(a, 2) * f + poly(b, 1)",
    "y ~ f:poly(log(b), degree = 2) + poly(a, 3, raw = TRUE)",
    "y ~ poly(a, 2):poly(b, 2, raw = F) - 1",
]


@pytest.mark.live_r
def test_training_rows_and_new_rows_get_the_values_of_r_to_the_last_bit():
    ours, code = [], []
    for formula in FORMULAS:
        data = read_dataset(formula, TABLE[:30])
        new = data.schema.read(TABLE[30:], data.predictors.names)[0]
        ours += [*data.predictors.values.ravel(), *new.values.ravel()]
        code.append(f"both({formula})")
    theirs = from_caret(
        TABLE,
        f"""d <- cbind(x, y)
        columns <- function(m) m[, attr(m, "assign") > 0]
        both <- function(formula) {{
          frame <- model.frame(formula, d[1:30, ])
          new <- model.frame(terms(frame), d[31:40, ])
          c(columns(model.matrix(terms(frame), frame)), columns(model.matrix(terms(frame), new)))
        }}
        c({", ".join(code)})""",
    )
    np.testing.assert_array_equal(ours, theirs)


def test_a_saved_model_keeps_the_training_polynomials(tmp_path):
    fit = cx.train(FORMULAS[0], TABLE, "lm", control=cx.TrainControl("none"))
    assert fit.coefficients.index[1:3].tolist() == ["poly(a, 4)1", "poly(a, 4)2"]
    fit.save(tmp_path / "model.cfx")
    alone = cx.load(tmp_path / "model.cfx").predict(TABLE[:1])
    assert alone[0] == pytest.approx(fit.predict(TABLE)[0], rel=1e-12)


@pytest.mark.live_r
@pytest.mark.parametrize("formula", FORMULAS[2:])
def test_the_check_agrees(formula):
    fit = cx.train(formula, TABLE, "knn", control=cx.TrainControl("cv", 3), seed=1)
    assert rbridge.check(fit).stock_agrees
    assert rbridge.check(cx.var_imp(fit)).ok


@pytest.mark.parametrize(
    ("right", "words"),
    [
        ("poly(a, b)", "one variable"),
        ("poly(a, 0)", "degree from 1"),
        ("poly(a, 2, raw = True)", "raw = TRUE"),
        ("poly(a, 2, simple = TRUE)", "one variable"),
        ("poly(a - a, 2)", "1 distinct"),
        ("poly(log(-b), 2)", "missing or infinite"),
        ("log(poly(a, 2))", "of its own"),
    ],
)
def test_a_wrong_call_is_refused(right, words):
    with pytest.raises(InputError, match=words):
        read_dataset(f"y ~ {right}", TABLE)
