"""The paper's inference from a finished search: intervals, tests, subgroups and single features."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from circumflex.arrays import Bools
from circumflex.data.dataset import Dataset, read_two_classes
from circumflex.data.labels import Label
from circumflex.errors import UndefinedError
from circumflex.inference.pairs import PairScores
from circumflex.inference.results import Comparison, Interval
from circumflex.preprocess.features import Features
from circumflex.preprocess.pipeline import Pipeline
from circumflex.protocols.grassi.search import Search, pair_call
from circumflex.protocols.grassi.settings import Entry, Grassi
from circumflex.rcompat.stream import RStream, StreamState
from circumflex.running.runner import Runner, running
from circumflex.training.tuning import TrainResult, run_train
from circumflex.types import ColumnLike, TableLike

Value = TypeVar("Value")
WHOLE_SAMPLE = "Whole sample"


def if_defined(compute: Callable[[], Value]) -> Value | None:
    try:
        return compute()
    except UndefinedError:
        return None


@dataclass(frozen=True, eq=False)
class Scored:
    """Pair scores with their BCa interval, which is None where it is undefined."""

    pairs: PairScores
    bca: Interval | None

    def row(self) -> dict[str, float]:
        row = {"pairs": self.pairs.n_pairs, "auc": self.pairs.auc}
        for name, interval in (("bca", self.bca), ("score", if_defined(self.pairs.ci))):
            row[f"{name}_lower"] = interval.lower if interval else np.nan
            row[f"{name}_upper"] = interval.upper if interval else np.nan
        return row

    @property
    def is_above_chance(self) -> bool:
        """By the BCa interval or, for a sample of the pairs, by the score interval."""
        if self.pairs.is_sample:
            return self.pairs.ci().lower > 0.5
        return self.bca.lower > 0.5 if self.bca else self.pairs.auc == 1


@dataclass(frozen=True, eq=False)
class Published:
    """Every interval and test uses one seed, and so the same resamples of the subjects."""

    models: dict[Entry, Scored]
    against_best: dict[Entry, Comparison | None]
    against_all_features: dict[Entry, Comparison | None]
    members: Mapping[str, Bools]
    subgroups: dict[str, Scored]
    """The best model's pairs within each subgroup that has any."""
    single_features: dict[str, Scored]


def infer(search: Search, members: Mapping[str, Bools], runner: Runner) -> Published:
    n_boot = search.settings.n_boot
    seed = search.seeds.later["bootstrap"]
    best = search.best

    def scored(pairs: PairScores) -> Scored:
        return Scored(pairs, if_defined(lambda: pairs.ci("bca", n_boot=n_boot, seed=seed)))

    def test(first: Entry, second: Entry) -> Comparison | None:
        one = models[first].pairs
        other = models[second].pairs
        return if_defined(lambda: one.test(other, "grassi", n_boot=n_boot, seed=seed))

    models = {model.entry: scored(model.fit.pairs) for model in search.models}
    baselines = {
        entry: entry._replace(features="all") for entry in models if entry.features != "all"
    }
    within = {name: best.fit.pairs.within(rows) for name, rows in members.items()}
    seeds = search.seeds
    single_seed = seeds.for_sample if search.is_sampled else seeds.later["single features"]
    start = search.start.resume().reseeded(single_seed).snapshot()
    alone = _fit_single_features(search.data, search.settings, start, runner)
    return Published(
        models=models,
        against_best={entry: test(best.entry, entry) for entry in models if entry != best.entry},
        against_all_features={
            entry: test(entry, base) for entry, base in baselines.items() if base in models
        },
        members=members,
        subgroups={name: scored(pairs) for name, pairs in within.items() if pairs.n_pairs},
        single_features={name: scored(fit.pairs) for name, fit in alone.items()},
    )


def _fit_single_features(
    data: Dataset, settings: Grassi, start: StreamState, runner: Runner
) -> dict[str, TrainResult]:
    features = Features.learn(data.predictors)

    def fit(name: str, inner: Runner) -> TrainResult:
        stream = start.resume()
        (design, _) = features.select([name]).design(data.predictors)
        return run_train(
            pair_call("glm", settings, stream, settings.max_pairs),
            Dataset(design, data.outcome),
            stream,
            inner,
        )

    return dict(
        zip(features.names, runner.map(fit, features.names, "single features"), strict=True)
    )


def single_features(
    x: TableLike, y: ColumnLike, *, event: Label | None = None, n_jobs: int | None = None
) -> dict[str, PairScores]:
    """Each variable's own pair scores under logistic regression, as in Table 4.

    Parameters
    ----------
    x : table
        The predictors, with a row per subject.
    y : array-like
        The outcome of each row.
    event : label, optional
        The class that counts as positive. It becomes the first level.
    n_jobs : int, optional
        The number of threads, by default one per core. It never changes a result.

    Returns
    -------
    dict[str, PairScores]
        The pair scores, by variable.

    Examples
    --------
    >>> import circumflex as cx
    >>> ad = cx.ad_data()
    >>> x, y = ad[["tau", "Ab_42", "age"]], ad["Class"]
    >>> round(cx.single_features(x.head(40), y.head(40), event="Impaired")["tau"].auc, 3)
    0.608
    """
    data = read_two_classes(x, y, event, "single_features")
    Pipeline(()).require_usable_rows(data.predictors)
    with running(n_jobs, progress=False) as runner:
        fits = _fit_single_features(data, Grassi(), RStream(1).snapshot(), runner)
    return {name: fit.pairs for name, fit in fits.items()}
