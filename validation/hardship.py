"""Kill a study at random moments and rerun it; then the same for a cluster's worker.

python -m validation.hardship [KILLS]
"""

import json
import random
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

from distributed import Client

import circumflex as cx

STUDIES = {
    "grassi": (
        'data = "cohort.csv"\noutcome = "Class"\nseed = 1\ncandidates = 12\nrfe_runs = 8\n'
        "rfe_trees = 200\nn_boot = 500\npermutations = 2\n"
    ),
    "pereira": (
        'protocol = "pereira"\ndata = "cohort.csv"\noutcome = "Class"\nseed = 1\nrepeats = 8\n'
    ),
}


def command(*arguments):
    return [sys.executable, "-m", "circumflex", *map(str, arguments)]


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.glob("[!.]*")}


def heed_ctrl_c():
    """A shell's background job, and so whatever it starts, would ignore it."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


@contextmanager
def dask_cluster(n_workers):
    """A real scheduler and worker processes on loopback: its address, and the workers."""
    dask = [sys.executable, "-m", "dask"]
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:

        def start(*arguments):
            common = "--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"
            process = subprocess.Popen(
                [*dask, *arguments, *common, "--scheduler-file", f"{folder}/address"],
                stderr=subprocess.DEVNULL,
            )
            stack.callback(process.wait)
            stack.callback(process.kill)
            return process

        start("scheduler", "--port", "0")
        alone = "--nthreads", "1", "--no-nanny", "--local-directory", folder
        workers = [start("worker", *alone) for _ in range(n_workers)]

        with Client(scheduler_file=f"{folder}/address", timeout=60) as client:
            client.wait_for_workers(n_workers, timeout=60)
        yield json.loads(Path(folder, "address").read_text())["address"], workers


def finish(study, out, *more):
    started = time.monotonic()
    subprocess.run(command("run", study, "--out", out, *more), capture_output=True, check=True)
    return time.monotonic() - started


def cut_off(study, out, after, how):
    """The seconds from the signal to the end of the process."""
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(
        command("run", study, "--out", out), preexec_fn=heed_ctrl_c, **quiet
    ) as process:
        time.sleep(after)
        sent = time.monotonic()
        process.send_signal(how)
    return time.monotonic() - sent


def try_study(study, n_kills, chance):
    finish(study, study.with_suffix(".warm"))
    seconds = finish(study, study.with_suffix(".whole"))
    expected = contents(study.with_suffix(".whole"))
    print(f"{study.stem}: {seconds:.0f} s uninterrupted", flush=True)
    for number in range(n_kills + 2):
        out, after = study.with_suffix(f".{number}"), chance.uniform(0.5, seconds)
        how = signal.SIGKILL if number < n_kills else signal.SIGINT
        lingered = cut_off(study, out, after, how)
        rerun = finish(study, out)
        print(
            f"  {how.name} at {after:.1f} s, gone in {lingered:.2f} s, rerun {rerun:.1f} s",
            flush=True,
        )
        yield contents(out) == expected
    with dask_cluster(2) as (address, workers):
        out = study.with_suffix(".cluster")
        with subprocess.Popen(command("run", study, "--out", out, "--scheduler", address)):
            time.sleep(seconds / 2)
            workers[0].kill()
        yield contents(out) == expected


def main(n_kills=20):
    data, verdicts = cx.ad_data(), []
    with tempfile.TemporaryDirectory() as folder:
        data.iloc[:48, [*range(6), -1]].to_csv(Path(folder, "cohort.csv"), index=False)
        for name, text in STUDIES.items():
            Path(folder, f"{name}.toml").write_text(text)
            verdicts += try_study(Path(folder, f"{name}.toml"), n_kills // 2, random.Random(1))
    print(f"{sum(verdicts)} of {len(verdicts)} runs ended with the uninterrupted run's files.")
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
