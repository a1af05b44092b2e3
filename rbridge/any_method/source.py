"""`rbridge.method`, and `rbridge.load` for the models that it leads to."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from circumflex.errors import InputError, one_of
from circumflex.models.caret_methods import caret_packages
from circumflex.models.contract import Method, Options
from circumflex.models.external import MethodRequest
from circumflex.training.saved import SavedModel, read_model
from circumflex.types import Option, PathLike
from rbridge.any_method.description import describe, options_in_r, outcomes_of, tuned_columns
from rbridge.any_method.fits import REMARK, Specification, record, record_from


@dataclass(frozen=True, repr=False)
class CaretMethod:
    """One of caret's methods, run by R. Make one with `rbridge.method`.

    Examples
    --------
    >>> import rbridge
    >>> rbridge.method("earth", pmethod="none").options
    {'pmethod': 'none'}
    """

    name: str
    """caret's name for it."""
    options: Mapping[str, Option] = field(default_factory=dict)
    """The arguments for its R function."""

    def __repr__(self) -> str:
        return f"<caret's method {self.name!r}. {REMARK}>"

    def method_for(self, request: MethodRequest) -> tuple[Method, Options]:
        outcome = request.data.outcome
        described = describe(self.name, outcome.task)
        if outcome.task not in outcomes_of(described):
            raise InputError(
                f"caret's {self.name!r} cannot fit a {outcome.task} outcome, only "
                f"{' and '.join(outcomes_of(described))}. Choose another method, or set task=."
            )
        options = options_in_r(self.name, {**self.options, **request.options}, described)
        specification = Specification(
            name=self.name,
            label=described["label"][0],
            parameters=tuple(name for name in described["parameters"] if name != "parameter"),
            tuned=tuple(tuned_columns(described, request.tune_grid, request.search)),
            option_names=tuple(options),
            classes=tuple(outcome.level_texts),
            takes_weights=bool(described["takes_weights"][0]),
            has_probabilities=bool(described["has_probabilities"][0]),
            has_importance=bool(described["has_importance"][0]),
            is_weighted=request.data.weights is not None,
            from_formula=request.data.formula is not None,
            is_sampled=request.sampling is not None,
        )
        return record(specification), options


def method(name: str, /, **options: Option) -> CaretMethod:
    """Any of caret's methods, for `method=` in `train`, with R doing the fits.

    The grid, the fits and the predictions are caret's own, and so are the numbers from a seed.
    Resampling, preprocessing and all that follows a fit are circumflex's. It is as slow as caret,
    and the model needs R to predict. `circumflex r install --method NAME` installs its packages.

    Parameters
    ----------
    name : str
        caret's name for the method, such as "C5.0".
    **options
        Arguments for its R function, with `_` for `.`: numbers, truths, single words, lists of
        those, and dicts for R's named lists. They can also be given to `train`, unless `train`
        has an argument of that name, such as `control`.

    Returns
    -------
    CaretMethod

    See Also
    --------
    load : Open such a model once it has been saved.

    Examples
    --------
    >>> import circumflex as cx
    >>> import rbridge
    >>> method, folds = rbridge.method("LogitBoost"), cx.TrainControl("cv", 3)
    >>> fit = cx.train("Class ~ tau + Ab_42", cx.ad_data(), method, control=folds, seed=1)
    >>> fit.results["nIter"].tolist()
    [11, 21, 31]
    """
    return CaretMethod(one_of(name, caret_packages(), "method of caret's"), options)


def load(path: PathLike, *, trust: bool = False) -> SavedModel:
    """Read a saved model, even one that `rbridge.method` fitted.

    Such a file holds an R object, which can run any code when R reads it. Open only a file that
    you made, or that comes from someone whose programs you would run.

    Parameters
    ----------
    path : path
        A file that `.save` wrote.
    trust : bool, default False
        Whether R may read what the file holds. Without it this is `circumflex.load`.

    Returns
    -------
    SavedModel

    Examples
    --------
    >>> import rbridge
    >>> model = rbridge.load("c50.cxm", trust=True)  # doctest: +SKIP
    """
    return read_model(path, _revived if trust is True else None)


def _revived(specification: Mapping[str, Any]) -> Method:
    return replace(record_from(specification), source=method(specification["name"]))
