"""Cases whose answer turns on the last bit, in R itself.

That alone excuses nothing: a tree or a network often does, and circumflex follows those bit for
bit. The call must also pass through arithmetic that circumflex is known to round otherwise.
"""

import itertools
import random
from dataclasses import replace
from pathlib import Path

from validation.matrix.findings import differences, stage_gap
from validation.matrix.spelling import Both, in_r
from validation.matrix.workarounds import inside, with_columns_made

BIT_FOR_BIT = (
    "gbm",
    "knn",
    "multinom",
    "nnet",
    "ranger",
    "rf",
    "rpart",
    "rpart1SE",
    "rpart2",
    "treebag",
)
_SIGNS = Path(__file__).with_name("signs.R")
MOST_NUDGES, MOST_FITS, MOST_COMPONENTS = 20, 12, 4


def _source(case):
    """Which part of the call rounds otherwise than R's, if any does."""
    if "pca" in case.steps:
        return "principal components"
    return None if case.method in BIT_FOR_BIT else f"the sums of {case.method}"


def _nudged(case, seed):
    """Every other time, a formula's own columns are moved, which reaches its dummies too."""
    if seed % 2 == 0 or case.function != "train" or not case.formula:
        return replace(case, table=case.table.nudged(seed))
    steps = in_r(random.Random(seed).choices([-1, 1], k=31))
    rescale = f"function(x) sweep(x, 2, 1 + rep_len({steps}, ncol(x)) * 2^-52, '*')"
    return with_columns_made(case, rescale)


def explain(case, mine, theirs, limits, ask):
    """The source of the rounding, if R's own answer moves as far when its input moves by one ulp.

    As far is at least a tenth as far as ours lies from it, in the first stage that differs.
    """
    source = _source(case)
    if source is None:
        return None
    stage, gap = next(iter(differences(mine, theirs, limits).items()))
    for seed in range(MOST_NUDGES):
        nudged = ask(_nudged(case, seed))
        if stage_gap(stage, nudged, theirs).size >= gap.size / 10:
            return source
    feels_signs = "pca" in case.steps and case.method in BIT_FOR_BIT
    if feels_signs and _is_a_sign(case, mine, limits, ask):
        return "the sign of one component"
    return None


def _is_a_sign(case, mine, limits, ask):
    """Whether R gives our numbers once one component of one fit points the other way."""
    flippable = replace(case, lines=(Both(_SIGNS.read_text(), None), *case.lines))
    for fit, component in itertools.product(range(1, MOST_FITS + 1), range(1, MOST_COMPONENTS + 1)):
        flipped = ask(inside(flippable, "with_sign_flipped", fit, component))
        if not flipped.stop and not differences(mine, flipped, limits):
            return True
    return False
