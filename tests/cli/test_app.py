import json

import pytest
from sklearn.linear_model import LinearRegression
from typer.testing import CliRunner

import circumflex as cx
from circumflex.cli import demo
from circumflex.cli.app import app
from circumflex.compiled.cache import cache_folder
from tests.support import assert_close, circumflex, simulated


@pytest.fixture
def without_r(tmp_path):
    return {"XDG_CACHE_HOME": str(tmp_path), "NUMBA_CACHE_DIR": str(cache_folder().parent)}


@pytest.fixture
def table(tmp_path):
    x, y = simulated(0, n_rows=16)
    x.join(y).to_csv(tmp_path / "data.csv", index=False)
    return tmp_path / "data.csv"


def test_train_prints_only_json_and_pythons_numbers(table, without_r):
    options = "--outcome y --event 0 --method knn --resampling lpocv --seed 1 --exclude x3 --json"
    done = circumflex("train", table, *options.split(), **without_r)
    x, y = simulated(0, n_rows=16)
    fit = cx.train(
        x.drop(columns="x3"), y, "knn", event=0, control=cx.TrainControl("lpocv"), seed=1
    )
    assert json.loads(done.stdout) == {
        "best_tune": fit.best_tune,
        "results": fit.results.to_dict("records"),
    }


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--outcome yy", "Did you mean 'y'"),
        ("--outcome y --method gml", "Did you mean 'glm'"),
        ("", "--outcome"),
    ],
)
def test_bad_input_exits_with_2(table, options, message):
    done = circumflex("train", table, *options.split())
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr
    assert "Traceback" not in done.stderr


def test_without_r_a_check_exits_with_3(without_r):
    status = circumflex("r", "status", **without_r)
    assert status.returncode == 3
    assert "circumflex r install" in status.stderr


@pytest.mark.live_r
def test_the_demo_ends_in_a_report_that_r_confirms(tmp_path, monkeypatch):
    # R's time grows with the pairs, so this takes fewer subjects than `make demo` does.
    monkeypatch.setattr(demo, "N_EVENTS", 8)
    monkeypatch.setattr(demo, "N_OTHERS", 12)
    monkeypatch.setattr(demo, "MAX_FITS", 100)
    done = CliRunner().invoke(app, ["demo", "--out", str(tmp_path / "demo")])
    assert done.exit_code == 0, done.output
    for text in (done.stdout, (tmp_path / "demo" / "report.html").read_text()):
        assert all(words in text for words in ("R agrees", "optimistic", "Craig-Schapiro"))


def test_a_saved_model_predicts_from_the_command_line(table, tmp_path):
    options = ["--outcome", "y", "--method", "glm", "--resampling", "none", "--save"]
    assert circumflex("train", table, *options, tmp_path / "fit.cxm").returncode == 0
    lines = circumflex("predict", tmp_path / "fit.cxm", table).stdout.splitlines()
    assert (lines[0], len(lines)) == ("prediction,probability_1,probability_0", 17)


@pytest.mark.live_r
def test_disagreement_exits_with_1(table, monkeypatch):
    arguments = ["train", str(table), "--outcome", "y", "--method", "knn", "--seed", "1", "--check"]
    assert CliRunner().invoke(app, arguments).exit_code == 0
    monkeypatch.setattr("circumflex.training.planning.SEED_RANGE", 999)
    done = CliRunner().invoke(app, arguments)
    assert done.exit_code == 1
    assert "first at the stage 'seeds'" in done.stdout


def test_a_regression_with_weights_and_groups_saves_and_predicts(tmp_path):
    x, _ = simulated(0)
    table = x.assign(w=[1, 2] * 20, subject=[*range(20)] * 2)
    table.to_parquet(tmp_path / "t.parquet")
    options = "--outcome x0 --method lm --resampling cv --weights w --groups subject --seed 1"
    model, data = tmp_path / "m.cxm", tmp_path / "t.parquet"
    assert "in 20 groups" in circumflex("train", data, *options.split(), "--save", model).stdout
    printed = circumflex("predict", model, data).stdout.split()
    peer = LinearRegression().fit(x.drop(columns="x0"), x.x0, table.w)
    assert_close(printed[1:], peer.predict(x.drop(columns="x0")))
    assert "not a saved model" in circumflex("train", data, *options.split(), "--save", data).stderr


def test_max_pairs_samples_the_pairs(tmp_path):
    x, y = simulated(0)
    x.join(y).to_csv(tmp_path / "t.csv", index=False)
    options = "--outcome y --method glm --resampling lpocv --max-pairs 30"
    done = circumflex("train", tmp_path / "t.csv", *options.split())
    assert (done.returncode, "30 pairs" in done.stdout) == (0, True)
