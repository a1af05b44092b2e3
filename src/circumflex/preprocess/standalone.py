"""caret's preProcess on its own: learn from one table, and change any other."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from circumflex.arrays import Floats
from circumflex.data.dataset import Schema
from circumflex.data.frames import as_frame
from circumflex.data.given import Given
from circumflex.data.table import Table, read_predictors
from circumflex.display import Display, Displayed
from circumflex.errors import InputError, listing, naming_columns, warn
from circumflex.preprocess.folds import Folds, Matrix, one_fold
from circumflex.preprocess.options import StepOptions, read_step_options
from circumflex.preprocess.powers import changes_values
from circumflex.preprocess.projections import require_a_known_value
from circumflex.preprocess.steps import apply_learned, learn_and_apply, read_steps
from circumflex.threads import one_blas_thread


def _fold(table: Table, n_train: int) -> Folds:
    is_number = np.array([column.is_number for column in table.columns])
    return one_fold(
        Matrix(table.values, np.zeros(len(is_number), np.int64), is_number), np.zeros(n_train), 0
    )


@dataclass(frozen=True, repr=False, eq=False)
class PreProcess(Displayed):
    method: tuple[str, ...]
    """The steps, in the order in which they run, with those that they imply."""
    options: StepOptions
    table: Table
    learned: tuple[Floats, ...]
    given: Given
    """The table as it was passed."""
    given_method: tuple[str, ...]
    given_options: Mapping[str, Any]
    """The steps and the options as they were asked for."""

    def predict(self, new: Any) -> pd.DataFrame:
        """The new rows after every step. Factors, logicals and new columns pass through.

        Parameters
        ----------
        new : DataFrame or array
            Rows with the numeric columns that the steps were learned from.
        """
        frame, numbers = as_frame(new), [c for c in self.table.columns if c.is_number]
        read, _ = Schema(self.table.columns, None).read(new, [column.name for column in numbers])
        values = np.zeros((len(self.table.columns), len(frame)))
        values[[column.is_number for column in self.table.columns]] = read.values
        folds = _fold(Table(self.table.columns, values), 0)
        if "knnImpute" in self.method:
            require_a_known_value(read.values, np.ones(len(numbers), bool))
        with one_blas_thread(), naming_columns(self.table.names):
            folds = apply_learned(folds, self.method, self.learned, self.options)
        kept = (folds.numeric | (folds.source < 0))[0, : folds.n_columns[0]]
        names = [name for name, keep in zip(self._names(folds), kept, strict=True) if keep]
        changed = pd.DataFrame(folds.held_out()[kept].T, frame.index, names)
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

    def _names(self, folds: Folds) -> list[str]:
        sources, names = folds.source[0, : folds.n_columns[0]], self.table.names
        return [names[source] if source >= 0 else f"PC{-source}" for source in sources]

    def _names_before(self, step: str) -> tuple[list[str], Any]:
        """The numeric columns that a step meets, and what it learned of them."""
        if step not in self.method:
            raise InputError(f"{step!r} is not among the steps: {', '.join(self.method)}.")
        place = self.method.index(step)
        folds = _fold(self.table.take(np.empty(0, np.int64)), 0)
        folds = apply_learned(folds, self.method[:place], self.learned[:place], self.options)
        kept = np.flatnonzero(folds.numeric[0, : folds.n_columns[0]])
        learned = self.learned[place][0]
        names = self._names(folds)
        return [names[i] for i in kept], (learned[:, 0] if step == "BoxCox" else learned)[..., kept]

    def _by_column(self, step: str) -> "pd.Series[float]":
        names, values = self._names_before(step)
        return pd.Series(values, names, float)

    @property
    def mean(self) -> "pd.Series[float]":
        return self._by_column("center")

    @property
    def std(self) -> "pd.Series[float]":
        return self._by_column("scale")

    @property
    def lambdas(self) -> "pd.Series[float]":
        """Of BoxCox or YeoJohnson, for the columns that have one."""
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
    is_empty = np.isnan(table.values).all(axis=1)
    empty = [
        c.name for c, flag in zip(table.columns, is_empty, strict=True) if flag and c.is_number
    ]
    if empty:
        warn(f"There is no value in {listing(empty)}, so medianImpute fills in 0, as caret does.")


def pre_process(
    x: Any, method: str | Iterable[str] = ("center", "scale"), **options: Any
) -> PreProcess:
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
    frame, asked = as_frame(x), (method,) if isinstance(method, str) else tuple(method or ())
    table, checked = read_predictors(frame, logicals=True), read_step_options(options)
    n_numbers = sum(column.is_number for column in table.columns)
    steps = read_steps(asked, n_numbers)
    if not n_numbers:
        raise InputError(
            "These steps work on numbers, and every column is a factor or logical. Use dummy_vars."
        )
    if "medianImpute" in steps:
        _warn_of_empty_columns(table)
    with one_blas_thread(), naming_columns(table.names):
        learned = learn_and_apply(_fold(table, table.n_rows), steps, checked)[1]
    return PreProcess(
        steps, checked, table, learned, Given(frame.copy(), None, None, None), asked, options
    )
