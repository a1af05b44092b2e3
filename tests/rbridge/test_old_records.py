"""Answers that were recorded in format 1 keep users' tests passing, unless a fix moved a number."""

from pathlib import Path

import pytest

import circumflex as cx
import rbridge
from tests.rbridge.recorded_calls import CV, MOVED, UNMOVED, rows

SAMPLES = Path(__file__).with_name("samples")


@pytest.mark.parametrize("name", UNMOVED)
def test_an_old_record_serves_and_leaves_stock_r_unknown(name):
    report = rbridge.assert_matches_r(UNMOVED[name](), record=SAMPLES / f"v1-{name}.json")
    assert (report.ok, report.stock_agrees) == (True, None)
    assert report.as_data()["stock_agrees"] is None
    assert "whether stock R does is not known" in str(report)


@pytest.mark.parametrize("name", MOVED)
def test_a_number_that_a_fix_moved_names_the_command_that_renews_the_record(name):
    with pytest.raises(AssertionError, match=r"(?s)a fix since then.*pytest --r-record"):
        rbridge.assert_matches_r(MOVED[name](), record=SAMPLES / f"v1-{name}.json")


@pytest.mark.parametrize("name", ["dot", "terms", "corrected"])
def test_an_old_record_does_not_serve_other_data(name):
    data = rows().assign(tau=lambda frame: frame.tau + 1e-6 * (frame.index == 3))
    fit = {
        "dot": lambda: cx.train("Class ~ .", data.drop(columns="on"), "lda", control=CV, seed=1),
        "terms": lambda: cx.train(
            "tau ~ site * age + on + I(p_tau^2)", data, "lm", control=CV, seed=1
        ),
        "corrected": lambda: cx.train(data[["tau", "site"]], data.Class, "knn", control=CV, seed=1),
    }[name]()
    with pytest.raises(AssertionError, match=r"(?s)data (have )?changed.*pytest --r-record"):
        rbridge.assert_matches_r(fit, record=SAMPLES / f"v1-{name}.json")
