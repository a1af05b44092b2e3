"""An ordered list of steps, learned on training rows and applied to others.

A step is of one of three kinds. A coding makes new columns, and learns nothing. A sampler changes
the training rows alone, so it has no part in prediction. All others learn from the training rows
and change every row.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from circumflex.arrays import Bools, Floats
from circumflex.data.table import Column, Table
from circumflex.errors import InputError, place
from circumflex.preprocess import projections
from circumflex.preprocess.coding import CODINGS, FACTOR_CODINGS, KEEP_GAPS
from circumflex.preprocess.design import Design
from circumflex.preprocess.options import StepOptions
from circumflex.preprocess.sampling import SAMPLERS, sampled
from circumflex.preprocess.steps import STEPS
from circumflex.rcompat.departures import Departure
from circumflex.rcompat.stream import RStream


@dataclass(frozen=True, eq=False)
class Pipeline:
    steps: tuple[str, ...]
    options: StepOptions = field(default_factory=StepOptions)

    @property
    def imputes(self) -> bool:
        return any(STEPS[name].imputes for name in self.steps if name in STEPS)

    @property
    def can_leave_gaps(self) -> bool:
        return any(STEPS[name].can_leave_gaps for name in self.steps if name in STEPS)

    @property
    def keeps_gaps(self) -> bool:
        return KEEP_GAPS in self.steps

    def is_undefined(self, values: Floats) -> Bools:
        """Which of the values that the steps have left the method cannot take."""
        return np.asarray(np.isinf(values) if self.keeps_gaps else ~np.isfinite(values))

    def learn(
        self, design: Design, streams: Sequence[RStream] = ()
    ) -> tuple[Design, "LearnedPipeline"]:
        """Run the steps on a block, which may change in place. A sampler needs a stream per fold.

        Each step learns from what the steps before it left. As in caret, only pca learns before
        the imputation that precedes it is applied, and so from complete rows alone.
        """
        columns = design.columns
        learned = dict[str, Floats]()
        for name, following in zip(self.steps, [*self.steps[1:], None], strict=False):
            if name in SAMPLERS:
                design = sampled(design, SAMPLERS[name], streams)
                continue
            if name not in learned:
                learned[name] = self._learn_step(name, design)
            if following == "pca" and self.imputes:
                learned["pca"] = self._learn_step("pca", design)
            design = self._apply_step(name, design, learned[name])
        return design, LearnedPipeline(tuple(learned), self.options, columns, (*learned.values(),))

    def _learn_step(self, name: str, design: Design) -> Floats:
        if name in CODINGS:
            return np.empty(0)
        try:
            return STEPS[name].learn(design.folds, self.options)
        except projections.ColumnError as error:
            raise error.named(design.columns) from None

    def _apply_step(self, name: str, design: Design, learned: Floats) -> Design:
        if name in FACTOR_CODINGS and design.folds.numeric.all():
            return design
        if name in CODINGS:
            return CODINGS[name](design)
        try:
            if name == "pca" and "spatialSign" in self.steps:  # caret then gives both.
                folds = projections.project(design.folds, learned, self.options, beside=True)
            else:
                folds = STEPS[name].apply(design.folds, learned, self.options)
        except projections.ColumnError as error:
            raise error.named(design.columns) from None
        return design if folds is design.folds else replace(design, folds=folds)

    def _fills(self, column: Column) -> bool:
        """Whether a step fills in this column's gaps. caret's steps take numbers alone."""
        if "mean or mode" in self.steps:
            return True
        if column.is_factor:
            return self.imputes and "dummies" in self.steps
        return self.imputes and not column.logical

    def usable_rows(self, table: Table) -> Bools:
        """The rows that lack nothing, or only what a step fills in or the method takes."""
        is_missing = np.isnan(table.values)
        is_filled = np.array([self._fills(column) for column in table.columns], bool)
        is_usable = ~is_missing[~is_filled].any(axis=0) | self.keeps_gaps
        if "knnImpute" in self.steps and is_filled.any():  # It goes by what a row does have.
            is_usable &= ~is_missing[is_filled].all(axis=0)
        return np.asarray(is_usable)

    def require_usable_rows(self, table: Table) -> None:
        """Refuse missing values that no step will fill in."""
        is_missing = np.isnan(table.values)
        if not is_missing.any():
            return
        for column, gaps in zip(table.columns, is_missing, strict=True):
            if gaps.any() and not self._fills(column) and not self.keeps_gaps:
                raise InputError(
                    f"Column {column.name!r} has {gaps.sum():,} missing values, first at position "
                    f"{gaps.argmax()}. {self._way_out(column)}"
                )
        empty = np.flatnonzero(~self.usable_rows(table))
        if len(empty):
            raise InputError(
                f"knnImpute needs one known number in each row, and the row at {place(empty[0])} "
                f"has none ({len(empty):,} such in all). Drop those rows, or use medianImpute."
            )

    def _way_out(self, column: Column) -> str:
        if not self.imputes:
            return (
                "Drop those rows (in training, na_action='omit'), or train with "
                "pre_process='medianImpute' or, for rpart's trees, na_action='pass'."
            )
        if column.logical:
            return "Imputation fills in numbers only: convert it with .astype(float)."
        return "Imputation fills in numbers only: give those rows a level, or drop them."


@dataclass(frozen=True, eq=False)
class LearnedPipeline(Pipeline):
    columns: tuple[Column, ...] = ()
    """Those that it takes."""
    learned: tuple[Floats, ...] = field(default=(), repr=False)
    """By step, an array with an entry for each fold."""

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    @property
    def departures(self) -> frozenset[Departure]:
        return frozenset(
            departure
            for name, numbers in zip(self.steps, self.learned, strict=True)
            if name in STEPS
            for departure in STEPS[name].departures(numbers)
        )

    def apply(self, table: Table, n_classes: int = 0, n_steps: int | None = None) -> Design:
        """A fold that holds out these rows, after all the steps or the first `n_steps`."""
        if table.columns != self.columns:
            table = table.select(self.names)
        design = Design.of_table(table, np.empty(0), n_classes)
        for name, numbers in zip(self.steps[:n_steps], self.learned, strict=False):
            design = self._apply_step(name, design, numbers)
        return design

    def columns_after(self, n_steps: int | None = None) -> Design:
        """A fold without rows, to see which columns the steps leave."""
        return self.apply(Table(self.columns, np.empty((len(self.columns), 0))), 0, n_steps)

    def on_columns(self, names: Sequence[str]) -> "LearnedPipeline":
        """For steps that take each column by itself: what they learned of these columns."""
        positions = [self.names.index(name) for name in names]
        columns = tuple(self.columns[position] for position in positions)
        return replace(self, columns=columns, learned=tuple(n[:, positions] for n in self.learned))

    def then(self, later: "LearnedPipeline") -> "LearnedPipeline":
        """These steps, followed by some that were learned from what these gave."""
        steps, learned = self.steps + later.steps, self.learned + later.learned
        return LearnedPipeline(steps, later.options, self.columns, learned)
