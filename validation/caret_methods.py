"""Write the table of every caret method: native, tried through R, or not at hand.

    python -m validation.caret_methods [--again] [METHOD ...]

It tries each method whose packages are in the managed R, and installs none: see `circumflex r
install --method`. A method that has agreed is tried again only if it is named, or with --again.
"""

import argparse
import json
import re
import tempfile
import warnings
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import platformdirs

import circumflex as cx
import rbridge
from circumflex.models.caret_methods import caret_packages
from circumflex.models.registry import METHODS
from rbridge import session
from rbridge.any_method.description import describe, outcomes_of
from rbridge.environment import PACKAGES, prefix
from validation.matrix.stock import StockR

PAGE = Path(__file__).parents[1] / "docs" / "reference" / "caret-methods.md"
KEPT = platformdirs.user_cache_path("circumflex") / "caret-methods.json"
SEED = 7
N_ROWS = 90
MORE_ROWS = 300
"""For the least-squares SVMs, whose decomposition fails on few rows."""
TOLERANCE = 1e-8
NATIVE, AGREES, DIFFERS = "native", "through R", "differs"
CARET_FAILS, ABSENT = "fails in caret", "not at hand"
WRONG_DEVIATIONS = {"C5.0Cost": "caret counts a submodel's folds twice, which shrinks its SDs"}
"""For these the standard deviations are not compared, and the table says why."""

_OPENING = """\
# Every caret method

caret {caret} has {n_methods} methods. Of the {n_at_hand} that were at hand for this table, \
**{n_working} work**:
{native} are native and {agrees} run through R, with
[`rbridge.method`](../any-method.md). {fails} fail in stock caret itself, and {differs} \
gave other numbers than caret.

- **native**: built in, and needs no R. The [parity matrix](../parity-matrix.md) tests these.
- **through R**: `method=rbridge.method(name)` was compared with stock `train`, given the same call
  and seed: {n_rows} simulated rows ({more_rows} for lssvm), 2 folds and `tuneLength = 2`, for the
  outcome that is named. That is the first of two classes, three classes and a number on which
  stock caret gave an answer within 20 seconds.
  Every row of the results, the chosen candidate and the final model's predictions agree within
  {tolerance:g}, and the random stream ends in the same place.
- **fails in caret**: that call fails in stock R too, for each kind of outcome, with the error
  shown. Some such methods need a particular kind of data, or an argument of their own.
- **not at hand**: its packages were not in the R that made this table, so it was not tried.
  `circumflex r install --method NAME` installs them if conda-forge has them.

`python -m validation.caret_methods` writes this page.

| Method | Packages | Status | Detail |
|---|---|---|---|
"""


def simulated(task, n_rows):
    """Multiples of 1/64, which R reads from decimals exactly."""
    rng = np.random.default_rng(1)
    x = np.round(rng.normal(4, 1, (n_rows, 6)) * 64) / 64
    y = np.round((x[:, :3] @ [1.0, 0.75, 0.5] + rng.normal(0, 0.75, n_rows)) * 64) / 64
    if task != "regression":
        y = pd.qcut(y, 2 if task == "two-class" else 3, labels=False).astype(str)
        y = np.char.add("class", y)
    return pd.DataFrame(x, columns=[f"x{i}" for i in range(1, 7)]).assign(y=y)


def literal_call(name, data, has_probabilities):
    columns = [f"{each} = c({json.dumps(data[each].tolist())[1:-1]})" for each in data]
    lines = [
        f"new <- data <- data.frame({', '.join(columns)}, stringsAsFactors = TRUE)",
        f"control <- trainControl('cv', 2, classProbs = {str(has_probabilities).upper()})",
        f"set.seed({SEED})",
        f"fit <- train(y ~ ., data, method = '{name}', trControl = control, tuneLength = 2)",
    ]
    if not has_probabilities:
        lines.append("fit$modelType <- 'Regression'  # So the reader asks for no probabilities.")
    return "\n".join(lines)


def _is_same(ours, theirs):
    if isinstance(theirs, list):
        return list(map(str, ours)) == theirs
    ours = np.asarray(ours, float)
    return ours.shape == theirs.shape and np.allclose(ours, theirs, TOLERANCE, TOLERANCE, True)


def first_difference(fit, data, stock):
    parameters = [each.name for each in fit.call.learner.method.parameters]
    theirs = pd.DataFrame(stock["results"]).sort_values(parameters)
    ours = fit.results.sort_values(parameters)
    if fit.call.learner.method.specification["name"] in WRONG_DEVIATIONS:
        theirs = theirs.loc[:, ~theirs.columns.str.endswith("SD")]
    for name in theirs.columns:
        column = theirs[name]
        if not _is_same(ours[name], column.to_numpy() if column.dtype == float else list(column)):
            return f"{name} in the results"
    if not all(_is_same([fit.best_tune[name]], stock["best"][name]) for name in parameters):
        return "the chosen candidate"
    if not _is_same(fit.model.stream.resume().runif(1), stock["next_uniform"]):
        return "the random stream afterwards"
    final = dict(stock["final"])
    if not _is_same(fit.predict(data), final.pop("pred")):
        return "the final model's predictions"
    shares = fit.predict_proba(data) if final else {}
    if not all(_is_same(shares[level], final[level]) for level in final):
        return "the final model's probabilities"
    return None


def _error_in(stock):
    """caret's own last words say only that every fit failed, so a warning is preferred."""
    error = stock.get("error") or stock["final"].get("error")
    if error is None:
        return None
    causes = [each for each in stock["warnings"] if " failed for " in each]
    if not causes:
        return error[0]
    return re.sub(r"(?s).*?Error(?: in .*? )?:", "", causes[0], count=1)


def try_method(name, stock_r):
    """The status and the detail, for the first kind of outcome that stock caret can fit."""
    described, errors = describe(name), []
    for task in outcomes_of(described):
        data = simulated(task, MORE_ROWS if name.startswith("lssvm") else N_ROWS)
        has_probabilities = task != "regression" and bool(described["has_probabilities"][0])
        stock = stock_r.answer(literal_call(name, data, has_probabilities))
        if (error := _error_in(stock)) is not None:
            errors.append(error)
            continue
        control = cx.TrainControl("cv", 2, class_probs=has_probabilities)
        try:
            fit = cx.train(
                "y ~ .", data, rbridge.method(name), control=control, tune_length=2, seed=SEED
            )
            difference = first_difference(fit, data, stock)
        except cx.CircumflexError as refusal:
            difference = str(refusal)
        if difference is not None:
            return DIFFERS, f"{task}: {difference}"
        if name in WRONG_DEVIATIONS:
            return AGREES, f"{task}, apart from the SDs: {WRONG_DEVIATIONS[name]}"
        return AGREES, task
    return CARET_FAILS, errors[0]


def try_all(names, kept):
    with tempfile.TemporaryDirectory() as folder, StockR(Path(folder)) as stock_r:
        for name in names:
            kept[name] = try_method(name, stock_r)
            print(name, *kept[name], flush=True)
            KEPT.write_text(json.dumps(kept))
            if {"gam", "mgcv"} & set(caret_packages()[name]) or kept[name][0] != AGREES:
                # Those two packages hide each other's functions, so what follows gets a new R.
                session.stop_worker()
                stock_r.stop()


def lacking(name):
    library = prefix() / "lib" / "R" / "library"
    return [package for package in caret_packages()[name] if not (library / package).is_dir()]


def page(kept):
    rows = {}
    for name in sorted(caret_packages(), key=str.lower):
        if name in METHODS:
            rows[name] = NATIVE, ""
        elif lacking(name):
            rows[name] = ABSENT, f"lacks {', '.join(lacking(name))}"
        else:
            rows[name] = kept[name]
    counts = Counter(status for status, _ in rows.values())
    text = _OPENING.format(
        caret=PACKAGES["caret"],
        n_methods=len(rows),
        n_at_hand=len(rows) - counts[ABSENT],
        n_working=counts[NATIVE] + counts[AGREES],
        native=counts[NATIVE],
        agrees=counts[AGREES],
        fails=counts[CARET_FAILS],
        differs=counts[DIFFERS] or "none",
        n_rows=N_ROWS,
        more_rows=MORE_ROWS,
        tolerance=TOLERANCE,
    )
    for name, (status, detail) in rows.items():
        words = " ".join(detail.replace("|", " ").replace("`", "'").split())[:120]
        words = f"`{words}`" if status == CARET_FAILS else words
        text += f"| `{name}` | {', '.join(caret_packages()[name])} | {status} | {words} |\n"
    return text


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("methods", nargs="*", help="Try only these, and keep the other results.")
    parser.add_argument("--again", action="store_true", help="Forget the earlier results.")
    arguments = parser.parse_args()
    kept = json.loads(KEPT.read_text()) if KEPT.exists() and not arguments.again else {}
    at_hand = [name for name in caret_packages() if name not in METHODS and not lacking(name)]
    failed = [name for name in at_hand if name in kept and kept[name][0] != AGREES]
    untried = [name for name in at_hand if name not in kept]
    with warnings.catch_warnings(action="ignore"):
        try_all(dict.fromkeys([*(arguments.methods or failed), *untried]), kept)
    PAGE.write_text(page(kept), "utf-8")


if __name__ == "__main__":
    main()
