"""The features and the classifier that best trade stability against performance."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from circumflex.arrays import Ints
from circumflex.data.dataset import Dataset, read_two_classes
from circumflex.display import Display
from circumflex.errors import InputError, known_fields, listing, warn
from circumflex.rcompat.collation import collation_key
from circumflex.rcompat.stream import RStream, Seed, StreamState, open_stream
from circumflex.selection.ensemble import scoring
from circumflex.selection.ensemble.risks import recalibration_of
from circumflex.selection.ensemble.settings import Ensemble
from circumflex.selection.ensemble.trials import ENSEMBLE, Trials
from circumflex.selection.rankers.registry import read_rankers
from circumflex.training.evaluation import Evaluation
from circumflex.training.fitted import Fitted
from circumflex.training.learner import FittedModel
from circumflex.training.planning import require_room
from circumflex.training.repeatable import Effort
from circumflex.training.runner import Runner, running

_EFFORTS = {"svmRadial": 3, "svmPoly": 3}
SHOWN = [
    "classifier",
    "k",
    "auc",
    "sensitivity",
    "specificity",
    "stability",
    "stability_permuted",
    "rpt",
]


@dataclass(frozen=True, repr=False, eq=False)
class EnsembleResult(Fitted):
    features: list[str]
    """The top k by mean rank over all folds, best first."""
    classifier: str
    results: pd.DataFrame
    """A row for each classifier and size k. `stability_permuted` is what shuffled labels reach."""
    all_features: pd.DataFrame
    """Each classifier without selection."""
    ranking: "pd.Series[float]"
    """Every feature's mean position over all folds, best first."""
    dropped: dict[str, float]
    """The features with too much missing, and the share that is."""
    notes: tuple[str, ...]
    places: dict[str, Ints]
    """By ranker, and for the ensemble: [fold, feature], from 0."""
    evaluations: dict[str, Evaluation]
    trials: Trials
    data: Dataset
    start: StreamState
    model: FittedModel

    steps = (
        "the missing-value rule",
        "imputation",
        "ranking",
        "SMOTE",
        "the choice of size and classifier",
    )

    @property
    def settings(self) -> Ensemble:
        return self.trials.settings

    @property
    def best(self) -> "pd.Series[Any]":
        """The chosen row of `results`."""
        return (
            self.results.set_index(["classifier", "k"], drop=False)
            .loc[[(self.classifier, len(self.features))]]
            .iloc[0]
        )

    @property
    def estimate(self) -> float:
        return float(self.best["auc"])

    @property
    def choice(self) -> str:
        return f"{self.classifier} on {len(self.features)} feature{'s' * (len(self.features) > 1)}"

    def effort_for(self, asked: Effort) -> Effort:
        return Effort(repeats=asked.repeats or math.ceil(self.settings.repeats / 5))

    def redo(
        self, data: Dataset, stream: RStream, effort: Effort, runner: Runner
    ) -> "EnsembleResult":
        return _select(
            replace(self.settings, repeats=effort.repeats or self.settings.repeats),
            data,
            stream,
            runner,
        )

    def tuning(self) -> tuple[pd.DataFrame, dict[str, Any]]:
        return self.results, {"classifier": self.classifier, "k": len(self.features)}

    def plot(self) -> Any:
        """Stability and performance against the size of the subset, as a matplotlib figure."""
        from circumflex.report import figures

        return figures.shown(figures.trade_off, self)

    def display(self) -> Display:
        settings = self.settings
        facts = [
            self.data.describe(),
            f"{settings.repeats} x {settings.folds}-fold cross-validation; {self.start}",
        ]
        if self.model.recalibration is not None:
            facts.append(self.model.recalibration.describe(self.event))
        notes = [
            f"Chosen, with beta = {settings.beta:g}: {self.choice}: {', '.join(self.features)}",
            "These AUCs are optimistic: sizes and classifier were chosen on the folds that score "
            "them. nested() gives an honest one.",
        ]
        table = scoring.best_by_classifier(self.results, settings.beta)[SHOWN].round(4)
        return Display("Feature-selection ensemble", facts, table, [*notes, *self.notes])


def ensemble_select(
    x: Any,
    y: Any,
    *,
    event: object = None,
    seed: Seed = None,
    n_jobs: int | None = None,
    progress: bool = False,
    scheduler: Any = None,
    **settings: Any,
) -> EnsembleResult:
    """Select features and a classifier as Pereira et al. 2018 do.

    settings: any of the fields of `Ensemble`, such as `rankers`, `classifiers`, `beta` or `raw`.
    """
    checked = Ensemble(**known_fields(settings, Ensemble, "setting"))
    data = read_two_classes(x, y, event, "The ensemble")
    with running(n_jobs, progress, scheduler) as runner:
        result = run_ensemble(checked, data, open_stream(seed), runner)
    for note in result.notes:
        warn(note)
    return result


def run_ensemble(
    settings: Ensemble, data: Dataset, stream: RStream, runner: Runner
) -> EnsembleResult:
    for_selection, for_risks = runner.split([15, 1])
    result = _select(settings, data, stream, for_selection)
    recalibration = recalibration_of(
        result.trials, result.classifier, len(result.features), for_risks.within("recalibration")
    )
    return replace(result, model=replace(result.model, recalibration=recalibration))


def _select(settings: Ensemble, data: Dataset, stream: RStream, runner: Runner) -> EnsembleResult:
    """With the classifier's own probabilities. Recalibration keeps their order, so an analysis
    that is redone for its AUC does without."""
    start = stream.snapshot()
    (usable, dropped) = usable_features(settings, data)
    trials = Trials.draw(settings, usable, stream)
    shuffles = [stream.sample(data.n_rows) for _ in range(settings.repeats)]
    rankers = read_rankers(settings.rankers)
    for_ranks, for_baseline, *for_classifiers = runner.split(
        [0.3, 0.3, *(_EFFORTS.get(name, 1) for name in settings.classifiers)]
    )
    places = trials.rank(rankers, for_ranks)
    baseline = scoring.stability_by_repeat(
        trials.rank(rankers, for_baseline, shuffles)[ENSEMBLE], trials
    ).mean(axis=1)
    evaluations = {
        name: trials.evaluate(name, places[ENSEMBLE], own)
        for name, own in zip(settings.classifiers, for_classifiers, strict=True)
    }
    tables = {
        name: scoring.size_table(each, places[ENSEMBLE], trials).assign(stability_permuted=baseline)
        for name, each in evaluations.items()
    }
    table = pd.concat(tables, names=["classifier"]).reset_index(level=0)
    results, all_features = (
        table[(table["k"] == trials.sizes[-1]) == is_all].reset_index(drop=True)
        for is_all in (False, True)
    )
    chosen = results.iloc[scoring.choose_row(results, settings)]
    ranking = _overall_ranking(places[ENSEMBLE], usable)
    features = ranking.index[: chosen["k"]].tolist()
    notes = [
        f"Left out, with more than {100 * settings.max_missing:g}% missing: {listing(dropped)}."
    ] * bool(dropped)
    notes += [f"{name}: {note}" for name, each in evaluations.items() for note in each.notes()]
    model = replace(_final_model(trials, chosen["classifier"], features), schema=data.schema)
    return EnsembleResult(
        features,
        chosen["classifier"],
        results,
        all_features,
        ranking,
        dropped,
        tuple(notes),
        places,
        evaluations,
        trials,
        data,
        start,
        model,
    )


def usable_features(settings: Ensemble, data: Dataset) -> tuple[Dataset, dict[str, float]]:
    """Apply the rule on missing values, once, and refuse data that the folds cannot take."""
    table, counts = data.predictors, np.bincount(data.outcome.codes)
    shares = dict(zip(table.names, np.isnan(table.values).mean(axis=1).tolist(), strict=True))
    dropped = {name: share for name, share in shares.items() if share > settings.max_missing}
    n_features, fewest = len(shares) - len(dropped), max(settings.folds, 4)
    if n_features <= min(settings.sizes, default=1):
        raise InputError(
            f"There are {n_features} usable features, so no smaller subset is left to try. Check "
            "sizes and max_missing."
        )
    if counts.min() < fewest:
        raise InputError(
            f"{settings.folds} folds need {fewest} rows of each class, but "
            f"{data.outcome.levels[counts.argmin()]!r} has {counts.min()}."
        )
    require_room(
        data.n_rows * settings.repeats * len(settings.classifiers),
        len(settings.sizes) or n_features,
    )
    return data.select([name for name in shares if name not in dropped]), dropped


def _overall_ranking(places: Ints, data: Dataset) -> "pd.Series[float]":
    means = dict(zip(data.predictors.names, places.mean(axis=0) + 1, strict=True))
    return pd.Series(means, name="mean_rank")[
        sorted(means, key=lambda name: (means[name], collation_key(name)))
    ]


def _final_model(trials: Trials, classifier: str, features: list[str]) -> FittedModel:
    training, typical = trials.imputed(np.arange(trials.data.n_rows))
    candidate = trials.settings.candidate(classifier, len(features))
    stream = trials.stream.reseeded(trials.seeds[-1, 1])
    model = trials.learner(classifier).fit(
        trials.balanced(training, -1).select(features), candidate, stream
    )
    return replace(
        model, typical=typical[[training.predictors.names.index(name) for name in features]]
    )
