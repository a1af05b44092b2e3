"""`circumflex predict`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from circumflex.cli.options import Decimal, Names, Sheet, Trust


def predict(
    model: Annotated[Path, Argument(help="A model saved by train --save, or a run's model.cxm.")],
    data: Annotated[Path, Argument(help="A table with the model's columns.")],
    keep: Annotated[
        Names, Option(help="A column to copy to the output, such as an ID; can be repeated.")
    ] = None,
    threshold: Annotated[
        float | None, Option(help="Two classes: the least probability that predicts the event.")
    ] = None,
    sheet: Sheet = None,
    decimal: Decimal = None,
    trust: Trust = False,
) -> None:
    """Print each row's value, or its class and probabilities, as CSV.

    Every row of the table gives one row of output, which is empty if a needed value is missing.
    """
    from circumflex.cli.loading import open_model
    from circumflex.cli.predictions import predictions
    from circumflex.storage.files import csv_text

    found = predictions(open_model(model, trust), data, sheet, decimal, keep or [], threshold)
    print(csv_text(found), end="")
