"""Methods that R fits, against stock train on the call as its user would type it."""

import io
import pickle

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import circumflex as cx
import rbridge
from circumflex.cli import app
from circumflex.models.caret_methods import caret_packages
from rbridge import environment
from tests.support import assert_close, assert_r_agrees, simulated
from validation.plain_r import in_r

pytestmark = pytest.mark.live_r
TWO_FOLDS = cx.TrainControl("cv", 2)


@pytest.fixture(scope="module")
def data():
    x, y = simulated(1, n_rows=60, n_columns=3, effect=1.5)
    site = pd.Categorical(np.resize(["b", "a", "c"], len(x)))
    return x.assign(site=site, y=pd.Categorical(y.map({0: "no", 1: "yes"})))


@pytest.fixture(scope="module")
def boosted(data):
    method = rbridge.method("LogitBoost")
    return cx.train("y ~ .", data, method, metric="ROC", control=TWO_FOLDS, seed=1)


def stock(data, call):
    code = f"""d <- input$data; set.seed(5); fit <- {call}
    list(results = as.list(Filter(is.numeric, fit$results)),
         best = lapply(fit$bestTune, as.vector),
         predicted = as.numeric(withr::with_preserve_seed(predict(fit, d))),
         following = runif(1))"""
    return in_r(code, data=data)


CALLS = {
    "seeds and submodels": (
        "gbm",
        {
            "control": cx.TrainControl("boot", 2),
            "tune_grid": cx.expand_grid(
                {"n.trees": [9, 3], "interaction.depth": [2, 1], "shrinkage": 0.1},
                n_minobsinnode=3,
            ),
            "bag_fraction": 0.8,
        },
        """trControl = trainControl("boot", 2), bag.fraction = 0.8, tuneGrid = expand.grid(
        n.trees = c(9, 3), interaction.depth = 2:1, shrinkage = 0.1, n.minobsinnode = 3)""",
    ),
    "a random grid, after sampling and steps": (
        "svmLinear2",
        {
            "control": cx.TrainControl("cv", 2, search="random", sampling="up", class_probs=True),
            "pre_process": ["center", "scale"],
        },
        """preProcess = c("center", "scale"),
        trControl = trainControl("cv", 2, search = "random", sampling = "up", classProbs = TRUE)""",
    ),
    "weights": (
        "rpartCost",
        {"control": TWO_FOLDS, "tune_length": 2, "weights": np.arange(1.0, 61)},
        'trControl = trainControl("cv", 2), tuneLength = 2, weights = 1:60',
    ),
    "candidates that tie": (
        "rpartCost",
        {"control": TWO_FOLDS, "tune_grid": cx.expand_grid(cp=[0.9, 0.8], Cost=[1.01, 1.02])},
        """trControl = trainControl("cv", 2),
        tuneGrid = expand.grid(cp = c(0.9, 0.8), Cost = c(1.01, 1.02))""",
    ),
}


@pytest.mark.parametrize("has_formula", [True, False])
@pytest.mark.parametrize("case", CALLS)
def test_the_numbers_are_stock_carets(data, case, has_formula):
    name, arguments, in_caret = CALLS[case]
    rows = data if has_formula or name != "svmLinear2" else data.drop(columns="site")
    ours = ("y ~ .", rows) if has_formula else (rows.drop(columns="y"), rows["y"])
    theirs = "y ~ ., d" if has_formula else "d[names(d) != 'y'], d$y"
    fit = cx.train(*ours, rbridge.method(name), seed=5, **arguments)
    expected = stock(rows, f"train({theirs}, method = '{name}', {in_caret})")
    for column, values in expected["results"].items():
        assert_close(fit.results[column], values)
    assert_close(list(fit.best_tune.values()), [expected["best"][n][0] for n in fit.best_tune])
    assert (fit.predict(rows).cat.codes + 1).tolist() == expected["predicted"].tolist()
    assert_close(fit.model.stream.resume().runif(1), expected["following"])


def test_words_in_a_grid_are_chosen_and_checked(iris):
    rows, grid = iris[["Sepal.Width", "Species"]], {"method": ["probit", "logistic", "cloglog"]}
    method = rbridge.method("polr")
    fit = cx.train("Species ~ .", rows, method, tune_grid=grid, control=TWO_FOLDS, seed=5)
    expected = stock(
        rows,
        """train(Species ~ ., d, method = "polr", trControl = trainControl("cv", 2),
        tuneGrid = expand.grid(method = c("probit", "logistic", "cloglog")))""",
    )
    assert_close(fit.results["Kappa"], expected["results"]["Kappa"])
    assert [fit.best_tune["method"]] == expected["best"]["method"]
    assert "R's on both sides" in " ".join(assert_r_agrees(fit).notes)


def test_the_check_finds_a_wrong_number(boosted):
    assert_r_agrees(boosted)
    wrong = pickle.loads(pickle.dumps(boosted))
    wrong.results.loc[0, "ROC"] += 0.01
    assert not rbridge.check(wrong).ok


def test_leave_pair_out_and_nested_estimates_equal_those_of_the_native_method(data):
    def figures(method):
        pairs = cx.TrainControl("lpocv", max_pairs=6)
        fit = cx.train("y ~ x0 + x1", data, method, control=pairs, tune_length=2, seed=2)
        nested = cx.nested(fit, cx.TrainControl("cv", 2), seed=3)
        return [*fit.results["ROC"], nested.auc, *fit.predict_proba(data)["no"]]

    assert_close(figures(rbridge.method("knn")), figures("knn"))


def test_importance_and_the_final_model_are_rs(data):
    fit = cx.train("x0 ~ .", data, rbridge.method("simpls"), control=TWO_FOLDS, seed=5)
    expected = in_r(
        """set.seed(5)
        fit <- train(x0 ~ ., input$data, method = "simpls", trControl = trainControl("cv", 2))
        list(importance = varImp(fit)$importance$Overall,
             shown = capture.output(fit$finalModel))""",
        data=data,
    )
    assert_close(cx.var_imp(fit).importance["Overall"], expected["importance"])
    assert str(fit.final_model).splitlines()[0] == expected["shown"][0]
    assert "as slow as caret" in str(fit)
    assert_r_agrees(cx.var_imp(fit))


def test_rfe_tunes_such_a_method_on_each_subset(data):
    profile = cx.rfe(
        data[["x1", "x2", "x0"]],
        data["y"],
        [2],
        functions="caret",
        method=rbridge.method("rf", ntree=5),
        tune_length=1,
        train_control=TWO_FOLDS,
        control=cx.RfeControl("cv", 2),
        seed=1,
    )
    assert_r_agrees(profile)


def test_names_and_labels_that_look_like_code_stay_text(data, tmp_path):
    code = f"file.create('{tmp_path}/ran')"
    names = {"x0": code, "x1": "a + b`", "x2": "é"}
    x, y = data[["x0", "x1", "x2"]], data["y"].cat.rename_categories([code, "z z"])
    plain = cx.train(x, data["y"], rbridge.method("glm"), control=TWO_FOLDS, seed=1)
    odd = cx.train(x.rename(columns=names), y, rbridge.method("glm"), control=TWO_FOLDS, seed=1)
    assert odd.results.equals(plain.results)
    assert cx.var_imp(odd).importance.equals(cx.var_imp(plain).importance.rename(names))
    with pytest.raises(cx.InputError, match="one word"):
        cx.train(x, y, rbridge.method("glm"), family=code)
    with pytest.raises(cx.InputError, match="one word"):
        cx.train(x, y, rbridge.method("ranger"), tune_grid={"splitrule": code})
    assert not list(tmp_path.iterdir())


def test_only_trust_opens_a_saved_model(boosted, data, tmp_path):
    path, table = tmp_path / "m.cxm", tmp_path / "rows.csv"
    boosted.save(path, with_data=True)
    data.to_csv(table, index=False)
    for load in (cx.load, rbridge.load, lambda path: rbridge.load(path, trust="no")):
        with pytest.raises(cx.InputError, match=r"rbridge.load\(path, trust=True\)"):
            load(path)
    expected = boosted.predict_proba(data)
    assert rbridge.load(path, trust=True).predict_proba(data).equals(expected)
    for command in (["predict", str(path), str(table)], ["check", str(path)]):
        assert "--trust" in str(CliRunner().invoke(app.app, command).exception)
        done = CliRunner().invoke(app.app, [*command, "--trust"])
        assert done.exit_code == 0, done.exception
        if command[0] == "predict":
            assert_close(pd.read_csv(io.StringIO(done.stdout)).iloc[:, -2:], expected)


def test_the_command_line_turns_to_r_for_carets_other_names(data, tmp_path):
    data.drop(columns="site").to_csv(tmp_path / "rows.csv", index=False)
    options = "--outcome y --method LogitBoost --resampling cv --number 2 --seed 1 --check"
    done = CliRunner().invoke(app.app, ["train", str(tmp_path / "rows.csv"), *options.split()])
    assert done.exit_code == 0
    assert "needs R to predict" in done.stdout
    assert "R agrees" in done.stdout


def saved_by_r(data, path, call, afterwards):
    code = f"set.seed(3); fit <- {call}; {afterwards}; saveRDS(fit, input$path); 1"
    in_r(f"d <- input$data; {code}", data=data, path=str(path))
    return path


def test_port_takes_the_name_and_arguments_and_not_the_stored_functions(data, tmp_path):
    call = """train(y ~ ., d, method = "avNNet", repeats = 2, maxit = 5, trace = FALSE,
        tuneLength = 1, trControl = trainControl("cv", 2))"""
    planted = "fit$modelInfo$fit <- fit$modelInfo$predict <- function(...) stop('it was run')"
    ported = rbridge.port(saved_by_r(data, tmp_path / "fit.rds", call, planted))
    assert ported.report.ok
    assert "rbridge.method('avNNet', **{'repeats': 2, 'maxit': 5" in ported.python_source


@pytest.mark.parametrize(
    ("planted", "message"),
    [
        ("fit$dots$kernel <- 'system'", "names a function"),
        ("fit$dots$kernel <- 'a(b)'", "one word"),
        ("fit$dots$kernel <- function() 1", "neither numbers nor a word"),
    ],
)
def test_port_refuses_arguments_that_could_run(data, tmp_path, planted, message):
    call = """train(y ~ ., d, method = "svmLinear2", tuneLength = 1,
        trControl = trainControl("none"))"""
    with pytest.raises(cx.InputError, match=message):
        rbridge.port(saved_by_r(data, tmp_path / "fit.rds", call, planted))


@pytest.mark.parametrize(
    ("name", "arguments", "message"),
    [
        ("LogitBoost", {"tunelength": 2}, "has an argument 'tunelength'"),
        ("LogitBoost", {"tune_grid": {"niter": [1]}}, "Did you mean 'nIter'"),
        ("LogitBoost", {"weights": np.ones(60)}, "takes no case weights"),
        ("lssvmRadial", {"metric": "ROC"}, "gives no probabilities"),
        ("ppr", {}, "cannot fit a two-class outcome"),
        ("polr", {}, "R says: response must have 3 or more levels"),
        ("mxnet", {}, "needs 'mxnet'.*circumflex r install --method mxnet"),
    ],
)
def test_refusals_name_the_cause(data, name, arguments, message):
    with pytest.raises(cx.CircumflexError, match=message):
        cx.train("y ~ .", data, rbridge.method(name), control=TWO_FOLDS, **arguments)


def test_carets_names_lead_to_r(data):
    with pytest.raises(cx.InputError, match=r"method=rbridge.method\('C5.0'\)"):
        cx.train("y ~ .", data, "C5.0")
    with pytest.raises(cx.InputError, match=r"Did you mean 'C5.0'"):
        rbridge.method("c5.0")


def test_the_shipped_list_of_methods_is_carets():
    in_caret = in_r("lapply(getModelInfo(), function(model) as.character(model$library))")
    assert in_caret == caret_packages()


def test_a_methods_packages_are_added_to_the_r_that_is_there(tmp_path, monkeypatch):
    asked = []

    async def download(extras, progress):
        asked.append(extras)
        (environment.prefix() / "conda-meta").mkdir(parents=True, exist_ok=True)
        for name, version in (dict.fromkeys(extras, "1") | environment.PINS).items():
            (environment.prefix() / "conda-meta" / f"{name}-{version}-0.json").touch()

    monkeypatch.setattr(environment, "prefix", lambda: tmp_path / "r")
    monkeypatch.setattr(environment, "_download", download)
    (rbridge.install() / "mine").touch()
    for _ in range(2):
        CliRunner().invoke(app.app, ["r", "install", "--method", "C5.0"], catch_exceptions=False)
    assert asked == [set(), {"r-c50", "r-plyr"}]
    assert environment.is_installed()
    assert (environment.prefix() / "mine").exists()
