"""`as_in` brings back caret's numbers for undefined BoxCox values and for numeric labels."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import circumflex as cx
from tests.support import assert_close
from validation.plain_r import in_r

pytestmark = [
    pytest.mark.live_r,
    pytest.mark.filterwarnings("ignore::circumflex.CircumflexWarning"),
]
RNG = np.random.default_rng(1)
U = RNG.permutation(np.exp(stats.norm.ppf((np.arange(48) + 0.5) / 48)))
X = pd.DataFrame({"u": U, "v": RNG.lognormal(size=48)})
VALUE = np.log(U) + RNG.normal(size=48)
HELD_OUT = [range(12), range(12, 24)]


def by_resample(x, method, is_regression, steps=None):
    """The first metric in two folds: ours by default, ours as in caret, and stock caret's."""
    y = VALUE if is_regression else np.where(VALUE > 0, "a", "b")
    control = cx.TrainControl("cv", index_out=HELD_OUT, class_probs=not is_regression)
    options = {"control": control, "pre_process": steps, "tune_length": 1, "seed": 1}
    fits = [cx.train(x, y, method, as_in=as_in, **options) for as_in in (None, "caret-7.0")]
    theirs = in_r(
        f"""x <- data.frame(u = input$u, v = input$v)
        if (length(input$f)) x$f <- factor(input$f)
        held_out <- list(A = 1:12, B = 13:24)
        control <- trainControl("cv", index = lapply(held_out, setdiff, x = 1:48),
                                classProbs = is.character(input$y))
        y <- if (is.character(input$y)) factor(input$y) else input$y
        set.seed(1)
        fit <- train(x, y, "{method}", preProcess = {f"'{steps}'" if steps else "NULL"},
                     tuneLength = 1, trControl = control)
        fit$resample[order(fit$resample$Resample), 1]""",
        y=y,
        **{name: np.asarray(column, float) for name, column in x.items()},
    )
    assert not fits[1].departures
    return fits[0].departures, fits[1].resample.iloc[:, 0], theirs


@pytest.mark.parametrize("value", [0, -1])
@pytest.mark.parametrize(
    ("method", "is_regression"),
    [("glm", False), ("lm", True), ("lda", False), ("knn", True), ("rpart", False)],
)
def test_a_value_outside_box_coxs_domain(method, is_regression, value):
    x = X.assign(u=X["u"].mask(X.index == 0, value))
    departures, ours, theirs = by_resample(x, method, is_regression, "BoxCox")
    assert [each.name for each in departures] == ["BOX_COX_FLOOR"]
    assert_close(ours, theirs)


@pytest.mark.parametrize("steps", [None, "scale"])
@pytest.mark.parametrize("method", ["glmnet", "knn"])
def test_labels_that_are_numbers(method, steps):
    x = X.assign(f=pd.Categorical(np.resize([1, 2, 10], 48)))
    departures, ours, theirs = by_resample(x, method, True, steps)
    assert [each.name for each in departures] == ["FACTORS_AS_DUMMIES"]
    np.testing.assert_allclose(ours, theirs, rtol=1e-11)
