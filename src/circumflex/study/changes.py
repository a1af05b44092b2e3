"""The numbers in a folder of format 1 that a fix has moved since, and that no rerun gives now.

They are held to the folder's own CSV tables instead, so that an altered one is still noticed.
"""

import copy
import csv
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from circumflex.protocols.grassi.settings import Grassi
from circumflex.protocols.pereira.settings import Pereira
from circumflex.study.results import is_same, leaves

_OTHER_DIAGNOSIS = "another diagnosis at baseline"
_FROM_PAIRS = (
    r"/(as_published|selected/EN|table1/\d+/en_selected|table[234]|bias_corrected|tournament|notes)"
)
_FROM_THE_CHOICE = r"as_published|features|table6_7|table8_9/\d+/selected|tests|notes"


class Fix(NamedTuple):
    what: str
    places: str
    """A pattern for the start of each place in the results that it can have moved."""


def expected_in_format_1(
    folder: Path, settings: Grassi | Pereira, stored: dict[str, Any], rerun: dict[str, Any]
) -> tuple[dict[str, Any], list[str]]:
    """By place, what the folder should hold; and a note for each fix that has moved some of it."""
    rerun = copy.deepcopy(rerun)
    if isinstance(settings, Grassi):
        fixes = list(_grassi_fixes(settings, rerun))
        tabled = _grassi_as_tabled(folder, stored)
    else:
        fixes = list(_pereira_fixes(settings, stored, rerun))
        tabled = {"windows": {}}
        for name, window in stored["windows"].items():
            tabled["windows"][name] = _window_as_tabled(folder, name, window)
        for window in rerun["windows"].values():  # Format 1 had no such row.
            rows = window["exclusions"]
            window["exclusions"] = [row for row in rows if row["reason"] != _OTHER_DIAGNOSIS]
    expected = dict(leaves(rerun))
    then = dict(leaves(tabled))
    notes = []
    for fix in fixes:
        places = [place for place in {**expected, **then} if re.match(fix.places, place)]
        moved = [place for place in places if not is_same(then.get(place), expected.get(place))]
        # A fix that moved anything has moved a table. Otherwise the difference is not its doing.
        if any(re.search(r"/(table[\d_]+|sizes|exclusions)/", place) for place in moved):
            first = next((place for place in moved if place.endswith("/auc")), moved[0])
            notes.append(
                f"Changed since the version that wrote this folder: {fix.what} That moves "
                f"{len(moved):,} stored values; {first} was {then.get(first)} and is now "
                f"{expected.get(first)}. R checked the new ones. The old ones were compared only "
                "with the folder's own tables. Run the study again to renew them."
            )
            expected |= {place: then.get(place) for place in moved}
    return expected, notes


def _grassi_fixes(settings: Grassi, rerun: dict[str, Any]) -> Iterator[Fix]:
    n_pairs = rerun["events"] * (rerun["subjects"] - rerun["events"])
    if settings.max_pairs is not None and settings.max_pairs < n_pairs:
        yield Fix("max_pairs now draws one even sample of pairs for all models.", _FROM_PAIRS)


def _pereira_fixes(
    settings: Pereira, stored: dict[str, Any], rerun: dict[str, Any]
) -> Iterator[Fix]:
    for name, window in rerun["windows"].items():
        start = f"/windows/{re.escape(name)}/"
        all_but_nested = f"{start}(?!nested)"
        if settings.visits is not None and settings.visits.onset is not None:
            yield Fix("the onset of dementia now decides a subject's label.", all_but_nested)
        if any(
            row["reason"] == _OTHER_DIAGNOSIS and row["subjects"] for row in window["exclusions"]
        ):
            yield Fix("subjects with another diagnosis at baseline are left out.", all_but_nested)
        if "rpart" in settings.classifiers:
            places = [
                f"{table}/{number}/"
                for table in ("sizes", "table4_5")
                for number, row in enumerate(window[table])
                if row["classifier"] == "rpart"
            ]
            chosen = [
                each["as_published"] for each in (window, stored["windows"].get(name, window))
            ]
            if any(row["classifier"] == "rpart" for row in chosen):
                places.append(_FROM_THE_CHOICE)
            yield Fix("rpart's probabilities now tie where R's do.", f"{start}({'|'.join(places)})")


def _grassi_as_tabled(folder: Path, stored: dict[str, Any]) -> dict[str, Any]:
    found = _with_tables(folder, stored, None)
    found["as_published"] = {key: found["table2"][0][key] for key in found["as_published"]}
    return found


def _window_as_tabled(folder: Path, name: str, stored: dict[str, Any]) -> dict[str, Any]:
    found = _with_tables(folder, stored, name)
    (counts,), best = found["table1"], found["as_published"]
    found |= {"subjects": counts["events"] + counts["non_events"], "events": counts["events"]}
    found["features"] = [row["variable"] for row in found["table8_9"] if row["selected"]]
    choice = best["classifier"], len(found["features"])
    sizes = {(row["classifier"], row["k"]): row for row in found["sizes"]}
    found["as_published"] = {key: sizes.get(choice, {}).get(key) for key in best}
    return found


def _with_tables(folder: Path, stored: dict[str, Any], window: str | None) -> dict[str, Any]:
    """The stored findings, with the numbers of each table read from its CSV file if it is there."""
    found = copy.deepcopy(stored)
    for path in folder.glob("*.csv"):
        with path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
            lines = [line for line in csv.DictReader(file) if line.get("window") == window]
        for row, line in zip(found.get(path.stem) or [], lines, strict=False):
            for column, value in row.items():
                if type(value) in (int, float) and re.fullmatch(
                    r"-?\d[\d.e+-]*", line.get(column) or ""
                ):
                    row[column] = float(line[column]) if float(line[column]) != value else value
    return found
