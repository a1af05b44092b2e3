"""A method's options and candidates, as users give them and as results show them."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from circumflex.arrays import Floats
from circumflex.data.dataset import Dataset
from circumflex.errors import InputError, listing, one_of
from circumflex.models.contract import Method, Options, Parameter, crossed


def read_options(
    known: Sequence[Parameter], given: Options, data: Dataset | None = None
) -> dict[str, Any]:
    """Every option of a method, checked, with the defaults filled in."""
    values = {option.name: option.default for option in known}
    for option in known:
        if option.name not in given or (given[option.name] is None and option.default is None):
            continue
        if option.read is None:
            values[option.name] = read_values(option, [given[option.name]]).item()
        else:
            assert data is not None
            values[option.name] = option.read(option, given[option.name], data)
    return values


def grid_as_frame(given: Any) -> pd.DataFrame:
    is_one_row = isinstance(given, Mapping) and not any(map(np.ndim, given.values()))
    try:
        columns = given.to_dict(as_series=False) if hasattr(given, "schema") else given
        return pd.DataFrame([given] if is_one_row else columns)
    except ValueError as error:
        raise InputError(f"tune_grid must be a table with a row per candidate: {error}.") from None


def read_grid(given: Any, method: Method) -> pd.DataFrame:
    """Candidates from a frame, a dict of columns or a list of dicts, without repeats."""
    grid = grid_as_frame(given)
    names = [parameter.name for parameter in method.parameters]
    if not names and list(grid.columns) in ([], ["parameter"]):
        return pd.DataFrame(index=range(1))
    spelt = {name.replace(".", "_"): name for name in names} | {f".{name}": name for name in names}
    found = [spelt.get(name, name) for name in grid.columns.tolist()]
    for column in found:
        one_of(column, names, f"tuning parameter of {method.name}")
    if grid.empty or sorted(found) != sorted(names):
        raise InputError(f"tune_grid for {method.name} needs a row, and columns {listing(names)}.")
    cells = dict(zip(found, grid.to_numpy(object).T.tolist(), strict=True))
    checked = {
        each.name: read_values(each, cells[each.name], " in tune_grid")
        for each in method.parameters
    }
    rows = list(zip(*(values.tolist() for values in checked.values()), strict=True))
    firsts = sorted({row: i for i, row in reversed(list(enumerate(rows)))}.values())
    table = pd.DataFrame({name: values[firsts] for name, values in checked.items()})
    if not tunes_words(method):
        return table
    kinds = dict(zip(found, grid.dtypes, strict=True))
    return table[found].astype({name: kinds[name] for name in found if kinds[name] == "category"})


def tunes_words(method: Method) -> bool:
    """Whether it is one of our methods, and a tuning parameter is a word.

    Its grid keeps the order of its columns and categories, by which caret settles ties.
    """
    return type(method) is Method and any(each.kind is str for each in method.parameters)


def words_as_they_appear(grid: pd.DataFrame) -> pd.DataFrame:
    """As `expand.grid` makes factors: words become categories, in the order of first appearance."""
    words = [name for name in grid if pd.api.types.is_string_dtype(grid[name])]
    return grid.astype({name: pd.CategoricalDtype(pd.Index(grid[name].unique())) for name in words})


def _number(value: Any) -> float:
    try:
        return float(value)
    except (TypeError, ValueError):
        return math.nan


def read_values(parameter: Parameter, given: list[Any], where: str = "") -> Any:
    """An array of the parameter's kind, once every value is found to be allowed."""
    if parameter.kind is str:
        what = f"{parameter.name}{where}"
        return np.array([one_of(each, parameter.choices, what) for each in given])
    if parameter.choices:
        return np.array(given, np.int64)
    if parameter.kind is bool and not all(each is not pd.NA and each in (0, 1) for each in given):
        raise InputError(f"{parameter.name}{where} must be True or False, not {given}.")
    values = np.array(list(map(_number, given)))
    valid = np.isfinite(values) & (values <= parameter.high)
    valid &= values >= parameter.low if parameter.low_allowed else values > parameter.low
    is_whole = parameter.kind is not float and not parameter.takes_fractions
    if is_whole:
        valid &= (values == np.floor(values)) & (values < 2**31)
    if not valid.all():
        kind = "a whole number" if is_whole else "a number"
        low = f"{'of at least' if parameter.low_allowed else 'above'} {parameter.low:g}"
        high = f" and at most {parameter.high:,.10g}" if np.isfinite(parameter.high) else ""
        wrong = given[np.argmin(valid)]
        raise InputError(f"{parameter.name}{where} must be {kind} {low}{high}, not {wrong!r}.")
    return _typed(parameter, values)


def _typed(parameter: Parameter, values: Floats) -> Any:
    if parameter.takes_fractions and ((values % 1).any() or (values >= 2**31).any()):
        return values
    return values.astype(parameter.kind)


def candidate_numbers(method: Method, table: pd.DataFrame) -> Floats:
    """[candidate, parameter], from what `read_grid` gave. A word becomes its position."""
    positions = {
        each.name: list(map(each.choices.index, table[each.name]))
        for each in method.parameters
        if each.kind is str
    }
    names = [each.name for each in method.parameters]
    return np.array(table.assign(**positions)[names].to_numpy(), np.float64, order="C")


def candidate_table(method: Method, grid: Floats) -> pd.DataFrame:
    """A grid under caret's column names."""
    columns = {
        parameter.name: pd.Series(
            [parameter.choices[int(i)] for i in values], dtype=object
        ).infer_objects()
        if parameter.choices
        else _typed(parameter, values)
        for parameter, values in zip(method.parameters, grid.T, strict=True)
    }
    return pd.DataFrame(columns or {"parameter": ["none"]})


def in_ascending_order(table: pd.DataFrame, method: Method) -> pd.DataFrame:
    """Words go in the order of their choices, as the levels of a factor do."""
    ordered = [each for each in method.parameters if each.kind is str or not each.choices]
    names = [each.name for each in ordered]
    numbers = candidate_numbers(replace(method, parameters=tuple(ordered)), table)
    keys = pd.DataFrame(numbers, columns=names)
    return table.iloc[keys.sort_values(names, kind="stable").index]


def expand_grid(
    columns: Mapping[str, ArrayLike] | None = None, /, **more: ArrayLike
) -> pd.DataFrame:
    """R's `expand.grid`: every combination, with the first parameter varying fastest.

    Parameters
    ----------
    columns : dict, optional
        The values of each parameter, by name.
    **more
        More of the same. A name that Python reserves ends in an underscore, as `lambda_` does.

    Returns
    -------
    DataFrame
        A row per combination, for `tune_grid`.

    Examples
    --------
    >>> import circumflex as cx
    >>> cx.expand_grid(alpha=[0, 1], lambda_=[0.1, 1]).to_dict("list")
    {'alpha': [0, 1, 0, 1], 'lambda': [0.1, 0.1, 1.0, 1.0]}
    """
    named = {
        name.removesuffix("_"): np.ravel(each) for name, each in {**(columns or {}), **more}.items()
    }
    return words_as_they_appear(pd.DataFrame(crossed(named)))
