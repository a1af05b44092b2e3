"""Redo a saved caret analysis natively, and say whether the numbers are the stored ones."""

import os
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from circumflex.drawing.display import Display, Displayed
from circumflex.errors import InputError, warn
from circumflex.inference.scoring import Metric
from circumflex.models.external import ExternalMethod
from circumflex.models.registry import find_method
from circumflex.rcompat.departures import Departure
from circumflex.storage.files import write_bytes
from circumflex.types import ColumnLike, GridLike, PathLike, TableLike
from rbridge.any_method.description import describe
from rbridge.porting import refusals
from rbridge.porting.attempts import Attempt, best_attempt
from rbridge.porting.calls import Given, task_of
from rbridge.porting.comparing import Result
from rbridge.porting.methods import is_fitted_by_r
from rbridge.porting.rows import WEIGHTS
from rbridge.porting.saved import SavedCaret, read_caret
from rbridge.porting.script import PythonScript
from rbridge.porting.source import Named
from rbridge.report import Report

SCRIPT = "analysis.py"


@dataclass(frozen=True, repr=False, eq=False)
class Ported(Displayed):
    """A caret analysis, redone by `port`.

    Examples
    --------
    >>> import rbridge
    >>> ported = rbridge.port("fit.rds")
    >>> ported.result.best_tune
    {'k': 5}
    >>> ported.write("ported").name
    'analysis.py'
    """

    result: Result
    """The native result of train or rfe."""
    report: Report
    """Its comparison with the stored numbers."""
    script: PythonScript
    """The Python script that redoes the analysis."""
    as_in: str | None
    """The release of caret whose rules were followed, if one had to be."""
    bugs: tuple[Departure, ...]
    """caret's bugs that changed the original's numbers."""
    corrected: Result | None
    """The result without them."""

    @property
    def python_source(self) -> str:
        """The script, with paths that start from the working folder."""
        return self.script.text()

    def write(self, folder: str | os.PathLike[str], *, overwrite: bool = False) -> Path:
        """Write the script as analysis.py, and return its path.

        It reads its rows from where they are, by paths that start from its own folder.

        Parameters
        ----------
        folder : str or path
            It is made if need be.
        overwrite : bool, default False
            Whether to replace a script that is there.
        """
        path = Path(folder, SCRIPT)
        if path.exists() and not overwrite:
            raise InputError(f"{path} exists. Choose another folder, or overwrite it on purpose.")
        path.parent.mkdir(parents=True, exist_ok=True)
        write_bytes(path, self.script.text(path.parent).encode())
        return path

    def display(self) -> Display:
        return self.report.display()


def port(
    path: PathLike,
    *,
    data: TableLike | tuple[TableLike, ColumnLike] | PathLike | None = None,
    seed: int | None = None,
    tune_grid: GridLike | None = None,
    outcome: str | None = None,
    weights: ColumnLike | str | None = None,
    metric: Metric | None = None,
    sheet: str | None = None,
    decimal: str | None = None,
) -> Ported:
    """Redo a caret `train` or `rfe` object from an .rds file, and compare.

    It needs no R, unless the method is one that only `rbridge.method` can fit.
    Each argument of the stored call is honoured, or refused by name. Whatever the object does not
    hold is asked for by name.

    Parameters
    ----------
    path : str or path
        What saveRDS wrote, or a workspace that holds one such object.
    data : frame, (x, y), str or path, optional
        The table that R was given.
    seed : int, optional
        The number given to `set.seed` just before the call.
    tune_grid : frame or dict of columns, optional
        The grid in its original order.
    outcome : str, optional
        The outcome's column in `data`, if that is not plain.
    weights : array or str, optional
        The case weights of the rows that were analysed, or the name of their column in `data`.
    metric : Metric, optional
        In place of a summary function of your own.
    sheet, decimal : str, optional
        As in `read_table`, where `data` is a file.

    Returns
    -------
    Ported

    Examples
    --------
    >>> ported = port("fit.rds")
    >>> ported.report.verdict
    'R agrees'
    """
    saved = read_caret(path)
    refusals.require_portable(saved)
    column = weights if isinstance(weights, str) else None
    options = {"outcome": outcome, "weights": column, "sheet": sheet, "decimal": decimal}
    rows = saved.rows(data, outcome, weights=column, sheet=sheet, decimal=decimal)
    refusals.require_no_passed_gaps(saved, rows)
    given = Given(saved, rows, seed, tune_grid, _weights(saved, weights, rows), metric)
    with warnings.catch_warnings(action="ignore"):
        found = best_attempt(given)
        as_in = found.call.named.get("as_in")
        corrected = found.call.changed(as_in=None).run() if as_in == "caret-7.0" else found.result
    bugs = tuple(each for each in corrected.departures if each not in found.result.departures)
    found.findings.notes[:0] = _remarks(found, given, bugs)
    for note in found.result.notes:
        warn(note)
    file = Path(data).expanduser().resolve() if isinstance(data, str | os.PathLike) else None
    passed = {"table": None if file else data, "metric": metric}
    undefined = tuple(name for name, value in passed.items() if value is not None)
    script = PythonScript(found.call, saved.path, file, options, undefined)
    return Ported(found.result, found.findings.report(versions={}), script, as_in, bugs, corrected)


def _had_weights(saved: SavedCaret) -> bool:
    return bool(saved.argument("weights") or saved.root["trainingData"][WEIGHTS])


def _weights_reach_the_model(saved: SavedCaret) -> bool:
    name = saved.root["method"].scalar
    if saved.is_rfe:
        return False
    if is_fitted_by_r(name):
        return bool(describe(name)["takes_weights"][0])
    return find_method(name, task_of(saved)).takes_weights


def _weights(saved: SavedCaret, given: Any, rows: pd.DataFrame) -> Named | None:
    if given is not None and not _had_weights(saved):
        raise InputError("R's call had no case weights. Leave out weights= (--weights).")
    if not (_had_weights(saved) and _weights_reach_the_model(saved)):
        return None
    if isinstance(given, str):
        return Named(f"data[{WEIGHTS!r}]", rows[WEIGHTS])
    if given is not None:
        return Named(repr(np.asarray(given, float).tolist()), given)
    if saved.weights is None:
        raise InputError(
            "R's call had case weights, and the object does not hold them. Pass weights=, or "
            "data= (--data) and the name of their column as weights= (--weights)."
        )
    return Named("saved.weights", saved.weights)


def _remarks(found: Attempt, given: Given, bugs: tuple[Departure, ...]) -> list[str]:
    saved = given.saved
    remarks = []
    method = found.result.model.method
    if isinstance(method, ExternalMethod):
        remarks.append(method.remark)
    as_in = found.call.named.get("as_in")
    if found.agrees and as_in is not None:
        remarks.append(f"The stored numbers need as_in={as_in!r}.")
    if found.agrees and bugs:
        remarks.append("A bug in caret affected the original. Without as_in it is corrected:")
        remarks += bugs
    if _had_weights(saved) and not _weights_reach_the_model(saved):
        remarks.append("R's call had weights=, which caret does not pass on to this method.")
    if given.seed is not None and found.agrees and found.result.seed is None:
        remarks.append(f"Seed {given.seed} does not lead to the stored resamples and seeds.")
    names = found.result.evaluation.scoring.names
    unknown = [name for name in saved.root["perfNames"].texts if name not in names]
    if unknown:
        remarks.append(
            f"Not compared, since R code of your own computed them: {', '.join(unknown)}."
        )
    if found.agrees:
        return remarks
    if saved.is_rfe or not saved.seeds:
        remarks.append(
            "No release's rules give the stored numbers. Check seed=, and that no other "
            "random number was drawn between set.seed and the call. Check data= too: a text file "
            "loses a factor's order of levels, which an .rds file keeps."
        )
    else:
        remarks.append(
            "No release's rules give the stored numbers. The parity page lists known causes."
        )
    if found.result.departures:
        remarks += ["These departures from caret may be the cause:", *found.result.departures]
    return remarks
