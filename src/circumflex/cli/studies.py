"""What `run`, `check` and `demo` do with a study: its folder, and R's verdict."""

import sys
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import rbridge
from circumflex.errors import InputError
from circumflex.study import results
from circumflex.study.changes import expected_in_format_1
from circumflex.study.file import StudyFile
from circumflex.study.folder import claimed
from circumflex.study.run import Run, read_data, run_file, stored_study, write_results
from circumflex.study.verdict import record_verdict
from rbridge.checking import write_study_script
from rbridge.report import Report


def _ask_r(study: object, max_fits: int) -> Report:
    print(
        "R is redoing the study; at full size that takes some minutes.", file=sys.stderr, flush=True
    )
    return rbridge.check(study, max_fits, progress=True)


def run(
    file: StudyFile,
    out: Path,
    *,
    check: bool,
    max_fits: int,
    jobs: int | None,
    overwrite: bool,
    copy_data: bool,
    scheduler: str | None = None,
) -> Report | None:
    """Return R's verdict, if it was asked. The folder is written before R is asked."""
    table = read_data(file)
    data_sha256 = results.fingerprint(file.heading.data)
    with claimed(out, file, data_sha256, overwrite) as claim:
        study = run_file(claim.file, table, jobs, scheduler, claim.checkpoint)

        def write(verdict: Mapping[str, Any] | None) -> None:
            with claim.new_results() as folder:
                data_file = None if copy_data else Path(file.heading.data)
                write_study_script(study, folder, max_fits, data_file)
                write_results(Run(claim.file, data_sha256, study), folder, verdict)

        write(None)
        print(f"{study}\n\nThe report is {out / 'report.html'}", flush=True)
        if not check:
            return None
        report = _ask_r(study, max_fits)
        write(report.as_data())
    print(f"\n{report}")
    return report


def check(
    folder: Path, data: Path | None, max_fits: int, jobs: int | None, scheduler: str | None
) -> Report:
    """A folder holds no resampled predictions, so the analysis as published is run again."""
    file, stored = stored_study(folder, data)
    is_old = results.read_results(folder)["computed_in_version"] == 1
    rbridge.status()
    table = read_data(file)
    changed: dict[str, Any] = dict(file.protocol.as_published_only)
    if is_old:  # That version took these rows to be independent, or it would have refused them.
        changed["independent"] = tuple(table.columns)
    study = run_file(
        replace(file, settings=replace(file.settings, **changed)), table, jobs, scheduler
    )
    rerun = results.completed(results.plain(file.protocol.findings(study)), stored)
    expected = dict(results.leaves(rerun))
    notes = list[str]()
    if is_old:
        expected, notes = expected_in_format_1(folder, file.settings, stored, rerun)
    report = _ask_r(study, max_fits).with_stored(dict(results.leaves(stored)), expected)
    report = replace(report, notes=(*notes, *report.notes))
    if file.settings.outer_folds:
        report = replace(report, taken_from_us=(*report.taken_from_us, "the outer folds' AUCs"))
    print(report)
    verdict = report.as_data()
    if notes and report.ok:
        verdict["verdict"] += ", but with a rerun: some of these numbers have changed since"
    try:
        record_verdict(folder, verdict)
    except (InputError, OSError) as error:
        print(f"The verdict in {folder} was left as it was: {error}", file=sys.stderr)
    return report
