import json
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import circumflex as cx
from circumflex.cli import saved_models
from circumflex.data.outcome import TASKS
from circumflex.models.registry import methods_for
from tests.support import FEW_ROUNDS, assert_close, simulated

SAMPLES = Path(__file__).with_name("samples")


@pytest.mark.parametrize("formula", [False, True])
@pytest.mark.parametrize("method", methods_for("two-class"))
def test_a_loaded_model_predicts_exactly_as_before(tmp_path, method, formula):
    x, y = simulated(0, 120)
    x = x.assign(site=["a", "b"] * 60, one=1, x1=x.x1.mask(x.index < 2))
    y = y.astype(bool)
    data = ["y ~ . + I(x0^2):site", x.join(y)] if formula else [x, y]
    steps, control = ["zv", "scale", "medianImpute"], cx.TrainControl("cv", 2)
    fit = cx.train(*data, method, pre_process=steps, control=control, seed=1)
    fit.save(tmp_path / "fit.cxm")
    cx.load(tmp_path / "fit.cxm").save(tmp_path / "again.cxm")
    loaded = cx.load(tmp_path / "again.cxm")
    pd.testing.assert_frame_equal(loaded.predict_proba(x), fit.predict_proba(x), check_exact=True)
    pd.testing.assert_series_equal(loaded.predict(x), fit.predict(x))
    pd.testing.assert_frame_equal(loaded.results, fit.results)
    assert (loaded.best_tune, loaded.seed, loaded.event) == (fit.best_tune, 1, True)


@pytest.mark.parametrize("path", sorted(SAMPLES.glob("*.cxm")), ids=lambda path: path.name)
def test_models_of_each_format_version_still_give_rs_predictions(ad, path):
    """The samples predict the first three subjects of ad_data; expected.json holds R's answers."""
    expected, saved = json.loads((SAMPLES / "expected.json").read_text())[path.stem], cx.load(path)
    levels = saved.model.outcome.levels
    found = saved.predict_proba(ad[:3]).iloc[:, 0] if levels else saved.predict(ad[:3])
    assert_close(found, expected)


KEEP_ROWS = {"knn", "svmLinear", "svmPoly", "svmRadial", "gaussprRadial"}
KEEP_ROWS |= {"svmRadialCost", "svmRadialSigma"}


def stored_numbers(path):
    with zipfile.ZipFile(path) as archive:
        arrays = [np.load(archive.open(name)) for name in archive.namelist() if "npy" in name]
    return np.concatenate([array.astype(float).ravel() for array in arrays]), arrays


@pytest.mark.parametrize(
    ("method", "task"),
    [(name, task) for task in TASKS for name in methods_for(task) if name not in KEEP_ROWS],
)
def test_a_model_holds_no_rows_unless_asked(tmp_path, method, task):
    x, y = simulated(0, 127, effect=3)
    y = {"two-class": y, "multi-class": y.map("ab".__getitem__).mask(x.x1 > 0.5, "c")}.get(
        task, 1 / (1 + np.exp(x.x0 + x.x1))
    )
    grid = {
        "naive_bayes": {"laplace": 0, "usekernel": False, "adjust": 1},
        "lda2": {"dimen": 1},
        "xgbTree": FEW_ROUNDS,
    }.get(method)
    fit = cx.train(x, y, method, tune_grid=grid, control=cx.TrainControl("none"), seed=1)
    fit.save(tmp_path / "bare.cxm")
    numbers, arrays = stored_numbers(tmp_path / "bare.cxm")
    assert not np.isin(x, numbers).all(axis=1).any()
    assert not any(len(x) in array.shape for array in arrays)
    fit.save(tmp_path / "full.cxm", with_data=True)
    assert np.isin(x, stored_numbers(tmp_path / "full.cxm")[0]).all()


ANALYSES = {
    "train": lambda table: cx.train(
        "y ~ . + I(x0^2)",
        table,
        "glmnet",
        tune_grid={"alpha": [0.5, 1], "lambda": [0.1, 0.01]},
        control=cx.TrainControl("cv", 3, summary_function=["mnLogLoss", "twoClassSummary"]),
        metric="ROC",
        weights="w",
        groups="site",
        seed=1,
    ),
    "select": lambda table: cx.train(
        table[["x0", "x1", "x2"]],
        table.y,
        "lda",
        select=cx.Rfe([1], "lr", cx.RfeControl("cv", 2)),
        control=cx.TrainControl("cv", index_out=[range(10), range(10, 20)]),
        seed=1,
    ),
    "sbf": lambda table: cx.sbf("y ~ x0 + x1", table, functions="lda", seed=1),
}


@pytest.mark.live_r
@pytest.mark.parametrize("name", ANALYSES)
def test_check_redoes_a_saved_model_from_its_data_alone(tmp_path, name):
    x, y = simulated(0)
    table = x.assign(y=y, w=[1, 2] * 20, site=list("abcde") * 8)
    table.to_csv(tmp_path / "same.csv", sep=";", decimal=",")
    table.assign(x0=x.x0.shift(fill_value=0)).to_csv(tmp_path / "other.csv")
    fit = ANALYSES[name](table)
    fit.save(tmp_path / "bare.cxm")
    fit.save(tmp_path / "full.cxm", with_data=True)

    def check(model, data):
        path, table = tmp_path / model, data and tmp_path / data
        return saved_models.check(path, table, None, None, 5, 1, None, False).ok

    assert check("bare.cxm", "same.csv")
    assert check("full.cxm", None)
    for data, message in [(None, "--data"), ("other.csv", "hash differs")]:
        with pytest.raises(cx.InputError, match=message):
            check("bare.cxm", data)
    saved = cx.load(tmp_path / "full.cxm")
    replace(saved, results=saved.results.replace(saved.results.iloc[0, -1], 0.123)).save(
        tmp_path / "altered.cxm", with_data=True
    )
    assert not check("altered.cxm", None)


def test_damaged_foreign_and_newer_files_are_refused(tmp_path):
    sample = next(SAMPLES.glob("*.cxm")).read_bytes()
    (tmp_path / "cut").write_bytes(sample[: len(sample) // 2])
    with zipfile.ZipFile(tmp_path / "newer", "w") as archive:
        archive.writestr("manifest.json", '{"format": "circumflex model", "version": 99}')
    for name, message in [
        ("cut", "damaged"),
        ("newer", "needs a newer circumflex"),
        ("absent", "Cannot read"),
    ]:
        with pytest.raises(cx.InputError, match=message):
            cx.load(tmp_path / name)
