"""What a check collects as it compares, and what the replays of all results share."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from circumflex.arrays import Floats, Ints
from rbridge.report import Report, Stage, StockFigure, compare
from rbridge.script import Script
from rbridge.tolerances import limit

Answer = dict[str, Any]


_HEADLINE_STAGES = ("auc", "interval", "selected features")
_INPUT_STAGES = ("cohort", "model matrix", "resamples", "grid", "seeds")


@dataclass(frozen=True)
class Subject:
    """The part of a larger analysis that a comparison is about."""

    label: str = ""
    headline: bool = False


@dataclass
class Findings:
    subject: Subject = field(default_factory=Subject)
    stages: list[Stage] = field(default_factory=list)
    fits_replayed: int = 0
    fits_in_all: int = 0
    taken_from_us: list[str] = field(default_factory=list)
    near_ties: list[dict[str, Any]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    patches: list[str] = field(default_factory=list)
    """Whatever of ours ran in R, each as a sentence."""
    stock_figures: list[StockFigure] = field(default_factory=list)
    """Any entry turns "R agrees" into "R agrees once corrected"."""

    def compare(
        self,
        stage: str,
        what: str,
        ours: ArrayLike,
        theirs: ArrayLike,
        tolerance: str | float = "exact",
        show: bool = False,
        confirms: bool = True,
    ) -> bool:
        """Add a stage, and return whether it agrees. One that `confirms` nothing can only fail."""
        allowed = limit(tolerance) if isinstance(tolerance, str) else tolerance
        return self._add(
            replace(compare(stage, what, ours, theirs, allowed, show), confirms=confirms)
        )

    def compare_names(
        self, what: str, ours: list[str], theirs: list[str], stage: str = "selected features"
    ) -> bool:
        agrees = ours == theirs
        sides = (", ".join(ours), ", ".join(theirs))
        return self._add(Stage(stage, what, agrees, len(theirs), float(not agrees), 0.0, *sides))

    def report(self, versions: dict[str, str], warnings: tuple[str, ...] = ()) -> Report:
        ties = (
            f"{len(self.near_ties):,} pairs that R scores within twice the tolerance fell the "
            "other way here (see .near_ties). Later stages are compared with R's order put in."
        )
        tie_columns = ["of", "candidate", "event_row", "other_row", "gap_in_R"]
        return Report(
            stages=tuple(self.stages),
            fits_replayed=self.fits_replayed,
            fits_in_all=self.fits_in_all,
            taken_from_us=tuple(dict.fromkeys(self.taken_from_us)),
            near_ties=pd.DataFrame(self.near_ties, columns=tie_columns),
            notes=tuple(dict.fromkeys([ties, *self.notes] if self.near_ties else self.notes)),
            warnings=warnings,
            versions=versions,
            patches=tuple(dict.fromkeys(self.patches)),
            stock_figures=tuple(self.stock_figures),
        )

    def labelled(self, what: str) -> str:
        return f"{self.subject.label}: {what}" if self.subject.label else what

    def _add(self, stage: Stage) -> bool:
        what = self.labelled(stage.what)
        is_headline = (
            self.subject.headline and bool(stage.theirs) and stage.name in _HEADLINE_STAGES
        )
        confirms = stage.confirms and stage.name not in _INPUT_STAGES
        self.stages.append(replace(stage, what=what, headline=is_headline, confirms=confirms))
        return stage.agrees


Comparer = Callable[[Answer, Findings], None]


@dataclass(frozen=True)
class Replay:
    """A script being written, and the comparisons that wait for its answer."""

    max_fits: float
    script: Script = field(default_factory=lambda: Script(libraries=[]))
    comparisons: list[tuple[Subject, Comparer]] = field(default_factory=list)
    expected_fits: list[int] = field(default_factory=list)
    subject: Subject = field(default_factory=Subject)

    def about(self, label: str, share: float = 1, headline: bool = False) -> "Replay":
        """The same replay, for a part that gets a share of `max_fits`."""
        most = self.max_fits if math.isinf(self.max_fits) else int(self.max_fits * share)
        return replace(self, max_fits=most, subject=Subject(label, headline))

    def then(self, comparer: Comparer) -> None:
        self.comparisons.append((self.subject, comparer))


def positions(numbers: Floats | None) -> Ints:
    """R's row numbers as 0-based positions."""
    return np.asarray([] if numbers is None else numbers - 1, np.int64)


def put_in(stated: ArrayLike, before: ArrayLike, after: ArrayLike) -> Floats:
    """A stated value, moved as R's order of near ties moves the value that we recompute.

    So a wrong stated value stays wrong, instead of being replaced by the recomputed one.
    """
    return np.asarray(np.asarray(stated, float) + np.nan_to_num(np.subtract(after, before)))
