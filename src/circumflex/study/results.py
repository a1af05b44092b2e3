"""results.json: what a run was asked, and every number that it reports."""

import hashlib
import json
import math
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from circumflex.errors import InputError
from circumflex.inference.analytic import TRIPLED, score_limits
from circumflex.report.wording import software_versions
from circumflex.study import migrations
from circumflex.study.file import StudyFile
from circumflex.study.protocols import Study

FORMAT = "circumflex results"
VERSION = 2
NAME = "results.json"
REPORT = "report.html"
_ROUNDING = 1e-10
_NOT_RERUN = "nested_folds", "permutation", "calibration", "decision_curve"


def fingerprint(path: str | Path) -> str:
    try:
        with Path(path).open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None


def plain(value: Any) -> Any:
    """Tables as lists of rows, and anything missing or infinite as None."""
    match value:
        case pd.DataFrame():
            return plain(value.to_dict("records"))
        case Mapping():
            return {str(key): plain(item) for key, item in value.items()}
        case list() | tuple():
            return [plain(item) for item in value]
        case np.generic():
            return plain(value.item())
        case float():
            return value if math.isfinite(value) else None
    return None if value is pd.NA else value


def results_text(
    file: StudyFile,
    data_sha256: str,
    study: Study,
    files: list[str],
    verdict: Mapping[str, Any] | None,
) -> str:
    content = {
        "format": FORMAT,
        "version": VERSION,
        "computed_in_version": VERSION,
        "software": software_versions(),
        "study": file.entries() | {"seed": study.seed},
        "data_sha256": data_sha256,
        "results": file.protocol.findings(study),
        "methods": file.protocol.report.methods(study),
        "files": files,
        "r_check": verdict,
    }
    return as_text(content)


def as_text(content: Mapping[str, Any]) -> str:
    return json.dumps(plain(content), indent=1, ensure_ascii=False) + "\n"


def read_results(folder: Path) -> dict[str, Any]:
    """In the present format. `computed_in_version` is the one that the run itself wrote."""
    try:
        content = dict(json.loads((folder / NAME).read_text(encoding="utf-8")))
        is_ours = (
            content["format"] == FORMAT and {"study", "results", "data_sha256"} <= content.keys()
        )
        if is_ours and content["version"] == 1:
            migrations.upgrade_from_version_1(content)
    except (OSError, ValueError, TypeError, KeyError):
        is_ours = False
    if not is_ours:
        raise InputError(
            f"{folder} has no readable {NAME}. Pass a folder that `circumflex run` wrote."
        )
    if content["version"] > VERSION:
        raise InputError(
            f"{folder} has format version {content['version']}, which needs a newer circumflex."
        )
    return content


def completed(rerun: dict[str, Any], stored: Any) -> dict[str, Any]:
    """The findings of a rerun without outer folds or permutations, with the stored ones put in.

    The nested AUC and its interval are recomputed from the stored folds.
    """
    if "windows" in rerun:
        windows = rerun["windows"].items()
        return {
            "windows": {
                name: completed(each, stored.get("windows", {}).get(name, {}))
                for name, each in windows
            }
        }
    rerun = dict(migrations.as_recorded(rerun, stored))
    rerun |= {key: stored[key] for key in _NOT_RERUN if key in stored}
    if stored.get("nested_folds"):
        auc = float(np.mean([fold["AUC"] for fold in stored["nested_folds"]]))
        events, subjects = stored["events"], stored["subjects"]
        lower, upper = score_limits(auc, events, subjects - events, 0.95, TRIPLED)
        rerun["nested"] = {"auc": auc, "lower": lower, "upper": upper}
    return rerun


def is_same(first: Any, second: Any) -> bool:
    """Whether two single values of results are the same, up to the rounding of numbers."""
    if isinstance(first, float) and isinstance(second, float):
        return math.isclose(first, second, rel_tol=_ROUNDING, abs_tol=_ROUNDING)
    return bool(first == second)


def leaves(value: Any, path: str = "") -> Iterator[tuple[str, Any]]:
    """Every single value in nested results, with where it is."""
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(item, f"{path}/{key}")
    else:
        yield path, value
