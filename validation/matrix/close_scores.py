"""Predictions that agree within the tolerance can still give other classes, ranks and metrics."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from validation.matrix import ours
from validation.matrix.findings import differences
from validation.matrix.spelling import Both, in_r

_RESCORE = Path(__file__).with_name("rescore.R")


def _classes_follow_scores(case, mine, theirs, stage, limit):
    """Whether classes differ only where our two largest probabilities are close, and not R's bits.

    Equal probabilities on both sides must give equal classes: a tie-break is a convention. But
    glmnet's class is the sign of its log odds, which can be rounding noise at a probability of 0.5.
    """
    own_values, r_values = (getattr(each, f"{stage}_values") or {} for each in (mine, theirs))
    for key, others in (getattr(theirs, f"{stage}_classes") or {}).items():
        classes = (getattr(mine, f"{stage}_classes") or {}).get(key, others)
        if classes == others:
            continue
        if key not in own_values or limit == 0:
            return False
        ranked = np.sort(own_values[key])
        is_close = ranked[:, -1] - ranked[:, -2] <= 2 * limit
        if key in r_values and case.method != "glmnet":
            is_close &= (own_values[key] != r_values[key]).any(axis=1)
        if not is_close[np.array(classes) != np.array(others)].all():
            return False
    return True


def _in_r(values, classes):
    numbers = "NULL" if values is None else in_r(values.ravel("F").tolist())
    return f"list(values = {numbers}, classes = {'NULL' if classes is None else in_r(classes)})"


def _predictions(findings, key):
    stages = findings.held_out_values, findings.held_out_classes
    return [None if stage is None else stage[key] for stage in stages]


def _rescored(case, mine, theirs):
    keys = theirs.held_out_values or theirs.held_out_classes
    pairs = [(key, _predictions(theirs, key), _predictions(mine, key)) for key in keys]
    pairs += [(key, own, own) for key, own in mine.apparent.items()]
    blocks = [
        f"list(rows = {in_r(key[1])} + 1, theirs = {_in_r(*others)}, ours = {_in_r(*own)})"
        for key, others, own in pairs
    ]
    code = f"{_RESCORE.read_text()}blocks <- list({', '.join(blocks)})"
    return replace(case, lines=(Both(code, None), *case.lines))


def explain(case, mine, theirs, limits, ask):
    """Whether all else agrees once caret scores our held-out predictions in place of its own."""
    gaps, limit = differences(mine, theirs, limits), limits["held_out_values"]
    if {"resamples", "grid", "held_out_values"} & set(gaps):
        return False
    scored = mine
    if "held_out_classes" in gaps and not (case.has_probabilities or case.method.startswith("svm")):
        scored = ours.find(replace(case, has_probabilities=True), ours.STOCK)
    if not _classes_follow_scores(case, scored, theirs, "held_out", limit):
        return False
    blocks = [set(each.held_out_values or each.held_out_classes or ()) for each in (mine, theirs)]
    if blocks[0] and blocks[1]:
        if blocks[0] != blocks[1]:
            return False
        theirs = ask(_rescored(case, mine, theirs))
    left = set(differences(mine, theirs, limits)) - {"held_out_classes", "final_classes"}
    return not (theirs.stop or left) and _classes_follow_scores(case, mine, theirs, "final", limit)
