"""A hundred cases of the parity matrix, and faults planted to see that it would catch them."""

import ast
import math
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import circumflex as cx
from circumflex.data.outcome import TASKS
from circumflex.models.registry import methods_for
from validation import matrix
from validation.matrix import ours, stock
from validation.matrix.cases import draw_case
from validation.matrix.judging import Verdict, judge
from validation.matrix.methods import PAIRINGS
from validation.matrix.page import write_page
from validation.matrix.spelling import Both, in_r

pytestmark = pytest.mark.live_r


@pytest.fixture(scope="module")
def stock_r(tmp_path_factory):
    with stock.StockR(tmp_path_factory.mktemp("answers")) as running:
        yield running


def first_case(is_wanted):
    return next(case for case in map(draw_case, range(5000)) if is_wanted(case))


def with_python(case, old, new):
    """The case with a change to its Python call alone."""
    *lines, call = case.lines
    assert old in call.python
    return replace(case, lines=(*lines, Both(call.r, call.python.replace(old, new))))


def test_a_hundred_cases(stock_r):
    judgements = [judge(draw_case(number), stock_r) for number in range(100)]
    verdicts = [each.verdict for each in judgements]
    assert [
        (each.case.number, each.reason)
        for each in judgements
        if each.verdict is Verdict.UNEXPLAINED
    ] == []
    assert verdicts.count(Verdict.AGREE) >= 85
    assert {(each.case.analysis, each.case.task) for each in judgements} >= set(PAIRINGS)
    assert "and 0 differ without explanation" in write_page(judgements)


def test_a_random_search_of_pcr_stops_short_of_all_components(stock_r):
    for number in (271, 451, 513):
        case = draw_case(number)
        assert case.method == "pcr"
        assert 'search = "random"' in case.r
        assert judge(case, stock_r).verdict is Verdict.AGREE


def test_every_method_and_outcome_is_drawn():
    assert set(PAIRINGS) == {(name, task) for task in TASKS for name in methods_for(task)}


def test_the_bridge_is_asked_only_for_r_and_the_tolerances():
    trees = [ast.parse(path.read_text()) for path in Path(matrix.__file__).parent.glob("*.py")]
    nodes = [node for tree in trees for node in ast.walk(tree)]
    modules = {node.module for node in nodes if isinstance(node, ast.ImportFrom)}
    modules |= {name.name for node in nodes if isinstance(node, ast.Import) for name in node.names}
    ours = {name for name in modules if name.startswith(("rbridge", "circumflex"))}
    assert ours == {"circumflex", "rbridge.environment", "rbridge.tolerances"}


def shifted(value):
    if isinstance(value, list):
        return [*value[1:], "another"]
    return np.asarray(value) * (1 + 1e-6) + 1e-6


STAGES = [
    *("resamples", "grid", "held_out_values", "held_out_classes", "metrics", "choice"),
    *("winner_by_resample", "final_values", "final_classes", "stream"),
]


@pytest.mark.parametrize(
    ("stage", "has_pca"), [*((stage, False) for stage in STAGES), ("held_out_values", True)]
)
def test_a_fault_in_any_stage_is_caught(stock_r, monkeypatch, stage, has_pca):
    """pca rounds otherwise than in R, which must excuse nothing here."""
    case = first_case(
        lambda case: (
            (case.analysis, case.scheme, case.has_probabilities) == ("glmnet", "boot", True)
            and ("pca" in case.steps) == has_pca
            and "RStream" in case.python
        )
    )
    assert judge(case, stock_r).verdict is Verdict.AGREE
    find = ours.find

    def faulty(*arguments):
        found = find(*arguments)
        parts = getattr(found, stage)
        if parts:
            last = list(parts)[-1]
            parts[last] = shifted(parts[last])
        return found

    monkeypatch.setattr(ours, "find", faulty)
    judgement = judge(case, stock_r)
    assert judgement.verdict is Verdict.UNEXPLAINED
    assert judgement.reason.startswith(stage)


def test_a_misread_formula_is_caught(stock_r):
    case = first_case(lambda case: case.analysis == "lm" and ")^2 - " in (case.formula or ""))
    assert judge(case, stock_r).verdict is Verdict.AGREE
    assert judge(with_python(case, ")^2 - ", ")^2 + "), stock_r).verdict is Verdict.UNEXPLAINED


def test_a_last_bit_is_no_excuse_where_r_is_followed_bit_for_bit(stock_r):
    cases = [case for case in map(draw_case, range(500)) if case.analysis == "nnet"]
    verdicts = set()
    for case in (case for case in cases if not case.steps):
        if judge(case, stock_r).verdict is Verdict.AGREE:
            nudged = Both(None, case.table.nudged(0).code().python)
            verdicts.add(judge(replace(case, lines=(nudged, *case.lines)), stock_r).verdict)
    assert Verdict.UNEXPLAINED in verdicts
    assert Verdict.ROUNDING not in verdicts


def test_a_correction_that_is_not_listed_is_caught(stock_r, monkeypatch):
    case = first_case(
        lambda case: case.analysis == "lm" and case.formula and "YeoJohnson" in case.steps
    )
    assert judge(case, stock_r).departures == ("YEO_JOHNSON",)
    train = cx.train
    monkeypatch.setattr(cx, "train", lambda *a, **k: replace(train(*a, **k), departures=()))
    assert judge(case, stock_r).reason.startswith("With and without as_in")


def test_a_stop_without_a_known_cause_is_unexplained(stock_r):
    case = draw_case(2)
    stop = Both('stop("for no reason")', None)
    r_stops = replace(case, lines=(*case.lines, stop))
    we_stop = with_python(case, "seed=seed", "seed=seed, no_such_option=1")
    both_stop = replace(we_stop, lines=(*we_stop.lines, stop))
    for each in (r_stops, we_stop, both_stop):
        assert judge(each, stock_r).verdict is Verdict.UNEXPLAINED


def test_numbers_reach_r_and_return_bit_for_bit(stock_r):
    rng = np.random.default_rng(0)
    numbers = (rng.normal(size=20_000) * 10.0 ** rng.integers(-30, 30, 20_000)).tolist()
    script = f"{draw_case(2).r}fit$results <- list(echo = {in_r([*numbers, None])})"
    *echo, missing = stock_r.answer(script)["results"]["echo"]
    assert echo == numbers
    assert math.isnan(missing)


def test_skipping_chores_moves_no_number_and_an_endless_script_is_ended(
    stock_r, tmp_path, monkeypatch
):
    with stock.StockR(tmp_path, untouched=True) as untouched:
        for number in (12, 21, 29, 33, 44):
            script = draw_case(number).r
            assert repr(untouched.answer(script)) == repr(stock_r.answer(script))
        monkeypatch.setattr(stock, "MOST_SECONDS", 0.2)
        assert untouched.answer("repeat {}")["error"] == ["R did not return"]
