"""The part of the study that learns: scaling, both selections, every model, and the choice."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from circumflex.data.dataset import Dataset, Schema
from circumflex.data.table import Table
from circumflex.errors import FitError, UndefinedError
from circumflex.inference.scoring import AREA_UNDER_ROC
from circumflex.models.contract import Predictions, Settings
from circumflex.models.registry import find_method
from circumflex.preprocess.features import Features
from circumflex.protocols.grassi.settings import ENTRIES, METHODS, Entry, Grassi
from circumflex.rcompat.stream import RStream, StreamState
from circumflex.running.runner import Runner
from circumflex.selection.elastic_net import elastic_net_selection
from circumflex.selection.repeated import RepeatedRfe, repeat_rfe
from circumflex.selection.rfe import Rfe, RfeControl
from circumflex.training.call import TrainCall, TrainControl
from circumflex.training.learner import make_learner
from circumflex.training.model import FittedModel
from circumflex.training.planning import draw_seeds
from circumflex.training.repeatable import InnerLimits
from circumflex.training.tuning import TrainResult, run_train

LATER_STEPS = (
    "single features",
    "bootstrap",
    "nested",
    "bias",
    "tournament",
    "calibration",
    "permutations",
)


@dataclass(frozen=True)
class Seeds:
    """All drawn first, in this order, so that no setting changes another step's seed."""

    models: dict[Entry, int]
    later: dict[str, int]
    rfe_runs: list[int]

    @classmethod
    def draw(cls, stream: RStream, n_runs: int) -> "Seeds":
        seeds = iter(draw_seeds(stream, len(ENTRIES) + len(LATER_STEPS) + n_runs).tolist())
        return cls(
            {each: next(seeds) for each in ENTRIES},
            {each: next(seeds) for each in LATER_STEPS},
            [*seeds],
        )

    def in_order(self) -> list[int]:
        return [*self.models.values(), *self.later.values(), *self.rfe_runs]

    @property
    def for_sample(self) -> int:
        """Where pairs are sampled, every model starts from this seed, and so draws the same."""
        return self.models[ENTRIES[0]]


@dataclass(frozen=True, eq=False)
class Model:
    entry: Entry
    features: Features
    fit: TrainResult

    @property
    def name(self) -> str:
        return self.entry.name

    @property
    def auc(self) -> float:
        return self.fit.estimate

    @property
    def final(self) -> FittedModel:
        """The final fit, taking rows as the cohort's table has them."""
        return self.fit.model.after(self.features.pipeline, Schema(self.features.columns, None))


@dataclass(frozen=True, eq=False)
class Search:
    settings: Grassi
    data: Dataset
    start: StreamState
    seeds: Seeds
    rfe: RepeatedRfe | None
    selected: dict[str, list[str]]
    """The variables of "all", and of "EN" and "RFE" where those ran."""
    models: tuple[Model, ...]
    skipped: dict[Entry, str]
    """The models that could not be fitted, and why."""

    @property
    def best(self) -> Model:
        """The highest AUC; of equals, the first."""
        return max(self.models, key=lambda model: model.auc)

    @property
    def n_pairs(self) -> int:
        """Held out for each model."""
        return len(self.best.fit.plan.resamples)

    @property
    def is_sampled(self) -> bool:
        return self.n_pairs < count_pairs(self.data)

    @property
    def steps(self) -> list[str]:
        selections = [f"selection by {name}" for name in self.selected if name != "all"]
        choice = ["the choice among models"] if len(self.models) > 1 else []
        return ["scaling", *selections, "tuning", *choice]

    @property
    def estimate(self) -> float:
        return self.best.auc

    @property
    def choice(self) -> str:
        return self.best.name

    def limits_for(self, asked: InnerLimits) -> InnerLimits:
        return inner_limits(self.settings, self.data, asked)

    def redo(self, data: Dataset, stream: RStream, limits: InnerLimits, runner: Runner) -> "Search":
        return run_search(self.settings, data, stream, limits, runner)

    def predict_table(self, table: Table) -> Predictions:
        return self.best.final.predict_table(table)


def count_pairs(data: Dataset, at_most: int | None = None) -> int:
    n_pairs = int(np.bincount(data.outcome.codes).prod())
    return min(n_pairs, at_most or n_pairs)


def samples_pairs(data: Dataset, max_pairs: int | None) -> bool:
    return count_pairs(data, max_pairs) < count_pairs(data)


def inner_limits(settings: Grassi, data: Dataset, asked: InnerLimits) -> InnerLimits:
    """The defaults keep a five-fold nested estimate near the cost of the study itself."""
    pairs = (
        asked.max_pairs
        or settings.inner_max_pairs
        or math.ceil(count_pairs(data, settings.max_pairs) / 3)
    )
    runs = asked.rfe_runs or settings.inner_rfe_runs or math.ceil(settings.rfe_runs / 4)
    return InnerLimits(pairs, runs if settings.uses_rfe else None)


def pair_call(
    method: str, settings: Grassi, stream: RStream, max_pairs: int | None = None
) -> TrainCall:
    learner = make_learner(
        find_method(method), class_probs=True, rounding=stream.rounding, as_in=settings.as_in
    )
    control = TrainControl("lpocv", search="random", max_pairs=max_pairs)
    return TrainCall(learner, AREA_UNDER_ROC, control, settings.candidates)


def expected_times(
    settings: Grassi, shape: tuple[int, int], n_pairs: int, n_runs: int
) -> list[float]:
    """Rough nanoseconds of the rfe runs and then of each model, to tell the time left."""
    (n_columns, n_rows) = shape
    plain = Settings(True, False, {})
    sizes = settings.rfe_sizes or range(1, n_columns + 1)
    per_tree = sum(n_rows * math.log2(n_rows) * (1 + 2 * math.sqrt(size)) for size in sizes)
    times = [settings.uses_rfe * n_runs * settings.rfe_folds * settings.rfe_trees * per_tree]
    for entry in settings.entries:
        method = find_method(METHODS[entry.learner])
        width = (
            n_columns
            * (2 if entry.learner == "EN-poly" else 1)
            // (1 if entry.features == "all" else 2)
        )
        n_candidates = settings.candidates if method.parameters else 1
        times.append(n_pairs * n_candidates * method.fit_time(n_rows, 2, width, plain))
    return times


def run_search(
    settings: Grassi, data: Dataset, stream: RStream, limits: InnerLimits, runner: Runner
) -> Search:
    start = stream.snapshot()
    table = data.predictors
    seeds = Seeds.draw(stream, limits.rfe_runs or settings.rfe_runs)
    features = Features.learn(table)
    n_pairs = count_pairs(data, limits.max_pairs)
    for_rfe, *for_models = runner.split(
        expected_times(settings, table.values.shape, n_pairs, len(seeds.rfe_runs))
    )
    selected = {"all": table.names}
    rfe = None
    if settings.uses_rfe:
        streams = [stream.reseeded(seed) for seed in seeds.rfe_runs]
        rfe = select_by_rfe(settings, data, features, streams, for_rfe)
        selected["RFE"] = rfe.selected
    models = []
    skipped = {}
    is_sampled = samples_pairs(data, limits.max_pairs)
    for entry, own_runner in zip(settings.entries, for_models, strict=True):
        call = pair_call(METHODS[entry.learner], settings, stream, limits.max_pairs)
        own_stream = stream.reseeded(seeds.for_sample if is_sampled else seeds.models[entry])
        try:
            chosen = features_for(entry, features, selected.get(entry.features, ()))
            design, _ = chosen.design(table)
            fit = run_train(
                call, Dataset(design, data.outcome), own_stream, own_runner.within(entry.name)
            )
        except (FitError, UndefinedError) as error:
            skipped[entry] = str(error)
            own_runner.finish(f"{entry.name} skipped")
            continue
        models.append(Model(entry, chosen, fit))
        if entry.learner == "EN":
            selected["EN"] = selected_by_net(models[-1], data)
    if not models:
        raise FitError(f"No model could be fitted. {next(iter(skipped.values()))}")
    return Search(settings, data, start, seeds, rfe, selected, tuple(models), skipped)


def select_by_rfe(
    settings: Grassi, data: Dataset, features: Features, streams: Sequence[RStream], runner: Runner
) -> RepeatedRfe:
    sizes = settings.rfe_sizes or range(1, len(data.predictors.columns) + 1)
    call = Rfe(
        sizes, "rf", RfeControl("cv", settings.rfe_folds), "Accuracy", {"ntree": settings.rfe_trees}
    )
    standardised = Dataset(features.standardised(data.predictors), data.outcome)
    return repeat_rfe(call, standardised, streams, settings.as_in, runner)


def selected_by_net(net: Model, data: Dataset) -> list[str]:
    """The variables that an elastic net on all of them uses."""
    design, origins = net.features.design(data.predictors)
    used = origins[np.isin(design.names, elastic_net_selection(net.fit))]
    return [data.predictors.names[position] for position in np.unique(used)]


def features_for(entry: Entry, features: Features, names: Sequence[str]) -> Features:
    if not names:
        raise UndefinedError(f"The selection by {entry.features} is empty.")
    return replace(features.select(names), degree=3 if entry.learner == "EN-poly" else 1)
