"""The pytest options of `assert_matches_r`. pytest always loads this file, so it imports little."""

import hashlib
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from circumflex.errors import InputError

if TYPE_CHECKING:
    import pytest

FOLDER = "r_answers"


@dataclass
class Session:
    asks_r: bool = False
    records: bool = False
    versions: dict[str, str] = field(default_factory=dict)
    test: "pytest.Item | None" = None
    n_calls: int = 0

    def next_record(self) -> Path:
        if self.test is None:
            raise InputError("Outside a pytest test, pass record=, the file of R's answer.")
        name = self.test.nodeid.partition("::")[2]
        safe = re.sub(r"[^a-z0-9_]+", "-", name.lower())[:80].strip("-")
        if safe != name:  # Names that differ only in what was left out must not share a file.
            safe += "-" + hashlib.sha256(name.encode()).hexdigest()[:8]
        self.n_calls += 1
        number = f".{self.n_calls}" if self.n_calls > 1 else ""
        return self.test.path.parent / FOLDER / self.test.path.stem / f"{safe}{number}.json"


current = Session()


def pytest_addoption(parser: "pytest.Parser") -> None:
    group = parser.getgroup("circumflex", "parity with R")
    group.addoption("--r-live", action="store_true", help="ask R, not the recorded answers")
    group.addoption("--r-record", action="store_true", help="ask R, and record its answers")
    parser.addini(
        "r_versions", "versions that records must be from, as R=4.2.2 caret=6.0-93", "args"
    )


def pytest_runtest_setup(item: "pytest.Item") -> None:
    config = item.config
    current.records = config.getoption("r_record")
    current.asks_r = current.records or config.getoption("r_live")
    current.versions = {
        name: version
        for name, _, version in (each.partition("=") for each in config.getini("r_versions"))
    }
    current.test = item
    current.n_calls = 0


def pytest_runtest_logfinish() -> None:
    current.test = None
