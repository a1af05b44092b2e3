"""Pick one of the tables in a file."""

from collections.abc import Sequence

from circumflex.errors import InputError, listing, one_of


def chosen(names: Sequence[str], sheet: str | None, path: object) -> str:
    if sheet is not None:
        return one_of(sheet, names, f"sheet of {path}:")
    if not names:
        raise InputError(f"{path} holds no table.")
    if len(names) > 1:
        raise InputError(
            f"{path} holds several tables: {listing(names)}. Name one, with --sheet on the "
            "command line, and with sheet in Python or a study file."
        )
    return names[0]
