"""The features and the classifier that best trade stability against performance."""

import math
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from circumflex.arrays import Ints
from circumflex.data.dataset import Dataset, read_two_classes
from circumflex.data.labels import Label
from circumflex.drawing.display import Display
from circumflex.errors import InputError, counted, known_fields, listing, warn
from circumflex.rcompat.collation import collation_key
from circumflex.rcompat.stream import RStream, Seed, StreamState, open_stream
from circumflex.running.runner import Runner, running
from circumflex.selection.ensemble import scoring
from circumflex.selection.ensemble.folds import ENSEMBLE, EnsembleFolds
from circumflex.selection.ensemble.risks import recalibration_of
from circumflex.selection.ensemble.settings import Ensemble
from circumflex.selection.rankers.registry import read_rankers
from circumflex.training.evaluation import Evaluation
from circumflex.training.fitted import Fitted
from circumflex.training.model import FittedModel
from circumflex.training.repeatable import InnerLimits
from circumflex.training.search import require_room
from circumflex.types import ColumnLike, Option, Scheduler, TableLike

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_OVERHEAD = 3e5  # Nanoseconds around each fit.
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
    """What `ensemble_select` returns.

    Examples
    --------
    >>> import circumflex as cx
    >>> ad = cx.ad_data()
    >>> x, y = ad[["tau", "Ab_42", "age"]], ad["Class"]
    >>> cx.ensemble_select(x, y, classifiers=["glm"], repeats=1, seed=1).ranking.index.tolist()
    ['Ab_42', 'tau', 'age']
    """

    features: list[str]
    """The top k by mean rank over all folds, best first."""
    classifier: str
    """The name of the chosen classifier."""
    results: pd.DataFrame
    """A row for each classifier and size k. `stability_permuted` is what shuffled labels reach."""
    all_features: pd.DataFrame
    """Each classifier without selection."""
    ranking: "pd.Series[float]"
    """Every feature's mean position over all folds, best first."""
    dropped: dict[str, float]
    """The features with too much missing, and the share that is."""
    notes: tuple[str, ...]
    """The warnings of the call."""
    places: dict[str, Ints]
    """By ranker, and for the ensemble: [fold, feature], from 0."""
    evaluations: dict[str, Evaluation]
    """Each classifier's held-out predictions at every size."""
    folds: EnsembleFolds
    """The rows and seeds of the cross-validation."""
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
    """What `nested` and `permutation_test` redo."""

    @property
    def settings(self) -> Ensemble:
        """The settings, with their defaults filled in."""
        return self.folds.settings

    @property
    def best(self) -> pd.Series:
        """The chosen row of `results`."""
        return (
            self.results.set_index(["classifier", "k"], drop=False)
            .loc[[(self.classifier, len(self.features))]]
            .iloc[0]
        )

    @property
    def estimate(self) -> float:
        """The chosen row's own figure, which is optimistic. `nested` gives an honest one."""
        return float(self.best["auc"])

    @property
    def choice(self) -> str:
        """The chosen classifier and size, in words."""
        return f"{self.classifier} on {counted(len(self.features), 'feature')}"

    def limits_for(self, asked: InnerLimits) -> InnerLimits:
        return InnerLimits(repeats=asked.repeats or math.ceil(self.settings.repeats / 5))

    def redo(
        self, data: Dataset, stream: RStream, limits: InnerLimits, runner: Runner
    ) -> "EnsembleResult":
        return _select(
            replace(self.settings, repeats=limits.repeats or self.settings.repeats),
            data,
            stream,
            runner,
        )

    def tuning(self) -> tuple[pd.DataFrame, dict[str, Any]]:
        return self.results, {"classifier": self.classifier, "k": len(self.features)}

    def trade_off(self) -> tuple[pd.DataFrame, dict[float, int], str]:
        """For its plot: the chosen classifier's rows, the best size for each beta, and its name."""
        rows = self.results[self.results["classifier"] == self.classifier]
        by_size = rows.set_index("k", drop=False).rename_axis(None)
        sizes = {beta: scoring.best_row(by_size, beta) for beta in self.settings.betas}
        return by_size, sizes, self.classifier

    def plot(self) -> "Figure":
        """Stability and performance against the size of the subset."""
        from circumflex.drawing import studies

        return studies.shown(studies.trade_off, *self.trade_off())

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
    x: TableLike,
    y: ColumnLike,
    *,
    event: Label | None = None,
    seed: Seed = None,
    n_jobs: int | None = None,
    progress: bool = False,
    scheduler: Scheduler | None = None,
    **settings: Option,
) -> EnsembleResult:
    """Select features and a classifier as Pereira et al. 2018 do.

    Parameters
    ----------
    x : table
        The predictors, with a row per subject.
    y : array-like
        The outcome of each row.
    event : label, optional
        The class that counts as positive. It becomes the first level.
    seed : int or RStream, optional
        As `set.seed` just before the call, or an `RStream` to carry on from.
    n_jobs : int, optional
        The number of threads, by default one per core. It never changes a result.
    progress : bool, default False
        Show a progress bar.
    scheduler : str or Client, optional
        A dask.distributed scheduler's address, or a client, to run the fits there.
    **settings
        Any of the fields of `Ensemble`, such as `rankers`, `classifiers`, `beta` or `raw`.

    Returns
    -------
    EnsembleResult
        The features, the classifier and their final model.

    Examples
    --------
    >>> import circumflex as cx
    >>> ad = cx.ad_data()
    >>> x, y = ad[["tau", "Ab_42", "age"]], ad["Class"]
    >>> cx.ensemble_select(x, y, classifiers=["glm"], repeats=1, seed=1).features
    ['Ab_42', 'tau']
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
        result.folds, result.classifier, len(result.features), for_risks.within("recalibration")
    )
    return replace(result, model=replace(result.model, recalibration=recalibration))


def _select(settings: Ensemble, data: Dataset, stream: RStream, runner: Runner) -> EnsembleResult:
    """With the classifier's own probabilities. Recalibration keeps their order, so an analysis
    that is redone for its AUC does without."""
    start = stream.snapshot()
    (usable, dropped) = usable_features(settings, data)
    folds = EnsembleFolds.draw(settings, usable, stream)
    shuffles = [stream.sample(data.n_rows) for _ in range(settings.repeats)]
    rankers = read_rankers(settings.rankers)
    for_ranks, for_baseline, *for_classifiers = runner.split(_shares_of_time(folds))
    places = folds.rank(rankers, for_ranks)
    baseline = scoring.stability_by_repeat(
        folds.rank(rankers, for_baseline, shuffles)[ENSEMBLE], folds
    ).mean(axis=1)
    evaluations = {
        name: folds.evaluate(name, places[ENSEMBLE], own)
        for name, own in zip(settings.classifiers, for_classifiers, strict=True)
    }
    tables = {
        name: scoring.size_table(each, places[ENSEMBLE], folds).assign(stability_permuted=baseline)
        for name, each in evaluations.items()
    }
    table = pd.concat(tables, names=["classifier"]).reset_index(level=0)
    results, all_features = (
        table[(table["k"] == folds.sizes[-1]) == is_all].reset_index(drop=True)
        for is_all in (False, True)
    )
    chosen = results.iloc[scoring.choose_row(results, settings)]
    ranking = _overall_ranking(places[ENSEMBLE], usable)
    features = ranking.index[: chosen["k"]].tolist()
    notes = []
    if dropped:
        limit = f"{100 * settings.max_missing:g}%"
        notes.append(f"Left out, with more than {limit} missing: {listing(dropped)}.")
    notes += [f"{name}: {note}" for name, each in evaluations.items() for note in each.notes()]
    model = replace(folds.final_model(chosen["classifier"], features), schema=data.schema)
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
        folds,
        data,
        start,
        model,
    )


def _shares_of_time(folds: EnsembleFolds) -> list[float]:
    """Of ranking, ranking with shuffled labels, and each classifier."""
    n_rows = folds.data.n_rows
    n_columns = len(folds.data.predictors.columns)
    shares = [0.3, 0.3]
    for learner in map(folds.learner, folds.settings.classifiers):
        fit_time = learner.method.fit_time(n_rows, n_rows // 5, n_columns // 2, learner.settings)
        shares.append(1 + fit_time / _OVERHEAD)
    return shares


def usable_features(settings: Ensemble, data: Dataset) -> tuple[Dataset, dict[str, float]]:
    """Apply the rule on missing values, once, and refuse data that the folds cannot take."""
    table = data.predictors
    counts = np.bincount(data.outcome.codes)
    shares = dict(zip(table.names, np.isnan(table.values).mean(axis=1).tolist(), strict=True))
    dropped = {name: share for name, share in shares.items() if share > settings.max_missing}
    n_features = len(shares) - len(dropped)
    fewest = max(settings.folds, 4)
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
