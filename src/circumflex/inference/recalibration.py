"""The map from a model's own probabilities to risks, and the threshold of its classes."""

from dataclasses import dataclass

import numpy as np

from circumflex.arrays import Floats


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
        inside = np.clip(probabilities, self.bound, 1 - self.bound)
        log_odds = self.intercept + self.slope * np.log(inside / (1 - inside))
        return np.asarray(np.exp(-np.logaddexp(0, -log_odds)))
