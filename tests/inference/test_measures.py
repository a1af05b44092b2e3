"""The metrics as functions, tables of counts, filters, lift and sigest, against stock R."""

import numpy as np
import pandas as pd
import pytest

import circumflex as cx
from circumflex.models.registry import METHODS
from tests.support import assert_close, assert_r_agrees, simulated
from validation.plain_r import in_r

SEEDS = range(12)
ASKED = {  # What R is asked of a table `d`, and the same in Python.
    "postResample(d$guess, d$value)": lambda d: cx.post_resample(d.guess, d.value),
    "postResample(d$gappy, d$value)": lambda d: cx.post_resample(d.gappy, d.value),
    "postResample(d$value, d$gappy)": lambda d: cx.post_resample(d.value, d.gappy),
    "postResample(d$pred, d$obs)": lambda d: cx.post_resample(d.pred, d.obs),
    "postResample(d$said, d$kind)": lambda d: cx.post_resample(d.said, d.kind),
    "RMSE(d$gappy, d$value)": lambda d: cx.rmse(d.gappy, d.value),
    "RMSE(d$gappy, d$value, TRUE)": lambda d: cx.rmse(d.gappy, d.value, True),
    "MAE(d$guess, d$value)": lambda d: cx.mae(d.guess, d.value),
    "R2(d$gappy, d$value, na.rm = TRUE)": lambda d: cx.r2(d.gappy, d.value, na_rm=True),
    "R2(d$guess, d$value, 'traditional')": lambda d: cx.r2(d.guess, d.value, "traditional"),
    "sensitivity(d$pred, d$obs)": lambda d: cx.sensitivity(d.pred, d.obs),
    "sensitivity(d$some, d$obs, 'b')": lambda d: cx.sensitivity(d.some, d.obs, "b"),
    "specificity(d$pred, d$obs)": lambda d: cx.specificity(d.pred, d.obs),
    "specificity(d$pred, d$obs, 'a')": lambda d: cx.specificity(d.pred, d.obs, event="b"),
    "posPredValue(d$pred, d$obs, 'b', 0.2)": lambda d: cx.pos_pred_value(d.pred, d.obs, "b", 0.2),
    "negPredValue(d$pred, d$obs)": lambda d: cx.neg_pred_value(d.pred, d.obs),
    "negPredValue(d$pred, d$obs, 'a', 0.2)": lambda d: cx.neg_pred_value(d.pred, d.obs, "a", 0.2),
    "precision(d$pred, d$obs, 'b')": lambda d: cx.precision(d.pred, d.obs, "b"),
    "recall(d$pred, d$obs)": lambda d: cx.recall(d.pred, d.obs),
    "F_meas(d$pred, d$obs, beta = 2)": lambda d: cx.f_meas(d.pred, d.obs, beta=2),
    "sensitivity(table(d$said, d$kind), 'v')": lambda d: cx.sensitivity(counts(d), positive="v"),
    "specificity(table(d$said, d$kind), c('u', 'w'))": (
        lambda d: cx.specificity(counts(d), negative=["u", "w"])
    ),
    "confusionMatrix(table(d$said, d$kind))$byClass": (
        lambda d: cx.confusion_matrix(counts(d)).by_class
    ),
    "confusionMatrix(table(d$pred, d$obs), 'b')$byClass": (
        lambda d: cx.confusion_matrix(pd.crosstab(d.pred, d.obs), positive="b").by_class
    ),
    "confusionMatrix(table(d$said, d$kind))$overall": (
        lambda d: cx.confusion_matrix(counts(d)).overall
    ),
    "defaultSummary(d)": cx.default_summary,
    "twoClassSummary(d, c('a', 'b'))": cx.two_class_summary,
    "mnLogLoss(d[c(3:5, 7)], c('a', 'b'))": cx.mn_log_loss,
    "prSummary(d, c('a', 'b'))": lambda d: cx.pr_summary(d, as_in="caret-7.0"),
    "multiClassSummary(d[c(3:5, 7)], c('a', 'b'))": lambda d: cx.multi_class_summary(
        d, as_in="caret-7.0"
    ),
    "multiClassSummary(data.frame(obs = d$kind, pred = d$said), c('u', 'v', 'w'))": (
        lambda d: cx.multi_class_summary({"obs": d.kind, "pred": d.said})
    ),
    "filterVarImp(d[c('guess', 'gappy', 'kind', 'said')], d$value)": (
        lambda d: cx.filter_var_imp(d[["guess", "gappy", "kind", "said"]], d.value)
    ),
    "filterVarImp(d[c('guess', 'a')], d$value, TRUE)": (
        lambda d: cx.filter_var_imp(d[["guess", "a"]], d.value, True)
    ),
    "filterVarImp(d[c('guess', 'a')], d$kind)": (
        lambda d: cx.filter_var_imp(d[["guess", "a"]], d.kind)
    ),
    "lift(obs ~ a, d)$data[-1]": lambda d: cx.lift("obs ~ a", d).data.iloc[:, 1:],
    "lift(obs ~ a + b, d, 'b', cuts = 11)$data[-c(1, 3, 4)]": (
        lambda d: (
            cx.lift("obs ~ a + b", d, "b", cuts=11).data.iloc[:, 1:].drop(columns=["events", "n"])
        )
    ),
    "kernlab::sigest(as.matrix(d[c('gappy', 'a')]))": lambda d: cx.sigest(
        d[["gappy", "a"]], seed=1
    ),
    "kernlab::sigest(obs ~ a + value, d, frac = 0.8, scaled = FALSE)": (
        lambda d: cx.sigest("obs ~ a + value", d, frac=0.8, scaled=False, seed=1)
    ),
}


def counts(table):
    return pd.crosstab(table.said, table.kind)


def predictions(seed):
    """Simulated, with ties. Under seed 0 the classes "b" and "w" are never predicted."""
    rng, n = np.random.default_rng(seed), 24 + 7 * seed
    value, obs = rng.normal(size=n), np.resize(["a", "b", "a"], n)
    share = (0.25 * (obs == "a") + 0.75 * rng.random(n)).round(1)
    table = pd.DataFrame({"value": value, "guess": value + rng.normal(size=n), "obs": obs})
    table = table.assign(a=share, b=1 - share, kind=rng.permutation(np.resize(list("uvw"), n)))
    table["pred"] = np.where((share > 0.5) | (seed == 0), "a", "b")
    table["said"] = rng.choice(list("uvw" if seed else "uv"), n)
    is_gap = table.index % 9 == 4
    return table.assign(gappy=table.guess.mask(is_gap), some=table.pred.mask(is_gap))


@pytest.fixture(scope="module")
def answers():
    asked = ", ".join(f"q{i} = asked({code})" for i, code in enumerate(ASKED))
    return in_r(
        f"""lapply(input, function(d) {{
          for (name in c("obs", "pred", "some")) d[[name]] <- factor(d[[name]], c("a", "b"))
          for (name in c("kind", "said")) d[[name]] <- factor(d[[name]], c("u", "v", "w"))
          asked <- function(value) {{ set.seed(1); as.numeric(unlist(value)) }}
          list({asked})
        }})""",
        **{f"seed{seed}": predictions(seed) for seed in SEEDS},
    )


@pytest.mark.live_r
@pytest.mark.parametrize("code", ASKED)
def test_it_equals_r(answers, code):
    for seed in SEEDS:
        theirs = answers[f"seed{seed}"][f"q{list(ASKED).index(code)}"]
        assert_close(np.ravel(ASKED[code](predictions(seed)), order="F"), theirs)


@pytest.mark.live_r
def test_model_lookup_is_carets():
    theirs = in_r("as.list(transform(modelLookup(), parameter = as.character(parameter)))")
    theirs = pd.DataFrame(theirs).drop(columns="label").query("model in @METHODS")
    ours = cx.model_lookup()
    assert set(ours["model"]) == set(METHODS)
    assert sorted(ours.to_numpy().tolist()) == sorted(theirs.to_numpy().tolist())


@pytest.mark.live_r
def test_r_checks_a_table_of_counts():
    matrix = cx.confusion_matrix(np.array([[13, 8], [9, 52]]), positive="B", prevalence=0.1)
    assert matrix.table.to_numpy().tolist() == [[13, 8], [9, 52]]
    assert_r_agrees(matrix)


def test_the_event_of_0_and_1_is_1_unless_the_levels_are_declared():
    pred, obs = pd.Series([1, 1, 0, 0, 0]), pd.Series([1, 0, 0, 0, 0])
    assert cx.sensitivity(pred, obs) == cx.sensitivity(pd.crosstab(pred, obs)) == 1
    assert cx.sensitivity(pred, obs.astype("category")) == cx.sensitivity(pred, obs, 0) == 0.75
    assert cx.post_resample(pred, obs)["Accuracy"] == 0.8
    assert cx.post_resample(pred, obs, task="regression")["MAE"] == 0.2


def test_a_summary_reads_the_held_out_predictions_of_a_fit():
    x, y = simulated(1)
    y = y.map({0: "no", 1: "yes"})
    fit = cx.train(x, y, "glm", metric="ROC", event="yes", control=cx.TrainControl("LOOCV"))
    found = cx.two_class_summary(fit.pred, ["yes", "no"])
    assert found.to_dict() == fit.results[found.index].iloc[0].to_dict()
    control = cx.TrainControl("LOOCV", summary_function=cx.two_class_summary)
    assert cx.train(x, y, "glm", event="yes", control=control).results.equals(fit.results)
    with pytest.raises(cx.InputError, match="Pass lev="):
        cx.two_class_summary(fit.pred)
    with pytest.warns(cx.CircumflexWarning, match="caret-7.0"):
        cx.pr_summary(fit.pred, ["yes", "no"])


TABLE = predictions(1)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: cx.rmse([1, 2], [1, 2, 3]), "differ in length"),
        (lambda: cx.rmse(TABLE.guess, TABLE.value[::-1]), "different orders"),
        (lambda: cx.mae(["a", "b"], [1, 2]), "must hold numbers"),
        (lambda: cx.post_resample([], []), "empty"),
        (lambda: cx.sensitivity(TABLE.pred, TABLE.obs, "c"), "not a class"),
        (lambda: cx.sensitivity(TABLE.pred), "table of counts"),
        (lambda: cx.sensitivity(TABLE.pred, TABLE.obs, "a", event="b"), "they differ"),
        (lambda: cx.confusion_matrix(pd.crosstab(TABLE.pred, TABLE.obs, margins=True)), "total"),
        (lambda: cx.confusion_matrix(pd.crosstab(TABLE.pred, TABLE.kind)), "same classes"),
        (lambda: cx.confusion_matrix([[0.5, 0.1], [0.1, 0.3]]), "must hold counts"),
        (lambda: cx.confusion_matrix(np.ones((2, 3))), "square"),
        (lambda: cx.two_class_summary(TABLE[["obs", "pred"]]), "columns named 'a', 'b'"),
        (lambda: cx.lift("kind ~ a", TABLE), "two classes"),
        (lambda: cx.lift("obs ~ gappy", TABLE), "in every row"),
        (lambda: cx.sigest(TABLE[["a", "kind"]]), "dummy_vars"),
        (lambda: cx.model_lookup("svmradial"), "Did you mean 'svmRadial'"),
    ],
)
def test_bad_input_is_refused(call, words):
    with pytest.raises(cx.InputError, match=words):
        call()
