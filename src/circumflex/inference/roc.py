"""ROC curves for one score per subject, with pROC's numbers."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from circumflex.arrays import Bools, Floats
from circumflex.data import outcome
from circumflex.data.frames import as_series, require_same_rows
from circumflex.data.labels import Label
from circumflex.data.table import Column
from circumflex.drawing.display import Display, Displayed
from circumflex.errors import InputError, listing, one_of, share, warn
from circumflex.inference import analytic, bootstrap
from circumflex.inference.curve import Ranking, area_between
from circumflex.inference.results import Interval
from circumflex.rcompat.stream import Seed, open_stream
from circumflex.rcompat.summaries import quantiles
from circumflex.types import ColumnLike

if TYPE_CHECKING:
    from matplotlib.figure import Figure


_COORDINATES = pd.Index(["threshold", "specificity", "sensitivity"])
_RATES = ("specificity", "sensitivity")
_TWO_VALUES = (
    "The score has only two values, so the curve has one cut and its AUC is the mean of "
    "sensitivity and specificity. If these are predicted classes, pass probabilities instead."
)


class GivenScores(NamedTuple):
    """The arguments of `roc` as they were passed, so that R can start from those."""

    y: "pd.Series[Any]"
    score: "pd.Series[Any]"
    event: object


@dataclass(frozen=True, repr=False, eq=False)
class Roc(Displayed):
    """A ROC curve, as `roc` returns it.

    Examples
    --------
    >>> import circumflex as cx
    >>> ad = cx.ad_data()
    >>> curve = cx.roc(ad["Class"], ad["tau"], event="Impaired")
    >>> round(curve.auc, 3), round(curve.ci().lower, 3), round(curve.partial_auc((1, 0.8)), 3)
    (0.784, 0.729, 0.076)
    >>> curve.coords("best").round(3)
       threshold  specificity  sensitivity
    0      5.886        0.702        0.769
    """

    auc: float
    """The area under the curve."""
    thresholds: Floats
    """The cut-offs, which lie between the distinct scores."""
    sensitivities: Floats
    """The sensitivity at each threshold."""
    specificities: Floats
    """The specificity at each threshold."""
    event: Label
    """The class that counts as positive."""
    direction: str
    """"<" if higher scores point to the event, and ">" if lower ones do."""
    is_event: Bools
    """Whether each row had the event."""
    scores: Floats
    """One score per row given, with NaN where the label or the score was missing."""
    rows: pd.Index | None = None
    """The labels of those rows, if they came from pandas."""
    given: GivenScores | None = None
    """None for the curve of a model's held-out predictions."""

    @classmethod
    def of(cls, is_event: Bools, scores: Floats, event: Label, direction: str = "<") -> "Roc":
        ranking = _rank(is_event, scores, direction)
        if not all(ranking.sizes):
            raise InputError("A ROC curve needs a score for at least one row of each class.")
        thresholds = ranking.thresholds() * _sign(direction)
        rates = ranking.sensitivities(), ranking.specificities()
        return cls(ranking.auc(), thresholds, *rates, event, direction, is_event, scores)

    @cached_property
    def ranking(self) -> Ranking:
        """The order of the scores, with their ties, from which the curve is computed."""
        return _rank(self.is_event, self.scores, self.direction)

    @property
    def cautions(self) -> tuple[str, ...]:
        """What to know before trusting the curve."""
        n_missing = int(np.isnan(self.scores).sum())
        cautions = []
        if n_missing:
            cautions.append(f"{n_missing:,} rows lack a label or a score and are left out.")
        if len(self.ranking.scores) == 2:
            cautions.append(_TWO_VALUES)
        return tuple(cautions)

    def ci(
        self,
        method: Literal["delong", "bootstrap", "bca"] = "delong",
        *,
        level: float = 0.95,
        n_boot: int = 2000,
        seed: Seed = None,
    ) -> Interval:
        """An interval for the AUC. It assumes that the scores were not fitted to these subjects.

        Parameters
        ----------
        method : {"delong", "bootstrap", "bca"}, default "delong"
            "delong" and "bootstrap" are as in pROC, and "bca" is as in boot.
        level : float, default 0.95
            The confidence level.
        n_boot : int, default 2000
            The number of bootstrap resamples.
        seed : int or RStream, optional
            As `set.seed` just before the call, or an `RStream` to carry on from.
        """
        level = share(level, "level")
        ranking = self.ranking
        if one_of(method, ("delong", "bootstrap", "bca"), "interval method") == "delong":
            if self.auc in (0, 1):
                warn("With perfect separation, DeLong's interval has no width and is misleading.")
            limits = analytic.delong_limits(self.auc, ranking.placements(), level)
            return Interval(*limits, method, level, self.auc, self)
        n_boot = bootstrap.read_n_boot(n_boot, sum(ranking.sizes))
        stream = open_stream(seed)
        start = stream.snapshot()
        if method == "bca":
            counts = bootstrap.boot_counts(*ranking.sizes, n_boot, stream)
            replicates = ranking.replicates(counts)
            lower, upper = bootstrap.bca_limits(
                self.auc, replicates, counts, ranking.placements(), level
            )
        else:
            batches = bootstrap.proc_counts([ranking.sizes], n_boot, stream)
            replicates = np.concatenate([ranking.replicates(counts) for (counts,) in batches])
            lower, upper = quantiles(replicates, [(1 - level) / 2, (1 + level) / 2]).tolist()
        return Interval(lower, upper, method, level, self.auc, self, n_boot, start)

    def coords(
        self,
        x: Literal["best", "all"] | ArrayLike = "best",
        input: Literal["threshold", "specificity", "sensitivity"] = "threshold",
        best_method: Literal["youden", "closest.topleft"] = "youden",
    ) -> pd.DataFrame:
        """Points of the curve: pROC's `coords`.

        Every exactly tied best point is returned. A rate that the curve passes but does not attain
        is interpolated, and has no threshold.

        Parameters
        ----------
        x : {"best", "all"} or array-like, default "best"
            The best points, all of them, or those at these values of `input`.
        input : {"threshold", "specificity", "sensitivity"}, default "threshold"
            What the values of `x` are.
        best_method : {"youden", "closest.topleft"}, default "youden"
            What makes a point the best.
        """
        columns = np.column_stack([self.thresholds, self.specificities, self.sensitivities])
        if isinstance(x, str) and one_of(x, ("best", "all"), "coordinate") == "best":
            criterion = self.sensitivities + self.specificities
            if one_of(best_method, ("youden", "closest.topleft"), "best_method") != "youden":
                criterion = -((1 - self.sensitivities) ** 2 + (1 - self.specificities) ** 2)
            columns = columns[criterion == criterion.max()]
        points = pd.DataFrame(columns, columns=_COORDINATES.copy())
        if isinstance(x, str):
            return points
        given = one_of(input, points.columns, "input")
        found = [self._point_at(points, given, float(value)) for value in np.ravel(x)]
        return pd.DataFrame(found, columns=points.columns)

    def _point_at(self, points: pd.DataFrame, given: str, value: float) -> dict[str, float]:
        if given == "threshold":
            place = int(np.searchsorted(self.ranking.scores, value * _sign(self.direction)))
            return {rate: points[rate].to_numpy()[place] for rate in _RATES} | {given: value}
        if not 0 <= value <= 1:
            raise InputError(f"A {given} must lie from 0 to 1, not {value!r}.")
        (other,) = set(_RATES) - {given}
        path = points.iloc[:: 1 if given == "specificity" else -1]
        place = int(np.searchsorted(path[given], value))
        if path[given].iloc[place] == value:
            return {name: path[name].iloc[place] for name in path.columns}
        around = path.iloc[place - 1 : place + 1]
        return {given: value, other: float(np.interp(value, around[given], around[other]))}

    def partial_auc(
        self,
        bounds: tuple[float, float],
        focus: Literal["specificity", "sensitivity"] = "specificity",
        correct: bool = False,
    ) -> float:
        """The area under a part of the curve.

        Parameters
        ----------
        bounds : tuple[float, float]
            The range of `focus`, such as (1, 0.8).
        focus : {"specificity", "sensitivity"}, default "specificity"
            The rate that `bounds` limits.
        correct : bool, default False
            Rescale the area so that chance is 0.5 and perfection 1. Below chance that is NaN.
        """
        if np.shape(bounds) != (2,) or not 0 <= min(bounds) < max(bounds) <= 1:
            raise InputError(f"bounds must be two different rates from 0 to 1, not {bounds!r}.")
        low, high = sorted(bounds)
        if one_of(focus, _RATES, "focus") == "specificity":
            area = area_between(self.specificities, self.sensitivities, low, high)
        else:
            area = area_between(self.sensitivities[::-1], self.specificities[::-1], low, high)
        if not correct:
            return area
        by_chance = (high - low) * (1 - (low + high) / 2)
        if area < by_chance:
            warn("The partial area is below chance, where its correction is undefined.")
            return math.nan
        return (1 + (area - by_chance) / (high - low - by_chance)) / 2

    def plot(self) -> "Figure":
        """The curve."""
        from circumflex.drawing import curves

        return curves.shown(curves.roc_curves, {f"Event {self.event}": self.points})

    @property
    def points(self) -> tuple[Floats, Floats, float]:
        """What a plot shows: the specificities, the sensitivities and the AUC."""
        return self.specificities, self.sensitivities, self.auc

    def display(self) -> Display:
        n_events, n_others = self.ranking.sizes
        side = "higher" if self.direction == "<" else "lower"
        facts = f"{n_events:,} events, {n_others:,} non-events; {side} scores point to the event"
        return Display(
            f"ROC curve, AUC {self.auc:.4f}", [f"{facts}, {self.event!r}"], notes=self.cautions
        )


def _sign(direction: str) -> int:
    return 1 if direction == "<" else -1


def _rank(is_event: Bools, scores: Floats, direction: str) -> Ranking:
    present = ~np.isnan(scores)
    return Ranking.of(is_event[present], scores[present] * _sign(direction))


def _read_scores(cells: "pd.Series[Any]") -> Floats:
    """As in pROC, ordered levels count by their values if they are numbers, and else by place."""
    if not (isinstance(cells.dtype, pd.CategoricalDtype) and cells.cat.ordered):
        return Column("score").read(cells)
    is_missing, codes = cells.isna().to_numpy(), cells.cat.codes.to_numpy()
    numbers = pd.to_numeric(cells.cat.categories.astype(str).to_series(), errors="coerce")
    values = np.append(np.asarray(numbers, np.float64), np.nan)[codes]  # A gap has the code -1.
    if np.isfinite(values[~is_missing]).all():
        return values
    return np.where(is_missing, np.nan, codes + 1.0)


def _row_labels(*given: Any) -> "pd.Index[Any] | None":
    return next((each.index for each in given if isinstance(each, pd.Series | pd.DataFrame)), None)


def roc(
    y: ColumnLike,
    score: ColumnLike,
    *,
    event: Label | None = None,
    direction: Literal["<", ">"] = "<",
) -> Roc:
    """The ROC curve of a score. Rows that lack a label or a score are left out.

    Parameters
    ----------
    y : array-like
        Each subject's class, of two.
    score : array-like
        Numbers, or an ordered categorical. Its levels count by their values if they are numbers,
        and otherwise as 1, 2 and so on.
    event : label, optional
        The class that counts as positive. It can be left out for 0 and 1, or False and True.
    direction : {"<", ">"}, default "<"
        ">" if lower scores point to the event. Unlike pROC's default, the direction is never
        chosen from the data.

    Returns
    -------
    Roc

    Examples
    --------
    >>> roc([0, 0, 1, 1], [0.9, 0.8, 0.2, 0.1]).auc
    0.0
    """
    curve = read_curve(y, score, event, direction)
    if _TWO_VALUES in curve.cautions:
        warn(_TWO_VALUES)
    return curve


def read_curve(y: Any, score: Any, event: object, direction: str = "<") -> Roc:
    """The curve of labels and scores as a user gives them."""
    require_same_rows(y, score, "y and score")
    given = GivenScores(as_series(y, "y").copy(), as_series(score, "score").copy(), event)
    labels = given.y
    scores = _read_scores(given.score)
    levels, codes = outcome.used_levels(labels)
    name = str(labels.name or "y")
    outcome.require_two_classes(levels, name)
    if event is None and not outcome.is_indicator(levels):
        raise InputError(f"Say which class is the event with event=: {listing(levels)}.")
    position = outcome.find_event(1 if event is None else event, levels, name)
    one_of(direction, ("<", ">"), "direction")
    curve = Roc.of(
        codes == position, np.where(codes < 0, np.nan, scores), levels[position], direction
    )
    return replace(curve, rows=_row_labels(y, score), given=given)
