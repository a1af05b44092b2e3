"""A tree as `fit.final_model`: R's parts, its printed forms, and a drawing."""

from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from circumflex.models.contract import Described, Options, State
from circumflex.models.final import FinalModel
from circumflex.models.rpart.controls import controls_for
from circumflex.models.rpart.printing import rules_text, summary_text
from circumflex.models.rpart.pruning import complexities, complexity_table, pruned
from circumflex.models.rpart.reading import Reading
from circumflex.models.rpart.rules import Details
from circumflex.models.rpart.stored import first_surrogate, tree_of

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_CLASSES_SHOWN = 4


def final_tree(model: Described, control: Options) -> FinalModel:
    """A tree that was stored without its details has no `splits`, importance or summary."""
    state, classes = model.state, model.outcome.level_texts
    controls = controls_for(control, model.settings, len(classes))
    controls = controls._replace(first_surrogate=first_surrogate(state))
    tree, details = tree_of(state), None
    if "scores" in state:
        details = Details._make(state[name] for name in Details._fields)
    else:
        tree = pruned(tree, state["cp"][0])
    reading = Reading(tree, details, controls, model.columns, classes)
    n_dropped, cptable = int(state.get("n_dropped", [0])[0]), _cptable(reading, state, control)
    parts: dict[str, Any] = {
        "frame": reading.frame(),
        "cptable": cptable,
        "method": "class" if classes else "anova",
        "control": dict(control),
    }
    if classes:
        parts |= {"yval2": reading.by_class(), "parms": _parms(reading)}
    summary = None
    if details is not None:
        parts["splits"] = reading.splits(details)
        parts["variable_importance"] = reading.importance(details)
        summary = summary_text(reading, details, cptable, n_dropped)
    return FinalModel(rules_text(reading, n_dropped), parts, summary, partial(_draw, reading))


def _cptable(reading: Reading, state: State, control: Options) -> pd.DataFrame:
    """The last cp is the one at which the tree was grown, unless pruning then cut it."""
    tree, own = reading.tree, complexities(reading.tree)
    if state["cp"][0]:
        last_cp = state["cp"][0] if own[tree.left == 0].max() > 0 else 0.0
    else:
        last_cp = control["cp"] if tree.left[0] else own[0]
    values = complexity_table(tree, last_cp)
    if "cross_validated" in state:
        values = np.hstack([values, state["cross_validated"]])
    names = ["CP", "nsplit", "rel error", "xerror", "xstd"][: values.shape[1]]
    return pd.DataFrame(values, range(1, len(values) + 1), names).astype({"nsplit": int})


def _parms(reading: Reading) -> dict[str, Any]:
    controls, classes, in_root = reading.controls, reading.classes, reading.tree.counts[0]
    priors = controls.priors if len(controls.priors) else in_root / in_root.sum()
    return {
        "prior": pd.Series(priors, classes),
        "loss": pd.DataFrame(controls.losses, classes, classes),
        "split": "information" if controls.by_information else "gini",
    }


def _readable_condition(reading: Reading, number: int) -> str:
    if number == 1:
        return ""
    name, sign, value = reading.condition(number)
    if isinstance(value, list):
        return f"{name} = {', '.join(value)}"
    return f"{name} {sign.replace('>=', '≥')}\u00a0{value:.7g}"


def _draw(reading: Reading) -> "Figure":
    from circumflex.drawing import style, trees

    tree, classes, boxes = reading.tree, reading.classes, {}
    shows_all_classes = len(classes) <= _MOST_CLASSES_SHOWN
    for number, node in reading.nodes.items():
        size = f"n = {tree.sizes[node]:,.0f} ({tree.sizes[node] / tree.sizes[0]:.0%})"
        if classes:
            group, shares = int(tree.fitted[node]), reading.probabilities[node]
            shown = shares if shows_all_classes else [shares[group]]
            lines = [classes[group], "  ".join(f"{share:.2f}" for share in shown), size]
            strength = shares[group] ** 2
        else:
            group, lines = (
                0,
                [np.format_float_positional(tree.fitted[node], 4, False, False, "-"), size],
            )
            strength = (tree.fitted[node] - tree.fitted.min()) / (np.ptp(tree.fitted) or 1)
        boxes[number] = trees.Box(_readable_condition(reading, number), lines, group, strength)
    caption = "Each box: the mean outcome, and the training rows that reach it."
    if classes:
        which = "the classes' probabilities" if shows_all_classes else "its probability"
        caption = f"Each box: the predicted class, {which}, and the training rows that reach it."
    return style.shown(trees.tree, boxes, classes, caption)
