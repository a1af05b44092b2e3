import json
import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import circumflex as cx
from circumflex.cli import app
from tests.support import simulated


def train(path, options):
    return CliRunner().invoke(app.app, ["train", str(path), *options.split()])


@pytest.mark.parametrize("codes", [["1", "2", "10"], ["01", "02", "10"]])
def test_categorical_codes_are_levels_in_the_order_of_their_numbers(tmp_path, codes):
    x, y = simulated(0)
    site = np.resize(codes[::-1], len(x))
    x.assign(site=site, y=y).to_csv(tmp_path / "data.csv", index=False)
    options = f"--outcome y --method glm --resampling cv --seed 1 --save {tmp_path / 'm.cxm'}"
    done = train(tmp_path / "data.csv", f"{options} --categorical site --json")
    terms = cx.load(tmp_path / "m.cxm").coefficients.index.tolist()
    assert terms[-2:] == [f"site{code}" for code in codes[1:]]
    x["site"] = pd.Categorical(site, codes)
    fit = cx.train(x, y, "glm", control=cx.TrainControl("cv"), seed=1)
    assert json.loads(done.stdout)["results"][0]["Accuracy"] == fit.results["Accuracy"][0]


def test_independent_lets_matched_sets_through(tmp_path):
    x, y = simulated(0)
    x.assign(case_id=np.arange(len(x)) // 2, y=y).to_csv(tmp_path / "data.csv", index=False)
    options = "--outcome y --method glm --resampling cv --exclude case_id"
    assert "--independent" in str(train(tmp_path / "data.csv", options).exception)
    assert train(tmp_path / "data.csv", f"{options} --independent case_id").exit_code == 0


def test_an_unforeseen_error_is_one_line_and_no_disagreement():
    program = "from circumflex.cli import app; app.app = lambda: [][0]; app.main()"
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert "IndexError" in done.stderr


def test_a_closed_pipe_is_no_disagreement(tmp_path):
    x, y = simulated(0)
    x.assign(y=y).to_csv(tmp_path / "data.csv", index=False)
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "circumflex", "init", tmp_path / "data.csv", "--outcome", "y"]
    done = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE, text=True)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, "")
