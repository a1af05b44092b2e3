"""What a user waits for before any work: importing, --help, a small command, and compiling."""

import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

from circumflex.models.registry import methods_for
from rbridge import environment
from validation.cohorts import cohort

CIRCUMFLEX = [sys.executable, "-m", "circumflex"]
SKLEARN = [sys.executable, "-c", "import sklearn.model_selection"]
R_TRAIN = """
library(caret)
d <- read.csv(commandArgs(TRUE), stringsAsFactors = TRUE)
set.seed(1)
print(train(y ~ ., d, method = "{}", trControl = trainControl("cv", 10)))
"""


def process_seconds(command, repeats=5, **variables):
    """The least CPU time of several runs, with one BLAS thread."""
    times, quiet = [], {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    for _ in range(repeats):
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        env = os.environ | {"OPENBLAS_NUM_THREADS": "1"} | variables
        subprocess.run(command, check=True, env=env, **quiet)
        times.append(sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before)
    return min(times)


def importing():
    ours = process_seconds([sys.executable, "-c", "import circumflex"])
    return "import circumflex", ours, {"scikit-learn's model_selection": process_seconds(SKLEARN)}


def helping():
    ours = process_seconds([*CIRCUMFLEX, "--help"])
    return "circumflex --help", ours, {"scikit-learn's model_selection": process_seconds(SKLEARN)}


def _train(folder, method, n_rows=60):
    cohort(n_rows).to_csv(Path(folder, "t.csv"), index=False)
    options = f"--outcome y --method {method} --resampling cv --seed 1"
    return [*CIRCUMFLEX, "train", f"{folder}/t.csv", *options.split()]


def command(method="glm"):
    with tempfile.TemporaryDirectory() as folder:
        ours = process_seconds(_train(folder, method))
        Path(folder, "t.R").write_text(R_TRAIN.format(method))
        rscript = [environment.prefix() / "bin" / "Rscript", f"{folder}/t.R", f"{folder}/t.csv"]
        return f"circumflex train, {method}, 60 rows", ours, {"Rscript": process_seconds(rscript)}


def command_svm():
    return command("svmRadial")


def compiling():
    """Print the seconds of each method's first command, from an empty cache."""
    seconds = {}
    for method in methods_for("two-class"):
        with tempfile.TemporaryDirectory() as folder:
            work = _train(folder, method, n_rows=300)
            seconds[method] = process_seconds(work, 1, NUMBA_CACHE_DIR=folder)
    listed = ", ".join(f"{name} {each:.0f}" for name, each in seconds.items())
    print(f"\nSeconds of a first command: {listed}.\n", flush=True)
