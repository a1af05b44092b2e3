"""A method with its pipeline: what is fitted to each resample, and at last to all rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from circumflex.arrays import Bools, Floats, Ints
from circumflex.data.dataset import Dataset
from circumflex.data.table import Table
from circumflex.models.contract import (
    Failure,
    Method,
    Options,
    Predictions,
    Settings,
    UnfitError,
)
from circumflex.models.external import knowing_columns
from circumflex.models.parameters import read_options
from circumflex.preprocess.as_text import reads_as_numbers
from circumflex.preprocess.coding import KEEP_GAPS
from circumflex.preprocess.design import Design
from circumflex.preprocess.folds import Folds
from circumflex.preprocess.options import StepOptions
from circumflex.preprocess.pipeline import LearnedPipeline, Pipeline
from circumflex.preprocess.steps import UNBOUNDED_BOX_COX
from circumflex.rcompat.departures import Departure
from circumflex.rcompat.stream import RStream
from circumflex.rcompat.versions import Rules, rules_for
from circumflex.training.model import FittedModel
from circumflex.training.undefined_rows import set_aside_undefined


@dataclass(frozen=True, eq=False)
class Learner:
    """Make one with `make_learner`."""

    method: Method
    settings: Settings
    as_in: str | None
    steps: tuple[str, ...]
    """caret's `preProcess`."""
    step_options: StepOptions
    sampling: str | None = None
    passes_gaps: bool = False
    """`na_action="pass"`: missing values that no step fills in go on to the method."""
    labels_as_numbers: bool = False
    """Factors are read as the numbers that their labels spell, which only `as_in` asks for."""

    @property
    def rules(self) -> Rules:
        return rules_for(self.as_in)

    @property
    def coding(self) -> str:
        return "labels as numbers" if self.labels_as_numbers else self.method.coding

    @property
    def _leaves_undefined_rows(self) -> bool:
        return "BoxCox" in self.steps and self.rules.box_cox_leaves_gaps

    @cached_property
    def preprocessing(self) -> Pipeline:
        """What each fit learns from its own training rows, once their factors are coded."""
        steps = list(self.steps)
        if self._leaves_undefined_rows:
            steps[steps.index("BoxCox")] = UNBOUNDED_BOX_COX
        if self.labels_as_numbers:
            steps.append("seven digits")
        if self.sampling is not None:
            steps.insert(0, self.sampling)
        if self.method.scales_columns and not self.rules.constant_column_stops_scaling:
            steps.append("drop constants")
        if (self.passes_gaps or self._leaves_undefined_rows) and self.method.takes_gaps:
            steps.append(KEEP_GAPS)
        return Pipeline(tuple(steps), self.step_options)

    @cached_property
    def pipeline(self) -> Pipeline:
        return Pipeline((self.coding, *self.preprocessing.steps), self.step_options)

    def coded(self, data: Dataset, held_out: Table | None = None) -> Design:
        """One fold that trains on all the data, with its factors as the method takes them."""
        self.method.require_few_levels(data.predictors)
        return Pipeline((self.coding,)).learn(Design.of(data, held_out))[0]

    def score(
        self, design: Design, grid: Floats, seeds: Ints, out_of_bag: bool = False
    ) -> tuple[Predictions, frozenset[Departure]]:
        """Preprocess a block of coded folds, and predict its held-out rows with each candidate.

        `seeds` is [fold, candidate]. With sampling, all the candidates must share one fit.
        """
        streams = []
        if self.sampling is not None:
            streams = [RStream(seed, self.settings.sample_kind) for seed in seeds[:, 0].tolist()]
        design, learned = self.preprocessing.learn(design, streams)
        starts = seeds.copy()
        for fold, stream in enumerate(streams):  # The fit carries on where sampling left off.
            starts[fold] = stream.position_since(seeds[fold, 0])
        folds = design.folds
        rows = set_aside_undefined(folds, self.method) if self._leaves_undefined_rows else None
        is_undefined = self._blank_undefined(folds, in_training_only=rows is not None)
        departures = learned.departures.union(self.method.departures_in(folds, grid, self.settings))
        out = Predictions.blank(len(grid), folds.n_held, folds.n_classes)
        method = knowing_columns(self.method, design.columns)
        score = method.out_of_bag if out_of_bag else method.score
        assert score is not None
        if rows is None:
            score(folds, grid, starts, self.settings, out)
        else:
            with np.errstate(invalid="ignore"):
                score(folds, grid, starts, self.settings, out)
            rows.mark(out, folds, self.method)
        out.fail_folds(folds.n_held, is_undefined, Failure.NOT_FINITE)
        out.fail_folds(folds.n_held, folds.n_columns == 0, Failure.NO_COLUMNS)
        return out, departures

    def prepare(
        self, data: Dataset, stream: RStream, held_out: Table | None = None
    ) -> tuple[Design, LearnedPipeline]:
        """One fold after the whole pipeline, fit for the method to take."""
        self.method.require_few_levels(data.predictors)
        design, learned = self.pipeline.learn(Design.of(data, held_out), [stream])
        if self._blank_undefined(design.folds)[0]:
            raise UnfitError(Failure.NOT_FINITE)
        if not design.folds.n_columns[0]:
            raise UnfitError(Failure.NO_COLUMNS)
        return design, learned

    def fit(self, data: Dataset, candidate: Floats, stream: RStream) -> FittedModel:
        design, learned = self.prepare(data, stream)
        # The final model gives probabilities, whether or not the resamples were asked for them.
        asked = replace(self.settings, class_probs=bool(data.outcome.levels))
        departures = self.method.departures_in(design.folds, candidate[None], asked)
        method = knowing_columns(self.method, design.columns)
        try:
            state = method.fit(design.folds, candidate, self.settings, stream)
        except UnfitError as error:
            if error.column is not None:
                error.args = (f"{error} It is column {design.names[error.column]!r}.",)
            raise
        return FittedModel(
            method=self.method,
            settings=self.settings,
            as_in=self.as_in,
            schema=data.schema,
            outcome=data.outcome.take(np.empty(0, np.int64)),
            pipeline=learned,
            state=state,
            stream=stream.snapshot(),
            departures=learned.departures.union(departures),
        )

    def _blank_undefined(self, folds: Folds, in_training_only: bool = False) -> Bools:
        """Which folds the steps left with a value that is no number. Solvers see 0 there."""
        if not self.preprocessing.can_leave_gaps:
            return np.zeros(len(folds.x), np.bool_)
        is_gap = self.preprocessing.is_undefined(folds.x)
        if in_training_only:
            is_gap &= folds.in_training()[:, None]
        folds.x[is_gap] = 0
        is_row = np.arange(folds.x.shape[2]) < (folds.n_train + folds.n_held)[:, None]
        return np.asarray((is_gap & folds.in_use()[:, :, None] & is_row[:, None]).any(axis=(1, 2)))


def make_learner(
    method: Method,
    *,
    class_probs: bool,
    rounding: bool,
    as_in: str | None = None,
    options: Options | None = None,
    data: Dataset | None = None,
    steps: Sequence[str] = (),
    step_options: StepOptions | None = None,
    sampling: str | None = None,
    passes_gaps: bool = False,
) -> Learner:
    """Options that are not given take the method's defaults. `rounding` is the stream's rule.

    Options that are given by class or by column need the `data`.
    """
    rules = rules_for(as_in)
    settings = Settings(
        class_probs,
        rounding,
        read_options(method.options, options or {}, data),
        rules.class_pairs_are_mixed_up,
        rules.small_class_weighs_one,
    )
    step_options = step_options or StepOptions()
    may_read_labels = rules.labels_become_numbers and method.reads_labels_as_numbers
    reads_labels = may_read_labels and data is not None and reads_as_numbers(data.predictors)
    return Learner(
        method, settings, as_in, tuple(steps), step_options, sampling, passes_gaps, reads_labels
    )
