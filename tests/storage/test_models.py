import json
import zipfile
from pathlib import Path

import pandas as pd
import pytest

import circumflex as cx
from circumflex.models.registry import methods_for
from tests.support import assert_close, simulated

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
def test_models_of_each_format_version_still_give_rs_probabilities(ad, path):
    """The samples predict the first three subjects of ad_data; expected.json holds R's answers."""
    expected = json.loads((SAMPLES / "expected.json").read_text())[path.stem]
    assert_close(cx.load(path).predict_proba(ad[:3])["Impaired"], expected)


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
