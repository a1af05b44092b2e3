"""From an older results.json to the present format."""

from typing import Any

ADDED_IN_VERSION_2 = ("pairs", "score_lower", "score_upper", "recalibration")
"""Findings that are None in a file upgraded from version 1, which did not record them."""


def upgrade_from_version_1(content: dict[str, Any]) -> None:
    content["computed_in_version"] = 1
    content["study"] |= {"decimal": None, "independent": []}
    found = content["results"]
    if "windows" in found:
        for window in found["windows"].values():
            window["recalibration"] = None
    else:
        found["recalibration"] = None
        for row in [found["as_published"], *found["table2"]]:
            row["pairs"] = None
        for row in [*found["table3"], *found["table4"]]:
            row |= {"pairs": None, "score_lower": None, "score_upper": None}
    if content["r_check"] is not None:
        content["r_check"].update(stock_agrees=None, patches=[], patch_notes=[], stock_figures=[])
    content["version"] = 2


def as_recorded(rerun: Any, stored: Any) -> Any:
    """A rerun's findings, with None for those that the stored version did not record."""
    if isinstance(rerun, list) and isinstance(stored, list) and len(rerun) == len(stored):
        return list(map(as_recorded, rerun, stored))
    if not (isinstance(rerun, dict) and isinstance(stored, dict)):
        return rerun
    unrecorded = [key for key in ADDED_IN_VERSION_2 if key in stored and stored[key] is None]
    compared = {key: as_recorded(value, stored.get(key)) for key, value in rerun.items()}
    return compared | dict.fromkeys(unrecorded)
