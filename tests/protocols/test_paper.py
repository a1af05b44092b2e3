"""The arithmetic of Grassi 2018, from the figures that it prints."""

import numpy as np
import pandas as pd
import pytest

import circumflex as cx
from circumflex.inference.analytic import two_sided_p
from tests.support import assert_digits

TABLE_2 = {1.802: 0.074, 2.216: 0.029, 2.457: 0.015, 2.543: 0.012, 3.052: 0.003, 2.775: 0.006}
TABLE_2 |= {3.002: 0.003, 2.828: 0.005, 2.837: 0.005, 3.159: 0.002, 3.339: 0.001, 3.280: 0.001}

# Table 1's counts at each level among 93 non-converters and 30 converters, then Table 4's figures.
FEATURES = {
    "Diagnosis": ([27, 7, 31, 28], [25, 2, 1, 2], 0.795, 0.712, 0.862),
    "Hypercholesterolemia": ([34, 59], [7, 23], 0.566, 0.472, 0.649),
    "Hypertension": ([42, 51], [16, 14], 0.541, 0.437, 0.640),
    "Myocardial infarction, transposed back": ([88, 5], [26, 4], 0.540, 0.480, 0.612),
    "Gender": ([41, 52], [12, 18], 0.520, 0.416, 0.619),
    "Tobacco": ([87, 6], [29, 1], 0.516, 0.461, 0.548),
    "Diabetes": ([79, 14], [26, 4], 0.509, 0.426, 0.569),
    "Global CDR, with 11 at zero": ([11, 82], [0, 30], 0.559, 0.522, 0.591),
}
FLIPPED = {
    "Stroke": ([80, 13], [25, 5], 0.630, 0.580, 0.686),
    "Bypass": ([80, 13], [26, 4], 0.618, 0.567, 0.671),
}


def pairs_from(stable, converting):
    levels = np.concatenate(
        [np.repeat(np.arange(len(stable)), counts) for counts in (stable, converting)]
    )
    return cx.single_features(pd.DataFrame({"x": pd.Categorical(levels)}), [0] * 93 + [1] * 30)["x"]


def test_table_2s_p_values_follow_from_its_t_values():
    first, second = (pairs_from(*FEATURES[name][:2]) for name in ("Diagnosis", "Gender"))
    test = first.test(second, "grassi", seed=1)
    assert test.p_value == two_sided_p(test.statistic, test.df)
    assert_digits([two_sided_p(t, test.df) for t in TABLE_2], list(TABLE_2.values()), 3)


@pytest.mark.parametrize("name", [*FEATURES, *FLIPPED])
def test_table_4_follows_from_table_1(name):
    stable, converting, auc, *limits = (FEATURES | FLIPPED)[name]
    interval = pairs_from(stable, converting).ci("bca", seed=1)
    ours = np.array([interval.estimate, interval.lower, interval.upper])
    if name in FLIPPED:
        ours = 1 - ours[[0, 2, 1]]
    assert_digits(ours[:1], [auc], 3)
    # The paper's seed is unknown, and limits from 10,000 resamples move by about 0.003 with it.
    np.testing.assert_allclose(ours[1:], limits, atol=0.01)


def test_stroke_is_not_flipped():
    assert pairs_from(*FLIPPED["Stroke"][:2]).auc == 1032.5 / 2790


def test_operating_points_take_the_smallest_sensitivity_at_or_above_the_target():
    """With 3 x 59 pairs and no ties, that rule alone gives Table 3's PreMCI sensitivities."""
    events, others = np.random.default_rng(0).normal(size=(2, 3, 59))
    pairs = cx.PairScores(events > others, events, others, np.arange(62) < 3, "cAD")
    assert_digits(
        pairs.operating_points()["sensitivity"][:5], [0.955, 0.904, 0.853, 0.802, 0.751], 3
    )
