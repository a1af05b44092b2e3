"""Replay curves, pair scores, intervals and tests."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, cast

import numpy as np
import pandas as pd

from circumflex.inference.pairs import PairScores, pair_outcomes
from circumflex.inference.results import Comparison, Interval
from circumflex.inference.roc import GivenScores, Roc
from circumflex.training.tuning import TrainResult
from rbridge.rds import type_in_r
from rbridge.replay.arguments import stream_argument
from rbridge.replay.findings import Answer, Findings, Replay, put_in
from rbridge.replay.train import TrainReplay, replay_train
from rbridge.report import StockFigure
from rbridge.script import Code, Script, call

SCORE_INTERVAL = "The score interval was computed by our own R code, since no package has it."
_PAIR_TESTS = {
    "doubled": "The doubled-variance test was computed by our own R code, since no package has it.",
    "grassi": "The t test of Grassi 2018 was computed by our own R code, from boot's replicates.",
}


@dataclass(frozen=True)
class Source:
    """What an interval or test is computed from: in R, and here with R's order of near ties."""

    in_r: Code
    adjusted: Callable[[], Any]
    fit: Code | None = None


def _write_curve(curve: Roc, script: Script) -> Code:
    """The call of pROC's roc, on the labels and scores as the user gave them if there are such."""
    given = curve.given or GivenScores(pd.Series(curve.is_event), pd.Series(curve.scores), True)
    labels = given.y.astype(object)
    is_event = labels.isin([1 if given.event is None else given.event])
    if not is_event.any():  # It was named in another spelling.
        is_event = labels.isin([curve.event])
    content = {"response": given.y, "score": given.score, "event": given.y[is_event].head(1)}
    sent = script.send("scores", content)
    name = Code(sent.text.replace("input$scores", "roc_curve"))
    rating = call(
        "roc",
        sent["response"],
        _as_predictor(sent["score"], given.score),
        levels=call("control_and_case", sent["response"], sent["event"]),
        direction=curve.direction,
        quiet=True,
    )
    script.say(f"{name} <- {rating}")
    return name


def _as_predictor(sent: Code, score: "pd.Series[Any]") -> Code:
    """pROC takes only numbers and ordered factors."""
    if type_in_r(score) == "factor":
        return sent if score.cat.ordered else call("as.numeric", call("as.character", sent))
    return sent if type_in_r(score) in ("integer", "double") else call("as.numeric", sent)


def replay_curve(curve: Roc, replay: Replay) -> Source:
    script = replay.script
    script.use("intervals", "roc")
    script.attached.append("pROC")
    in_r = _write_curve(curve, script)
    variable = script.call("curve", "describe_curve", in_r)

    def compare(answers: Answer, findings: Findings) -> None:
        answer = answers[variable.text]
        best = np.column_stack(list(answer["shown"]["best"].values()))
        partial = [curve.partial_auc((1, 0.8), focus) for focus in ("specificity", "sensitivity")]
        findings.compare(
            "curve", "thresholds and rates", curve.coords("all"), answer["points"], "numeric"
        )
        findings.compare("auc", "AUC", curve.auc, answer["shown"]["auc"], "interval", show=True)
        findings.compare("coordinates", "best points", curve.coords("best"), best, "numeric")
        findings.compare(
            "partial auc", "over rates from 0.8 to 1", partial, answer["partial"], "numeric"
        )

    replay.then(compare)
    return Source(in_r, lambda: curve)


def replay_pairs(
    pairs: PairScores, replay: Replay, data: Code | None = None, refit: bool = True
) -> Source:
    fit = pairs.origin if isinstance(pairs.origin, TrainResult) else None
    trained = replay_train(fit, replay, data) if fit and refit else None
    replay.script.use("intervals")
    if trained is None or not trained.winner_is_whole:

        @replay.then
        def admit(answers: Answer, findings: Findings) -> None:
            findings.taken_from_us.append("the pair matrix of any model that R did not refit")
            findings.fits_in_all += fit.plan.n_fits if fit and not refit else 0

        return Source(replay.script.send("pairs", pairs.matrix), lambda: pairs)

    def compare(answers: Answer, findings: Findings) -> None:
        answer = answers[trained.variable.text]
        ours = _with_r_order(pairs, trained)
        findings.compare("pairs", "the winner's pair matrix", ours.matrix, answer["pairs"])
        findings.compare(
            "auc", "leave-pair-out AUC", ours.auc, answer["auc"], "interval", show=True
        )

    replay.then(compare)
    replay.script.use_caret_helpers()
    matrix = trained.variable["pairs"]
    replay.script.say(f"{matrix} <- {trained.pair_matrix}")
    return Source(matrix, lambda: _with_r_order(pairs, trained), trained.variable)


def _with_r_order(pairs: PairScores, trained: TrainReplay) -> PairScores:
    before, after = (
        pair_outcomes(*each.pair_scores(trained.fit.winner))
        for each in (trained.fit.evaluation, trained.adjusted)
    )
    if np.array_equal(before, after, equal_nan=True):
        return pairs
    return replace(pairs, matrix=put_in(pairs.matrix, before, after))


def replay_source(source: Roc | PairScores, replay: Replay) -> Source:
    if isinstance(source, PairScores):
        return replay_pairs(source, replay)
    if source.given is None:
        replay.then(lambda _, findings: findings.taken_from_us.append("the curve's scores"))
    return replay_curve(source, replay)


def _resampling(result: Interval | Comparison) -> dict[str, Any]:
    """The arguments that repeat a result's bootstrap, if it has one."""
    return {"n_boot": result.n_boot, "seed": result.start.resume()} if result.start else {}


def _grouped_sizes(source: Roc | PairScores, script: Script) -> Code | None:
    if isinstance(source, Roc) or source.groups is None:
        return None
    script.use("resamples")
    classes = script.send("classes", 1.0 * ~source.is_event)
    return call("independent_sizes", classes, script.send("groups", 1.0 * source.groups))


def replay_interval(interval: Interval, replay: Replay, source: Source | None = None) -> None:
    script = replay.script
    subject = cast(Roc | PairScores, interval.source)
    known = source or replay_source(subject, replay)
    # Our own formula on our own pair matrix would confirm nothing, in whatever language.
    confirms = source is None and interval.method != "score"
    variable = script.call(
        "interval",
        "curve_interval" if isinstance(interval.source, Roc) else "pair_interval",
        known.in_r,
        method=interval.method,
        level=interval.level,
        n_boot=interval.n_boot,
        stream=stream_argument(script, interval.start),
        sizes=_grouped_sizes(subject, script),
    )

    def limits_of(source: PairScores) -> list[float]:
        with warnings.catch_warnings(action="ignore"):
            again = source.ci(
                cast(Any, interval.method), level=interval.level, **_resampling(interval)
            )
        return [again.estimate, again.lower, again.upper]

    def compare(answers: Answer, findings: Findings) -> None:
        shown = answers[variable.text]["shown"]
        if interval.method == "score":
            findings.patches.append(SCORE_INTERVAL)
        if interval.method == "score" and source is None:
            limits = f"{interval.lower:.7g} to {interval.upper:.7g}"
            findings.stock_figures.append(StockFigure("The interval", limits, "there is none"))
        ours = np.array([interval.estimate, interval.lower, interval.upper])
        if known.adjusted() is not interval.source:
            ours = put_in(ours, limits_of(cast(PairScores, subject)), limits_of(known.adjusted()))
        findings.compare(
            "interval", "its AUC", ours[0], shown["auc"], "interval", confirms=confirms
        )
        findings.compare(
            "interval",
            f"{interval.method} limits",
            ours[1:],
            shown["limits"],
            "interval",
            show=True,
            confirms=confirms,
        )

    replay.then(compare)


def replay_comparison(
    test: Comparison, replay: Replay, sources: list[Source] | None = None
) -> None:
    script = replay.script
    known = sources or [
        replay_source(cast(Roc | PairScores, each), replay) for each in test.sources
    ]
    of_curves = isinstance(test.sources[0], Roc)
    variable = script.call(
        "test",
        "curve_test" if of_curves else "pair_test",
        first=known[0].in_r,
        second=known[1].in_r,
        method=test.method,
        paired=test.paired if of_curves else None,
        n_boot=test.n_boot,
        stream=stream_argument(script, test.start),
    )

    def values_of(first: PairScores, second: PairScores) -> list[float]:
        again = first.test(second, cast(Any, test.method), **_resampling(test))
        return [again.statistic, again.p_value]

    def compare(answers: Answer, findings: Findings) -> None:
        shown = answers[variable.text]["shown"]
        ours = np.array([test.statistic, test.p_value])
        if not of_curves and sources is None:
            figure = StockFigure("The test's p-value", f"{test.p_value:.7g}", "there is none")
            findings.stock_figures.append(figure)
        if not of_curves:
            findings.patches.append(_PAIR_TESTS[test.method])
            ours = put_in(
                ours,
                values_of(*cast(tuple[PairScores, PairScores], test.sources)),
                values_of(*(each.adjusted() for each in known)),
            )
        theirs = np.append(shown["statistic"], shown["p_value"])
        what = f"{test.method} statistic, p"
        confirms = test.method != "doubled"
        findings.compare("test", what, ours, theirs, "numeric", show=True, confirms=confirms)

    replay.then(compare)
