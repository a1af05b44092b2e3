"""Cases whose answer turns on the last bit, in R itself.

That alone excuses nothing: a tree or a network often does, and circumflex follows those bit for
bit. The call must also pass through arithmetic that circumflex is known to round otherwise.
"""

from dataclasses import replace

from validation.matrix.findings import differences, stage_gap

MOST_NUDGES = 12
BIT_FOR_BIT = ("gbm", "knn", "multinom", "nnet", "rf", "rpart")


def _source(case):
    """Which part of the call rounds otherwise than R's, if any does."""
    if "pca" in case.steps:
        return "principal components"
    return None if case.method in BIT_FOR_BIT else f"the sums of {case.method}"


def explain(case, mine, theirs, limits, ask):
    """The source of the rounding, if R's own answer moves as far when its input moves by one ulp.

    As far is at least a tenth as far as ours lies from it, in the first stage that differs.
    """
    source = _source(case)
    if source is None:
        return None
    stage, gap = next(iter(differences(mine, theirs, limits).items()))
    for seed in range(MOST_NUDGES):
        nudged = ask(replace(case, table=case.table.nudged(seed)))
        moved = stage_gap(stage, nudged, theirs).size
        if moved > limits[stage] and moved >= gap.size / 10:
            return source
    return None
