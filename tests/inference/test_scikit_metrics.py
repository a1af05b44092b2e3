"""Every function of sklearn.metrics gives its textbook value through `Metric`, or is refused."""

import inspect
from functools import partial

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

import circumflex as cx
from tests.support import assert_close, assert_digits, frame_from_r, simulated

pytestmark = pytest.mark.filterwarnings("ignore")
HELD_OUT = np.arange(30)
LABELS = [("no", "yes"), (0, 1), (False, True), (2, 10), ("a", "b", "c"), (1, 2, 10)]
OF_EVENT = {"average_precision_score", "brier_score_loss", "d2_brier_score", "roc_auc_score"}
OF_EVERY_CLASS = {"log_loss", "d2_log_loss_score", "top_k_accuracy_score", *OF_EVENT}
OF_INDICATORS = {"coverage_error", "dcg_score", "ndcg_score", "label_ranking_loss"}
OF_INDICATORS |= {"label_ranking_average_precision_score"}


def scored(function, labels, event, held_out=HELD_OUT, **options):
    """The metric's value, and the observed classes, predicted classes and probabilities."""
    x, _ = simulated(0, n_rows=90)
    y = pd.qcut(x.pop("x3") + x["x0"] + 0.4 * x["x1"] ** 2, len(labels), labels=False)
    y = y.map(dict(enumerate(labels)))
    metric = cx.Metric("M", function, maximize=True, **options)
    control = cx.TrainControl(index_out=[held_out], summary_function=["defaultSummary", metric])
    fit = cx.train(x, y, "lda", metric="Accuracy", control=control, event=event, seed=1)
    shares = pd.DataFrame(fit.evaluation.predictions.probabilities[0], None, fit.outcome.levels)
    rows = fit.evaluation.held_out(0)
    return fit.results["M"][0], rows["obs"], rows["pred"], shares.sort_index(axis=1)


def textbook(function, event, observed, predicted, shares):
    name, is_binary = function.__name__, shares.shape[1] == 2
    if name in OF_INDICATORS:
        return function(pd.get_dummies(observed), shares)
    if is_binary and name in OF_EVENT:
        return function(observed == event, shares[event])
    if name in OF_EVERY_CLASS:
        return function(observed, shares.to_numpy()[:, 1] if is_binary else shares.to_numpy())
    if is_binary and "pos_label" in inspect.signature(function).parameters:
        return function(observed == event, predicted == event)
    if function.__module__.endswith("_regression"):
        return function(observed.astype(float), predicted.astype(float))
    return function(observed, predicted)


@pytest.mark.parametrize("labels", LABELS)
@pytest.mark.parametrize("place", [0, -1])
def test_all_of_sklearn_metrics(labels, place):
    event, accepted = labels[place], set()
    for name in metrics.__all__:
        function = getattr(metrics, name)
        try:
            value, *held_out = scored(function, labels, event)
        except cx.InputError:
            continue
        assert value == pytest.approx(textbook(function, event, *held_out)), name
        accepted.add(name)
    assert accepted >= OF_EVERY_CLASS - {"roc_auc_score"} | {"matthews_corrcoef"}
    assert ({"f1_score", "roc_auc_score"} <= accepted) == (len(labels) == 2)
    assert not accepted & {"auc", "hinge_loss", "roc_curve", "silhouette_score"}


@pytest.mark.parametrize("event", ["a", "b", "c"])
def test_options_for_more_classes(event):
    for function in (
        partial(metrics.roc_auc_score, multi_class="ovo"),
        partial(partial(metrics.top_k_accuracy_score, k=2), k=1),
    ):
        value, observed, _, shares = scored(function, "abc", event, probabilities=True)
        assert_close(value, function(observed, shares))
    for function in (
        partial(metrics.f1_score, average="macro", labels=["c", "a"]),
        partial(metrics.cohen_kappa_score, weights="linear", labels=["b", "a", "c"]),
    ):
        value, observed, predicted, _ = scored(function, "abc", event)
        assert_close(value, function(observed, predicted))


@pytest.mark.parametrize("event", ["no", "yes"])
@pytest.mark.parametrize("positive", ["no", "yes"])
def test_pos_label_is_honoured(event, positive):
    recall = partial(metrics.recall_score, pos_label=positive)
    value, observed, predicted, shares = scored(recall, ("no", "yes"), event)
    assert_close(value, (predicted[observed == positive] == positive).mean())
    precision = partial(metrics.average_precision_score, pos_label=positive)
    assert_close(scored(precision, ("no", "yes"), event)[0], precision(observed, shares[positive]))


def test_a_fold_that_lacks_a_class():
    loss, observed, _, shares = scored(metrics.log_loss, "abc", "b", held_out=[0])
    assert_close(loss, -np.log(shares[observed[0]][0]))
    for function in (metrics.average_precision_score, metrics.d2_log_loss_score):
        assert np.isnan(scored(function, "ab", "b", held_out=[0])[0])


@pytest.mark.parametrize(
    ("function", "options", "message"),
    [
        (metrics.get_scorer("roc_auc"), {}, "no scorer"),
        (metrics.make_scorer(metrics.f1_score), {}, "no scorer"),
        (metrics.accuracy_score, {"probabilities": True}, "Drop probabilities"),
        (metrics.max_error, {"weighted": True}, "no weights"),
        (metrics.mean_squared_error, {}, "compares numbers"),
        (partial(metrics.f1_score, labels=["z"]), {}, "the classes are"),
        (partial(metrics.cohen_kappa_score, weights="linear"), {}, "order of the classes"),
    ],
)
def test_refusals(function, options, message):
    with pytest.raises(cx.InputError, match=message):
        scored(function, "abc", "a", **options)


def test_a_users_own_metric_gets_the_event_first():
    def first_column(observed, shares):
        return shares.iloc[:, 0].mean()

    value, _, _, shares = scored(first_column, ("no", "yes"), "yes", probabilities=True)
    assert_close(value, shares["yes"].mean())


@pytest.mark.live_r
def test_log_loss_is_carets_on_pima():
    metric = cx.Metric("LL", metrics.log_loss, maximize=False, probabilities=True)
    options = {"control": cx.TrainControl("cv", 5), "event": "Yes", "seed": 1}
    pima = frame_from_r("MASS::Pima.te")
    fit = cx.train("type ~ glu + bmi", pima, "glm", metric=metric, **options)
    assert_digits(fit.results["LL"], [0.477878], 6)
