import re
import runpy
import sys
from pathlib import Path

import pytest

import rbridge

ROOT = Path(__file__).parents[1]
EXAMPLES = {
    path.name: code
    for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    if (code := "\n".join(re.findall(r"```python\n(.*?)```", path.read_text(), re.DOTALL)))
}


@pytest.mark.live_r
@pytest.mark.parametrize("page", EXAMPLES)
def test_examples_run_and_give_a_result(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    exec(EXAMPLES[page], names)
    assert any(hasattr(value, "display") for value in names.values())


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
