"""What `run`, `check` and `demo` do: a study, its folder, and R's verdict."""

import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

import rbridge
from circumflex.study import results
from circumflex.study.file import StudyFile
from circumflex.study.run import claim_folder, run_file, stored_study, write_folder
from rbridge.checking import write_study_script
from rbridge.report import Report


def _ask_r(study: object, max_fits: int) -> Report:
    print(
        "R is redoing the study; at full size that takes some minutes.", file=sys.stderr, flush=True
    )
    return rbridge.check(study, max_fits)


def run(
    file: StudyFile,
    out: Path,
    *,
    check: bool,
    max_fits: int,
    jobs: int | None,
    overwrite: bool,
    copy_data: bool,
) -> bool:
    """Return whether R agreed, or was not asked. The folder is written before R is asked."""
    claim_folder(out, file, overwrite)
    done = run_file(file, jobs, progress=True)
    write_folder(done, out)
    write_study_script(done.study, out, max_fits, None if copy_data else Path(file.heading.data))
    print(f"{done.study}\n\nThe report is {out / 'report.html'}", flush=True)
    if not check:
        return True
    report = _ask_r(done.study, max_fits)
    write_folder(done, out, report.as_data())
    print(f"\n{report}")
    return report.ok


def check(folder: Path, data: Path | None, max_fits: int, jobs: int | None) -> bool:
    """A folder holds no resampled predictions, so the analysis as published is run again."""
    file, stored = stored_study(folder, data)
    rbridge.status()
    quicker: Any = file.protocol.as_published_only
    study = run_file(
        replace(file, settings=replace(file.settings, **quicker)), jobs, progress=True
    ).study
    rerun = results.completed(results.plain(file.protocol.findings(study)), stored)
    report = _ask_r(study, max_fits).with_stored(
        dict(results.leaves(stored)), dict(results.leaves(rerun))
    )
    if file.settings.outer_folds:
        report = replace(report, taken_from_us=(*report.taken_from_us, "the outer folds' AUCs"))
    print(report)
    return report.ok
