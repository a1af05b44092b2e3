"""Assert in a test that a result is R's, from a recorded answer or from R itself."""

import os
from dataclasses import replace
from pathlib import Path

from rbridge import environment, pytest_plugin
from rbridge.checking import ask_r, compare_with, plan_replay
from rbridge.records import Record, fingerprint, read_record
from rbridge.replay.findings import Replay
from rbridge.report import Report

_RENEW = "With R at hand (`circumflex r install`), run `pytest --r-record` and commit the file."


def assert_matches_r(
    result: object, *, max_fits: int | None = 2000, record: str | os.PathLike[str] | None = None
) -> Report:
    """Fail unless R's numbers are the result's, and return the report.

    By default R's answer is read from the test's record, so no R is needed; a missing or stale
    record fails. `pytest --r-live` asks R, and `pytest --r-record` also renews the record.

    Parameters
    ----------
    result : object
        Anything that `check` takes.
    max_fits : int or None, default 2000
        As in `check`.
    record : path, optional
        The file of R's answer. By default each call in a test has one, in `r_answers` beside it.

    Returns
    -------
    Report
        Its `stock_agrees` is None if the record is in format 1, which holds no run of stock R.

    Examples
    --------
    >>> def test_model():
    ...     assert_matches_r(cx.train("Class ~ tau", cx.ad_data(), "glm", seed=1))
    """
    __tracebackhide__ = True
    session = pytest_plugin.current
    path = Path(record) if record is not None else session.next_record()
    replay = plan_replay(result, max_fits)
    if session.asks_r:
        answer = Record(
            fingerprint(result, max_fits), environment.find_r().is_managed, ask_r(replay)
        )
        if session.records:
            answer.write(path)
    elif not path.is_file():
        raise AssertionError(f"R's answer is not recorded in {path}. {_RENEW}")
    else:
        answer = read_record(path)
        key = fingerprint(result, max_fits, answer.version)
        if changes := _changes(answer, key, session.versions):
            raise AssertionError(f"The record {path} is stale: {'; '.join(changes)}. {_RENEW}")
    if answer.version == 1:
        return _assert_matches_format_1(replay, answer, path)
    report = compare_with(replay, answer.reply)
    if not report.ok:
        raise AssertionError(str(report))
    return report


def _assert_matches_format_1(replay: Replay, record: Record, path: Path) -> Report:
    __tracebackhide__ = True
    advice = (
        f"The record {path} is in format 1. Unless the data have changed, a fix since then may "
        f"have moved this number. {_RENEW}"
    )
    try:
        report = replace(compare_with(replay, record.reply), stock_was_run=False, stock_figures=())
    except (LookupError, ValueError) as error:
        raise AssertionError(f"R's answer does not fit this result. {advice}") from error
    if not report.ok:
        raise AssertionError(f"{report}\n\n{advice}")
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
