"""The cases: each is one call of train, rfe or sbf, as an R script and as a Python script.

A case depends on its number alone. Both scripts leave their result in `fit`.
"""

import random
from dataclasses import dataclass

from validation.matrix.formulas import draw_formula
from validation.matrix.methods import METHODS, MORE, PAIRINGS, REGRESSION, TWO
from validation.matrix.resampling import FEW_ROWS, draw_resampling
from validation.matrix.spelling import Both, call, in_r, only_python, only_r, same
from validation.matrix.tables import CONTINUOUS, FACTORS, Table, draw_table

SELECTIONS = [
    *((f"rfe {name}", TWO) for name in ("rf", "lr", "lda", "caret")),
    *((f"rfe {name}", MORE) for name in ("rf", "lda")),
    *((f"rfe {name}", REGRESSION) for name in ("rf", "lm", "caret")),
    *((f"sbf {name}", task) for name in ("rf", "lda") for task in (TWO, MORE)),
    *((f"sbf {name}", REGRESSION) for name in ("rf", "lm")),
]
USUAL = [(name, task) for name, task in PAIRINGS if not METHODS[name].is_occasional]
TURNS = [*USUAL, *SELECTIONS[::2], *USUAL, *SELECTIONS[1::2], *USUAL]
OCCASIONAL = [each for each in PAIRINGS if each not in USUAL]
OCCASIONAL += [("rfe treebag", TWO), ("rfe treebag", REGRESSION)]
OCCASIONAL_TURNS = dict(enumerate(OCCASIONAL, start=80))
"""Their places in every 150 cases. Adding one leaves the usual cases as they are."""
SCHEMES = {"cv": 30, "repeatedcv": 6, "boot": 16, "boot632": 6, "LGOCV": 12, "timeslice": 5}
SCHEMES |= {"none": 6, "own rows": 6, "splitter": 6, "LOOCV": 2, "lpocv": 2, "oob": 15}
SUMMARIES = {
    TWO: {
        "defaultSummary": [None, "Accuracy", "Kappa"],
        "twoClassSummary": ["ROC", "ROC", "ROC", "Sens", "Spec"],
        "prSummary": ["AUC", "F"],
        "mnLogLoss": ["logLoss"],
        "multiClassSummary": ["Balanced_Accuracy"],
    },
    MORE: {
        "defaultSummary": [None, None, "Accuracy", "Kappa"],
        "mnLogLoss": ["logLoss", "logLoss"],
        "multiClassSummary": ["AUC", "Mean_Balanced_Accuracy"],
    },
    REGRESSION: {"defaultSummary": [None, "RMSE", "Rsquared", "MAE"]},
}
STEPS = [
    *(["center", "scale"], ["scale", "center"], ["center"], ["scale"], ["range"], ["zv"]),
    *(["nzv"], ["zv", "range"], ["nzv", "corr", "center"], ["zv", "corr"], ["zv", "pca"]),
    *(["YeoJohnson"], ["YeoJohnson", "center", "scale"], ["BoxCox"], ["nzv", "BoxCox", "pca"]),
    *(["BoxCox", "center", "scale"], ["spatialSign"], ["nzv", "center", "scale", "spatialSign"]),
]
STEP_OPTIONS = {
    "pca": [("thresh", "thresh", 0.75), ("pcaComp", "pca_comp", 2)],
    "knnImpute": [("k", "k", 3)],
    "corr": [("cutoff", "cutoff", 0.5)],
    "nzv": [("freqCut", "freq_cut", 5), ("uniqueCut", "unique_cut", 4)],
}
NUMBER_KINDS = {"normal": 3, "positive": 4, "large": 1, "tied": 3, "integer": 3, "correlated": 1}
AWKWARD_KINDS = {"rare": 0.6, "constant": 0.2}


@dataclass(frozen=True)
class Case:
    """
    analysis: a method of train, or such as "rfe lda".
    lines: what follows the making of the table.
    """

    number: int
    analysis: str
    task: str
    table: Table
    lines: tuple[Both, ...]
    method: str
    scheme: str
    summary: str
    formula: str | None
    has_probabilities: bool
    steps: tuple[str, ...] = ()
    sampling: str | None = None

    @property
    def function(self):
        return self.analysis.split()[0] if " " in self.analysis else "train"

    @property
    def names_its_resamples(self):
        """Whether caret names them. A list that the user made has names only in R."""
        return self.scheme not in ("splitter", "lpocv")

    @property
    def r(self):
        return "".join(f"{line.r}\n" for line in (self.table.code(), *self.lines) if line.r)

    @property
    def python(self):
        """It needs `cx`, `pd` and a value for `as_in`."""
        lines = (self.table.code(), *self.lines)
        return "".join(f"{line.python}\n" for line in lines if line.python)


def _weighted(draw, chances, count=1):
    return draw.choices(list(chances), list(chances.values()), k=count)


def _sometimes(draw, chance, *values):
    value = draw.choice(values)
    return value if draw.random() < chance else None


def _draw_summary(draw, task, scheme):
    """A metric, with the summary that holds it."""
    choices = [(metric, name) for name, some in SUMMARIES[task].items() for metric in some]
    if scheme == "lpocv":
        return "ROC", "twoClassSummary"
    return (None, "defaultSummary") if scheme == "oob" else draw.choice(choices)


def _scoring(summary, class_probs, is_implied):
    """is_implied: whether the Python call leaves it to the metric to bring its summary."""
    if summary == "defaultSummary":
        return {"class_probs": class_probs or None}
    if is_implied and summary != "multiClassSummary":
        return {"class_probs": only_r(True), "summary_function": Both(summary, None)}
    return {"class_probs": True, "summary_function": Both(summary, repr(summary))}


def _draw_kinds(draw, n_columns, takes_factors, is_awkward):
    chances = NUMBER_KINDS | (AWKWARD_KINDS if is_awkward else {}) | {"logical": 2}
    if takes_factors:
        chances |= {"factor": 5, "ordered": 3, "character": 2}
    return [draw.choice(CONTINUOUS), *_weighted(draw, chances, n_columns - 1)]


def _without_text_or_logicals(kinds):
    return [{"logical": "integer", "character": "factor"}.get(kind, kind) for kind in kinds]


def _draw_seeds(draw, scheme, arguments):
    """caret's list of seeds, with more for each resample than any grid here needs."""
    if scheme not in ("cv", "boot", "LGOCV") or draw.random() < 0.92:
        return None
    lists = [draw.sample(range(1, 9999), 12) for _ in range(arguments["number"])] + [[7]]
    return Both(f"list({', '.join(map(in_r, lists))})", repr(lists))


def _outcome_lines(draw, outcome):
    """What the R user does to have a factor with the event first, and the Python user's event."""
    column = f"study[[{in_r(outcome.name)}]]"
    if not outcome.levels:
        return [], None
    if outcome.kind in ("logical", "integer"):
        return [Both(f"{column} <- factor({column}, {in_r(outcome.levels[::-1])})", None)], None
    event = _sometimes(draw, 0.35, *outcome.levels)
    if event is None:
        return [], None
    return [Both(f"{column} <- relevel(factor({column}), {in_r(event)})", None)], event


def _data_lines(table, formula):
    """The lines that name x and y, and the first two arguments of the call."""
    name = table.outcome.name
    y = f"study[[{in_r(name)}]]"
    y = f"factor({y})" if table.outcome.kind == "character" else y
    lines = [Both(f"y <- {y}", f"y = study[{name!r}]")]
    if formula:
        return lines, [Both(formula, repr(formula)), same("study")]
    others = f"names(study) != {in_r(name)}"
    lines.append(Both(f"x <- study[{others}]", f"x = study.drop(columns={name!r})"))
    return [*lines, Both(f"new <- new[{others}]", None)], [same("x"), same("y")]


def _seed_line(draw, is_stream):
    seed = draw.randrange(1, 100_000)
    return Both(
        f"set.seed({seed})", f"seed = cx.RStream({seed})" if is_stream else f"seed = {seed}"
    )


def _draw_tuning(draw, name, scheme, task):
    """Arguments for train, and the kind of search."""
    candidates = METHODS[name].candidates
    if name == "ranger":
        rules = ["variance", "maxstat"] if task == REGRESSION else ["gini"]
        candidates = candidates | {"splitrule": [*rules, "extratrees"]}
    is_single = scheme in ("none", *FEW_ROWS)
    if not candidates:
        return {}, None
    if draw.random() < (0.8 if name in ("gbm", "xgbTree") else 0.35) or (
        is_single and name != "rf"
    ):
        n_rows = 1 if scheme in ("none", "lpocv") else draw.choice([2, 2, 3])
        grid = {key: draw.choices(values, k=n_rows) for key, values in candidates.items()}
        columns = ", ".join(f"{key} = {in_r(values)}" for key, values in grid.items())
        return {"tune_grid": Both(f"data.frame({columns})", repr(grid))}, None
    if is_single:
        return {"tune_length": 1}, None
    if name != "gbm" and draw.random() < 0.45:
        return {"tune_length": draw.choice([2, 3])}, "random"
    lengths = {"svmPoly": [1] * 5 + [2], "nnet": [1, 2], "gbm": [1, 2], "glmnet": [2, 3]}
    lengths["xgbTree"] = [1]
    return {"tune_length": draw.choice(lengths.get(name, [2, 2, 3, None]))}, None


def _draw_options(draw, name, task):
    options = {key: draw.choice(values) for key, values in METHODS[name].options.items()}
    if name == "rf":
        by_class = {TWO: [[3, 2]], MORE: [], REGRESSION: []}[task]
        options["sampsize"] = _sometimes(draw, 0.3, 10, *by_class)
        options["classwt"] = _sometimes(draw, 0.3, *by_class) if by_class else None
    if task == REGRESSION and name == "nnet":
        options["linout"] = True
    if task == REGRESSION and name.startswith("svm"):
        options["epsilon"] = _sometimes(draw, 0.3, 0.01, 0.25)
    if METHODS[name].controls:
        options |= _draw_controls(draw, METHODS[name].controls)
    return options


def _draw_controls(draw, controls):
    """Plain options in Python, and one list in R."""
    drawn = {key: draw.choice(values) for key, values in controls.items() if draw.random() < 0.25}
    in_one = call(same("rpart::rpart.control"), **drawn).r if drawn else None
    return {key: only_python(value) for key, value in drawn.items()} | {
        "rpart_control": in_one and Both(in_one, None)
    }


def _draw_parms(draw, name, outcome):
    """Lists are in the order of the levels, which 0 and 1 leave in doubt."""
    if not name.startswith("rpart") or not outcome.levels:
        return None
    parms = {"split": _sometimes(draw, 0.4, "information")}
    if len(outcome.levels) == 2 and outcome.kind not in ("logical", "integer"):
        parms["prior"] = _sometimes(draw, 0.3, [0.25, 0.75], [0.625, 0.375])
        parms["loss"] = _sometimes(draw, 0.3, [[0, 2], [1, 0]], [[0, 1], [4, 0]])
    return {key: value for key, value in parms.items() if value} or None


def _draw_prior(draw, name, outcome):
    if name not in ("lda", "lda2", "qda") or outcome.kind in ("logical", "integer"):
        return None
    n_classes = len(outcome.levels)
    rest = [0.125] * (n_classes - 1)
    return _sometimes(draw, 0.4, [1 - sum(rest), *rest], [*rest, 1 - sum(rest)])


def _draw_penalty_factor(draw, name, table, formula, steps):
    """Only where the model has the table's own columns."""
    keeps_columns = set(steps) <= {"center", "scale", "range", "medianImpute"} and not formula
    has_factors = any(column.kind in FACTORS for column in table.predictors)
    if name != "glmnet" or not keeps_columns or has_factors or draw.random() < 0.3:
        return None
    return [*draw.choices([0.0, 0.5, 1.0, 3.0], k=len(table.predictors) - 1), 1.0]


def _draw_steps(draw, table):
    steps = _sometimes(draw, 0.5, *STEPS) or []
    if table.has_gaps:
        imputations = ["medianImpute"] if "range" in steps else ["medianImpute", "knnImpute"]
        steps = [*steps, draw.choice(imputations)]
    options = [each for step in steps for each in STEP_OPTIONS.get(step, ())]
    if not options or draw.random() < 0.6:
        return steps, None
    r, python, value = draw.choice(options)
    return steps, Both(f"list({r} = {in_r(value)})", repr({python: value}))


def _draw_weights(draw, n_rows):
    low, high = draw.choice([(0.5, 3), (0.5, 3), (0.002, 0.04)])
    if draw.random() < 0.4:
        weights = [draw.randint(1, 4) for _ in range(n_rows)]
    else:
        weights = [draw.uniform(low, high) for _ in range(n_rows)]
    return Both(f"case_weights <- {in_r(weights)}", f"case_weights = {weights}")


def _draw_size(draw, name, task, scheme):
    """How many rows and predictors."""
    if scheme in FEW_ROWS:
        return FEW_ROWS[scheme], 2
    if name == "qda":
        return draw.randint(54, 66), draw.randint(2, 3)
    if name == "gbm" or name.startswith("rpart"):
        return draw.randint(48, 72), draw.randint(2, 5)
    return draw.randint(42 if task == MORE else 30, 60), draw.randint(2, 5)


def _train_case(draw, number, name, task):
    barred = {"oob": name not in ("rf", "ranger"), "lpocv": task != TWO or name in ("gbm", "qda")}
    barred["LOOCV"] = name in ("gbm", "qda")
    [scheme] = _weighted(draw, {key: SCHEMES[key] for key in SCHEMES if not barred.get(key)})
    metric, summary = _draw_summary(draw, task, scheme)
    class_probs = task != REGRESSION and (summary != "defaultSummary" or draw.random() < 0.4)
    has_formula, method = draw.random() < 0.55, METHODS[name]
    n_rows, n_columns = _draw_size(draw, name, task, scheme)
    takes_factors = has_formula or method.takes_factors or draw.random() < 0.06
    kinds = _draw_kinds(draw, n_columns, takes_factors and name != "qda", name != "qda")
    if name == "gbm" and not has_formula and draw.random() < 0.9:  # R's gbm refuses these two.
        kinds = _without_text_or_logicals(kinds)
    table = draw_table(draw, task, n_rows, kinds, draw.random() < 0.18, not class_probs)
    formula = draw_formula(draw, table, name == "qda" or n_rows < 30) if has_formula else None
    steps, step_options = _draw_steps(draw, table)
    tuning, search = _draw_tuning(draw, name, scheme, task)
    resampling = draw_resampling(draw, scheme, n_rows)
    has_weights = method.takes_weights and draw.random() < 0.3
    can_sample = task != REGRESSION and scheme != "oob" and not has_weights
    sampling = _sometimes(draw, 0.2 if can_sample else 0, "down", "up")
    rules = ["tolerance"] if scheme in ("LOOCV", "oob") else ["tolerance", "oneSE", "oneSE"]
    control = call(
        Both("trainControl", "cx.TrainControl"),
        **resampling.arguments,
        search=search,
        selection_function=_sometimes(draw, 0.25, *rules),
        **_scoring(summary, class_probs, is_implied=number % 2 == 0),
        sampling=sampling,
        pre_process_options=step_options,
        seeds=_draw_seeds(draw, scheme, resampling.arguments),
        save_predictions=only_r("all"),
    )
    lines, event = _outcome_lines(draw, table.outcome)
    data_lines, data = _data_lines(table, formula)
    lines += data_lines
    if has_weights:
        lines.append(_draw_weights(draw, n_rows))
    lines.append(_seed_line(draw, scheme == "splitter" or draw.random() < 0.3))
    passes_gaps = [Both("na.action = na.pass", None)] if formula and table.has_gaps else []
    na_action = None
    if table.has_gaps and method.controls and not {"pca", "spatialSign"} & set(steps):
        na_action = only_python("pass")
        if name != "treebag" and draw.random() < 0.6:  # ipred misplaces rows without any value.
            steps = steps[:-1]
    fit = call(
        Both("fit <- train", "fit = cx.train"),
        *data,
        *passes_gaps,
        method=name,
        metric=metric,
        control=control,
        **tuning,
        pre_process=steps or None,
        weights=same("case_weights") if has_weights else None,
        **_draw_options(draw, name, task),
        na_action=na_action,
        parms=_draw_parms(draw, name, table.outcome),
        prior=_draw_prior(draw, name, table.outcome),
        penalty_factor=_draw_penalty_factor(draw, name, table, formula, steps),
        n_jobs=only_python(None if number % 5 == 0 else 1),
        event=only_python(event),
        seed=Both(None, "seed"),
        as_in=Both(None, "as_in"),
    )
    lines = tuple(filter(None, [*lines, resampling.before, fit]))
    facts = name, scheme, summary, formula, class_probs, tuple(steps), sampling
    return Case(number, name, task, table, lines, *facts)


def _inner_train(draw, task):
    """The method and the arguments of the train call that caretFuncs makes for each fit."""
    name = draw.choice(["knn", "glm", "rpart"] if task == TWO else ["lm", "rpart", "pls"])
    control = call(
        Both("trainControl", "cx.TrainControl"), "cv", 2, class_probs=task == TWO or None
    )
    return name, {"method": name, "tune_length": 2, "train_control": control}


def _selection_case(draw, number, analysis, task):
    function, functions = analysis.split()
    [scheme] = _weighted(draw, {"cv": 5, "boot": 3, "LGOCV": 2, "repeatedcv": 1, "own rows": 1})
    has_formula, n_rows = draw.random() < 0.35, draw.randint(40, 60)
    takes_factors = has_formula or analysis == "rfe rf"
    kinds = _draw_kinds(draw, draw.randint(3, 6), takes_factors, False)
    if not has_formula:  # The functions that score columns take numbers, and forests factors too.
        kinds = _without_text_or_logicals(kinds)
    table = draw_table(draw, task, n_rows, kinds, gaps=False, any_labels=False)
    formula = draw_formula(draw, table, is_narrow=True) if has_formula else None
    metric, summary = draw.choice([(None, "defaultSummary"), ("ROC", "twoClassSummary")])
    if task != TWO:
        metric, summary = draw.choice(SUMMARIES[task]["defaultSummary"]), "defaultSummary"
    method, options = {"lr": "glm"}.get(functions, functions), {}
    if functions == "caret":
        method, options = _inner_train(draw, task)
        metric, summary = None, "defaultSummary"
    if functions == "rf":
        options = {"ntree": draw.choice([10, 21])}
    if functions == "treebag":
        options = {"nbagg": draw.choice([3, 6])}
    resampling = draw_resampling(draw, scheme, n_rows).arguments
    tolerance = seeds = None
    if function == "rfe":
        tolerance = _sometimes(draw, 0.3, draw.choice([1.5, 10]))
        if scheme in ("boot", "LGOCV") and draw.random() < 0.5:
            lists = [draw.sample(range(1, 1000), 5) for _ in range(resampling["number"] + 1)]
            seeds = Both(f"list({', '.join(map(in_r, lists))})", repr(lists))
        sizes = draw.sample([1, 2, 3, 4], 1 if functions == "caret" else 2)
        options |= {"sizes": sizes, "metric": metric}
    control = call(
        Both(f"{function}Control", f"cx.{function.capitalize()}Control"),
        **resampling,
        seeds=seeds,
        select_size=only_python("tolerance") if tolerance else None,
        tol=only_python(tolerance) if tolerance else None,
        rerank=_sometimes(draw, 0.3 if function == "rfe" else 0, True),
        functions=Both("functions", None),
        summary_function=Both(None, repr(summary)),
        save_details=only_r(True),
    )
    lines, event = _outcome_lines(draw, table.outcome)
    data_lines, data = _data_lines(table, formula)
    if formula and table.outcome.kind == "character":  # Only train makes a factor of text.
        data_lines.append(Both(f"study[[{in_r(table.outcome.name)}]] <- y", None))
    stock = f"{functions}{'Funcs' if function == 'rfe' else 'SBF'}"
    fit = call(
        Both(f"fit <- {function}", f"fit = cx.{function}"),
        *data,
        Both(f"{function}Control = {control.r}", None),
        functions=only_python(functions),
        control=only_python(control),
        **options,
        event=only_python(event),
        seed=Both(None, "seed"),
        as_in=Both(None, "as_in"),
    )
    choose = Both(f"functions <- {stock}\nfunctions$summary <- {summary}", None)
    if tolerance:
        rule = f"functions$selectSize <- function(...) pickSizeTolerance(..., tol = {tolerance})"
        choose = Both(f"{choose.r}\n{rule}", None)
    lines = (*lines, *data_lines, choose, _seed_line(draw, draw.random() < 0.5), fit)
    facts = method, scheme, summary, formula, task != REGRESSION
    return Case(number, analysis, task, table, lines, *facts)


def draw_case(number):
    """Methods and outcomes take turns, so that few cases cover them all. The rest is drawn."""
    analysis, task = TURNS[number % len(TURNS)]
    analysis, task = OCCASIONAL_TURNS.get(number % 150, (analysis, task))
    draw_one = _train_case if analysis in METHODS else _selection_case
    return draw_one(random.Random(number), number, analysis, task)
