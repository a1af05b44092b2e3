"""Assert in a test that a result is R's, from a recorded answer or from R itself."""

import os
from pathlib import Path

from rbridge import environment, pytest_plugin
from rbridge.checking import ask_r, compare_with, plan_replay
from rbridge.records import Record, fingerprint, read_record
from rbridge.report import Report

_RENEW = "With R at hand (`circumflex r install`), run `pytest --r-record` and commit the file."


def assert_matches_r(
    result: object, *, max_fits: int | None = 2000, record: str | os.PathLike[str] | None = None
) -> Report:
    """Fail unless R's numbers are the result's, and return the report.

    By default R's answer is read from the test's record, so no R is needed; a missing or stale
    record fails. `pytest --r-live` asks R, and `pytest --r-record` also renews the record.

    record: the file; by default one for each call in a test, in `r_answers` beside the test.
    """
    __tracebackhide__ = True
    session = pytest_plugin.current
    path = Path(record) if record is not None else session.next_record()
    replay, key = plan_replay(result, max_fits), fingerprint(result, max_fits)
    if session.asks_r:
        answer = Record(key, environment.find_r().is_managed, ask_r(replay))
        if session.records:
            answer.write(path)
    elif not path.is_file():
        raise AssertionError(f"R's answer is not recorded in {path}. {_RENEW}")
    else:
        answer = read_record(path)
        if changes := _changes(answer, key, session.versions):
            raise AssertionError(f"The record {path} is stale: {'; '.join(changes)}. {_RENEW}")
    report = compare_with(replay, answer.reply)
    if not report.ok:
        raise AssertionError(str(report))
    return report


def _changes(record: Record, key: dict[str, str], demanded: dict[str, str]) -> list[str]:
    pinned = {"R": environment.R_VERSION, **environment.PACKAGES} if record.is_managed else {}
    wanted = pinned | demanded
    changes = [f"the {part} changed" for part in key if record.key.get(part) != key[part]]
    return changes + [
        f"it is from {name} {version}, not {wanted[name]}"
        for name, version in record.versions.items()
        if wanted.get(name, version) != version
    ]
