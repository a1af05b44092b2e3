"""The outcome of a check."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from circumflex.drawing.display import Display, Displayed
from circumflex.types import Option
from rbridge.tolerances import limit


@dataclass(frozen=True)
class Stage:
    """One comparison. `ours` and `theirs` show its headline value, or the first that differs."""

    name: str
    what: str
    agrees: bool
    n_compared: int
    largest_difference: float
    tolerance: float
    ours: str = ""
    theirs: str = ""
    headline: bool = False
    confirms: bool = True
    """Whether it compares an output of the result, and not only what went into it."""


@dataclass(frozen=True)
class StockFigure:
    """What stock R gave, beside our figure, where only a corrected run gives ours."""

    what: str
    ours: str
    stock: str

    def __str__(self) -> str:
        return f"{self.what}: {self.ours} here; in stock R, {self.stock}."


def compare(
    name: str, what: str, ours: ArrayLike, theirs: ArrayLike, tolerance: float, show: bool = False
) -> Stage:
    """Compare numbers. Missing values must be missing on both sides."""
    left = np.ravel(np.asarray(ours, float))
    right = np.ravel(np.asarray(theirs, float))
    if len(left) != len(right):
        return Stage(
            name,
            what,
            False,
            0,
            np.inf,
            tolerance,
            f"{len(left):,} values",
            f"{len(right):,} values",
        )
    with np.errstate(invalid="ignore"):
        gaps = np.nan_to_num(
            abs(left - right) / np.maximum(1, abs(right)), nan=np.inf, posinf=np.inf
        )
    gaps[(left == right) | (np.isnan(left) & np.isnan(right))] = 0
    wrong = np.flatnonzero(gaps > tolerance)
    if len(wrong) and not show:
        left = left[wrong[:1]]
        right = right[wrong[:1]]
        what = f"{what}: {len(wrong):,} differ"
    ours_shown, theirs_shown = [
        ", ".join(f"{v:.10g}" for v in side) if show or len(wrong) else "" for side in (left, right)
    ]
    return Stage(
        name,
        what,
        not len(wrong),
        len(gaps),
        gaps.max(initial=0),
        tolerance,
        ours_shown,
        theirs_shown,
    )


@dataclass(frozen=True, repr=False)
class Report(Displayed):
    """What R made of a result.

    ======================= ============================================== ===== ============
    `verdict`               When                                           `ok`  stock_agrees
    ======================= ============================================== ===== ============
    R agrees                stock R gives our numbers                      True  True
    R agrees once corrected only a run with `patches` does                 True  False
    R disagrees             a stage differs; `first_difference` names it   False False
    Not confirmed           none of the result's outputs could be compared False False
    ======================= ============================================== ===== ============

    Examples
    --------
    >>> import rbridge
    >>> import circumflex as cx
    >>> report = rbridge.check(cx.roc([0, 0, 1, 1], [1, 3, 2, 4]))
    >>> report.verdict, report.ok
    ('R agrees', True)
    """

    stages: tuple[Stage, ...]
    """In the order in which the analysis passes through them."""
    fits_replayed: int
    """How many fits R redid."""
    fits_in_all: int
    """How many fits the analysis made."""
    taken_from_us: tuple[str, ...]
    """What R was handed instead of computing it."""
    near_ties: pd.DataFrame
    """Pairs that R scores almost equally and we order otherwise. Later stages use R's order."""
    notes: tuple[str, ...]
    """What to know about the comparison."""
    warnings: tuple[str, ...]
    """R's own warnings."""
    versions: dict[str, str]
    """The versions of R and its packages, by name."""
    patches: tuple[str, ...] = ()
    """What was changed or added in R, in words. Empty for most calls."""
    stock_figures: tuple[StockFigure, ...] = ()
    """Where stock R does not give our numbers, what it gives instead."""
    stock_was_run: bool = True
    """False for an answer that was recorded in format 1, which holds no run of stock R."""

    @property
    def ok(self) -> bool:
        """Some output of the result was compared, and nothing that was compared differs."""
        return self.first_difference is None and any(
            stage.confirms and stage.n_compared for stage in self.stages
        )

    @property
    def stock_agrees(self) -> bool | None:
        """R, with nothing of ours in it, gives these numbers. None if that is not known."""
        if not self.ok:
            return False
        return not self.stock_figures if self.stock_was_run else None

    @property
    def complete(self) -> bool:
        """Nothing was sampled or taken from us."""
        return self.fits_replayed == self.fits_in_all and not self.taken_from_us

    @property
    def first_difference(self) -> str | None:
        """The name of the first stage that differs."""
        return next((stage.name for stage in self.stages if not stage.agrees), None)

    @property
    def share_covered(self) -> float:
        """The share of the fits that R redid."""
        return self.fits_replayed / self.fits_in_all if self.fits_in_all else 1.0

    @property
    def table(self) -> pd.DataFrame:
        """The stages, with how far each differs."""
        names = {"name": "stage", "agrees": "ok", "ours": "circumflex", "theirs": "R"}
        stages = pd.DataFrame(list(self.stages), columns=[each.name for each in fields(Stage)])
        return stages.drop(columns=["headline", "confirms"]).rename(columns=names)

    @property
    def verdict(self) -> str:
        """The outcome in a few words."""
        if self.first_difference is not None:
            return f"R disagrees, first at the stage {self.first_difference!r}"
        if not self.ok:
            return "Not confirmed: none of the result's own outputs could be compared"
        if not self.stock_was_run:
            return "R agreed when its answer was recorded; whether stock R does is not known"
        return "R agrees once corrected" if self.stock_figures else "R agrees"

    @property
    def patch_notes(self) -> list[str]:
        """A sentence for each patch, and for each of stock R's figures."""
        return [*(f"Not stock R: {each}" for each in self.patches), *map(str, self.stock_figures)]

    @property
    def coverage(self) -> list[str]:
        """Sentences that say how much R redid, and what it was handed."""
        lines = [f"Taken from us, not computed by R: {'; '.join(self.taken_from_us)}."]
        lines = lines if self.taken_from_us else []
        if self.fits_in_all:
            counts = f"{self.fits_replayed:,} of {self.fits_in_all:,}"
            lines.insert(0, f"R redid {counts} resampled fits ({self.share_covered:.1%}).")
        return lines

    def with_stored(self, stored: Mapping[str, Any], rerun: Mapping[str, Any]) -> "Report":
        """The report, after a first stage that compares stored values with a rerun's."""
        places = list({**rerun, **stored})
        wrong = [place for place in places if not _is_same(stored.get(place), rerun.get(place))]
        stage = Stage(
            "stored results",
            "the stored numbers against a rerun",
            True,
            len(places),
            0.0,
            limit("numeric"),
            confirms=False,
        )
        if wrong:
            what = f"{wrong[0]} is stored as {stored.get(wrong[0])!r}; {len(wrong):,} differ"
            stage = replace(
                stage,
                what=what,
                agrees=False,
                largest_difference=np.inf,
                ours=str(rerun.get(wrong[0])),
            )
        return replace(self, stages=(stage, *self.stages))

    def as_data(self) -> dict[str, Option]:
        """The verdict as plain values, with a row per kind of stage."""
        totals = {"n_compared": "sum", "largest_difference": "max", "ok": "all"}
        stages = self.table.groupby("stage", sort=False).agg(totals).reset_index()
        stages["largest_difference"] = stages["largest_difference"].map("{:.1g}".format)
        named = [
            *("ok", "stock_agrees", "complete", "first_difference", "verdict"),
            *("patches", "patch_notes", "coverage", "notes", "versions"),
        ]
        return {name: getattr(self, name) for name in named} | {
            "stock_figures": [asdict(figure) for figure in self.stock_figures],
            "stages": stages.to_dict("records"),
        }

    def display(self) -> Display:
        versions = ", ".join(f"{name} {version}" for name, version in self.versions.items())
        table = self.table.drop(columns="n_compared")
        facts = (
            [*self.coverage, versions] if versions else ["Compared with the numbers that R stored."]
        )
        facts = [*self.patch_notes, *facts]
        if any(stage.headline for stage in self.stages):
            table = table[[stage.headline or not stage.agrees for stage in self.stages]].copy()
            facts.append(f"Of {len(self.stages):,} comparisons, the main ones and any that differ:")
        for side in ("circumflex", "R"):
            table[side] = [text if len(text) < 40 else f"{text[:36]}..." for text in table[side]]
        for column in ("largest_difference", "tolerance"):
            table[column] = table[column].map("{:.1g}".format)
        warnings = [f"R warned: {' '.join(warning.split())[:200]}" for warning in self.warnings[:5]]
        return Display(self.verdict, facts, table, [*self.notes, *warnings])


def _is_same(stored: Any, rerun: Any) -> bool:
    if isinstance(stored, float) and isinstance(rerun, float):
        return compare("", "", stored, rerun, limit("numeric")).agrees
    return bool(stored == rerun)
