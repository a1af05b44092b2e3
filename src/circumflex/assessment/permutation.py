"""Is an analysis better than chance? Shuffle the labels and redo all of it."""

from dataclasses import dataclass, replace

import numpy as np

from circumflex.arrays import Floats, Ints
from circumflex.assessment.time_order import require_no_time_order
from circumflex.drawing.display import Display, Displayed
from circumflex.errors import whole_number
from circumflex.inference.pairs import require_no_groups
from circumflex.rcompat.stream import RStream, Seed, StreamState, open_stream
from circumflex.running.runner import Arrays, Runner, running
from circumflex.training.planning import draw_seeds
from circumflex.training.repeatable import (
    Analysis,
    InnerLimits,
    Repeatable,
    repeatable,
    side_by_side,
)
from circumflex.types import Scheduler

MAX_PERMUTATIONS = 100_000


@dataclass(frozen=True, repr=False, eq=False)
class PermutationTest(Displayed):
    """What `permutation_test` returns.

    Examples
    --------
    >>> import circumflex as cx
    >>> ad = cx.ad_data()
    >>> x, y = ad[["tau", "Ab_42", "age"]], ad["Class"]
    >>> control = cx.TrainControl("cv", 3)
    >>> fit = cx.train(x, y, "glm", metric="ROC", control=control, event="Impaired", seed=1)
    >>> test = cx.permutation_test(fit, 9, seed=1)
    >>> bool(test.observed > test.permuted.max())
    True
    """

    p_value: float
    """The share of labellings, the real one included, that do at least as well as the real one."""
    observed: float
    """The estimate with the real labels, negated if lower is better."""
    permuted: Floats
    """The same for each permutation."""
    limits: InnerLimits
    """The limits on pairs, runs and repeats under which the analysis was redone."""
    source: Repeatable
    """The analysis that was tested."""
    start: StreamState
    """The state of R's random numbers when the call began."""

    def display(self) -> Display:
        return Display(
            f"Permutation test: p = {self.p_value:.4g}",
            [
                f"{self.observed:.4f} with the real labels, and {self.permuted.mean():.4f} on "
                f"average over {len(self.permuted):,} permutations from {self.start}; the event is "
                f"{self.source.data.outcome.event!r}",
                f"Redone for each: {self.limits.describe_with(self.source.steps)}",
            ],
        )


def permutation_test(
    result: Analysis,
    n_permutations: int = 199,
    *,
    inner_max_pairs: int | None = None,
    inner_rfe_runs: int | None = None,
    inner_repeats: int | None = None,
    seed: Seed = None,
    n_jobs: int | None = None,
    progress: bool = False,
    scheduler: Scheduler | None = None,
) -> PermutationTest:
    """How often shuffled labels give as good a winner as the real ones.

    The statistic is the analysis's own estimate for its winner. That is optimistic, but equally so
    for every permutation, so the one-sided p-value is valid.

    Parameters
    ----------
    result : Analysis
        A result of `train`, `rfe`, `sbf`, `ensemble_select` or `grassi`.
    n_permutations : int, default 199
        How often the labels are shuffled. The smallest p-value is one over this plus one.
    inner_max_pairs : int, optional
        To save time under leave-pair-out, each rerun uses a sample of at most this many pairs.
    inner_rfe_runs : int, optional
        The number of rfe runs in each rerun of Grassi's study.
    inner_repeats : int, optional
        The number of rounds of cross-validation in each rerun of the ensemble.
    seed : int or RStream, optional
        As `set.seed` just before the call, or an `RStream` to carry on from.
    n_jobs : int, optional
        The number of threads, by default one per core. It never changes a result.
    progress : bool, default False
        Show a progress bar.
    scheduler : str or Client, optional
        A dask.distributed scheduler's address, or a client, to run the fits there.

    Returns
    -------
    PermutationTest
        The p-value, and the estimate under each permutation.

    Examples
    --------
    >>> import circumflex as cx
    >>> ad = cx.ad_data()
    >>> x, y = ad[["tau", "Ab_42", "age"]], ad["Class"]
    >>> control = cx.TrainControl("cv", 3)
    >>> fit = cx.train(x, y, "glm", metric="ROC", control=control, event="Impaired", seed=1)
    >>> cx.permutation_test(fit, 19, seed=1).p_value
    0.05
    """
    source = repeatable(result)
    stream = open_stream(seed, source.start.sample_kind == "Rounding")
    with running(n_jobs, progress, scheduler) as runner:
        return run_permutations(
            source,
            n_permutations,
            InnerLimits(inner_max_pairs, inner_rfe_runs, inner_repeats),
            stream,
            runner,
        )


def run_permutations(
    source: Repeatable, n_permutations: int, asked: InnerLimits, stream: RStream, runner: Runner
) -> PermutationTest:
    count = whole_number(n_permutations, "n_permutations", 1, MAX_PERMUTATIONS)
    data = source.data
    require_no_groups(data.groups, "A permutation test")
    require_no_time_order(source, "A permutation test")
    limits = source.limits_for(asked)
    start = stream.snapshot()
    orders = [stream.sample(data.n_rows) for _ in range(count)]
    tasks = list(zip(orders, draw_seeds(stream, count), strict=True))

    def estimate_with(task: tuple[Ints, int], inner: Runner) -> Arrays:
        shuffled = replace(data, outcome=data.outcome.take(task[0]))
        return (np.array(source.redo(shuffled, stream.reseeded(task[1]), limits, inner).estimate),)

    observed = source.estimate
    if limits != InnerLimits():  # The real labels must be analysed within the same limits.
        observed = source.redo(
            data, source.start.resume(), limits, replace(runner, share=0)
        ).estimate
    each = runner.map if side_by_side(source, count, runner) else runner.in_turn
    identity = "permutations", *data.identity, start.state, count
    permuted = np.concatenate([*each(estimate_with, tasks, "permutations", identity)])
    p_value = (1 + int((permuted >= observed).sum())) / (1 + count)
    return PermutationTest(p_value, observed, permuted, limits, source, start)
