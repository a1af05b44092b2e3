"""A commented study file to start from."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import pandas as pd

from circumflex.data.cohort import prepare_cohort
from circumflex.data.files.reading import read_table
from circumflex.data.identifiers import is_identifier
from circumflex.data.labels import find_column
from circumflex.data.times import is_dated
from circumflex.data.visits import Visits
from circumflex.errors import InputError, one_of
from circumflex.protocols.grassi.settings import Grassi
from circumflex.protocols.pereira.cohorts import read_cohorts
from circumflex.protocols.pereira.settings import Pereira


def _toml(value: Any) -> str:
    """JSON's strings, numbers and lists are TOML's too."""
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{key} = {_toml(item)}" for key, item in value.items()) + " }"
    return json.dumps(value, ensure_ascii=False)


def _is_no_predictor(name: str, cells: "pd.Series[Any]") -> bool:
    is_named_so = name.lower() == "id" or name.lower().endswith(("_id", " id", ".id"))
    return is_named_so or is_dated(cells) or is_identifier(name, cells)


def starter_file(
    path: Path,
    protocol: str,
    outcome: str | None,
    event: str | None,
    visits: Visits | None,
    windows: Sequence[float],
    sheet: str | None,
) -> str:
    """The data are read and labelled once, so that a mistake shows now."""
    frame = read_table(path, sheet)
    named = [
        find_column(name, frame.columns)
        for name in ([outcome] if outcome else [])
        + ([visits.subject, visits.time] if visits else [])
    ]
    exclude = [
        name for name in frame.columns if name not in named and _is_no_predictor(name, frame[name])
    ]
    settings: Grassi | Pereira
    if one_of(protocol, ("grassi", "pereira"), "protocol") == "pereira":
        settings = Pereira(visits=visits, windows=windows, exclude=exclude)
        cohorts = [each.data for each in read_cohorts(frame, outcome, event, settings)]
    elif outcome is None or visits is not None:
        raise InputError(
            "Give --outcome. For a table with a row per visit, give --protocol pereira."
        )
    else:
        settings = Grassi(exclude=exclude)
        cohorts = [prepare_cohort(frame, outcome, event, exclude=exclude).data]
    labels: dict[str, Any] = {"outcome": outcome, "event": cohorts[0].outcome.event}
    if visits is not None:
        labels = {
            "windows": list(windows),
            "visits": {key: value for key, value in asdict(visits).items() if value},
        }
    lines = {
        "protocol": protocol,
        "data": str(path.resolve()),
        "sheet": sheet,
        **labels,
        "seed": 42,
    }
    folder = Path(__file__).with_name("starters")
    template = (folder / "heading.toml").read_text() + (folder / f"{protocol}.toml").read_text()
    return template.format(
        cohorts="\n".join(f"#   {each.describe()}" for each in cohorts),
        lines="\n".join(
            f"{key} = {_toml(value)}" for key, value in lines.items() if value is not None
        ),
        **{name: _toml(value) for name, value in asdict(settings).items()},
    )
