"""The SVM of the caret book's chapter "Model Training and Tuning", to its last printed digit.

The Sonar data (Gorman and Sejnowski 1988) belong to the R package mlbench. Pass them as a CSV file,
or leave that out to have the R of `circumflex r install` hand them over.
"""

import sys

import pandas as pd

import circumflex as cx
from rbridge import session
from rbridge.script import Script

PRINTED_SIGMA = 0.01181293
PRINTED_ROC = [
    0.8438318,
    0.8714459,
    0.8921354,
    0.9116171,
    0.9298934,
    0.9318899,
    0.9339658,
    0.9339658,
]


def sonar_from_r():
    script = Script()
    script.steps["sonar"] = "{ data(Sonar, package = 'mlbench'); lapply(Sonar, as.vector) }"
    return pd.DataFrame(session.run(script).answer["sonar"])


sonar = cx.read_table(sys.argv[1]) if len(sys.argv) > 1 else sonar_from_r()
training = sonar.iloc[cx.create_data_partition(sonar["Class"], p=0.75, seed=998)]
fit = cx.train(
    "Class ~ .",
    training,
    method="svmRadial",
    pre_process=["center", "scale"],
    tune_length=8,
    metric="ROC",
    control=cx.TrainControl("repeatedcv", number=10, repeats=10),
    seed=825,
)
print(fit)

assert len(training) == 157
assert fit.results["ROC"].round(7).tolist() == PRINTED_ROC
assert (round(fit.best_tune["sigma"], 8), fit.best_tune["C"]) == (PRINTED_SIGMA, 16)
print("\nThese are the book's figures.")
