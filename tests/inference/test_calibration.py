import numpy as np
import pytest

import circumflex as cx
from tests.support import assert_close
from validation.plain_r import in_r


@pytest.fixture
def overconfident():
    """Simulated probabilities whose log odds are three times too large."""
    rng = np.random.default_rng(0)
    logits = np.clip(rng.normal(size=400), -2, 2)
    return rng.random(400) < 1 / (1 + np.exp(-logits)), 1 / (1 + np.exp(-3 * logits))


@pytest.mark.live_r
def test_both_mappings_equal_rs(overconfident):
    y, risks = (part[abs(overconfident[1] - 0.5) < 0.497] for part in overconfident)
    isotonic, coefficients = in_r(
        """
        y <- input$y; n1 <- sum(y); n0 <- sum(!y)
        target <- ifelse(y, (n1 + 1) / (n1 + 2), 1 / (n0 + 2))
        list(isoreg(input$p, y)$yf, unname(coef(glm(target ~ qlogis(input$p), quasibinomial))))
        """,
        y=y,
        p=risks,
    )
    assert_close(cx.calibrate(y, risks, method="isotonic", seed=1).apply(np.sort(risks)), isotonic)
    platt = cx.calibrate(y, risks, seed=1).mapping
    # Platt's iteration stops at a gradient of 1e-5, and the curvature here is above 10.
    np.testing.assert_allclose([platt.intercept, platt.slope], coefficients, atol=1e-6)


@pytest.mark.parametrize("method", ["platt", "isotonic"])
def test_calibration_helps_and_never_sees_the_subject_it_is_scored_on(overconfident, method):
    y, risks = overconfident
    result = cx.calibrate(y, risks, method=method, seed=1)
    assert np.mean((result.apply(risks) - y) ** 2) < result.calibrated_brier < result.brier
    assert result.bins()["n"].sum() == 400


def test_brier_score_and_net_benefit_by_hand():
    result = cx.calibrate([1, 1, 0, 0, 0, 0], [0.9, 0.1, 0.5, 0.3, 0.1, 0], folds=2, seed=1)
    assert_close(result.brier, (0.01 + 0.81 + 0.25 + 0.09 + 0.01) / 6)
    row = result.decision_curve([0.2]).iloc[0]
    assert_close([row["model"], row["treat_all"]], [(1 - 2 / 4) / 6, (2 - 4 / 4) / 6])


def test_scores_that_are_not_probabilities_are_refused():
    with pytest.raises(cx.InputError, match="from 0 to 1"):
        cx.calibrate([0, 1, 0, 1], [1, 2, 3, 4])
