"""Every tree method cuts where stock R does, also if a midpoint rounds to a value or overflows."""

import numpy as np
import pytest

import circumflex as cx
from tests.models import awkward
from tests.models.stock import from_caret, r_vector
from tests.support import assert_close, assert_digits

pytestmark = pytest.mark.live_r

KINDS = [awkward.adjacent, awkward.differences, awkward.huge, awkward.subnormal]
CALLS = {
    "rpart": ({"cp": [0.0]}, {}, "data.frame(cp = 0)"),
    "rf": ({"mtry": [2]}, {"ntree": 20}, "data.frame(mtry = 2), ntree = 20"),
    "gbm": (
        {"n.trees": [15], "interaction.depth": [5], "shrinkage": [0.1], "n.minobsinnode": [3]},
        {},
        "data.frame(n.trees = 15, interaction.depth = 5, shrinkage = 0.1, n.minobsinnode = 3),"
        "verbose = FALSE",
    ),
}


def test_rpart_on_a_difference_of_two_measurements(iris):
    fit = cx.train("Species ~ I(Sepal.Length - Sepal.Width)", iris, method="rpart", seed=1)
    assert_digits(fit.results["Accuracy"], [0.7294967, 0.6834540, 0.4778085], 7)


@pytest.mark.parametrize("method", CALLS)
@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("seed", range(awkward.N_SEEDS))
def test_trees_predict_as_stock_r(method, kind, seed):
    grid, options, in_r = CALLS[method]
    for n_classes in (0, 2 + (seed + KINDS.index(kind)) % 2):
        table = awkward.table_of(kind, seed, n_classes, 200, with_factor=n_classes or seed % 2)
        x, y = table.drop(columns="y"), table.y
        weights = None
        if method != "rf" and (seed // 2 + KINDS.index(kind)) % 2:
            weights = np.random.default_rng(seed).uniform(0.5, 3, 130)
        if method == "rf" and kind is awkward.huge:  # R cannot predict from an infinite cut.
            table[["a", "b", "c"]] /= 4
        theirs = from_caret(
            table,
            f"""set.seed({seed})
            fit <- train(x[1:130, ], y[1:130], "{method}", trControl = trainControl("none"),
                         weights = {"NULL" if weights is None else r_vector(weights)},
                         tuneGrid = {in_r})
            predict(fit, x, type = "{"prob" if n_classes else "raw"}")""",
        )
        options = options | {"tune_grid": grid, "control": cx.TrainControl("none"), "seed": seed}
        fit = cx.train(x[:130], y[:130], method, weights=weights, **options)
        ours = fit.predict_proba(x)[list(y.cat.categories)] if n_classes else fit.predict(x)
        assert_close(np.ravel(ours, "F"), theirs)
