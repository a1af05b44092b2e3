"""The errors and the warning that circumflex raises, and checks shared by all entry points."""

import difflib
import numbers
import re
import warnings
from collections.abc import Iterable, Mapping
from dataclasses import fields
from typing import Any, SupportsInt

_RENAMED = {  # R's names, bare, where ours differ by more than the spelling.
    "trcontrol": ("train_control", "control"),
    "traincontrol": ("control",),
    "rfecontrol": ("control",),
    "sbfcontrol": ("control",),
    "preproc": ("pre_process",),
    "preprocoptions": ("pre_process_options",),
    "naomit": ("omit",),
    "napass": ("pass",),
    "nafail": ("fail",),
    "positive": ("event",),
}


class CircumflexError(Exception):
    """The base of every error that circumflex raises on purpose.

    Examples
    --------
    >>> import circumflex as cx
    >>> issubclass(cx.InputError, cx.CircumflexError)
    True
    """


class InputError(CircumflexError, ValueError):
    """The data or the options cannot be used. The message names the cause and the way out.

    Examples
    --------
    >>> import circumflex as cx
    >>> try:
    ...     cx.TrainControl("cv", number=1)
    ... except cx.InputError as error:
    ...     print(error)
    number must be a whole number of at least 2, not 1.
    """


class UndefinedError(InputError):
    """The statistic asked for does not exist for these data.

    Examples
    --------
    >>> import circumflex as cx
    >>> issubclass(cx.UndefinedError, cx.InputError)
    True
    """


class FitError(CircumflexError, RuntimeError):
    """No model could be fitted. The message gives the causes.

    Examples
    --------
    >>> import circumflex as cx
    >>> issubclass(cx.FitError, RuntimeError)
    True
    """


class ClusterError(CircumflexError, RuntimeError):
    """The dask cluster cannot be reached, or cannot do the work.

    Examples
    --------
    >>> import circumflex as cx
    >>> issubclass(cx.ClusterError, cx.CircumflexError)
    True
    """


class CircumflexWarning(UserWarning):
    """The result stands, but something about it should be known.

    Examples
    --------
    >>> import warnings
    >>> import circumflex as cx
    >>> with warnings.catch_warnings():
    ...     warnings.simplefilter("error", cx.CircumflexWarning)  # Stop at the first one.
    """


def warn(message: str) -> None:
    warnings.warn(message, CircumflexWarning, stacklevel=3)


def listing(names: Iterable[object], limit: int = 12) -> str:
    """Quote names for a message, cutting a long list short."""
    quoted = [repr(name) for name in names]
    rest = f" and {len(quoted) - limit} more" if len(quoted) > limit else ""
    return ", ".join(quoted[:limit]) + rest


def counted(number: int, noun: str) -> str:
    """Such as "1 pair" and "1,200 pairs"."""
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"


def place(position: SupportsInt) -> str:
    """Where a row is: for Python, from 0, and for someone who counts the rows of a file."""
    return f"position {position} (data row {int(position) + 1})"


def bare_name(name: object) -> str:
    """What `tuneLength`, `tune.length` and `tune_length` have in common."""
    return re.sub(r"[._ ]", "", str(name).lower())


def nearest(name: object, choices: Iterable[str]) -> str | None:
    """The choice that `name` plausibly stands for: R's spelling of it, a slip, or its beginning."""
    given, listed = bare_name(name), list(choices)
    renamed = [choice for choice in _RENAMED.get(given, ()) if choice in listed]
    by_bare_name = {bare_name(choice): choice for choice in reversed(listed)}
    if given in by_bare_name:
        return by_bare_name[given]
    if renamed:
        return renamed[0]
    of_same_letters = [each for each in by_bare_name if sorted(each) == sorted(given)]
    for close in of_same_letters + difflib.get_close_matches(given, by_bare_name, 5, cutoff=0.5):
        if _is_slip(given, close) or (len(given) > 2 and close.startswith(given)):
            return by_bare_name[close]
    return None


def _is_slip(one: str, other: str) -> bool:
    """One letter is wrong, missing or out of place, or in a long name one in five."""
    blocks = difflib.SequenceMatcher(None, one, other).get_matching_blocks()
    length = max(len(one), len(other))
    return length - sum(block.size for block in blocks) <= max(1, length // 5)


def one_of(name: object, valid: Iterable[str], what: str) -> str:
    """Return `name` if it is valid, and otherwise refuse it with the nearest valid name."""
    choices = list(valid)
    if isinstance(name, str) and name in choices:
        return name
    meant = nearest(name, choices)
    hint = "" if meant is None else f" Did you mean {meant!r}?"
    known = f"Choose from {listing(choices)}." if choices else "There are none to choose from."
    raise InputError(f"Unknown {what} {name!r}.{hint} {known}")


def whole_number(value: object, what: str, least: int = 1, most: int | None = None) -> int:
    """Return `value` as an int within the bounds, or refuse it."""
    if isinstance(value, numbers.Real) and not isinstance(value, bool):
        number = float(value)
        if number.is_integer() and number >= least and (most is None or number <= most):
            return int(number)
    bounds = f"of at least {least:,}" if most is None else f"from {least:,} to {most:,}"
    raise InputError(f"{what} must be a whole number {bounds}, not {value!r}.")


def share(value: object, what: str) -> float:
    """Return `value` if it lies strictly between 0 and 1, or refuse it."""
    if isinstance(value, numbers.Real) and 0 < float(value) < 1:
        return float(value)
    raise InputError(f"{what} must lie between 0 and 1, not {value!r}.")


def known_fields(given: Mapping[str, Any], kind: Any, what: str) -> Mapping[str, Any]:
    """Return `given` if all its keys are fields of the dataclass `kind`."""
    for name in given:
        one_of(name, [field.name for field in fields(kind)], what)
    return given
