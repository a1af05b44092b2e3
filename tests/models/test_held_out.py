"""No method can see the outcome of a row that it is asked to predict."""

import numpy as np
import pandas as pd
import pytest

import circumflex as cx
from circumflex.data.outcome import TASKS
from circumflex.models.registry import methods_for
from tests.support import simulated

HELD_OUT = [0, 13, 28, 29, 57, 89]
QUICK = {"ranger": {"num_trees": 30}, "rf": {"ntree": 30}}


def outcomes(x, task):
    """An outcome, and the same with another value in every held-out row."""
    y = x.x0 + x.x1 + np.random.default_rng(0).normal(size=len(x))
    if task == "regression":
        return y, y.mask(y.index.isin(HELD_OUT), 5 - 3 * y)
    n_classes = 2 if task == "two-class" else 3
    codes = pd.qcut(y, n_classes, labels=False)
    changed = codes.mask(y.index.isin(HELD_OUT), (codes + 1) % n_classes)
    return codes.map("abc".__getitem__), changed.map("abc".__getitem__)


@pytest.mark.parametrize(
    ("method", "task"), [(method, task) for task in TASKS for method in methods_for(task)]
)
def test_held_out_outcomes_never_change_a_prediction(method, task):
    x, _ = simulated(1, n_rows=90)
    y, changed = outcomes(x, task)
    options = {"seed": 1} | QUICK.get(method, {})
    if task == "two-class":
        options["event"] = "a"
    # Default grids come from all rows, as in caret, so both runs are given the same one.
    tuned = cx.train(x, y, method, control=cx.TrainControl("cv", 2), tune_length=2, **options)
    grid = tuned.results[list(tuned.best_tune)] if tuned.best_tune else None

    def predictions(outcome, held_out):
        control = cx.TrainControl("cv", index_out=[held_out], class_probs=task != "regression")
        fit = cx.train(x, outcome, method, control=control, tune_grid=grid, **options)
        found = fit.evaluation.predictions
        return np.append(found.predicted, found.probabilities)

    assert np.isfinite(predictions(y, HELD_OUT)).all()
    np.testing.assert_array_equal(predictions(y, HELD_OUT), predictions(changed, HELD_OUT))
    others = list(range(29, 56))  # Now the changed rows are trained on, which must show.
    assert (predictions(y, others) != predictions(changed, others)).any()
