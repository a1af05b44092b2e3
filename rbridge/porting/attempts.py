"""Try the calls that an object may stand for, until one gives the stored numbers."""

from collections.abc import Iterator
from typing import NamedTuple

from circumflex.errors import CircumflexError
from rbridge.porting import calls, final_model, recovery, refusals
from rbridge.porting.calls import Given
from rbridge.porting.comparing import Result, candidates_of, compare_with_saved
from rbridge.porting.source import Call, UnknownSeed
from rbridge.replay.findings import Findings


class Attempt(NamedTuple):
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


def best_attempt(given: Given) -> Attempt:
    """The first call that gives the stored numbers, or else the one that gets furthest."""
    best: Attempt | None = None
    errors: list[CircumflexError] = []
    for call in _possible_calls(given):
        try:
            result = call.run()
        except CircumflexError as error:
            errors.append(error)
            continue
        _require_same_direction(result, given)
        attempt = Attempt(call, result, compare_with_saved(result, given.saved))
        if best is None or attempt.agrees or attempt.reach > best.reach:
            best = attempt
        if attempt.agrees:
            break
    if best is None:
        raise errors[-1]
    _require_carets_summary(best, given)
    if not (given.saved.seeds or given.saved.is_rfe) and _depends_on_unknown_seed(best):
        findings = best.findings
        findings.stages = [each for each in findings.stages if each.name != final_model.STAGE]
        findings.notes.append(
            "The final model drew random numbers, and the object holds no seed for it, so ours is "
            "another draw. Pass seed= (--seed) to compare it."
        )
    return best


def _possible_calls(given: Given) -> Iterator[Call]:
    if given.saved.is_rfe:
        for call in calls.rfe_calls(given):
            yield from calls.under_each_release(call)
        return
    for call in calls.seeded_train_calls(given):
        yield from calls.under_each_release(call)
    stored = calls.stored_train_calls(given)
    grid = calls.stored_grid(given)
    is_in_doubt = grid is not None and given.tune_grid is None and bool(given.saved.seeds)
    for order in recovery.usual_orders(grid) if grid and is_in_doubt else [grid]:
        for call in stored:
            yield from calls.under_each_release(call.changed(tune_grid=order))
    for call in calls.under_each_release(stored[0]) if is_in_doubt else ():
        order = recovery.order_by_trial(grid or {}, call, given.saved)
        if order is not None:
            yield call.changed(tune_grid=order)


def _require_same_direction(result: Result, given: Given) -> None:
    root = given.saved.root
    maximize = root["maximize"].scalar
    differs = maximize not in (None, result.evaluation.scoring.maximize)
    if differs and len(candidates_of(result)) > 1:
        refusals.refuse(
            f"maximize={str(maximize).upper()} for {root['metric'].scalar}",
            "so caret chose the worst candidate",
        )


def _require_carets_summary(attempt: Attempt, given: Given) -> None:
    """The user's own summary may give other numbers under the names of caret's metrics."""
    control = given.saved.control
    summary = control["summaryFunction"] or control["functions"]["summary"]
    if attempt.agrees or refusals.is_carets(summary) or given.metric is not None:
        return
    stages = attempt.findings.stages
    first = stages[attempt.reach]
    if first.name == "metrics" and not any(
        each.agrees for each in stages if each.name == "metrics"
    ):
        refusals.refuse(
            "R code of your own as its summaryFunction",
            "whose numbers are not those of caret's metrics of the same names",
        )


def _depends_on_unknown_seed(attempt: Attempt) -> bool:
    seed = attempt.call.named["seed"]
    if not isinstance(seed, UnknownSeed):
        return False
    ours = attempt.result.model.state
    other = attempt.call.changed(seed=seed._replace(start=seed.start + 1)).run().model.state
    return not all(ours[name].tobytes() == other[name].tobytes() for name in ours)
