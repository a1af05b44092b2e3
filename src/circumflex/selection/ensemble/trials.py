"""Rank the features in each fold, and try every classifier on every number of them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from circumflex.arrays import Floats, Ints
from circumflex.data.dataset import Dataset
from circumflex.data.table import Table
from circumflex.inference.scoring import AREA_UNDER_ROC
from circumflex.models.contract import Predictions, Settings
from circumflex.models.encoding import encode
from circumflex.models.registry import find_method
from circumflex.preprocess.balancing import filled, smote, typical_values
from circumflex.preprocess.folds import Matrix, one_fold
from circumflex.rcompat.stream import RStream
from circumflex.resampling.control import Resampling
from circumflex.resampling.resamples import Resamples
from circumflex.selection.ensemble.settings import AGGREGATORS, Ensemble
from circumflex.selection.rankers.registry import Ranker, rank_table
from circumflex.training.evaluation import Evaluation
from circumflex.training.learner import Learner
from circumflex.training.planning import draw_seeds
from circumflex.training.revisions import REVISED_METHODS, revised
from circumflex.training.runner import Arrays, Identity, Runner, fingerprint

ENSEMBLE = "Ensemble"


@dataclass(frozen=True, eq=False)
class Trials:
    """The folds of one analysis. Imputation, ranking and SMOTE see their training rows only."""

    settings: Ensemble
    data: Dataset
    resamples: Resamples
    seeds: Ints
    """[fold, for SMOTE or for the classifiers], and a last row for the final model."""
    stream: RStream
    """Only its sample kind is used."""

    @classmethod
    def draw(cls, settings: Ensemble, data: Dataset, stream: RStream) -> "Trials":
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
        method = find_method(classifier)
        return Learner(method, (), Settings(True, self.stream.rounding, method.defaults), None)

    def imputed(self, rows: Ints) -> tuple[Dataset, Floats]:
        training = self.data.take(rows)
        typical = typical_values(training.predictors)
        return Dataset(filled(training.predictors, typical), training.outcome), typical

    def is_skewed(self, training: Dataset) -> bool:
        larger_share = np.bincount(training.outcome.codes).max() / training.n_rows
        return bool(larger_share > self.settings.smote_above)

    def balanced(self, training: Dataset, fold: int) -> Dataset:
        if not self.is_skewed(training):
            return training
        return smote(training, self.stream.reseeded(self.seeds[fold, 0]))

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
            positions, order = rank_table(
                self.imputed(rows)[0].predictors, is_event, rankers, self.settings.raw
            )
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
        if classifier in REVISED_METHODS:
            runner = revised(runner)
        learner, held_out = self.learner(classifier), self.resamples.held_out
        grids = [self.settings.candidate(classifier, size)[None] for size in self.sizes]

        def score_fold(fold: int, inner: Runner) -> Arrays:
            matrix, widths, y = self._fold_matrix(fold, places[fold], learner)
            seeds = self.seeds[fold : fold + 1, 1:].copy()

            def score_size(i: int, innermost: Runner) -> Arrays:
                width = widths[self.sizes[i] - 1]
                top = Matrix(matrix.values[:width], matrix.n_levels[:width], matrix.numeric[:width])
                return learner.score(learner.prepare(one_fold(top, y, 2)).folds, grids[i], seeds)

            parts = inner.map(score_size, range(len(grids)), classifier, (*identity, fold))
            return tuple(map(np.concatenate, zip(*parts, strict=True)))

        identity = (fingerprint((*self.identity, classifier, places)),)
        folds = runner.map(score_fold, range(len(held_out)), classifier, identity)
        out = Predictions(*(np.concatenate(each, axis=1) for each in zip(*folds, strict=True)))
        return Evaluation(self.data, self.resamples, out, AREA_UNDER_ROC, pooled=False)

    def _fold_matrix(
        self, fold: int, places: Ints, learner: Learner
    ) -> tuple[Matrix, Ints, Floats]:
        """The rows, best feature first; how many columns the top k fill; the training classes."""
        training, typical = self.imputed(self.resamples.training_rows(fold))
        training, order = self.balanced(training, fold), np.argsort(places)
        held_out = filled(self.data.predictors.take(self.resamples.held_out[fold]), typical)
        columns = tuple(held_out.columns[i] for i in order)
        matrix = encode(
            Table(columns, np.hstack([training.predictors.values, held_out.values])[order]),
            learner.method,
        )
        widths = [
            max(len(each.levels) - 1, 1) if len(matrix.values) > len(columns) else 1
            for each in columns
        ]
        return matrix, np.cumsum(widths), training.outcome.codes.astype(np.float64)
