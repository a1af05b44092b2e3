"""Run a study file, and write its results."""

import sys
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from circumflex.data.files.reading import read_table
from circumflex.errors import InputError
from circumflex.running.checkpoints import Checkpoint
from circumflex.running.runner import running
from circumflex.storage.files import csv_text, write_bytes
from circumflex.study import results
from circumflex.study.file import StudyFile, read_entries
from circumflex.study.protocols import Study


@dataclass(frozen=True, eq=False)
class Run:
    file: StudyFile
    data_sha256: str
    study: Study


def read_data(file: StudyFile) -> pd.DataFrame:
    return read_table(file.heading.data, file.heading.sheet, file.heading.decimal)


def run_file(
    file: StudyFile,
    table: pd.DataFrame,
    n_jobs: int | None,
    scheduler: str | None = None,
    checkpoint_folder: Path | None = None,
) -> Study:
    heading = file.heading
    checkpoint = None if checkpoint_folder is None else Checkpoint(checkpoint_folder)
    if checkpoint:
        print(f"Resuming, with {len(checkpoint):,} tasks already done.", file=sys.stderr)
    store = None if checkpoint is None else checkpoint.store
    try:
        with running(n_jobs, True, scheduler, store) as runner:
            return file.protocol.run(
                file.settings, table, heading.outcome, heading.event, heading.seed, runner
            )
    finally:
        if checkpoint is not None:
            checkpoint.write()


def stored_study(folder: Path, data: Path | None) -> tuple[StudyFile, dict[str, Any]]:
    """The study that wrote a folder, once its data are known to be the same, and its results."""
    stored = results.read_results(folder)
    file = read_entries(stored["study"], folder / results.NAME)
    path = data or Path(file.heading.data)
    if not path.is_file():
        raise InputError(f"The study's data are not at {path}. Say where they are with --data.")
    if results.fingerprint(path) != stored["data_sha256"]:
        raise InputError(
            f"{path} is not the file that this study read: its hash differs. Pass the original "
            "with --data."
        )
    return replace(file, heading=replace(file.heading, data=str(path))), stored["results"]


def write_results(run: Run, folder: Path, verdict: Mapping[str, Any] | None = None) -> None:
    """The report, its tables and figures, the models, and results.json, which lists them."""
    from circumflex.report import page

    study = run.study
    heading = run.file.heading
    protocol = run.file.protocol
    drawn = protocol.report.draw(study)
    report = page.render(
        heading.protocol,
        drawn,
        study=study,
        title=heading.title or protocol.title,
        note=heading.note,
        methods=protocol.report.methods(study),
        verdict=verdict,
        **protocol.report.context(study),
    )
    write_bytes(folder / results.REPORT, report.encode())
    for name, table in study.tables.items():
        write_bytes(folder / f"{name}.csv", csv_text(table).encode())
    for name, figure in drawn.items():
        for kind in ("svg", "png"):
            write_bytes(folder / f"{name}.{kind}", page.as_bytes(figure, kind))
    for name, model in protocol.models(study).items():
        model.save(folder / f"{name}.cxm")
    written = sorted(path.name for path in folder.iterdir())
    text = results.results_text(run.file, run.data_sha256, study, written, verdict)
    write_bytes(folder / results.NAME, text.encode())
