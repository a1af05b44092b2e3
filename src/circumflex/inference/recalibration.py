"""The map from a model's own probabilities to risks, and the threshold of its classes."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from circumflex.arrays import Bools, Floats
from circumflex.data.labels import Label

LEAST_SLOPE = 0.01
"""That of a useless or reversed model: its order stays, and all its risks are near the mean."""
_GREATEST_SLOPE = 1000.0
_BOUNDS = (1e-9, 1e-6, 1e-4, 1e-3, 1e-2)
_CHANCE_GAIN = 1.92  # In log likelihood: half the 95th percentile of chi-squared on 1 df.


def _logit(probabilities: Floats, bound: float) -> Floats:
    inside = np.clip(probabilities, bound, 1 - bound)
    return np.asarray(np.log(inside / (1 - inside)))


def _logistic(log_odds: Floats) -> Floats:
    return np.asarray(np.exp(-np.logaddexp(0, -log_odds)))


@dataclass(frozen=True)
class Recalibration:
    """logit(risk) = intercept + slope * logit(probability)"""

    intercept: float
    slope: float
    threshold: float
    """A row is classed as the event if its risk is at least this."""
    bound: float
    """Probabilities are first kept this far from 0 and 1."""

    def risks(self, probabilities: Floats) -> Floats:
        """The risk of the event, from the model's own probability of it."""
        return _logistic(self.intercept + self.slope * _logit(probabilities, self.bound))

    def describe(self, event: Label) -> str:
        text = (
            "The final model\u2019s risks are recalibrated to the cohort\u2019s share of events "
            f"(intercept {self.intercept:.3f}, slope {self.slope:.3f}). It predicts {event!r} at "
            f"a risk of {self.threshold:g} or more."
        )
        if self.slope == LEAST_SLOPE:
            text += " Its held-out predictions were of no use, so all risks are near that share."
        return text


class _Line(NamedTuple):
    intercept: float
    slope: float
    log_likelihood: float


def fit_recalibration(probabilities: Floats, is_event: Bools) -> Recalibration:
    """Logistic regression of the outcome on the log odds of held-out probabilities.

    The mean risk is the share of events. That share, to three digits, is also the threshold: for
    true risks, it gives the highest sum of sensitivity and specificity.

    Parameters
    ----------
    probabilities
        Of the event, with a row for each repeat of the cross-validation and a column for each
        subject. Those of failed fits are NaN.
    is_event
        Each subject's class.

    Examples
    --------
    >>> held_out = np.array([[0.9, 0.6, 0.7, 0.4, 0.2]])
    >>> fitted = fit_recalibration(held_out, np.array([True, False, False, False, False]))
    >>> round(float(fitted.risks(held_out).mean()), 6), fitted.threshold
    (0.2, 0.2)
    """
    prevalence = float(is_event.mean())
    is_known = ~np.isnan(probabilities)
    known = probabilities[is_known]
    targets = np.broadcast_to(_platt_targets(is_event), probabilities.shape)[is_known]
    if not len(known):
        known = targets = np.array([prevalence])
    lines = {bound: _fit_line(_logit(known, bound), targets, prevalence) for bound in _BOUNDS}
    # A wider bound ties the extreme probabilities, so it must fit better than chance would allow.
    # Repeats share their subjects, and add no evidence.
    enough = max(line.log_likelihood for line in lines.values()) - _CHANCE_GAIN * len(probabilities)
    bound = next(bound for bound, line in lines.items() if line.log_likelihood >= enough)
    return Recalibration(
        lines[bound].intercept, lines[bound].slope, float(f"{prevalence:.3g}"), bound
    )


def _platt_targets(is_event: Bools) -> Floats:
    """Outcomes drawn a little away from 0 and 1, so that separation leaves the slope finite."""
    n_events, n_others = is_event.sum(), (~is_event).sum()
    return np.asarray(np.where(is_event, (n_events + 1) / (n_events + 2), 1 / (n_others + 2)))


def _fit_line(log_odds: Floats, targets: Floats, prevalence: float) -> _Line:
    from scipy.optimize import brentq

    centred = log_odds - log_odds.mean()

    def intercept_at(slope: float) -> float:
        def excess(intercept: float) -> float:
            return float(_logistic(intercept + slope * log_odds).mean() - prevalence)

        reach = 30 + slope * float(np.abs(log_odds).max())
        return float(brentq(excess, -reach, reach))

    def gradient(slope: float) -> float:
        """Of the log likelihood. It falls as the slope rises."""
        risks = _logistic(intercept_at(slope) + slope * log_odds)
        return float(np.mean((targets - risks) * centred))

    if np.ptp(log_odds) == 0 or gradient(LEAST_SLOPE) <= 0:
        slope = LEAST_SLOPE
    elif gradient(_GREATEST_SLOPE) >= 0:
        slope = _GREATEST_SLOPE
    else:
        slope = float(brentq(gradient, LEAST_SLOPE, _GREATEST_SLOPE))
    intercept = intercept_at(slope)
    fitted = intercept + slope * log_odds
    return _Line(intercept, slope, float(np.sum(targets * fitted - np.logaddexp(0, fitted))))
