"""The subgroups of subjects and the domains of variables that a study names."""

import numpy as np
import pandas as pd

from circumflex.arrays import Bools, Ints
from circumflex.data.labels import (
    find_column,
    label_text,
    levels_and_codes,
    position_of,
    require_one_spelling,
)
from circumflex.errors import InputError, listing
from circumflex.protocols.grassi.published import WHOLE_SAMPLE
from circumflex.protocols.grassi.settings import Grassi

MAX_SUBGROUPS = 20


def subgroup_members(frame: pd.DataFrame, rows: Ints, settings: Grassi) -> dict[str, Bools]:
    """For each subgroup, which of the cohort's `rows` belong to it."""
    if settings.subgroup is None:
        return {}
    column = find_column(settings.subgroup, frame.columns)
    require_one_spelling(frame[column], column)
    levels, codes = levels_and_codes(frame[column])
    groups = settings.subgroups or {
        f"{column} = {label_text(level)}": [label_text(level)] for level in levels
    }
    if len(groups) > MAX_SUBGROUPS or WHOLE_SAMPLE in groups:
        raise InputError(
            f"{column!r} gives {len(groups):,} subgroups. There can be {MAX_SUBGROUPS} at most, "
            f"none called {WHOLE_SAMPLE!r}: name sets of its values in subgroups."
        )
    members = {}
    for name, values in groups.items():
        positions = {value: position_of(value, levels) for value in values}
        unknown = [value for value, position in positions.items() if position is None]
        if unknown:
            raise InputError(
                f"The subgroup {name!r} lists {listing(unknown)}, but {column!r} has "
                f"{listing(levels)}."
            )
        members[name] = np.isin(codes[rows], np.array(list(positions.values())))
    return members


def domains_by_variable(frame: pd.DataFrame, settings: Grassi) -> dict[str, str]:
    domain_of: dict[str, str] = {}
    for domain, names in settings.domains.items():
        for name in names:
            if domain_of.setdefault(find_column(name, frame.columns), domain) != domain:
                raise InputError(f"{name!r} is in two domains. List it in one.")
    return domain_of
