"""Compare drawn calls with stock R, for docs/parity-matrix.md."""

import argparse
import sys
from collections import Counter
from pathlib import Path

from validation.matrix.cases import draw_case
from validation.matrix.judging import Verdict, judge
from validation.matrix.page import write_page
from validation.matrix.stock import StockR

PAGE = Path(__file__).parents[2] / "docs" / "parity-matrix.md"
N_CASES = 5000


def show(number, stock_r):
    case = draw_case(number)
    print(f"# R\nlibrary(caret)\n{case.r}\n# Python\n{case.python}")
    judgement = judge(case, stock_r)
    print(judgement.verdict.value, judgement.reason)
    return [judgement]


def compare(numbers, stock_r):
    judgements = []
    for number in numbers:
        judgement = judge(draw_case(number), stock_r)
        judgements.append(judgement)
        if judgement.verdict is Verdict.UNEXPLAINED:
            print(f"Case {number}, {judgement.case.analysis}: {judgement.reason}", flush=True)
        if len(judgements) % 250 == 0:
            print(f"{len(judgements):,} of {len(numbers):,}", file=sys.stderr)
    for verdict, count in Counter(each.verdict for each in judgements).most_common():
        print(f"{count:6,} {verdict.value}")
    return judgements


def main():
    parser = argparse.ArgumentParser("python -m validation.matrix", description=__doc__)
    parser.add_argument("count", type=int, nargs="?", default=N_CASES, help="how many cases")
    parser.add_argument("--first", type=int, default=0, help="the first case's number")
    parser.add_argument("--show", type=int, help="print one case's scripts and its verdict")
    parser.add_argument("--write", action="store_true", help="write docs/parity-matrix.md")
    asked = parser.parse_args()
    with StockR() as stock_r:
        if asked.show is not None:
            judgements = show(asked.show, stock_r)
        else:
            judgements = compare(range(asked.first, asked.first + asked.count), stock_r)
    if asked.write:
        PAGE.write_text(write_page(judgements))
    return int(any(each.verdict is Verdict.UNEXPLAINED for each in judgements))


if __name__ == "__main__":
    sys.exit(main())
