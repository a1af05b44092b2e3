"""Selection by a tuned elastic net."""

import numpy as np

from circumflex.errors import InputError
from circumflex.training.tuning import TrainResult


def elastic_net_selection(fit: TrainResult) -> list[str]:
    """The variables that a glmnet fit's final model uses. A factor counts if any dummy does.

    Parameters
    ----------
    fit : TrainResult
        A result of `train` with `method="glmnet"`.

    Returns
    -------
    list[str]
        The variables with a coefficient other than 0, in the order of the columns.

    Examples
    --------
    >>> import circumflex as cx
    >>> ad = cx.ad_data()
    >>> x, y = ad[["tau", "Ab_42", "age"]], ad["Class"]
    >>> grid, control = {"alpha": [1], "lambda": [0.1]}, cx.TrainControl("none")
    >>> cx.elastic_net_selection(cx.train(x, y, "glmnet", tune_grid=grid, control=control))
    ['tau', 'Ab_42']
    """
    model, data = fit.model, fit.data
    method = model.method
    if not (method.selects_columns and method.equation):
        raise InputError(f"This needs a fit of 'glmnet', not of {method.name!r}.")
    origins = model.pipeline.columns_after().origins
    if (origins < 0).any():
        raise InputError("This fit uses principal components, and each mixes all the variables.")
    slopes = method.equation(model.state, len(model.outcome.levels)).estimates[:, 1:]
    chosen = {model.predictors[origin] for origin in origins[slopes.any(axis=0)]}
    if data.formula is None:
        return [name for name in data.variables.names if name in chosen]
    terms = data.formula.model_matrix(data.variables)[1][
        np.isin(data.predictors.names, list(chosen))
    ]
    firsts = {variable for term in terms for variable in data.formula.terms[term]}
    widths = data.formula.widths
    variables = [first + step for first in firsts for step in range(widths.get(first, 1))]
    return [data.variables.names[variable] for variable in sorted(variables)]
