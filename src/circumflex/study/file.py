"""The study file: a table, its outcome, and the settings of a protocol, in TOML."""

import json
import tomllib
from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Any

import pydantic

from circumflex.data.labels import Label
from circumflex.data.visits import Visits
from circumflex.errors import InputError, known_fields, one_of
from circumflex.protocols.grassi.settings import Grassi
from circumflex.protocols.pereira.settings import Pereira
from circumflex.study.protocols import PROTOCOLS, Protocol


@dataclass(frozen=True)
class Heading:
    """What a study file says whatever its protocol."""

    data: str
    outcome: str | None = None
    event: Label | None = None
    protocol: str = "grassi"
    seed: int | None = None
    title: str = ""
    note: str = ""
    sheet: str | None = None
    decimal: str | None = None


@dataclass(frozen=True)
class StudyFile:
    heading: Heading
    settings: Grassi | Pereira

    @property
    def protocol(self) -> Protocol:
        return PROTOCOLS[self.heading.protocol]

    def entries(self) -> dict[str, Any]:
        return asdict(self.heading) | asdict(self.settings)


def read_entries(entries: Mapping[str, Any], source: object) -> StudyFile:
    settings_kind = PROTOCOLS[
        one_of(entries.get("protocol", "grassi"), PROTOCOLS, "protocol")
    ].settings
    known = {kind: [field.name for field in fields(kind)] for kind in (Heading, settings_kind)}
    for key in entries:
        one_of(key, [*known[Heading], *known[settings_kind]], f"key in {source}:")
    if isinstance(entries.get("visits"), dict):
        known_fields(entries["visits"], Visits, f"key of visits in {source}:")
    heading, settings = (
        _validated(kind, {key: entries[key] for key in names if key in entries}, source)
        for kind, names in known.items()
    )
    return StudyFile(heading, settings)


def _validated(kind: type, entries: Mapping[str, Any], source: object) -> Any:
    try:
        return pydantic.TypeAdapter(kind).validate_python(entries)
    except pydantic.ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"][:2]))
        problem = first["msg"].removeprefix("Value error, ")
        if first["type"] == "literal_error":
            problem += f", not {first['input']!r}."
        raise InputError(f"In {source}: {place + ': ' if place else ''}{problem}") from None


def read_study_file(path: Path) -> StudyFile:
    """The data's path is taken from the study file's own folder."""
    try:
        content = path.read_bytes()
        entries = tomllib.loads(content.decode(json.detect_encoding(content)))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except ValueError as error:
        raise InputError(f"{path} is not a TOML file in UTF-8 or UTF-16: {error}.") from None
    if isinstance(entries.get("data"), str):
        entries["data"] = str((path.parent / Path(entries["data"]).expanduser()).resolve())
    return read_entries(entries, path)
