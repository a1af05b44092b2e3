import pandas as pd
import pytest

import circumflex as cx
from tests.support import assert_r_agrees

pytestmark = pytest.mark.live_r


@pytest.mark.parametrize("seed", range(4))
def test_rparts_own_pruning_at_small_cp(sonar, seed):
    """Optimal pruning gives other trees here, for a few resamples in a hundred."""
    data, grid = sonar.sample(120, random_state=seed), {"cp": [0.005 * seed, 0.02, 0.05]}
    control = cx.TrainControl("lpocv", max_pairs=60)
    assert_r_agrees(
        cx.train(data.iloc[:, :36], data.Class, "rpart", tune_grid=grid, control=control, seed=seed)
    )


@pytest.mark.parametrize("seed", range(4))
def test_levels_absent_from_a_node_follow_rparts_surrogates(ad, seed):
    x = ad[["Genotype", "tau", "VEGF", "male"]].assign(
        many=pd.Categorical(ad.Ab_42.rank() // 14),
        other=pd.Categorical(ad.p_tau.rank() % (9 + seed) // 1),
    )
    grid, control = {"cp": [0, 0.01]}, cx.TrainControl("boot", 15)
    assert_r_agrees(
        cx.train(x, ad.Class, "rpart", metric="ROC", tune_grid=grid, control=control, seed=seed)
    )


def test_naive_bayes_with_smoothing_and_bandwidths(ad):
    x = ad[["Genotype", "tau", "male"]].assign(grade=pd.qcut(ad.VEGF, 3, labels=list("abc")))
    grid = {"laplace": [0, 1, 0.5], "usekernel": [False, False, True], "adjust": [1, 1, 2]}
    fit = cx.train(
        x,
        ad.Class,
        "naive_bayes",
        metric="ROC",
        tune_grid=grid,
        control=cx.TrainControl("cv", 5),
        seed=1,
    )
    assert fit.results["usekernel"].tolist() == [False, True, False]
    assert_r_agrees(fit)
