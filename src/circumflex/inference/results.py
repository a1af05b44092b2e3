"""Intervals and tests, with what they were computed from."""

from dataclasses import dataclass
from typing import Protocol

from circumflex.data.labels import Label
from circumflex.drawing.display import Display, Displayed
from circumflex.rcompat.stream import StreamState

_METHODS = {
    "bca": "BCa bootstrap",
    "bootstrap": "percentile bootstrap",
    "delong": "DeLong",
    "score": "approximate score interval with inflated variance",
    "doubled": "z test with doubled DeLong variance",
    "grassi": "bootstrap t test of Grassi 2018",
}


def _how(method: str, n_boot: int | None, start: StreamState | None) -> str:
    return _METHODS[method] + (f", {n_boot:,} resamples from {start}" if n_boot else "")


class HasAuc(Protocol):
    """A ROC curve, pair scores or a nested estimate."""

    @property
    def auc(self) -> float: ...

    @property
    def event(self) -> Label: ...

    @property
    def cautions(self) -> tuple[str, ...]: ...


@dataclass(frozen=True, repr=False, eq=False)
class Interval(Displayed):
    """A confidence interval for an AUC, as `ci` returns it.

    Examples
    --------
    >>> import circumflex as cx
    >>> ad = cx.ad_data()
    >>> curve = cx.roc(ad["Class"], ad["tau"], event="Impaired")
    >>> interval = curve.ci("delong")
    >>> round(interval.lower, 3), round(interval.upper, 3)
    (0.729, 0.839)
    """

    lower: float
    """The lower limit."""
    upper: float
    """The upper limit."""
    method: str
    """The kind of interval."""
    level: float
    """The confidence level."""
    estimate: float
    """The AUC."""
    source: HasAuc
    """The ROC curve, pair scores or nested estimate that the AUC belongs to."""
    n_boot: int | None = None
    """The number of bootstrap resamples, if any were drawn."""
    start: StreamState | None = None
    """The state of R's random numbers before they were drawn."""

    def display(self) -> Display:
        return Display(
            f"AUC {self.estimate:.4f}, {100 * self.level:g}% interval "
            f"{self.lower:.4f} to {self.upper:.4f}",
            [f"{_how(self.method, self.n_boot, self.start)}; the event is {self.source.event!r}"],
            notes=self.source.cautions,
        )


@dataclass(frozen=True, repr=False, eq=False)
class Comparison(Displayed):
    """A two-sided test of the difference between two AUCs.

    Examples
    --------
    >>> import circumflex as cx
    >>> ad = cx.ad_data()
    >>> curve = cx.roc(ad["Class"], ad["tau"], event="Impaired")
    >>> test = cx.roc_test(curve, cx.roc(ad["Class"], ad["p_tau"], event="Impaired"))
    >>> round(test.difference, 3), round(test.statistic, 2)
    (0.068, 5.68)
    """

    difference: float
    """The first AUC minus the second."""
    statistic: float
    """The difference over its standard error."""
    p_value: float
    """The two-sided p-value."""
    method: str
    """The kind of test."""
    paired: bool
    """Whether both AUCs come from the same subjects."""
    sources: tuple[HasAuc, HasAuc]
    """The two ROC curves or pair scores."""
    df: float | None = None
    """The degrees of freedom, if the statistic follows Student's t."""
    n_boot: int | None = None
    """The number of bootstrap resamples, if any were drawn."""
    start: StreamState | None = None
    """The state of R's random numbers before they were drawn."""
    notes: tuple[str, ...] = ()
    """What to know before trusting the p-value."""

    def display(self) -> Display:
        first, second = self.sources
        statistic = "z" if self.df is None else f"t({self.df:.4g})"
        return Display(
            f"AUC {first.auc:.4f} against {second.auc:.4f}: "
            f"{statistic} = {self.statistic:.4f}, p = {self.p_value:.4g}",
            [
                f"{'Paired' if self.paired else 'Unpaired'}, "
                f"{_how(self.method, self.n_boot, self.start)}; the event is {first.event!r}"
            ],
            notes=self.notes,
        )
