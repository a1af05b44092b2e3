"""Stock R's answer to a script: from a running Rscript, or from a cache of earlier answers."""

import hashlib
import json
import os
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import platformdirs
import psutil

from rbridge.environment import prefix

CACHE = platformdirs.user_cache_path("circumflex") / "matrix"
READER = Path(__file__).with_name("answer.R")
MOST_SECONDS = 10
"""Of processor time for one script. randomForest never returns if no column varies."""
_USED = (
    *("libopenblas", "r-base", "r-caret", "r-e1071", "r-gam", "r-gbm", "r-glmnet", "r-kernlab"),
    *("r-mass", "r-mlmetrics", "r-naivebayes", "r-nnet", "r-pls", "r-proc", "r-randomforest"),
    *("r-rann", "r-recipes", "r-rpart", "r-xgboost"),
)


def installed_versions():
    """Of R and the packages that the cases use, from conda's records of the managed R."""
    records = (path.stem.rsplit("-", 2) for path in (prefix() / "conda-meta").glob("*.json"))
    return {name: version for name, version, _ in sorted(records) if name in _USED}


def _decoded(value):
    if list(value) != ["hex"]:
        return value
    return np.array([float.fromhex(each) for each in value["hex"].replace("NA", "NaN").split()])


class StockR:
    """One Rscript for many scripts, started when first needed. Use it in a `with` block.

    cache: the folder of earlier answers.
    untouched: leave in the chores that answer.R otherwise skips.
    """

    def __init__(self, cache=CACHE, untouched=False):
        self._cache, self._process = cache, None
        self._arguments = ["untouched"] if untouched else []
        self._setting = f"{installed_versions()}{READER.read_text()}{untouched}"

    def __enter__(self):
        self._folder = tempfile.TemporaryDirectory()
        self._cache.mkdir(parents=True, exist_ok=True)
        return self

    def __exit__(self, *_):
        self.stop()
        self._folder.cleanup()

    def answer(self, script):
        key = hashlib.sha256((self._setting + script).encode()).hexdigest()
        path = self._cache / f"{key}.json"
        if not path.exists():
            unfinished = path.with_suffix(f".{os.getpid()}")
            unfinished.write_text(self._run(script), "utf-8")
            unfinished.replace(path)
        return json.loads(path.read_text("utf-8"), object_hook=_decoded)

    def _start(self):
        variables = {key: value for key, value in os.environ.items() if not key.startswith("R_")}
        variables |= {"LC_ALL": "C.UTF-8", "LANGUAGE": "en", "R_LIBS_USER": "NULL"}
        variables |= {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
        variables |= {"PATH": f"{prefix() / 'bin'}{os.pathsep}{os.environ['PATH']}"}
        variables |= {"TMPDIR": self._folder.name}
        self._process = psutil.Popen(
            [prefix() / "bin" / "Rscript", "--vanilla", READER, *self._arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            env=variables,
        )

    def stop(self):
        if self._process is not None:
            if self._process.poll() is None:
                self._process.kill()
            self._process.communicate()
        self._process = None

    def _run(self, script):
        if self._process is None:
            self._start()
        question = Path(self._folder.name) / "case.R"
        reply = question.with_suffix(".R.json")
        reply.unlink(missing_ok=True)
        question.write_text(script, "utf-8")
        self._process.stdin.write(f"{question}\n".encode())
        self._process.stdin.flush()
        latest = self._process.cpu_times().user + MOST_SECONDS
        while not reply.exists():
            if self._process.poll() is not None:
                raise RuntimeError(f"Rscript ended with status {self._process.returncode}.")
            if self._process.cpu_times().user > latest:
                self.stop()
                return json.dumps({"error": ["R did not return"], "warnings": []})
            time.sleep(0.01)
        return reply.read_text("utf-8")
