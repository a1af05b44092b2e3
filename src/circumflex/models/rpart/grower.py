"""Grow trees from Python: the room that the kernels need, and rpart's own cross-validation."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from circumflex.arrays import Bools, Floats, Ints
from circumflex.errors import InputError
from circumflex.models.contract import Failure, Predictions, UnfitError
from circumflex.models.rpart.folds import load_fold, score_folds
from circumflex.models.rpart.growing import Work, grow, work_for
from circumflex.models.rpart.tree import RANKS, Controls, Tree, predict_rows, tree_for
from circumflex.preprocess.folds import Folds
from circumflex.rcompat.stream import RStream

MOST_LEVELS_FOR_MANY_CLASSES = 25
_NONE_LEFT_OUT = np.empty(0, np.bool_)


def kinds_of_column(folds: Folds) -> Ints:
    """[fold, column]: the number of levels, with ordered factors marked as ranks."""
    return np.where(folds.numeric | (folds.n_levels > 0), folds.n_levels, RANKS)


def predict_held_out(
    tree: Tree, cp: float, controls: Controls, fold: Folds, out: Predictions
) -> None:
    rows = (int(fold.n_train[0]), int(fold.n_train[0] + fold.n_held[0]))
    kinds = kinds_of_column(fold)[0]
    predict_rows(tree, cp, controls, fold.x[0], kinds, rows, out.predicted[0], out.probabilities[0])


def draw_groups(n_rows: int, n_groups: int, stream: RStream) -> Ints:
    """The folds of rpart's own cross-validation."""
    return stream.sample(n_rows) % n_groups


@dataclass(frozen=True)
class Grower:
    """Room for one tree in any fold of a block. Each tree overwrites the last."""

    folds: Folds
    tree: Tree
    work: Work

    @classmethod
    def of(cls, folds: Folds, controls: Controls, only_predicts: bool = False) -> Self:
        """A tree that only predicts the block's own rows skips the rules that they cannot need."""
        (_, n_columns, n_rows), n_levels = folds.x.shape, int(folds.n_levels.max())
        if folds.n_classes > 2 and n_levels > MOST_LEVELS_FOR_MANY_CLASSES:
            raise InputError(
                "With three classes or more, rpart tries every grouping of a factor's levels, and "
                f"takes at most {MOST_LEVELS_FOR_MANY_CLASSES}. Merge levels, or use a formula to "
                "get dummies."
            )
        has_gaps = bool(np.isnan(folds.x.min()))
        if only_predicts:
            controls = controls._replace(
                first_surrogate=1,
                n_surrogates=controls.n_surrogates if has_gaps or n_levels else 0,
                finds_all_surrogates=has_gaps,
            )
        tree = tree_for(n_rows, folds.n_classes, n_levels, controls)
        return cls(folds, tree, work_for(tree, n_columns, n_rows, has_gaps, controls))

    def score(self, grown_at: float, cps: Floats, out: Predictions) -> None:
        kinds = kinds_of_column(self.folds)
        score_folds(self.folds, kinds, grown_at, cps, self.tree, self.work, out)

    def load(self, fold: int) -> Ints:
        """Turn to a fold, and return the training rows that a tree can use."""
        rows = load_fold(self.folds, fold, self.work)
        if not len(rows):
            raise UnfitError(Failure.NOT_FINITE)
        return rows

    def grow(self, fold: int, rows: Ints, cp: float, is_left_out: Bools = _NONE_LEFT_OUT) -> Tree:
        """On these rows of the fold that was loaded."""
        x, n_levels = self.folds.x[fold, : self.folds.n_columns[fold]], self.folds.n_levels[fold]
        n_nodes = grow(self.tree, x, n_levels, rows, is_left_out, cp, self.work)
        return Tree._make([part[:n_nodes] for part in self.tree])

    def grow_whole(self, fold: int, cp: float) -> tuple[Tree, Ints]:
        """The tree of all of a fold's usable rows, and those rows."""
        rows = self.load(fold)
        tree = self.grow(fold, rows, cp)
        if self.folds.n_classes and not tree.risk[0]:
            raise UnfitError(Failure.ONE_CLASS)
        return tree, rows

    def cross_validate(self, rows: Ints, groups: Ints, cps: Floats, root_risk: float) -> Floats:
        """[subtree, (error, its standard error)], relative to the root's risk, in the first fold.

        Each subtree is tried at the geometric mean of the cps between which it is the best.
        """
        weights = self.folds.weights[0, rows]
        typical = np.append(10 * cps[0], np.sqrt(cps[:-1] * cps[1:]))
        sums = np.zeros((2, len(cps)))
        for group in np.unique(groups):
            held, is_left_out = rows[groups == group], np.zeros(len(self.work.y), np.bool_)
            is_left_out[held] = True
            tree = self.grow(0, rows, cps[-1], is_left_out)
            share = self.work.details.weights[0] / weights.sum()
            errors = self._errors(tree, held, typical * root_risk * share / (tree.risk[0] or 1))
            sums += np.stack([errors, errors**2]) @ weights[groups == group]
        spread = np.sqrt(np.maximum(sums[1] - sums[0] ** 2 / weights.sum(), 0))
        return np.column_stack([sums[0] / root_risk, spread / root_risk])

    def _errors(self, tree: Tree, rows: Ints, cps: Floats) -> Floats:
        """[cp, row]. Here the majority is by weight, so it takes the place of the sizes."""
        splits, controls = np.flatnonzero(tree.left), self.work.controls
        tree.sizes[tree.left[splits]] = 0
        tree.sizes[tree.left[splits] + 1] = self.work.details.majority[splits]
        x, y = np.ascontiguousarray(self.folds.x[0][:, rows]), self.folds.y[0, rows]
        predicted, no_shares = np.empty((len(cps), len(rows))), np.empty((len(rows), 0))
        for cp, out in zip(cps, predicted, strict=True):
            predict_rows(tree, cp, controls, x, self.folds.n_levels[0], (0, len(y)), out, no_shares)
        if not self.folds.n_classes:
            return np.asarray((predicted - y) ** 2)
        observed = y.astype(np.int64)
        losses = controls.losses[observed, predicted.astype(np.int64)]
        return np.asarray(losses * self.work.priors[observed])
