"""The outcome of a check."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from circumflex.display import Display, Displayed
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
        left, right, what = left[wrong[:1]], right[wrong[:1]], f"{what}: {len(wrong):,} differ"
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
    stages: tuple[Stage, ...]
    """In the order in which the analysis passes through them."""
    fits_replayed: int
    fits_in_all: int
    taken_from_us: tuple[str, ...]
    """What R was handed instead of computing it."""
    near_ties: pd.DataFrame
    """Pairs that R scores almost equally and we order otherwise. Later stages use R's order."""
    notes: tuple[str, ...]
    warnings: tuple[str, ...]
    """R's own."""
    versions: dict[str, str]

    @property
    def ok(self) -> bool:
        """Nothing that was compared differs."""
        return self.first_difference is None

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
        return self.fits_replayed / self.fits_in_all if self.fits_in_all else 1.0

    @property
    def table(self) -> pd.DataFrame:
        names = {"name": "stage", "agrees": "ok", "ours": "circumflex", "theirs": "R"}
        stages = pd.DataFrame(list(self.stages), columns=[each.name for each in fields(Stage)])
        return stages.drop(columns="headline").rename(columns=names)

    @property
    def verdict(self) -> str:
        return (
            "R agrees" if self.ok else f"R disagrees, first at the stage {self.first_difference!r}"
        )

    @property
    def coverage(self) -> list[str]:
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

    def as_data(self) -> dict[str, Any]:
        """The verdict as plain values, with a row per kind of stage."""
        totals = {"n_compared": "sum", "largest_difference": "max", "ok": "all"}
        stages = self.table.groupby("stage", sort=False).agg(totals).reset_index()
        stages["largest_difference"] = stages["largest_difference"].map("{:.1g}".format)
        named = ("ok", "complete", "first_difference", "verdict", "coverage", "notes", "versions")
        return {name: getattr(self, name) for name in named} | {"stages": stages.to_dict("records")}

    def display(self) -> Display:
        versions = ", ".join(f"{name} {version}" for name, version in self.versions.items())
        table = self.table.drop(columns="n_compared")
        facts = (
            [*self.coverage, versions] if versions else ["Compared with the numbers that R stored."]
        )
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
