"""What `train` does with a single model."""

import json
import sys
import zipfile
from pathlib import Path

import pandas as pd

from circumflex.data.identifiers import require_no_identifier, require_one_row_each
from circumflex.data.labels import find_column, levels_and_codes
from circumflex.errors import InputError, one_of
from circumflex.models.caret_methods import caret_packages
from circumflex.models.registry import METHODS
from circumflex.training.tuning import TrainResult
from circumflex.types import MethodLike


def method_named(name: str) -> MethodLike:
    """Our own if there is one, and otherwise caret's in R."""
    if one_of(name, {**METHODS, **caret_packages()}, "method") in METHODS:
        return name
    import rbridge

    return rbridge.method(name)


def with_categories(table: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    """Make these columns factors. As in R, codes that are numbers go in the order of numbers."""
    factors = {}
    for name in (find_column(name, table.columns) for name in names):
        if not isinstance(table[name].dtype, pd.CategoricalDtype):
            levels = pd.Series(levels_and_codes(table[name])[0])
            numbers = pd.to_numeric(levels, errors="coerce")
            if numbers.notna().all():
                levels = levels[numbers.sort_values(kind="stable").index]
            factors[name] = pd.CategoricalDtype(pd.Index(levels))
    return table.astype(factors)


def predictors_and_outcome(
    table: pd.DataFrame,
    outcome: str,
    exclude: list[str],
    weights: str | None,
    groups: str | None,
    independent: list[str],
) -> tuple[pd.DataFrame, "pd.Series[float]"]:
    """The columns of weights and groups stay among the predictors, for train to set aside."""
    outcome = find_column(outcome, table.columns)
    aside = [find_column(name, table.columns) for name in (weights, groups) if name]
    unused = [find_column(name, table.columns) for name in exclude]
    if groups is None:
        way_out = "Pass that column as --groups, to keep subjects whole."
        require_one_row_each(
            table, unused + aside, way_out, outcome=outcome, independent=independent
        )
    x = table.drop(columns=[outcome, *(name for name in unused if name not in aside)])
    require_no_identifier(x.drop(columns=aside))
    return x, table[outcome]


def require_place_for_model(path: Path) -> None:
    """Before the fit, so that neither it nor another file is lost."""
    if not path.parent.is_dir():
        raise InputError(f"Cannot save {path}: its folder does not exist. Make it first.")
    if path.exists() and not _is_model_or_empty(path):
        raise InputError(f"{path} exists, and is not a saved model. Choose another name.")


def _is_model_or_empty(path: Path) -> bool:
    if not zipfile.is_zipfile(path):
        return path.is_file() and not path.stat().st_size
    return zipfile.Path(path, "manifest.json").exists()


def show(fit: TrainResult, as_json: bool) -> None:
    if as_json:
        rows = fit.results.astype(object).where(fit.results.notna(), None).to_dict("records")
        print(json.dumps({"best_tune": fit.best_tune, "results": rows}))
        is_two_class = fit.outcome.task == "two-class"
        what = f"The event is {fit.event!r}" if is_two_class else f"A {fit.outcome.task} outcome"
        print(f"{what}; {fit.start}.", *fit.cautions, *fit.departures, file=sys.stderr)
        return
    print(fit)
    if fit.call.control.scheme.holds_out_pairs and not pd.isna(fit.pairs.matrix).any():
        print("\n" + fit.pairs.ci().display().without_notes())
