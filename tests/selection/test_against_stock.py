"""Imputation in rfe and sbf, and the departures of feature selection, against plain R."""

import numpy as np
import pandas as pd
import pytest

import circumflex as cx
from circumflex.rcompat.departures import Departure
from tests.support import assert_close, simulated
from validation.plain_r import in_r

pytestmark = pytest.mark.filterwarnings("ignore::circumflex.CircumflexWarning")
FRAME = "x <- setNames(as.data.frame(input$x), paste0('x', seq_len(ncol(input$x)) - 1))\n"
CLASSES = "y <- factor(letters[input$y + 1])\n"
IMPUTING = """
imputing <- function(base, steps) modifyList(base, list(
  fit = function(x, y, ...) {
    learned <- preProcess(x, steps)
    list(learned = learned, model = base$fit(predict(learned, x), y, ...))
  },
  pred = function(object, x) base$pred(object$model, predict(object$learned, x)),
  rank = function(object, x, y) base$rank(object$model, predict(object$learned, x), y)
))
"""
FOLDS = cx.RfeControl("cv", 3)


def with_gaps(seed, is_regression=False):
    """Simulated rows with at most one gap each."""
    x, y = simulated(seed, n_rows=62, n_columns=5)
    outcome = y + x["x1"] if is_regression else y.map({0: "a", 1: "b"})
    for row in range(20):
        x.iloc[row, row % 4] = np.nan
    return x, outcome, {"x": x.to_numpy(), "y": (outcome if is_regression else y).to_numpy()}


@pytest.mark.live_r
@pytest.mark.parametrize("step", ["medianImpute", "knnImpute"])
@pytest.mark.parametrize("functions", ["rf", "lr", "lda", "lm", "glm", "knn"])
def test_rfe_imputes_inside_its_resamples(functions, step):
    x, y, data = with_gaps(1, functions == "lm")
    options, more = {"functions": functions}, ""
    in_caret = f"imputing({functions}Funcs, '{step}')"
    if functions == "rf":
        options["ntree"], more = 20, ", ntree = 20"
    if functions in ("glm", "knn"):
        inner = cx.TrainControl("cv", 2)
        options = {"functions": "caret", "method": functions, "train_control": inner}
        in_caret = "caretFuncs"
        more = f", method = '{functions}', preProcess = '{step}', trControl = trainControl('cv', 2)"
    ours = cx.rfe(x, y, [2, 3], control=FOLDS, pre_process=step, seed=1, **options)
    theirs = in_r(
        f"{IMPUTING}{FRAME}{'y <- input$y;' if functions == 'lm' else CLASSES} set.seed(1)\n"
        f"control <- rfeControl({in_caret}, method = 'cv', number = 3)\n"
        f"found <- rfe(x, y, 2:3, rfeControl = control{more})\n"
        "c(list(metric = found$results[[2]], chosen = found$optVariables), found$variables)",
        **data,
    )
    assert_close(ours.results.iloc[:, 1], theirs["metric"])
    assert ours.opt_variables == list(theirs["chosen"])
    assert_close(ours.variables["Overall"], theirs["Overall"])
    for column in ("var", "Variables", "Resample"):
        assert ours.variables[column].tolist() == list(theirs[column])


@pytest.mark.live_r
def test_sbf_tests_known_values_and_imputes_for_the_fit():
    x, y, data = with_gaps(2)
    options = {"control": cx.SbfControl("cv", 3), "pre_process": "medianImpute", "seed": 1}
    ours = cx.sbf(x, y, functions="lda", **options)
    theirs = in_r(
        f"{IMPUTING}{FRAME}{CLASSES} set.seed(1)\n"
        "control <- sbfControl(imputing(ldaSBF, 'medianImpute'), method = 'cv', number = 3)\n"
        "sbf(x, y, sbfControl = control)$results$Kappa",
        **data,
    )
    assert_close(ours.results["Kappa"], theirs)
    assert cx.sbf(x, y, functions="lda", cutoff=1e-12, **options).predict(x).nunique() == 1


def test_an_imputing_rfe_is_saved_and_predicts_rows_with_gaps(tmp_path):
    x, y, _ = with_gaps(1)
    profile = cx.rfe(x, y, [2], functions="lr", control=FOLDS, pre_process="medianImpute", seed=1)
    profile.save(tmp_path / "model.cxm")
    filled = profile.predict_proba(x.fillna(x.median()))
    assert_close(cx.load(tmp_path / "model.cxm").predict_proba(x), filled)


def test_gaps_and_steps_that_rfe_cannot_follow_are_refused():
    x, y, _ = with_gaps(1)
    with pytest.raises(cx.InputError, match=r"'x0' has 5 missing.*pre_process='medianImpute'"):
        cx.rfe(x, y)
    with pytest.raises(cx.InputError, match="'pca' drops or mixes"):
        cx.rfe(x, y, pre_process=["medianImpute", "pca"])


@pytest.mark.parametrize("select", [cx.rfe, cx.sbf, cx.repeated_rfe])
def test_independent_overrides_the_refusal_of_repeated_subjects(select):
    x, y = simulated(0)
    frame, options = x.assign(y=y, RID=np.arange(40) // 2), {"functions": "lda", "seed": 1}
    options |= {"runs": 1} if select is cx.repeated_rfe else {}
    with pytest.raises(cx.InputError, match="RID"):
        select("y ~ x0 + x1", frame, **options)
    assert "40 rows" in repr(select("y ~ x0 + x1", frame, independent=["RID"], **options))


@pytest.mark.live_r
def test_stock_sbf_filters_a_regression_by_its_linear_trend():
    x, _ = simulated(3, n_rows=60, n_columns=5)
    x = x.assign(x3=(x["x3"] > 0) * 1.0, x4=x["x4"].round().clip(-1, 1))
    y = x["x0"] + 2 * x["x1"] ** 2 + 4 * x["x3"] + 2 * x["x4"]
    ours = cx.sbf(x, y, control=cx.SbfControl("cv", 3), ntree=10, seed=1)
    theirs = in_r(
        f"stopifnot(requireNamespace('gam'), !'package:gam' %in% search())\n{FRAME} set.seed(1)\n"
        "found <- sbf(x, input$y, sbfControl = sbfControl(rfSBF, 'cv', number = 3), ntree = 10)\n"
        "list(rmse = found$results$RMSE, chosen = found$optVariables)",
        x=x.to_numpy(),
        y=y.to_numpy(),
    )
    assert ours.opt_variables == list(theirs["chosen"])
    assert {"x3", "x4"} <= set(ours.opt_variables)
    assert_close(ours.results["RMSE"], theirs["rmse"])
    assert ours.departures == ()


def stock_error(call, x, y):
    code = f"{FRAME}{CLASSES} set.seed(1); tryCatch({{ {call}; '' }}, error = conditionMessage)"
    return "".join(in_r(code, x=x.to_numpy(float), y=y.to_numpy()))


@pytest.mark.live_r
def test_stock_rfe_fails_where_a_factor_ranks_high():
    x, y = simulated(0, n_rows=60)
    x["x0"] = (x["x0"] > 0.5) * 1
    call = "rfe(x, y, 2, rfeControl = rfeControl(lrFuncs, method = 'cv', number = 3))"
    assert stock_error(call, x, y) == ""
    assert "undefined columns" in stock_error(f"x$x0 <- factor(x$x0); {call}", x, y)
    ours = cx.rfe(x.astype({"x0": "category"}), y, [2], functions="lr", control=FOLDS, seed=1)
    assert ours.departures == (Departure.FACTOR_RANK,)


@pytest.mark.live_r
def test_stock_rfe_fails_to_rerank_the_last_column_of_a_forest():
    x, y = simulated(0)
    control = "rfeControl(rfFuncs, rerank = TRUE, method = 'cv', number = 2)"
    assert stock_error(f"rfe(x, y, 2, rfeControl = {control}, ntree = 10)", x, y) == ""
    assert stock_error(f"rfe(x, y, 1, rfeControl = {control}, ntree = 10)", x, y) != ""
    ours = cx.rfe(x, y, [1], control=cx.RfeControl("cv", 2, rerank=True), ntree=10, seed=1)
    assert ours.departures == (Departure.LAST_COLUMN,)


@pytest.mark.live_r
def test_stock_filter_importance_scores_a_class_by_the_pairs_of_others():
    """Only class d stands apart, so every class is told perfectly from one other."""
    codes = np.repeat(np.arange(4), 6)
    x = pd.DataFrame(
        {"x0": np.tile(np.arange(6.0), 4) + 10 * (codes == 3), "x1": codes % 2 + np.arange(24) % 5}
    )
    y = pd.Series(list("abcd"))[codes].to_numpy()
    stock = in_r(
        f"{FRAME}{CLASSES} unname(unlist(filterVarImp(x, y)[1, ]))", x=x.to_numpy(), y=codes
    )
    ours, as_caret = (
        cx.var_imp(cx.train(x, y, "lda", control=cx.TrainControl("none"), as_in=as_in), False)
        for as_in in (None, "caret-7.0")
    )
    assert min(stock) == 0.5
    assert_close(as_caret.importance.iloc[0], stock)
    assert ours.importance.iloc[0].tolist() == [1, 1, 1, 1]
    assert (ours.departures, as_caret.departures) == ((Departure.CLASS_PAIRS,), ())


def test_results_print_fewer_folds_and_the_old_sampling_rule():
    x, y = simulated(0, n_rows=12)
    options = {"functions": "lda", "as_in": "caret-6.0-80", "seed": 2}
    for result in (
        cx.rfe(x, y, [2], control=cx.RfeControl("cv", 11), **options),
        cx.sbf(x, y, control=cx.SbfControl("cv", 11), **options),
    ):
        printed = " ".join(repr(result).split())
        assert f"{len(result.resample)}-fold cross-validation (11 were asked for" in printed
        assert "before R 3.6" in printed
