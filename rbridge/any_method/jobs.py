"""Have the R worker do one task of R/method.R."""

import math
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from circumflex.errors import listing
from circumflex.rcompat import twister
from circumflex.rcompat.stream import RStream
from rbridge import environment, session
from rbridge.errors import RUnavailableError
from rbridge.rds import write_rds
from rbridge.replay.arguments import r_state
from rbridge.replay.findings import Answer
from rbridge.script import Script

_TASKS = Path(__file__).parents[1] / "R" / "method.R"


@dataclass
class _Job(Script):
    """Its code is always the same. All that varies travels as data."""

    def write(self, folder: Path) -> None:
        write_rds(folder / "job.rds", self.data)

    def write_check(self, folder: Path) -> None:
        code = f'{_TASKS.read_text("utf-8")}\nanswer <- run_job(readRDS("job.rds"))\n'
        (folder / "check.R").write_text(code, "utf-8")


def ask(method: str, task: str, job: Mapping[str, Any], stream: RStream | None = None) -> Answer:
    """R's answer. It draws from `stream`, which is left where R's own stands afterwards."""
    data = {"method": method, "task": task, **job}
    if stream is not None:
        start = stream.snapshot()
        data |= {"stream": r_state(start), "sample_kind": start.sample_kind}
    answer = session.run(_Job(data=data), timeout=math.inf).answer
    if "lacking" in answer:
        raise RUnavailableError(_how_to_install(method, answer["lacking"]))
    if stream is not None:
        words = answer["stream"].astype(np.int32).view(stream.state.dtype)
        stream.state[twister.POSITION], stream.state[: twister.N_WORDS] = words[0], words[1:]
    return answer


def ask_for_model(method: str, job: Mapping[str, Any], stream: RStream) -> tuple[Answer, bytes]:
    """The answer to a fit, and the model as R saves it."""
    with tempfile.TemporaryDirectory(prefix="circumflex-fit-") as folder:
        file = Path(folder, "model.rds")
        answer = ask(method, "fit", {**job, "file": str(file)}, stream)
        return answer, b"" if "error" in answer else file.read_bytes()


def ask_of_model(
    method: str, task: str, model: bytes, job: Mapping[str, Any], stream: RStream | None = None
) -> Answer:
    with tempfile.TemporaryDirectory(prefix="circumflex-fit-") as folder:
        file = Path(folder, "model.rds")
        file.write_bytes(model)
        return ask(method, task, {**job, "file": str(file)}, stream)


def _how_to_install(method: str, packages: list[str]) -> str:
    need = f"caret's method {method!r} needs {listing(packages)}, which R cannot load."
    command = f"`circumflex r install --method {method}`"
    if environment.find_r().is_managed:
        return f"{need} Run {command}."
    return f"{need} Use install.packages in your own R, or run {command} and use the managed one."
