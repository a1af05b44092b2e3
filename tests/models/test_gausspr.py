import numpy as np
import pytest

import circumflex as cx
from tests.support import assert_r_agrees

SIGMAS = np.geomspace(1e-3, 30, 25)


@pytest.mark.parametrize("sigmas", [SIGMAS, np.geomspace(0.05, 0.8, 80)], ids=["few", "anchored"])
def test_a_warm_start_equals_a_cold_one(x6, sigmas):
    def held_out(sigmas):
        control, grid = cx.TrainControl("cv", 3), {"sigma": sigmas}
        fit = cx.train(*x6, "gaussprRadial", metric="ROC", control=control, tune_grid=grid, seed=1)
        return fit.evaluation.predictions.probabilities

    cold = np.concatenate([held_out([sigma]) for sigma in sigmas])
    assert abs(held_out(sigmas) - cold).max() < 1e-10


@pytest.mark.live_r
@pytest.mark.parametrize("n_rows", [24, 70, 140])
def test_flat_and_diagonal_kernels_agree_with_kernlab(x6, n_rows):
    x, y = (part[:n_rows] for part in x6)
    control, grid = cx.TrainControl("cv", 4), {"sigma": SIGMAS[:21]}
    assert_r_agrees(
        cx.train(x, y, "gaussprRadial", metric="ROC", control=control, tune_grid=grid, seed=1)
    )
