"""The command line: its commands, and how it starts and ends."""

import atexit
import functools
import gc
import io
import os
import sys
import warnings
from collections.abc import Callable
from typing import Annotated, Any

import typer
from typer import Option

from circumflex.cli.commands.check import check
from circumflex.cli.commands.demo import demo
from circumflex.cli.commands.init import init
from circumflex.cli.commands.port import port
from circumflex.cli.commands.predict import predict
from circumflex.cli.commands.run import run
from circumflex.cli.commands.train import train
from circumflex.cli.interrupts import end_soon_after_ctrl_c
from circumflex.cli.status import Exit
from circumflex.errors import CircumflexError, CircumflexWarning
from rbridge.errors import RError

_CLOSED_PIPE = 141
_PLAIN: dict[str, Any] = {"rich_markup_mode": None, "no_args_is_help": True}
app = typer.Typer(
    help="R caret's workflow in Python: same seed, same numbers.",
    epilog="Exit status: 0 success, 1 R disagrees, 2 bad input, 3 R is unavailable, fails or "
    "confirms nothing.",
    add_completion=False,
    pretty_exceptions_enable=False,
    **_PLAIN,
)


def _allowing_a_closed_pipe(command: Callable[..., None]) -> Callable[..., None]:
    """When a reader such as `head` stops early, typer would give the status of a disagreement."""

    @functools.wraps(command)
    def run_command(**arguments: Any) -> None:
        try:
            command(**arguments)
            sys.stdout.flush()
        except BrokenPipeError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            raise typer.Exit(_CLOSED_PIPE) from None

    return run_command


for command in (train, predict, port, init, run, check, demo):
    app.command()(_allowing_a_closed_pipe(command))
r_app = typer.Typer(help="The R that results are checked against.", **_PLAIN)
app.add_typer(r_app, name="r")


@r_app.command()
def install(
    method: Annotated[
        list[str] | None,
        Option(
            metavar="NAME", help="Also install the R packages of this caret method. Repeatable."
        ),
    ] = None,
    force: Annotated[bool, Option("--force", help="Install afresh.")] = False,
) -> None:
    """Download a pinned R, caret and rpy2 into your cache folder (about 2 GB; no root)."""
    import rbridge

    folder = rbridge.install(methods=method or (), force=force, progress=sys.stderr.isatty())
    print(f"R is installed in {folder}")


@r_app.command()
def status() -> None:
    """Start R and list its versions."""
    import rbridge

    for name, version in rbridge.status().items():
        print(f"{name:<14}{version}")


def _show_warning(message: Warning | str, *_: object) -> None:
    print(f"Warning: {message}", file=sys.stderr)


def main() -> None:
    warnings.simplefilter("default", CircumflexWarning)
    warnings.showwarning = _show_warning  # type: ignore[assignment]
    if isinstance(sys.stdout, io.TextIOWrapper):  # Study files and predictions are UTF-8.
        sys.stdout.reconfigure(encoding="utf-8")
    # Arrow's own allocator reserves a gigabyte, which counts against a cluster job's limit.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    # Collecting garbage while importing, and again on exit, would be about a fifth of a short run.
    gc.set_threshold(20_000)
    atexit.register(gc.freeze)
    end_soon_after_ctrl_c()
    try:
        app()
    except MemoryError:
        print(
            "Error: Out of memory. Use fewer rows, columns, candidates, resamples or --jobs.",
            file=sys.stderr,
        )
        sys.exit(Exit.BAD_INPUT)
    except (CircumflexError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(Exit.R_FAILED if isinstance(error, RError) else Exit.BAD_INPUT)
    except Exception as error:
        if os.environ.get("CIRCUMFLEX_TRACEBACK"):
            raise
        print(
            f"Error: circumflex could not handle this input ({type(error).__name__}: {error}). "
            "That is a bug. Please report it, with what CIRCUMFLEX_TRACEBACK=1 prints.",
            file=sys.stderr,
        )
        sys.exit(Exit.BAD_INPUT)
