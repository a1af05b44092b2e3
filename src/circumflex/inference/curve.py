"""The arithmetic of a ROC curve whose higher scores point to the event.

The AUC is the Mann-Whitney statistic (Hanley and McNeil 1982), and a partial area is summed by
trapezoids. As in pROC, a tie counts one half.
"""

from dataclasses import dataclass

import numpy as np

from circumflex.arrays import Bools, Floats, Ints
from circumflex.compiled.jit import kernel
from circumflex.inference.analytic import Placements
from circumflex.inference.bootstrap import Counts


@dataclass(frozen=True, eq=False)
class Ranking:
    """The distinct scores in ascending order, and where each subject's score is among them."""

    scores: Floats
    event_ranks: Ints
    other_ranks: Ints

    @classmethod
    def of(cls, is_event: Bools, scores: Floats) -> "Ranking":
        distinct, ranks = np.unique(scores, return_inverse=True)
        return cls(distinct, ranks[is_event], ranks[~is_event])

    @property
    def sizes(self) -> tuple[int, int]:
        return len(self.event_ranks), len(self.other_ranks)

    def _counts_below(self, ranks: Ints) -> Ints:
        """How many of these subjects score below each threshold."""
        return np.append(0, np.cumsum(np.bincount(ranks, minlength=len(self.scores))))

    def thresholds(self) -> Floats:
        """Midpoints between neighbouring scores, and both infinities."""
        lower, upper = self.scores[:-1], self.scores[1:]
        middles = lower / 2 + upper / 2
        return np.concatenate([[-np.inf], np.where(middles > lower, middles, upper), [np.inf]])

    def sensitivities(self) -> Floats:
        return (self.sizes[0] - self._counts_below(self.event_ranks)) / self.sizes[0]

    def specificities(self) -> Floats:
        return self._counts_below(self.other_ranks) / self.sizes[1]

    def _wins(self, ranks: Ints, rivals: Ints) -> Floats:
        below = self._counts_below(rivals)
        return (below[ranks] + below[ranks + 1]) / 2

    def auc(self) -> float:
        n_events, n_others = self.sizes
        return float(self._wins(self.event_ranks, self.other_ranks).sum() / (n_events * n_others))

    def placements(self) -> Placements:
        n_events, n_others = self.sizes
        return Placements(
            self._wins(self.event_ranks, self.other_ranks) / n_others,
            1 - self._wins(self.other_ranks, self.event_ranks) / n_events,
        )

    def replicates(self, counts: Counts) -> Floats:
        """The AUC of each resample."""
        events = np.argsort(self.event_ranks)
        others = np.argsort(self.other_ranks)
        rivals, ranks = self.other_ranks[others], self.event_ranks[events]
        wins = np.zeros(counts.events.shape[1])
        for side in ("left", "right"):  # A tie is counted once, and a win twice.
            _add_wins(counts, events, others, np.searchsorted(rivals, ranks, side), 0 * wins, wins)
        return wins / (2 * len(events) * len(others))


@kernel
def _add_wins(
    counts: Counts, events: Ints, others: Ints, n_beaten: Ints, beaten: Floats, wins: Floats
) -> None:
    """Add up, by replicate, the drawn non-events that each drawn event comes after."""
    passed = 0
    for i in range(len(events)):
        for other in others[passed : n_beaten[i]]:
            for replicate in range(len(wins)):
                beaten[replicate] += counts.others[other, replicate]
        passed, drawn = n_beaten[i], counts.events[events[i]]
        for replicate in range(len(wins)):
            wins[replicate] += drawn[replicate] * beaten[replicate]


def area_between(across: Floats, height: Floats, low: float, high: float) -> float:
    """The area under a curve whose `across` ascends, with both ends interpolated."""
    left, right, widths = across[:-1], across[1:], np.diff(across)
    slopes = np.divide(np.diff(height), widths, out=np.zeros(len(widths)), where=widths > 0)
    start, stop = np.clip(left, low, high), np.clip(right, low, high)
    return float(np.sum((stop - start) * (height[:-1] + slopes * ((start + stop) / 2 - left))))
