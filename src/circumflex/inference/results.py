"""Intervals and tests, with what they were computed from."""

from dataclasses import dataclass
from typing import Any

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


@dataclass(frozen=True, repr=False, eq=False)
class Interval(Displayed):
    """A confidence interval for the AUC of `source`, a ROC curve or pair scores."""

    lower: float
    upper: float
    method: str
    level: float
    estimate: float
    source: Any
    n_boot: int | None = None
    start: StreamState | None = None

    def display(self) -> Display:
        return Display(
            f"AUC {self.estimate:.4f}, {100 * self.level:g}% interval "
            f"{self.lower:.4f} to {self.upper:.4f}",
            [f"{_how(self.method, self.n_boot, self.start)}; the event is {self.source.event!r}"],
            notes=self.source.cautions,
        )


@dataclass(frozen=True, repr=False, eq=False)
class Comparison(Displayed):
    """A two-sided test of the difference between the AUCs of two `sources`."""

    difference: float
    statistic: float
    p_value: float
    method: str
    paired: bool
    sources: tuple[Any, Any]
    df: float | None = None
    n_boot: int | None = None
    start: StreamState | None = None
    notes: tuple[str, ...] = ()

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
