"""train as a scikit-learn estimator."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin

from circumflex.arrays import Floats
from circumflex.estimators import inputs
from circumflex.preprocess.steps import STEPS, read_steps
from circumflex.training.call import TrainControl
from circumflex.training.train import train


class _Tuned(BaseEstimator):  # type: ignore[misc]
    def __init__(
        self,
        method: Any = "rf",
        *,
        metric: Any = None,
        control: TrainControl | None = None,
        tune_length: int | None = None,
        tune_grid: Any = None,
        pre_process: Any = None,
        options: dict[str, Any] | None = None,
        event: object = None,
        random_state: Any = None,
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

    def _train(self, x: Any, y: Any, groups: Any, task: str, control: TrainControl | None) -> Self:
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
    """`train` with class probabilities. Its result is `result_`, and `random_state` is R's seed.

    As scikit-learn expects, a tie between classes goes to the first, where caret draws lots.
    """

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        x, y = inputs.training_rows(self, X, y)
        inputs.require_classes(y)
        self.classes_ = np.unique(np.asarray(y))
        control = replace(self.control or TrainControl(), class_probs=True)
        return self._train(x, y, groups, "classification", control)

    def predict_proba(self, X: Any) -> Floats:
        x = inputs.new_rows(self, X)
        shares = self.result_.predict_proba(x)
        return shares.to_numpy()[:, shares.columns.get_indexer(pd.Index(self.classes_))]

    def predict(self, X: Any) -> Any:
        shares = self.predict_proba(X)
        return self.classes_[shares.argmax(axis=1)]


class TunedRegressor(RegressorMixin, _Tuned):  # type: ignore[misc]
    """`train` of a regression. Its result is `result_`, and `random_state` is R's seed."""

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        return self._train(*inputs.training_rows(self, X, y), groups, "regression", self.control)

    def predict(self, X: Any) -> Floats:
        x = inputs.new_rows(self, X)
        return self.result_.predict(x).to_numpy()
