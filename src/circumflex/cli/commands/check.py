"""`circumflex check`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from circumflex.cli.options import Decimal, Jobs, MaxFits, Scheduler, Sheet, Trust
from circumflex.cli.status import finish


def check(
    stored: Annotated[Path, Argument(help="A folder that run wrote, or a saved model.")],
    data: Annotated[Path | None, Option(help="The data, whose hash must match.")] = None,
    sheet: Sheet = None,
    decimal: Decimal = None,
    max_fits: MaxFits = 2000,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    trust: Trust = False,
) -> None:
    """Redo a finished study or a saved model, here and in R, and compare with what is stored."""
    if stored.is_file():
        from circumflex.cli import saved_models

        finish(saved_models.check(stored, data, sheet, decimal, max_fits, jobs, scheduler, trust))
    from circumflex.cli import studies

    finish(studies.check(stored, data, max_fits, jobs, scheduler))
