"""A commented study file to start from."""

import json
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import pandas as pd

from circumflex.data.dataset import Dataset
from circumflex.data.identifiers import has_identifier_name, is_identifier
from circumflex.data.labels import Label, find_column, find_columns, label_text, plain
from circumflex.data.times import is_dated
from circumflex.data.visits import Visits, yes_label
from circumflex.errors import InputError, listing, one_of, warn
from circumflex.protocols.grassi import study as grassi
from circumflex.protocols.grassi.settings import Grassi
from circumflex.protocols.pereira import study as pereira
from circumflex.protocols.pereira.cohorts import read_cohorts
from circumflex.protocols.pereira.settings import Pereira
from circumflex.study.file import Heading
from circumflex.study.protocols import PROTOCOLS

_SEED = 42


def starter_file(
    frame: pd.DataFrame,
    heading: Heading,
    visits: Visits | None = None,
    windows: Sequence[float] = (),
    independent: Sequence[str] = (),
) -> str:
    """The data are labelled and checked as a run would do it, so that a mistake shows now.

    What only a change of the file's settings can mend is a warning, and a comment in the file.
    """
    protocol = one_of(heading.protocol, PROTOCOLS, "protocol")
    if protocol == "grassi" and (heading.outcome is None or visits is not None):
        raise InputError(
            "Give --outcome. For a table with a row per visit, give --protocol pereira."
        )
    if heading.outcome is not None and heading.event is None:
        outcome = frame[find_column(heading.outcome, frame.columns)]
        heading = replace(heading, event=_evident_event(outcome))
    independent = find_columns(independent, frame.columns)
    exclude = _not_predictors(frame, heading.outcome, visits, independent)
    settings: Grassi | Pereira
    if protocol == "pereira":
        settings = Pereira(visits=visits, windows=windows, exclude=exclude, independent=independent)
    else:
        settings = Grassi(exclude=exclude, independent=independent)
    cohorts, refusal = _dry_run(frame, heading, settings)
    remarks = ["As it stands it has:", *(f"  {each.describe()}" for each in cohorts)]
    if refusal is not None:
        remarks.append(f"Edit this study before you run it. {refusal}")
        warn(remarks[-1])
    entries = asdict(replace(heading, data=str(Path(heading.data).resolve()), seed=_SEED))
    if visits is None:
        entries["event"] = cohorts[0].outcome.event
    else:
        entries |= {"windows": list(windows), "visits": _without_blanks(asdict(visits))}
    folder = Path(__file__).with_name("starters")
    template = (folder / "heading.toml").read_text() + (folder / f"{protocol}.toml").read_text()
    return template.format(
        remarks="\n".join(f"# {line}" for remark in remarks for line in remark.splitlines()),
        lines="\n".join(f"{key} = {_toml(item)}" for key, item in _without_blanks(entries).items()),
        **{name: _toml(value) for name, value in asdict(settings).items()},
    )


def _evident_event(outcome: "pd.Series[Any]") -> Label | None:
    """None where there are not two labels, which the study itself then explains."""
    labels = outcome.dropna().unique()
    event = yes_label(outcome)
    if event is None and len(labels) == 2:
        raise InputError(
            f"Column {outcome.name!r} has {listing(sorted(label_text(plain(x)) for x in labels))}. "
            "Say which of them is the event with --event."
        )
    return event


def _not_predictors(
    frame: pd.DataFrame, outcome: str | None, visits: Visits | None, independent: Sequence[str]
) -> list[str]:
    """Identifiers and dates, apart from the columns that the study reads its labels from."""
    named = [outcome]
    if visits is not None:
        named += [visits.subject, visits.time, visits.converted, visits.onset]
    used = find_columns([name for name in named if name is not None], frame.columns)
    return [
        name
        for name in frame.columns.drop(used)
        if name in independent
        or has_identifier_name(name)
        or is_identifier(name, frame[name])
        or is_dated(frame[name])
    ]


def _dry_run(
    frame: pd.DataFrame, heading: Heading, settings: Grassi | Pereira
) -> tuple[list[Dataset], InputError | None]:
    """The study's cohorts, and why a run would refuse these settings for them, if it would."""
    if isinstance(settings, Grassi):
        cohorts = [grassi.read_cohort(frame, heading.outcome, heading.event, settings).data]
    else:
        windows = read_cohorts(frame, heading.outcome, heading.event, settings)
        cohorts = [window.data for window in windows]
    try:
        if isinstance(settings, Grassi):
            grassi.require_feasible(settings, cohorts[0])
        else:
            pereira.require_feasible(settings, windows)
    except InputError as refusal:
        return cohorts, refusal
    return cohorts, None


def _without_blanks(entries: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in entries.items() if value not in (None, "", ())}


def _toml(value: Any) -> str:
    """JSON's strings, numbers and lists are TOML's too."""
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{key} = {_toml(item)}" for key, item in value.items()) + " }"
    return json.dumps(value, ensure_ascii=False)
