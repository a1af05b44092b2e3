"""`circumflex predict`."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from circumflex.cli.options import Sheet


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
