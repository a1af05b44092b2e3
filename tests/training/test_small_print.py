"""Details of caret's train that only some calls meet. Each is compared with the call typed in R."""

import numpy as np
import pytest

import circumflex as cx
from circumflex.rcompat.departures import Departure
from tests.support import assert_close, simulated
from validation.datasets import frame_from_r
from validation.plain_r import in_r

pytestmark = [
    pytest.mark.live_r,
    pytest.mark.filterwarnings("ignore::circumflex.CircumflexWarning"),
]
BIRTHS = "transform(MASS::birthwt[c(1:6, 9)], low = factor(low, labels = c('no', 'yes')))"
STOCK = {"as_in": "caret-7.0", "seed": 1}


@pytest.fixture(scope="module")
def births():
    return frame_from_r(BIRTHS)


def caret(call, part="results"):
    return in_r(f"d <- {BIRTHS}; set.seed(1); as.list(suppressWarnings({call})${part})")


def test_yeo_johnson_transforms_a_column_of_three_values(births):
    steps = cx.pre_process(births[["race", "ftv", "smoke"]], "YeoJohnson")
    theirs = caret("preProcess(d[c('race', 'ftv', 'smoke')], 'YeoJohnson')", "yj")
    assert list(theirs) == ["race", "ftv"]
    assert_close([steps.lambdas[name] for name in theirs], np.concatenate([*theirs.values()]))


@pytest.mark.parametrize("method", ["glm", "glmnet"])
def test_after_sampling_yeo_johnson_applies_under_a_formula_but_not_to_the_grid(births, method):
    options = {"metric": "logLoss", "pre_process": "YeoJohnson", "tune_length": 2, "seed": 1}
    control = cx.TrainControl("cv", 2, sampling="up")
    right, stock = (
        cx.train("low ~ age + lwt", births, method, control=control, as_in=as_in, **options)
        for as_in in (None, "caret-7.0")
    )
    theirs = caret(
        f"train(low ~ age + lwt, d, method = '{method}', metric = 'logLoss', tuneLength = 2, "
        "preProcess = 'YeoJohnson', trControl = trainControl('cv', 2, sampling = 'up', "
        "classProbs = TRUE, summaryFunction = mnLogLoss))"
    )
    assert_close(stock.results["logLoss"], theirs["logLoss"])
    assert right.departures == ((Departure.YEO_JOHNSON,) if method == "glmnet" else ())
    assert right.results.equals(stock.results) == (method == "glm")


def test_yeo_johnson_applies_inside_an_rfe_with_a_formula(births):
    inner = {"method": "lm", "pre_process": "YeoJohnson", "train_control": cx.TrainControl("none")}
    control = cx.RfeControl("cv", 2)
    profile = cx.rfe(
        "lwt ~ age + ftv", births, [1], functions="caret", control=control, **inner, **STOCK
    )
    theirs = caret(
        "rfe(lwt ~ age + ftv, d, sizes = 1, rfeControl = rfeControl(caretFuncs, method = 'cv', "
        "number = 2), method = 'lm', preProcess = 'YeoJohnson', trControl = trainControl('none'))"
    )
    assert_close(profile.results["RMSE"], theirs["RMSE"])


def test_a_grid_is_built_with_the_default_number_of_components(births):
    control = cx.TrainControl("none", pre_process_options={"pca_comp": 2})
    fit = cx.train("lwt ~ .", births, "svmRadial", pre_process="pca", control=control, **STOCK)
    theirs = caret(
        "train(lwt ~ ., d, method = 'svmRadial', preProcess = 'pca', "
        "trControl = trainControl('none', preProcOptions = list(pcaComp = 2)))",
        "bestTune",
    )
    assert_close([fit.best_tune["sigma"]], theirs["sigma"])


def test_a_random_grid_from_preprocessed_rows_is_not_cut_short(births):
    options = {"pre_process": "center", "tune_length": 1}
    control = cx.TrainControl("cv", 2, search="random")
    fit = cx.train("low ~ age + lwt", births, "naive_bayes", control=control, **options, **STOCK)
    theirs = caret(
        "train(low ~ age + lwt, d, method = 'naive_bayes', preProcess = 'center', tuneLength = 1, "
        "trControl = trainControl('cv', 2, search = 'random'))"
    )
    assert_close(fit.results["Accuracy"], theirs["Accuracy"])
    assert len(fit.results) == 2


@pytest.mark.parametrize(
    ("method", "grid", "in_r_code"),
    [
        ("lm", {"intercept": [True, False]}, "intercept = c(TRUE, FALSE))"),
        (
            "gbm",
            {"n.trees": 1, "interaction.depth": 1, "shrinkage": 0.01, "n.minobsinnode": [9, 3]},
            "n.trees = 1, interaction.depth = 1, shrinkage = 0.01, n.minobsinnode = c(9, 3)), "
            "verbose = FALSE",
        ),
    ],
)
def test_of_equally_good_candidates_the_grids_order_decides_nothing(
    births, method, grid, in_r_code
):
    control = cx.TrainControl("cv", 3, selection_function="tolerance")
    formula = "I(lwt - 130) ~ age + race"
    fit = cx.train(formula, births, method, tune_grid=cx.expand_grid(grid), control=control, seed=1)
    theirs = caret(
        f"train({formula}, d, method = '{method}', trControl = trainControl('cv', 3, "
        f"selectionFunction = 'tolerance'), tuneGrid = data.frame({in_r_code})",
        "bestTune",
    )
    assert fit.best_tune == {name: values[0] for name, values in theirs.items()}


def test_a_tree_grows_alike_after_a_step_has_dropped_a_column(births):
    options = {"control": cx.TrainControl("cv", 3), "tune_grid": {"cp": [0.001]}, "seed": 1}
    dropped = cx.train("lwt ~ .", births.assign(same=1.5), "rpart", pre_process="zv", **options)
    theirs = caret(
        "train(lwt ~ ., cbind(d, same = 1.5), method = 'rpart', preProcess = 'zv', "
        "tuneGrid = data.frame(cp = 0.001), trControl = trainControl('cv', 3))"
    )
    assert_close(dropped.results["RMSE"], theirs["RMSE"])


def test_a_trees_complexities_are_rs_to_the_last_bit():
    """A grid's cp equals a node's complexity, so the last bit decides whether that node stays."""
    for seed in range(12):
        x, _ = simulated(seed, n_rows=120)
        options = {"control": cx.TrainControl("cv", 2), "tune_length": 4, "seed": 1}
        fit = cx.train(x.drop(columns="x3"), x["x3"], "rpart", **options)
        columns = {name: x[name].to_numpy() for name in x}
        theirs = in_r("rpart::rpart(x3 ~ ., data.frame(input), cp = 0)$cptable[, 1]", **columns)
        if len(theirs) >= 4:
            assert fit.results["cp"].tolist() == sorted(theirs[:4])


def test_a_level_that_down_sampling_loses_is_a_departure(births):
    site = np.where(np.arange(len(births)) % 2, "east", "west").astype(object)
    site[[0, 1]] = "north"
    rows = np.arange(len(births))
    control = cx.TrainControl("cv", index=[rows[(rows != 0) & (rows % 5 != 4)]], sampling="down")
    x, n_lost = births[["age"]].assign(site=site), 0
    for seed in range(1, 7):
        right, stock = (
            attempt(x, births["low"], control=control, seed=seed, as_in=as_in)
            for as_in in (None, "caret-7.0")
        )
        is_lost = in_r(
            f"d <- {BIRTHS}; d$site <- factor(unlist(input$site)); rows <- seq_len(nrow(d)) - 1; "
            f"index <- list(which(rows != 0 & rows %% 5 != 4)); set.seed({seed}); "
            "found <- try(suppressWarnings(train(d[c('age', 'site')], d$low, method = 'glm', "
            "trControl = trainControl('cv', index = index, sampling = 'down'))), silent = TRUE); "
            "inherits(found, 'try-error')",
            site=site.tolist(),
        )[0]
        assert (stock is None, Departure.ABSENT_LEVEL in right.departures) == (is_lost, is_lost)
        n_lost += is_lost
    assert 0 < n_lost < 6


def attempt(x, y, **options):
    try:
        return cx.train(x, y, "glm", **options)
    except cx.FitError:
        return None


def test_a_correction_of_the_final_probabilities_is_listed_without_class_probs(births):
    options = {"weights": np.full(len(births), 0.01), "control": cx.TrainControl("none"), "seed": 1}
    right, stock = (
        cx.train("low ~ .", births, "rpart", as_in=as_in, **options)
        for as_in in (None, "caret-7.0")
    )
    assert not right.predict_proba(births).equals(stock.predict_proba(births))
    assert (right.departures, stock.departures) == ((Departure.SMALL_WEIGHTS,), ())


def test_a_random_search_from_a_single_depth_draws_from_all_depths_up_to_it():
    rows = "data.frame(x = 1:40, y = factor(rep(c('a', 'b', 'a'), c(13, 14, 13))))"
    control = cx.TrainControl("boot", 1, search="random")
    fit = cx.train("y ~ x", frame_from_r(rows), "rpart2", control=control, tune_length=9, seed=1)
    theirs = caret(
        f"train(y ~ x, {rows}, method = 'rpart2', tuneLength = 9, "
        "trControl = trainControl('boot', 1, search = 'random'))"
    )
    assert fit.results["maxdepth"].tolist() == theirs["maxdepth"].tolist() == [1, 2]


def test_rfe_takes_a_trees_equally_important_columns_by_name(births):
    x = births[["age"]].assign(z=births.lwt, m=births.lwt, b=births.lwt)
    inner = {
        "method": "rpart",
        "tune_grid": {"cp": [0.0]},
        "train_control": cx.TrainControl("none"),
    }
    control = cx.RfeControl("cv", 2, rerank=True)
    profile = cx.rfe(x, births.low, [1], functions="caret", control=control, **inner, **STOCK)
    theirs = caret(
        "rfe(with(d, data.frame(age, z = lwt, m = lwt, b = lwt)), d$low, 1, method = 'rpart', "
        "rfeControl = rfeControl(caretFuncs, method = 'cv', number = 2, rerank = TRUE), "
        "tuneGrid = data.frame(cp = 0), trControl = trainControl('none'))",
        "variables[c('var', 'Variables')]",
    )
    last = [name for name, size in zip(*theirs.values(), strict=True) if size == 1]
    assert [x.columns[~np.isnan(each[0])][0] for each in profile.importance] == last
    assert "b" in last


@pytest.mark.parametrize(
    ("method", "scheme", "options", "in_r_code", "parameter"),
    [
        ("rf", "oob", {"ntree": 30}, "ntree = 30", "mtry"),
        (
            "ranger",
            "boot632",
            {"num_trees": 30, "max_depth": 1},
            "num.trees = 30, max.depth = 1",
            "splitrule",
        ),
    ],
)
def test_a_scheme_can_change_the_order_in_which_a_rule_meets_the_candidates(
    births, method, scheme, options, in_r_code, parameter
):
    control = cx.TrainControl(scheme, 2, selection_function="tolerance")
    fits = [
        cx.train("lwt ~ .", births, method, control=control, seed=seed, **options)
        for seed in range(1, 5)
    ]
    theirs = in_r(
        f"sapply(1:4, function(seed) {{ set.seed(seed); as.character(train(lwt ~ ., {BIRTHS}, "
        f"method = '{method}', {in_r_code}, trControl = trainControl('{scheme}', 2, "
        f"selectionFunction = 'tolerance'))$bestTune${parameter}) }})"
    )
    assert [str(fit.best_tune[parameter]) for fit in fits] == list(theirs)
