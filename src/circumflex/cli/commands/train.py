"""`circumflex train`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, cast

from typer import Option

from circumflex.cli.options import (
    Check,
    Decimal,
    Event,
    Jobs,
    Names,
    OutcomeColumn,
    Scheduler,
    Seed,
    Sheet,
    Table,
    Weights,
)
from circumflex.cli.status import finish
from circumflex.errors import InputError

if TYPE_CHECKING:
    from circumflex.types import Release, SamplingName, SchemeName, SearchName, TaskName


def train(
    data: Table,
    outcome: OutcomeColumn,
    event: Event = None,
    method: Annotated[
        str, Option(help="A caret method, such as glm. R fits those not built in.")
    ] = "rf",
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
    categorical: Annotated[
        Names, Option(help="A column of codes, not amounts; can be repeated.")
    ] = None,
    independent: Annotated[
        Names, Option(help="An excluded column that does not mark subjects; can be repeated.")
    ] = None,
    sampling: Annotated[str | None, Option(help="down, up or smote.")] = None,
    weights: Weights = None,
    groups: Annotated[
        str | None, Option(help="A column of subjects or sites to keep whole.")
    ] = None,
    task: Annotated[str | None, Option(help="classification or regression, if in doubt.")] = None,
    seed: Seed = None,
    as_in: Annotated[str | None, Option(help="caret-7.0 or caret-6.0-80, with its bugs.")] = None,
    sheet: Sheet = None,
    decimal: Decimal = None,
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
        cast("SchemeName", resampling),
        number,
        repeats,
        max_pairs=max_pairs,
        search=cast("SearchName", search),
        sampling=cast("SamplingName | None", sampling),
    )
    if save is not None:
        fits.require_place_for_model(save)
    elif with_data:
        raise InputError("--with-data goes with --save.")
    codes = [name for name in categorical or [] if name != outcome]
    if categorical and outcome in categorical:
        task = task or "classification"
    table = fits.with_categories(cx.read_table(data, sheet, decimal, as_text=codes), codes)
    fit = cx.train(
        *fits.predictors_and_outcome(
            table, outcome, exclude or [], weights, groups, independent or []
        ),
        fits.method_named(method),
        metric=metric,
        control=control,
        tune_length=tune_length,
        pre_process=[step.strip() for steps in pre_process or [] for step in steps.split(",")],
        weights=weights,
        groups=groups,
        event=event,
        task=cast("TaskName | None", task),
        seed=seed,
        as_in=cast("Release | None", as_in),
        n_jobs=jobs,
        progress=True,
        scheduler=scheduler,
    )
    if save is not None:
        fit.save(save, with_data=with_data)
    fits.show(fit, as_json)
    if check:
        import rbridge

        report = rbridge.check(fit, progress=True)
        print(f"\n{report}", file=sys.stderr if as_json else sys.stdout)
        finish(report)
