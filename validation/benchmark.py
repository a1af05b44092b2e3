"""Time circumflex and its peers in one run: `python -m validation.benchmark [name ...]`."""

import sys

from circumflex.errors import one_of
from validation import speed_of_ensemble as ensemble
from validation import speed_of_everyday as everyday
from validation import speed_of_models as models

WORK = [models.svm, models.glmnet, models.cubic, models.gausspr, models.knn, models.glm]
WORK += [models.rfe, models.bca, models.workers, models.study]
WORK += [ensemble.rankers, ensemble.relieff, ensemble.mrmr, ensemble.chi2, ensemble.ensemble]


def seconds_text(seconds):
    return f"{seconds:,.0f}" if seconds >= 100 else f"{seconds:.2g}"


def main(names):
    by_name = {work.__name__: work for work in WORK} | everyday.works()
    names = list(everyday.works()) if names == ["everyday"] else names or by_name
    chosen = [by_name[one_of(name, by_name, "benchmark")] for name in names]
    print("| Work | CPU seconds | Times faster than |\n|---|---|---|")
    for label, seconds, peers in filter(None, (work() for work in chosen)):
        ratios = [
            f"{peer} {theirs / seconds:,.1f}x ({seconds_text(theirs)} s)"
            for peer, theirs in peers.items()
        ]
        print(f"| {label} | {seconds_text(seconds)} | {'; '.join(ratios)} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
