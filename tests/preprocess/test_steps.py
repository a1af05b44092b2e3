import itertools

import numpy as np
import pytest

from circumflex.data.table import Column, Table
from circumflex.preprocess.design import Design
from circumflex.preprocess.pipeline import Pipeline
from circumflex.preprocess.steps import CARET_STEPS, read_steps
from tests.support import assert_close
from validation.plain_r import in_r


def preprocess(values, n_train, steps):
    table = Table(tuple(Column(f"x{i}") for i in range(values.shape[1])), values.T)
    design, _ = Pipeline(read_steps(steps)).learn(Design.of_table(table, np.zeros(n_train)))
    return design.table().values.T


TOGETHER = [step for step in CARET_STEPS if step not in ("range", "knnImpute", "pca")]
OTHERS = [("range", "knnImpute"), ("nzv", "knnImpute"), ("corr", "range", "spatialSign")]


@pytest.mark.live_r
@pytest.mark.parametrize("steps", [*itertools.combinations(TOGETHER, 2), TOGETHER[::-1], *OTHERS])
def test_training_and_held_out_rows_equal_carets_to_the_last_bit(steps):
    rng = np.random.default_rng(0)
    values = rng.normal(size=(120, 40)) * 10.0 ** rng.integers(-3, 4, 40) + 5
    values[:, 20:] = (values[:, 20:] - values[:, 20:].mean(axis=0)) / values[:, 20:].std(axis=0)
    values[rng.random(values.shape) < 0.05] = np.nan
    values[:, :3] = np.arange(120)[:, None] >= [100, 96, 95]
    theirs = in_r(
        "x <- as.data.frame(replace(input$x, is.nan(input$x), NA));"
        "as.matrix(predict(preProcess(x[1:100, ], input$steps), x))",
        x=values,
        steps=np.array(steps),
    )
    assert_close(preprocess(values, 100, steps), theirs, "exact")


@pytest.mark.parametrize("steps", [TOGETHER, ["range", "knnImpute", "pca"]])
def test_held_out_rows_never_change_what_is_learned(steps):
    values = np.random.default_rng(1).normal(size=(30, 3))
    values[3, 0] = np.nan
    changed = np.vstack([values[:20], 1000 + values[20:]])
    assert (preprocess(values, 20, steps)[:20] == preprocess(changed, 20, steps)[:20]).all()
