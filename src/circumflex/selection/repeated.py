"""rfe repeated from many seeds, keeping what most runs select."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from circumflex.data.dataset import Dataset, read_dataset
from circumflex.drawing.display import Display, Displayed
from circumflex.errors import whole_number
from circumflex.rcompat.stream import RStream, Seed, StreamState, open_stream
from circumflex.rcompat.versions import rules_for
from circumflex.running.runner import Runner, running
from circumflex.selection.rfe import Elimination, Rfe, RfeControl, RfeResult
from circumflex.training.planning import draw_seeds

MAX_RUNS = 10_000


@dataclass(frozen=True, repr=False, eq=False)
class RepeatedRfe(Displayed):
    rates: "pd.Series[float]"
    """The share of runs that selected each variable."""
    selected: list[str]
    """The variables that more than half of the runs selected, in the order of the columns."""
    runs: tuple[RfeResult, ...]
    start: StreamState | None = None
    """The stream that the runs' seeds were drawn from, unless a study drew them."""

    def display(self) -> Display:
        table = self.rates.sort_values(ascending=False, kind="stable").reset_index()
        kept = f"Selected by more than half: {', '.join(self.selected) or 'none'}"
        return Display(
            f"rfe, repeated {len(self.runs):,} times", [self.runs[0].data.describe()], table, [kept]
        )


def repeat_rfe(
    call: Rfe,
    data: Dataset,
    streams: Sequence[RStream],
    as_in: str | None,
    runner: Runner,
    start: StreamState | None = None,
) -> RepeatedRfe:
    calls = [call.start(data, stream, as_in) for stream in streams]
    identity = *calls[0].search.identity, [each.start.state for each in calls]
    answers = runner.map(Elimination.predict_all, calls, "rfe", identity)
    runs = list(map(Elimination.result, calls, answers))
    counts = Counter(name for run in runs for name in run.opt_variables)
    names = pd.Index(data.predictors.names, name="variable")
    rates = pd.Series([counts[name] / len(runs) for name in names], names, name="rate")
    return RepeatedRfe(
        rates, [name for name in names if 2 * counts[name] > len(runs)], tuple(runs), start
    )


def repeated_rfe(
    x: Any,
    y: Any,
    sizes: Sequence[int] | None = None,
    *,
    runs: int = 100,
    functions: str = "rf",
    control: RfeControl | None = None,
    metric: str | None = None,
    groups: Any = None,
    independent: Sequence[str] = (),
    event: object = None,
    seed: Seed = None,
    as_in: str | None = None,
    n_jobs: int | None = None,
    progress: bool = False,
    scheduler: Any = None,
    **options: Any,
) -> RepeatedRfe:
    """Run `rfe` from `runs` seeds, drawn first from `seed`.

    By default it tries every size under 10-fold cross-validation, as in Grassi 2018.
    """
    data = read_dataset(x, y, event, groups=groups, independent=independent)
    stream = open_stream(seed, rules_for(as_in).rounding)
    sizes = range(1, len(data.predictors.columns) + 1) if sizes is None else sizes
    call = Rfe(sizes, functions, control or RfeControl("cv"), metric, options)
    start = stream.snapshot()
    seeds = draw_seeds(stream, whole_number(runs, "runs", 1, MAX_RUNS))
    with running(n_jobs, progress, scheduler) as runner:
        return repeat_rfe(
            call, data, [stream.reseeded(each) for each in seeds], as_in, runner, start
        )
