"""`circumflex port`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from circumflex.cli.options import Decimal, Overwrite, Seed, Sheet, Weights
from circumflex.cli.status import finish


def port(
    saved: Annotated[Path, Argument(help="A caret train or rfe object, saved by saveRDS.")],
    out: Annotated[Path, Option(help="The folder for the Python script.")],
    data: Annotated[Path | None, Option(help="The table, if the object holds none.")] = None,
    outcome: Annotated[str | None, Option(help="That table's outcome column.")] = None,
    seed: Seed = None,
    tune_grid: Annotated[Path | None, Option(help="A table of the grid, in R's order.")] = None,
    weights: Weights = None,
    sheet: Sheet = None,
    decimal: Decimal = None,
    overwrite: Overwrite = False,
) -> None:
    """Redo a saved caret analysis, compare with its numbers, and write it as a Python script."""
    import circumflex as cx
    import rbridge

    grid = None if tune_grid is None else cx.read_table(tune_grid, decimal=decimal)
    ported = rbridge.port(
        saved,
        data=data,
        outcome=outcome,
        seed=seed,
        tune_grid=grid,
        weights=weights,
        sheet=sheet,
        decimal=decimal,
    )
    script = ported.write(out, overwrite=overwrite)
    print(f"{ported.result}\n\n{ported.report}\n\nThe script is {script}")
    finish(ported.report)
