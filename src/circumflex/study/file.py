"""The study file: a table, its outcome, and the settings of a protocol, in TOML."""

import tomllib
from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Any

import pydantic

from circumflex.data.labels import Label
from circumflex.errors import InputError, one_of
from circumflex.protocols.grassi.settings import Grassi


@dataclass(frozen=True)
class Heading:
    """What a study file says whatever its protocol."""

    data: str
    outcome: str
    event: Label | None = None
    protocol: str = "grassi"
    seed: int | None = None
    title: str = ""
    note: str = ""


@dataclass(frozen=True)
class StudyFile:
    heading: Heading
    settings: Grassi

    def entries(self) -> dict[str, Any]:
        return asdict(self.heading) | asdict(self.settings)


def read_entries(entries: Mapping[str, Any], source: object) -> StudyFile:
    known = {kind: [field.name for field in fields(kind)] for kind in (Heading, Grassi)}
    for key in entries:
        one_of(key, [*known[Heading], *known[Grassi]], f"key in {source}:")
    heading, settings = (
        _validated(kind, {key: entries[key] for key in names if key in entries}, source)
        for kind, names in known.items()
    )
    one_of(heading.protocol, ["grassi"], "protocol")
    return StudyFile(heading, settings)


def _validated(kind: type, entries: Mapping[str, Any], source: object) -> Any:
    try:
        return pydantic.TypeAdapter(kind).validate_python(entries)
    except pydantic.ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"][:2]))
        problem = first["msg"].removeprefix("Value error, ")
        raise InputError(f"In {source}: {place + ': ' if place else ''}{problem}") from None


def read_study_file(path: Path) -> StudyFile:
    """The data's path is taken from the study file's own folder."""
    try:
        entries = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except ValueError as error:
        raise InputError(f"{path} is not a TOML file in UTF-8: {error}.") from None
    if isinstance(entries.get("data"), str):
        entries["data"] = str((path.parent / Path(entries["data"]).expanduser()).resolve())
    return read_entries(entries, path)
