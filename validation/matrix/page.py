"""docs/parity-matrix.md, from the judgements."""

from collections import Counter, defaultdict
from pathlib import Path

from validation.matrix.judging import Verdict
from validation.matrix.stock import installed_versions

_TEMPLATE = Path(__file__).with_name("page.md")


def _table(headings, rows):
    lines = [headings, ["---"] * len(headings), *rows]
    return "".join(f"| {' | '.join(map(str, line))} |\n" for line in lines)


def _by_reason(judgements):
    counts = Counter((each.verdict, each.reason) for each in judgements)
    return [
        [verdict.value, reason, count]
        for wanted in Verdict
        for (verdict, reason), count in counts.most_common()
        if verdict is wanted and reason and verdict is not Verdict.UNEXPLAINED
    ]


def _by_analysis(judgements):
    groups = defaultdict(list)
    for each in judgements:
        groups[each.case.function != "train", each.case.analysis, each.case.task].append(each)
    for (_, analysis, task), some in sorted(groups.items()):
        counts = Counter(each.verdict for each in some)
        agree, unexplained = counts[Verdict.AGREE], counts[Verdict.UNEXPLAINED]
        gaps = max(each.prediction_gap for each in some), max(each.metric_gap for each in some)
        largest = [f"{gap:.0e}" if gap else "0" for gap in gaps]
        yield [analysis, task, agree, len(some) - agree - unexplained, unexplained, *largest]


def write_page(judgements):
    counts, versions = Counter(each.verdict for each in judgements), installed_versions()
    headings = ["Call", "Outcome", "Agree", "Explained", "Unexplained", "Predictions", "Metrics"]
    return _TEMPLATE.read_text().format(
        **{verdict.name: counts[verdict] for verdict in Verdict},
        n_cases=len(judgements),
        n_departing=sum(bool(each.departures) for each in judgements),
        reasons=_table(["Verdict", "Cause", "Cases"], _by_reason(judgements)),
        analyses=_table(headings, _by_analysis(judgements)),
        versions=", ".join(f"{name} {version}" for name, version in versions.items()),
    )
