import numpy as np
import pytest

import circumflex as cx
from tests.support import assert_r_agrees, simulated

FOLDS = cx.TrainControl("cv", 3)


@pytest.mark.live_r
@pytest.mark.parametrize("n_rows", [40, 200])
def test_ridge_lasso_and_both_ends_of_the_path_on_cubic_terms(ad, n_rows):
    x = cx.polynomial_features(ad.iloc[:n_rows, 110:130])
    grid = [
        {"alpha": alpha, "lambda": penalty}
        for alpha in (0, 0.3, 1)
        for penalty in (0, 1e-3, 0.05, 500)
    ]
    assert_r_agrees(
        cx.train(
            x, ad.Class[:n_rows], "glmnet", metric="ROC", tune_grid=grid, control=FOLDS, seed=1
        )
    )


def test_cubic_terms_are_raw_powers_of_the_standardised_continuous_columns(ad):
    terms = cx.polynomial_features(ad[["male", "tau"]])
    assert list(terms) == ["male", "tau", "tau^2", "tau^3"]
    np.testing.assert_allclose(terms["tau^3"], ((ad.tau - ad.tau.mean()) / ad.tau.std()) ** 3)
    assert terms["male"].tolist() == ad["male"].tolist()


@pytest.mark.parametrize("formula", [False, True])
def test_a_factor_is_selected_if_any_of_its_dummies_is(formula):
    x, y = simulated(0, n_rows=200, effect=3)
    x = x.assign(one=1, site=np.where(y & (x.x1 > 0), "c", np.where(x.x2 > 0, "a", "b")))[
        ["one", "x3", "site", "x0"]
    ]

    def selected(penalty):
        data, grid = ["y ~ .", x.join(y)] if formula else [x, y], {"alpha": 1, "lambda": penalty}
        return cx.elastic_net_selection(
            cx.train(*data, "glmnet", tune_grid=grid, pre_process="zv", control=FOLDS, seed=1)
        )

    assert (selected(0.08), selected(5)) == (["site", "x0"], [])


def test_one_column_is_refused_as_in_glmnet():
    with pytest.raises(cx.FitError, match="at least two columns"):
        cx.train(*simulated(0, n_columns=1), "glmnet", control=FOLDS, seed=1)
