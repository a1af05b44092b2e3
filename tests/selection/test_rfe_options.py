"""rfe's seed lists, its tolerance, and functions of the user's own, against stock R."""

import numpy as np
import pandas as pd
import pytest

import circumflex as cx
import rbridge
from tests.support import assert_close, assert_r_agrees, simulated
from validation.plain_r import in_r


def rows(seed):
    x, y = simulated(seed, n_rows=50, n_columns=5)
    return x, pd.Series(pd.Categorical(y.map({0: "a", 1: "b"})))


def assert_is_stock(profile, x, y, seed, call):
    expected = in_r(
        f"""x <- input$x; y <- input$y; set.seed({seed}); profile <- {call}
        list(results = as.matrix(profile$results), kept = profile$optVariables,
             next. = runif(1))""",
        x=x,
        y=y,
    )
    assert_close(profile.results, expected["results"])
    assert profile.opt_variables == expected["kept"]
    assert_close(profile.model.stream.resume().runif(1), expected["next."])


@pytest.mark.live_r
@pytest.mark.parametrize("seed", [1, 2])
def test_each_size_starts_from_its_listed_seed(seed):
    x, y = rows(seed)
    control = cx.RfeControl("cv", 2, seeds=[[11, 12, 13], [21, 22, 23, 24], 5])
    profile = cx.rfe(x, y, [3, 2], control=control, ntree=7, seed=seed)
    call = """rfe(x, y, c(3, 2), ntree = 7, rfeControl = rfeControl(rfFuncs, method = "cv",
        number = 2, seeds = list(11:13, 21:24, 5)))"""
    assert_is_stock(profile, x, y, seed, call)
    assert_r_agrees(profile)


@pytest.mark.live_r
@pytest.mark.parametrize("kind", ["two classes", "three classes", "values"])
def test_bagged_trees_rank_as_in_caret_with_ties(kind):
    x, y = rows(6)
    if kind != "two classes":
        y = x["x0"] + x["x3"]
    if kind == "three classes":
        y = pd.qcut(y, 3, labels=["a", "b", "c"]).cat.as_unordered()
    x = x.assign(z=1.0, B=1.0, a=x["x0"], site=pd.Categorical(np.resize(list("uvw"), 50)))
    control = cx.RfeControl("cv", 2, rerank=kind == "values")
    profile = cx.rfe(x, y, [1, 3, 8], functions="treebag", control=control, nbagg=4, seed=3)
    call = f"""rfe(x, y, c(1, 3, 8), nbagg = 4, rfeControl = rfeControl(treebagFuncs, method = "cv",
        number = 2, rerank = {str(control.rerank).upper()}))"""
    assert_is_stock(profile, x, y, 3, call)
    assert_r_agrees(profile)


@pytest.mark.live_r
def test_a_filter_takes_bagged_trees_too():
    control = cx.SbfControl("cv", 2)
    assert_r_agrees(cx.sbf(*rows(1), functions="treebag", control=control, nbagg=4, seed=1))


def test_too_few_seeds_are_refused():
    with pytest.raises(cx.InputError, match="3 seeds for each of the 2 resamples"):
        cx.rfe(*rows(1), [3, 2], control=cx.RfeControl("cv", 2, seeds=[[1, 2], [3, 4], 5]))


@pytest.mark.live_r
def test_a_tolerance_keeps_fewer_variables():
    x, _ = rows(3)
    y = x @ [3, 2, 0.5, 0.4, 0.3] + np.random.default_rng(0).normal(size=50)
    control = cx.RfeControl("cv", 2, select_size="tolerance", tol=40)
    profile = cx.rfe(x, y, [1, 2, 3], functions="lm", control=control, seed=1)
    call = """{
        functions <- lmFuncs
        functions$selectSize <- function(...) pickSizeTolerance(..., tol = 40)
        rfe(x, y, 1:3, rfeControl = rfeControl(functions, method = "cv", number = 2))
    }"""
    assert_is_stock(profile, x, y, 1, call)
    assert profile.opt_size < cx.pick_size_best(profile.results, "RMSE", maximize=False)
    assert_r_agrees(profile)


@pytest.mark.live_r
@pytest.mark.parametrize("maximize", [True, False])
def test_sizes_are_picked_as_in_caret_with_ties_and_on_the_boundary(maximize):
    rng = np.random.default_rng(0)
    tables = [
        pd.DataFrame({"Variables": [1, 2, 4, 8, 9], "m": rng.integers(16, 21, 5) / 20})
        for _ in range(60)
    ]
    expected = in_r(
        """sapply(input$tables, function(x) c(pickSizeBest(x, "m", input$up),
        sapply(c(0, 5, 10, 12.5), function(tol) pickSizeTolerance(x, "m", tol, input$up))))""",
        tables=tables,
        up=maximize,
    )
    for table, sizes in zip(tables, expected.T, strict=True):
        ours = [cx.pick_size_tolerance(table, "m", t, maximize=maximize) for t in (0, 5, 10, 12.5)]
        assert [cx.pick_size_best(table, "m", maximize=maximize), *ours] == sizes.tolist()


@pytest.mark.live_r
def test_port_honours_seeds_and_the_tolerance(tmp_path):
    x, y = rows(4)
    in_r(
        """functions <- modifyList(rfFuncs, list(selectSize = pickSizeTolerance))
        control <- rfeControl(functions, method = "cv", number = 2, seeds = NULL)
        x <- input$x; y <- input$y; set.seed(1)
        saveRDS(rfe(x, y, 2, ntree = 5, rfeControl = control), input$path); 1""",
        x=x,
        y=y,
        path=str(tmp_path / "profile.rds"),
    )
    ported = rbridge.port(tmp_path / "profile.rds", data=(x, y))
    assert ported.report.ok
    assert "select_size='tolerance'" in ported.python_source


CENTROIDS = cx.RfeFunctions(
    fit=lambda x, y: x.groupby(y).mean(),
    predict=lambda means, x: means.apply(
        lambda mean: ((x - mean) ** 2).sum(axis=1), axis=1
    ).idxmin(),
    rank=lambda means, x, y: abs(means.loc["a"] - means.loc["b"]) / x.std(),
)


@pytest.mark.live_r
@pytest.mark.parametrize("rerank", [False, True])
def test_own_functions_give_the_numbers_of_the_same_in_caret(rerank):
    x, y = rows(5)
    control = cx.RfeControl("boot", 3, rerank=rerank)
    profile = cx.rfe(x, y, [2, 3], functions=CENTROIDS, control=control, seed=2)
    call = f"""rfe(x, y, 2:3, rfeControl = rfeControl(number = 3, rerank = {str(rerank).upper()},
      functions = list(
        summary = defaultSummary, selectSize = pickSizeBest, selectVar = pickVars,
        fit = function(x, y, ...) lapply(split(x, y), colMeans),
        pred = function(object, x) {{
          far <- sapply(object, function(mean) colSums((t(x) - mean)^2))
          factor(colnames(far)[max.col(-far, "first")], colnames(far))
        }},
        rank = function(object, x, y) {{
          table <- data.frame(Overall = abs(object$a - object$b) / sapply(x, sd), var = names(x))
          table[order(-table$Overall), ]
        }})))"""
    assert_is_stock(profile, x, y, 2, call)


def test_mistakes_with_own_functions_are_named():
    with pytest.raises(cx.InputError, match="give your RfeFunctions a predict_proba"):
        cx.rfe(*rows(1), [2], functions=CENTROIDS, metric="ROC")
    unnamed = cx.RfeFunctions(CENTROIDS.fit, CENTROIDS.predict, lambda model, x, y: [1, 2])
    with pytest.raises(cx.InputError, match="by the columns' names"):
        cx.rfe(*rows(1), [2], functions=unnamed)
    with pytest.raises(cx.InputError, match="tol changes nothing"):
        cx.RfeControl(tol=5)
    profile = cx.rfe(*rows(1), [2], functions=CENTROIDS, control=cx.RfeControl("cv", 2))
    with pytest.raises(cx.InputError, match="wrote in Python"):
        rbridge.check(profile)
