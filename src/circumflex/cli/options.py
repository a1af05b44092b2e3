"""The arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

Jobs = Annotated[int | None, Option(help="Threads; by default one per core.")]
Table = Annotated[Path, Argument(help="A table with a row per subject: CSV, Excel, SPSS and more.")]
Sheet = Annotated[str | None, Option(help="Which table, if the file has several.")]
Decimal = Annotated[
    str | None, Option(help="The file's decimal mark, '.' or ',', if its numbers leave a doubt.")
]
Scheduler = Annotated[str | None, Option(help="A dask scheduler's address, to run the fits there.")]
OutcomeColumn = Annotated[str, Option(help="The column to predict.")]
Event = Annotated[str | None, Option(help="The class that counts as positive.")]
Check = Annotated[bool, Option("--check", help="Have R redo it.")]
MaxFits = Annotated[int, Option(min=0, help="How many fits R redoes, beyond the winners'.")]
Weights = Annotated[str | None, Option(help="The column of case weights.")]
Seed = Annotated[int | None, Option(help="As R's set.seed.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Write over other results.")]
Names = list[str] | None
Trust = Annotated[
    bool, Option("--trust", help="Open a model that R fitted. Such a file can run any code.")
]
