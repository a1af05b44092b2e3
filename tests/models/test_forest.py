"""The forest itself, against figures that R's randomForest printed. They include three classes."""

import numpy as np
import pytest

import circumflex as cx
from circumflex.models.forest.classification import grow_forest
from circumflex.models.forest.layout import ForestOptions, Permutations, sample_of
from circumflex.preprocess.folds import one_fold


@pytest.mark.parametrize(
    ("n_rows", "permutations", "next_word", "gini"),
    [
        (150, Permutations.NONE, 726445661, None),
        (150, Permutations.MEASURED, 3559084101, 9.1954413734614757),
        (149, Permutations.NONE, 1799814385, None),
        (149, Permutations.SKIPPED, 2804903454, 10.303532672510604),
    ],
)
def test_iris_forests_spend_rs_draws(iris, n_rows, permutations, next_word, gini):
    sample = sample_of(one_fold(iris.iloc[:n_rows, :4].to_numpy().T, np.arange(n_rows) // 50, 3), 0)
    stream = cx.RStream(1)
    forest = grow_forest(sample, 0, stream.state, ForestOptions(500, 2, 1, permutations))
    assert stream.runif(1)[0] * 2**32 == next_word
    assert gini in (None, forest.sums.gini[0] / 500)
