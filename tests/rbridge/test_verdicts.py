""" "R agrees" means that stock R gave these numbers for the user's own call."""

import os
import re
import subprocess
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import typer

import circumflex as cx
import rbridge
from circumflex.cli.status import finish
from circumflex.data import arithmetic
from circumflex.models.registry import METHODS
from circumflex.rcompat.departures import Departure
from rbridge import environment, methods, session
from rbridge.replay.findings import Findings
from rbridge.script import Code, Script, call, quoted
from tests.support import assert_digits, frame_from_r, simulated

CV = cx.TrainControl("cv", 3)
live = pytest.mark.live_r


def assert_stock_agrees(result, **options):
    report = rbridge.check(result, **options)
    assert (report.verdict, report.stock_agrees, report.patches) == ("R agrees", True, ()), report
    return report


def mixed(seed=0, n_rows=48):
    x, y = simulated(seed, n_rows, 2)
    rng = np.random.default_rng(seed)
    return x.assign(
        count=rng.poisson(4, n_rows),
        on=rng.random(n_rows) < 0.5,
        f=rng.choice(["b", "A", "c c"], n_rows),
        g=pd.Categorical(rng.choice(["z", "a"], n_rows), ["z", "a"]),
        grade=pd.Categorical(rng.choice(["lo", "mid", "hi"], n_rows), ["lo", "mid", "hi"], True),
        y=y.map({0: "no", 1: "yes"}),
    )


def rscript(*arguments, cwd):
    command = [environment.prefix() / "bin" / "Rscript", *arguments]
    return subprocess.check_output(command, text=True, cwd=cwd, env={"PATH": os.defpath})


def status_of(report):
    with pytest.raises(typer.Exit) as ended:
        finish(report)
    return ended.value.exit_code


@live
def test_a_logical_in_an_interaction_gets_a_slope_for_each_value():
    y = [2.1, 3.9, 6.2, 7.8, 10.1, 12, -0.9, -2.1, -3, -4.2, -4.9, -6.1]
    data = pd.DataFrame({"x": [*range(1, 7)] * 2, "on": [True] * 6 + [False] * 6, "y": y})
    fit = cx.train("y ~ on:x", data, "lm", control=cx.TrainControl("none"), seed=1)
    assert_digits(fit.predict(data.iloc[[5, 11]]), [11.99908, -6.08004], 5)
    assert_stock_agrees(fit)


@live
def test_logarithms_round_as_rs_and_numpys_would_be_caught(monkeypatch):
    data = frame_from_r("MASS::Pima.te").head(150)
    formula, grid = "type ~ log10(glu) + log10(bmi) + log10(age)", {"size": 3, "decay": 0}
    fit = cx.train(formula, data, "nnet", tune_grid=grid, control=CV, seed=1)
    assert_digits(fit.results["Accuracy"], [0.720590], 6)
    assert_stock_agrees(fit)
    monkeypatch.setitem(
        arithmetic.OPERATIONS["R"], ("log10", 1), lambda x: np.nextafter(np.log10(x), 0)
    )
    misread = cx.train(formula, data, "nnet", tune_grid=grid, control=CV, seed=1)
    assert rbridge.check(misread).first_difference == "model matrix"


@live
@pytest.mark.parametrize(
    "formula",
    ["y ~ (x0 + f + g)^2 - x0:f", "y ~ . - count", "factor(y) ~ grade + on / x1 + f %in% g - 1"],
)
def test_a_forest_sees_the_columns_in_rs_order(formula):
    assert_stock_agrees(cx.train(formula, mixed(), ntree=10, tune_length=1, control=CV, seed=1))


@live
def test_a_misread_formula_is_caught():
    fit = cx.train("y ~ x1 + x0", mixed(), "glm", control=CV, seed=1)
    misread = replace(fit.data, given=replace(fit.data.given, formula="y ~ x0 + x1"))
    report = rbridge.check(replace(fit, data=misread))
    assert (report.first_difference, status_of(report)) == ("model matrix", 1)


@live
def test_a_corrected_result_shows_stock_carets_figure(tmp_path):
    x, y = simulated(3, 60, 2)
    x += 200 * (np.arange(60)[:, None] % [7, 11] == 0) * np.linspace(0.1, 3, 60)[:, None]
    grid = {"laplace": 0, "usekernel": True, "adjust": 1}
    fit = cx.train(x, y, "naive_bayes", metric="logLoss", tune_grid=grid, control=CV, seed=1)
    report = rbridge.check(fit)
    assert (report.verdict, report.ok, report.stock_agrees) == (
        "R agrees once corrected",
        True,
        False,
    )
    assert report.patches == fit.departures
    assert status_of(report) == 0

    x.assign(y=y.map({1: "b", 0: "a"})).to_csv(tmp_path / "data.csv", index=False)
    stock = rscript(
        "-e",
        """suppressMessages(library(caret)); d <- read.csv("data.csv"); set.seed(1)
        grid <- data.frame(laplace = 0, usekernel = TRUE, adjust = 1)
        control <- trainControl("cv", 3, classProbs = TRUE, summaryFunction = mnLogLoss)
        fit <- suppressWarnings(train(d[1:2], factor(d$y, c("b", "a")), "naive_bayes",
          metric = "logLoss", tuneGrid = grid, trControl = control))
        cat(fit$results$logLoss)""",
        cwd=tmp_path,
    )
    ours = f"{fit.results['logLoss'][0]:.7g}"
    assert report.as_data()["stock_figures"] == [{"what": "logLoss", "ours": ours, "stock": stock}]
    assert f"logLoss: {ours} here; in stock R, {stock}." in str(report)
    wrong = rbridge.check(replace(fit, results=fit.results.assign(logLoss=float(stock) + 1)))
    assert (wrong.first_difference, wrong.stock_agrees) == ("metrics", False)


PATCHED = {
    "themis": lambda: cx.train(
        "y ~ x0 + x1",
        mixed().sort_values("y").head(36),
        "lda",
        control=replace(CV, sampling="smote"),
        seed=1,
    ),
    "gausspr was wrapped": lambda: cx.train(
        *simulated(0),
        "gaussprRadial",
        control=cx.TrainControl("LGOCV", 2, p=0.4),
        seed=1,
    ),
    "single level": lambda: cx.train(
        "y ~ x0 + k", mixed().assign(k="a"), "knn", control=CV, seed=1
    ),
    "given to gbm": lambda: cx.train(
        mixed(n_rows=72)[["x0", "on"]], mixed(n_rows=72).y, "gbm", tune_length=1, control=CV, seed=1
    ),
    "sbf was mended": lambda: cx.sbf(
        *simulated(0, 12), functions="lda", control=cx.SbfControl("LOOCV"), cutoff=0.5, seed=1
    ),
    "precision-recall": lambda: cx.train(*simulated(0), "glm", metric="AUC", control=CV, seed=1),
    "Rsquared is undefined": lambda: cx.train(
        "x0 ~ x1", mixed(n_rows=12), "lm", control=cx.TrainControl("cv", 5), seed=1
    ),
    "largest score of its dummies": lambda: cx.rfe(
        mixed()[["x0", "f", "g"]],
        mixed().y,
        [2],
        functions="lr",
        control=cx.RfeControl("cv", 3),
        seed=1,
    ),
}


@live
@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("words", PATCHED)
def test_whatever_stock_r_cannot_give_is_named(words):
    report = rbridge.check(PATCHED[words]())
    assert (report.verdict, report.stock_agrees) == ("R agrees once corrected", False), report
    (patch,) = report.patches
    assert words in patch
    assert all(part in " ".join(str(report).split()) for part in (patch, "here; in stock R,"))


@live
def test_a_departure_that_moves_nothing_leaves_stock_r_agreeing():
    fit = cx.train("y ~ x0 + x1", mixed(), "glm", control=CV, seed=1)
    assert_stock_agrees(replace(fit, departures=(Departure.PRECISION_RECALL,)))


@live
def test_steps_in_a_selection_are_listed_as_ours():
    x, y = simulated(0)
    x.iloc[[2, 9], [0, 1]] = np.nan
    control = cx.RfeControl("cv", 3)
    profile = cx.rfe(x, y, [2], functions="lr", pre_process="medianImpute", control=control, seed=1)
    report = rbridge.check(profile)
    assert report.ok, report
    assert "wrapped, to preprocess" in report.patches[0]


def test_a_check_that_compared_no_output_confirms_nothing():
    findings = Findings()
    findings.compare("resamples", "rows", [1], [1])
    findings.compare("choice", "k", [5], [5], confirms=False)
    findings.compare("predictions", "none at all", [], [])
    report = findings.report({})
    assert (report.ok, report.stock_agrees, status_of(report)) == (False, False, 3)
    assert str(report).startswith("Not confirmed")
    findings.compare("metrics", "results", [0.5], [0.5])
    assert findings.report({}).verdict == "R agrees"


def test_every_method_has_its_row():
    assert set(METHODS) == set(methods.METHODS) <= set(rbridge.TOLERANCES)


@live
def test_each_column_reaches_r_in_its_own_type():
    frame = pd.DataFrame(
        {
            "count": pd.array([3, None, 5], "Int64"),
            "large": [2**40, 1, 2],
            "on": pd.array([True, None, False], "boolean"),
            "text": ["b", None, "NA"],
            "level": pd.Categorical(["z", "a", None], ["z", "unused", "a"], ordered=True),
            "gap": [0.1, np.nan, 1],
        }
    )
    script = Script(data={"frame": frame})
    script.steps["same"] = """identical(input$frame, data.frame(
        count = c(3L, NA, 5L), large = c(2^40, 1, 2), on = c(TRUE, NA, FALSE),
        text = c("b", NA, "NA"), level = ordered(c("z", "a", NA), c("z", "unused", "a")),
        gap = c(0.1, NA, 1)))"""
    assert session.run(script).answer["same"] == 1


@live
@pytest.mark.parametrize(
    "text", ["y ~ nchar(x)", "y ~ base::log(x)", "y ~ pi", "y ~ (log)(x)", "y ~ 'x'", "x <- y"]
)
def test_r_refuses_what_a_formula_may_not_hold(text):
    script = Script()
    script.use("formula")
    script.step("formula", call("read_formula", quoted(text), Code("data.frame(x = 1, y = 1)")))
    with pytest.raises(rbridge.RError, match="A formula cannot hold"):
        session.run(script)


@live
@pytest.mark.parametrize("kind", ["train", "odd names", "rfe"])
def test_the_script_is_short_plain_and_gives_our_numbers(kind, tmp_path):
    data, names = mixed(), ["x0", "count"]
    if kind == "odd names":
        names = ["âge (years)", 'a "b" \\ #']
        data = data.rename(columns=dict(zip(["x0", "count"], names, strict=True)))
    if kind == "rfe":
        control = cx.RfeControl("cv", 3)
        result = cx.rfe(data[names], data.y, [1], functions="lr", control=control, seed=1)
    else:
        formula = "y ~ f + " + " * ".join(f"`{name}`" for name in names)
        result = cx.train(formula, data, "glm", weights=data.x1**2, control=CV, seed=1)
    path = rbridge.to_script(result, tmp_path / "with space")
    text = path.read_text()
    assert len(text.splitlines()) < 40
    assert "ge (years)" in text if kind == "odd names" else all(name in text for name in names)
    assert (path.parent / "helpers.R").exists() == (kind == "odd names")
    printed = [float(number) for number in re.findall(r"\d\.\d+", rscript(path, cwd=tmp_path))]
    assert np.isclose(printed, result.results["Accuracy"].iloc[-1], rtol=0, atol=1e-4).any()
