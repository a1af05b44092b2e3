"""Show that a change of the code moves no number.

    python -m validation.unchanged before.json     # on the old commit: records
    python -m validation.unchanged before.json     # on the new one: compares, to the last bit

It runs a broad set of calls through the public interface, and both example studies at a small size.
"""

import hashlib
import json
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

import circumflex as cx

EXAMPLES = Path(__file__).parents[1] / "examples"
SMALLER = {
    "grassi": "candidates = 3\nrfe_runs = 2\nrfe_trees = 20\nmax_pairs = 150\nouter_folds = 2\n",
    "pereira": "repeats = 2\nsizes = [2, 5, 9]\nouter_folds = 2\n",
}
CLASSIFIERS = ["lda", "qda", "multinom", "naive_bayes"]
FOR_ALL = ["gaussprRadial", "gbm", "glmnet", "knn", "nnet", "pls", "rf", "rpart"]
FOR_ALL += ["svmLinear", "svmPoly", "svmRadial"]
METHODS = {
    "two": [*FOR_ALL, *CLASSIFIERS, "glm"],
    "three": [*FOR_ALL, *CLASSIFIERS],
    "value": [*FOR_ALL, "glm", "lm"],
}
STEPS = [["center", "scale"], ["range"], ["zv", "nzv", "corr"], ["BoxCox"], ["YeoJohnson", "pca"]]
STEPS += [["pca", "spatialSign"], ["knnImpute"], ["medianImpute", "pca"]]
FOLDS = cx.TrainControl("cv", 3)


def simulated(n_rows=120):
    rng = np.random.default_rng(0)
    x = pd.DataFrame(rng.lognormal(0, 0.5, (n_rows, 4)), columns=list("abcd")).assign(
        site=rng.choice(list("pqr"), n_rows),
        grade=pd.Categorical(rng.choice(list("lmh"), n_rows), list("lmh"), ordered=True),
        on=rng.random(n_rows) < 0.5,
    )
    value = np.log(x["a"]) + (x["site"] == "q") / 2 + rng.normal(0, 0.5, n_rows)
    two = pd.Series(np.where(value > value.quantile(0.72), "ill", "well"))
    three = pd.qcut(value, 3, list("uvw")).astype(str)
    return x, {"two": two, "three": three, "value": value.rename("y")}


def numbers_of(fit, new):
    """All that a result says, what it predicts, and what it predicts once saved and loaded."""
    found = [str(fit), fit.tuning(), getattr(fit, "pred", None), fit.predict(new)]
    with tempfile.TemporaryDirectory() as folder:
        fit.save(Path(folder, "model.cxm"))
        loaded = cx.load(Path(folder, "model.cxm"))
    for ask in (
        lambda: loaded.predict(new),
        lambda: loaded.predict_proba(new),
        lambda: loaded.coefficients,
        lambda: cx.var_imp(fit).importance,
        lambda: fit.variables,
    ):
        try:
            found.append(ask())
        except (cx.CircumflexError, AttributeError):
            found.append(None)
    return found


def calls():
    """Each call's name, and a function that gives its numbers."""
    x, outcomes = simulated()
    y, numbers = outcomes["two"], x[list("abcd")]
    gaps = x.assign(b=x["b"].mask(x.index % 9 == 0), c=x["c"].mask(x.index % 14 == 3))

    def train(x, y, method, **options):
        options = {"control": FOLDS, "tune_length": 2, "seed": 1} | options
        options |= {"ntree": 20} if method == "rf" else {}
        return cx.train(x, y, method, **options)

    def trained(x, y, method, **options):
        return lambda: numbers_of(train(x, y, method, **options), y if isinstance(x, str) else x)

    for task, methods in METHODS.items():
        for method in methods:
            yield f"{method}, {task}", trained(x, outcomes[task], method)
            frame = x.assign(y=outcomes[task])
            yield f"{method}, {task}, formula", trained("y ~ . + log(a):on", frame, method)
    for steps in STEPS:
        table = gaps if any("Impute" in step for step in steps) else x
        for method in ("glm", "knn", "rf", "svmRadial", "glmnet"):
            yield f"{method}, {steps}", trained(table, y, method, pre_process=steps, metric="ROC")
        yield f"pre_process, {steps}", lambda t=table, s=steps: cx.pre_process(t, s).predict(t)
    for sampling in ("down", "up", "smote"):
        for method in ("glm", "rf", "nnet", "glmnet"):
            control = cx.TrainControl("cv", 3, sampling=sampling)
            yield f"{method}, {sampling}", trained(numbers, y, method, control=control)
    schemes = [cx.TrainControl(name, 3) for name in ("boot", "boot632", "LGOCV", "LOOCV", "oob")]
    schemes += [cx.TrainControl("repeatedcv", 2, 2), cx.TrainControl("lpocv", max_pairs=40)]
    schemes += [cx.TrainControl("timeslice", initial_window=80, horizon=20, skip=9)]
    for control in schemes:
        yield control.method, trained(x, y, "rf", control=control)
    yield "none", trained(x, y, "rf", control=cx.TrainControl("none"), tune_length=1)
    yield "groups", trained(x, y, "glm", groups=x.index // 3)
    yield "weights", trained(x, y, "glmnet", weights=x["d"] + 1)
    yield "constant", trained(numbers.assign(e=(x.index == 0) * 1.0), y, "svmRadial")
    yield "as_in", trained(x, y, "rf", as_in="caret-6.0-80")

    sets = {"rf": {"ntree": 20}, "lr": {}, "lda": {}, "lm": {}}
    sets["caret"] = {"method": "knn", "train_control": FOLDS}
    for name, options in sets.items():
        outcome, options = outcomes["value" if name == "lm" else "two"], options | {"seed": 1}

        def selected(select, table, control, outcome=outcome, name=name, options=options, **more):
            fit = select(table, outcome, functions=name, control=control, **options, **more)
            return numbers_of(fit, table)

        for rerank in (False, True):
            control = cx.RfeControl("cv", 3, rerank=rerank)
            yield (
                f"rfe, {name}, {rerank}",
                lambda c=control, s=selected: s(cx.rfe, x, c, sizes=[2, 4]),
            )
        yield (
            f"rfe, {name}, imputed",
            lambda s=selected: s(
                cx.rfe, gaps, cx.RfeControl("cv", 3), sizes=[2], pre_process="medianImpute"
            ),
        )
        yield f"sbf, {name}", lambda s=selected: s(cx.sbf, numbers, cx.SbfControl("cv", 3))
    select = cx.Rfe([2], "lr", cx.RfeControl("cv", 2))
    yield "select", trained(numbers, y, "knn", select=select)
    yield "repeated_rfe", lambda: cx.repeated_rfe(x, y, [2], runs=3, ntree=10, seed=1).rates
    yield "ensemble", lambda: numbers_of(cx.ensemble_select(gaps, y, repeats=2, seed=1), gaps)
    yield "polynomial_features", lambda: cx.polynomial_features(x, 4)

    def fit():
        return train(numbers[:60], y[:60], "glmnet", metric="ROC")

    yield "nested", lambda: cx.nested(fit(), 3, seed=1).held_out_probabilities
    yield "permutation_test", lambda: cx.permutation_test(fit(), 3, seed=1).permuted
    yield "bias_corrected", lambda: cx.bias_corrected(fit(), n_boot=50, seed=1).replicates
    yield "tournament", lambda: cx.tournament(fit(), seed=1).scores
    yield "thresholder", lambda: cx.thresholder(fit(), [0.3, 0.5])
    yield "elastic_net_selection", lambda: cx.elastic_net_selection(train(x, y, "glmnet"))
    for name in SMALLER:
        yield f"the {name} example", lambda name=name: run_example(name)


def run_example(name):
    """Its results.json, and what its saved models predict."""
    (data,) = (EXAMPLES / name).glob("*.csv")
    text = (EXAMPLES / name / "study.toml").read_text().replace(data.name, str(data))
    with tempfile.TemporaryDirectory() as folder:
        study, out = Path(folder, "study.toml"), Path(folder, "out")
        study.write_text(SMALLER[name] + text)
        command = [sys.executable, "-m", "circumflex", "run", study, "--out", out]
        subprocess.run(command, check=True, capture_output=True)
        rows = cx.read_table(data).dropna()
        risks = [cx.load(model).predict_proba(rows) for model in sorted(out.glob("*.cxm"))]
        return json.loads((out / "results.json").read_text())["results"], risks


def exactly(value):
    """In a form whose text holds every bit."""
    if isinstance(value, pd.DataFrame | pd.Series):
        return value.to_csv(float_format=float.hex)
    if isinstance(value, list | tuple):
        return [exactly(each) for each in value]
    return value.tolist() if isinstance(value, np.ndarray) else value


def main(path):
    warnings.simplefilter("ignore", cx.CircumflexWarning)
    found = {}
    for name, run in calls():
        try:
            numbers = exactly(run())
        except cx.CircumflexError as error:
            print(f"{name} is refused: {error}")
            numbers = type(error).__name__
        found[name] = hashlib.sha256(repr(numbers).encode()).hexdigest()
    if not path.exists():
        path.write_text(json.dumps(found, indent=1))
        print(f"Recorded {len(found)} calls.")
        return 0
    recorded = json.loads(path.read_text())
    moved = [name for name in found if found[name] != recorded.get(name)]
    print(f"{len(found) - len(moved)} of {len(found)} calls are unchanged.", *moved, sep="\n")
    return int(bool(moved))


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
