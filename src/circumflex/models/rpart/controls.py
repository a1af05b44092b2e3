"""rpart's `parms`, and the arguments of `rpart.control`, which are plain options here."""

from typing import Any

import numpy as np
import pandas as pd

from circumflex.data.dataset import Dataset
from circumflex.errors import InputError, one_of
from circumflex.models.contract import Options, Parameter, Settings
from circumflex.models.options import by_class, in_class_order, named_parts
from circumflex.models.rpart.tree import Controls

MAX_DEPTH = 30
_MOST_RULES = 100
_PRIOR = Parameter("prior", high=1, low_allowed=True)
_LOSS = Parameter("loss", low_allowed=True)
_DEFAULTS = {
    "minsplit": 20,
    "minbucket": 7,
    "cp": 0.01,
    "maxcompete": 4,
    "maxsurrogate": 5,
    "usesurrogate": 2,
    "surrogatestyle": 0,
    "maxdepth": MAX_DEPTH,
    "xval": 10,
}
CONTROLS = (
    Parameter("minsplit", int, low_allowed=True),
    Parameter("minbucket", int, low_allowed=True),
    Parameter("cp", low_allowed=True),
    Parameter("maxcompete", int, high=_MOST_RULES, low_allowed=True),
    Parameter("maxsurrogate", int, high=_MOST_RULES, low_allowed=True),
    Parameter("usesurrogate", int, high=2, low_allowed=True),
    Parameter("surrogatestyle", int, high=1, low_allowed=True),
    Parameter("maxdepth", int, high=MAX_DEPTH),
    Parameter("xval", int, high=1_000_000, low_allowed=True),
)


def controls_except(*names: str) -> tuple[Parameter, ...]:
    return tuple(each for each in CONTROLS if each.name not in names)


def _read_parms(option: Parameter, given: Any, data: Dataset) -> dict[str, Any] | None:
    parms = named_parts("parms", given, ("prior", "loss", "split"))
    if parms and not data.outcome.levels:
        raise InputError(
            "parms are for classes, and a regression tree has none. Deleting parms changes "
            "nothing in R."
        )
    if "split" in parms:
        one_of(parms["split"], ("gini", "information"), "split in parms")
    if "prior" in parms:
        parms["prior"] = by_class(_PRIOR, parms["prior"], data)
        if abs(sum(parms["prior"]) - 1) > 1e-8 or max(parms["prior"]) == 1:
            raise InputError(
                f"The priors must be below 1 and sum to 1, and they are {parms['prior']}."
            )
    if "loss" in parms:
        parms["loss"] = _read_losses(parms["loss"], data)
    return parms or None


def _read_losses(given: Any, data: Dataset) -> tuple[Any, ...]:
    """A row for each true class, and in it the loss from predicting each class."""
    if isinstance(given, pd.DataFrame):
        given = given.to_dict("index")
    rows = tuple(by_class(_LOSS, row, data) for row in in_class_order("loss", given, data))
    if np.diagonal(rows).any() or not np.any(rows, axis=1).all():
        raise InputError(
            "loss needs a row for each true class, with 0 for predicting that class and a loss "
            f"above 0 for some other, not {rows}."
        )
    return rows


PARMS = Parameter("parms", read=_read_parms)


def given_controls(options: Options) -> dict[str, Any]:
    return {name: options[name] for name in _DEFAULTS if options.get(name) is not None}


def rpart_control(given: Options) -> dict[str, Any]:
    """R's `rpart.control`. Either of minsplit and minbucket sets the other, three to one."""
    control = _DEFAULTS | dict(given)
    if "minbucket" not in given:
        control["minbucket"] = round(control["minsplit"] / 3)
    elif "minsplit" not in given:
        control["minsplit"] = 3 * control["minbucket"]
    return control


def controls_for(control: Options, settings: Settings, n_classes: int) -> Controls:
    """For a tree with all its competing splits and surrogates."""
    parms = settings.options.get("parms") or {}
    return Controls(
        min_split=control["minsplit"],
        min_bucket=control["minbucket"],
        max_depth=control["maxdepth"],
        first_surrogate=1 + control["maxcompete"],
        n_surrogates=control["maxsurrogate"],
        use_surrogates=control["usesurrogate"],
        ranks_surrogates_by_share=control["surrogatestyle"] == 1,
        finds_all_surrogates=True,
        by_information=parms.get("split") == "information",
        priors=np.array(parms.get("prior", ()), np.float64),
        losses=np.array(parms.get("loss", 1 - np.eye(n_classes)), np.float64),
        small_class_weighs_one=settings.small_class_weighs_one,
    )
