"""Ask R once for each script and its data, however often a test compares with the answer."""

import copy

import pytest

from rbridge import session

_replies = {}


@pytest.fixture
def remembering_r(monkeypatch, tmp_path_factory):
    ask = session.run

    def run(script, *arguments):
        folder = tmp_path_factory.mktemp("script")
        script.write(folder)
        script.write_check(folder)
        key = tuple(path.read_bytes() for path in sorted(folder.iterdir()))
        if key not in _replies:
            _replies[key] = ask(script, *arguments)
        return copy.deepcopy(_replies[key])

    monkeypatch.setattr(session, "run", run)
