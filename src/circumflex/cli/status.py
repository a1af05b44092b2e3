"""The exit status of a command."""

from enum import IntEnum

import typer


class Exit(IntEnum):
    R_DISAGREES = 1
    BAD_INPUT = 2
    R_FAILED = 3


def finish(r_agrees: bool) -> None:
    raise typer.Exit(0 if r_agrees else Exit.R_DISAGREES)
