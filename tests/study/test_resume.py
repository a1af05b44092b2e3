"""Runs that are cut off, and the folders that they leave."""

import errno
import json
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest

import circumflex as cx
from circumflex.cli import studies
from circumflex.report import page
from circumflex.running import checkpoints
from circumflex.running.progress import Progress
from circumflex.storage import files
from circumflex.study import results, run
from circumflex.study.file import read_study_file
from circumflex.study.folder import claimed
from circumflex.training.learner import Learner
from tests.support import simulated
from validation.hardship import command, contents, heed_ctrl_c

SAMPLE = Path(__file__).with_name("samples") / "v1"
GRASSI = """
learners = ["kNN", "LR"]
selections = ["all", "RFE"]
candidates = 3
rfe_runs = 2
rfe_trees = 10
rfe_folds = 2
n_boot = 50
outer_folds = 2
permutations = 2
"""
PEREIRA = 'protocol = "pereira"\nrepeats = 2\nfolds = 2\nouter_folds = 2\nclassifiers = ["glm"]\n'


@pytest.fixture(autouse=True)
def no_figures(monkeypatch):
    """Drawing would be most of each run."""
    monkeypatch.setattr(page, "as_bytes", lambda figure, kind: b"")


def study(folder, settings=GRASSI, seed="seed = 1", data=0):
    x, y = simulated(data, n_rows=20, n_columns=3)
    x.round(3).assign(y=y).to_csv(folder / "data.csv", index=False)
    (folder / "study.toml").write_text(f'data = "data.csv"\noutcome = "y"\n{seed}\n{settings}')
    return read_study_file(folder / "study.toml")


def finish(file, out, **options):
    usual = {"check": False, "max_fits": 0, "jobs": 2, "overwrite": False, "copy_data": False}
    studies.run(file, out, **usual | options)
    return contents(out)


def interrupt(file, out, at=0.5):
    def advance(self, *step):
        usual(self, *step)
        if self._done >= at:
            raise KeyboardInterrupt

    with pytest.MonkeyPatch.context() as patch:
        usual = Progress.advance
        patch.setattr(Progress, "advance", advance)
        patch.setattr(checkpoints, "SECONDS_BETWEEN_WRITES", 0.01)
        with pytest.raises(KeyboardInterrupt):
            finish(file, out)


def count_blocks(monkeypatch):
    calls, usual = [], Learner.score
    monkeypatch.setattr(Learner, "score", lambda *given: calls.append(1) or usual(*given))
    return calls


@pytest.mark.parametrize("settings", [GRASSI, PEREIRA], ids=["grassi", "pereira"])
def test_a_study_cut_off_again_and_again_redoes_little(tmp_path, monkeypatch, settings):
    file, calls = study(tmp_path, settings), count_blocks(monkeypatch)
    expected, in_all = finish(file, tmp_path / "whole"), len(calls)
    for at in (0.1, 0.5, 0.9):
        interrupt(file, tmp_path / "out", at)
    calls.clear()
    assert finish(file, tmp_path / "out") == expected
    assert len(calls) < in_all / 3
    assert not (tmp_path / "out" / ".checkpoint").exists()


def test_damaged_checkpoints_are_redone(tmp_path):
    file = study(tmp_path)
    interrupt(file, tmp_path / "out", 0.9)
    parts = sorted((tmp_path / "out").rglob("*.zip"))
    for number, path in enumerate(parts):
        content, half = path.read_bytes(), path.stat().st_size // 2
        spoilt = [content[:half], b"", content[:half] + bytes(8) + content[half + 8 :], content]
        path.write_bytes(spoilt[number % 4])
    assert len(parts) > 4
    assert finish(file, tmp_path / "out") == finish(file, tmp_path / "whole")


@pytest.mark.parametrize("change", [{"data": 1}, {"settings": GRASSI.replace("= 10", "= 11")}])
def test_changed_data_or_settings_reuse_nothing(tmp_path, change, capsys):
    interrupt(study(tmp_path), tmp_path / "out", 0.9)
    file = study(tmp_path, **change)
    assert finish(file, tmp_path / "out") == finish(file, tmp_path / "whole")
    assert "Resuming" not in capsys.readouterr().err


def test_a_study_without_a_seed_resumes_with_the_one_it_drew(tmp_path, capsys):
    file = study(tmp_path, seed="")
    interrupt(file, tmp_path / "out")
    drawn = json.loads(next((tmp_path / "out").rglob("study.json")).read_text())["seed"]
    with pytest.raises(cx.InputError, match="n_jobs"):
        finish(file, tmp_path / "out", jobs=0)
    assert json.loads(finish(file, tmp_path / "out")["results.json"])["study"]["seed"] == drawn
    assert "Resuming" in capsys.readouterr().err


@pytest.mark.parametrize("name", [".zip", "results.json"])
def test_a_full_disk_loses_no_earlier_results(tmp_path, name):
    def full(path):
        if path.name.endswith(name):
            raise OSError(errno.ENOSPC, "No space left on device")

    before, file = finish(study(tmp_path, seed="seed = 2"), tmp_path / "out"), study(tmp_path)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(files, "flush", full)
        with pytest.raises(OSError, match=r"No space left.*Free some space"):
            finish(file, tmp_path / "out", overwrite=True)
    assert contents(tmp_path / "out") == before
    assert finish(file, tmp_path / "out", overwrite=True) == finish(file, tmp_path / "whole")


def test_a_folder_of_other_files_is_left_as_it_is(tmp_path):
    with pytest.raises(cx.InputError, match="--overwrite"):
        finish(study(tmp_path), tmp_path)
    assert {path.name for path in tmp_path.iterdir()} == {"data.csv", "study.toml"}


def test_a_second_run_is_refused_and_ctrl_c_ends_the_first(tmp_path):
    file, out = study(tmp_path, "rfe_trees = 1000000\n"), tmp_path / "out"
    with subprocess.Popen(
        command("run", tmp_path / "study.toml", "--out", out), preexec_fn=heed_ctrl_c
    ) as first:
        try:
            while first.poll() is None and not any(out.rglob("study.json")):
                time.sleep(0.05)
            with pytest.raises(cx.InputError, match="Another run"):
                finish(file, out, overwrite=True)
            time.sleep(1)
            first.send_signal(signal.SIGINT)
            assert first.wait(timeout=10) == 130
        finally:
            first.kill()
    with claimed(out, file, "", overwrite=False) as claim:
        assert claim.folder == out


@pytest.mark.parametrize("protocol", ["grassi", "pereira"])
def test_a_checkpoint_of_format_version_1_resumes_to_todays_results(
    tmp_path, monkeypatch, protocol
):
    folder = shutil.copytree(SAMPLE, tmp_path / "sample")
    file = read_study_file(folder / f"{protocol}.toml")
    calls = count_blocks(monkeypatch)
    expected, in_all = finish(file, folder / "whole"), len(calls)
    calls.clear()
    resumed = finish(file, folder / protocol)
    assert len(calls) < in_all
    stored, fresh = (
        dict(results.leaves(json.loads(each["results.json"]))) for each in (resumed, expected)
    )
    assert stored == pytest.approx(fresh)
    assert resumed["report.html"] == expected["report.html"]


def test_results_of_format_version_1_open(tmp_path):
    file, stored = run.stored_study(SAMPLE / "finished", SAMPLE / "data.csv")
    assert (file.heading.seed, file.settings.rfe_trees, stored["subjects"]) == (1, 10, 20)
    assert (stored["recalibration"], stored["table3"][0]["pairs"]) == (None, None)
