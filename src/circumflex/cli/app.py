"""The commands. Each imports what it needs when it runs, so that --help is quick."""

import atexit
import gc
import io
import os
import sys
import warnings
from enum import IntEnum
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from circumflex.cli.interrupts import end_soon_after_ctrl_c
from circumflex.errors import CircumflexError, CircumflexWarning, InputError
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
Table = Annotated[Path, Argument(help="A table with a row per subject: CSV, Excel, SPSS and more.")]
Sheet = Annotated[str | None, Option(help="Which table, if the file has several.")]
Scheduler = Annotated[str | None, Option(help="A dask scheduler's address, to run the fits there.")]
OutcomeColumn = Annotated[str, Option(help="The column to predict.")]
Event = Annotated[str | None, Option(help="The class that counts as positive.")]
Check = Annotated[bool, Option("--check", help="Have R redo it.")]
MaxFits = Annotated[int, Option(min=0, help="How many fits R redoes, beyond the winners'.")]
Weights = Annotated[str | None, Option(help="The column of case weights.")]
Seed = Annotated[int | None, Option(help="As R's set.seed.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Write over other results.")]
Names = list[str] | None


@app.command()
def train(
    data: Table,
    outcome: OutcomeColumn,
    event: Event = None,
    method: Annotated[str, Option(help="A caret method, such as glm or svmRadial.")] = "rf",
    resampling: Annotated[
        str, Option(help="boot, boot632, cv, repeatedcv, LOOCV, LGOCV, lpocv or oob.")
    ] = "boot",
    number: Annotated[int | None, Option(help="Folds or resamples.")] = None,
    repeats: Annotated[int | None, Option(help="Rounds of repeatedcv.")] = None,
    max_pairs: Annotated[int | None, Option(help="lpocv: a seeded sample of this many.")] = None,
    metric: Annotated[str | None, Option(help="One of caret's, such as ROC or RMSE.")] = None,
    search: Annotated[str, Option(help="grid or random.")] = "grid",
    tune_length: Annotated[int | None, Option(help="How many values to try.")] = None,
    pre_process: Annotated[Names, Option(help="Steps, such as center,scale.")] = None,
    exclude: Annotated[Names, Option(help="A column to leave out; can be repeated.")] = None,
    sampling: Annotated[str | None, Option(help="down, up or smote.")] = None,
    weights: Weights = None,
    groups: Annotated[
        str | None, Option(help="A column of subjects or sites to keep whole.")
    ] = None,
    task: Annotated[str | None, Option(help="classification or regression, if in doubt.")] = None,
    seed: Seed = None,
    as_in: Annotated[str | None, Option(help="caret-7.0 or caret-6.0-80, with its bugs.")] = None,
    sheet: Sheet = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    save: Annotated[Path | None, Option(help="Write the final model to this file.")] = None,
    with_data: Annotated[bool, Option("--with-data", help="Save all rows with it.")] = False,
    check: Check = False,
    as_json: Annotated[bool, Option("--json", help="Print only the results, as JSON.")] = False,
) -> None:
    """Tune one method on a table, as caret's train does."""
    import circumflex as cx
    from circumflex.cli import fits

    control = cx.TrainControl(
        resampling, number, repeats, max_pairs=max_pairs, search=search, sampling=sampling
    )
    if save is not None:
        fits.require_place_for_model(save)
    elif with_data:
        raise InputError("--with-data goes with --save.")
    table = cx.read_table(data, sheet)
    fit = cx.train(
        *fits.predictors_and_outcome(table, outcome, exclude or [], weights, groups),
        method,
        metric=metric,
        control=control,
        tune_length=tune_length,
        pre_process=[step.strip() for steps in pre_process or [] for step in steps.split(",")],
        weights=weights,
        groups=groups,
        event=event,
        task=task,
        seed=seed,
        as_in=as_in,
        n_jobs=jobs,
        progress=True,
        scheduler=scheduler,
    )
    if save is not None:
        fit.save(save, with_data=with_data)
    fits.show(fit, as_json)
    if check:
        import rbridge

        report = rbridge.check(fit)
        print(f"\n{report}", file=sys.stderr if as_json else sys.stdout)
        _exit(report.ok)


@app.command()
def predict(
    model: Annotated[Path, Argument(help="A model saved by train --save, or a run's model.cxm.")],
    data: Annotated[Path, Argument(help="A table with the model's columns.")],
    sheet: Sheet = None,
) -> None:
    """Print each row's value, or its class and probabilities, as CSV."""
    import circumflex as cx
    from circumflex.cli import fits
    from circumflex.storage.files import csv_text

    print(csv_text(fits.predictions(cx.load(model), cx.read_table(data, sheet))), end="")


@app.command()
def port(
    saved: Annotated[Path, Argument(help="A caret train or rfe object, saved by saveRDS.")],
    out: Annotated[Path, Option(help="The folder for the Python script.")],
    data: Annotated[Path | None, Option(help="The table, if the object holds none.")] = None,
    outcome: Annotated[str | None, Option(help="That table's outcome column.")] = None,
    seed: Seed = None,
    tune_grid: Annotated[Path | None, Option(help="A table of the grid, in R's order.")] = None,
    weights: Weights = None,
    sheet: Sheet = None,
    overwrite: Overwrite = False,
) -> None:
    """Redo a saved caret analysis, compare with its numbers, and write it as a Python script."""
    import circumflex as cx
    import rbridge

    grid = tune_grid and cx.read_table(tune_grid)
    ported = rbridge.port(
        saved,
        data=cx.read_table(data, sheet) if data and sheet else data,
        outcome=outcome,
        seed=seed,
        tune_grid=grid,
        weights=weights,
    )
    script = ported.write(out, overwrite=overwrite)
    print(f"{ported.result}\n\n{ported.report}\n\nThe script is {script}")
    _exit(ported.report.ok)


@app.command()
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


@app.command()
def run(
    study: Annotated[Path, Argument(help="A study file, as init prints.")],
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
    _exit(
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


@app.command()
def check(
    stored: Annotated[Path, Argument(help="A folder that run wrote, or a saved model.")],
    data: Annotated[Path | None, Option(help="The data, whose hash must match.")] = None,
    sheet: Sheet = None,
    max_fits: MaxFits = 2000,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Redo a finished study or a saved model, here and in R, and compare with what is stored."""
    if stored.is_file():
        from circumflex.cli import fits

        _exit(fits.check(stored, data, sheet, max_fits, jobs, scheduler))
    from circumflex.cli import studies

    _exit(studies.check(stored, data, max_fits, jobs, scheduler))


@app.command()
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
    _exit(
        studies.run(
            file, out, check=not no_r, max_fits=MAX_FITS, jobs=jobs, overwrite=True, copy_data=True
        )
    )


def _exit(r_agrees: bool) -> None:
    raise typer.Exit(0 if r_agrees else Exit.R_DISAGREES)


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
