"""The settings of preprocessing steps: caret's `preProcOptions`."""

import numbers
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from circumflex.errors import InputError, known_fields, share, whole_number


@dataclass(frozen=True)
class StepOptions:
    thresh: float = 0.95
    """pca keeps the fewest components that explain this share, and at least two."""
    pca_comp: int | None = None
    """Or else this many."""
    k: int = 5
    freq_cut: float = 95 / 5
    unique_cut: float = 10.0
    cutoff: float = 0.9

    def __post_init__(self) -> None:
        share(self.thresh, "thresh")
        share(self.cutoff, "cutoff")
        object.__setattr__(self, "k", whole_number(self.k, "k"))
        if self.pca_comp is not None:
            object.__setattr__(self, "pca_comp", whole_number(self.pca_comp, "pca_comp"))
        for name in ("freq_cut", "unique_cut"):
            value = getattr(self, name)
            if not (isinstance(value, numbers.Real) and float(value) >= 0):
                raise InputError(f"{name} must be a number of at least 0, not {value!r}.")


def read_step_options(given: Mapping[str, Any] | None) -> StepOptions:
    return StepOptions(**known_fields(given or {}, StepOptions, "pre_process option"))
