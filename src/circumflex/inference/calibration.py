"""Calibration of held-out probabilities, their Brier score and their decision curve."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol, cast

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from circumflex.arrays import Bools, Floats
from circumflex.compiled.lanes import aligned_zeros
from circumflex.data.labels import Label
from circumflex.data.outcome import Outcome
from circumflex.drawing.display import Display, Displayed
from circumflex.errors import FitError, InputError, one_of, whole_number
from circumflex.inference.roc import read_curve
from circumflex.rcompat.stream import Seed, StreamState, open_stream
from circumflex.resampling import draws
from circumflex.resampling.strata import Strata
from circumflex.types import CalibrationName, ColumnLike

if TYPE_CHECKING:
    from matplotlib.figure import Figure


_NEAREST_TO_CERTAIN = 1e-3


def _logit(probabilities: Floats) -> Floats:
    bounded = np.clip(probabilities, _NEAREST_TO_CERTAIN, 1 - _NEAREST_TO_CERTAIN)
    return np.asarray(np.log(bounded / (1 - bounded)))


class HeldOut(Protocol):
    """A result of `train` or `nested`, with held-out probabilities of the event."""

    @property
    def outcome(self) -> Outcome: ...

    @property
    def probabilities(self) -> Floats: ...


@dataclass(frozen=True)
class Platt:
    """Platt's sigmoid, fitted to the log odds."""

    slope: float
    intercept: float

    @classmethod
    def fit(cls, probabilities: Floats, is_event: Bools) -> "Platt":
        from circumflex.models.svm.sigmoid import fit_sigmoid

        logits, signs = aligned_zeros(2, len(is_event))
        logits[: len(is_event)], signs[: len(is_event)] = _logit(probabilities), 2 * is_event - 1
        a, b = fit_sigmoid(logits, signs, int((~is_event).sum()), int(is_event.sum()))
        if np.isnan(a):
            raise FitError("No sigmoid could be fitted to these probabilities. Try 'isotonic'.")
        return cls(-a, -b)

    def __call__(self, probabilities: Floats) -> Floats:
        return np.asarray(1 / (1 + np.exp(-self.intercept - self.slope * _logit(probabilities))))


@dataclass(frozen=True, eq=False)
class Isotonic:
    """The best rising fit, linear between the probabilities seen and flat beyond them."""

    knots: Floats
    values: Floats

    @classmethod
    def fit(cls, probabilities: Floats, is_event: Bools) -> "Isotonic":
        from scipy.optimize import isotonic_regression

        knots, places, counts = np.unique(probabilities, return_inverse=True, return_counts=True)
        return cls(
            knots, isotonic_regression(np.bincount(places, is_event) / counts, weights=counts).x
        )

    def __call__(self, probabilities: Floats) -> Floats:
        return np.interp(probabilities, self.knots, self.values)


_METHODS: dict[str, type[Platt] | type[Isotonic]] = {"platt": Platt, "isotonic": Isotonic}


@dataclass(frozen=True, repr=False, eq=False)
class Calibration(Displayed):
    """What `calibrate` returns.

    Examples
    --------
    >>> import circumflex as cx
    >>> ad = cx.ad_data()
    >>> x, y = ad[["tau", "Ab_42", "age"]], ad["Class"]
    >>> control = cx.TrainControl("cv", 3)
    >>> fit = cx.train(x, y, "glm", metric="ROC", control=control, event="Impaired", seed=1)
    >>> calibration = cx.calibrate(fit, seed=1)
    >>> calibration.apply([0.2, 0.8]).round(2).tolist()
    [0.2, 0.78]
    >>> len(calibration.bins(4)), len(calibration.decision_curve([0.2, 0.4]))
    (4, 2)
    """

    method: str
    """"platt" or "isotonic"."""
    mapping: Platt | Isotonic
    """Fitted to all subjects, for use on new ones."""
    is_event: Bools
    """Whether each subject had the event."""
    probabilities: Floats
    """Each subject's probability of the event before calibration."""
    calibrated: Floats
    """The same after calibration, each by a mapping fitted without that subject's fold."""
    event: Label
    """The class that counts as positive."""
    start: StreamState
    """The state of R's random numbers when the call began."""

    @property
    def brier(self) -> float:
        """The Brier score before calibration."""
        return float(np.mean((self.probabilities - self.is_event) ** 2))

    @property
    def calibrated_brier(self) -> float:
        """The cross-validated Brier score after calibration."""
        return float(np.mean((self.calibrated - self.is_event) ** 2))

    @property
    def baseline_brier(self) -> float:
        """The Brier score of always predicting the share of events."""
        return float(self.is_event.var())

    def apply(self, probabilities: ArrayLike) -> Floats:
        """Calibrate new probabilities of the event.

        Parameters
        ----------
        probabilities : array-like
            The model's own probabilities.
        """
        return self.mapping(np.asarray(probabilities, float))

    def bins(self, n_bins: int = 5, calibrated: bool = False) -> pd.DataFrame:
        """The mean probability and the share of events in groups of about equal size.

        Parameters
        ----------
        n_bins : int, default 5
            The number of groups.
        calibrated : bool, default False
            Use the calibrated probabilities.
        """
        predicted = self.calibrated if calibrated else self.probabilities
        edges = np.quantile(predicted, np.linspace(0, 1, whole_number(n_bins, "n_bins") + 1)[1:-1])
        rows = pd.DataFrame({"predicted": predicted, "observed": self.is_event})
        groups = rows.groupby(np.searchsorted(edges, predicted))
        return groups.mean().assign(n=groups.size()).reset_index(drop=True)

    def decision_curve(self, thresholds: ArrayLike | None = None) -> pd.DataFrame:
        """Net benefit (Vickers and Elkin 2006) of acting where the risk reaches each threshold.

        Parameters
        ----------
        thresholds : array-like, optional
            The risks at which one would act, by default a fine grid.
        """
        cuts = (
            np.arange(1, 81) / 100
            if thresholds is None
            else np.ravel(np.asarray(thresholds, float))
        )
        if not ((cuts >= 0) & (cuts < 1)).all():
            raise InputError("Thresholds are risks, from 0 up to but not including 1.")
        worth = np.where(self.is_event, 1.0, -(cuts / (1 - cuts))[:, None])
        risks: dict[str, Floats | float] = {
            "model": self.probabilities,
            "calibrated": self.calibrated,
            "treat_all": 1.0,
        }
        benefits = {
            name: (worth * (risk >= cuts[:, None])).mean(axis=1) for name, risk in risks.items()
        }
        return pd.DataFrame({"threshold": cuts} | benefits)

    def plot(self) -> "Figure":
        """The calibration plot and the decision curve."""
        from circumflex.drawing import curves

        return curves.shown(curves.calibration, *plot_data([self]))

    def display(self) -> Display:
        return Display(
            f"Brier score {self.brier:.4f}, and {self.calibrated_brier:.4f} after {self.method} "
            "calibration",
            [
                f"Always predicting the share of events scores {self.baseline_brier:.4f}; the "
                f"event is {self.event!r}"
            ],
            self.bins(),
        )


def calibrate(
    y: ColumnLike | HeldOut,
    probabilities: ColumnLike | None = None,
    *,
    method: CalibrationName = "platt",
    event: Label | None = None,
    folds: int = 5,
    seed: Seed = None,
) -> Calibration:
    """Calibrate held-out probabilities of the event.

    The calibrated figures are themselves cross-validated.

    Parameters
    ----------
    y : array-like or result
        The true classes, or a result of `nested` or `train`, whose held-out predictions are used.
    probabilities : array-like, optional
        Each row's probability of the event, unless `y` is a result.
    method : {"platt", "isotonic"}, default "platt"
        Platt's logistic curve, or isotonic regression.
    event : label, optional
        The class that counts as positive. It becomes the first level.
    folds : int, default 5
        The number of folds that cross-validate the calibration.
    seed : int or RStream, optional
        As `set.seed` just before the call, or an `RStream` to carry on from.

    Returns
    -------
    Calibration
        The mapping, and the Brier scores before and after it.

    Examples
    --------
    >>> import circumflex as cx
    >>> ad = cx.ad_data()
    >>> x, y = ad[["tau", "Ab_42", "age"]], ad["Class"]
    >>> control = cx.TrainControl("cv", 3)
    >>> fit = cx.train(x, y, "glm", metric="ROC", control=control, event="Impaired", seed=1)
    >>> round(cx.calibrate(fit, seed=1).calibrated_brier, 3)
    0.14
    """
    kind = _METHODS[one_of(method, _METHODS, "calibration method")]
    if probabilities is None:
        if not hasattr(type(y), "probabilities"):
            raise InputError("Pass labels and probabilities, or a result of nested or train.")
        result = cast(HeldOut, y)
        y = result.outcome.labels(result.outcome.codes)
        probabilities = result.probabilities
        event = result.outcome.event
    curve = read_curve(y, probabilities, event)
    stream = open_stream(seed)
    present = ~np.isnan(curve.scores)
    risks = curve.scores[present]
    is_event = curve.is_event[present]
    start = stream.snapshot()
    if risks.min() < 0 or risks.max() > 1:
        raise InputError(
            f"Probabilities lie from 0 to 1, but these span {risks.min():g} to {risks.max():g}."
        )
    calibrated = np.empty(len(risks))
    for rows in draws.folds(
        Strata(["0", "1"], is_event.astype(int)), whole_number(folds, "folds", 2), stream
    ):
        calibrated[rows] = kind.fit(np.delete(risks, rows), np.delete(is_event, rows))(risks[rows])
    return Calibration(
        method, kind.fit(risks, is_event), is_event, risks, calibrated, curve.event, start
    )


def plot_data(
    calibrations: Sequence[Calibration],
) -> tuple[list[tuple[str, pd.DataFrame, "pd.Series[float]"]], "pd.Series[float]", float]:
    """The lines of one model's risks before and after each calibration, and what they are held
    against: the net benefit of treating all, and the share of events."""
    first = calibrations[0]
    benefit = first.decision_curve().set_index("threshold")
    lines = [(f"Uncalibrated (Brier {first.brier:.3f})", first.bins(), benefit["model"])]
    for each in calibrations:
        label = f"{each.method.capitalize()} ({each.calibrated_brier:.3f})"
        calibrated = each.decision_curve().set_index("threshold")["calibrated"]
        lines.append((label, each.bins(calibrated=True), calibrated))
    return lines, benefit["treat_all"], float(first.is_event.mean())
