"""What the results of rfe and sbf have in common."""

from dataclasses import dataclass
from typing import Self, cast

from circumflex.data.dataset import Dataset
from circumflex.errors import listing
from circumflex.rcompat.stream import RStream
from circumflex.running.runner import Runner
from circumflex.selection.functions import Functions
from circumflex.training.repeatable import InnerLimits
from circumflex.training.resampled import ResampledFit


@dataclass(frozen=True, repr=False, eq=False)
class SelectionResult(ResampledFit):
    opt_variables: list[str]
    functions: Functions
    """The model that was fitted to each set of variables."""

    shares_its_work = False

    @property
    def choice(self) -> str:
        """The selected variables, in words."""
        return listing(self.opt_variables, limit=4)

    def redo(self, data: Dataset, stream: RStream, limits: InnerLimits, runner: Runner) -> Self:
        return cast(Self, self.call_for(data, limits).run(data, stream, self.model.as_in, runner))
