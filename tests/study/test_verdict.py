"""R's verdict, put into a finished folder of this format and of the last."""

import json
import shutil

import pytest

import circumflex as cx
from circumflex.study import results
from circumflex.study.run import read_data, run_file, stored_study
from circumflex.study.verdict import record_verdict
from tests.study.test_resume import PEREIRA, SAMPLE, finish, no_figures, study  # noqa: F401


def verdict(words, *patch_notes):
    stage = {"stage": "metrics", "n_compared": 1200, "largest_difference": "0", "ok": True}
    return {
        "verdict": words,
        "patch_notes": list(patch_notes),
        "coverage": [],
        "notes": [],
        "versions": {"R": "4.5"},
        "stages": [stage],
    }


@pytest.fixture(params=["version 1", "today"])
def folder(request, tmp_path):
    if request.param == "version 1":
        return shutil.copytree(SAMPLE / "reported", tmp_path / "out")
    finish(study(tmp_path, PEREIRA + 'title = "<h2>Check in R</h2>\\n"'), tmp_path / "out")
    return tmp_path / "out"


def test_a_verdict_replaces_the_last_and_nothing_else(folder):
    before, page = results.read_results(folder), (folder / "report.html").read_text("utf-8")
    record_verdict(folder, verdict("R disagrees"))
    last = verdict("R agrees once corrected", "Stock <caret> gives 0.8.")
    record_verdict(folder, last)
    assert json.loads((folder / "results.json").read_text("utf-8")) == before | {"r_check": last}
    after = (folder / "report.html").read_text("utf-8")
    assert after.count("R agrees") == after.count("R agrees once corrected") == 2
    assert "Stock &lt;caret&gt; gives 0.8." in after
    assert not any(text in after for text in ("R disagrees", "has not checked"))

    def rest(html):
        lines = html.rpartition("<h2>Check in R")[0].splitlines()
        return "".join(line for line in lines if "the last section says" not in line)

    assert rest(after) == rest(page)


def test_an_edited_report_is_left_as_it_is(tmp_path):
    folder = shutil.copytree(SAMPLE / "reported", tmp_path / "out")
    (folder / "report.html").write_text("mine")
    with pytest.raises(cx.InputError, match="edited"):
        record_verdict(folder, verdict("R agrees"))
    assert (folder / "report.html").read_text() == "mine"


@pytest.mark.parametrize("name", ["finished", "reported"])
def test_upgraded_results_have_every_finding_of_a_rerun(name):
    file, stored = stored_study(SAMPLE / name, SAMPLE / "data.csv")
    found = results.plain(file.protocol.findings(run_file(file, read_data(file), 1)))
    rerun = results.completed(found, stored)
    assert dict(results.leaves(rerun)) == pytest.approx(dict(results.leaves(stored)))


def test_a_verdict_of_version_1_does_not_say_whether_stock_r_agreed(tmp_path):
    content = json.loads((SAMPLE / "reported" / "results.json").read_text("utf-8"))
    content["r_check"] = {"ok": True, "verdict": "R agrees"}
    (tmp_path / "results.json").write_text(json.dumps(content))
    upgraded = results.read_results(tmp_path)
    assert (upgraded["version"], upgraded["computed_in_version"]) == (2, 1)
    assert (upgraded["r_check"]["ok"], upgraded["r_check"]["stock_agrees"]) == (True, None)
