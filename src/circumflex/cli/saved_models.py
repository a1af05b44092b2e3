"""What `check` does with a saved model."""

import json
import zipfile
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

import rbridge
from circumflex.assessment import earlier, rerun
from circumflex.cli.loading import open_model
from circumflex.cli.predictions import levels_by_column
from circumflex.data.dataset import Dataset
from circumflex.data.files.new_rows import read_new_rows
from circumflex.data.labels import label_text
from circumflex.running.runner import running
from circumflex.storage.archive import MANIFEST
from circumflex.study.results import is_same, leaves, plain
from circumflex.training.fitted import Fitted
from circumflex.training.saved import SavedModel
from rbridge.report import Report


def check(
    path: Path,
    data_file: Path | None,
    sheet: str | None,
    decimal: str | None,
    max_fits: int,
    jobs: int | None,
    scheduler: str | None,
    trust: bool,
) -> Report:
    """Redo a saved model's call here and in R, and compare with what the file holds."""
    saved = open_model(path, trust)
    table = None if data_file is None else _training_table(saved, data_file, sheet, decimal)
    data = rerun.training_data(saved, table)
    is_old = _format_version(path) <= 2
    rbridge.status()
    notes = []
    with running(jobs, True, scheduler) as runner:
        today = rerun.run_again(saved, earlier.read_anew(data, table) if is_old else data, runner)
        stored, expected = _numbers(saved, data), _numbers(today, today.data)
        fixes = earlier.fixes_that_apply(data, today) if is_old else []
        if fixes and _differing(stored, expected):
            as_trained = _numbers(earlier.run_as_trained(saved, data, today, runner), data)
            notes = _changes(fixes, as_trained, expected)
            expected = as_trained
    report = rbridge.check(today, max_fits, progress=True).with_stored(stored, expected)
    report = replace(report, notes=(*notes, *report.notes))
    print(report)
    return report


def _format_version(path: Path) -> int:
    return int(json.loads(zipfile.Path(path, MANIFEST).read_bytes())["version"])


def _training_table(
    saved: SavedModel, path: Path, sheet: str | None, decimal: str | None
) -> pd.DataFrame:
    """The file's columns in the types that the model has for them, so that 01 stays a level."""
    provenance = rerun.stored_provenance(saved)
    model = saved.model
    formula = model.schema.formula
    levels = levels_by_column(model)
    levels[formula.response if formula else model.outcome.name] = tuple(model.outcome.level_texts)
    for name in formula.transformed_columns if formula else ():
        numbers = pd.to_numeric(pd.Series(levels[name], dtype=object), errors="coerce")
        if tuple(map(label_text, numbers.tolist())) == levels[name]:
            levels[name] = ()  # Under factor(), numbers stay numbers.
    if provenance.weights:
        levels[provenance.weights] = ()
    groups = [provenance.groups] if provenance.groups else []
    rows = read_new_rows(path, sheet, decimal, levels, groups)
    kept = dict(zip(groups, (cells for _, cells in rows.kept.items()), strict=True))
    return rows.inputs.assign(**kept)[~rows.is_empty].reset_index(drop=True)


def _numbers(fit: Fitted, data: Dataset) -> dict[str, Any]:
    found = fit.predict_table(data.predictors)
    results, best_tune = fit.tuning()
    numbers = {
        "results": results,
        "best_tune": best_tune,
        "predictions": found.predicted.tolist(),
        "probabilities": found.probabilities.tolist(),
    }
    return dict(leaves(plain(numbers)))


def _differing(first: dict[str, Any], second: dict[str, Any]) -> list[str]:
    places = {**first, **second}
    return [place for place in places if not is_same(first.get(place), second.get(place))]


def _changes(fixes: list[str], then: dict[str, Any], now: dict[str, Any]) -> list[str]:
    moved = _differing(then, now)
    if not moved:
        return []
    return [
        f"Changed since the version that saved this model: {'; '.join(fixes)}. That moves "
        f"{len(moved):,} stored values; {moved[0]} was {then.get(moved[0])} and is now "
        f"{now.get(moved[0])}. R checked the new ones, and the stored ones were compared with a "
        "rerun by that version's rules. Train the model again to renew them."
    ]
