"""Every number that a study reports, for results.json."""

from dataclasses import asdict
from typing import Any

from circumflex.assessment.nested import Nested
from circumflex.data.dataset import Dataset
from circumflex.protocols.grassi.study import GrassiResult
from circumflex.protocols.pereira.study import PereiraResult, WindowResult


def _picked(source: object, *names: str) -> dict[str, Any] | None:
    return None if source is None else {name: getattr(source, name) for name in names}


def _headline(data: Dataset, nested: Nested | None) -> dict[str, Any]:
    interval = nested and nested.ci()
    return {
        "subjects": data.n_rows,
        "events": data.outcome.is_event.sum(),
        "event": data.outcome.event,
        "nested": interval
        and {"auc": interval.estimate, "lower": interval.lower, "upper": interval.upper},
    }


def of_grassi(study: GrassiResult) -> dict[str, Any]:
    found = {
        "as_published": dict(
            study.table2.iloc[0][["model", "pairs", "auc", "bca_lower", "bca_upper", "tuned"]]
        ),
        "selected": {by: names for by, names in study.search.selected.items() if by != "all"},
        "bias_corrected": _picked(study.bias_corrected, "auc", "lower", "upper", "n_candidates"),
        "permutation": _picked(study.permutation, "p_value", "observed"),
        "tournament": _picked(study.tournament, "auc"),
        "calibration": [
            _picked(each, "method", "brier", "calibrated_brier") for each in study.calibrations
        ],
        "recalibration": asdict(study.recalibration),
        "notes": [*study.notes, *map(str, study.departures)],
    }
    return _headline(study.cohort.data, study.nested) | found | study.tables


def _of_window(window: WindowResult) -> dict[str, Any]:
    selection = window.selection
    found = {
        "as_published": dict(selection.best),
        "features": selection.features,
        "recalibration": asdict(window.recalibration),
        "notes": selection.notes,
    }
    return _headline(window.cohort.data, window.nested) | found | window.tables


def of_pereira(study: PereiraResult) -> dict[str, Any]:
    return {"windows": {name: _of_window(window) for name, window in study.windows.items()}}
