"""A zip file of JSON and numpy arrays. Reading one runs no code."""

import io
import json
import os
import zipfile
import zlib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np

import circumflex
from circumflex.errors import InputError
from circumflex.storage.files import array_bytes, replacing

Built = TypeVar("Built")

MANIFEST = "manifest.json"
_DAMAGE = zipfile.BadZipFile, zlib.error, EOFError, KeyError, TypeError, ValueError


class Format(NamedTuple):
    name: str
    migrations: tuple[Callable[[dict[str, Any]], None], ...]
    """The first changes the contents from version 1 to 2, and so on."""

    @property
    def version(self) -> int:
        return len(self.migrations) + 1


def write_archive(
    path: str | os.PathLike[str], format: Format, contents: Mapping[str, Any]
) -> None:
    """`contents` are plain values and arrays."""
    arrays: list[Any] = []

    def reference(array: Any) -> dict[str, str]:
        arrays.append(np.asarray(array))
        return {"$array": f"{len(arrays) - 1}.npy"}

    heading = {
        "format": format.name,
        "version": format.version,
        "written_by": circumflex.__version__,
    }
    text = json.dumps({**heading, **contents}, default=reference, indent=1)
    with replacing(Path(path).expanduser()) as scratch, zipfile.ZipFile(scratch, "w") as archive:
        _add(archive, MANIFEST, text.encode())
        for number, array in enumerate(arrays):
            _add(archive, f"{number}.npy", array_bytes([array]))


def _add(archive: zipfile.ZipFile, name: str, content: bytes) -> None:
    """Without the time of day, so that the same contents always give the same bytes."""
    archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)


def read_archive(
    path: str | os.PathLike[str], format: Format, build: Callable[[dict[str, Any]], Built]
) -> Built:
    """What `build` makes of the contents, once they are brought up to the present version."""
    try:
        with zipfile.ZipFile(Path(path).expanduser()) as archive:
            contents = json.loads(
                archive.read(MANIFEST), object_hook=lambda node: _with_arrays(node, archive)
            )
        if contents["format"] != format.name:
            raise ValueError(f"its format is {contents['format']!r}")
        if contents["version"] <= format.version:
            for migrate in format.migrations[contents["version"] - 1 :]:
                migrate(contents)
            return build(contents)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except _DAMAGE as error:
        raise InputError(f"{path} is not a {format.name}, or it is damaged ({error}).") from None
    raise InputError(
        f"{path} has format version {contents['version']}, which needs a newer circumflex."
    )


def _with_arrays(node: dict[str, Any], archive: zipfile.ZipFile) -> Any:
    if "$array" in node:
        return np.load(io.BytesIO(archive.read(node["$array"])), allow_pickle=False)
    return {name: _frozen(value) for name, value in node.items()}


def _frozen(value: Any) -> Any:
    return tuple(map(_frozen, value)) if isinstance(value, list) else value
