"""Run a study file, and write its folder."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from circumflex.data.reading import read_table
from circumflex.errors import InputError
from circumflex.protocols.grassi.study import GrassiResult, grassi
from circumflex.report import page
from circumflex.storage.files import csv_text, replacing, write_text
from circumflex.study import results
from circumflex.study.file import StudyFile, read_entries

_OPTIONAL_FILES = (
    "nested_folds.csv",
    "decision_curve.csv",
    "roc.svg",
    "roc.png",
    "calibration.svg",
    "calibration.png",
)


@dataclass(frozen=True, eq=False)
class Run:
    file: StudyFile
    data_sha256: str
    study: GrassiResult


def run_file(file: StudyFile, n_jobs: int | None, progress: bool) -> Run:
    heading = file.heading
    data_sha256, table = results.fingerprint(heading.data), read_table(heading.data)
    study = grassi(
        table,
        heading.outcome,
        heading.event,
        seed=heading.seed,
        n_jobs=n_jobs,
        progress=progress,
        **vars(file.settings),
    )
    return Run(file, data_sha256, study)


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


def claim_folder(folder: Path, file: StudyFile, overwrite: bool) -> None:
    """Make sure, before the run, that writing the folder will lose nothing."""
    if (
        not overwrite
        and folder.is_dir()
        and any(folder.iterdir())
        and not _holds_this_study(folder, file)
    ):
        raise InputError(
            f"{folder} holds other files or results. Choose another folder, or pass --overwrite."
        )
    folder.mkdir(parents=True, exist_ok=True)


def _holds_this_study(folder: Path, file: StudyFile) -> bool:
    if not (folder / results.NAME).is_file():
        return False
    stored = results.read_results(folder)
    return bool(
        stored["study"] == results.plain(file.entries())
        and stored["data_sha256"] == results.fingerprint(file.heading.data)
    )


def write_folder(run: Run, folder: Path, verdict: Mapping[str, Any] | None = None) -> None:
    study, heading = run.study, run.file.heading
    for name in _OPTIONAL_FILES:
        (folder / name).unlink(missing_ok=True)
    write_text(
        folder / results.NAME, results.results_text(run.file, run.data_sha256, study, verdict)
    )
    study.save(folder / "model.cxm")
    for name, table in study.tables.items():
        write_text(folder / f"{name}.csv", csv_text(table))
    drawn = page.study_figures(study)
    for name, figure in drawn.items():
        for kind in ("svg", "png"):
            with replacing(folder / f"{name}.{kind}") as scratch:
                scratch.write_bytes(page.as_bytes(figure, kind))
    title = heading.title or f"Predicting {heading.outcome}: the study of Grassi 2018"
    write_text(folder / "report.html", page.render(study, drawn, title, heading.note, verdict))
