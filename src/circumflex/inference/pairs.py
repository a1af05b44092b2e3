"""Leave-pair-out scores, their AUC, its intervals and the paired test."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Protocol

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from circumflex.arrays import Bools, Floats, Ints
from circumflex.data.dataset import Dataset
from circumflex.data.labels import Label
from circumflex.drawing.display import Display, Displayed
from circumflex.errors import InputError, UndefinedError, one_of, share
from circumflex.inference import analytic, bootstrap
from circumflex.inference.analytic import PairSample, Placements, VarianceComponents
from circumflex.inference.pairing import require_same_subjects
from circumflex.inference.results import Comparison, Interval
from circumflex.inference.roc import Roc
from circumflex.rcompat.stream import Seed, open_stream

SENSITIVITIES = (0.95, 0.9, 0.85, 0.8, 0.75)


def independent_sizes(is_event: Bools, groups: Ints | None) -> tuple[int, int]:
    """The events and the non-events, counting those of one group as one."""
    units = np.arange(len(is_event)) if groups is None else groups
    return len(np.unique(units[is_event])), len(np.unique(units[~is_event]))


def require_no_groups(groups: Ints | None, needed_by: str) -> None:
    if groups is not None and len(np.unique(groups)) < len(groups):
        raise UndefinedError(
            f"{needed_by} takes rows as independent, and these come in groups. Keep one row of "
            "each group, or use the default interval, which counts groups."
        )


def pair_outcomes(event_scores: Floats, other_scores: Floats) -> Floats:
    """1, 0.5 or 0 as the event scores above, level with or below the non-event."""
    return np.asarray((np.sign(event_scores - other_scores) + 1) / 2)


class Origin(Protocol):
    """The fit that made some pair scores."""

    @property
    def data(self) -> Dataset: ...


@dataclass(frozen=True, repr=False, eq=False)
class PairScores(Displayed):
    """The result of leave-pair-out for each pair of an event and a non-event: a fit's `pairs`.

    Each matrix has a row per event and a column per non-event, both in row order.

    Examples
    --------
    >>> import circumflex as cx
    >>> ad, control = cx.ad_data().head(40), cx.TrainControl("lpocv")
    >>> fit = cx.train("Class ~ tau", ad, "glm", control=control, event="Impaired", seed=1)
    >>> pairs = fit.pairs
    >>> pairs.n_pairs, round(pairs.auc, 3), round(pairs.ci().lower, 3)
    (400, 0.608, 0.363)
    >>> other = cx.train("Class ~ age", ad, "glm", control=control, event="Impaired", seed=1)
    >>> round(pairs.test(other.pairs).p_value, 3)
    0.003
    >>> pairs.within(ad["male"] == 1).n_pairs
    84
    >>> points = pairs.operating_points([0.8])
    """

    matrix: Floats
    """1, 0.5 or 0 for a pair ordered rightly, tied or wrongly, and NaN where there is no fit."""
    event_scores: Floats
    """The held-out score of each pair's event."""
    other_scores: Floats
    """The held-out score of each pair's non-event."""
    is_event: Bools
    """Whether each subject had the event."""
    event: Label
    """The class that counts as positive."""
    origin: Origin | None = None
    """The fit that made these scores."""
    cautions: tuple[str, ...] = ()
    """Why the AUC is optimistic, if it is."""
    rounding: bool = False
    """Bootstraps sample as R did before 3.6, as the fit did."""
    groups: Ints | None = None
    """Each row's group, if rows are not independent."""
    is_sample: bool = False
    """The pairs without a score were left out at random, by `max_pairs`, and no fit failed."""

    @property
    def n_pairs(self) -> int:
        """How many pairs have a score."""
        return int(np.count_nonzero(~np.isnan(self.matrix)))

    @property
    def auc(self) -> float:
        """The mean of the matrix. It is never flipped, so it can be below 0.5."""
        return float(np.nanmean(self.matrix))

    def placements(self) -> Placements:
        """DeLong's placement values: each subject's mean over its pairs."""
        self._require_every_pair()
        return Placements(self.matrix.mean(axis=1), self.matrix.mean(axis=0))

    def _require_every_pair(self) -> None:
        n_missing = self.matrix.size - self.n_pairs
        if n_missing and self.is_sample:
            raise UndefinedError(
                f"The bootstrap needs every pair, but max_pairs left out {n_missing:,} of "
                f"{self.matrix.size:,}. The default interval and test allow for a sample."
            )
        if n_missing:
            raise UndefinedError(
                f"Intervals and tests need every pair, but {n_missing:,} of {self.matrix.size:,} "
                "have no score: fits failed (see the notes)."
            )

    def _sample(self) -> PairSample | None:
        """None where every pair has a score."""
        if not self.is_sample or self.n_pairs in (0, self.matrix.size):
            self._require_every_pair()
            return None
        return PairSample.of(~np.isnan(self.matrix))

    def ci(
        self,
        method: Literal["score", "bca"] = "score",
        *,
        level: float = 0.95,
        n_boot: int = 10_000,
        seed: Seed = None,
    ) -> Interval:
        """An interval for the AUC.

        "score" allows for each subject training the other subjects' models. "bca" is the interval
        of Grassi 2018, as `boot::boot.ci` computes it; it does not, and is too narrow. With a
        sample of the pairs there is only "score", which widens to allow for the sampling.

        Parameters
        ----------
        method : {"score", "bca"}, default "score"
            The kind of interval.
        level : float, default 0.95
            The confidence level.
        n_boot : int, default 10000
            The number of bootstrap resamples.
        seed : int or RStream, optional
            As `set.seed` just before the call, or an `RStream` to carry on from.
        """
        level = share(level, "level")
        sample = self._sample()
        n_events, n_others = self.matrix.shape
        if one_of(method, ("score", "bca"), "interval method") == "score":
            sizes = independent_sizes(self.is_event, self.groups)
            limits = analytic.score_limits(self.auc, *sizes, level, sample=sample)
            return Interval(*limits, method, level, self.auc, self)
        placements = self.placements()
        require_no_groups(self.groups, "BCa")
        n_boot = bootstrap.read_n_boot(n_boot, n_events + n_others)
        stream = open_stream(seed, self.rounding)
        start = stream.snapshot()
        counts = bootstrap.boot_counts(n_events, n_others, n_boot, stream)
        replicates = bootstrap.matrix_replicates(self.matrix, counts)
        limits = bootstrap.bca_limits(self.auc, replicates, counts, placements, level)
        return Interval(*limits, method, level, self.auc, self, n_boot, start)

    def test(
        self,
        other: "PairScores",
        method: Literal["doubled", "grassi"] = "doubled",
        *,
        n_boot: int = 10_000,
        seed: Seed = None,
    ) -> Comparison:
        """Test the difference from another model's AUC on the same subjects.

        "doubled" is DeLong's test with twice the variance. "grassi" is the bootstrap t test of
        Grassi 2018, which rejects too often. With a sample of the pairs, which must be the same for
        both models, there is only "doubled", and it adds the variance of the sampling.

        Parameters
        ----------
        other : PairScores
            The other model's pair scores.
        method : {"doubled", "grassi"}, default "doubled"
            The kind of test.
        n_boot : int, default 10000
            The number of bootstrap resamples.
        seed : int or RStream, optional
            As `set.seed` just before the call, or an `RStream` to carry on from.
        """
        self._require_same_pairs(other)
        require_no_groups(self.groups if other.groups is None else other.groups, "This test")
        difference = self.auc - other.auc
        if one_of(method, ("doubled", "grassi"), "test method") == "doubled":
            z = analytic.standardised(difference, math.sqrt(self._variance_of_gap(other)))
            return Comparison(difference, z, analytic.two_sided_p(z), method, True, (self, other))
        self._require_every_pair()
        n_events, n_others = self.matrix.shape
        n_boot = bootstrap.read_n_boot(n_boot, n_events + n_others)
        stream = open_stream(seed, self.rounding)
        start = stream.snapshot()
        counts = bootstrap.boot_counts(n_events, n_others, n_boot, stream)
        replicates = bootstrap.matrix_replicates(self.matrix - other.matrix, counts)
        t = analytic.standardised(difference, replicates.std(ddof=1))
        df = n_events + n_others - 1
        p_value = analytic.two_sided_p(t, df)
        return Comparison(difference, t, p_value, method, True, (self, other), df, n_boot, start)

    def _variance_of_gap(self, other: "PairScores") -> float:
        sample = self._sample()
        if sample is None:
            return analytic.DOUBLED * self.placements().minus(other.placements()).variance()
        components = VarianceComponents.estimate(self.matrix - other.matrix)
        of_all_pairs = analytic.DOUBLED * components.of_mean(sample.whole)
        return of_all_pairs + sample.added_variance(components)

    def within(self, members: ArrayLike) -> "PairScores":
        """The pairs whose two subjects are both in a subgroup.

        Parameters
        ----------
        members : array-like
            One boolean per row.
        """
        kept = np.asarray(members)
        if kept.dtype != np.bool_ or kept.shape != self.is_event.shape:
            raise InputError(f"members must be {len(self.is_event):,} booleans, one per row.")
        part = np.ix_(kept[self.is_event], kept[~self.is_event])
        arrays = self.matrix[part], self.event_scores[part], self.other_scores[part]
        groups = None if self.groups is None else self.groups[kept]
        return PairScores(
            *arrays,
            self.is_event[kept],
            self.event,
            None,
            self.cautions,
            self.rounding,
            groups,
            self.is_sample,
        )

    @property
    def pooled(self) -> Roc:
        """The curve of all held-out scores, each subject counting once for each of its pairs."""
        scored = ~np.isnan(self.matrix)
        scores = np.append(self.event_scores[scored], self.other_scores[scored])
        return Roc.of(np.arange(len(scores)) < scored.sum(), scores, self.event)

    def operating_points(self, sensitivities: Sequence[float] = SENSITIVITIES) -> pd.DataFrame:
        """Thresholds on the pooled curve, as in Grassi et al. 2018.

        They give the smallest sensitivity at or above each target, and the best balanced accuracy.
        Thresholds picked in this way are optimistic.

        Parameters
        ----------
        sensitivities : list of float, optional
            The targets.
        """
        points = self.pooled.coords("all")
        points["balanced_accuracy"] = (points["sensitivity"] + points["specificity"]) / 2
        places = {
            f"Sensitivity of {target:.2f}": np.flatnonzero(
                points["sensitivity"] >= share(target, "A sensitivity")
            )[-1]
            for target in sensitivities
        }
        places["Best balanced accuracy"] = points["balanced_accuracy"].argmax()
        chosen = points.iloc[list(places.values())].reset_index(drop=True)
        return pd.DataFrame({"point": list(places)}).join(chosen)

    def _require_same_pairs(self, other: object) -> None:
        if not isinstance(other, PairScores):
            raise InputError(f"Pass the other fit's .pairs, not a {type(other).__name__}.")
        if not np.array_equal(self.is_event, other.is_event):
            raise InputError(
                "These pair scores come from different subjects or events, so they cannot be "
                "paired. Fit both models to the same rows, in the same order, with one event."
            )
        if self.origin is not None and other.origin is not None:
            require_same_subjects(self.origin.data, other.origin.data, "the two models")
        for each in (self, other):
            if not each.is_sample:
                each._require_every_pair()
        if not np.array_equal(np.isnan(self.matrix), np.isnan(other.matrix)):
            raise UndefinedError(
                "These models were scored on different samples of the pairs, so they cannot be "
                "paired. Give both calls one seed and one max_pairs."
            )

    def display(self) -> Display:
        n_events, n_others = self.matrix.shape
        right, tied, wrong = (np.count_nonzero(self.matrix == each) for each in (1, 0.5, 0))
        title = f"Leave-pair-out AUC {self.auc:.4f}"
        if self.is_sample:
            title += f", from a sample of {self.n_pairs:,} pairs"
        return Display(
            title,
            [
                f"{n_events:,} events ({self.event!r}) x {n_others:,} non-events: "
                f"{right:,} pairs ordered rightly, {tied:,} tied, {wrong:,} wrongly"
            ],
            notes=self.cautions,
        )
