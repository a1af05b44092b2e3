"""Helpers that several test files share."""

import os
import subprocess
import sys

import numpy as np
import pandas as pd

import rbridge
from validation import datasets


def frame_from_r(code):
    """With its factors as text."""
    table = datasets.frame_from_r(code)
    return table.astype(dict.fromkeys(table.select_dtypes("category"), str))


def assert_r_agrees(result, **options):
    report = rbridge.check(result, **options)
    assert report.ok, str(report)
    return report


def assert_close(ours, theirs, tolerance="numeric"):
    limit = rbridge.TOLERANCES[tolerance].limit
    np.testing.assert_allclose(np.asarray(ours, float), theirs, rtol=limit, atol=limit)


def assert_digits(ours, printed, decimals):
    """Equal to every digit that R or a paper printed."""
    assert np.round(np.asarray(ours, float), decimals).tolist() == printed


def first_of_each_class(x, y, counts):
    """The first `counts[label]` rows of each class."""
    kept = y.groupby(y).cumcount() < y.map(counts)
    return x[kept].reset_index(drop=True), y[kept].reset_index(drop=True)


def simulated(seed, n_rows=40, n_columns=4, effect=1.0):
    """Simulated normal predictors, the first of which is shifted by `effect` in the events."""
    rng = np.random.default_rng(seed)
    y = pd.Series(rng.permutation(np.arange(n_rows) % 2), name="y")
    x = pd.DataFrame(rng.normal(size=(n_rows, n_columns))).add_prefix("x")
    x["x0"] += effect * y
    return x, y


def circumflex(*arguments, **variables):
    """Run the command line in a process of its own."""
    command = [sys.executable, "-m", "circumflex", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, env=os.environ | variables)


FEW_ROUNDS = {
    "nrounds": 5,
    "max_depth": 2,
    "eta": 0.3,
    "gamma": 0,
    "colsample_bytree": 0.8,
    "min_child_weight": 1,
    "subsample": 0.8,
}
"""One quick candidate of xgbTree, whose default grid has at least four."""
