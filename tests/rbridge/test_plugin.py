import json
import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

import circumflex as cx
import rbridge

USERS_TEST = """
import pytest
import circumflex as cx
from rbridge import assert_matches_r

@pytest.mark.parametrize("method", ["lda", "glm"])
def test_model(method):
    data = cx.ad_data().head(60)
    control = cx.TrainControl("cv", 3)
    fit = cx.train("Class ~ tau + age", data, method, control=control, seed=1)
    assert_matches_r(fit)
    assert_matches_r(cx.roc(data.Class, data.tau, event="Impaired").ci("bca", n_boot=200, seed=1))
"""
SAMPLES = Path(__file__).with_name("samples")


@pytest.mark.live_r
def test_recording_and_then_testing_without_r(tmp_path):
    def run(*options, **variables):
        command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", *options]
        return subprocess.run(
            command, cwd=tmp_path, capture_output=True, text=True, env=os.environ | variables
        ).stdout

    (tmp_path / "test_study.py").write_text(USERS_TEST)
    no_r = {"CIRCUMFLEX_R": "own"}
    assert "is not recorded" in run(**no_r)
    assert "2 passed" in run("--r-live")
    assert not (tmp_path / "r_answers").exists()
    assert "2 passed" in run("--r-record")
    assert len(list((tmp_path / "r_answers" / "test_study").iterdir())) == 4
    assert "2 passed" in run(**no_r)
    assert "it is from R 4.5.3, not 4.2.2" in run("-o", "r_versions=R=4.2.2", **no_r)


def sample_fit(ad, n_rows=60, seed=1):
    return cx.train(
        "Class ~ tau + age",
        ad.head(n_rows),
        "knn",
        metric="ROC",
        control=cx.TrainControl("cv", 3),
        seed=seed,
    )


def test_a_stored_record_of_version_1_still_serves(ad):
    assert rbridge.assert_matches_r(sample_fit(ad), record=SAMPLES / "v1-knn.json").complete


def test_a_stale_record_or_a_wrong_result_fails(ad, tmp_path):
    record, fit = SAMPLES / "v1-knn.json", sample_fit(ad)
    older = tmp_path / "older.json"
    older.write_text(record.read_text().replace("7.0-1", "6.0-93"))
    for result, path, words in [
        (sample_fit(ad, n_rows=61), record, "stale: the data changed"),
        (sample_fit(ad, seed=2), record, "stale: the call changed"),
        (fit, older, "from caret 6.0-93, not 7.0-1"),
        (replace(fit, results=fit.results.assign(ROC=0.9)), record, "R disagrees"),
    ]:
        with pytest.raises(AssertionError, match=words):
            rbridge.assert_matches_r(result, record=path)
    older.write_text(json.dumps(json.loads(record.read_text()) | {"version": 99}))
    with pytest.raises(cx.InputError, match="newer circumflex"):
        rbridge.assert_matches_r(fit, record=older)
