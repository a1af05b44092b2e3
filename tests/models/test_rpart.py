import numpy as np
import pytest

import circumflex as cx
from tests.models import awkward
from tests.models.stock import from_caret
from tests.support import assert_close

pytestmark = pytest.mark.live_r

ONE_FIT = cx.TrainControl("none", class_probs=True)


def test_the_final_model_is_the_tree_that_predicts(iris):
    x, y = iris.drop(columns="Species"), iris.Species
    tree = cx.train(x, y, "rpart", tune_grid={"cp": [0.45]}, control=ONE_FIT).final_model
    assert tree.frame["n"].to_dict() == {1: 150, 2: 50, 3: 100}
    assert tree.frame["var"].tolist() == ["Petal.Length", "<leaf>", "<leaf>"]


@pytest.mark.parametrize(("n_classes", "cp"), [(0, 0.02), (2, 0.0), (2, 0.03), (3, 0.01)])
def test_nodes_importance_and_predictions_of_the_pruned_tree(n_classes, cp):
    table = awkward.table_of(awkward.differences, 1, n_classes, 300, with_factor=True)
    x, y = table.drop(columns="y"), table.y
    fit = cx.train(x, y, "rpart", tune_grid={"cp": [cp]}, control=cx.TrainControl("none"))
    theirs = from_caret(
        table,
        f"""fit <- train(x, y, "rpart", tuneGrid = data.frame(cp = {cp}),
                         trControl = trainControl("none"))
        list(varImp(fit, scale = FALSE)$importance[names(x), ], sort(fit$finalModel$frame$n),
             predict(fit, x, type = "{"prob" if n_classes else "raw"}"))""",
    )
    predicted = fit.predict_proba(x)[list(y.cat.categories)] if n_classes else fit.predict(x)
    assert_close(fit.model.state["importance"], theirs[:4])
    # To the last bit, since rounding decides which probabilities tie in a ROC curve.
    ours = [*np.sort(fit.final_model.frame["n"]), *np.ravel(predicted, "F")]
    assert ours == theirs[4:].tolist()


@pytest.mark.filterwarnings("ignore:Rsquared is undefined")
@pytest.mark.parametrize("seed", range(6 * awkward.N_SEEDS))
def test_the_grid_comes_from_the_rows_with_their_gaps(seed):
    kind = awkward.tied if seed % 5 == 4 else awkward.differences
    table = awkward.table_of(kind, seed, [0, 2, 3][seed % 3], 250, with_factor=seed % 2)
    table["d"] = table.a + table.b
    numbers, rng = ["a", "b", "c", "d"], np.random.default_rng(seed)
    table[numbers] = table[numbers].mask(rng.random((250, 4)) < rng.uniform(0.05, 0.5))
    theirs = from_caret(
        table,
        f"""set.seed({seed})
        fit <- train(x, y, "rpart", preProcess = "medianImpute", tuneLength = 6,
                     trControl = trainControl("cv", 3))
        fit$results[1:2]""",
    )
    fit = cx.train(
        table.drop(columns="y"),
        table.y,
        "rpart",
        pre_process="medianImpute",
        tune_length=6,
        control=cx.TrainControl("cv", 3),
        seed=seed,
    )
    assert_close(np.ravel(fit.results.iloc[:, :2], "F"), theirs)
