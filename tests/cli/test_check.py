"""`check` of what release 0.2.0 stored, and of a model's training file. All data are simulated.

The sample folders keep their results.json and their tables.
"""

import json
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import circumflex as cx
from circumflex.cli.app import app
from tests.rbridge.answers import remembering_r  # noqa: F401

pytestmark = [pytest.mark.live_r, pytest.mark.usefixtures("remembering_r")]

SAMPLES = Path(__file__).with_name("samples")
CHANGED = "Changed since the version"


def check(*arguments):
    done = CliRunner().invoke(
        app, ["check", *map(str, arguments), "--max-fits", "0"], catch_exceptions=False
    )
    return done.exit_code, " ".join(done.output.split())


def check_folder(folder):
    data = json.loads((folder / "results.json").read_text("utf-8"))["study"]["data"]
    return check(folder, "--data", SAMPLES / "studies" / data)


def alter(folder, *place):
    content = json.loads((folder / "results.json").read_text("utf-8"))
    holder = content["results"]
    holder = holder.get("windows", {"2": holder})["2"]
    for key in place[:-1]:
        holder = holder[key]
    holder[place[-1]] += 1e-6
    (folder / "results.json").write_text(json.dumps(content), "utf-8")


@pytest.mark.parametrize(
    ("name", "fix", "table"),
    [
        ("grassi", None, ("table2", 1, "auc")),
        ("grassi-max-pairs", "even sample", ("table2", 1, "auc")),
        ("pereira", None, ("sizes", -1, "auc")),
        ("pereira-stable", None, ("exclusions", -1, "subjects")),
        ("pereira-onset", "onset", ("sizes", 0, "auc")),
        ("pereira-other-baseline", "another diagnosis", ("table2", 0, "event_mean")),
    ],
)
def test_an_old_folder_passes_with_its_changes_named_unless_altered(name, fix, table, tmp_path):
    folder = shutil.copytree(SAMPLES / "studies" / name, tmp_path / "sound")
    status, shown = check_folder(folder)
    assert (status, CHANGED in shown) == (0, fix is not None), shown
    assert fix is None or fix in shown.partition(CHANGED)[2]
    verdict = json.loads((folder / "results.json").read_text("utf-8"))["r_check"]["verdict"]
    assert (verdict.startswith("R agrees"), "changed since" in verdict) == (True, fix is not None)
    for place in (("as_published", "auc"), ("nested", "auc"), table):
        altered = shutil.copytree(folder, tmp_path / place[0])
        alter(altered, *place)
        status, shown = check_folder(altered)
        assert (status, "stage 'stored results'" in shown, place[0] in shown) == (1, True, True)


def test_check_renews_the_verdict_in_the_report_or_says_why_not(tmp_path):
    old = Path(__file__).parents[1] / "study" / "samples" / "v1"
    folder = shutil.copytree(old / "reported", tmp_path / "out")
    assert check(folder, "--data", old / "data.csv")[0] == 0
    page = (folder / "report.html").read_text("utf-8")
    assert ("R agrees" in page, "has not checked" in page) == (True, False)
    (folder / "report.html").write_text("mine")
    status, shown = check(folder, "--data", old / "data.csv")
    assert (status, "was left as it was" in shown) == (0, True)


def altered_model(path, copy):
    with zipfile.ZipFile(path) as old, zipfile.ZipFile(copy, "w") as new:
        manifest = json.loads(old.read("manifest.json"))
        list(manifest["results"].values())[-1][0] += 1e-6
        new.writestr("manifest.json", json.dumps(manifest))
        for name in set(old.namelist()) - {"manifest.json"}:
            new.writestr(name, old.read(name))
    return copy


@pytest.mark.parametrize(
    ("name", "fix"),
    [
        ("unmoved", None),
        ("precision-recall", "precision-recall"),
        ("rsquared", "Rsquared"),
        ("logical-slopes", "logical"),
        ("logical-scaled", "logical"),
        ("term-order", "terms"),
        ("sampled-pairs", "even sample"),
        ("rpart-grid", "rpart"),
    ],
)
def test_an_old_model_passes_with_its_changes_named_unless_altered(name, fix, tmp_path):
    path, data = SAMPLES / "models" / f"v2-{name}.cxm", SAMPLES / "models" / "simulated.csv"
    status, shown = check(path, "--data", data)
    assert (status, CHANGED in shown) == (0, fix is not None), shown
    assert fix is None or fix in shown.partition(CHANGED)[2]
    status, shown = check(altered_model(path, tmp_path / "altered.cxm"), "--data", data)
    assert (status, "stage 'stored results'" in shown) == (1, True)


def test_an_old_model_of_logarithms_is_checked_from_the_data_that_it_kept():
    status, shown = check(SAMPLES / "models" / "v2-log10-with-data.cxm")
    assert (status, "the model matrix" in shown) == (0, True), shown


def test_an_old_model_of_logarithms_is_checked_from_its_file():
    path, data = SAMPLES / "models" / "v2-log10.cxm", SAMPLES / "models" / "simulated.csv"
    with np.load(SAMPLES / "models" / "v2-log10-with-data.cxm") as arrays:
        saved_logarithms = arrays["5"][0]  # Array 5 is the model matrix, by column.
    if not np.array_equal(np.log10(pd.read_csv(data)["a"]), saved_logarithms):
        pytest.skip("numpy's log10 on this processor rounds otherwise than where it was saved.")
    status, shown = check(path, "--data", data)
    assert status == 0, shown


@pytest.mark.parametrize("formula", [None, "kind ~ dose + site + on + factor(arm)"])
def test_the_training_file_is_read_with_the_models_own_types(formula, tmp_path):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "dose": rng.integers(1000, 9999, 36) / 1000,
            "site": pd.Categorical(np.resize(["01", "1", "NA"], 36)),
            "on": rng.random(36) < 0.5,
            "arm": rng.choice([2, 10], 36),
            "weight": rng.integers(1, 3, 36),
            "family": np.repeat([f"{number:03}" for number in range(18)], 2),
            "kind": rng.choice(["007", "08"], 36),
        }
    )
    data = (formula, table) if formula else (table.drop(columns="kind"), table.kind)
    options = {"weights": "weight", "groups": "family", "control": cx.TrainControl("cv", 3)}
    cx.train(*data, "glm", seed=1, **options).save(tmp_path / "model.cxm")
    table.to_csv(tmp_path / "data.csv", sep="\t", decimal=",", float_format="%.3f", index=False)
    status, shown = check(tmp_path / "model.cxm", "--data", tmp_path / "data.csv", "--decimal", ",")
    assert status == 0, shown
