"""The ways in which large fits save memory, tried on small simulated data."""

import threading
import tracemalloc

import numpy as np
import pandas as pd
import pytest

import circumflex as cx
from circumflex.models import kernels, memory
from circumflex.models.forest import layout
from tests.support import simulated

GRIDS = {
    "svmRadial": {"sigma": [0.1, 0.1, 0.5], "C": [1, 2, 1]},
    "svmPoly": {"degree": [2, 3], "scale": [0.1, 0.1], "C": [1, 1]},
    "svmLinear": {"C": [0.1, 1]},
    "gaussprRadial": {"sigma": [0.1, 0.5]},
}


def data(n_rows, n_classes):
    x, _ = simulated(1, n_rows)
    y = x.x0 + x.x1**2
    return x, pd.qcut(y, n_classes, list("pqrs")[:n_classes]) if n_classes else y


@pytest.mark.parametrize("method", GRIDS)
@pytest.mark.parametrize("n_classes", [0, 2, 4])
def test_one_matrix_and_small_chunks_give_the_same_bits(method, n_classes, monkeypatch):
    x, y = data(101, n_classes)

    def numbers():
        control = cx.TrainControl("cv", 3, class_probs=n_classes > 0)
        fit = cx.train(x, y, method, tune_grid=GRIDS[method], control=control, seed=1)
        final = fit.predict_proba(x) if n_classes else fit.predict(x)
        return np.concatenate([*fit.evaluation.predictions, final], axis=None)

    usual = numbers()
    monkeypatch.setattr(kernels, "ONE_MATRIX_ABOVE", 0)
    monkeypatch.setattr(kernels, "ROWS_AT_ONCE", 7)
    np.testing.assert_array_equal(numbers(), usual)


@pytest.mark.parametrize("method", ["svmRadial", "gaussprRadial"])
@pytest.mark.parametrize("n_classes", [0, 2, 4])
def test_a_fit_stays_within_the_memory_that_it_reserves(method, n_classes, monkeypatch):
    monkeypatch.setattr(kernels, "ONE_MATRIX_ABOVE", 0)
    monkeypatch.setattr(kernels, "ROWS_AT_ONCE", 50)
    monkeypatch.setattr("circumflex.models.svm.smo.MOST_PACKED", 200)
    (x, y), grid = data(1000, n_classes), pd.DataFrame(GRIDS[method])[:1]
    options = {"tune_grid": grid, "control": cx.TrainControl("none"), "seed": 1}
    cx.train(x[:100], y[:100], method, **options)  # Loading the kernels takes memory too.
    tracemalloc.start()
    cx.train(x, y, method, **options)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1.1 * kernels.bytes_needed(1000)
    assert kernels.bytes_needed(kernels.MAX_ROWS) <= memory.BUDGET


def test_a_fit_waits_only_if_the_budget_is_spent():
    def started_within(seconds, n_bytes):
        def work():
            with memory.reserved(n_bytes):
                started.set()

        started = threading.Event()
        threading.Thread(target=work, daemon=True).start()
        started.wait(seconds)
        return started

    with memory.reserved(memory.BUDGET - 10):
        assert started_within(10, 10).is_set()
        too_large = started_within(0.1, 2 * memory.BUDGET)
        assert not too_large.is_set()
    assert too_large.wait(10)


@pytest.mark.parametrize("n_classes", [0, 2])
def test_a_forest_is_limited_by_the_nodes_that_it_really_has(n_classes, monkeypatch):
    x, y = data(200, n_classes)
    options = {"tune_grid": {"mtry": [2]}, "ntree": 10, "seed": 1}
    usual = cx.train(x, y, "rf", control=cx.TrainControl("none"), **options)
    n_nodes = usual.model.state["left"].size
    monkeypatch.setattr(layout, "MAX_NODES", n_nodes)
    tight = cx.train(x, y, "rf", control=cx.TrainControl("none"), **options)
    assert tight.predict(x).equals(usual.predict(x))
    monkeypatch.setattr(layout, "MAX_NODES", n_nodes - 1)
    with pytest.raises(cx.InputError, match="Lower ntree"):
        cx.train(x, y, "rf", control=cx.TrainControl("none"), **options)


def test_svm_rfe_refuses_more_rows_than_its_matrix_may_have():
    with pytest.raises(cx.InputError, match="another ranker"):
        cx.rank_features(*simulated(1, kernels.MAX_ROWS + 1, 2), "SVM-RFE")
