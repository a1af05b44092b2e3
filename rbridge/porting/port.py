"""Redo a saved caret analysis natively, and say whether the numbers are the stored ones."""

import os
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from circumflex.display import Display, Displayed
from circumflex.errors import CircumflexError, InputError, warn
from circumflex.inference.scoring import Metric
from circumflex.rcompat.departures import Departure
from circumflex.storage.files import write_bytes
from rbridge.porting import calls, recovery
from rbridge.porting.calls import Given
from rbridge.porting.comparing import Result, compare_with_saved
from rbridge.porting.saved import SavedCaret, read_caret
from rbridge.porting.source import Call, Named
from rbridge.replay.findings import Findings
from rbridge.report import Report

SCRIPT = "analysis.py"


@dataclass(frozen=True, repr=False, eq=False)
class Ported(Displayed):
    result: Any
    """The native result of train or rfe."""
    report: Report
    """Its comparison with the stored numbers."""
    python_source: str
    as_in: str | None
    bugs: tuple[Departure, ...]
    """caret's bugs that changed the original's numbers."""
    corrected: Any
    """The result without them."""

    def write(self, folder: str | os.PathLike[str], *, overwrite: bool = False) -> Path:
        """Write the script, which reads its rows from where they are, and return its path."""
        path = Path(folder, SCRIPT)
        if path.exists() and not overwrite:
            raise InputError(f"{path} exists. Choose another folder, or overwrite it on purpose.")
        path.parent.mkdir(parents=True, exist_ok=True)
        write_bytes(path, self.python_source.encode())
        return path

    def display(self) -> Display:
        return self.report.display()


class _Attempt(NamedTuple):
    call: Call
    result: Result
    findings: Findings

    @property
    def agrees(self) -> bool:
        return all(stage.agrees for stage in self.findings.stages)

    @property
    def reach(self) -> int:
        """How many stages agree before one differs."""
        return [*(stage.agrees for stage in self.findings.stages), False].index(False)


def port(
    path: str | os.PathLike[str],
    *,
    data: Any = None,
    seed: int | None = None,
    tune_grid: Any = None,
    outcome: str | None = None,
    weights: Any = None,
    metric: Metric | None = None,
) -> Ported:
    """Redo a caret `train` or `rfe` object from an .rds file, and compare. It needs no R.

    Whatever the object does not hold is asked for by name:
    data: the table that R was given, as a frame, `(x, y)`, or a CSV or .rds file.
    outcome: its outcome's column, if that is not plain.
    seed: the number given to `set.seed` just before the call.
    tune_grid: the grid in its original order.
    weights: the case weights of a formula call, or the name of their column in `data`.
    metric: a `Metric` in place of a summary function of your own.
    """
    saved = read_caret(path)
    rows = saved.rows(data, outcome)
    given = Given(saved, rows, seed, tune_grid, _weights(saved, weights), metric)
    with warnings.catch_warnings(action="ignore"):
        found = _best(given)
        corrected = (
            found.call.changed(as_in=None).run()
            if found.call.named.get("as_in") == "caret-7.0"
            else None
        )
    as_in = found.call.named.get("as_in")
    bugs = (
        tuple(each for each in corrected.departures if each not in found.result.departures)
        if corrected
        else ()
    )
    found.findings.notes[:0] = _remarks(found, given, bugs)
    for note in found.result.notes:
        warn(note)
    source = _script(found.call, saved, data, outcome, given)
    report = found.findings.report(versions={})
    return Ported(found.result, report, source, as_in, bugs, corrected or found.result)


def _weights(saved: SavedCaret, given: Any) -> Named | None:
    if given is not None:
        return Named(
            repr(given if isinstance(given, str) else np.asarray(given, float).tolist()), given
        )
    if not saved.argument("weights"):
        return None
    if saved.weights is None:
        raise InputError(
            "R's call had case weights, and the object does not hold them. Pass weights=, or "
            "data= (--data) and the name of their column as weights= (--weights)."
        )
    return Named("saved.weights", saved.weights)


def _best(given: Given) -> _Attempt:
    """The first call that gives the stored numbers, or else the one that gets furthest."""
    attempts: list[_Attempt] = []
    errors: list[CircumflexError] = []
    for call in _possible_calls(given):
        try:
            result = call.run()
        except CircumflexError as error:
            errors.append(error)
            continue
        attempt = _Attempt(call, result, compare_with_saved(result, given.saved))
        if not attempt.findings.stages:
            raise InputError(
                "This object was fitted without resampling, and holds no numbers to compare with. "
                "Write the call by hand, and confirm it with rbridge.check."
            )
        if attempt.agrees:
            return attempt
        attempts = [max([*attempts, attempt], key=lambda each: each.reach)]
    if not attempts:
        raise errors[-1]
    return attempts[0]


def _possible_calls(given: Given) -> Iterator[Call]:
    if given.saved.is_rfe:
        for call in calls.rfe_calls(given):
            yield from calls.under_each_release(call)
        return
    for call in calls.seeded_train_calls(given):
        yield from calls.under_each_release(call)
    stored, grid = calls.stored_train_calls(given), calls.stored_grid(given)
    is_in_doubt = grid is not None and given.tune_grid is None and bool(given.saved.seeds)
    for order in recovery.usual_orders(grid) if grid and is_in_doubt else [grid]:
        for call in stored:
            yield from calls.under_each_release(call.changed(tune_grid=order))
    for call in calls.under_each_release(stored[0]) if is_in_doubt else ():
        order = recovery.order_by_trial(grid or {}, call, given.saved)
        if order is not None:
            yield call.changed(tune_grid=order)


def _remarks(found: _Attempt, given: Given, bugs: tuple[Departure, ...]) -> list[str]:
    root, remarks = given.saved.root, []
    as_in = found.call.named.get("as_in")
    if found.agrees and as_in is not None:
        remarks.append(f"The stored numbers need as_in={as_in!r}.")
    if found.agrees and bugs:
        remarks.append("A bug in caret affected the original. Without as_in it is corrected:")
        remarks += bugs
    if root["maximize"].scalar not in (None, found.result.evaluation.scoring.maximize):
        remarks.append(
            f"caret chose the worst candidate: it took {root['metric'].scalar} the wrong way."
        )
    unknown = [
        name
        for name in root["perfNames"].texts
        if name not in found.result.evaluation.scoring.names
    ]
    if unknown:
        remarks.append(
            f"Not compared, since R code of your own computed them: {', '.join(unknown)}."
        )
    if not found.agrees:
        remarks.append(
            "No release's rules give the stored numbers. Check seed=, and that no other "
            "random number was drawn between set.seed and the call. Check data= too: a text file "
            "loses a factor's order of levels, which an .rds file keeps."
            if given.saved.is_rfe or not given.saved.seeds
            else "No release's rules give the stored numbers. The parity page lists known causes."
        )
    return remarks


def _script(call: Call, saved: SavedCaret, data: Any, outcome: str | None, given: Given) -> str:
    is_file = isinstance(data, str | os.PathLike)
    arguments = [repr(str(Path(data).resolve())) if is_file else "table"] * (data is not None)
    arguments += [f"outcome={outcome!r}"] * (outcome is not None)
    needed = ["table"] * (data is not None and not is_file) + ["metric"] * (
        given.metric is not None
    )
    lines = [
        "import circumflex as cx",
        "import rbridge",
        "",
        *(f"# Define `{name}` here, as it was passed to port." for name in needed),
        f"saved = rbridge.read_caret({str(saved.path)!r})",
        f"data = saved.rows({', '.join(arguments)})",
        f"result = {call.text()}",
        "print(result)",
    ]
    return "\n".join(lines) + "\n"
