"""A set of functions for rfe that its user writes in Python."""

from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass, field

import numpy as np
import pandas as pd

from circumflex.data.dataset import Dataset
from circumflex.errors import InputError
from circumflex.models.custom import CustomMethod, by_column, require_functions
from circumflex.models.external import MethodRequest, as_frame
from circumflex.selection.functions import Functions, FunctionsRequest, column_steps
from circumflex.training.importance import Measured
from circumflex.training.learner import make_learner
from circumflex.training.model import FittedModel
from circumflex.types import ColumnLike, TableLike


@dataclass(frozen=True, eq=False)
class RfeFunctions:
    """Functions of your own, for `functions=` in `rfe`.

    `x` is a frame of the columns that are left, and `y` a series of your labels or numbers.

    Parameters
    ----------
    fit, predict : callable
        ``fit(x, y)`` and ``predict(model, x)``, as in `CustomMethod`. `fit` also gets the options
        that you give to `rfe`.
    rank : callable
        ``rank(model, x, y)`` returns each column's importance, as a series or a dict by name.
        Higher is better, and columns that it leaves out come last.
    predict_proba : callable, optional
        As in `CustomMethod`. Metrics such as "ROC" need it.

    Examples
    --------
    >>> import circumflex as cx
    >>> import numpy as np
    >>> functions = cx.RfeFunctions(
    ...     fit=lambda x, y: np.linalg.lstsq(x.assign(one=1), y)[0],
    ...     predict=lambda slopes, x: x.assign(one=1) @ slopes,
    ...     rank=lambda slopes, x, y: abs(slopes[:-1] * x.std()),
    ... )
    >>> ad = cx.ad_data()
    >>> x, y = ad[["age", "p_tau", "VEGF"]], ad["tau"]
    >>> profile = cx.rfe(x, y, [1], functions=functions, control=cx.RfeControl("cv", 3), seed=1)
    >>> profile.opt_variables[0]
    'p_tau'
    """

    fit: Callable[..., object]
    predict: Callable[..., ColumnLike]
    rank: Callable[..., "pd.Series[float] | Mapping[str, float]"]
    _: KW_ONLY
    predict_proba: Callable[..., TableLike] | None = None

    def __post_init__(self) -> None:
        require_functions(self, ("fit", "predict", "rank"), ("predict_proba",))

    def read(self, asked: FunctionsRequest) -> Functions:
        options = dict(asked.options)
        steps = column_steps(options.pop("pre_process", None), _OwnFunctions.name)
        source = CustomMethod(self.fit, self.predict, self.predict_proba)
        method, _ = source.method_for(MethodRequest(asked.data, None, options))
        learner = make_learner(
            method,
            class_probs=bool(asked.data.outcome.levels) and self.predict_proba is not None,
            rounding=asked.rounding,
            as_in=asked.as_in,
            options=options,
            data=asked.data,
            steps=steps,
        )
        return _OwnFunctions(learner, own=self)


@dataclass(frozen=True, eq=False)
class _OwnFunctions(Functions):
    name = "your own"
    needs_for_probabilities = "give your RfeFunctions a predict_proba"

    own: RfeFunctions = field(kw_only=True)

    def measure(self, model: FittedModel, data: Dataset) -> Measured:
        design = model.pipeline.apply(data.predictors)
        table = design.table()
        x, y = as_frame(table.columns, table.values), data.outcome.labels(data.outcome.numbers)
        scores = by_column(self.own.rank(model.state["model"][0], x, y), table.names, "rank")
        if scores.isna().all():
            raise InputError("Your rank gave no column a number.")
        return Measured(np.array(scores, np.float64)[:, None], table.names, design.origins, False)
