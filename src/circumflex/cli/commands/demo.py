"""`circumflex demo`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from circumflex.cli.options import Jobs
from circumflex.cli.status import finish


def demo(
    out: Annotated[Path, Option(help="The folder for the report.")] = Path("circumflex-demo"),
    no_r: Annotated[bool, Option("--no-r", help="Skip the check in R.")] = False,
    jobs: Jobs = None,
) -> None:
    """Run a small study of real Alzheimer data, have R redo it, and write a report."""
    from circumflex.cli import studies
    from circumflex.cli.demo import MAX_FITS, write_demo_study
    from circumflex.study.file import read_study_file

    file = read_study_file(write_demo_study(out))
    print(f"{file.heading.title}\n{file.heading.note}\n", flush=True)
    finish(
        studies.run(
            file, out, check=not no_r, max_fits=MAX_FITS, jobs=jobs, overwrite=True, copy_data=True
        )
    )
