"""All that nested estimates and permutation tests know of an analysis."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Protocol, TypeVar, cast, runtime_checkable

from circumflex.data.dataset import Dataset
from circumflex.data.table import Table
from circumflex.errors import InputError, counted, whole_number
from circumflex.models.contract import Predictions
from circumflex.rcompat.stream import RStream, StreamState
from circumflex.resampling.control import Resampling
from circumflex.running.runner import Runner

Control = TypeVar("Control", bound=Resampling)
_PLENTY = 20


@dataclass(frozen=True)
class InnerLimits:
    """Limits on an analysis that is redone many times. None leaves it its own default."""

    max_pairs: int | None = None
    rfe_runs: int | None = None
    repeats: int | None = None

    def __post_init__(self) -> None:
        for name in ("max_pairs", "rfe_runs", "repeats"):
            if getattr(self, name) is not None:
                whole_number(getattr(self, name), f"inner_{name}")

    def applied_to(self, control: Control) -> Control:
        if not control.scheme.holds_out_pairs or self.max_pairs is None:
            return control
        return replace(control, max_pairs=min(self.max_pairs, control.max_pairs or self.max_pairs))

    def describe(self) -> str:
        limits = []
        if self.max_pairs:
            limits.append(f"a sample of at most {counted(self.max_pairs, 'pair')}")
        if self.rfe_runs:
            limits.append(counted(self.rfe_runs, "rfe run"))
        if self.repeats:
            limits.append(f"{counted(self.repeats, 'repeat')} of the cross-validation")
        return " and ".join(limits)

    def describe_with(self, steps: Sequence[str]) -> str:
        """The steps that are redone, and then the limits if there are any."""
        redone = ", ".join(steps)
        limits = self.describe()
        return f"{redone}; with {limits}" if limits else redone


@runtime_checkable
class Repeatable(Protocol):
    """A finished analysis that can be run again on other rows, and predict."""

    @property
    def data(self) -> Dataset: ...

    @property
    def start(self) -> StreamState: ...

    @property
    def steps(self) -> Sequence[str]:
        """What running it again redoes."""

    @property
    def estimate(self) -> float:
        """Its own figure for its winner, signed so that higher is better."""

    @property
    def choice(self) -> str:
        """What it chose, in words."""

    def limits_for(self, asked: InnerLimits) -> InnerLimits:
        """The limits that apply to this analysis, with its defaults filled in."""

    def redo(
        self, data: Dataset, stream: RStream, limits: InnerLimits, runner: Runner
    ) -> "Repeatable": ...

    def predict_table(self, table: Table) -> Predictions: ...


class Study(Protocol):
    """The result of a study, whose search over models can be run again."""

    @property
    def search(self) -> Repeatable: ...


Analysis = Repeatable | Study


def side_by_side(source: Repeatable, n_times: int, runner: Runner) -> bool:
    """Whether workers take whole repetitions of an analysis, and not the steps of each in turn.

    A run with checkpoints goes in turn, so that little is lost when it is cut off.
    """
    is_plenty = n_times >= _PLENTY or not getattr(source, "shares_its_work", True)
    return is_plenty and runner.store is None


def repeatable(result: object) -> Repeatable:
    result = getattr(result, "search", result)
    if not hasattr(result, "redo"):  # isinstance would read `estimate`, which a fit may lack.
        raise InputError(f"Pass a result of train, rfe or a study, not a {type(result).__name__}.")
    return cast(Repeatable, result)
