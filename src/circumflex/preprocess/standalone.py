"""caret's preProcess on its own: learn from one table, and change any other."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from circumflex.data.dataset import Schema
from circumflex.data.frames import as_frame
from circumflex.data.given import Given
from circumflex.data.table import Table, read_predictors
from circumflex.drawing.display import Display, Displayed
from circumflex.errors import InputError, listing, warn
from circumflex.preprocess.design import Design
from circumflex.preprocess.options import StepOptions, read_step_options
from circumflex.preprocess.pipeline import LearnedPipeline, Pipeline
from circumflex.preprocess.powers import changes_values
from circumflex.preprocess.steps import read_steps
from circumflex.running.blas import one_blas_thread
from circumflex.types import Option, Steps, TableLike


@dataclass(frozen=True, repr=False, eq=False)
class PreProcess(Displayed):
    """The steps that `pre_process` learned. `predict` applies them to any table.

    Examples
    --------
    >>> import circumflex as cx
    >>> ad = cx.ad_data()
    >>> x, y = ad[["tau", "Ab_42", "age"]], ad["Class"]
    >>> steps = cx.pre_process(x, ["center", "scale"])
    >>> steps.mean.round(2).to_dict()
    {'tau': 5.78, 'Ab_42': 12.41, 'age': 0.99}
    >>> steps.predict(x.head(1)).round(2)
        tau  Ab_42  age
    0  0.92  -0.25  1.1
    """

    pipeline: LearnedPipeline
    """It takes the numeric columns alone."""
    table: Table
    """The rows that the steps were learned from."""
    given: Given
    """The table as it was passed."""
    given_method: tuple[str, ...]
    given_options: Mapping[str, Option]
    """The steps and the options as they were asked for."""

    @property
    def method(self) -> tuple[str, ...]:
        """The steps, in the order in which they run, with those that they imply."""
        return self.pipeline.steps

    @property
    def options(self) -> StepOptions:
        """The options of the steps, with their defaults filled in."""
        return self.pipeline.options

    def predict(self, new: TableLike) -> pd.DataFrame:
        """The new rows after every step. Factors, logicals and new columns pass through.

        Parameters
        ----------
        new : DataFrame or array
            Rows with the numeric columns that the steps were learned from.
        """
        frame = as_frame(new)
        read, _ = Schema(self.table.columns, None).read(new, self.pipeline.names)
        if self.pipeline.imputes:
            self.pipeline.require_usable_rows(read)
        with one_blas_thread():
            design = self.pipeline.apply(read)
        names = design.names
        changed = pd.DataFrame(design.folds.held_out().T, frame.index, names)
        self._require_in_domain(read)
        is_all_numbers = frame.columns.tolist() == read.names
        if is_all_numbers and (names == read.names or not set(names) & set(read.names)):
            return changed
        rest = frame.drop(columns=read.names)
        if rest.columns.isin(names).any():
            raise InputError(
                f"Rename {rest.columns.intersection(names)[0]!r}: a component takes that name."
            )
        present = {*rest.columns, *names}
        order = [name for name in dict.fromkeys([*frame.columns, *names]) if name in present]
        return pd.concat([rest, changed], axis=1)[order]

    transform = predict

    def _require_in_domain(self, before: Table) -> None:
        if "BoxCox" not in self.method:
            return
        columns = dict(zip(before.names, before.values, strict=True))
        for name, power in self.lambdas.items():
            values = columns[str(name)]
            if (
                changes_values(power)
                and (is_outside := values < 0 if power >= 0.2 else values <= 0).any()
            ):
                raise InputError(
                    f"BoxCox takes only values above 0, but column {name!r} has "
                    f"{values[is_outside][0]:g} at position {np.argmax(is_outside)}. Use "
                    "YeoJohnson."
                )

    def _names_before(self, step: str) -> tuple[list[str], Any]:
        """The numeric columns that a step meets, and what it learned of them."""
        if step not in self.method:
            raise InputError(f"{step!r} is not among the steps: {', '.join(self.method)}.")
        place = self.method.index(step)
        names = self.pipeline.columns_after(place).names
        learned = self.pipeline.learned[place][0]
        return names, (learned[:, 0] if step == "BoxCox" else learned)[..., : len(names)]

    def _by_column(self, step: str) -> "pd.Series[float]":
        names, values = self._names_before(step)
        return pd.Series(values, names, float)

    @property
    def mean(self) -> "pd.Series[float]":
        """What center subtracts from each column."""
        return self._by_column("center")

    @property
    def std(self) -> "pd.Series[float]":
        """What scale divides each column by."""
        return self._by_column("scale")

    @property
    def lambdas(self) -> "pd.Series[float]":
        """The power of BoxCox or YeoJohnson, for the columns that have one."""
        return self._by_column("BoxCox" if "BoxCox" in self.method else "YeoJohnson").dropna()

    @property
    def rotation(self) -> pd.DataFrame:
        """pca's loadings, with a column per component."""
        names, values = self._names_before("pca")
        return pd.DataFrame(values.T, names).rename(columns=lambda i: f"PC{i + 1}")

    @property
    def removed(self) -> list[str]:
        """The columns that zv, nzv and corr drop."""
        filters = [step for step in self.method if step in ("zv", "nzv", "corr")]
        return [name for step in filters for name, flag in self._by_column(step).items() if flag]  # type: ignore[misc]

    def display(self) -> Display:
        facts = [
            f"Learned from {self.table.n_rows:,} rows and {len(self.table.columns):,} columns."
        ]
        if self.removed:
            facts.append(f"Removed: {', '.join(self.removed)}")
        if "pca" in self.method:
            facts.append(f"Components: {len(self.rotation.columns):,}")
        return Display(f"Preprocessing: {', '.join(self.method)}", facts)


def _warn_of_empty_columns(table: Table) -> None:
    empty = [table.names[i] for i in np.flatnonzero(np.isnan(table.values).all(axis=1))]
    if empty:
        warn(f"There is no value in {listing(empty)}, so medianImpute fills in 0, as caret does.")


def pre_process(x: TableLike, method: Steps = ("center", "scale"), **options: Option) -> PreProcess:
    """Learn caret's steps from the numeric columns of `x`.

    To estimate a model, pass the steps to `train`, which learns them inside each resample.

    Parameters
    ----------
    x : DataFrame or array
        The rows to learn from. As in caret, factors and logical columns are left as they are.
    method : str or list of str, default ("center", "scale")
        Any of zv, nzv, corr, BoxCox, YeoJohnson, center, scale, range, knnImpute, medianImpute,
        pca and spatialSign. They run in that order.
    **options
        thresh and pca_comp for pca, k for knnImpute, freq_cut and unique_cut for nzv, and cutoff
        for corr.

    Returns
    -------
    PreProcess
        Its `predict` applies the steps to any table with those columns.

    Examples
    --------
    >>> table = pd.DataFrame({"dose": [1.0, 2.0, 3.0], "on": [True, False, True]})
    >>> pre_process(table).predict(table)
       dose     on
    0  -1.0   True
    1   0.0  False
    2   1.0   True
    """
    frame = as_frame(x)
    asked = (method,) if isinstance(method, str) else tuple(method or ())
    table = read_predictors(frame, logicals=True)
    checked = read_step_options(options)
    numbers = table.select([column.name for column in table.columns if column.is_number])
    steps = read_steps(asked, len(numbers.columns))
    if not numbers.columns:
        raise InputError(
            "These steps work on numbers, and every column is a factor or logical. Use dummy_vars."
        )
    if "medianImpute" in steps:
        _warn_of_empty_columns(numbers)
    with one_blas_thread():
        _, learned = Pipeline(steps, checked).learn(Design.of_table(numbers, np.zeros(len(frame))))
    return PreProcess(learned, table, Given(frame.copy(), None, None, None), asked, options)
