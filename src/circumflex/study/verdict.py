"""Bring R's verdict in a finished study's folder up to date."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from circumflex.storage.files import write_bytes
from circumflex.study import results
from circumflex.study.folder import locked


def record_verdict(folder: Path, verdict: Mapping[str, Any]) -> None:
    """Put a verdict, as `Report.as_data` gives it, in results.json and in report.html.

    Nothing is run again, and no stored number changes. A report that was deleted stays so.
    """
    from circumflex.report.verdict import with_verdict

    with locked(folder):
        content = results.read_results(folder) | {"r_check": verdict}
        report = folder / results.REPORT
        if report.is_file():
            write_bytes(report, with_verdict(report.read_text(encoding="utf-8"), verdict).encode())
        write_bytes(folder / results.NAME, results.as_text(content).encode())
