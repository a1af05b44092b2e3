import numpy as np
import pandas as pd
import pytest

import circumflex as cx
from circumflex.data.dataset import read_dataset
from circumflex.data.expressions import parse_sides
from circumflex.data.formula import parse_formula
from tests.support import assert_close, assert_digits, assert_r_agrees, frame_from_r
from validation import formulas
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
def test_random_formulas_give_rs_matrices_to_the_last_bit():
    assert formulas.differences(80, seed=1) == []


@pytest.mark.live_r
def test_the_corners_of_rs_grammar():
    corners = [
        "(a + f + g)^2 - a:f", "a * b - a", "b:a + a:b + a", "b - b + a:b", "a:b + a:f", ".^2",
        "(f + g)/a", "(a + b) %in% (f + g)", "a - (b - 1)", "a - 0", "1 * a + b", "-a + b",
        "(a + b)^2.5", "a:f + a:g - 1", "f:g + g:o - 1", "o + f + 0", "always + on - 1",
        "I(-a^2) + I(2^-a^2) + I(a^b^2) + I(-i^3) + I(a^i) + I(a/b * i) + I(a - -b)",
        "I(1e5 * a) + I(123456.789 * a) + I(.0001 * a) + I(a * 2L)",
        "factor(i^2) + b",
    ]  # fmt: skip
    frame, numbers = formulas.simulated_table(np.random.default_rng(0))
    texts = [f"y ~ {right}" for right in corners]
    theirs = formulas.matrices_in_r(texts, numbers)[:: len(formulas.KINDS)]
    for text, expected in zip(texts, theirs, strict=True):
        ours = formulas.our_matrix(text, frame, "train")
        pd.testing.assert_frame_equal(ours, expected, check_exact=True, obj=text)


@pytest.mark.live_r
def test_functions_and_constants_round_as_in_r():
    rng = np.random.default_rng(0)
    x, constants = rng.lognormal(size=5000), [f"{each:.9f}" for each in rng.random(8000)]
    calls = [f"{name}(x)" for name in ("log", "log10", "log2", "log1p", "exp", "sqrt")]
    calls += [f"I(x^{power})" for power in (2, 3, 4, 0.5, -1, -2, 1.7, "3L", "2L")]
    theirs, read_by_r = in_r(
        "list(model.matrix(as.formula(input$text), data.frame(x = input$x))[, -1],"
        "vapply(input$constants, str2lang, 0, USE.NAMES = FALSE))",
        text=f"~ {' + '.join(calls)}",
        x=x,
        constants=np.array(constants),
    )
    ours = read_dataset(f"y ~ {' + '.join(calls)}", pd.DataFrame({"x": x, "y": x})).predictors
    np.testing.assert_array_equal(ours.values.T, theirs)
    assert [parse_sides(f"~ {each}")[1] for each in constants] == list(read_by_r)


@pytest.mark.live_r
def test_polynomial_contrasts_of_many_levels():
    counts = [2, 3, 7, 12, 15, 16, 19, 22, 23, 24, 31, 39, 95]
    theirs = in_r("lapply(input$counts, contr.poly)", counts=np.array(counts, float))
    for count, expected in zip(counts, theirs, strict=True):
        table = pd.DataFrame({"o": pd.Categorical(range(count), ordered=True)})
        np.testing.assert_array_equal(cx.dummy_vars(table).predict(table), expected, str(count))


@pytest.mark.live_r
def test_a_network_on_logarithms_has_stock_carets_accuracy():
    pima, control = frame_from_r("MASS::Pima.te[1:150, ]"), cx.TrainControl("cv", 3)
    formula, grid = "type ~ log10(glu) + log10(bmi) + log10(age)", {"size": 3, "decay": 0}
    fit = cx.train(formula, pima, "nnet", tune_grid=grid, control=control, seed=1)
    assert_digits(fit.results["Accuracy"], [0.720590], 6)


@pytest.mark.live_r
@pytest.mark.parametrize(
    ("right", "method"), [("(a + f + g)^2 - a:f", "rf"), ("f + a - 1", "lm"), ("0 + g/a", "knn")]
)
def test_resampled_errors_are_stock_carets(right, method):
    frame = formulas.simulated_table(np.random.default_rng(1))[0][["y", "a", "f", "g"]]
    frame = frame.astype({"f": str, "g": str})
    theirs = in_r(
        "d <- data.frame(input$d); set.seed(1); suppressWarnings(train(as.formula(input$text), d,"
        "method = input$method, tuneLength = 2, trControl = trainControl('cv', 2)))$results$RMSE",
        d={name: np.array(cells.tolist()) for name, cells in frame.items()},
        text=f"y ~ {right}",
        method=method,
    )
    control = cx.TrainControl("cv", 2)
    fit = cx.train(f"y ~ {right}", frame, method, tune_length=2, control=control, seed=1)
    assert_close(fit.results["RMSE"], theirs)


def test_a_single_level_is_a_constant_but_no_part_of_an_interaction(frame):
    frame = frame.assign(site="only")
    assert read_dataset("y ~ site + h - 1", frame).predictors.names == ["site", "hleft", "hright"]
    with pytest.raises(cx.InputError, match="'site' has the single level 'only'"):
        read_dataset("y ~ site:a.b", frame)


def test_wide_formulas_are_read_or_refused_at_once():
    names = [f"x{i}" for i in range(5000)]
    assert parse_formula(f"y ~ {' + '.join(names)} - x0", ["y", *names]).columns == names[1:]
    with pytest.raises(cx.InputError, match="the limit is 30,000"):
        parse_formula("y ~ .^9", ["y", *names])
    with pytest.raises(cx.InputError, match="nests too deeply"):
        parse_formula(f"y ~ I({' + '.join(names)})", ["y", *names])


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("y ~ a.c", "Unknown column 'a.c'. Did you mean 'a.b'"),
        ("y ~ print(a.b)", "cannot compute"),
        ("y ~ y + g", "also among the predictors"),
        ("a.b + g", "outcome ~ predictors"),
        ("y ~ g +", "cannot be read"),
        ("y ~ I(a.b:a.b)", "cannot compute"),
        ("y ~ log(.)", "cannot compute"),
        ("y ~ log(a.b, 2)", "one argument"),
        ("y ~ a.b + 2", "inside I"),
        ("y ~ a.b^0.5", "inside I"),
        ("y ~ a.b + (1 | g)", r"'\|' is out of place"),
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
