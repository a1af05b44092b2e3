"""`circumflex init`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from circumflex.cli.options import Event, Sheet
from circumflex.errors import InputError


def init(
    data: Annotated[Path, Argument(help="A table with a row per subject, or per visit.")],
    outcome: Annotated[str | None, Option(help="The column to predict.")] = None,
    event: Event = None,
    protocol: Annotated[str | None, Option(help="grassi, or pereira (the one for visits).")] = None,
    subject: Annotated[str | None, Option(help="Visits: the subject's column.")] = None,
    time: Annotated[str | None, Option(help="Visits: the column of times or dates.")] = None,
    converted: Annotated[str | None, Option(help="Visits: the column that says dementia.")] = None,
    onset: Annotated[str | None, Option(help="Visits: the column of the time of onset.")] = None,
    window: Annotated[list[float] | None, Option(help="Visits: a window; can be repeated.")] = None,
    sheet: Sheet = None,
) -> None:
    """Print a commented study file for a table."""
    from circumflex.data.visits import Visits
    from circumflex.study.starter import starter_file

    visits = None
    if subject and time and converted and window:
        visits, event = Visits(subject, time, converted, onset, event=event), None
    elif subject or time or converted or onset or window:
        raise InputError("A table of visits needs --subject, --time, --converted and --window.")
    protocol = protocol or ("pereira" if visits else "grassi")
    print(starter_file(data, protocol, outcome, event, visits, window or (), sheet), end="")
