"""The verdict on a case. Every verdict but agreement rests on a test that could fail."""

from dataclasses import dataclass, replace
from enum import Enum

from rbridge.tolerances import limit, method_limit
from validation.matrix import close_scores, failures, ours, rounding, workarounds
from validation.matrix.cases import Case
from validation.matrix.findings import Findings, differences, stage_gap, stage_limits
from validation.matrix.methods import REGRESSION
from validation.matrix.theirs import read_answer


class Verdict(Enum):
    AGREE = "Agree"
    CLOSE_SCORES = "Close scores"
    ROUNDING = "Rounding decides"
    WORKAROUND = "Agree after a workaround"
    BOTH_STOP = "Both stop"
    ONLY_R_STOPS = "Only R stops"
    R_LOSES_FITS = "R loses fits"
    REFUSED = "Refused here"
    UNEXPLAINED = "Unexplained"


@dataclass(frozen=True)
class Judgement:
    """
    reason: which member of its verdict's class the case is, or what differs.
    departures: the corrections that the call lists without `as_in`.
    """

    case: Case
    verdict: Verdict
    reason: str = ""
    departures: tuple[str, ...] = ()
    prediction_gap: float = 0.0
    metric_gap: float = 0.0


def _limits(case, theirs):
    is_separated = any(each.startswith("glm.fit: ") for each in theirs.remarks)
    return stage_limits(method_limit(case.method, is_separated, case.task == REGRESSION))


def _described(gaps):
    stage, gap = next(iter(gaps.items()))
    return f"{', '.join(gaps)} differ; {stage} {gap}"


def _compare(case, mine, theirs, ask):
    """`ask(case)` gives R's findings."""
    if mine.stop or theirs.stop:
        return _compare_stops(case, mine, theirs, ask)
    limits = _limits(case, theirs)
    gaps = differences(mine, theirs, limits)
    if not gaps:
        largest = max(stage_gap(each, mine, theirs).size for each in limits if "values" in each)
        return Judgement(
            case, Verdict.AGREE, "", (), largest, stage_gap("metrics", mine, theirs).size
        )
    if close_scores.explain(case, mine, theirs, limits, ask):
        return Judgement(case, Verdict.CLOSE_SCORES)
    if cause := failures.cause_of_lost_fits(case, mine, theirs, limits):
        return Judgement(case, Verdict.R_LOSES_FITS, cause)
    if source := rounding.explain(case, mine, theirs, limits, ask):
        return Judgement(case, Verdict.ROUNDING, source)
    return Judgement(case, Verdict.UNEXPLAINED, f"{_described(gaps)} {theirs.remarks[:1]}")


def _compare_stops(case, mine, theirs, ask):
    if mine.stop and theirs.stop:
        verdict, cause = Verdict.BOTH_STOP, failures.shared_cause(case, mine, theirs)
    elif theirs.stop:
        verdict, cause = Verdict.ONLY_R_STOPS, failures.cause_in_r(case, mine, theirs)
    else:
        verdict, cause = Verdict.REFUSED, failures.cause_of_refusal(case, mine, theirs)
    if cause is None:
        reason = f"Here: {mine.stop}. In R: {theirs.stop} {theirs.remarks[:2]}"
        return Judgement(case, Verdict.UNEXPLAINED, reason)
    if not (mine.error or theirs.error):  # Only the final prediction stopped. The rest must agree.
        rest = _compare(case, mine.before_predicting(), theirs.before_predicting(), ask)
        if rest.verdict is Verdict.UNEXPLAINED:
            return rest
    return Judgement(case, verdict, cause)


def _unlisted_change(default: Findings, as_in_caret: Findings):
    """How the default result differs from that under `as_in`, though it lists no departure."""
    if default.remarks or (default.error and as_in_caret.error):
        return None
    if bool(default.stop) != bool(as_in_caret.stop):
        return f"By default: {default.stop}. With as_in: {as_in_caret.stop}."
    exact = dict.fromkeys(stage_limits(0), limit("exact"))
    gaps = differences(default, as_in_caret, exact)
    return f"With and without as_in, {_described(gaps)}" if gaps else None


def judge(case, stock_r):
    def ask(case):
        return read_answer(case, stock_r.answer(case.r))

    mine, default = ours.find(case, ours.STOCK), ours.find(case, None)
    if change := _unlisted_change(default, mine):
        return Judgement(case, Verdict.UNEXPLAINED, change)
    judgement = _compare(case, mine, ask(case), ask)
    if judgement.verdict in (Verdict.UNEXPLAINED, Verdict.ONLY_R_STOPS):
        for reason, mended, expected in workarounds.for_case(case, mine):
            again = _compare(mended, expected, ask(mended), ask)
            if again.verdict in (
                Verdict.AGREE,
                Verdict.CLOSE_SCORES,
                Verdict.ROUNDING,
                Verdict.R_LOSES_FITS,
            ):
                judgement = Judgement(case, Verdict.WORKAROUND, reason)
                break
            judgement = replace(judgement, reason=f"{judgement.reason}\n  {reason}: {again.reason}")
    return replace(judgement, departures=tuple(default.remarks))
