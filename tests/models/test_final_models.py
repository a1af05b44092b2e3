"""Final models print and hold what R's do."""

import numpy as np
import pandas as pd
import pytest

import circumflex as cx
from circumflex.errors import UndefinedError
from circumflex.models.registry import methods_for
from tests.models.stock import from_caret

ONE_FIT = cx.TrainControl("none")
GRIDS = {
    "gaussprRadial": {"sigma": 0.3},
    "gbm": {"n.trees": 9, "interaction.depth": 2, "shrinkage": 0.1, "n.minobsinnode": 5},
    "glmnet": {"alpha": 0.5, "lambda": 0.05},
    "knn": {"k": 5},
    "multinom": {"decay": 0.1},
    "naive_bayes": {"laplace": 0, "usekernel": 0, "adjust": 1},
    "nnet": {"size": 2, "decay": 0.1},
    "pcr": {"ncomp": 2},
    "pls": {"ncomp": 2},
    "svmLinear": {"C": 1},
    "svmRadial": {"sigma": 0.3, "C": 5},
}
# The method, the outcome, and each part beside the R code that reads it from the final model `m`.
PARTS = [
    ("lm", "regression", {
        "sigma": "summary(m)$sigma", "r_squared": "summary(m)$r.squared",
        "adj_r_squared": "summary(m)$adj.r.squared", "fstatistic": "summary(m)$fstatistic",
    }),
    *(("glm", task, {
        "deviance": "m$deviance", "null_deviance": "m$null.deviance", "aic": "m$aic",
        "df_null": "m$df.null", "df_residual": "m$df.residual",
        "dispersion": "summary(m)$dispersion",
    }) for task in ("two-class", "regression")),
    ("glmStepAIC", "two-class", {"aic": "m$aic", "df_residual": "m$df.residual"}),
    ("lda", "multi-class", {
        "prior": "m$prior", "means": "t(m$means)", "svd": "m$svd", "scaling": "abs(t(m$scaling))",
    }),
    ("qda", "two-class", {"prior": "m$prior", "means": "t(m$means)", "ldet": "m$ldet"}),
    ("multinom", "multi-class", {"deviance": "m$deviance", "AIC": "m$AIC"}),
    ("nnet", "multi-class", {"wts": "m$wts", "value": "m$value", "n": "m$n"}),
    ("pls", "regression", {"Xvar": "m$Xvar", "Xtotvar": "m$Xtotvar"}),
    ("pcr", "regression", {"Xvar": "m$Xvar", "Xtotvar": "m$Xtotvar"}),
    ("glmnet", "two-class", {"df": "sum(coef(m, s = m$lambdaOpt)[-1] != 0)"}),
    ("naive_bayes", "two-class", {"prior": "m$prior"}),
    ("svmRadial", "multi-class", {"nSV": "m@nSV"}),
    ("svmLinear", "two-class", {"b": "m@b", "w": "colSums(m@coef[[1]] * m@xmatrix[[1]])"}),
    ("gbm", "two-class", {"rel_inf": "summary(m, plotit = FALSE)$rel.inf", "initF": "m$initF"}),
]  # fmt: skip


def simulated(task):
    random = np.random.default_rng(4)
    table = pd.DataFrame(random.normal(size=(60, 3)) * [1, 3, 20], columns=list("abc"))
    signal = table.a + table.b / 6 + random.normal(size=60)
    if task == "regression":
        return table.assign(y=signal)
    labels = list("uv" if task == "two-class" else "uvw")
    return table.assign(y=pd.qcut(signal, len(labels), labels=labels))


def fitted(method, task, **options):
    table = simulated(task)
    grid = {"tune_grid": GRIDS[method]} if method in GRIDS else {"tune_length": 1}
    x = table.drop(columns="y")
    return cx.train(x, table.y, method, control=ONE_FIT, seed=1, **grid, **options)


@pytest.mark.live_r
@pytest.mark.parametrize("task", ["two-class", "multi-class", "regression"])
def test_the_parts_are_those_of_r(task):
    weights = np.linspace(0.6, 3, 60)
    code, ours = [], []
    for method, parts in ((method, parts) for method, its, parts in PARTS if its == task):
        is_weighted = method in ("lm", "glm")
        model = fitted(method, task, weights=weights if is_weighted else None).final_model
        for name in parts:
            values = np.ravel(model[name])
            ours.extend((method, name, abs(v) if name == "scaling" else v) for v in values)
        grid = ", ".join(f"{name} = {value}" for name, value in GRIDS.get(method, {}).items())
        code.append(
            f"""{{ set.seed(1); capture.output(m <- train(x, y, "{method}",
            trControl = trainControl("none"),
            tuneGrid = {f"data.frame({grid})" if grid else "NULL"},
            weights = {"seq(0.6, 3, length.out = 60)" if is_weighted else "NULL"})$finalModel)
            as.numeric(c({", ".join(parts.values())})) }}"""
        )
    theirs = from_caret(simulated(task), f"c({', '.join(code)})")
    for (method, name, value), expected in zip(ours, theirs, strict=True):
        assert value == pytest.approx(expected, rel=1e-7, abs=1e-9), (method, name)


def test_lm_is_summarised_in_the_words_of_r():
    """The text is R's, for lm(dist ~ speed) on the first ten rows of its table cars."""
    cars = {
        "speed": [4, 4, 7, 7, 8, 9, 10, 10, 10, 11],
        "dist": [2, 10, 4, 22, 16, 10, 18, 26, 34, 17],
    }
    text = repr(cx.train("dist ~ speed", cars, "lm", control=ONE_FIT).final_model.summary())
    assert text.split()[2:] == R_SUMMARY.split()


R_SUMMARY = """
Residuals:
   Min     1Q Median     3Q    Max
-9.346 -5.842 -1.454  4.823 12.993

Coefficients:
            Estimate Std. Error t value Pr(>|t|)
(Intercept)   -4.529      8.916  -0.508   0.6252
speed          2.554      1.069   2.389   0.0439 *
---
Signif. codes:  0 '***' 0.001 '**' 0.01 '*' 0.05 '.' 0.1 ' ' 1

Residual standard error: 7.998 on 8 degrees of freedom
Multiple R-squared:  0.4164, Adjusted R-squared:  0.3435
F-statistic: 5.709 on 1 and 8 DF,  p-value: 0.04391
"""


def test_glm_names_the_class_of_its_log_odds():
    model = fitted("glm", "two-class", event="v").final_model
    assert "log odds of 'v'" in repr(model)
    assert "log odds of 'v'" in repr(model.summary())


def test_stepwise_selection_leaves_out_errors_and_dropped_terms():
    fit = fitted("glmStepAIC", "regression")
    assert fit.coefficients.columns.tolist() == ["estimate"]
    assert fit.coefficients.estimate["c"] == 0
    assert fit.final_model.coefficients.index.tolist() == ["(Intercept)", "a", "b"]


def test_the_coefficients_of_svm_linear_give_its_predictions():
    x = simulated("regression").drop(columns="y")
    design = np.column_stack([np.ones(60), x])
    fit = fitted("svmLinear", "regression")
    assert design @ fit.coefficients.estimate == pytest.approx(fit.predict(x).to_numpy())
    fit = fitted("svmLinear", "two-class")
    shares = fit.predict_proba(x).to_numpy()
    assert design @ fit.coefficients.estimate == pytest.approx(np.log(shares[:, 0] / shares[:, 1]))
    with pytest.raises(UndefinedError, match="each pair"):
        _ = fitted("svmLinear", "multi-class").coefficients


@pytest.mark.parametrize("task", ["two-class", "multi-class", "regression"])
def test_a_saved_model_prints_as_before(task, tmp_path):
    for method in sorted({*GRIDS, "glm", "glmStepAIC", "lda", "lm", "qda"} & {*methods_for(task)}):
        fit = fitted(
            method, task, **({"linout": True} if (method, task) == ("nnet", "regression") else {})
        )
        fit.save(tmp_path / "model.cfx")
        loaded = cx.load(tmp_path / "model.cfx").final_model
        assert "with the parts" not in repr(loaded)
        assert repr(loaded.summary()) == repr(fit.final_model.summary())
