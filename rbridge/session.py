"""Keep one R worker for this process, and have it run scripts."""

import atexit
import json
import math
import os
import signal
import subprocess
import tempfile
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from rbridge import environment
from rbridge.errors import RError, RUnavailableError
from rbridge.progress import Reporter
from rbridge.script import Script

_POLL_SECONDS = 0.01


@dataclass(frozen=True)
class Reply:
    answer: dict[str, Any]
    """R's lists as dicts and lists, its text as lists of str, and its numbers as float arrays."""
    warnings: list[str]


class Worker:
    def __init__(self, launch: environment.Launch) -> None:
        self.launch = launch
        self.owner = os.getpid()
        self.has_answered = False
        self.folder = tempfile.TemporaryDirectory(prefix="circumflex-r-")
        self.log = Path(self.folder.name, "log")
        try:
            with self.log.open("wb") as log:
                self.process = subprocess.Popen(
                    [*launch.command, str(Path(__file__).with_name("worker.py"))],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.DEVNULL,
                    stderr=log,
                    cwd=self.folder.name,
                    env=launch.variables | {"TMPDIR": self.folder.name},
                    bufsize=0,
                    start_new_session=True,
                )
        except OSError as error:
            self.folder.cleanup()
            raise self._unavailable(str(error)) from None

    def is_usable(self, launch: environment.Launch) -> bool:
        is_same = self.owner == os.getpid() and self.launch.command == launch.command
        return is_same and self.process.poll() is None

    def stop(self) -> None:
        if self.owner == os.getpid():
            if hasattr(os, "killpg"):  # With whatever R has started.
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(self.process.pid, signal.SIGKILL)
            self.process.kill()
            self.process.communicate()
            self.folder.cleanup()

    def run(self, script: Script, timeout: float, report: Reporter | None) -> dict[str, Any]:
        with tempfile.TemporaryDirectory(dir=self.folder.name) as name:
            folder = Path(name)
            script.write(folder)
            script.write_check(folder)
            self._ask(folder, timeout, report)
            reply = json.loads((folder / "answer.json").read_text())
            return dict(_imported(reply, (folder / "answer.bin").read_bytes()))

    def _ask(self, folder: Path, timeout: float, report: Reporter | None) -> None:
        assert self.process.stdin is not None
        deadline, steps = time.monotonic() + timeout, folder / "steps"
        steps.touch()
        try:
            self.process.stdin.write(json.dumps(str(folder)).encode() + b"\n")
        except BrokenPipeError:
            self.process.wait()
        while not (folder / "answer.json").exists():
            if self.process.poll() is not None:
                raise self._death()
            if time.monotonic() > deadline:
                raise RError(
                    f"R did not answer within {timeout:,.0f} s and was stopped. Raise timeout=, or "
                    "lower max_fits."
                )
            if report is not None:
                report(steps.stat().st_size)
            time.sleep(_POLL_SECONDS)
        self.has_answered = True

    def _death(self) -> RError:
        last_words = " ".join(self.log.read_text(errors="replace").strip().splitlines()[-2:])
        if self.process.returncode > 0 and not self.has_answered:
            return self._unavailable(last_words)
        return RError(
            f"R ended unexpectedly, with status {self.process.returncode}. {last_words} "
            "The next check starts a new R."
        )

    def _unavailable(self, cause: str) -> RUnavailableError:
        home = self.launch.variables.get("R_HOME", "unset")
        return RUnavailableError(
            f"Could not start {self.launch.description} (R_HOME is {home}): {cause} "
            f"{environment.HOW_TO_MEND} Add --force to replace a damaged one."
        )


def _imported(value: Any, numbers: bytes) -> Any:
    match value:
        case {"text": texts}:
            return texts
        case {"list": items}:
            return [_imported(item, numbers) for item in items]
        case {"named": items}:
            return {name: _imported(item, numbers) for name, item in items.items()}
        case {"start": start, "shape": shape}:
            doubles = np.frombuffer(numbers, np.float64, math.prod(shape), start)
            return np.where(np.isnan(doubles), np.nan, doubles).reshape(shape, order="F")
    return None


_turn = threading.Lock()
_workers: list[Worker] = []


@atexit.register
def stop_worker() -> None:
    while _workers:
        _workers.pop().stop()


def run(script: Script, timeout: float = 600, report: Reporter | None = None) -> Reply:
    """Run a script in the worker, which is started if need be and stopped on any trouble."""
    launch = environment.find_r()
    with _turn:
        if not (_workers and _workers[0].is_usable(launch)):
            stop_worker()
            _workers.append(Worker(launch))
        try:
            reply = _workers[0].run(script, timeout, report)
        except BaseException:
            stop_worker()
            raise
    if reply["failure"] is None:
        return Reply(reply["answer"], reply["warnings"])
    message = reply["failure"]["message"][0]
    if "packageNotFoundError" in reply["failure"]["kind"]:
        raise RUnavailableError(f"In {launch.description}, {message}. {environment.HOW_TO_MEND}")
    raise RError("\n".join([f"R stopped: {message}", *reply["warnings"][:3]]))


def status() -> dict[str, str]:
    """Start R, and return where it is and the versions of what the bridge calls.

    Returns
    -------
    dict[str, str]
        The place and each version, by name.

    Examples
    --------
    >>> "caret" in status()
    True
    """
    versions = run(Script(reported_versions=list(environment.PACKAGES))).answer["versions"]
    return {"using": environment.find_r().description} | {k: v[0] for k, v in versions.items()}
