"""Compiled kernels, kept on disk from one process to the next.

numba's own cache looks only at a function's own file, so a caller would keep a stale copy of a
callee or a constant from another file. It also fails on a damaged file, and its folder is a global
setting. Here each compiled version of a kernel is one file. Its name is a hash of all that went
into it, and it starts with a checksum of its content.
"""

import contextlib
import functools
import hashlib
import os
import pickle
import re
import sys
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import Any

import llvmlite
import numba
import numpy as np
import platformdirs
from llvmlite import binding
from numba.core import caching, compiler, serialize

_PACKAGE = Path(__file__).parents[1]
_IMPORT = re.compile(rb"^from circumflex([\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)
_CHECKSUM_SIZE = hashlib.sha256().digest_size


def cache_folder() -> Path:
    base = os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir("circumflex")
    return Path(base, "kernels")


@functools.cache
def _source(path: Path) -> bytes:
    return path.read_bytes()


@functools.cache
def _imported_files(path: Path) -> list[Path]:
    """The files of this package that a file imports, or imports names from."""
    candidates = []
    for module, names in _IMPORT.findall(_source(path)):
        place = _PACKAGE.joinpath(*module.decode().split("."))
        if place.is_dir():
            candidates += [place / f"{name}.py" for name in re.findall(r"\w+", names.decode())]
        else:
            candidates.append(place.with_suffix(".py"))
    return [candidate for candidate in candidates if candidate.is_file()]


def files_read_by(path: Path) -> set[Path]:
    """Where the kernels of a file can find a function, a class or a constant.

    That is the file itself and those that it imports. If one of those compiles code too, the same
    goes for it.
    """
    found, waiting = set(), [path]
    while waiting:
        file = waiting.pop()
        if file not in found:
            found.add(file)
            if b"circumflex.compiled" in _source(file):
                waiting += _imported_files(file)
    return found


@functools.cache
def _hash_of_sources(path: Path) -> str:
    digests = sorted(hashlib.sha256(_source(file)).digest() for file in files_read_by(path))
    return hashlib.sha256(b"".join(digests)).hexdigest()


@functools.cache
def _machine() -> tuple[object, ...]:
    """The processor and the libraries. Some kernels choose their instructions by the processor."""
    return (
        binding.get_host_cpu_name(),
        binding.get_host_cpu_features().flatten(),
        sys.version,
        numba.__version__,
        llvmlite.__version__,
        np.__version__,
    )


class KernelCache(caching.NullCache):  # type: ignore[misc]
    """Stands in for numba's cache of one function."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.name = f"{function.__module__}.{function.__qualname__}"
        # The sources are read on import, since they may be replaced before the first call.
        self.sources = _hash_of_sources(Path(function.__code__.co_filename))

    def _file(self, signature: Any, codegen: Any) -> Path:
        settings = codegen.magic_tuple(), numba.config.BOUNDSCHECK, int(numba.config.OPT)
        key = repr((self.sources, signature, settings, _machine()))
        return cache_folder() / f"{self.name}.{hashlib.sha256(key.encode()).hexdigest()[:24]}"

    def load_overload(self, signature: Any, context: Any) -> Any:
        """The compiled kernel, or None if its file is absent or damaged."""
        context.refresh()
        try:
            content = self._file(signature, context.codegen()).read_bytes()
        except OSError:
            return None
        checksum, payload = content[:_CHECKSUM_SIZE], content[_CHECKSUM_SIZE:]
        if checksum != hashlib.sha256(payload).digest():
            return None
        return compiler.CompileResult._rebuild(context, *pickle.loads(payload))

    def save_overload(self, signature: Any, compiled: Any) -> None:
        """If the folder cannot be written, every process compiles for itself."""
        if compiled.library.has_dynamic_globals:  # It holds addresses of this process.
            return
        payload = serialize.dumps(compiled._reduce())
        file = self._file(signature, compiled.codegen)
        scratch = file.with_name(f".{uuid.uuid4().hex}")
        with contextlib.suppress(OSError):
            file.parent.mkdir(parents=True, exist_ok=True)
            try:
                scratch.write_bytes(hashlib.sha256(payload).digest() + payload)
                scratch.replace(file)
            finally:
                scratch.unlink(missing_ok=True)
