"""What each of R's final models predicts for the rows that it was fitted to.

Most models store that. For the others it follows from their stored parameters and `x`, the
preprocessed training rows as [row, column]. An empty array means that the object does not tell.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import expit, softmax
from scipy.stats import norm

from circumflex.arrays import Floats, Ints
from circumflex.data.files.r_values import Node

_LEAF = -1
_NAIVE_BAYES_FLOOR = 0.001


class Stored(NamedTuple):
    read: Callable[[Node, Floats, int], Floats]
    """From (model, x, number of classes): values, or [row, class] of probabilities, or classes."""
    needs_x: bool = False


def _from_second_class(second: Floats) -> Floats:
    return np.column_stack([1 - second, second])


def _fitted_values(model: Node, x: Floats, n_classes: int) -> Floats:
    fitted = model["fitted.values"]
    if n_classes == 2:
        return _from_second_class(fitted.numbers)
    return fitted.array if n_classes else fitted.numbers


def _gbm(model: Node, x: Floats, n_classes: int) -> Floats:
    scores = model["fit"].numbers
    if n_classes == 2:  # caret codes the first class as 1.
        return _from_second_class(expit(-scores))
    return np.asarray(softmax(scores.reshape(n_classes, -1).T, axis=1)) if n_classes else scores


def stored_order(method: str, y: Floats, n_classes: int) -> Ints:
    """The training rows, as the predictions are listed.

    With three classes or more, gbm moves the first row of each class to the front.
    """
    rows = np.arange(len(y))
    if method != "gbm" or n_classes < 3:
        return rows
    firsts = np.unique(y, return_index=True)[1]
    return np.concatenate([firsts, np.delete(rows, firsts)])


def _null(model: Node, x: Floats, n_classes: int) -> Floats:
    if n_classes:
        return np.tile(model["pct"].numbers, (len(x), 1))
    return np.repeat(model["value"].numbers, len(x))


def _pls(model: Node, x: Floats, n_classes: int) -> Floats:
    if not model["fitted.values"]:
        return np.empty(0)
    fitted = model["fitted.values"].array[:, :, -1]
    return np.asarray(softmax(fitted, axis=1)) if n_classes else fitted[:, 0]


def _rpart(model: Node, x: Floats, n_classes: int) -> Floats:
    leaves = model["where"].numbers.astype(int) - 1
    if not n_classes:
        return np.asarray(model["frame"]["yval"].numbers[leaves])
    # Its columns are the class, a count for each class, and then their probabilities.
    return model["frame"]["yval2"].array[leaves, 1 + n_classes : 1 + 2 * n_classes]


def _kernlab(model: Node, x: Floats, n_classes: int) -> Floats:
    fitted = model.attribute("fitted").numbers
    scaling = model.attribute("scaling")["y.scale"]
    if n_classes:
        return fitted - 1
    if not scaling:
        return fitted
    return np.asarray(fitted * scaling["scaled:scale"].numbers + scaling["scaled:center"].numbers)


def _lda(model: Node, x: Floats, n_classes: int) -> Floats:
    scaling = model["scaling"].array
    means = model["means"].array
    distances = (((x[:, None] - means) @ scaling) ** 2).sum(axis=2)
    return np.asarray(softmax(np.log(model["prior"].numbers) - distances / 2, axis=1))


def _qda(model: Node, x: Floats, n_classes: int) -> Floats:
    scalings = model["scaling"].array
    means = model["means"].array
    distances = (np.einsum("rkc,cdk->rkd", x[:, None] - means, scalings) ** 2).sum(axis=2)
    scores = np.log(model["prior"].numbers) - (distances + model["ldet"].numbers) / 2
    return np.asarray(softmax(scores, axis=1))


def glmnet_coefficients(model: Node) -> Floats:
    """[output, term] at the chosen penalty, between the path's two nearest points."""
    penalties = model["lambda"].numbers
    intercepts = model["a0"].numbers.reshape(len(penalties), -1).T
    found = []
    for intercept, sparse in zip(intercepts, model["beta"].parts or [model["beta"]], strict=True):
        rows, starts, shape = (
            sparse.attribute(name).numbers.astype(int) for name in ("i", "p", "Dim")
        )
        path = np.zeros(shape)
        path[rows, np.repeat(np.arange(shape[1]), np.diff(starts))] = sparse.attribute("x").numbers
        chosen = -model["lambdaOpt"].scalar
        found.append([np.interp(chosen, -penalties, term) for term in (intercept, *path)])
    return np.array(found)


def _glmnet(model: Node, x: Floats, n_classes: int) -> Floats:
    coefficients = glmnet_coefficients(model)
    scores = coefficients[:, 0] + x @ coefficients[:, 1:].T
    if n_classes == 2:
        return _from_second_class(expit(scores[:, 0]))
    return np.asarray(softmax(scores, axis=1)) if n_classes else scores[:, 0]


def _naive_bayes(model: Node, x: Floats, n_classes: int) -> Floats:
    scores = np.log(model["prior"].numbers)
    for values, table in zip(x.T, model["tables"].parts, strict=True):
        if table.attribute("cond_dist").scalar == "Gaussian":
            means, deviations = table.array
            deviations = np.where(deviations > 0, deviations, _NAIVE_BAYES_FLOOR)
            densities = norm.pdf(values[:, None], means, deviations)
        elif table.parts:
            densities = np.transpose(
                [np.interp(values, each["x"].numbers, each["y"].numbers) for each in table.parts]
            )
        else:
            densities = table.array[values.astype(int)]
        scores = scores + np.log(np.where(densities > 0, densities, _NAIVE_BAYES_FLOOR))
    return np.asarray(softmax(scores, axis=1))


def _forest(model: Node, x: Floats, n_classes: int) -> Floats:
    forest = model["forest"]
    if not forest:
        return np.empty(0)
    if n_classes:
        left, right = forest["treemap"].array.transpose(1, 0, 2)
    else:
        left = forest["leftDaughter"].array
        right = forest["rightDaughter"].array
    status, columns, cuts, leaves = (
        forest[name].array for name in ("nodestatus", "bestvar", "xbestsplit", "nodepred")
    )
    is_unordered = forest["ncat"].numbers > 1
    # R counts the levels of an ordered factor from 1.
    x = (
        x
        + np.array([bool(each.texts) for each in forest["xlevels"].parts] or False) * ~is_unordered
    )
    nodes = np.zeros((len(x), status.shape[1]), int)
    all_trees = np.arange(status.shape[1])
    while (is_inner := status[nodes, all_trees] != _LEAF).any():
        rows, trees = np.nonzero(is_inner)
        at = nodes[rows, trees], trees
        column = columns[at].astype(int) - 1
        value, cut, by_level = x[rows, column], cuts[at], is_unordered[column]
        goes_left = value <= cut
        goes_left[by_level] = cut[by_level].astype(int) >> value[by_level].astype(int) & 1
        following = np.where(goes_left, left[at], right[at]) - 1
        if (following <= at[0]).any():
            raise ValueError("a tree leads back to its own root")
        nodes[rows, trees] = following
    votes = leaves[nodes, all_trees]
    if not n_classes:
        return np.asarray(votes.mean(axis=1))
    return np.transpose([(votes == level + 1).mean(axis=1) for level in range(n_classes)])


PREDICTIONS = {
    **dict.fromkeys(("glm", "lm", "multinom", "nnet"), Stored(_fitted_values)),
    **dict.fromkeys(("gaussprRadial", "svmLinear", "svmPoly", "svmRadial"), Stored(_kernlab)),
    **dict.fromkeys(("svmRadialCost", "svmRadialSigma"), Stored(_kernlab)),
    "glmStepAIC": Stored(_fitted_values),
    "pcr": Stored(_pls),
    "gbm": Stored(_gbm),
    "glmnet": Stored(_glmnet, needs_x=True),
    "lda": Stored(_lda, needs_x=True),
    "naive_bayes": Stored(_naive_bayes, needs_x=True),
    "null": Stored(_null),
    "pls": Stored(_pls),
    "qda": Stored(_qda, needs_x=True),
    "rf": Stored(_forest, needs_x=True),
    **dict.fromkeys(("rpart", "rpart1SE", "rpart2"), Stored(_rpart)),
}
