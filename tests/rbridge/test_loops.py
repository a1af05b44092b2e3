"""A study's script has a table and a loop, however many models there are."""

import pytest

import circumflex as cx
import rbridge
from rbridge.checking import plan_replay
from rbridge.script import Script, call
from tests.support import simulated


def script_of(n_models):
    script = Script()
    for number in range(1, n_models + 1):
        with script.row("models", f"model {number}", "The models"):
            script.say(call("set.seed", 100 + number).text)
            fit = script.call("fit", "tune", size=number, decay=number / 4, note="fit_2")
    script.call("best", "summary", fit["results"])
    return script.text()


def test_one_more_model_is_one_more_row_of_the_table():
    text = script_of(3)
    assert len(script_of(4).splitlines()) == len(text.splitlines()) + 1
    assert '  "model 2"  102   2     0.5\n' in text
    assert '  fit <- tune(size = row$size, decay = row$decay, note = "fit_2")\n' in text
    assert 'best <- summary(models[["model 3"]]$fit$results)' in text


def test_a_loop_leaves_an_earlier_result_alone():
    script = Script()
    script.call("points", "all_points")
    with script.row("subgroups", "subgroup 1", "The subgroups"):
        script.call("points", "some_points")
    assert script.text().count("points <- ") == 1


@pytest.mark.live_r
@pytest.mark.filterwarnings("ignore::circumflex.CircumflexWarning")
def test_stock_r_runs_first_within_a_loop():
    x, y = simulated(0, n_rows=24, n_columns=2, effect=2.0)
    table = x.assign(y=y).groupby("y").head(5).assign(rare=[1] + [0] * 9)
    study = cx.grassi(
        table,
        "y",
        1,
        learners=["SVM"],
        selections=["all", "RFE"],
        candidates=2,
        rfe_runs=2,
        rfe_trees=5,
        rfe_folds=2,
        n_boot=100,
        outer_folds=0,
        permutations=0,
        seed=1,
    )
    text = plan_replay(study, 24).script.text()
    assert "rfe_runs[[name]] <- together(profile)" in text
    assert "models[[name]] <- together(stock_fit, fit" in text
    report = rbridge.check(study, 24)
    assert report.verdict == "R agrees once corrected", str(report)
