"""null: the model that ignores the predictors. It predicts the commonest class, or the mean."""

import numpy as np

from circumflex.arrays import Floats
from circumflex.models.contract import Method, Predictions, Settings, State, fold_by_fold
from circumflex.preprocess.folds import Folds
from circumflex.rcompat.stream import RStream


def _fit(folds: Folds, candidate: Floats, settings: Settings, stream: RStream) -> State:
    y = folds.training()[1]
    shares = (y == np.arange(folds.n_classes)[:, None]).mean(axis=1)
    return {"shares": shares, "value": np.array([shares.argmax() if len(shares) else y.mean()])}


def _predict(
    state: State, folds: Folds, settings: Settings, stream: RStream, out: Predictions
) -> None:
    out.predicted[0], out.probabilities[0] = state["value"], state["shares"]


NULL = Method(
    name="null",
    label="No predictors",
    score=fold_by_fold(_fit, _predict),
    fit=_fit,
    predict=_predict,
    fit_time=lambda n_train, n_held, n_columns, settings: 1e4,
)
