"""A commented study file to start from."""

import json
from pathlib import Path
from typing import Any

import pandas as pd

from circumflex.data.cohort import prepare_cohort
from circumflex.data.labels import find_column
from circumflex.data.reading import read_table
from circumflex.data.table import looks_like_identifier
from circumflex.protocols.grassi.settings import Grassi

_TEMPLATE = """\
# The study of Grassi et al. 2018. Run it with: circumflex run THIS_FILE --out DIR
# As it stands: {cohort}.

protocol = "grassi"
data = {data}
outcome = {outcome}
event = {event}
seed = 42

# Columns that are not predictors: identifiers, dates, anything known only after the outcome.
exclude = {exclude}
# Columns of numbers that are codes, not amounts.
categorical = []

# The lines below show the defaults, or examples. Remove the # to change one.
# title = "My study"
# note = "A sentence for the top of the report."

# Variables with more than this share missing in either class are dropped; then incomplete rows.
# max_missing = {max_missing}

# learners = {learners}
# selections = {selections}
# candidates = {candidates}
# n_boot = {n_boot}

# rfe_runs = {rfe_runs}
# rfe_folds = {rfe_folds}
# rfe_trees = {rfe_trees}
# Every size, unless listed:
# rfe_sizes = [2, 4, 8, 16]

# The nested estimate. Inside each fold it uses a third of the pairs and a quarter of the rfe runs.
# outer_folds = {outer_folds}
# inner_max_pairs = 1000
# inner_rfe_runs = 25
# Each permutation of the labels costs about as much as one outer fold.
# permutations = {permutations}

# Table 3 is repeated for each value of this column, or for named sets of its values.
# subgroup = "diagnosis"
# subgroups = {{ MCI = ["aMCI", "non-aMCI"], PreMCI = ["PreMCI-cl", "PreMCI-np"] }}

# Table 4 and Figure 2 are grouped by these.
# domains = {{ Demographics = ["age", "sex"], Memory = ["recall"] }}
"""


def _toml(value: Any) -> str:
    """JSON's strings, numbers and lists are TOML's too."""
    return json.dumps(value, ensure_ascii=False)


def _is_identifier(name: str, cells: "pd.Series[Any]") -> bool:
    is_named_so = name.lower() == "id" or name.lower().endswith(("_id", " id", ".id"))
    is_a_count = cells.dtype.kind == "i" and len(cells) > 10 and bool((cells.diff()[1:] == 1).all())
    return is_named_so or is_a_count or looks_like_identifier(cells)


def starter_file(path: Path, outcome: str, event: str | None) -> str:
    frame = read_table(path)
    outcome = find_column(outcome, frame.columns)
    exclude = [
        name for name in frame.columns if name != outcome and _is_identifier(name, frame[name])
    ]
    cohort = prepare_cohort(frame, outcome, event, exclude=exclude).data
    values = vars(Grassi()) | {
        "data": str(path.resolve()),
        "outcome": outcome,
        "event": cohort.outcome.event,
        "exclude": exclude,
    }
    return _TEMPLATE.format(
        cohort=cohort.describe(), **{name: _toml(value) for name, value in values.items()}
    )
