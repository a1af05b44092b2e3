"""What the results of train, rfe and sbf have in common."""

from dataclasses import dataclass, replace
from typing import Any, Protocol

import pandas as pd

from circumflex.data.dataset import Dataset
from circumflex.errors import InputError
from circumflex.rcompat.departures import Departure
from circumflex.rcompat.stream import StreamState
from circumflex.resampling.control import Resampling
from circumflex.training.evaluation import Evaluation
from circumflex.training.fitted import Fitted
from circumflex.training.model import FittedModel
from circumflex.training.provenance import Provenance, provenance_of
from circumflex.training.repeatable import InnerLimits


class Call(Protocol):
    @property
    def control(self) -> Resampling: ...


@dataclass(frozen=True, repr=False, eq=False)
class ResampledFit(Fitted):
    results: pd.DataFrame
    """A row per candidate, with each metric's mean and deviation over the resamples."""
    resample: pd.DataFrame
    """The winner's metrics in each resample or, with `return_resamp="all"`, everyone's."""
    departures: tuple[Departure, ...]
    """Where the numbers differ from stock caret's on purpose."""
    notes: tuple[str, ...]
    """The warnings of the call, such as the causes of failed fits."""
    call: Call
    data: Dataset
    start: StreamState
    evaluation: Evaluation
    winner: int
    """The chosen candidate, as `evaluation` counts them."""
    model: FittedModel

    @property
    def estimate(self) -> float:
        """The winner's resampled metric, negated if lower is better."""
        if not len(self.evaluation.resamples):
            raise InputError("A fit without resampling has no estimate of its own.")
        return self.evaluation.signed_mean(self.winner)

    @property
    def omitted(self) -> pd.Index:
        """The labels of the rows that `na_action="omit"` dropped."""
        given = self.data.given
        if given is None or given.omission is None:
            return pd.Index([])
        return given.frame.index.delete(given.omission.kept.tolist())

    def limits_for(self, asked: InnerLimits) -> InnerLimits:
        return InnerLimits(asked.max_pairs if self.call.control.scheme.holds_out_pairs else None)

    def call_for(self, data: Dataset, limits: InnerLimits) -> Any:
        """The call as it is redone on other rows."""
        control = self.call.control
        has_seeds = getattr(control, "seeds", None) is not None
        if (control.is_explicit or has_seeds) and data.n_rows != self.data.n_rows:
            raise InputError(
                "This call lists its resamples by row position, or their seeds, so it cannot be "
                "redone on fewer rows. Train with a resampling method instead, and pass your own "
                "folds as outer=."
            )
        return replace(self.call, control=limits.applied_to(control))  # type: ignore[type-var]

    def provenance(self, with_data: bool) -> Provenance:
        return provenance_of(self.call, self.data, with_data)

    def describe_resampling(self) -> str:
        as_in = f", as in {self.model.as_in}" if self.model.as_in else ""
        words = self.call.control.describe(len(self.evaluation.resamples))
        return f"Resampling: {words}; {self.start}{as_in}"
