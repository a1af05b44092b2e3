"""Help in writing a grid: caret's `modelLookup`, and kernlab's `sigest`."""

import pandas as pd

from circumflex.data.dataset import read_dataset
from circumflex.data.frames import as_frame
from circumflex.data.table import read_predictors
from circumflex.errors import InputError, listing
from circumflex.models.kernels import sampled_square_distances
from circumflex.models.registry import METHODS, named_method
from circumflex.rcompat.stream import Seed, open_stream
from circumflex.rcompat.summaries import quantiles
from circumflex.types import TableLike


def model_lookup(model: str | None = None) -> pd.DataFrame:
    """The tuning parameters of a method, and what it can fit: caret's `modelLookup`.

    Parameters
    ----------
    model : str, optional
        A method's name. By default all that run natively.

    Returns
    -------
    DataFrame
        A row per tuning parameter: `model`, `parameter`, and whether the method fits a regression
        (`forReg`), fits classes (`forClass`) and gives probabilities (`probModel`). As in caret, a
        method that tunes nothing has the parameter "parameter".

    Examples
    --------
    >>> import circumflex as cx
    >>> cx.model_lookup("glmnet")
        model parameter  forReg  forClass  probModel
    0  glmnet     alpha    True      True       True
    1  glmnet    lambda    True      True       True
    """
    rows = []
    for name in METHODS if model is None else [model]:
        method = named_method(name)
        fits_classes = "two-class" in method.outcomes
        abilities = {
            "forReg": "regression" in method.outcomes,
            "forClass": fits_classes,
            "probModel": fits_classes and method.gives_probabilities,
        }
        for parameter in [each.name for each in method.parameters] or ["parameter"]:
            rows.append({"model": name, "parameter": parameter, **abilities})
    return pd.DataFrame(rows)


def sigest(
    x: TableLike | str,
    data: TableLike | None = None,
    *,
    frac: float = 0.5,
    scaled: bool = True,
    seed: Seed = None,
) -> "pd.Series[float]":
    """A range of good values for the radial kernel's sigma: kernlab's `sigest`.

    Parameters
    ----------
    x : table or str
        The predictors, which must be numbers, or a formula. Rows with gaps are left out.
    data : table, optional
        The table of a formula.
    frac : float, default 0.5
        How many pairs of rows to sample, as a share of the rows.
    scaled : bool, default True
        Standardise the columns first. As in kernlab, one constant column turns that off.
    seed : int or RStream, optional
        As `set.seed` just before the call, or an `RStream` to carry on from.

    Returns
    -------
    Series
        The reciprocals of the 90%, 50% and 10% quantiles of the pairs' squared distances.

    Examples
    --------
    >>> import circumflex as cx
    >>> cx.sigest(cx.ad_data()[["tau", "Ab_42", "age"]], seed=1).index.tolist()
    ['90%', '50%', '10%']
    """
    if not 0 < frac <= 1:
        raise InputError(f"frac must be above 0 and at most 1, not {frac!r}.")
    if isinstance(x, str):
        dataset = read_dataset(x, data, na_action="omit")
        columns, table = dataset.variables.columns, dataset.predictors
    else:
        table = read_predictors(as_frame(x))
        columns = table.columns
    factors = [column.name for column in columns if column.levels]
    if factors:
        raise InputError(
            f"sigest takes numbers, and {listing(factors)} hold categories. Code them with "
            "dummy_vars first."
        )
    squares = sampled_square_distances(table.values, open_stream(seed), frac, scaled)
    return pd.Series(1 / quantiles(squares, [0.9, 0.5, 0.1]), ["90%", "50%", "10%"])
