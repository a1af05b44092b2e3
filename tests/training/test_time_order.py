"""After time slices, no estimate may come from a model that trained on later rows."""

import warnings

import numpy as np
import pandas as pd
import pytest

import circumflex as cx

pytestmark = pytest.mark.filterwarnings("ignore::circumflex.CircumflexWarning")
SLICES = {"method": "timeslice", "initial_window": 40, "horizon": 20, "skip": 19}


def runs_of(length, n_rows=200):
    time = np.arange(n_rows)
    return pd.DataFrame({"time": time, "root": np.sqrt(time)}), time // length % 2


def knn_on_time(x, y, control=SLICES, **options):
    control = cx.TrainControl(**control)
    return cx.train(x, y, "knn", control=control, tune_grid={"k": 3}, seed=1, **options)


def test_outer_folds_follow_time():
    fit = knn_on_time(*runs_of(10), metric="ROC")
    with warnings.catch_warnings(action="error"):
        honest = cx.nested(fit, seed=1)
    assert honest.auc == 0.5
    for fold, first in enumerate(range(85, 200, 23)):
        assert honest.resamples.training_rows(fold).tolist() == list(range(first))
        assert honest.resamples.held_out[fold].tolist() == list(range(first, first + 23))


def test_outer_folds_of_rfe_and_sbf_follow_time():
    x, y = runs_of(10)
    inner = {"functions": "caret", "method": "knn", "tune_grid": {"k": 3}, "seed": 1}
    inner["train_control"] = cx.TrainControl("none", class_probs=True)
    for result in (
        cx.rfe(x, y, [1], control=cx.RfeControl(**SLICES), **inner),
        cx.sbf(x, y, control=cx.SbfControl(**SLICES), cutoff=0.999, **inner),
    ):
        assert cx.nested(result, seed=1).auc == 0.5


def test_outer_folds_are_fewer_if_they_would_lack_a_class():
    fit = knn_on_time(*runs_of(35))
    with pytest.warns(cx.CircumflexWarning, match="of them and not 9") as caught:
        honest = cx.nested(fit, 9, seed=1)
    assert f"there are {len(honest.folds)} of them" in str(caught[0].message)
    assert honest.folds[["events", "non_events"]].to_numpy().min() > 0
    x, y = runs_of(10)
    with pytest.raises(cx.InputError, match="none that holds both classes"):
        cx.nested(knn_on_time(x, y * (x["time"] < 100)))


def test_given_outer_folds_must_follow_time():
    fit = knn_on_time(*runs_of(10))
    for outer in (cx.TrainControl("cv", 3), cx.TrainControl(index_out=[range(100, 150)])):
        with pytest.raises(cx.InputError, match="rows later than"):
            cx.nested(fit, outer)
    assert cx.nested(fit, cx.TrainControl(index_out=[range(150, 200)]), seed=1).auc == 0.5


@pytest.mark.parametrize("estimate", [cx.permutation_test, cx.bias_corrected, cx.tournament])
def test_estimates_that_shuffle_rows_are_refused(estimate):
    x, y = runs_of(10)
    index, index_out = cx.create_time_slices(y, 40, 20, skip=19)
    for control in (SLICES, {"index": index, "index_out": index_out}):
        with pytest.raises(cx.UndefinedError, match="time order"):
            estimate(knn_on_time(x, y, control, metric="ROC"))


def test_time_slices_inside_shuffled_resamples_are_refused():
    x, y = runs_of(10)
    inner = {"functions": "caret", "method": "knn", "train_control": cx.TrainControl(**SLICES)}
    for select in (cx.rfe, cx.sbf):
        with pytest.raises(cx.InputError, match="train_control has time slices"):
            select(x, y, **inner)
    with pytest.raises(cx.InputError, match="select= has time slices"):
        cx.train(x, y, "lda", select=cx.Rfe([1], "lda", cx.RfeControl(**SLICES)))


def test_a_selection_inside_time_slices_never_sees_later_labels():
    x, y = runs_of(10)
    x = x.assign(noise=np.random.default_rng(0).normal(size=len(x)))
    select = cx.Rfe([1, 2], "lda", cx.RfeControl("cv", 2))
    changed = np.where(x["time"] < 40, y, x["noise"] > 0)
    first, second = (
        knn_on_time(x, labels, metric="ROC", select=select).evaluation.held_out(0)["prob"][:20]
        for labels in (y, changed)
    )
    assert first.tolist() == second.tolist()
