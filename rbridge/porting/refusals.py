"""Every argument of a stored call is honoured, changes no number, or is refused here by name."""

from typing import Any, NoReturn

import numpy as np
import pandas as pd

from circumflex.data.files.r_values import Kind, Node
from circumflex.data.outcome import TASKS
from circumflex.errors import InputError, listing
from circumflex.models.registry import METHODS, find_method, methods_for
from rbridge.porting.language import function_of
from rbridge.porting.saved import SavedCaret

STEP_OPTIONS = {
    "thresh": "thresh",
    "pcaComp": "pca_comp",
    "k": "k",
    "freqCut": "freq_cut",
    "uniqueCut": "unique_cut",
    "cutoff": "cutoff",
}
"""Of `preProcOptions`, by R's name."""
_FIXED_STEP_OPTIONS = {"na.remove": [1], "fudge": [0.2], "numUnique": [3], "rangeBounds": [0, 1]}
_CONTROLS_HONOURED = {
    *("method", "number", "repeats", "p", "search", "initialWindow", "horizon", "fixedWindow"),
    *("skip", "classProbs", "summaryFunction", "selectionFunction", "preProcOptions", "sampling"),
    *("index", "indexOut", "seeds", "functions", "rerank"),
}
_CONTROLS_WITHOUT_EFFECT = {
    *("verboseIter", "verbose", "returnData", "returnResamp", "savePredictions", "saveDetails"),
    *("timingSamps", "trim", "allowParallel", "yLimits"),
    "adaptive",  # Only adaptive resampling reads it, and that is refused.
}
_RESAMPLING = (
    "boot",
    "boot632",
    "cv",
    "CV",
    "repeatedcv",
    "LOOCV",
    "LGOCV",
    "timeslice",
    "oob",
    "none",
)
_PRINTING = ("verbose", "trace", "do.trace", "trace.it")
_KERNLAB = {"scaled": True, "cross": 0}
_SVMS = ("svmLinear", "svmPoly", "svmRadial", "svmRadialCost", "svmRadialSigma")
_SVM = _KERNLAB | {"tol": 0.001, "shrinking": True}
_R_DEFAULTS: dict[str, dict[str, Any]] = {  # Our methods always work as these values say.
    "gaussprRadial": _KERNLAB,
    "glmnet": {"intercept": True, "nlambda": 100},
    "knn": {"use.all": True},
    "nnet": {"linout": False, "skip": False},
    "pls": {"probMethod": "softmax", "scale": False},
    "rf": {"localImp": False, "norm.votes": True},
    **dict.fromkeys(_SVMS, _SVM),
}
_ONLY_STORED = {  # These choose what R's model keeps.
    "gbm": ("keep.data",),
    "glm": ("model",),
    "lm": ("model",),
    "multinom": ("Hess", "model"),
    "nnet": ("Hess",),
    "ranger": ("keep.inbag", "node.stats"),
    "rf": ("keep.forest", "keep.inbag", "proximity"),
    **dict.fromkeys(("rpart", "rpart1SE", "rpart2"), ("model",)),
    **dict.fromkeys(("gaussprRadial", *_SVMS), ("fit",)),
}
_LOSS_ARGUMENT = {"glm": "family", "glmnet": "family", "gbm": "distribution"}
_USUAL_LOSSES = ("gaussian", "binomial", "bernoulli", "multinomial")
_RFE_FUNCTIONS = {"train": "caret", "randomForest": "rf", "glm": "lr", "lm": "lm", "lda": "lda"}
_RFE_FUNCTIONS |= dict.fromkeys(("classbagg", "regbagg"), "treebag")


def refuse(argument: str, reason: str = "which circumflex does not have") -> NoReturn:
    raise InputError(
        f"R's call had {argument}, {reason}. It cannot be ported as it is: fit it again without."
    )


def refuse_own_code(argument: str) -> NoReturn:
    refuse(f"R code of your own as {argument}", "which is never evaluated")


def require_portable(saved: SavedCaret) -> None:
    root = saved.root
    if root["method"].scalar == "custom" or root["fit"]["method"].scalar == "custom":
        refuse_own_code("method=")
    _require_known_control(saved.control, "rfeControl" if saved.is_rfe else "trainControl")
    _require_usual_formula(saved)
    if pd.isna((root["obsLevels"] or root["levels"]).texts).any():
        refuse("addNA for the outcome", "whose level caret takes for missing values")
    fit = root["fit"] if saved.is_rfe else root
    if "train" in fit.classes:
        _require_portable_train(fit, saved)
    if saved.is_rfe:
        rfe_functions(root)
        inner = next((each for name, each in root["dots"].items() if name.startswith("trC")), None)
        for name in ("index", "indexOut", "seeds"):
            if inner and inner[name].parts:
                refuse(f"{name}= in the trControl within rfe")


def _require_portable_train(fit: Node, saved: SavedCaret) -> None:
    control = fit["control"]
    _require_known_control(control, "trainControl")
    if selection_rule(control) is None and len(next(iter(fit["results"].parts)).value) > 1:
        refuse_own_code("selectionFunction=")
    steps = saved.argument("preP")
    if function_of(steps) == "list" or steps.kind == Kind.LIST:
        refuse("a list of columns for each step as preProcess=")
    if fit["preProcess"]:
        _require_known_step_options(control["preProcOptions"])
    if fit["method"].scalar == "gbm" and not fit["terms"]:
        for name, column in (fit["trainingData"] or fit["ptype"]).items():
            if pd.isna(column.attribute("levels").texts).any():
                refuse(f"addNA for {name!r}", "whose level gbm takes for missing values")
    family = fit["finalModel"]["family"]
    if fit["method"].scalar == "glm" and family:
        found = family["family"].scalar, family["link"].scalar
        if found not in (("binomial", "logit"), ("gaussian", "identity")):
            refuse(f"family={found[0]} with the {found[1]} link")
        if found[0] == "binomial" and fit["modelType"].scalar == "Regression":
            refuse("family=binomial for an outcome that is not a factor")


def _require_known_control(control: Node, function: str) -> None:
    if control["method"].scalar not in _RESAMPLING:
        refuse(f"method={control['method'].scalar!r} in {function}")
    for name, value in control.items():
        if name in _CONTROLS_HONOURED or name in _CONTROLS_WITHOUT_EFFECT or not value:
            continue
        if name != "predictionBounds" or _sets_bounds(value):
            refuse(f"{name}= in {function}")
    sampling = control["sampling"]
    if sampling and sampling["name"].scalar not in ("down", "up", "smote"):
        refuse("a sampling= other than 'down', 'up' or 'smote'")
    if sampling and not sampling["first"].scalar:
        refuse("sampling= after the preprocessing (first = FALSE)")


def _sets_bounds(bounds: Node) -> bool:
    if bounds.kind == Kind.LOGICAL:
        return bool((bounds.numbers == 1).any())
    return bool(np.isfinite(bounds.numbers).any())


def _require_known_step_options(options: Node) -> None:
    for name, value in options.items():
        # ICAcomp serves only the step ica, which is refused.
        if name in (*STEP_OPTIONS, "verbose", "ICAcomp") or not value:
            continue
        if value.numbers.tolist() != _FIXED_STEP_OPTIONS.get(name):
            refuse(f"{name}= in preProcOptions")


def _require_usual_formula(saved: SavedCaret) -> None:
    terms = saved.root["terms"]
    if terms.attribute("offset"):
        refuse("an offset() in its formula", "which caret leaves out of the model in silence")
    for model in (saved.root, saved.final_model):
        classes = model["terms"].attribute("dataClasses")
        kinds = dict(zip(classes.attribute("names").texts, classes.texts, strict=False))
        for name, coding in model["contrasts"].items():
            usual = "contr.poly" if kinds.get(name) == "ordered" else "contr.treatment"
            if coding.scalar != usual:
                refuse(f"contrasts= other than {usual} for {name!r}")


def leaves_gaps_to_method(saved: SavedCaret, rows: pd.DataFrame) -> bool:
    """Whether R's rows have missing values, and our method takes them as R's does."""
    name = saved.root["method"].scalar
    if saved.is_rfe or name not in METHODS or not rows.isna().any(axis=None):
        return False
    return any(find_method(name, task).takes_gaps for task in TASKS if name in methods_for(task))


def require_no_passed_gaps(saved: SavedCaret, rows: pd.DataFrame) -> None:
    """R's models each have their own way with the gaps that `na.action` lets through."""
    steps = [name for name, _ in saved.root["preProcess"]["method"].items()]
    is_imputed = any(step.endswith("Impute") for step in steps)
    if is_imputed or leaves_gaps_to_method(saved, rows):
        return
    if saved.argument("na.action") and rows.isna().any(axis=None):
        refuse("an na.action= that left missing values to the model", "and no imputation step")


def changes_nothing(name: str, value: Node, method: str) -> bool:
    """Whether an argument of the model's own function leaves its numbers as ours are."""
    if name in (*_PRINTING, "na.action", *_ONLY_STORED.get(method, ())):
        return True
    if name in ("family", "distribution"):
        if method not in _LOSS_ARGUMENT:
            return True  # These functions take it among their dots, and never read it.
        # glm's family may be a function, so it is read from the final model.
        loss = value.scalar or value["name"].scalar
        return name == _LOSS_ARGUMENT[method] and (method == "glm" or loss in _USUAL_LOSSES)
    return value.scalar is not None and value.scalar == _R_DEFAULTS.get(method, {}).get(name)


def is_carets(function: Node) -> bool:
    return function.package == "caret"


def _arguments_of(function: Node) -> list[str]:
    return [name for name, _ in function.value[0].items()]


def selection_rule(control: Node) -> str | None:
    """The name of caret's rule that `selectionFunction` is, or None for the user's own."""
    rule = control["selectionFunction"]
    if not is_carets(rule):
        return rule.scalar if rule.scalar in ("best", "oneSE", "tolerance") else None
    arguments = _arguments_of(rule)
    return "tolerance" if "tol" in arguments else "oneSE" if "num" in arguments else "best"


def size_rule(control: Node) -> str | None:
    """`select_size`, unless it is the default."""
    return "tolerance" if "tol" in _arguments_of(control["functions"]["selectSize"]) else None


def rfe_functions(root: Node) -> str:
    """Our name for the `functions` of an rfeControl."""
    functions = root["control"]["functions"]
    for name in ("fit", "pred", "rank", "selectSize", "selectVar"):
        if not is_carets(functions[name]):
            refuse_own_code(f"functions${name} in rfeControl")
    for kind, name in _RFE_FUNCTIONS.items():
        if kind in root["fit"].classes:
            return name
    refuse(f"functions= in rfeControl that fit {listing(root['fit'].classes)}")
