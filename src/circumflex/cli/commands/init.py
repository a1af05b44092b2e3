"""`circumflex init`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from circumflex.cli.options import Decimal, Event, Names, Sheet
from circumflex.errors import InputError


def init(
    data: Annotated[Path, Argument(help="A table with a row per subject, or per visit.")],
    outcome: Annotated[str | None, Option(help="The column to predict.")] = None,
    event: Event = None,
    protocol: Annotated[str | None, Option(help="grassi, or pereira (the one for visits).")] = None,
    subject: Annotated[str | None, Option(help="Visits: the subject's column.")] = None,
    time: Annotated[str | None, Option(help="Visits: the column of times or dates.")] = None,
    converted: Annotated[str | None, Option(help="Visits: the column that says dementia.")] = None,
    stable: Annotated[Names, Option(help="Visits: a stable diagnosis; can be repeated.")] = None,
    onset: Annotated[str | None, Option(help="Visits: the column of the time of onset.")] = None,
    window: Annotated[list[float] | None, Option(help="Visits: a window; can be repeated.")] = None,
    independent: Annotated[
        Names, Option(help="A column to leave out, whose repeats are not rows of one subject.")
    ] = None,
    sheet: Sheet = None,
    decimal: Decimal = None,
    out: Annotated[Path | None, Option(help="The file to write, instead of printing.")] = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Write over that file.")] = False,
) -> None:
    """Print or write a commented study file for a table."""
    from circumflex.data.files.reading import read_table
    from circumflex.data.visits import Visits
    from circumflex.storage.files import write_bytes
    from circumflex.study.file import Heading
    from circumflex.study.starter import starter_file

    if out is not None and out.exists():
        if data.exists() and out.samefile(data):
            raise InputError(f"{out} is the table itself. Choose another file with --out.")
        if not overwrite:
            raise InputError(f"{out} exists. Choose another file, or pass --overwrite.")
    visits = None
    if subject and time and converted and window:
        visits = Visits(subject, time, converted, onset, event=event, stable=tuple(stable or ()))
        event = None
    elif subject or time or converted or onset or window or stable:
        raise InputError("A table of visits needs --subject, --time, --converted and --window.")
    protocol = protocol or ("pereira" if visits else "grassi")
    heading = Heading(
        str(data.expanduser()), outcome, event, protocol, sheet=sheet, decimal=decimal
    )
    frame = read_table(data, sheet, decimal)
    text = starter_file(frame, heading, visits, window or (), independent or ())
    if out is None:
        print(text, end="")
    else:
        write_bytes(out, text.encode())
