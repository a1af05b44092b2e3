"""Small inputs on which tools of this kind go wrong."""

import asyncio
import subprocess
import sys
import threading

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

import circumflex as cx
import rbridge
from circumflex.storage.files import csv_text
from circumflex.study.file import read_entries
from tests.support import assert_r_agrees, circumflex, simulated

X, Y = simulated(0)
FOLDS = cx.TrainControl("cv", 3)
RFE_FOLDS = cx.RfeControl("cv", 3)


def test_fits_that_all_raise_give_one_error():
    with pytest.raises(
        cx.FitError, match=r"All 3 fits failed.*Fold1 with \{'C': -1.*'C' parameter"
    ):
        cx.train(X, Y, LogisticRegression(), tune_grid={"C": [-1]}, control=FOLDS)


@pytest.mark.parametrize(
    ("call", "nearest"),
    [
        (lambda: cx.train(X, Y, "svmradial"), "svmRadial"),
        (lambda: cx.train(X, Y, "glm", metric="Acuracy"), "Accuracy"),
        (lambda: cx.train(X, Y, "glm", pre_process="centre"), "center"),
        (lambda: cx.train("y ~ X0", X.join(Y), "glm"), "x0"),
        (lambda: read_entries({"data": "a.csv", "outcom": "y"}, "a study"), "outcome"),
    ],
)
def test_a_misspelt_name_is_refused_with_the_nearest(call, nearest):
    with pytest.raises(cx.InputError, match=f"Did you mean '{nearest}'"):
        call()


@pytest.mark.live_r
@pytest.mark.parametrize("labels", [[0, 1], [False, True], ["no AD", "MCI-c"]])
def test_labels_come_back_as_given_here_and_pass_through_r(labels):
    fit = cx.train(X, Y.map(dict(enumerate(labels))), "glm", metric="ROC", control=FOLDS, seed=1)
    assert {(type(each), each) for each in fit.predict(X).tolist()} == {
        (type(each), each) for each in labels
    }
    assert_r_agrees(fit)


@pytest.mark.parametrize(("event", "expected"), [(1, [0.5, 1]), (0, [1, 0.5])])
def test_the_event_decides_sensitivity_and_is_printed(event, expected):
    found = cx.confusion_matrix([0, 0, 0, 0, 0, 1, 1], [0, 1, 0, 1, 0, 1, 1], event=event)
    assert [found.by_class[name] for name in ("Sensitivity", "Specificity")] == expected
    assert f"event is {event}" in str(found)


def test_an_auc_is_never_flipped():
    assert cx.roc([0, 0, 1, 1], [0.9, 0.8, 0.2, 0.1]).auc == 0


class ScoreAsGiven(LogisticRegression):
    def predict_proba(self, x):
        return np.column_stack([1 - np.ravel(x), np.ravel(x)])


def test_the_mean_of_folds_and_the_pooled_auc_have_their_own_names():
    control = cx.TrainControl("cv", index_out=[[0, 1], [2, 3]])
    x, y = pd.DataFrame({"score": [0.1, 0.2, 0.8, 0.9]}), [0, 1, 0, 1]
    fit = cx.train(x, y, ScoreAsGiven(), metric="ROC", control=control, seed=1)
    assert (fit.results["ROC"][0], fit.pooled_roc.auc) == (1, 0.75)


def test_rfe_takes_text_and_odd_names():
    x = X.rename(columns={"x0": "p-tau 181"}).assign(site=["a", "b", "c", "d"] * 10)
    profile = cx.rfe(x, Y, [1, 2], functions="lr", control=RFE_FOLDS, seed=1)
    assert profile.opt_variables[0] == "p-tau 181"
    assert set(profile.opt_variables) <= set(x)


@pytest.mark.parametrize("functions", ["lr", "rf"])
def test_rfe_reranks_down_to_one_column(functions):
    control = cx.RfeControl("cv", 3, rerank=True)
    profile = cx.rfe(X, Y, [1, 2], functions=functions, control=control, seed=1)
    assert profile.results["Variables"].tolist() == [1, 2, 4]


def test_gaps_are_imputed_inside_each_resample_or_refused():
    x = X[["x0"]].mask(lambda table: table.index.to_frame(name="x0") < 2)
    with pytest.raises(cx.InputError, match="'x0' has 2 missing"):
        cx.train(x, Y, "glm")
    control = cx.TrainControl("cv", index_out=[range(20)], class_probs=True)
    fit = cx.train(x, Y, "glm", pre_process="medianImpute", control=control, seed=1)
    by_hand = cx.train(x.fillna(x[20:].median()), Y, "glm", control=control, seed=1)
    assert fit.pred["prob"].tolist() == by_hand.pred["prob"].tolist()


def test_workers_change_nothing():
    one, two = (cx.train(X, Y, "rf", seed=1, n_jobs=n_jobs) for n_jobs in (1, 2))
    pd.testing.assert_frame_equal(one.pred, two.pred, check_exact=True)


def test_a_rare_level_trains_and_an_unseen_one_is_refused():
    x = X.assign(site=["rare"] + ["a", "b", "c"] * 13)
    fit = cx.train(x, Y, "glm", control=FOLDS, seed=1)
    assert fit.resample["Accuracy"].count() == 3
    with pytest.raises(cx.InputError, match=r"'new'.*'a', 'b', 'c', 'rare'"):
        fit.predict(x.assign(site="new"))


def test_an_incomplete_row_is_never_dropped_from_predictions():
    new = X[:3].assign(x1=[0, np.nan, 0])
    imputing = cx.train(X, Y, "glm", pre_process="medianImpute", control=FOLDS, seed=1)
    assert imputing.predict(new).index.tolist() == [0, 1, 2]
    with pytest.raises(cx.InputError, match="'x1' has 1 missing"):
        cx.train(X, Y, "glm", control=FOLDS, seed=1).predict(new)


@pytest.mark.live_r
@pytest.mark.parametrize("control", [cx.TrainControl("cv", 10), cx.TrainControl("lpocv")])
def test_no_group_is_on_both_sides(control):
    groups = np.arange(40) // 4
    fit = cx.train(X, Y, "lda", control=control, groups=groups, seed=1)
    resamples = fit.plan.resamples
    for i in range(len(resamples)):
        assert not set(groups[resamples.held_out[i]]) & set(groups[resamples.training_rows(i)])
    assert control.describe(len(fit.resample)) in str(fit)
    if control.method == "cv":
        assert_r_agrees(fit)


def test_held_out_rows_alone_train_on_the_rest_and_overlap_is_refused():
    fit = cx.train(X, Y, "glm", control=cx.TrainControl("cv", index_out=[range(10)]), seed=1)
    assert fit.plan.resamples.training_rows(0).tolist() == list(range(10, 40))
    with pytest.raises(cx.InputError, match="position 9"):
        cx.train(
            X, Y, "glm", control=cx.TrainControl("cv", index=[range(9, 40)], index_out=[range(10)])
        )


def test_folds_without_an_event_are_counted():
    y = ["yes"] * 3 + ["no"] * 17
    with pytest.warns(cx.CircumflexWarning, match="7 of 10 held-out folds lack a class.*lpocv"):
        cx.train(X[:20], y, "lda", metric="ROC", control=cx.TrainControl("cv", 10), seed=1)


def test_selection_inside_the_resampling_finds_nothing_in_noise():
    select = cx.Sbf("lda", cx.SbfControl("cv", 2))
    aucs = [
        cx.train(
            *simulated(seed, 40, 200, effect=0),
            "lda",
            metric="ROC",
            select=select,
            seed=seed,
            control=cx.TrainControl("cv", 5),
        ).results["ROC"][0]
        for seed in range(10)
    ]
    assert abs(np.mean(aucs) - 0.5) < 0.1  # Three standard errors; selecting first gives 0.9.


def test_bca_is_undefined_under_perfect_separation():
    with pytest.raises(cx.UndefinedError, match="BCa is undefined"):
        cx.roc(Y, Y + X.x0 / 100).ci("bca", seed=1)


def test_curves_with_different_gaps_are_never_silently_unpaired():
    first, second = (cx.roc(Y, X[name].mask(X.index == i)) for i, name in enumerate(["x0", "x1"]))
    with pytest.warns(cx.CircumflexWarning, match="38"):
        assert cx.roc_test(first, second).paired


def test_without_r_only_the_check_fails_and_names_the_cure(tmp_path):
    X.join(Y).to_csv(tmp_path / "t.csv", index=False)
    code = "import circumflex as cx, rbridge; print(cx.roc([0, 1], [1, 2]).auc); rbridge.status()"
    done = subprocess.run(
        [sys.executable, "-c", code],
        capture_output=True,
        text=True,
        env={"XDG_CACHE_HOME": str(tmp_path), "R_HOME": "/nowhere"},
    )
    assert (done.stdout, "circumflex r install" in done.stderr) == ("1.0\n", True)
    assert circumflex("r", "status", XDG_CACHE_HOME=str(tmp_path)).returncode == 3


@pytest.mark.live_r
def test_the_check_works_from_a_thread_and_inside_an_event_loop():

    async def as_in_a_notebook():
        return rbridge.check(cx.roc(Y, X.x0)).ok

    verdicts = []
    thread = threading.Thread(target=lambda: verdicts.append(asyncio.run(as_in_a_notebook())))
    thread.start()
    thread.join()
    assert verdicts == [True]


@pytest.mark.live_r
def test_nullable_numbers_gaps_and_unused_levels_reach_r(tmp_path):
    x = X.assign(
        count=pd.array([None, *range(13)] * 2 + [*range(12)], "Int64"),
        stage=pd.Categorical(["z", "a"] * 20, ["z", "unused", "a"]),
    )
    assert_r_agrees(cx.train(x, Y, "rf", pre_process="medianImpute", control=FOLDS, seed=1))
    assert_r_agrees(cx.pre_process(x.assign(note=["a", None] * 20), ["center"]))


@pytest.mark.live_r
@pytest.mark.parametrize("name", ["y", ".outcome", "if", "a b", "âge", '"); stop("x'])
def test_a_name_is_only_a_name(name, tmp_path):
    x = X.rename(columns={"x0": name})
    profile = cx.rfe(x, Y.rename("class"), [1], functions="lr", control=RFE_FOLDS, seed=1)
    assert profile.opt_variables[0] == name
    assert_r_agrees(profile)
    assert 'stop("x' not in rbridge.to_script(profile, tmp_path).read_text()
    assert 'stop("x' not in profile._repr_html_()
    (tmp_path / "t.csv").write_text(csv_text(x), "utf-8")
    assert list(cx.read_table(tmp_path / "t.csv")) == list(x)
