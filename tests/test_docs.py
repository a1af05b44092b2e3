import re
import runpy
import sys

import pytest

import rbridge
from validation import pages
from validation.pages import ROOT

ROUNDING_ERROR = re.compile(r"\b\de-(09|1\d)\b")
LATE_DIGITS = re.compile(r"(?<=\.\d{10})\d+")


def words(text):
    """A page's lines without their spacing, or the tiny differences that vary by processor."""
    steady = LATE_DIGITS.sub("", ROUNDING_ERROR.sub("0", text))
    return [line.split() for line in steady.splitlines()]


def as_case(page):
    needs_r = re.search(r"^import rbridge", page.read_text(encoding="utf-8"), re.MULTILINE)
    marks = [pytest.mark.live_r] if needs_r else []
    return pytest.param(page, id=page.relative_to(ROOT).as_posix(), marks=marks)


@pytest.mark.parametrize("page", [as_case(page) for page in pages.pages_with_examples()])
def test_a_page_shows_what_its_examples_give(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shown = page.read_text(encoding="utf-8")
    fresh = pages.with_fresh_outputs(shown)
    assert words(fresh) == words(shown), f"Renew it: python -m validation.pages {page}"
    for name in pages.sources_of_pictures(shown):
        assert (pages.PICTURES / f"{name}.png").is_file()


def test_a_stale_output_is_replaced():
    page = "Text\n\n```python\nprint(1 + 1)\n```\n\n```text\n{}\n```\n\nMore\n"
    assert pages.with_fresh_outputs(page.format(3)) == page.format(2)


def test_the_tolerances_are_those_of_the_code():
    page = (ROOT / "docs" / "parity.md").read_text()
    rows = [
        f"| {name} | {limit:g} | {use} |\n" for name, (limit, use) in rbridge.TOLERANCES.items()
    ]
    assert "|---|---|---|\n" + "".join(rows) + "\n" in page


@pytest.mark.live_r
@pytest.mark.parametrize("path", sorted(ROOT.glob("examples/*.py")), ids=lambda path: path.stem)
def test_the_books_figures_are_reproduced(path, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", [str(path)])
    runpy.run_path(str(path))
    assert "These are the book's figures." in capsys.readouterr().out
