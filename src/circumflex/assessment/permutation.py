"""Is an analysis better than chance? Shuffle the labels and redo all of it."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from circumflex.arrays import Floats, Ints
from circumflex.assessment.time_order import require_no_time_order
from circumflex.drawing.display import Display, Displayed
from circumflex.errors import whole_number
from circumflex.inference.pairs import require_no_groups
from circumflex.rcompat.stream import RStream, Seed, StreamState, open_stream
from circumflex.running.runner import Arrays, Runner, running
from circumflex.training.planning import draw_seeds
from circumflex.training.repeatable import InnerLimits, Repeatable, repeatable, side_by_side

MAX_PERMUTATIONS = 100_000


@dataclass(frozen=True, repr=False, eq=False)
class PermutationTest(Displayed):
    p_value: float
    observed: float
    permuted: Floats
    limits: InnerLimits
    source: Repeatable
    start: StreamState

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
    result: Any,
    n_permutations: int = 199,
    *,
    inner_max_pairs: int | None = None,
    inner_rfe_runs: int | None = None,
    inner_repeats: int | None = None,
    seed: Seed = None,
    n_jobs: int | None = None,
    progress: bool = False,
    scheduler: Any = None,
) -> PermutationTest:
    """How often shuffled labels give as good a winner as the real ones.

    The statistic is the analysis's own estimate for its winner. That is optimistic, but equally
    so for every permutation, so the one-sided p-value is valid.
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
    if limits != InnerLimits():  # The real labels must be analysed with the same savings.
        observed = source.redo(
            data, source.start.resume(), limits, replace(runner, share=0)
        ).estimate
    each = runner.map if side_by_side(source, count, runner) else runner.in_turn
    identity = "permutations", *data.identity, start.state, count
    permuted = np.concatenate([*each(estimate_with, tasks, "permutations", identity)])
    p_value = (1 + int((permuted >= observed).sum())) / (1 + count)
    return PermutationTest(p_value, observed, permuted, limits, source, start)
