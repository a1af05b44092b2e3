"""scikit-learn's checks of what an estimator is given."""

import numbers
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets, type_of_target
from sklearn.utils.validation import check_is_fitted, check_X_y, validate_data

from circumflex.errors import InputError
from circumflex.rcompat.stream import LARGEST_INTEGER


def _has_factors(x: Any) -> bool:
    return isinstance(x, pd.DataFrame) and x.select_dtypes(["number", "bool"]).shape != x.shape


def _as_frame(estimator: Any, x: Any) -> pd.DataFrame:
    names = getattr(estimator, "feature_names_in_", [f"V{i + 1}" for i in range(x.shape[1])])
    return pd.DataFrame(x).set_axis(list(names), axis=1).reset_index(drop=True)


def _checks(estimator: Any, x: Any) -> dict[str, Any]:
    takes_gaps = estimator.__sklearn_tags__().input_tags.allow_nan
    return {
        "skip_check_array": _has_factors(x),
        "ensure_all_finite": "allow-nan" if takes_gaps else True,
    }


def training_rows(
    estimator: Any, x: Any, y: Any, fewest_columns: int = 1
) -> tuple[pd.DataFrame, Any]:
    """A frame keeps its factors, and a categorical outcome its order of classes."""
    checks = _checks(estimator, x) | {
        "ensure_min_samples": 2,
        "ensure_min_features": fewest_columns,
    }
    checked_x, checked_y = validate_data(estimator, x, y, **checks)
    if _has_factors(x):
        checked_y = check_X_y(np.zeros((len(x), 1)), checked_y)[1]
    is_categorical = isinstance(getattr(y, "dtype", None), pd.CategoricalDtype)
    return _as_frame(estimator, checked_x), pd.Series(
        pd.Categorical(y) if is_categorical else checked_y
    )


def new_rows(estimator: Any, x: Any) -> pd.DataFrame:
    check_is_fitted(estimator)
    return _as_frame(estimator, validate_data(estimator, x, reset=False, **_checks(estimator, x)))


def require_classes(y: Any) -> None:
    check_classification_targets(np.asarray(y))
    if y.nunique() < 2:
        raise InputError("The outcome has only one class, and a classifier needs two.")


def task_of(y: Any) -> str:
    """As in scikit-learn, whole numbers are classes."""
    if type_of_target(np.asarray(y), raise_unknown=True) == "continuous":
        return "regression"
    require_classes(y)
    return "classification"


def seed_of(random_state: Any) -> int:
    """A whole number is R's seed."""
    if isinstance(random_state, numbers.Integral):
        return int(random_state)
    return int(check_random_state(random_state).randint(LARGEST_INTEGER))
