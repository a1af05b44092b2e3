"""The exit status of a command."""

from enum import IntEnum
from typing import TYPE_CHECKING, NoReturn

import typer

if TYPE_CHECKING:
    from rbridge.report import Report


class Exit(IntEnum):
    SUCCESS = 0
    R_DISAGREES = 1
    BAD_INPUT = 2
    R_FAILED = 3
    """R is unavailable, fails, or could confirm nothing."""


def finish(report: "Report | bool | None") -> NoReturn:
    """End the command with the status of R's verdict. None means that R was not asked."""
    if isinstance(report, bool):
        raise typer.Exit(Exit.SUCCESS if report else Exit.R_DISAGREES)
    if report is None or report.ok:
        raise typer.Exit(Exit.SUCCESS)
    raise typer.Exit(Exit.R_FAILED if report.first_difference is None else Exit.R_DISAGREES)
