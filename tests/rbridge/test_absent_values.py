"""naive_bayes on a logical value that some training rows lack, where stock caret's fit fails."""

import numpy as np
import pytest

import circumflex as cx
from tests.support import assert_r_agrees, simulated


@pytest.mark.live_r
def test_the_check_names_its_patch():
    rare = np.arange(40) == 1
    x, y = simulated(0)
    grid = {"laplace": 1, "usekernel": False, "adjust": 1}
    control = cx.TrainControl("cv", 3)
    fit = cx.train(x.assign(rare=rare), y, "naive_bayes", tune_grid=grid, control=control, seed=1)
    report = assert_r_agrees(fit)
    assert report.stock_agrees is False
    assert "as factors" in " ".join(report.patches)
