"""Selection by a tuned elastic net."""

import numpy as np

from circumflex.data.design import expand
from circumflex.errors import InputError
from circumflex.models.encoding import encode
from circumflex.training.result import TrainResult


def elastic_net_selection(fit: TrainResult) -> list[str]:
    """The variables that a glmnet fit's final model uses. A factor counts if any dummy does."""
    model, data = fit.model, fit.data
    if model.learner.method.name != "glmnet":
        raise InputError(f"This needs a fit of 'glmnet', not of {model.learner.method.name!r}.")
    design, origins = expand(data.predictors.select(model.predictors))
    used = model.surviving_columns(encode(design, model.learner.method))
    if (used < 0).any():
        raise InputError("This fit uses principal components, and each mixes all the variables.")
    used = used[np.atleast_2d(model.state["coefficients"])[:, 1:].any(axis=0)]
    chosen = {model.predictors[origin] for origin in origins[used]}
    if data.formula is None:
        return [name for name in data.variables.names if name in chosen]
    terms = data.formula.model_matrix(data.variables)[1][
        np.isin(data.predictors.names, list(chosen))
    ]
    variables = {variable for term in terms for variable in data.formula.terms[term]}
    return [data.variables.names[variable] for variable in sorted(variables)]
