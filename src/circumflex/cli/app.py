"""The commands. Each imports what it needs when it runs, so that --help is quick."""

import json
import sys
import warnings
from enum import IntEnum
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from circumflex.errors import CircumflexError, CircumflexWarning
from rbridge.errors import RError


class Exit(IntEnum):
    R_DISAGREES = 1
    BAD_INPUT = 2
    R_FAILED = 3


_PLAIN: dict[str, Any] = {"rich_markup_mode": None, "no_args_is_help": True}
app = typer.Typer(
    help="R caret's workflow in Python: same seed, same numbers.",
    epilog="Exit status: 0 success, 1 R disagrees, 2 bad input, 3 R is unavailable or fails.",
    add_completion=False,
    pretty_exceptions_enable=False,
    **_PLAIN,
)
r_app = typer.Typer(help="The R that results are checked against.", **_PLAIN)
app.add_typer(r_app, name="r")

Jobs = Annotated[int | None, Option(help="Threads; by default one per core.")]
Names = list[str] | None


@app.command()
def train(
    data: Annotated[Path, Argument(help="A CSV or TSV file with a row per subject.")],
    outcome: Annotated[str, Option(help="The column to predict.")],
    event: Annotated[str | None, Option(help="The class that counts as positive.")] = None,
    method: Annotated[str, Option(help="A caret method, such as glm or svmRadial.")] = "rf",
    resampling: Annotated[
        str, Option(help="boot, cv, repeatedcv, LOOCV, LGOCV or lpocv.")
    ] = "boot",
    number: Annotated[int | None, Option(help="Folds or resamples.")] = None,
    repeats: Annotated[int | None, Option(help="Rounds of repeatedcv.")] = None,
    metric: Annotated[str | None, Option(help="Accuracy, Kappa, ROC, Sens or Spec.")] = None,
    search: Annotated[str, Option(help="grid or random.")] = "grid",
    tune_length: Annotated[int | None, Option(help="How many values to try.")] = None,
    pre_process: Annotated[Names, Option(help="Steps, such as center,scale.")] = None,
    exclude: Annotated[Names, Option(help="A column to leave out; can be repeated.")] = None,
    seed: Annotated[int | None, Option(help="As R's set.seed.")] = None,
    as_in: Annotated[str | None, Option(help="caret-7.0 or caret-6.0-80, with its bugs.")] = None,
    jobs: Jobs = None,
    check: Annotated[bool, Option("--check", help="Have R redo it.")] = False,
    as_json: Annotated[bool, Option("--json", help="Print only the results, as JSON.")] = False,
) -> None:
    """Tune one method on a table, as caret's train does."""
    import circumflex as cx
    from circumflex.data.labels import find_column

    control = cx.TrainControl(resampling, number, repeats, search=search)
    table = cx.read_table(data)
    left_out = [find_column(name, table.columns) for name in [outcome, *(exclude or [])]]
    fit = cx.train(
        table.drop(columns=left_out),
        table[left_out[0]],
        method,
        metric=metric,
        control=control,
        tune_length=tune_length,
        pre_process=[step.strip() for steps in pre_process or [] for step in steps.split(",")],
        event=event,
        seed=seed,
        as_in=as_in,
        n_jobs=jobs,
        progress=True,
    )
    if as_json:
        rows = fit.results.astype(object).where(fit.results.notna(), None).to_dict("records")
        print(json.dumps({"best_tune": fit.best_tune, "results": rows}))
        print(
            f"The event is {fit.event!r}; {fit.start}.",
            *fit.cautions,
            *fit.departures,
            file=sys.stderr,
        )
    else:
        print(fit)
        if resampling == "lpocv" and not fit.notes:
            print("\n" + fit.pairs.ci().display().without_notes())
    if check:
        import rbridge

        report = rbridge.check(fit)
        print(f"\n{report}", file=sys.stderr if as_json else sys.stdout)
        raise typer.Exit(0 if report.ok else Exit.R_DISAGREES)


@app.command()
def demo(
    out: Annotated[Path | None, Option(help="A folder for the tables and the R scripts.")] = None,
    no_r: Annotated[bool, Option("--no-r", help="Skip the check in R.")] = False,
    jobs: Jobs = None,
) -> None:
    """Analyse real Alzheimer data, then have R redo it."""
    from circumflex.cli.demo import run_demo

    if not run_demo(out, with_r=not no_r, n_jobs=jobs):
        raise typer.Exit(Exit.R_DISAGREES)


@r_app.command()
def install(force: Annotated[bool, Option("--force", help="Install afresh.")] = False) -> None:
    """Download a pinned R, caret and rpy2 into your cache folder (about 2 GB; no root)."""
    import rbridge

    print(f"R is installed in {rbridge.install(force=force, progress=sys.stderr.isatty())}")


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
    try:
        app()
    except (CircumflexError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(Exit.R_FAILED if isinstance(error, RError) else Exit.BAD_INPUT)
