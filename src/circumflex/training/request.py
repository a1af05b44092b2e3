"""What a user asks of train, and the checked call that it becomes once the data are known."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np

from circumflex.data.dataset import Dataset
from circumflex.errors import InputError, listing, whole_number
from circumflex.inference.scoring import Metric
from circumflex.models.contract import MAX_CANDIDATES, Method, Options
from circumflex.models.external import ExternalMethod, MethodRequest, MethodSource
from circumflex.models.parameters import read_grid
from circumflex.models.registry import find_method, methods_for
from circumflex.preprocess.design import Design
from circumflex.preprocess.options import read_step_options
from circumflex.preprocess.pipeline import Pipeline
from circumflex.preprocess.steps import read_steps
from circumflex.rcompat.stream import RStream
from circumflex.rcompat.versions import rules_for
from circumflex.running.runner import Runner
from circumflex.training.call import Selector, TrainCall, TrainControl, scoring_for
from circumflex.training.idioms import refuse_option, require_usual_direction, without_idioms
from circumflex.training.learner import make_learner
from circumflex.training.tuning import TrainResult, run_train

_NEVER_PASSED_ON = {"maximize", "positive"}
_OTHER_ARGUMENTS = (
    "weights",
    "groups",
    "independent",
    "na_action",
    "event",
    "task",
    "seed",
    "as_in",
    "n_jobs",
    "progress",
    "scheduler",
)


@dataclass(frozen=True, eq=False)
class Train:
    """The arguments of `train`, without data. rfe and sbf take one, to tune inside each fit."""

    method: Any = "rf"
    metric: str | Metric | None = None
    control: TrainControl | None = None
    tune_length: int | None = None
    tune_grid: Any = field(default=None, repr=False)
    pre_process: str | Iterable[str] | None = None
    select: Selector | None = None
    options: Mapping[str, Any] = field(default_factory=dict)
    passes_gaps: bool = False

    def __post_init__(self) -> None:
        if not isinstance(self.control, TrainControl | None):
            raise InputError(
                f"control must be a TrainControl, not a {type(self.control).__name__}."
            )
        if self.select is not None and not isinstance(self.select, Selector):
            raise InputError(f"select must be a selection such as Rfe(...), not {self.select!r}.")
        if not isinstance(self.pre_process, str | None):
            object.__setattr__(self, "pre_process", tuple(self.pre_process))

    def run(self, data: Dataset, stream: RStream, as_in: str | None, runner: Runner) -> TrainResult:
        return run_train(self.call_for(data, stream.rounding, as_in), data, stream, runner)

    def call_for(self, data: Dataset, rounding: bool, as_in: str | None) -> TrainCall:
        control, task = self.control or TrainControl(), data.outcome.task
        method, grid, given = self._method_grid_and_options(data, control)
        spelt = {name.replace(".", "_"): name for name in method.defaults}
        options = {spelt.get(name, name): value for name, value in given.items()}
        scoring = scoring_for(self.metric, task, control, control.class_probs, as_in, method.name)
        needs_probabilities = control.scheme.holds_out_pairs or scoring.needs_probabilities
        class_probs = task != "regression" and (control.class_probs or needs_probabilities)
        require_usual_direction(options.pop("maximize", None), scoring)
        options = without_idioms(options, method, data.outcome, class_probs)
        require_known_options(options, method, method.defaults, self)
        learner = make_learner(
            method,
            class_probs=class_probs,
            rounding=rounding,
            as_in=as_in,
            options=options,
            data=data,
            steps=self._steps(method, data, as_in),
            step_options=read_step_options(control.pre_process_options),
            sampling=control.sampling,
            passes_gaps=self.passes_gaps,
        )
        length = self.tune_length
        if length is None:
            length = 3 if control.scheme.resamples else 1
        call = TrainCall(
            learner=learner,
            scoring=scoring,
            control=control,
            tune_length=whole_number(length, "tune_length", 1, MAX_CANDIDATES),
            tune_grid=None if grid is None else read_grid(grid, method),
            select=self.select,
        )
        _require_fitting_parts(call, data)
        if self.passes_gaps and np.isnan(data.predictors.values).any():
            _require_gaps_taken(call, data)
        return call

    def _steps(self, method: Method, data: Dataset, as_in: str | None) -> tuple[str, ...]:
        if not self.pre_process:
            return ()
        coded, _ = Pipeline((method.coding,)).learn(Design.of(data))
        steps = read_steps(self.pre_process, coded.folds.numeric.sum())
        is_sampled = self.control is not None and self.control.sampling is not None
        if rules_for(as_in).formula_skips_yeo_johnson and data.formula and not is_sampled:
            return tuple(step for step in steps if step != "YeoJohnson")
        return steps

    def _method_grid_and_options(
        self, data: Dataset, control: TrainControl
    ) -> tuple[Method, Any, Options]:
        if isinstance(self.method, MethodSource):
            passed_on = dict(self.options)
            idioms = {name: passed_on.pop(name) for name in _NEVER_PASSED_ON & passed_on.keys()}
            method, options = self.method.method_for(
                MethodRequest(data, self.tune_grid, passed_on, control.search, control.sampling)
            )
            return method, self.tune_grid, {**options, **idioms}
        if not hasattr(self.method, "get_params"):
            return find_method(self.method, data.outcome.task), self.tune_grid, self.options
        from circumflex.models.estimator import method_of

        if self.tune_grid is None and self.tune_length not in (None, 1):
            raise InputError("An estimator has no grid of its own. List its values in tune_grid.")
        return *method_of(self.method, self.tune_grid, data.outcome), self.options


def require_known_options(
    options: Iterable[str], method: Method, known: Iterable[str], request: Any
) -> None:
    """An unknown option is as likely a misspelt argument, so both are offered."""
    known = list(known)
    arguments = [each.name for each in fields(request) if each.name != "options"]
    for name in options:
        if name not in known:
            refuse_option(name, method, known, [*arguments, *_OTHER_ARGUMENTS])


def _require_gaps_taken(call: TrainCall, data: Dataset) -> None:
    learner, task = call.learner, data.outcome.task
    if learner.pipeline.imputes:
        return
    if not learner.method.takes_gaps:
        able = [name for name in methods_for(task) if find_method(name, task).takes_gaps]
        raise InputError(
            f"na_action='pass' leaves missing values to the method, and {learner.method.name!r} "
            "takes none. Add pre_process='medianImpute', drop their rows with na_action='omit', "
            f"or use one of {listing(able)}."
        )
    for step in sorted({"pca", "spatialSign"} & set(learner.steps)):
        raise InputError(
            f"{step} mixes the columns, so it needs every value. Add 'medianImpute' to pre_process."
        )


def _require_fitting_parts(call: TrainCall, data: Dataset) -> None:
    method, control, task = call.learner.method, call.control, data.outcome.task
    if call.select is not None:
        control.require_order_kept_around(call.select.control, "select=")
    if data.weights is not None and not method.takes_weights:
        able = [name for name in methods_for(task) if find_method(name, task).takes_weights]
        raise InputError(
            f"{method.name!r} takes no case weights; caret would ignore them. Drop weights=, or "
            f"use one of {listing(able)}."
        )
    lacks_scores = isinstance(method, ExternalMethod) and not method.gives_probabilities
    if lacks_scores and call.learner.settings.class_probs:
        raise InputError(
            f"{method.label} gives no probabilities, which class_probs, leave-pair-out and metrics "
            "such as ROC need. Use metric='Accuracy' or 'Kappa', or another method."
        )
    if not method.gives_probabilities and "logLoss" in call.scoring.names:
        raise InputError(
            f"{method.name} gives scores, and logLoss needs probabilities. Wrap it in "
            "CalibratedClassifierCV, or use metric='ROC'."
        )
    if control.scheme.is_out_of_bag and (method.out_of_bag is None or call.select is not None):
        raise InputError(
            "'oob' needs method='rf' or 'ranger', and no select=. Use method='cv' or 'boot'."
        )
    if control.sampling is None:
        return
    if task == "regression":
        raise InputError("sampling evens out classes, and a regression has none. Drop sampling=.")
    if data.weights is not None:
        raise InputError("sampling and weights both even out the classes. Use one of them.")
    if control.sampling == "smote":
        has_factors = any(column.is_factor or column.logical for column in data.predictors.columns)
        if (has_factors and method.coding != "dummies") or np.isnan(data.predictors.values).any():
            raise InputError(
                "smote needs numbers without gaps. Use a formula to turn factors into dummies, "
                "or sampling='up'."
            )
