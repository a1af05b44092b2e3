"""caret's resamples and their differences: several models side by side."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pandas as pd
from scipy import special

from circumflex.arrays import Floats
from circumflex.drawing.display import Display, Displayed
from circumflex.errors import InputError, listing, one_of, share, warn
from circumflex.inference.pairing import require_same_subjects
from circumflex.rcompat.summaries import quantiles
from circumflex.training.evaluation import Evaluation
from circumflex.training.resampled import ResampledFit

if TYPE_CHECKING:
    from matplotlib.figure import Figure


_LEVEL = 0.95
_OVERLAP = (
    "As in caret, the t tests take the resamples as independent. They share rows, so the p-values "
    "are too small."
)


@dataclass(frozen=True, repr=False, eq=False)
class Differences(Displayed):
    """What `Resampled.diff` returns: paired t tests between models.

    Examples
    --------
    >>> import circumflex as cx
    >>> ad = cx.ad_data()
    >>> x, y = ad[["tau", "Ab_42", "age"]], ad["Class"]
    >>> control = cx.TrainControl("cv", 3)
    >>> fit = cx.train(x, y, "glm", metric="ROC", control=control, event="Impaired", seed=1)
    >>> knn = cx.train(x, y, "knn", metric="ROC", control=control, event="Impaired", seed=1)
    >>> cx.resamples([fit, knn]).diff().table["metric"].tolist()
    ['ROC', 'Sens', 'Spec']
    """

    table: pd.DataFrame
    """A row per metric and pair of models: the first minus the second."""
    level: float
    """The confidence level of each interval, once adjusted for the number of pairs."""
    source: "Resampled"
    """The values that were compared."""

    def plot(self) -> "Figure":
        """The differences and their intervals."""
        from circumflex.drawing import charts

        return charts.shown(charts.differences, self.table)

    def display(self) -> Display:
        facts = [f"Intervals of {self.level:.2%}; p_adjusted is Bonferroni's, within a metric."]
        return Display("Differences between models", facts, self.table, [_OVERLAP])


@dataclass(frozen=True, repr=False, eq=False)
class Resampled(Displayed):
    """What `resamples` returns: several models' metrics in each resample.

    Examples
    --------
    >>> import circumflex as cx
    >>> ad = cx.ad_data()
    >>> x, y = ad[["tau", "Ab_42", "age"]], ad["Class"]
    >>> control = cx.TrainControl("cv", 3)
    >>> fit = cx.train(x, y, "glm", metric="ROC", control=control, event="Impaired", seed=1)
    >>> knn = cx.train(x, y, "knn", metric="ROC", control=control, event="Impaired", seed=1)
    >>> both = cx.resamples({"glm": fit, "knn": knn})
    >>> both.correlations("ROC").shape
    (2, 2)
    >>> both.diff("ROC").table["difference"].round(3).tolist()
    [0.015]
    >>> figure = both.plot("ROC", "dot")
    """

    by_metric: dict[str, pd.DataFrame]
    """A row per resample and a column per model."""
    fits: dict[str, ResampledFit]
    """The results, by name."""
    why_unpaired: str | None = None
    """Why the models' values cannot be paired, and so not tested, if they cannot."""

    @property
    def values(self) -> pd.DataFrame:
        """As caret lays them out: `Resample`, and a column `model~metric` for each."""
        columns = {
            f"{model}~{metric}": table[model]
            for model in self.fits
            for metric, table in self.by_metric.items()
        }
        return pd.DataFrame(columns).reset_index()

    def summary(self) -> pd.DataFrame:
        """The quartiles, range and mean of each metric for each model."""
        n_resamples: dict[object, int] = {
            name: len(fit.evaluation.resamples) for name, fit in self.fits.items()
        }
        rows = [
            (
                metric,
                model,
                *_six_numbers(values.dropna().to_numpy()),
                n_resamples[model] - values.count(),
            )
            for metric, table in self.by_metric.items()
            for model, values in table.items()
        ]
        numbers = ["Min.", "1st Qu.", "Median", "Mean", "3rd Qu.", "Max.", "NA's"]
        return pd.DataFrame(rows, columns=["metric", "model", *numbers])

    def correlations(self, metric: str | None = None) -> pd.DataFrame:
        """The correlations between the models over the resamples: caret's `modelCor`.

        Parameters
        ----------
        metric : str, optional
            The metric to correlate, by default the first.
        """
        self._warn_if_unpaired()
        return next(iter(self._only(metric).values())).corr()

    def diff(self, metric: str | None = None, level: float = 0.95) -> Differences:
        """A paired t test of each model against each later one. They must share their resamples.

        Parameters
        ----------
        metric : str, optional
            The one metric to test, by default all.
        level : float, default 0.95
            The joint confidence level of a metric's intervals, by Bonferroni's rule.
        """
        if self.why_unpaired is not None:
            raise InputError(self.why_unpaired)
        pairs = list(itertools.combinations(self.fits, 2))
        level = 1 - (1 - share(level, "level")) / len(pairs)
        rows = [
            (
                name,
                first,
                second,
                *_t_test(table[first].to_numpy() - table[second].to_numpy(), level),
            )
            for name, table in self._only(metric).items()
            for first, second in pairs
        ]
        names = ["metric", "first", "second", "difference", "lower", "upper", "t", "p_value"]
        p_values = np.reshape([row[-1] for row in rows], (-1, len(pairs)))
        adjusted = np.minimum(p_values * np.isfinite(p_values).sum(axis=1, keepdims=True), 1)
        columns = dict(zip(names, zip(*rows, strict=True), strict=True))
        return Differences(pd.DataFrame({**columns, "p_adjusted": adjusted.ravel()}), level, self)

    def _only(self, metric: str | Sequence[str] | None) -> dict[str, pd.DataFrame]:
        if metric is None or not len(metric):
            return self.by_metric
        names = [metric] if isinstance(metric, str) else metric
        return {name: self.by_metric[one_of(name, self.by_metric, "metric")] for name in names}

    def _warn_if_unpaired(self) -> None:
        if self.why_unpaired is not None:
            warn(f"Resamples are matched by name alone here, as in caret. {self.why_unpaired}")

    def plot(
        self,
        metric: str | Sequence[str] | None = None,
        kind: Literal["box", "dot", "density", "scatter", "matrix", "parallel"] = "box",
        models: Sequence[str] | None = None,
    ) -> "Figure":
        """Draw the models' values over the resamples.

        Parameters
        ----------
        metric : str or list of str, optional
            What to draw. By default all for "box", "dot" and "density", and otherwise the first.
        kind : str, default "box"
            "box" (caret's `bwplot`); "dot", the means with 95% t intervals (`dotplot`); "density"
            (`densityplot`); "scatter", one model against another (`xyplot`); "matrix", each against
            each (`splom`); or "parallel", a line per resample (`parallelplot`).
        models : list of str, optional
            The models to draw. By default all, or for "scatter" the first two.
        """
        from circumflex.drawing import charts, distributions

        one_of(kind, ("box", "dot", "density", "scatter", "matrix", "parallel"), "kind of plot")
        wanted = [models] if isinstance(models, str) else models or self.fits
        names = list(dict.fromkeys(one_of(name, self.fits, "model") for name in wanted))
        tables = {name: table[names] for name, table in self._only(metric).items()}
        if kind == "box":
            return charts.shown(charts.boxes, tables)
        if kind == "dot":
            means = {name: _mean_intervals(table) for name, table in tables.items()}
            return charts.shown(charts.means, means, _LEVEL)
        if kind == "density":
            panels = {
                name: {model: table[model].dropna().to_numpy() for model in names}
                for name, table in tables.items()
            }
            return charts.shown(distributions.densities, panels)
        if len(names) < 2 or (metric is not None and len(tables) > 1):
            raise InputError(f"A {kind!r} plot takes one metric, and two models or more.")
        self._warn_if_unpaired()
        name, table = next(iter(tables.items()))
        if kind == "scatter":
            return charts.shown(distributions.two_models, table[names[:2]], name)
        draw = distributions.all_models if kind == "matrix" else distributions.parallel
        return charts.shown(draw, table, name)

    def display(self) -> Display:
        if self.why_unpaired is not None:
            title = f"{len(self.fits)} models, each on its own resamples"
            return Display(title, (), self.summary(), [self.why_unpaired])
        n_resamples = len(next(iter(self.by_metric.values())))
        return Display(f"{len(self.fits)} models on {n_resamples:,} resamples", (), self.summary())


def _mean_intervals(table: pd.DataFrame) -> pd.DataFrame:
    reach = special.stdtrit(table.count() - 1, (1 + _LEVEL) / 2) * table.sem()
    return pd.DataFrame({"mean": table.mean(), "reach": reach})


def _six_numbers(values: Any) -> list[float]:
    if not len(values):
        return [np.nan] * 6
    return np.insert(quantiles(values, [0, 0.25, 0.5, 0.75, 1]), 3, values.mean()).tolist()


def _t_test(gaps: Floats, level: float) -> tuple[Any, ...]:
    gaps = gaps[~np.isnan(gaps)]
    centre = gaps.mean() if len(gaps) else np.nan
    freedom = len(gaps) - 1
    error = (gaps.std(ddof=1) / np.sqrt(len(gaps)) if freedom > 0 else 0) or np.nan
    with np.errstate(all="ignore"):
        t, reach = centre / error, special.stdtrit(freedom, (1 + level) / 2) * error
    return centre, centre - reach, centre + reach, t, 2 * special.stdtr(freedom, -abs(t))


def resamples(fits: Mapping[str, ResampledFit] | Sequence[ResampledFit]) -> Resampled:
    """Put side by side the results of train, rfe or sbf.

    Parameters
    ----------
    fits : dict or list of ResampledFit
        Two or more results, by name. To test their differences, give the calls one seed and one
        control.

    Returns
    -------
    Resampled
        Each model's metrics in each resample.

    Examples
    --------
    >>> import circumflex as cx
    >>> ad = cx.ad_data()
    >>> x, y = ad[["tau", "Ab_42", "age"]], ad["Class"]
    >>> control = cx.TrainControl("cv", 3)
    >>> fit = cx.train(x, y, "glm", metric="ROC", control=control, event="Impaired", seed=1)
    >>> knn = cx.train(x, y, "knn", metric="ROC", control=control, event="Impaired", seed=1)
    >>> cx.resamples({"glm": fit, "knn": knn}).by_metric["ROC"].mean().round(3).to_dict()
    {'glm': 0.832, 'knn': 0.816}
    """
    named = (
        {str(name): fit for name, fit in fits.items()}
        if isinstance(fits, Mapping)
        else {
            f"Model{i + 1}": fit for i, fit in enumerate(fits if isinstance(fits, Sequence) else ())
        }
    )
    if len(named) < 2 or not all(hasattr(fit, "evaluation") for fit in named.values()):
        raise InputError("resamples needs two or more results of train, rfe or sbf, by name.")
    for name, fit in named.items():
        if fit.evaluation.pooled or not len(fit.evaluation.resamples):
            raise InputError(f"{name!r} has no metrics by resample. Use 'cv' or 'boot'.")
    first = next(iter(named.values()))
    metrics = [
        metric
        for metric in first.evaluation.scoring.names
        if all(metric in fit.evaluation.scoring.names for fit in named.values())
    ]
    if not metrics:
        raise InputError("These results share no metric. Give them one metric or summary_function.")
    why_unpaired = _why_unpaired(named)
    tables = {
        name: fit.evaluation.by_resample(fit.winner).set_index("Resample")
        for name, fit in named.items()
    }
    if why_unpaired is None:  # The same resamples may go by other names in each fit.
        index = next(iter(tables.values())).index
        tables = {name: table.set_axis(index) for name, table in tables.items()}
    by_metric = {
        metric: pd.concat({name: table[metric] for name, table in tables.items()}, axis=1)
        for metric in metrics
    }
    return Resampled(by_metric, named, why_unpaired)


def _why_unpaired(named: dict[str, ResampledFit]) -> str | None:
    (first_name, first), *others = named.items()
    try:
        for name, fit in others:
            _require_paired(first.evaluation, fit.evaluation, listing([first_name, name]))
    except InputError as reason:
        return str(reason)
    return None


def _require_paired(one: Evaluation, other: Evaluation, names: str) -> None:
    require_same_subjects(one.data, other.data, names)
    if one.outcome.levels != other.outcome.levels or not np.array_equal(
        one.outcome.codes, other.outcome.codes
    ):
        raise InputError(
            f"{names} differ in their rows, outcome or event, so they cannot be paired."
        )
    ours = one.resamples
    theirs = other.resamples
    is_same = np.array_equal(ours.held_out.starts, theirs.held_out.starts)
    if not (is_same and np.array_equal(ours.held_out.rows, theirs.held_out.rows)):
        raise InputError(
            f"{names} were scored on different resamples, so their values cannot be paired. Give "
            "train calls one seed and one control, or pass the same index= to all."
        )
