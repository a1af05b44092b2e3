"""train as a scikit-learn estimator."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin

from circumflex.arrays import Floats
from circumflex.data.labels import Label
from circumflex.estimators import inputs
from circumflex.inference.scoring import Metric
from circumflex.preprocess.steps import STEPS, read_steps
from circumflex.training.call import TrainControl
from circumflex.training.train import train
from circumflex.types import ColumnLike, GridLike, MethodLike, Option, Steps, TableLike, TaskName


class _Tuned(BaseEstimator):  # type: ignore[misc]
    def __init__(
        self,
        method: MethodLike = "rf",
        *,
        metric: str | Metric | None = None,
        control: TrainControl | None = None,
        tune_length: int | None = None,
        tune_grid: GridLike | None = None,
        pre_process: Steps | None = None,
        options: dict[str, Option] | None = None,
        event: Label | None = None,
        random_state: int | np.random.RandomState | None = None,
        n_jobs: int | None = 1,
    ) -> None:
        self.method = method
        self.metric = metric
        self.control = control
        self.tune_length = tune_length
        self.tune_grid = tune_grid
        self.pre_process = pre_process
        self.options = options
        self.event = event
        self.random_state = random_state
        self.n_jobs = n_jobs

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = any(
            STEPS[step].imputes for step in read_steps(self.pre_process)
        )
        return tags

    def _train(
        self, x: Any, y: Any, groups: Any, task: TaskName, control: TrainControl | None
    ) -> Self:
        self.result_ = train(
            x,
            y,
            self.method,
            metric=self.metric,
            control=control,
            tune_length=self.tune_length,
            tune_grid=self.tune_grid,
            pre_process=self.pre_process,
            groups=None if groups is None else np.asarray(groups),
            event=self.event,
            task=task,
            seed=inputs.seed_of(self.random_state),
            n_jobs=self.n_jobs,
            **self.options or {},
        )
        self.best_params_ = self.result_.best_tune
        return self


class TunedClassifier(ClassifierMixin, _Tuned):  # type: ignore[misc]
    """`train` as a scikit-learn classifier. After `fit`, its result is `result_`.

    As scikit-learn expects, a tie between classes goes to the first, where caret draws lots.

    Parameters
    ----------
    method : str or estimator, default "rf"
        One of caret's names, or a scikit-learn estimator.
    metric, control, tune_length, tune_grid, pre_process, event
        As in `train`.
    options : dict, optional
        The method's own options, such as `ntree`.
    random_state : int or RandomState, optional
        R's seed, or a generator to draw it from.
    n_jobs : int, default 1
        The number of threads, or None for one per core. It never changes a result.

    Examples
    --------
    >>> import circumflex as cx
    >>> ad = cx.ad_data()
    >>> x, y = ad[["tau", "Ab_42", "age"]], ad["Class"]
    >>> model = cx.TunedClassifier("glm", control=cx.TrainControl("cv", 3), random_state=1)
    >>> model.fit(x, y).predict(x.head(2)).tolist(), model.predict_proba(x.head(2)).shape
    (['Control', 'Impaired'], (2, 2))
    """

    def fit(self, X: TableLike, y: ColumnLike, groups: ColumnLike | None = None) -> Self:
        """Tune the method and fit the winner, and return this classifier.

        Parameters
        ----------
        X : table
            The predictors, with a row per subject.
        y : array-like
            The outcome of each row.
        groups : array-like, optional
            Each row's subject or site. No resample splits a group.
        """
        x, y = inputs.training_rows(self, X, y)
        inputs.require_classes(y)
        self.classes_ = np.unique(np.asarray(y))
        control = replace(self.control or TrainControl(), class_probs=True)
        return self._train(x, y, groups, "classification", control)

    def predict_proba(self, X: TableLike) -> Floats:
        """The probability of each class, in the order of `classes_`.

        Parameters
        ----------
        X : table
            The predictors, with a row per subject.
        """
        x = inputs.new_rows(self, X)
        shares = self.result_.predict_proba(x)
        return shares.to_numpy()[:, shares.columns.get_indexer(pd.Index(self.classes_))]

    def predict(self, X: TableLike) -> NDArray[np.generic]:
        """The most probable class of each row.

        Parameters
        ----------
        X : table
            The predictors, with a row per subject.
        """
        shares = self.predict_proba(X)
        return np.asarray(self.classes_[shares.argmax(axis=1)])


class TunedRegressor(RegressorMixin, _Tuned):  # type: ignore[misc]
    """`train` as a scikit-learn regressor. After `fit`, its result is `result_`.

    Parameters
    ----------
    method : str or estimator, default "rf"
        One of caret's names, or a scikit-learn estimator.
    metric, control, tune_length, tune_grid, pre_process, event
        As in `train`.
    options : dict, optional
        The method's own options, such as `ntree`.
    random_state : int or RandomState, optional
        R's seed, or a generator to draw it from.
    n_jobs : int, default 1
        The number of threads, or None for one per core. It never changes a result.

    Examples
    --------
    >>> import circumflex as cx
    >>> ad = cx.ad_data()
    >>> model = cx.TunedRegressor("glm", control=cx.TrainControl("cv", 3), random_state=1)
    >>> model.fit(ad[["tau"]], ad["p_tau"]).predict(ad[["tau"]].head(2)).round(2).tolist()
    [4.43, 4.71]
    """

    def fit(self, X: TableLike, y: ColumnLike, groups: ColumnLike | None = None) -> Self:
        """Tune the method and fit the winner, and return this regressor.

        Parameters
        ----------
        X : table
            The predictors, with a row per subject.
        y : array-like
            The outcome of each row.
        groups : array-like, optional
            Each row's subject or site. No resample splits a group.
        """
        return self._train(*inputs.training_rows(self, X, y), groups, "regression", self.control)

    def predict(self, X: TableLike) -> Floats:
        """The predicted value of each row.

        Parameters
        ----------
        X : table
            The predictors, with a row per subject.
        """
        x = inputs.new_rows(self, X)
        return self.result_.predict(x).to_numpy()
