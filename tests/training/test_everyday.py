"""Metrics, weights, sampling, groups, and the tools that read a fit."""

import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

import circumflex as cx
from tests.support import assert_close, assert_digits, assert_r_agrees, simulated
from validation import datasets
from validation.plain_r import in_r

pytestmark = pytest.mark.filterwarnings("ignore::circumflex.CircumflexWarning")
FOLDS = cx.TrainControl("cv", 4)
IN_R = "x <- as.data.frame(input$x); y <- factor(input$y, c('Impaired', 'Control'))"


def for_r(x, y):
    return {"x": x.to_numpy(), "y": y.to_numpy(str)}


@pytest.mark.parametrize(
    ("sampling", "accuracy"),
    [
        ("down", [0.8168168168, 0.8018018018, 0.8258258258]),
        ("up", [0.7747747748, 0.7717717718, 0.8018018018]),
    ],
)
def test_known_answers_with_sampling(x6, sampling, accuracy):
    control = cx.TrainControl("cv", 3, sampling=sampling)
    fit = cx.train(
        *x6, "knn", pre_process=["center", "scale"], control=control, event="Impaired", seed=42
    )
    assert_digits(fit.results["Accuracy"], accuracy, 10)


@pytest.mark.live_r
@pytest.mark.parametrize("sampling", ["down", "up", "smote"])
@pytest.mark.parametrize("method", ["glmnet", "rf"])
def test_sampling_follows_each_fits_seed(x6, sampling, method):
    control = cx.TrainControl("cv", 3, search="random", sampling=sampling)
    options = {"ntree": 20} if method == "rf" else {}
    fit = cx.train(*x6, method, metric="ROC", control=control, seed=3, **options)
    assert_r_agrees(fit)
    assert_r_agrees(fit, max_fits=2)


@pytest.mark.live_r
@pytest.mark.parametrize("rule", ["oneSE", "tolerance"])
def test_rules_with_a_metric_that_is_minimised(rule):
    control = cx.TrainControl("cv", 5, selection_function=rule)
    assert_r_agrees(
        cx.train(*datasets.load("Boston"), "pls", tune_length=11, control=control, seed=1)
    )


@pytest.mark.live_r
def test_a_metric_of_ones_own_is_chosen_by_in_its_direction(x6):
    def brier(observed, shares):
        return ((shares["Impaired"] - (observed == "Impaired")) ** 2).mean()

    own = cx.Metric("Brier; stop()", brier, maximize=False, probabilities=True)
    fit = cx.train(*x6, "knn", metric=own, tune_length=5, control=FOLDS, event="Impaired", seed=1)
    theirs = in_r(
        f"""{IN_R}; set.seed(1)
        brier <- function(data, ...) c(Brier = mean((data$Impaired - (data$obs == 'Impaired'))^2))
        control <- trainControl('cv', 4, classProbs = TRUE, summaryFunction = brier)
        fit <- train(x, y, 'knn', metric = 'Brier', maximize = FALSE, tuneLength = 5,
                     trControl = control)
        list(fit$results$Brier, fit$bestTune$k)""",
        **for_r(*x6),
    )
    assert_close(fit.results[own.name], theirs[0])
    assert fit.best_tune["k"] == theirs[1]
    assert not assert_r_agrees(fit).complete


def test_a_weighted_metric_gets_the_held_out_rows_weights():
    x, _ = simulated(1)
    own = cx.Metric("wMAE", metrics.mean_absolute_error, maximize=False, weighted=True)
    fit = cx.train(
        "x0 ~ .",
        x.assign(w=np.arange(40) + 1),
        "lm",
        weights="w",
        metric=own,
        control=FOLDS,
        seed=1,
    )
    first = fit.pred[fit.pred["Resample"] == "Fold1"]
    assert fit.data.predictors.names == ["x1", "x2", "x3"]
    assert_close(
        fit.resample["wMAE"][0], np.average(abs(first.obs - first.pred), weights=first.row + 1)
    )


@pytest.mark.parametrize("method", ["lm", "glm", "glmnet"])
def test_a_whole_weight_counts_as_that_many_rows(method):
    x, _ = simulated(2)
    times, grid = (
        np.arange(40) % 3 + 1,
        {"alpha": 0.5, "lambda": 0.1} if method == "glmnet" else None,
    )
    weighted, repeated = (
        cx.train(
            "x0 ~ .", rows, method, weights=weights, tune_grid=grid, control=cx.TrainControl("none")
        )
        for rows, weights in ((x, times), (x.loc[x.index.repeat(times)], None))
    )
    assert_close(weighted.predict(x), repeated.predict(x))


@given(
    st.integers(1, 10_000), st.sampled_from(["cv", "repeatedcv", "boot", "LGOCV", "LOOCV", "lpocv"])
)
def test_no_group_is_on_both_sides(seed, scheme):
    (x, y), groups = simulated(seed), np.random.default_rng(seed).integers(0, 14, 40)
    control = cx.TrainControl(scheme, 5, max_pairs=30 if scheme == "lpocv" else None)
    resamples = cx.train(x, y, "glm", groups=groups, control=control, seed=seed).plan.resamples
    for i in range(len(resamples)):
        assert not set(groups[resamples.training_rows(i)]) & set(groups[resamples.held_out[i]])


@pytest.mark.live_r
@pytest.mark.parametrize("scheme", ["cv", "repeatedcv", "boot632", "LGOCV", "LOOCV", "lpocv"])
def test_grouped_resamples_agree_with_r(scheme):
    x, y = simulated(4, 24)
    control = cx.TrainControl(scheme, 4, repeats=2 if scheme == "repeatedcv" else None)
    assert_r_agrees(
        cx.train(x.assign(id=list("abcdefgh") * 3), y, "lda", groups="id", control=control, seed=2)
    )


def test_copies_of_a_subject_do_not_raise_or_tighten_an_estimate():
    x, y = simulated(5, 30, effect=0)
    thrice, control = np.tile(np.arange(30), 3), cx.TrainControl("lpocv")
    once = cx.train(x, y, "knn", tune_grid={"k": 1}, control=control, seed=1)
    fit = cx.train(
        x.iloc[thrice],
        y.iloc[thrice],
        "knn",
        groups=thrice,
        tune_grid={"k": 1},
        control=control,
        seed=1,
    )
    assert_close([fit.pairs.auc, fit.pairs.ci().lower], [once.pairs.auc, once.pairs.ci().lower])
    assert cx.nested(fit, 3, inner_max_pairs=5, seed=2).auc < 0.8
    for attempt in (
        lambda: fit.pairs.ci("bca"),
        lambda: cx.permutation_test(fit),
        lambda: cx.bias_corrected(fit),
    ):
        with pytest.raises(cx.UndefinedError, match="come in groups"):
            attempt()


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"metric": "RMSE"}, "'RMSE' for a two-class outcome"),
        ({"metric": metrics.f1_score}, "Wrap your function"),
        (
            {"metric": "ROC", "control": cx.TrainControl(summary_function="prSummary")},
            "metric of this summary",
        ),
        ({"method": "lm"}, "cannot fit a two-class"),
        ({"method": "knn", "weights": np.ones(40)}, "takes no case weights"),
        ({"weights": -np.ones(40)}, "above 0"),
        ({"weights": np.ones(39)}, "differ in length"),
        ({"control": cx.TrainControl("oob")}, "needs method='rf'"),
        ({"task": "regression", "control": cx.TrainControl(sampling="up")}, "regression has none"),
        ({"task": "regression", "control": cx.TrainControl("lpocv")}, "needs two classes"),
        (
            {"groups": np.arange(40) % 4, "control": cx.TrainControl("cv", index=[range(30)])},
            "a group has both",
        ),
        ({"control": cx.TrainControl("cv", 3, seeds=[[1], [2]])}, "each of the 3 resamples"),
    ],
)
def test_refusals(options, words):
    with pytest.raises(cx.InputError, match=words):
        cx.train(*simulated(1), **{"method": "glm"} | options)


def test_a_metric_must_declare_its_direction_and_a_measure_must_be_numbers():
    with pytest.raises(cx.InputError, match="maximize=True or maximize=False"):
        cx.Metric("F1", metrics.f1_score)
    x, _ = simulated(1)
    with pytest.raises(cx.InputError, match="'<5' at position 39"):
        cx.train(x, [*x.x0.round(3).astype(str)[:-1], "<5"], "rf")


def test_results_can_be_pickled(x6):
    fit = cx.train(*x6, "pls", metric="logLoss", control=FOLDS, seed=1)
    pd.testing.assert_frame_equal(
        pickle.loads(pickle.dumps(fit)).predict_proba(x6[0]), fit.predict_proba(x6[0])
    )


def from_counts(hits, misses, alarms, rest):
    cells = (
        [("a", "a")] * hits + [("b", "a")] * misses + [("a", "b")] * alarms + [("b", "b")] * rest
    )
    return np.array(cells).T


def test_known_answers_of_confusion_matrix():
    found = cx.confusion_matrix(*from_counts(13, 9, 8, 52))
    assert found.table.to_numpy().tolist() == [[13, 8], [9, 52]]
    assert_digits(
        found.overall, [0.79268293, 0.46425826, 0.6889483, 0.87434205, 0.73170732, 0.12971171, 1], 8
    )
    moved = cx.confusion_matrix(*from_counts(13, 9, 8, 52), prevalence=0.1).by_class
    assert_digits(
        moved[["Pos Pred Value", "Neg Pred Value", "Precision"]],
        [0.3299492, 0.9501661, 0.6190476],
        7,
    )
    truth, guesses = [0, 1, 0, 1, 0, 1, 1], [0, 0, 0, 0, 0, 1, 1]
    assert cx.confusion_matrix(guesses, truth).by_class.iloc[:2].tolist() == [0.5, 1]
    assert cx.confusion_matrix(guesses, truth, event=0).by_class.iloc[:2].tolist() == [1, 0.5]
    with pytest.raises(cx.InputError, match="other labels"):
        cx.confusion_matrix(["x", "y"], ["a", "b"])


@pytest.mark.live_r
@pytest.mark.parametrize("seed", range(6))
def test_confusion_matrices_agree_with_caret(seed):
    rng, classes = np.random.default_rng(seed), list("abcd"[: 2 + seed % 3])
    truth = pd.Categorical(rng.choice(classes, 12 + 30 * seed), classes)
    guesses = rng.choice(classes[: len(classes) - seed % 2], len(truth))
    assert_r_agrees(cx.confusion_matrix(guesses, truth, event="b"))
    assert_r_agrees(
        cx.confusion_matrix(guesses, truth, prevalence=dict.fromkeys(classes, 1 / len(classes)))
    )


@pytest.mark.live_r
def test_tools_that_read_a_fit_agree_with_caret(x6):
    fits = {
        name: cx.train(*x6, name, metric="ROC", control=FOLDS, event="Impaired", seed=1)
        for name in ("knn", "glm", "lda")
    }
    theirs = in_r(
        f"""{IN_R}
        control <- trainControl('cv', 4, classProbs = TRUE, summaryFunction = twoClassSummary,
                                savePredictions = 'all')
        fits <- lapply(c(knn = 'knn', glm = 'glm', lda = 'lda'), function(method) {{
          set.seed(1); train(x, y, method, metric = 'ROC', trControl = control)
        }})
        both <- resamples(fits); gaps <- diff(both)
        list(
          cuts = data.matrix(thresholder(fits$knn, c(0.3, 0.5, 1), final = FALSE)),
          table = unclass(confusionMatrix(fits$knn)$table), values = as.matrix(both$values[-1]),
          summary = do.call(rbind, summary(both)$statistics), correlations = modelCor(both),
          tests = t(sapply(gaps$statistics$ROC, function(t) c(t$estimate, t$conf.int, t$p.value)))
        )""",
        **for_r(*x6),
    )
    both = cx.resamples(fits)
    assert_close(cx.thresholder(fits["knn"], [0.3, 0.5, 1], final=False), theirs["cuts"])
    assert_close(cx.confusion_matrix(fits["knn"]).table, theirs["table"])
    assert_close(both.values.iloc[:, 1:], theirs["values"])
    assert_close(both.summary().iloc[:, 2:], theirs["summary"])
    assert_close(both.correlations(), theirs["correlations"])
    assert_close(
        both.diff("ROC").table[["difference", "lower", "upper", "p_value"]], theirs["tests"]
    )
    assert_r_agrees(both.diff())


def test_models_on_different_folds_are_not_tested(x6):
    fits = [cx.train(*x6, "glm", control=FOLDS, seed=seed) for seed in (1, 2)]
    with pytest.raises(cx.InputError, match="different resamples"):
        cx.resamples(fits).diff()


def test_each_of_four_classes_is_scored_by_its_own_pairs():
    x = pd.DataFrame({"v": np.add.outer([0, 0.5, 1.5, 20], np.arange(1, 6)).ravel()})
    for as_in, scores in ((None, [1, 1, 1, 1]), ("caret-7.0", [0.76, 1, 0.68, 1])):
        fit = cx.train(
            x, np.repeat(list("abcd"), 5), "knn", control=cx.TrainControl("none"), as_in=as_in
        )
        assert_digits(cx.var_imp(fit, scale=False).importance.iloc[0], scores, 2)


@pytest.mark.live_r
@pytest.mark.parametrize("name", ["Boston", "airquality"])
def test_importance_by_loess(name):
    x, y = datasets.load(name)
    fit = cx.train(x, y, "knn", pre_process="medianImpute", control=FOLDS, seed=1)
    assert_r_agrees(cx.var_imp(fit, scale=False))
