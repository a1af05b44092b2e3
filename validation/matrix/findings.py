"""What a call found, in one form for both sides, and where two such findings differ."""

import zlib
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from rbridge.tolerances import limit


@dataclass
class Findings:
    """Each field is a stage: a dict of numbers or of texts. None is a stage that was not seen.

    Candidates are numbered as in `results`. Held-out rows are keyed by (candidate, their rows).
    """

    resamples: dict | None = None
    grid: dict | None = None
    held_out_values: dict | None = None
    held_out_classes: dict | None = None
    metrics: dict | None = None
    choice: dict | None = None
    winner_by_resample: dict | None = None
    final_values: dict | None = None
    final_classes: dict | None = None
    stream: dict | None = None
    apparent: dict = field(default_factory=dict)
    """Under boot632, each candidate's values and classes on its own training rows."""
    error: str | None = None
    """Why the call stopped."""
    final_error: str | None = None
    """Why the final model gave no predictions."""
    remarks: list = field(default_factory=list)
    """R's warnings, or the names of circumflex's departures."""

    @property
    def stop(self):
        return self.error or self.final_error

    def before_predicting(self):
        return replace(self, final_values=None, final_classes=None, final_error=None)


def stage_limits(prediction_limit):
    """The stages, in the order in which a call reaches them."""
    exact, numeric = limit("exact"), limit("numeric")
    return {
        "resamples": exact,
        "grid": numeric,
        "held_out_values": prediction_limit,
        "held_out_classes": exact,
        "metrics": numeric,
        "choice": exact,
        "winner_by_resample": numeric,
        "final_values": prediction_limit,
        "final_classes": exact,
        "stream": exact,
    }


class Gap(NamedTuple):
    """The largest difference in a stage: absolute, and relative above 1."""

    size: float
    where: object = None
    one: object = None
    other: object = None

    def __str__(self):
        one, other = (" ".join(str(each).split())[:80] for each in (self.one, self.other))
        return f"by {self.size:.1e} at {self.where}: {one} against {other}"


def _gap(where, one, other):
    """Unequal texts, and a number against none, are infinitely far apart."""
    if one is None or other is None or np.shape(one) != np.shape(other):
        return Gap(np.inf, where, one, other)
    one, other = np.ravel(one), np.ravel(other)
    if one.dtype.kind != "f" or other.dtype.kind != "f":
        return Gap(0.0 if one.tolist() == other.tolist() else np.inf, where, one, other)
    with np.errstate(invalid="ignore"):
        sizes = np.nan_to_num(abs(one - other) / np.maximum(1, abs(other)), nan=np.inf)
    sizes[(one == other) | (np.isnan(one) & np.isnan(other))] = 0
    if not sizes.any():
        return Gap(0.0)
    return Gap(sizes.max(), where, one[sizes.argmax()], other[sizes.argmax()])


def stage_gap(stage, one, other):
    one, other = getattr(one, stage), getattr(other, stage)
    if one is None or other is None:
        return Gap(0.0)
    gaps = [_gap(key, one.get(key), other.get(key)) for key in one | other]
    return max(gaps, key=lambda gap: gap.size, default=Gap(0.0))


def differences(one, other, limits):
    """The gap of each stage that is past its limit."""
    gaps = {stage: stage_gap(stage, one, other) for stage in limits}
    return {stage: gap for stage, gap in gaps.items() if gap.size > limits[stage]}


def as_numbers(values):
    """The values of a tuning parameter. A word is known by its checksum."""
    numbers = [zlib.crc32(each.encode()) if isinstance(each, str) else each for each in values]
    return np.array(numbers, float)
