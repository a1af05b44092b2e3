"""A real scheduler with two worker processes, on loopback."""

import socket

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

import circumflex as cx
from circumflex.running import cluster, progress
from tests.support import simulated
from validation.hardship import dask_cluster

X, Y = simulated(0)
FOLDS = cx.RfeControl("cv", 3)


def everything(**where):
    pairs = cx.TrainControl("lpocv", search="random")
    fit = cx.train(X, Y, "svmRadial", tune_length=20, control=pairs, seed=1, **where)
    select = cx.Rfe([1], "lr", FOLDS)
    selecting = cx.train(X, Y, LogisticRegression(), select=select, seed=1, **where)
    runs = cx.repeated_rfe(X, Y, runs=3, control=FOLDS, ntree=20, seed=1, **where)
    chosen = cx.ensemble_select(X, Y, repeats=2, classifiers=["glm"], seed=1, **where)
    return [
        fit.results,
        fit.pred,
        selecting.pred,
        *(run.results for run in runs.runs),
        chosen.results,
        *(cx.nested(each, 2, seed=1, **where).folds for each in (fit, runs.runs[0], chosen)),
    ]


def test_results_equal_the_local_ones_even_when_a_worker_is_killed(monkeypatch):
    expected = everything()
    with dask_cluster(2) as (address, workers):
        for ours, local in zip(everything(scheduler=address), expected, strict=True):
            pd.testing.assert_frame_equal(ours, local, check_exact=True)

        def work(**where):
            return cx.train(X, Y, "rf", seed=1, **where).evaluation.predictions.predicted

        local = work()
        monkeypatch.setattr(progress.Progress, "advance", lambda *_: workers[0].kill())
        np.testing.assert_array_equal(work(scheduler=address, progress=True), local)
        assert workers[0].wait() < 0

        monkeypatch.setattr(cluster, "_release", lambda: "another")
        with pytest.raises(cx.ClusterError, match="Install the same"):
            work(scheduler=address)


def test_a_scheduler_that_is_not_there_is_named(monkeypatch):
    monkeypatch.setattr(cluster, "_SECONDS_TO_CONNECT", 0.2)
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{ours.getsockname()[1]}"
        with pytest.raises(cx.ClusterError, match=f"Cannot reach .*{address}"):
            cx.train(X, Y, "glm", scheduler=address)
