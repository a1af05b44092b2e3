"""What a caret user knows of each method: its outcomes, sensible candidates and its options."""

from dataclasses import dataclass, field

TWO, MORE, REGRESSION = TASKS = ("two-class", "multi-class", "regression")


@dataclass(frozen=True)
class Method:
    """
    candidates: for each tuning parameter, values to draw a grid from.
    options: values to draw each option from. None leaves it out.
    takes_factors: whether caret's x/y call hands factors to a function that knows them.
    controls: values to draw the arguments of rpart.control from.
    is_occasional: it takes a third as many turns as the others.
    """

    tasks: tuple = TASKS
    candidates: dict = field(default_factory=dict)
    options: dict = field(default_factory=dict)
    takes_weights: bool = False
    takes_factors: bool = False
    is_occasional: bool = False
    controls: dict = field(default_factory=dict)


_COSTS, _DECAYS = [0.25, 1.0, 3.0, 10.0], [0.0, 0.001, 0.1, 0.5]
_SIGMAS = [0.02, 0.1, 0.5, 2.0]
_TREE_CONTROLS = {
    "minsplit": [2, 5, 10],
    "minbucket": [1, 3],
    "maxsurrogate": [0, 2],
    "usesurrogate": [0, 1],
}
METHODS = {
    "gaussprRadial": Method(candidates={"sigma": _SIGMAS}),
    "gbm": Method(
        candidates={
            "n.trees": [5, 12, 30],
            "interaction.depth": [1, 2, 3],
            "shrinkage": [0.1, 0.1, 0.3],
            "n.minobsinnode": [2, 3],
        },
        options={"verbose": [False], "bag_fraction": [None, None, 0.8, 1.0]},
        takes_weights=True,
        takes_factors=True,
    ),
    "glm": Method((TWO, REGRESSION), takes_weights=True, takes_factors=True),
    "glmStepAIC": Method(
        (TWO, REGRESSION),
        options={
            "trace": [False],
            "direction": [None, None, "forward", "both"],
            "k": [None, None, 3.5],
        },
        takes_weights=True,
        takes_factors=True,
    ),
    "glmnet": Method(
        candidates={"alpha": [0.0, 0.5, 1.0], "lambda": [0.001, 0.02, 0.1, 0.5]},
        options={"standardize": [None, None, False]},
        takes_weights=True,
    ),
    "knn": Method(candidates={"k": [1, 2, 3, 4, 7, 10]}),
    "lda": Method((TWO, MORE), options={"tol": [None, None, 0.001]}),
    "lda2": Method((TWO, MORE), {"dimen": [1, 2]}),
    "lm": Method(
        (REGRESSION,), {"intercept": [True, False]}, takes_weights=True, takes_factors=True
    ),
    "multinom": Method(
        (TWO, MORE),
        {"decay": _DECAYS},
        {"trace": [False], "maxit": [None, None, 20]},
        takes_weights=True,
        takes_factors=True,
    ),
    "naive_bayes": Method(
        (TWO, MORE),
        {"laplace": [0.0, 0.5, 1.0], "usekernel": [True, False], "adjust": [0.75, 1.0, 2.0]},
        takes_factors=True,
    ),
    "nnet": Method(
        candidates={"size": [1, 2, 3], "decay": _DECAYS},
        options={"trace": [False], "maxit": [None, 15, 40], "rang": [None, None, 0.3]},
        takes_weights=True,
        takes_factors=True,
    ),
    "null": Method(is_occasional=True),
    "pcr": Method((REGRESSION,), {"ncomp": [1, 2]}),
    "pls": Method(candidates={"ncomp": [1, 2]}),
    "qda": Method((TWO, MORE)),
    "ranger": Method(
        is_occasional=True,
        candidates={"min.node.size": [1, 3, 8], "splitrule": [], "mtry": [1, 2]},
        options={
            "num_trees": [10, 15, 24],
            "importance": ["impurity", "permutation"],
            "max_depth": [None, None, 2, 4],
            "replace": [None, None, False],
            "sample_fraction": [None, None, 0.5, 0.75],
        },
        takes_weights=True,
        takes_factors=True,
    ),
    "rf": Method(
        candidates={"mtry": [1, 2, 3]},
        options={
            "ntree": [10, 15, 24],
            "nodesize": [None, None, 3, 8],
            "importance": [None, None, True],
            "maxnodes": [None, None, None, 3, 6],
            "replace": [None, None, None, False],
        },
        takes_factors=True,
    ),
    "rpart": Method(
        candidates={"cp": [0.0, 0.01, 0.05, 0.2]},
        takes_weights=True,
        takes_factors=True,
        controls=_TREE_CONTROLS | {"maxdepth": [2, 3]},
    ),
    "rpart1SE": Method(
        is_occasional=True, takes_factors=True, controls=_TREE_CONTROLS | {"cp": [0.0, 0.05]}
    ),
    "rpart2": Method(
        is_occasional=True,
        candidates={"maxdepth": [1, 2, 3, 5]},
        takes_weights=True,
        takes_factors=True,
        controls=_TREE_CONTROLS | {"cp": [0.0, 0.05]},
    ),
    "svmLinear": Method(candidates={"C": _COSTS}),
    "svmPoly": Method(candidates={"degree": [1, 2, 3], "scale": [0.01, 0.1, 0.5], "C": _COSTS}),
    "svmRadial": Method(candidates={"sigma": _SIGMAS, "C": _COSTS}),
    "svmRadialCost": Method(candidates={"C": _COSTS}),
    "svmRadialSigma": Method(candidates={"sigma": _SIGMAS, "C": _COSTS}),
    "treebag": Method(
        is_occasional=True,
        options={"nbagg": [3, 4, 6], "ns": [None, None, None, 12]},
        takes_factors=True,
        controls=_TREE_CONTROLS | {"maxdepth": [2, 3], "xval": [0]},
    ),
    "xgbTree": Method(
        candidates={
            "nrounds": [3, 8, 20],
            "max_depth": [1, 2, 4],
            "eta": [0.1, 0.3],
            "gamma": [0.0, 0.0, 0.5],
            "colsample_bytree": [0.6, 1.0],
            "min_child_weight": [0.0, 1.0],
            "subsample": [0.7, 1.0],
        },
        options={"nthread": [1], "verbosity": [None, 0], "scale_pos_weight": [None, None, 2.0]},
        takes_weights=True,
        is_occasional=True,
    ),
}
PAIRINGS = [(name, task) for name, method in METHODS.items() for task in method.tasks]
