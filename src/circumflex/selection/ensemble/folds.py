"""Rank the features in each fold, and try every classifier on every number of them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from circumflex.arrays import Ints
from circumflex.data.dataset import Dataset
from circumflex.data.table import Table
from circumflex.inference.scoring import AREA_UNDER_ROC
from circumflex.models.contract import Predictions
from circumflex.models.registry import find_method
from circumflex.preprocess.design import Design
from circumflex.preprocess.pipeline import LearnedPipeline, Pipeline
from circumflex.rcompat.departures import as_array, from_array
from circumflex.rcompat.stream import RStream
from circumflex.resampling.control import Resampling
from circumflex.resampling.resamples import Resamples
from circumflex.running.revisions import revised
from circumflex.running.runner import Arrays, Identity, Runner, fingerprint
from circumflex.selection.ensemble.settings import AGGREGATORS, Ensemble
from circumflex.selection.rankers.registry import Ranker, rank_table
from circumflex.training.evaluation import Evaluation
from circumflex.training.learner import Learner, make_learner
from circumflex.training.model import FittedModel
from circumflex.training.planning import draw_seeds
from circumflex.training.search import Block, FitOutput, Search, one_block_each

ENSEMBLE = "Ensemble"
IMPUTE = "mean or mode"


@dataclass(frozen=True, eq=False)
class EnsembleFolds:
    """The folds of one analysis. Imputation, ranking and SMOTE see their training rows only."""

    settings: Ensemble
    data: Dataset
    resamples: Resamples
    seeds: Ints
    """[fold, for SMOTE or for the classifiers], and a last row for the final model."""
    stream: RStream
    """Only its sample kind is used."""

    @classmethod
    def draw(cls, settings: Ensemble, data: Dataset, stream: RStream) -> "EnsembleFolds":
        resamples = Resampling("repeatedcv", settings.folds, settings.repeats).split(data, stream)
        seeds = draw_seeds(stream, 2 * len(resamples) + 2).reshape(-1, 2)
        return cls(settings, data, resamples, seeds, stream.reseeded(1))

    @cached_property
    def sizes(self) -> list[int]:
        """The sizes searched, and last, all the features."""
        n_features = len(self.data.predictors.columns)
        return [
            *(size for size in self.settings.sizes or range(1, n_features) if size < n_features),
            n_features,
        ]

    @property
    def identity(self) -> Identity:
        return *self.data.identity, self.seeds, self.sizes

    def learner(self, classifier: str) -> Learner:
        return make_learner(
            find_method(classifier), class_probs=True, rounding=self.stream.rounding
        )

    def is_skewed(self, training: Dataset) -> bool:
        larger_share = np.bincount(training.outcome.codes).max() / training.n_rows
        return bool(larger_share > self.settings.smote_above)

    def prepare(
        self, training: Dataset, fold: int, held_out: Table | None = None
    ) -> tuple[Design, LearnedPipeline]:
        """Impute, and even out the classes if they are skewed."""
        steps = (IMPUTE, "standardised smote") if self.is_skewed(training) else (IMPUTE,)
        stream = self.stream.reseeded(self.seeds[fold, 0])
        return Pipeline(steps).learn(Design.of(training, held_out), [stream])

    def rank(
        self,
        rankers: Mapping[str, Ranker],
        runner: Runner,
        labels: Sequence[Ints] = (),
        aggregate: bool = True,
    ) -> dict[str, Ints]:
        """By ranker, and for the ensemble, each feature's place from 0 in each fold.

        labels: for each repeat, an order of the rows by which the classes are shuffled first.
        """
        weights = self.settings.ranker_weights

        def rank_fold(fold: int, inner: Runner) -> Arrays:
            rows = self.resamples.training_rows(fold)
            is_event = self.data.outcome.is_event[
                labels[fold // self.settings.folds][rows] if labels else rows
            ]
            imputed, _ = Pipeline((IMPUTE,)).learn(Design.of(self.data.take(rows)))
            positions, order = rank_table(imputed.table(), is_event, rankers, self.settings.raw)
            if aggregate:
                positions = np.vstack(
                    [positions, AGGREGATORS[self.settings.aggregate](positions, weights)]
                )
            return (order[np.argsort(positions[:, order], kind="stable")].argsort(),)

        identity = *self.identity, list(rankers), labels, aggregate
        places = np.concatenate(
            runner.map(rank_fold, range(len(self.resamples)), "ranking", identity)
        )
        return dict(zip([*rankers, ENSEMBLE], places.swapaxes(0, 1), strict=False))

    def evaluate(self, classifier: str, places: Ints, runner: Runner) -> Evaluation:
        """The candidates are the `sizes`, each taking the top of its fold's ranking."""
        learner = self.learner(classifier)
        resamples = self.resamples
        grids = [self.settings.candidate(classifier, size)[None] for size in self.sizes]
        identity = (fingerprint((*self.identity, classifier, places)),)

        def predict_fold(block: Block, inner: Runner) -> FitOutput:
            fold = block.first
            ranked = self._best_first(fold, places[fold])
            coded, _ = Pipeline((learner.method.coding,)).learn(ranked)
            widths = np.searchsorted(coded.origins, self.sizes)
            seeds = self.seeds[fold : fold + 1, 1:].copy()

            def predict_size(i: int, innermost: Runner) -> Arrays:
                out, departures = learner.score(coded.select(np.arange(widths[i])), grids[i], seeds)
                return *out, as_array(departures)

            by_size = inner.map(predict_size, range(len(grids)), classifier, (*identity, fold))
            *predictions, departures = map(np.concatenate, zip(*by_size, strict=True))
            return FitOutput(Predictions(*predictions), from_array(departures))

        learner.method.require_few_levels(self.data.predictors)
        search = Search(
            label=classifier,
            data=self.data,
            resamples=resamples,
            scoring=AREA_UNDER_ROC,
            pooled=False,
            n_candidates=len(self.sizes),
            blocks=one_block_each(resamples, len(self.sizes)),
            predict=predict_fold,
            identity=identity,
        )
        return search.run(revised(runner) if learner.method.revision > 1 else runner)

    def _best_first(self, fold: int, places: Ints) -> Design:
        """A fold's prepared rows, with the features in the order of their ranks."""
        training = self.data.take(self.resamples.training_rows(fold))
        held_out = self.data.predictors.take(self.resamples.held_out[fold])
        design, _ = self.prepare(training, fold, held_out)
        table = design.table()
        ranked = table.select([table.names[column] for column in np.argsort(places)])
        return Design.of_table(ranked, design.folds.training()[1], 2)

    def final_model(self, classifier: str, features: list[str]) -> FittedModel:
        """It reads only these features, though SMOTE has seen them all."""
        design, imputation = self.prepare(self.data, -1)
        outcome = replace(self.data.outcome, codes=design.folds.training()[1].astype(np.int64))
        model = self.learner(classifier).fit(
            Dataset(design.table().select(features), outcome),
            self.settings.candidate(classifier, len(features)),
            self.stream.reseeded(self.seeds[-1, 1]),
        )
        return model.after(imputation.on_columns(features), model.schema)
