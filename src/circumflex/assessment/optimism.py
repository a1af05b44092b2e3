"""Bootstrap bias correction for a winner (Tsamardinos et al. 2018), adapted to pairs."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from circumflex.arrays import Floats, Ints, Singles
from circumflex.assessment.time_order import require_no_time_order
from circumflex.data.labels import Label
from circumflex.drawing.display import Display, Displayed
from circumflex.errors import InputError, UndefinedError, share
from circumflex.inference import bootstrap
from circumflex.inference.pairing import require_same_subjects
from circumflex.inference.pairs import pair_outcomes, require_no_groups
from circumflex.rcompat.stream import RStream, Seed, StreamState, open_stream
from circumflex.rcompat.summaries import quantiles
from circumflex.running.blas import one_blas_thread
from circumflex.training.evaluation import Evaluation
from circumflex.training.tuning import TrainResult

MAX_OUTCOMES = 500_000_000
_VALUES_AT_ONCE = 4_000_000


@dataclass(frozen=True, repr=False, eq=False)
class BiasCorrected(Displayed):
    """What `bias_corrected` returns: the bootstrap estimate of Tsamardinos et al. 2018.

    Examples
    --------
    >>> import circumflex as cx
    >>> ad = cx.ad_data()
    >>> x, y = ad[["tau", "Ab_42", "age"]], ad["Class"]
    >>> control = cx.TrainControl("cv", 3)
    >>> fit = cx.train(x, y, "glm", metric="ROC", control=control, event="Impaired", seed=1)
    >>> corrected = cx.bias_corrected(fit, n_boot=100, seed=1)
    >>> round(corrected.lower, 3), round(corrected.upper, 3)
    (0.766, 0.88)
    """

    auc: float
    """The mean of the replicates."""
    lower: float
    """The lower percentile limit."""
    upper: float
    """The upper percentile limit."""
    level: float
    """The confidence level."""
    naive: float
    """The best AUC among the candidates."""
    n_candidates: int
    """How many candidates competed."""
    replicates: Floats
    """Each resample's AUC of its winner, on the subjects that it did not draw."""
    event: Label
    """The class that counts as positive."""
    start: StreamState
    """The state of R's random numbers when the call began."""

    def display(self) -> Display:
        return Display(
            f"Bias-corrected AUC {self.auc:.4f}, {100 * self.level:g}% interval {self.lower:.4f} "
            f"to {self.upper:.4f}",
            [
                f"The best of {self.n_candidates:,} candidates scored {self.naive:.4f}; "
                f"{len(self.replicates):,} resamples from {self.start}; the event is {self.event!r}"
            ],
            notes=[
                "This corrects for choosing a winner, but not for features chosen on all subjects."
            ],
        )


def bias_corrected(
    fits: TrainResult | Sequence[TrainResult],
    *,
    n_boot: int = 1000,
    level: float = 0.95,
    seed: Seed = None,
) -> BiasCorrected:
    """The AUC to expect of the best candidate of a fit, or of several fits on the same resamples.

    Each round resamples the subjects, picks the candidate with the best AUC among them, and scores
    it on the pairs of subjects that were not drawn. Nothing is refitted.

    Parameters
    ----------
    fits : TrainResult or list of TrainResult
        Results of `train` with two classes and held-out probabilities.
    n_boot : int, default 1000
        The number of bootstrap resamples.
    level : float, default 0.95
        The confidence level.
    seed : int or RStream, optional
        As `set.seed` just before the call, or an `RStream` to carry on from.

    Returns
    -------
    BiasCorrected
        The corrected AUC and its interval.

    Examples
    --------
    >>> import circumflex as cx
    >>> ad = cx.ad_data()
    >>> x, y = ad[["tau", "Ab_42", "age"]], ad["Class"]
    >>> fit = cx.train(x, y, "knn", metric="ROC", control=cx.TrainControl("cv", 3), seed=1)
    >>> round(cx.bias_corrected(fit, n_boot=100, seed=1).auc, 3)
    0.814
    """
    listed = list(fits) if isinstance(fits, Sequence) else [fits]
    if not listed or not all(isinstance(fit, TrainResult) for fit in listed):
        raise InputError("Bias correction needs a result of train, or a list of them.")
    for fit in listed:
        require_no_time_order(fit, "Bias correction")
    stream = open_stream(seed, listed[0].call.learner.settings.rounding)
    return correct_bias([fit.evaluation for fit in listed], n_boot, share(level, "level"), stream)


def correct_bias(
    evaluations: Sequence[Evaluation], n_boot: int, level: float, stream: RStream
) -> BiasCorrected:
    first = evaluations[0]
    start = stream.snapshot()
    first.outcome.require_two_classes("Bias correction")
    require_no_groups(first.data.groups, "Bias correction")
    outcomes, places = _outcomes(evaluations)
    is_event = first.outcome.is_event
    n_boot = bootstrap.read_n_boot(n_boot, len(is_event))
    counts = np.empty((len(is_event), n_boot), np.uint8)
    counts[is_event], counts[~is_event] = bootstrap.boot_counts(
        is_event.sum(), (~is_event).sum(), n_boot, stream
    )
    events, others = first.resamples.held_out.rows[places]
    found = []
    step = max(1, _VALUES_AT_ONCE // len(events))
    for begin in range(0, n_boot, step):
        for_event = counts[events, begin : begin + step]
        for_other = counts[others, begin : begin + step]
        with one_blas_thread():  # Sums of halves, so single precision is exact.
            winners = (outcomes @ (for_event.astype(np.float32) * for_other)).argmax(axis=0)
        undrawn = ((for_event == 0) & (for_other == 0)).T
        totals = (outcomes[winners] * undrawn).sum(axis=1, dtype=float)
        sizes = undrawn.sum(axis=1)
        found.append(totals[sizes > 0] / sizes[sizes > 0])
    replicates = np.concatenate(found)
    if not len(replicates):
        raise UndefinedError("No resample left a pair of subjects undrawn. Raise n_boot.")
    lower, upper = quantiles(replicates, [(1 - level) / 2, (1 + level) / 2]).tolist()
    naive = float(outcomes.mean(axis=1, dtype=float).max())
    auc = float(replicates.mean())
    return BiasCorrected(
        auc, lower, upper, level, naive, len(outcomes), replicates, first.outcome.event, start
    )


def _outcomes(evaluations: Sequence[Evaluation]) -> tuple[Singles, Ints]:
    """[candidate, pair] for the candidates that never failed, and each pair's held-out places."""
    first = evaluations[0]
    for other in evaluations[1:]:
        require_same_subjects(first.data, other.data, "these fits")
        same_rows = np.array_equal(other.resamples.held_out.rows, first.resamples.held_out.rows)
        if not (same_rows and np.array_equal(other.outcome.codes, first.outcome.codes)):
            raise InputError(
                "These fits differ in their subjects or resamples. Give them one seed."
            )
    places = _pair_places(first, sum(len(each.predictions.predicted) for each in evaluations))
    rows = [
        pair_outcomes(*scores[places]).astype(np.float32)
        for each in evaluations
        for scores in each.predictions.probabilities[:, :, 0]
        if not np.isnan(scores).any()
    ]
    if not rows or not places.size:
        raise UndefinedError(
            "Bias correction needs held-out probabilities: train with metric='ROC'."
        )
    return np.array(rows), places


def _pair_places(evaluation: Evaluation, n_candidates: int) -> Ints:
    """Every event and non-event that were held out together."""
    held_out = evaluation.resamples.held_out
    is_event = evaluation.outcome.is_event[held_out.rows]
    groups = np.split(np.arange(len(is_event)), [] if evaluation.pooled else held_out.starts[1:-1])
    sides = [(group[is_event[group]], group[~is_event[group]]) for group in groups]
    if n_candidates * sum(len(events) * len(others) for events, others in sides) > MAX_OUTCOMES:
        raise InputError(
            f"Candidates x held-out pairs pass the limit of {MAX_OUTCOMES:,}. Use nested."
        )
    return np.hstack(
        [[np.repeat(events, len(others)), np.tile(others, len(events))] for events, others in sides]
    )
