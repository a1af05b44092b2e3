"""What the R function behind each method takes, so that a refusal can say what R would do."""

from collections.abc import Mapping
from typing import NamedTuple

from circumflex.data.outcome import Task


class FunctionInR(NamedTuple):
    arguments: str = ""
    """Its named arguments, with spaces between them. Empty if any other would stop it."""
    loss_argument: str | None = None
    """The argument that names the loss, which caret chooses from the outcome."""
    losses: Mapping[Task, str] = {}
    gives_out_of_bag_values: bool = False
    """caret then scores a regression's out-of-bag values as it does any other predictions."""


_GLM = FunctionInR("", "family", {"two-class": "binomial", "regression": "gaussian"})
_DISCRIMINANT = FunctionInR("grouping prior tol CV nu")
_KSVM = FunctionInR(
    "scaled type kernel kpar C nu epsilon prob.model class.weights cross fit cache tol shrinking"
)
_NNET = (
    "formula size Wts mask linout entropy softmax censored skip rang decay maxit Hess trace "
    "MaxNWts abstol reltol"
)
_MVR = FunctionInR(
    "formula ncomp Y.add scale center validation model X Y stripped tol maxit probMethod prior"
)

FUNCTIONS_IN_R = {
    "gaussprRadial": FunctionInR("scaled type kernel kpar var variance.model tol cross fit"),
    "gbm": FunctionInR(
        "",
        "distribution",
        {"two-class": "bernoulli", "multi-class": "multinomial", "regression": "gaussian"},
    ),
    "glm": _GLM,
    "glmStepAIC": _GLM,
    "glmnet": FunctionInR(
        "family offset alpha nlambda lambda.min.ratio lambda standardize intercept thresh dfmax "
        "pmax exclude penalty.factor lower.limits upper.limits maxit type.gaussian type.logistic "
        "standardize.response type.multinomial relax trace.it cox.ties control",
        "family",
        {"two-class": "binomial", "multi-class": "multinomial", "regression": "gaussian"},
    ),
    "lda": _DISCRIMINANT,
    "lda2": _DISCRIMINANT,
    "lm": FunctionInR("formula model qr singular.ok offset tol"),
    "multinom": FunctionInR(f"{_NNET} summ model"),
    "naive_bayes": FunctionInR(
        "prior laplace usekernel usepoisson bw adjust kernel window width give.Rkern n from to "
        "cut ext old.coords warnWbw"
    ),
    "nnet": FunctionInR(_NNET),
    "pcr": _MVR,
    "pls": _MVR,
    "qda": _DISCRIMINANT,
    "ranger": FunctionInR(
        "num.trees mtry importance write.forest probability min.node.size min.bucket max.depth "
        "replace sample.fraction case.weights class.weights splitrule num.random.splits alpha "
        "minprop poisson.tau split.select.weights always.split.variables respect.unordered.factors "
        "scale.permutation.importance local.importance regularization.factor "
        "regularization.usedepth keep.inbag inbag holdout quantreg time.interest oob.error "
        "num.threads save.memory verbose node.stats seed dependent.variable.name "
        "status.variable.name classification",
        gives_out_of_bag_values=True,
    ),
    "rf": FunctionInR(
        "xtest ytest ntree mtry replace classwt cutoff strata sampsize nodesize maxnodes "
        "importance localImp nPerm proximity oob.prox norm.votes do.trace keep.forest corr.bias "
        "keep.inbag"
    ),
    "svmLinear": _KSVM,
    "svmPoly": _KSVM,
    "svmRadial": _KSVM,
    "svmRadialCost": _KSVM,
    "svmRadialSigma": _KSVM,
}


def function_in_r(method_name: str) -> FunctionInR:
    """Of a method without a row, nothing is claimed."""
    return FUNCTIONS_IN_R.get(method_name, FunctionInR())
