"""Run a study file, and write its folder."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from circumflex.data.reading import read_table
from circumflex.errors import InputError
from circumflex.report import page
from circumflex.storage.files import csv_text, write_bytes
from circumflex.study import results
from circumflex.study.file import StudyFile, read_entries
from circumflex.study.protocols import Study


@dataclass(frozen=True, eq=False)
class Run:
    file: StudyFile
    data_sha256: str
    study: Study


def run_file(file: StudyFile, n_jobs: int | None, progress: bool) -> Run:
    heading = file.heading
    data_sha256 = results.fingerprint(heading.data)
    table = read_table(heading.data)
    study = file.protocol.run(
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
    """Files that an earlier run wrote here, and this one does not, are removed."""
    study, heading, protocol = run.study, run.file.heading, run.file.protocol
    drawn = protocol.draw(study)
    models = {f"{name}.cxm": model for name, model in protocol.models(study).items()}
    report = page.render(
        heading.protocol,
        drawn,
        study=study,
        title=heading.title or protocol.title,
        note=heading.note,
        methods=protocol.methods(study),
        verdict=verdict,
        **protocol.context(study),
    )
    contents = {f"{name}.csv": csv_text(table).encode() for name, table in study.tables.items()}
    contents |= {
        f"{name}.{kind}": page.as_bytes(figure, kind)
        for name, figure in drawn.items()
        for kind in ("svg", "png")
    }
    contents["report.html"] = report.encode()
    written, earlier = [*contents, *models], _files_written(folder)
    contents = {
        results.NAME: results.results_text(
            run.file, run.data_sha256, study, written, verdict
        ).encode()
    } | contents
    for name, content in contents.items():
        write_bytes(folder / name, content)
    for name, model in models.items():
        model.save(folder / name)
    for path in folder.iterdir():
        if path.name in earlier and path.name not in written:
            path.unlink()


def _files_written(folder: Path) -> list[str]:
    try:
        return list(results.read_results(folder).get("files", ()))
    except InputError:
        return []
