"""What rfe and sbf both check and draw before their first fit."""

from collections.abc import Mapping
from typing import Any, NamedTuple, Protocol

from circumflex.data.dataset import Dataset
from circumflex.errors import InputError
from circumflex.inference.scoring import Scoring
from circumflex.rcompat.stream import RStream
from circumflex.resampling.control import Resampling
from circumflex.resampling.resamples import Resamples
from circumflex.selection.custom import RfeFunctions
from circumflex.selection.functions import FUNCTIONS, Functions, FunctionsRequest
from circumflex.training.call import scoring_for
from circumflex.training.idioms import require_usual_direction
from circumflex.training.planning import skip_draws_of_summary_test


class Request(Protocol):
    """An `Rfe` or an `Sbf`."""

    @property
    def functions(self) -> str | RfeFunctions: ...

    @property
    def control(self) -> Resampling: ...

    @property
    def metric(self) -> object: ...

    @property
    def options(self) -> Mapping[str, Any]: ...


class SelectionPlan(NamedTuple):
    functions: Functions
    resamples: Resamples
    scoring: Scoring


def require_held_out_rows(control: Resampling, needed_by: str) -> None:
    if not control.scheme.scores_held_out_rows:
        raise InputError(
            f"{needed_by} needs held-out rows, so its method cannot be {control.method!r}."
        )


def plan_selection(
    request: Request, data: Dataset, stream: RStream, as_in: str | None, ranks: bool
) -> SelectionPlan:
    options = dict(request.options)
    maximize = options.pop("maximize", None)
    asked = FunctionsRequest(options, data, stream.rounding, as_in, ranks, request)
    given = request.functions
    functions = (FUNCTIONS[given] if isinstance(given, str) else given).read(asked)
    control = request.control
    functions.learner.pipeline.require_usable_rows(data.predictors)
    if functions.tuning is not None:
        control.require_order_kept_around(functions.tuning.control, "train_control")
    has_probabilities = functions.gives_probabilities
    scoring = scoring_for(request.metric, data.outcome.task, control, has_probabilities, as_in)
    require_usual_direction(maximize, scoring)
    if scoring.needs_probabilities and not has_probabilities:
        raise InputError(
            f"{scoring.metric} needs probabilities: {functions.needs_for_probabilities}."
        )
    resamples = control.split(data, stream)
    skip_draws_of_summary_test(stream, data.n_rows, len(data.outcome.levels))
    return SelectionPlan(functions, resamples, scoring)
