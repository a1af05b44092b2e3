"""What a check collects as it compares, and what the replays of all results share."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from circumflex.arrays import Floats, Ints
from rbridge.report import Stage, compare
from rbridge.script import Script
from rbridge.tolerances import limit

Answer = dict[str, Any]


@dataclass
class Findings:
    stages: list[Stage] = field(default_factory=list)
    fits_replayed: int = 0
    fits_in_all: int = 0
    taken_from_us: list[str] = field(default_factory=list)
    near_ties: list[dict[str, Any]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def compare(
        self,
        stage: str,
        what: str,
        ours: ArrayLike,
        theirs: ArrayLike,
        tolerance: str | float = "exact",
        show: bool = False,
    ) -> bool:
        allowed = limit(tolerance) if isinstance(tolerance, str) else tolerance
        self.stages.append(compare(stage, what, ours, theirs, allowed, show))
        return self.stages[-1].agrees


@dataclass
class Replay:
    """A script being written, and the comparisons that wait for its answer."""

    max_fits: float
    script: Script = field(default_factory=Script)
    comparisons: list[Callable[[Answer, Findings], None]] = field(default_factory=list)
    expected_fits: int = 0


def positions(numbers: Floats | None) -> Ints:
    """R's row numbers as 0-based positions."""
    return np.asarray([] if numbers is None else numbers - 1, np.int64)


def put_in(stated: ArrayLike, before: ArrayLike, after: ArrayLike) -> Floats:
    """A stated value, moved as R's order of near ties moves the value that we recompute.

    So a wrong stated value stays wrong, instead of being replaced by the recomputed one.
    """
    return np.asarray(np.asarray(stated, float) + np.nan_to_num(np.subtract(after, before)))
