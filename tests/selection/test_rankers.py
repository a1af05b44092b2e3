import numpy as np
import pandas as pd
import pytest
from fast_select import mRMR
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chi2_contingency
from skfeature.function.information_theoretical_based import CMIM
from skfeature.function.similarity_based.reliefF import reliefF
from sklearn.feature_selection import RFE, chi2
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import mutual_info_score
from sklearn.svm import SVC
from skrebate import ReliefF

import circumflex as cx
from circumflex.selection.rankers import embedded, information
from circumflex.selection.rankers.registry import RANKERS
from circumflex.selection.rankers.relieff import relieff
from circumflex.selection.rankers.sample import Sample
from tests.support import assert_close, assert_digits, simulated

TOY = np.array(
    [[0, 0, 0, 1, 1, 1, 1, 1]] * 2 + [[0, 1, 0, 0, 1, 0, 1, 1], [10, 40, 20, 70, 30, 60, 50, 80]]
).T
TOY_Y = np.repeat([0, 1], 4)


def sample(x, y, raw=False):
    return Sample(np.array(x.T, float, order="C"), y, np.zeros(x.shape[1], int), raw)


def best_first(scores):
    return np.argsort(-scores, kind="stable").tolist()


@pytest.fixture(params=range(4))
def measures(request):
    """Simulated columns without repeats, of rising effect."""
    rng = np.random.default_rng(request.param)
    y = (rng.random(150) < 0.4).astype(int)
    return (rng.normal(size=(150, 8)) + y[:, None] * np.linspace(0, 1.2, 8)) * rng.uniform(
        0.5, 3, 8
    ), y


@pytest.fixture
def scores(measures):
    """The same as whole scores from 0 to 4, which binning leaves alone."""
    x, y = measures
    return np.clip(np.round(x / x.std(axis=0) + 2), 0, 4), y


def test_the_known_answers_of_scikit_feature():
    toy = sample(TOY, TOY_Y, raw=True)
    assert_close(relieff(toy, 2), [4.5, 4.5, -0.5, -45])
    assert_digits(relieff(sample(TOY, TOY_Y), 2), [0.5, 0.5, 0, -0.1071], 4)
    assert_digits(information.mim(toy), [0.548795, 0.548795, 0.188722, 1], 6)
    assert_digits(information.chi_squared(toy), [1.8, 1.8, 1, 17.777778], 6)
    for greedy in (information.mrmr, information.cmim):
        assert best_first(greedy(sample(TOY[:, :3], TOY_Y, raw=True))) == [0, 2, 1]


def test_relieff_against_scikit_feature_and_skrebate(measures):
    x, y = measures
    assert_close(relieff(sample(x, y, raw=True)), reliefF(x, y, mode="raw"))
    assert_close(relieff(sample(x, y)), ReliefF(n_neighbors=5).fit(x, y).feature_importances_)


def test_information_against_scikit_learn_and_scikit_feature(scores):
    (x, y), ours = scores, sample(*scores)
    assert_close(
        information.mim(ours), [mutual_info_score(column, y) / np.log(2) for column in x.T]
    )
    # skfeature-chappers 1.2 weighs redundancy by a constant, which is not MRMR.
    assert (
        best_first(information.mrmr(ours))
        == mRMR(8, backend="cpu").fit(x.astype(int), y).top_features_.tolist()
    )
    assert (
        best_first(information.cmim(ours))
        == CMIM.cmim(x, y, mode="index", n_selected_features=8).tolist()
    )


def test_chi_squared_against_scipy_and_scikit_learn(scores):
    x, y = scores
    tables = [
        chi2_contingency(pd.crosstab(column, y), correction=False).statistic for column in x.T
    ]
    assert_close(information.chi_squared(sample(x, y)), tables)
    assert_close(information.chi_squared(sample(x, y, raw=True)), chi2(x, y)[0])


@pytest.mark.parametrize("raw", [False, True])
def test_linear_rankers_against_scikit_learn(measures, raw):
    x, y = measures
    z = x if raw else (x - x.mean(axis=0)) / x.std(axis=0)
    penalty = 0.1 * np.sqrt(2)
    eliminated = RFE(SVC(kernel="linear"), n_features_to_select=1).fit(z, y).ranking_
    assert best_first(embedded.svm_rfe(sample(x, y, raw))) == np.argsort(eliminated).tolist()
    lasso = LogisticRegression(
        l1_ratio=1, C=1 / (150 * penalty), solver="saga", tol=1e-13, max_iter=10**5
    ).fit(z, y)
    slopes = abs((y - lasso.predict_proba(z)[:, 1]) @ z) / 150
    assert lasso.coef_.any()
    assert_close(embedded.ll21(sample(x, y, raw)), slopes + abs(lasso.coef_[0]))


@given(st.integers(0, 9999))
def test_units_and_positions_change_no_ranking(seed):
    rng = np.random.default_rng(seed)
    (x, y) = simulated(seed, n_rows=50, n_columns=7)
    x = x.assign(
        x1=(3 * x.x1).round(), x2=x.x2 > 0, x3=x.x3.round(), site=rng.choice(list("abc"), 50)
    )
    changed = x.assign(x0=60 * x.x0, x1=60 * x.x1, x3=x.x3 / 60 + 7).iloc[:, rng.permutation(8)]
    before, after = (cx.rank_features(each, y, list(RANKERS)) for each in (x, changed))
    pd.testing.assert_frame_equal(before, after.loc[before.index])


def test_raw_ranks_do_follow_units():
    x, y = simulated(0, n_rows=100, effect=2)
    wide = (x + 5).assign(x3=lambda frame: 600 * frame.x3)
    assert cx.rank_features(wide, y, "Chi-squared", raw=True).idxmin().item() == "x3"
    assert cx.rank_features(wide, y, "Chi-squared").idxmin().item() == "x0"


def test_constants_come_last_and_ties_share_their_position():
    x, y = simulated(0, n_rows=100, n_columns=2, effect=2)
    positions = cx.rank_features(x.assign(copy=x.x0, zero=0), y, list(RANKERS))
    assert (positions.loc["zero"] == 4).all()
    assert positions["MIM"].tolist() == [1.5, 3, 1.5, 4]


def test_a_users_own_ranker():
    def correlation(x, y):
        return x.corrwith(pd.Series(y)).abs()

    x, y = simulated(0, effect=3)
    assert cx.rank_features(x, y, ["mim", correlation])["correlation"].idxmin() == "x0"
    with pytest.raises(cx.InputError, match="must return 4 scores"):
        cx.rank_features(x, y, {"short": lambda x, y: [1]})
    with pytest.raises(cx.InputError, match="Did you mean 'ReliefF'"):
        cx.rank_features(x, y, "Relief")
