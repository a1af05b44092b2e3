"""A run's folder: who may write to it, the unfinished work in it, and replacing its results."""

import json
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from circumflex.errors import InputError
from circumflex.rcompat.stream import open_stream
from circumflex.storage.files import flush, write_bytes
from circumflex.study import results
from circumflex.study.file import StudyFile, read_entries

FORMAT = "circumflex checkpoint"
VERSION = 2
LOCK = ".lock"
WORK = ".checkpoint"
_HEADER = "study.json"


@dataclass(frozen=True)
class Claim:
    """The right to write one study's results to a folder."""

    folder: Path
    file: StudyFile
    """With a seed, even if the user gave none."""
    data_sha256: str
    checkpoint: Path

    @contextmanager
    def new_results(self) -> Iterator[Path]:
        """A folder to write to. Its files replace the results only once all are written."""
        staging = self.folder / WORK / "results"
        shutil.rmtree(staging, ignore_errors=True)
        staging.mkdir()
        try:
            yield staging
            # results.json goes first: it is what marks the other files as this study's.
            new = sorted(staging.iterdir(), key=lambda path: path.name != results.NAME)
            for path in new:
                flush(path)
            for name in _files_written(self.folder) - {path.name for path in new}:
                (self.folder / name).unlink()
            for path in new:
                path.replace(self.folder / path.name)
        finally:
            shutil.rmtree(staging, ignore_errors=True)


@contextmanager
def claimed(folder: Path, file: StudyFile, data_sha256: str, overwrite: bool) -> Iterator[Claim]:
    """Make sure, before the run, that writing the folder will lose nothing.

    Unfinished work stays in the folder until a run ends well.
    """
    if not (overwrite or (folder / LOCK).exists()):
        _require_ours(folder, _earlier_work(folder, file, data_sha256)[0], data_sha256)
    folder.mkdir(parents=True, exist_ok=True)
    with locked(folder):
        seeded, checkpoint = _earlier_work(folder, file, data_sha256)
        if not overwrite:
            _require_ours(folder, seeded, data_sha256)
        if checkpoint is None:
            seed = open_stream(file.heading.seed).snapshot().seed
            seeded = replace(file, heading=replace(file.heading, seed=seed))
            checkpoint = _start_checkpoint(folder, file, seed, data_sha256)
        try:
            yield Claim(folder, seeded, data_sha256, checkpoint)
        except InputError:
            if [path.name for path in checkpoint.iterdir()] == [_HEADER]:  # Refused at the start.
                shutil.rmtree(checkpoint)
            raise
        shutil.rmtree(folder / WORK)


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """The system drops the lock when its process ends, however that ends."""
    try:
        lock = FileLock(folder / LOCK).acquire(timeout=0)
    except Timeout:
        raise InputError(
            f"Another run is using {folder}. Wait for it to end, or choose another folder."
        ) from None
    with lock:
        yield


def _start_checkpoint(folder: Path, file: StudyFile, seed: int | None, data_sha256: str) -> Path:
    (folder / WORK).mkdir(exist_ok=True)
    checkpoint = Path(tempfile.mkdtemp(prefix="run-", dir=folder / WORK))
    header = {
        "format": FORMAT,
        "version": VERSION,
        "study": file.entries(),
        "seed": seed,
        "data_sha256": data_sha256,
    }
    write_bytes(checkpoint / _HEADER, json.dumps(results.plain(header), indent=1).encode())
    return checkpoint


def _earlier_work(folder: Path, file: StudyFile, data_sha256: str) -> tuple[StudyFile, Path | None]:
    """The checkpoint of this very study, if there is one, and the study with its seed."""
    for path in sorted((folder / WORK).glob(f"*/{_HEADER}")):
        with suppress(OSError, ValueError, KeyError, TypeError):
            header = json.loads(path.read_bytes())
            is_readable = header["format"] == FORMAT and header["version"] <= VERSION
            if is_readable and _is_same_study(header, file, data_sha256):
                heading = replace(file.heading, seed=header["seed"])
                return replace(file, heading=heading), path.parent
    return file, None


def _is_same_study(stored: dict[str, Any], file: StudyFile, data_sha256: str) -> bool:
    """The title, the note and where the data lie change no result."""
    free = {"title": "", "note": "", "data": ""}
    theirs = read_entries(stored["study"], results.NAME).entries() | free
    has_same_data: bool = stored["data_sha256"] == data_sha256
    return has_same_data and bool(results.plain(theirs) == results.plain(file.entries() | free))


def _require_ours(folder: Path, file: StudyFile, data_sha256: str) -> None:
    others = [path for path in folder.glob("*") if path.name not in (LOCK, WORK)]
    with suppress(InputError):
        if not others or _is_same_study(results.read_results(folder), file, data_sha256):
            return
    raise InputError(
        f"{folder} holds other files or results. Choose another folder, or pass --overwrite."
    )


def _files_written(folder: Path) -> set[str]:
    """Those of an earlier run that are still there."""
    try:
        listed = results.read_results(folder).get("files", ())
    except InputError:
        return set()
    return {path.name for path in folder.iterdir() if path.name in listed}
