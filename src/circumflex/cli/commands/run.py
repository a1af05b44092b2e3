"""`circumflex run`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from circumflex.cli.options import Check, Jobs, MaxFits, Overwrite, Scheduler
from circumflex.cli.status import finish


def run(
    study: Annotated[Path, Argument(help="A study file, as init writes.")],
    out: Annotated[Path, Option(help="The folder for the report and the results.")],
    check: Check = False,
    max_fits: MaxFits = 2000,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    overwrite: Overwrite = False,
    copy_data: Annotated[bool, Option("--copy-data", help="Copy the rows for analysis.R.")] = False,
) -> None:
    """Run a study, and write its report. Run again after an interruption, it resumes."""
    from circumflex.cli import studies
    from circumflex.study.file import read_study_file

    file = read_study_file(study)
    finish(
        studies.run(
            file,
            out,
            check=check,
            max_fits=max_fits,
            jobs=jobs,
            overwrite=overwrite,
            copy_data=copy_data,
            scheduler=scheduler,
        )
    )
