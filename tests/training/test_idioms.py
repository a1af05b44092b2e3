"""What R users type by habit, and a script that follows one seed, against stock caret."""

import numpy as np
import pytest

import circumflex as cx
from circumflex.errors import nearest
from circumflex.models.in_r import FUNCTIONS_IN_R
from circumflex.models.registry import methods_for
from rbridge.tolerances import method_limit
from tests.support import assert_close, assert_r_agrees, simulated
from validation.plain_r import in_r

X, NUMBERS = simulated(5, 60, 3)
X = X.round()  # Ties make predictions draw.
Y = NUMBERS.map({0: "no", 1: "yes"})
TABLE = X.assign(y=Y)
FOLDS = cx.TrainControl("cv", 2)
SMALL = {
    "rf": {"ntree": 4},
    "knn": {"tune_grid": {"k": [2]}},
    "gbm": {"bag_fraction": 0.9},
    "treebag": {"nbagg": 4},
    "ranger": {"num_trees": 4},
}
PREPARED = """
    table <- transform(input$table, y = factor(y))
    fitted <- function(method, ..., control = trainControl("cv", 2)) {
      capture.output(fit <- suppressWarnings(
        train(y ~ ., table, method = method, trControl = control, ...)))
      fit
    }
"""
SCRIPTED = [name for name in methods_for("two-class") if name != "xgbTree"]


def from_r(code, **data):
    return in_r(f"local({{ {PREPARED}; {code} }})", table=TABLE, **data)


@pytest.fixture(scope="module")
def scripts():
    return from_r(
        f"""
        small <- list(rf = list(ntree = 4), knn = list(tuneGrid = data.frame(k = 2)),
                      gbm = list(bag.fraction = 0.9), treebag = list(nbagg = 4),
                      ranger = list(num.trees = 4))
        lapply(setNames(nm = c({", ".join(map(repr, SCRIPTED))})), function(method) {{
          set.seed(3)
          control <- trainControl("cv", 2, classProbs = TRUE)
          shared <- list(method, control = control, tuneLength = 2)
          fit <- do.call(fitted, c(shared, small[[method]]))
          capture.output(found <- list(
            own = as.character(predict(fit)), after_own = runif(1),
            shares = predict(fit, table, type = "prob")$yes, after_shares = runif(1),
            new = as.character(predict(fit, table[60:1, ])), after_new = runif(1)))
          found
        }})"""
    )


@pytest.mark.live_r
@pytest.mark.parametrize("method", SCRIPTED)
def test_predictions_advance_a_stream_as_in_r(scripts, method):
    theirs, stream = scripts[method], cx.RStream(3)
    control = cx.TrainControl("cv", 2, class_probs=True)
    options = SMALL.get(method, {})
    fit = cx.train("y ~ .", TABLE, method, control=control, tune_length=2, seed=stream, **options)
    assert fit.predict(seed=stream).tolist() == list(theirs["own"])
    assert stream.runif(1) == theirs["after_own"]
    shares = fit.predict_proba(TABLE, seed=stream)["yes"]
    limit = method_limit(method, separated=False)
    np.testing.assert_allclose(shares, theirs["shares"], atol=limit)
    assert stream.runif(1) == theirs["after_shares"]
    assert fit.predict(TABLE[::-1], seed=stream).tolist() == list(theirs["new"])
    assert stream.runif(1) == theirs["after_new"]


def test_fitted_values_keep_the_row_labels_and_need_the_rows(tmp_path):
    table = TABLE.set_axis(range(200, 260))
    fit = cx.train("y ~ .", table, "glm", pre_process="pca", control=FOLDS, seed=1)
    profile = cx.rfe("y ~ .", table, [1], functions="lr", control=cx.RfeControl("cv", 2), seed=1)
    for each in (fit, profile):
        assert each.predict_proba().equals(each.predict_proba(table))
    fit.save(tmp_path / "model.cfx")
    with pytest.raises(cx.InputError, match="does not hold its training rows"):
        cx.load(tmp_path / "model.cfx").predict()


@pytest.mark.live_r
def test_every_candidate_is_kept_and_a_fractional_mtry_shows_as_given():
    theirs = from_r(
        """set.seed(1)
        control <- trainControl("cv", 2, savePredictions = TRUE, returnResamp = "all")
        fit <- fitted("rf", ntree = 7, tuneGrid = data.frame(mtry = c(2.5, 0.4, 1.5, 2.6)),
                      control = control)
        pred <- fit$pred[with(fit$pred, order(mtry, Resample, rowIndex)), ]
        list(mtry = fit$results$mtry, best = fit$bestTune$mtry, rows = pred$rowIndex,
             pred = as.character(pred$pred), of_pred = pred$mtry,
             kappa = with(fit$resample, Kappa[order(mtry, Resample)]))"""
    )
    control = cx.TrainControl("cv", 2, save_predictions=True, return_resamp="all")
    grid = {"mtry": [2.5, 0.4, 1.5, 2.6]}
    fit = cx.train("y ~ .", TABLE, ntree=7, tune_grid=grid, control=control, seed=1)
    assert fit.results["mtry"].tolist() == list(theirs["mtry"])
    assert fit.best_tune == {"mtry": theirs["best"][0]}
    pred = fit.pred.sort_values(["mtry", "Resample", "row"])
    assert (pred["row"] + 1).tolist() == list(theirs["rows"])
    assert pred["pred"].tolist() == list(theirs["pred"])
    assert pred["mtry"].tolist() == list(theirs["of_pred"])
    assert_close(fit.resample.sort_values(["mtry", "Resample"])["Kappa"], theirs["kappa"])
    assert assert_r_agrees(fit).stock_agrees
    control = cx.TrainControl("cv", 2, save_predictions="final")
    fit = cx.train("y ~ .", TABLE, ntree=7, tune_grid=grid, control=control, seed=1)
    assert fit.pred["mtry"].tolist() == [theirs["best"][0]] * 60


HABITS = {
    'fitted("glm", family = "binomial", maximize = TRUE)': (
        "glm",
        {"family": "binomial", "maximize": True},
    ),
    'fitted("glmnet", family = "binomial")': ("glmnet", {"family": "binomial"}),
    'fitted("gbm", distribution = "bernoulli", bag.fraction = 0.9)': (
        "gbm",
        {"distribution": "bernoulli", "bag_fraction": 0.9},
    ),
    'fitted("rf", ntree = 5, verbose = FALSE, allowParallel = TRUE, positive = "no")': (
        "rf",
        {"ntree": 5, "verbose": False, "allow_parallel": True, "positive": "no"},
    ),
    'fitted("svmLinear", prob.model = TRUE)': (
        "svmLinear",
        {"prob_model": True, "control": cx.TrainControl("cv", 2, class_probs=True)},
    ),
    'fitted("lda", control = trainControl("cv", 2, verboseIter = TRUE, allowParallel = FALSE))': (
        "lda",
        {"control": cx.TrainControl("cv", 2, verbose_iter=True, allow_parallel=False)},
    ),
}


@pytest.mark.live_r
def test_habits_give_the_numbers_that_they_give_in_r():
    lines = (f"call{i} = {{ set.seed(1); {call}$results$Kappa }}" for i, call in enumerate(HABITS))
    answers = from_r(f"list({', '.join(lines)})")
    for (method, options), theirs in zip(HABITS.values(), answers.values(), strict=True):
        fit = cx.train("y ~ .", TABLE, method, seed=1, **{"control": FOLDS} | options)
        assert_close(fit.results["Kappa"], theirs)


@pytest.mark.live_r
def test_what_is_said_to_be_ignored_changes_nothing_in_r():
    claimed = [name for name in SCRIPTED if name in FUNCTIONS_IN_R]
    claimed = [name for name in claimed if FUNCTIONS_IN_R[name].arguments]
    answers = from_r(
        f"""lapply(setNames(nm = c({", ".join(map(repr, claimed))})), function(method) {{
          run <- function(...) {{ set.seed(1); fitted(method, tuneLength = 1, ...)$results }}
          identical(run(), run(number = 7))
        }})"""
    )
    for method in claimed:
        assert answers[method][0]
        with pytest.raises(cx.InputError, match="deleting it changes nothing in R"):
            cx.train(X, Y, method, number=7)
    assert len(claimed) > 10


@pytest.mark.parametrize(
    ("method", "options", "words"),
    [
        ("glm", {"family": "poisson"}, "family is always 'binomial'"),
        ("gbm", {"distribution": "adaboost"}, "always 'bernoulli'"),
        ("glm", {"maximize": False}, "would choose the worst"),
        ("glm", {"positive": "yes"}, "pass event='yes'"),
        ("svmLinear", {"prob_model": True}, "class_probs=True"),
        ("svmLinear", {"prob_model": False, "metric": "ROC"}, "needs probabilities"),
        ("rf", {"family": "binomial"}, "changes nothing in R"),
        ("rf", {"ntrees": 5}, "Did you mean 'ntree'.*changes nothing in R"),
        ("rf", {"mtry": 2}, r"tune_grid=\{'mtry'"),
        ("rf", {"classProbs": True}, "in the control, as class_probs="),
        ("rf", {"trControl": FOLDS}, "Did you mean 'control'"),
        ("rf", {"preProcess": "pca"}, "Did you mean 'pre_process'"),
        ("rf", {"preProc": "pca"}, "Did you mean 'pre_process'"),
        ("rf", {"na.action": "omit"}, "Did you mean 'na_action'"),
    ],
)
def test_a_refusal_gives_the_reason(method, options, words):
    with pytest.raises(cx.InputError, match=words):
        cx.train(X, Y, method, **options)


@pytest.mark.parametrize(
    ("method", "name"),
    [("rf", "corr_bias"), ("rf", "prox"), ("rf", "tuneLength"), ("rf", "subset"), ("knn", "junk")],
)
def test_what_r_reads_or_stops_at_is_not_said_to_be_ignored(method, name):
    with pytest.raises(cx.InputError) as refusal:
        cx.train(X, Y, method, **{name: 1})
    assert "changes nothing" not in str(refusal.value)


@pytest.mark.live_r
def test_as_factor_of_0_and_1_is_event_0_or_a_categorical():
    theirs = from_r(
        """table$y <- as.factor(input$numbers)
        set.seed(1)
        rows <- createDataPartition(table$y, p = 0.7)[[1]]
        control <- trainControl("cv", 2, sampling = "down", summaryFunction = multiClassSummary)
        set.seed(1)
        fit <- fitted("glm", control = control)
        list(rows = rows, found = with(fit$results, c(Sensitivity, Specificity)))""",
        numbers=NUMBERS,
    )
    declared = NUMBERS.astype("category")
    assert (cx.create_data_partition(declared, 0.7, seed=1) + 1).tolist() == list(theirs["rows"])
    control = cx.TrainControl("cv", 2, sampling="down", summary_function="multiClassSummary")
    for y, event in [(NUMBERS, 0), (declared, None)]:
        fit = cx.train(X, y, "glm", event=event, control=control, seed=1)
        assert_close(fit.results[["Sensitivity", "Specificity"]].iloc[0], theirs["found"])


def test_rfe_takes_the_same_habits():
    control = cx.RfeControl("cv", 2, verbose=False, allow_parallel=True, return_resamp="all")
    profile = cx.rfe(X, Y, [1], functions="lr", control=control, maximize=True, seed=1)
    assert profile.resample["Variables"].tolist() == [1, 1, 3, 3]
    with pytest.raises(cx.InputError, match="would choose the worst"):
        cx.rfe(X, Y, [1], functions="lr", maximize=False)


def test_rs_spelling_leads_to_ours():
    for theirs, ours in [("classProbs", "class_probs"), ("preProcOptions", "pre_process_options")]:
        with pytest.raises(cx.InputError, match=f"Did you mean '{ours}'"):
            cx.TrainControl(**{theirs: True})
    for theirs, ours in [("trainControl", "TrainControl"), ("varImp", "var_imp")]:
        with pytest.raises(AttributeError, match=f"Did you mean '{ours}'"):
            getattr(cx, theirs)


@pytest.mark.parametrize("name", ["proximity", "replace", "family", "strata", "cutoff", "type"])
def test_nothing_far_fetched_is_offered(name):
    ours = ["progress", "pre_process", "select", "ntree", "nodesize", "task", "control", "seed"]
    assert nearest(name, ours) is None


def test_a_fit_describes_itself_in_good_english():
    control = cx.TrainControl("repeatedcv", 5, 2)
    shown = str(cx.train(X[["x0"]], Y, "glm", control=control, seed=1))
    assert "1 predictor;" in shown
    assert "5-fold cross-validation, repeated 2 times;" in shown
