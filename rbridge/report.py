"""The outcome of a check."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from circumflex.display import Display, Displayed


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


def compare(
    name: str, what: str, ours: ArrayLike, theirs: ArrayLike, tolerance: float, show: bool = False
) -> Stage:
    """Compare numbers. Missing values must be missing on both sides."""
    left, right = np.ravel(np.asarray(ours, float)), np.ravel(np.asarray(theirs, float))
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
    shown = [
        ", ".join(f"{v:.10g}" for v in side) if show or len(wrong) else "" for side in (left, right)
    ]
    return Stage(name, what, not len(wrong), len(gaps), gaps.max(initial=0), tolerance, *shown)


def compare_names(name: str, what: str, ours: list[str], theirs: list[str]) -> Stage:
    agrees = ours == theirs
    return Stage(
        name, what, agrees, len(theirs), float(not agrees), 0.0, ", ".join(ours), ", ".join(theirs)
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
        return pd.DataFrame(list(self.stages)).rename(columns=names)

    @property
    def verdict(self) -> str:
        return (
            "R agrees" if self.ok else f"R disagrees, first at the stage {self.first_difference!r}"
        )

    @property
    def coverage(self) -> list[str]:
        lines = [f"Taken from us, not computed by R: {each}." for each in self.taken_from_us]
        if self.fits_in_all:
            counts = f"{self.fits_replayed:,} of {self.fits_in_all:,}"
            lines.insert(0, f"R redid {counts} resampled fits ({self.share_covered:.1%}).")
        return lines

    def display(self) -> Display:
        versions = ", ".join(f"{name} {version}" for name, version in self.versions.items())
        table = self.table.drop(columns="n_compared")
        for side in ("circumflex", "R"):
            table[side] = [text if len(text) < 40 else f"{text[:36]}..." for text in table[side]]
        for column in ("largest_difference", "tolerance"):
            table[column] = table[column].map("{:.1g}".format)
        warnings = [f"R warned: {' '.join(warning.split())[:200]}" for warning in self.warnings[:5]]
        return Display(self.verdict, [*self.coverage, versions], table, [*self.notes, *warnings])
