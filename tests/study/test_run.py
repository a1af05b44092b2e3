"""init, run and check, as a user meets them."""

import json
import os
import shutil
import subprocess

import pytest

import circumflex as cx
from circumflex.study.file import read_study_file
from rbridge import environment
from tests.support import circumflex, simulated

HOSTILE = "=1+1<script>$x_$"
SMALL = """
learners = ["EN", "kNN"]
candidates = 3
rfe_runs = 2
rfe_trees = 20
rfe_folds = 2
n_boot = 200
permutations = 2
subgroup = "site"
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("a study")
    (x, y) = simulated(0, n_rows=14, n_columns=3, effect=2)
    x = x.rename(columns={"x0": HOSTILE}).assign(site=["n", "s"] * 7, ID=range(14), y=y)
    x.to_csv(folder / "data.csv", index=False)
    starter = circumflex("init", folder / "data.csv", "--outcome", "y", "--event", "1")
    (folder / "study.toml").write_text(starter.stdout + SMALL)
    done = circumflex("run", folder / "study.toml", "--out", folder / "out")
    assert done.returncode == 0, done.stderr
    return folder


def test_init_leaves_out_identifiers_and_its_comments_are_valid_settings(folder, tmp_path):
    text = (folder / "study.toml").read_text().removesuffix(SMALL)
    lines = [line.removeprefix("# ") if " = " in line else line for line in text.splitlines()]
    (tmp_path / "all.toml").write_text("\n".join(lines))
    assert read_study_file(tmp_path / "all.toml").settings.exclude == ("ID",)


def test_a_run_writes_everything_and_names_stay_text(folder):
    out = folder / "out"
    expected = {
        "results.json",
        "report.html",
        "model.cxm",
        "analysis.R",
        "helpers.R",
        "figure1.svg",
        "figure2.png",
    }
    assert expected | {f"table{number}.csv" for number in range(1, 5)} <= {
        path.name for path in out.iterdir()
    }
    report = (out / "report.html").read_text()
    assert report.index("Nested AUC") < report.index("As published")
    assert "seed 42" in report
    assert not any(text in report for text in ("<script", 'src="http', "href="))
    assert f"\n'{HOSTILE}," in (out / "table1.csv").read_text()
    assert HOSTILE not in (out / "analysis.R").read_text()
    assert len(cx.load(out / "model.cxm").predict(cx.read_table(folder / "data.csv"))) == 14


def test_no_rows_are_copied_for_r(folder):
    first_value = cx.read_table(folder / "data.csv")[HOSTILE].to_numpy(">f8")[:1].tobytes()
    assert first_value not in (folder / "out" / "data.rds").read_bytes()


@pytest.mark.live_r
def test_analysis_r_reads_the_original_file_under_plain_rscript(folder):
    command = [environment.prefix() / "bin" / "Rscript", folder / "out" / "analysis.R"]
    output = subprocess.check_output(
        command, text=True, env={"PATH": os.defpath}, stderr=subprocess.DEVNULL
    )
    stored = json.loads((folder / "out" / "results.json").read_text())["results"]
    printed = output.split("== models: EN: fit: auc\n[1] ")[1].split()[0]
    assert f"{next(row['auc'] for row in stored['table2'] if row['model'] == 'EN'):.12g}" == printed


@pytest.mark.live_r
@pytest.mark.parametrize("altered", [None, "as_published", "nested"])
def test_check_agrees_unless_the_stored_results_were_altered(folder, tmp_path, altered):
    copy = shutil.copytree(folder / "out", tmp_path / "copy")
    stored = json.loads((copy / "results.json").read_text())
    if altered:
        stored["results"][altered]["auc"] -= 0.01
    (copy / "results.json").write_text(json.dumps(stored))
    done = circumflex("check", copy, "--max-fits", 10)
    assert done.returncode == bool(altered), done.stdout + done.stderr
    assert ("first at the stage 'stored results'" if altered else "R agrees") in done.stdout


def test_check_refuses_other_data(folder):
    done = circumflex("check", folder / "out", "--data", folder / "study.toml")
    assert (done.returncode, "hash differs" in done.stderr) == (2, True)


def test_other_results_are_not_overwritten(folder):
    (folder / "other.toml").write_text(
        (folder / "study.toml").read_text().replace("seed = 42", "seed = 1")
    )
    before = (folder / "out" / "results.json").read_text()
    done = circumflex("run", folder / "other.toml", "--out", folder / "out")
    assert (done.returncode, "--overwrite" in done.stderr) == (2, True)
    assert (folder / "out" / "results.json").read_text() == before


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("candidate = 5", "Did you mean 'candidates'"),
        ('n_boot = "many"', "n_boot: Input should be a valid integer"),
        ("rfe_runs = 0", "rfe_runs must be a whole number from 1"),
        ("seed = ", "not a TOML file"),
    ],
)
def test_a_bad_study_file_is_refused_with_its_cause(tmp_path, line, message):
    (tmp_path / "study.toml").write_text(f'data = "data.csv"\noutcome = "y"\n{line}\n')
    with pytest.raises(cx.InputError, match=message):
        read_study_file(tmp_path / "study.toml")
