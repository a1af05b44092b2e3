"""The worker process, and the script outside it."""

import contextlib
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

import circumflex as cx
import rbridge
from rbridge import environment, session
from rbridge.script import Script
from tests.support import assert_close, assert_r_agrees, simulated
from validation.plain_r import in_r

pytestmark = pytest.mark.live_r


def printed_numbers(output, heading):
    section = output.split(f"== {heading}\n")[1].split("\n== ")[0]
    return [float(number) for number in re.findall(r"\d+\.\d+", section)]


def test_the_script_gives_the_same_numbers_under_plain_rscript(tmp_path):
    x, y = simulated(0, n_rows=14)
    fit = cx.train(x, y, "svmRadial", control=cx.TrainControl("lpocv", search="random"), seed=1)
    interval = fit.pairs.ci("bca", seed=2)
    path = rbridge.to_script(interval, tmp_path / "with space")
    rscript = environment.prefix() / "bin" / "Rscript"
    output = subprocess.check_output(
        [rscript, path], text=True, cwd=tmp_path, env={"PATH": os.defpath}
    )
    assert_close(printed_numbers(output, "fit: chosen"), list(fit.best_tune.values()))
    assert_close(printed_numbers(output, "fit: auc"), [fit.pairs.auc], "interval")
    assert_close(
        printed_numbers(output, "interval: limits"), [interval.lower, interval.upper], "interval"
    )
    with pytest.raises(cx.InputError, match="overwrite=True"):
        rbridge.to_script(fit, path.parent)


def test_checks_work_from_several_threads():
    x, y = simulated(0)
    with ThreadPoolExecutor(3) as pool:
        reports = list(pool.map(rbridge.check, [cx.roc(y, x[name]) for name in x]))
    assert [report.ok for report in reports] == [True] * 4


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("stop('on purpose')", "R stopped: on purpose"),
        ("tools::pskill(Sys.getpid(), tools::SIGKILL)", "ended unexpectedly"),
        ("repeat {}", "did not answer within 3 s"),
        ("library(noSuchPackage)", "noSuchPackage.*circumflex r install"),
    ],
)
def test_trouble_in_r_is_an_error_here_and_the_next_check_works(code, message):
    worker = int(in_r("Sys.getpid()")[0])
    with pytest.raises(rbridge.RError, match=message):
        session.run(Script(steps={"trouble": code}), timeout=3)
    assert_r_agrees(cx.roc([0, 1, 0, 1], [1, 2, 3, 4]))
    if in_r("Sys.getpid()")[0] != worker:
        with pytest.raises(ProcessLookupError):
            os.kill(worker, 0)


def test_the_managed_r_ignores_the_users_r_settings(tmp_path):
    (tmp_path / "profile").write_text("stop('the start-up file ran')")
    hostile = {
        "R_HOME": "/nowhere",
        "R_LIBS": str(tmp_path),
        "R_PROFILE_USER": str(tmp_path / "profile"),
    }
    command = [sys.executable, "-m", "circumflex", "r", "status"]
    output = subprocess.check_output(command, text=True, env=os.environ | hostile | {"LC_ALL": "C"})
    for name, version in {"R": environment.R_VERSION, **environment.PACKAGES}.items():
        assert re.search(rf"^{name} +{version}$", output, re.MULTILINE)


def test_an_interrupted_install_does_not_count_and_is_redone(tmp_path, monkeypatch):
    async def interrupted(extras, progress):
        (environment.prefix() / "half").mkdir(parents=True)
        raise ConnectionError("network lost")

    async def whole(extras, progress):
        (environment.prefix() / "conda-meta").mkdir(parents=True)
        for name, version in environment.PINS.items():
            (environment.prefix() / "conda-meta" / f"{name}-{version}-0.json").touch()

    monkeypatch.setattr(environment, "prefix", lambda: tmp_path / "r")
    monkeypatch.setattr(environment, "_download", interrupted)
    with pytest.raises(rbridge.RUnavailableError, match="network lost"):
        rbridge.install()
    assert not environment.is_installed()
    monkeypatch.setattr(environment, "_download", whole)
    assert rbridge.install() == rbridge.install() == tmp_path / "r"
    assert environment.is_installed()


def test_a_broken_r_home_is_named_with_the_command_that_mends_it(monkeypatch):
    launch = environment.find_r()
    broken = environment.Launch(
        "your own R", launch.command[:1], launch.variables | {"R_HOME": "/nowhere"}
    )
    monkeypatch.setattr(environment, "find_r", lambda: broken)
    with pytest.raises(
        rbridge.RUnavailableError, match=r"R_HOME is /nowhere.*circumflex r install"
    ):
        rbridge.status()


def test_rs_launcher_is_mended_for_a_folder_with_spaces(tmp_path, monkeypatch):
    real, spaced = environment.prefix(), tmp_path / "my home"
    (spaced / "bin").mkdir(parents=True)
    (spaced / "lib" / "R").mkdir(parents=True)
    text = re.sub(r"(?m)^(R_\w+_DIR)=\"(.*)\"$", r"\1=\2", (real / "bin" / "R").read_text())
    (spaced / "bin" / "R").write_text(text.replace(str(real), str(spaced)))
    monkeypatch.setattr(environment, "prefix", lambda: spaced)
    environment._allow_spaces()
    home = subprocess.check_output(["bash", spaced / "bin" / "R", "RHOME"], text=True)
    assert home == f"{spaced}/lib/R\n"


def test_what_a_hung_r_started_is_ended_with_it(tmp_path):
    in_r("1")
    with pytest.raises(rbridge.RError, match="did not answer"):
        session.run(
            Script(steps={"hang": f"system('echo $$ > {tmp_path}/pid; exec sleep 60')"}), timeout=1
        )
    with contextlib.suppress(psutil.NoSuchProcess):
        child = psutil.Process(int((tmp_path / "pid").read_text()))
        assert child.status() == psutil.STATUS_ZOMBIE or child.wait(2) is None
