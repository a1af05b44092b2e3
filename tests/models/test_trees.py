"""rpart's options, its variants, bagged trees and the printed tree, against stock R."""

import numpy as np
import pandas as pd
import pytest

import circumflex as cx
import rbridge
from tests.models.stock import from_caret
from tests.support import assert_close

pytestmark = pytest.mark.filterwarnings("ignore::circumflex.CircumflexWarning")

ONE_FIT = cx.TrainControl("none")
CALLS = {  # The method, the number of classes, our options, and R's.
    "plain": ("rpart", 3, {}, ""),
    "parms": (
        "rpart",
        2,
        {"parms": {"split": "information", "prior": [0.25, 0.75], "loss": [[0, 3], [1, 0]]}},
        "parms = list(split = 'information', prior = c(.25, .75), loss = rbind(c(0, 3), c(1, 0)))",
    ),
    "controls": (
        "rpart",
        0,
        {"minbucket": 3, "maxdepth": 4, "usesurrogate": 1, "surrogatestyle": 1, "maxcompete": 1},
        "control = rpart::rpart.control(minbucket = 3, maxdepth = 4, usesurrogate = 1, "
        "surrogatestyle = 1, maxcompete = 1)",
    ),
    "by depth": ("rpart2", 2, {"minsplit": 8}, "control = rpart::rpart.control(minsplit = 8)"),
    "as grown": ("rpart1SE", 3, {"cp": 0.0}, "cp = 0"),
    "bagged": ("treebag", 3, {"nbagg": 10, "coob": True}, "nbagg = 10, coob = TRUE, keepX = TRUE"),
    "subsampled": (
        "treebag",
        0,
        {"nbagg": 4, "ns": 50, "minsplit": 10},
        "nbagg = 4, ns = 50, control = rpart::rpart.control(minsplit = 10)",
    ),
}


def simulated(n_classes, n_rows=120):
    """Rounded numbers, of which three have gaps, and a factor."""
    rng = np.random.default_rng(n_classes)
    table = pd.DataFrame(rng.normal(size=(n_rows, 3)).round(1), columns=["a", "b", "c"])
    score = table.a + table.b + rng.normal(size=n_rows)
    table["d"] = (table.a + rng.normal(size=n_rows) / 2).round(2)
    table["f"] = pd.cut(table.b + rng.normal(size=n_rows), 4, labels=list("pqrs")).astype(str)
    table[["a", "b", "c"]] = table[["a", "b", "c"]].mask(rng.random((n_rows, 3)) < 0.2)
    labels = list("uvw")[:n_classes]
    return table.assign(y=pd.qcut(score, n_classes, labels).astype(str) if n_classes else score)


def lines(text):
    return [line for line in text.splitlines() if line]


@pytest.mark.live_r
@pytest.mark.parametrize("name", CALLS)
def test_results_predictions_and_printed_model_are_rs(name):
    method, n_classes, options, in_r = CALLS[name]
    table = simulated(n_classes)
    x, y = table.drop(columns="y"), table.y
    control = cx.TrainControl("cv", 3)
    fit = cx.train(x, y, method, control=control, na_action="pass", seed=5, **options)
    theirs = from_caret(
        table,
        f"""set.seed(5)
        fit <- train(x, y, "{method}", trControl = trainControl("cv", 3){in_r and ", "}{in_r})
        model <- fit$finalModel
        model$call <- NULL
        text <- capture.output({{ print(model); if (inherits(model, "rpart")) summary(model) }})
        list(fit$results[[2]], varImp(fit, scale = FALSE)$importance[names(x), ],
             predict(fit, x, type = "{"prob" if n_classes else "raw"}"),
             utf8ToInt(paste(text, collapse = "\\n")))""",
    )
    importance = cx.var_imp(fit, scale=False).importance.loc[x.columns, "Overall"]
    predicted = fit.predict_proba(x) if n_classes else fit.predict(x)
    ours = [*fit.results.iloc[:, 1], *importance, *np.ravel(predicted, "F")]
    assert_close(ours, theirs[: len(ours)])
    model = fit.final_model
    text = f"{model}" if method == "treebag" else f"{model}\n{model.summary()}"
    assert lines(text) == lines("".join(map(chr, theirs[len(ours) :].astype(int))))


@pytest.mark.live_r
def test_a_rank_at_the_cut_goes_with_the_lower_ranks():
    ranks = pd.Categorical.from_codes([0] * 15 + [2] * 15 + [1], list("abc"), ordered=True)
    x, y = pd.DataFrame({"o": ranks}), pd.Series([0.0] * 15 + [1.0] * 15 + [0.5])
    control = cx.TrainControl(index=[range(30)])
    fit = cx.train(x, y, "rpart", tune_grid={"cp": [0]}, control=control)
    theirs = from_caret(
        x.assign(y=y),
        """x$o <- as.ordered(x$o)
        control <- trainControl(index = list(a = 1:30), savePredictions = TRUE)
        train(x, y, "rpart", tuneGrid = data.frame(cp = 0), trControl = control)$pred$pred""",
    )
    assert fit.pred["pred"].tolist() == theirs.tolist()


@pytest.mark.live_r
@pytest.mark.parametrize("name", ["parms", "controls", "bagged"])
def test_the_check_gives_r_the_options_and_the_gaps(name):
    method, n_classes, options, _ = CALLS[name]
    control = cx.TrainControl("cv", 2)
    table = simulated(n_classes, 60)
    fit = cx.train("y ~ .", table, method, control=control, na_action="pass", seed=1, **options)
    assert rbridge.check(fit).stock_agrees


@pytest.mark.parametrize("name", ["parms", "as grown", "bagged"])
def test_a_saved_tree_prints_the_same_and_still_takes_gaps(name, tmp_path):
    method, n_classes, options, _ = CALLS[name]
    table = simulated(n_classes)
    fit = cx.train("y ~ .", table, method, control=ONE_FIT, na_action="pass", seed=1, **options)
    fit.save(tmp_path / "tree.zip")
    loaded = cx.load(tmp_path / "tree.zip")
    assert str(loaded.final_model.summary()) == str(fit.final_model.summary())
    pd.testing.assert_frame_equal(loaded.predict_proba(table), fit.predict_proba(table))


@pytest.mark.parametrize("step", ["medianImpute", "knnImpute"])
def test_imputation_leaves_a_factors_gaps_to_the_tree(step):
    table = simulated(2)
    x = table[["a", "f"]].assign(d=table.d, f=table.f.mask(table.index < 30))
    options = {"pre_process": step, "na_action": "pass", "control": ONE_FIT}
    splits = cx.train(x, table.y, "rpart1SE", **options).final_model.splits
    at_root = splits.query("node == 1 and adj == 0")["count"]
    assert at_root.to_dict() == {"a": 120, "d": 120, "f": 90}


def test_the_drawing_has_every_rule_and_node(iris):
    fit = cx.train("Species ~ .", iris, "rpart", tune_grid={"cp": [0]}, control=ONE_FIT)
    texts = [text.get_text().split() for text in fit.final_model.plot().axes[0].texts]
    assert len(texts) == 5 + 4
    assert ["Petal.Width", "≥", "1.75"] in texts
    assert ["virginica", "0.00", "0.02", "0.98", "n", "=", "46", "(31%)"] in texts


@pytest.mark.parametrize(
    ("method", "options", "words"),
    [
        ("rpart", {"na_action": "fail"}, "missing values"),
        ("glm", {}, "'glm' takes none"),
        ("rpart", {"pre_process": "pca"}, "needs every value"),
        ("rpart", {"parms": {"prior": [0.5, 0.6]}}, "sum to 1"),
        ("rpart", {"parms": {"loss": [[1, 1], [1, 0]]}}, "0 for predicting that class"),
        ("rpart", {"parms": {"split": "entropy"}}, "Unknown split"),
        ("rpart", {"maxdepth": 31}, "at most 30"),
        ("treebag", {"nbagg": 5, "coob": True}, "10 trees or more"),
    ],
)
def test_what_cannot_be_fitted_is_refused(method, options, words):
    with pytest.raises(cx.InputError, match=words):
        cx.train("y ~ .", simulated(2), method, control=ONE_FIT, **{"na_action": "pass"} | options)
