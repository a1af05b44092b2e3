"""rfe and sbf as scikit-learn's feature selectors."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.validation import check_is_fitted

from circumflex.arrays import Bools
from circumflex.data.labels import Label
from circumflex.estimators import inputs
from circumflex.inference.scoring import Metric
from circumflex.selection.rfe import RfeControl, rfe
from circumflex.selection.sbf import SbfControl, sbf
from circumflex.types import ColumnLike, FunctionsName, Option, TableLike, TaskName


class _Selector(SelectorMixin, BaseEstimator):  # type: ignore[misc]
    _fewest_columns = 1

    def _select(self, x: pd.DataFrame, y: Any, **shared: Any) -> Any:
        raise NotImplementedError

    def fit(self, X: TableLike, y: ColumnLike, groups: ColumnLike | None = None) -> Self:
        """Select the columns, and return this selector.

        Parameters
        ----------
        X : table
            The predictors, with a row per subject.
        y : array-like
            The outcome of each row.
        groups : array-like, optional
            Each row's subject or site. No resample splits a group.
        """
        x, y = inputs.training_rows(self, X, y, self._fewest_columns)
        self.result_ = self._select(
            x,
            y,
            functions=self.functions,
            control=self.control,
            metric=self.metric,
            groups=None if groups is None else np.asarray(groups),
            event=self.event,
            task=self.task or inputs.task_of(y),
            seed=inputs.seed_of(self.random_state),
            **self.options or {},
        )
        self.support_: Bools = np.isin(x.columns, self.result_.opt_variables)
        return self

    def _get_support_mask(self) -> Bools:
        check_is_fitted(self)
        return self.support_

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags


class RfeSelector(_Selector):
    """`rfe` as a scikit-learn selector. After `fit`, its result is `result_`.

    Parameters
    ----------
    sizes : list of int, default (4, 8, 16)
        The numbers of variables to try. All of them together are always tried too.
    functions, control, metric, options, event, task
        As in `rfe`, with the options in a dict.
    random_state : int or RandomState, optional
        R's seed, or a generator to draw it from.

    Examples
    --------
    >>> import circumflex as cx
    >>> ad = cx.ad_data()
    >>> x, y = ad[["tau", "Ab_42", "age"]], ad["Class"]
    >>> selector = cx.RfeSelector([1, 2], functions="lr", control=cx.RfeControl("cv", 3))
    >>> selector.set_params(random_state=1).fit(x, y).get_feature_names_out().tolist()
    ['tau', 'Ab_42', 'age']
    """

    _fewest_columns = 2

    def __init__(
        self,
        sizes: Sequence[int] = (4, 8, 16),
        *,
        functions: FunctionsName = "rf",
        control: RfeControl | None = None,
        metric: str | Metric | None = None,
        options: dict[str, Option] | None = None,
        event: Label | None = None,
        task: TaskName | None = None,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.sizes, self.functions, self.control, self.metric = sizes, functions, control, metric
        self.options, self.event, self.task, self.random_state = options, event, task, random_state

    def _select(self, x: pd.DataFrame, y: Any, **shared: Any) -> Any:
        return rfe(x, y, self.sizes, **shared)


class SbfSelector(_Selector):
    """`sbf` as a scikit-learn selector. After `fit`, its result is `result_`.

    Parameters
    ----------
    cutoff : float, default 0.05
        The largest p-value that passes.
    functions, control, metric, options, event, task
        As in `sbf`, with the options in a dict.
    random_state : int or RandomState, optional
        R's seed, or a generator to draw it from.

    Examples
    --------
    >>> import circumflex as cx
    >>> ad = cx.ad_data()
    >>> x, y = ad[["tau", "Ab_42", "age"]], ad["Class"]
    >>> selector = cx.SbfSelector(functions="lr", control=cx.SbfControl("cv", 3), random_state=1)
    >>> selector.fit(x, y).get_feature_names_out().tolist()
    ['tau', 'Ab_42', 'age']
    """

    def __init__(
        self,
        cutoff: float = 0.05,
        *,
        functions: FunctionsName = "rf",
        control: SbfControl | None = None,
        metric: str | Metric | None = None,
        options: dict[str, Option] | None = None,
        event: Label | None = None,
        task: TaskName | None = None,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.cutoff, self.functions, self.control, self.metric = cutoff, functions, control, metric
        self.options, self.event, self.task, self.random_state = options, event, task, random_state

    def _select(self, x: pd.DataFrame, y: Any, **shared: Any) -> Any:
        return sbf(x, y, cutoff=self.cutoff, **shared)
