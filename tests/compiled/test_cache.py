"""The kernel cache, on a copy of the package so that its sources can be changed."""

import os
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import numba
import pytest

import circumflex
from circumflex.compiled.jit import kernel
from circumflex.compiled.listener import NOTICE

PROBE = """
from circumflex.compiled.jit import kernel
from circumflex.models.contract import Failure

@kernel
def code():
    return Failure.ONE_CLASS.value
"""


@pytest.fixture
def package(tmp_path):
    copy = shutil.copytree(Path(circumflex.__file__).parent, tmp_path / "circumflex")
    (copy / "probe.py").write_text(PROBE)
    return copy


def run_probe(package, **variables):
    """What the kernel returns, and whether it had to be compiled."""
    variables |= {"PYTHONPATH": str(package.parent), "NUMBA_CACHE_DIR": str(package.parent)}
    done = subprocess.run(
        [sys.executable, "-c", "from circumflex.probe import code; print(code())"],
        capture_output=True,
        text=True,
        env=os.environ | variables,
    )
    assert done.returncode == 0, done.stderr
    return int(done.stdout), NOTICE in done.stderr


def test_a_truncated_file_is_compiled_again_and_mended(package):
    assert run_probe(package) == (1, True)
    for file in (package.parent / "kernels").rglob("*probe.code*"):
        file.write_bytes(file.read_bytes()[:100])
    assert run_probe(package) == (1, True)
    assert run_probe(package) == (1, False)


def test_a_changed_constant_or_processor_is_never_served_old_code(package):
    assert run_probe(package) == (1, True)
    for file in (package / "models").glob("*.py"):
        file.write_text(file.read_text().replace("ONE_CLASS = 1\n", "ONE_CLASS = 99\n"))
    assert run_probe(package) == (99, True)
    assert run_probe(package, NUMBA_CPU_NAME="generic") == (99, True)


def test_declaring_a_kernel_leaves_numbas_settings_alone_for_other_threads():
    usual, seen, is_done = numba.config.CACHE_DIR, set(), threading.Event()

    def watch():
        while not is_done.is_set():
            seen.add(numba.config.CACHE_DIR)

    watcher = threading.Thread(target=watch)
    watcher.start()
    for _ in range(50):
        kernel(lambda: 1)
    is_done.set()
    watcher.join()
    assert seen == {usual}
