"""Checkpoints on disk: a folder of zip files, each with the answers of a few seconds' work.

A file is written whole or not at all, and its members have checksums. Whatever cannot be read
counts as not yet done.
"""

import io
import threading
import time
import uuid
import zipfile
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from circumflex.running.runner import Arrays
from circumflex.storage.files import array_bytes, replacing

SECONDS_BETWEEN_WRITES = 5.0
_TOP = "study"
_DAMAGE = zipfile.BadZipFile, EOFError, KeyError, NotImplementedError, OSError, ValueError


class Checkpoint:
    """A file is named after its scope: the study, or the unfinished task whose steps it holds."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._turn = threading.RLock()
        self._written = time.monotonic()
        self._unwritten: dict[str, dict[str, Arrays]] = defaultdict(dict)
        self._files: dict[str, list[Path]] = defaultdict(list)
        self._places: dict[str, Path] = {}
        self._open: zipfile.ZipFile | None = None
        for path in folder.glob("[!.]*.zip"):
            self._files[path.name.partition(".")[0]].append(path)
            with suppress(*_DAMAGE), zipfile.ZipFile(path) as archive:
                self._places |= dict.fromkeys(archive.namelist(), path)

    def __len__(self) -> int:
        """The answers that earlier runs left."""
        return len(self._places)

    @property
    def store(self) -> "_Scope":
        return _Scope(self, _TOP)

    def get(self, key: str) -> Arrays | None:
        with self._turn, suppress(*_DAMAGE):
            path = self._places[key]
            if self._open is None or self._open.filename != str(path):
                self._close_file()
                self._open = zipfile.ZipFile(path)
            return _unpacked(self._open.read(key))
        return None

    def put(self, scope: str, key: str, answer: Arrays) -> None:
        with self._turn:
            self._unwritten[scope][key] = answer
            self._unwritten.pop(key, None)
            if time.monotonic() - self._written >= SECONDS_BETWEEN_WRITES:
                self.write()

    def write(self) -> None:
        """Write what is new, and remove the steps of the tasks that it finishes."""
        with self._turn:
            self._close_file()
            while self._unwritten:
                scope, answers = self._unwritten.popitem()
                path = self.folder / f"{scope}.{uuid.uuid4().hex[:12]}.zip"
                with replacing(path) as scratch, zipfile.ZipFile(scratch, "w") as archive:
                    for key, answer in answers.items():
                        archive.writestr(key, array_bytes(answer))
                self._files[scope].append(path)
                for steps in (each for key in answers for each in self._files.pop(key, ())):
                    steps.unlink(missing_ok=True)
            self._written = time.monotonic()

    def _close_file(self) -> None:
        if self._open is not None:
            self._open.close()
            self._open = None


@dataclass(frozen=True)
class _Scope:
    checkpoint: Checkpoint
    name: str

    def get(self, key: str) -> Arrays | None:
        return self.checkpoint.get(key)

    def put(self, key: str, answer: Arrays) -> None:
        self.checkpoint.put(self.name, key, answer)

    def within(self, key: str) -> "_Scope":
        return _Scope(self.checkpoint, key)


def _unpacked(content: bytes) -> Arrays:
    stream = io.BytesIO(content)
    arrays = []
    while stream.tell() < len(content):
        arrays.append(np.load(stream, allow_pickle=False))
    if len(arrays) == 3:  # In format 1, the ensemble's predictions came without departures.
        arrays.append(np.empty(0, np.str_))
    return tuple(arrays)
