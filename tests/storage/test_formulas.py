"""Formulas in saved models. The release with format 2 wrote the samples and their predictions."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import circumflex as cx
from circumflex.assessment.rerun import training_data
from circumflex.data.dataset import read_dataset

SAMPLES = Path(__file__).with_name("formula_samples")
TABLE = pd.read_csv(SAMPLES / "simulated.csv")
BEFORE = json.loads((SAMPLES / "predictions.json").read_text())


@pytest.mark.parametrize("name", BEFORE)
def test_an_old_model_keeps_its_own_coding(tmp_path, name):
    saved = cx.load(SAMPLES / f"v2-{name}.cxm")
    saved.save(tmp_path / "again.cxm")
    rows = TABLE.assign(score=TABLE["id"] % 25)
    for model in (saved, cx.load(tmp_path / "again.cxm")):
        # numpy's logarithms and BLAS depend on the processor in their last bits.
        np.testing.assert_allclose(model.predict(rows), BEFORE[name], rtol=1e-13)
    assert (training_data(saved, None).given is None) == (name == "functions")


def test_an_old_model_keeps_numpys_logarithms():
    schema = cx.load(SAMPLES / "v2-functions.cxm").model.schema
    rows = TABLE.sample(2000, replace=True, random_state=0).assign(**{"p-tau": range(1, 2001)})
    read, _ = schema.read(rows, ["log10(p-tau)"])
    np.testing.assert_array_equal(read.values[0], np.log10(np.arange(1.0, 2001)))


@pytest.mark.parametrize("table", [None, TABLE.iloc[:, ::-1].assign(more=1)])
@pytest.mark.parametrize(
    "formula",
    [None, "y ~ . - id - 1", "log(y) ~ on:log10(a) + factor(code) + I(on) + factor(g)", "f ~ a/g"],
)
def test_a_saved_model_gives_back_the_users_table(tmp_path, formula, table):
    frame = TABLE.astype({"g": pd.CategoricalDtype(["r", "l"])})
    call = (formula, frame) if formula else (frame[["a", "on", "g"]], frame.y)
    fit = cx.train(*call, "knn", tune_grid={"k": 3}, control=cx.TrainControl("none"), seed=1)
    fit.save(tmp_path / "fit.cxm", with_data=table is None)
    saved = cx.load(tmp_path / "fit.cxm")
    pd.testing.assert_series_equal(saved.predict(frame), fit.predict(frame))
    given = training_data(saved, table).given
    again = read_dataset(*((formula, given.frame) if formula else (given.frame, given.outcome)))
    assert given.formula == formula
    assert again.predictors.names == fit.data.predictors.names
    np.testing.assert_array_equal(again.predictors.values, fit.data.predictors.values)
    np.testing.assert_array_equal(again.outcome.codes, fit.data.outcome.codes)
    assert not np.isin(TABLE["id"], given.frame.get("id", [])).any()
