"""rfe and sbf as scikit-learn's feature selectors."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.validation import check_is_fitted

from circumflex.arrays import Bools
from circumflex.estimators import inputs
from circumflex.selection.rfe import RfeControl, rfe
from circumflex.selection.sbf import SbfControl, sbf


class _Selector(SelectorMixin, BaseEstimator):  # type: ignore[misc]
    _fewest_columns = 1

    def _select(self, x: pd.DataFrame, y: Any, **shared: Any) -> Any:
        raise NotImplementedError

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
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
    """`rfe`. Its result is `result_`, and `random_state` is R's seed."""

    _fewest_columns = 2

    def __init__(
        self,
        sizes: Sequence[int] = (4, 8, 16),
        *,
        functions: str = "rf",
        control: RfeControl | None = None,
        metric: Any = None,
        options: dict[str, Any] | None = None,
        event: object = None,
        task: str | None = None,
        random_state: Any = None,
    ) -> None:
        self.sizes, self.functions, self.control, self.metric = sizes, functions, control, metric
        self.options, self.event, self.task, self.random_state = options, event, task, random_state

    def _select(self, x: pd.DataFrame, y: Any, **shared: Any) -> Any:
        return rfe(x, y, self.sizes, **shared)


class SbfSelector(_Selector):
    """`sbf`. Its result is `result_`, and `random_state` is R's seed."""

    def __init__(
        self,
        cutoff: float = 0.05,
        *,
        functions: str = "rf",
        control: SbfControl | None = None,
        metric: Any = None,
        options: dict[str, Any] | None = None,
        event: object = None,
        task: str | None = None,
        random_state: Any = None,
    ) -> None:
        self.cutoff, self.functions, self.control, self.metric = cutoff, functions, control, metric
        self.options, self.event, self.task, self.random_state = options, event, task, random_state

    def _select(self, x: pd.DataFrame, y: Any, **shared: Any) -> Any:
        return sbf(x, y, cutoff=self.cutoff, **shared)
