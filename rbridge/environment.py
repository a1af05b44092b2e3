"""The R that the bridge runs: a managed conda-forge environment, or the user's own."""

import asyncio
import importlib.util
import os
import re
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

import platformdirs

from circumflex.errors import one_of
from rbridge.errors import RUnavailableError

R_VERSION = "4.5.3"
PACKAGES = {
    "boot": "1.3-32",
    "caret": "7.0-1",
    "e1071": "1.7-17",
    "gam": "1.22-7",
    "gbm": "2.2.3",
    "glmnet": "5.0",
    "kernlab": "0.9-33",
    "MASS": "7.3-66",
    "mlbench": "2.1-8",
    "MLmetrics": "1.1.3",
    "naivebayes": "1.0.0",
    "nnet": "7.3-21",
    "pls": "2.9-0",
    "pROC": "1.19.1",
    "randomForest": "4.7-1.2",
    "ranger": "0.18.0",
    "RANN": "2.6.2",
    "rpart": "4.1.27",
    "stabm": "1.2.2",
}
PINS = [
    "python=3.12",
    "rpy2==3.6.8",
    f"r-base=={R_VERSION}",
    *(f"r-{name.lower()}=={version.replace('-', '_')}" for name, version in PACKAGES.items()),
]
HOW_TO_MEND = "Run `circumflex r install`, which needs no root and changes no other R."

_SAME_EVERYWHERE = {
    "LANGUAGE": "en",
    "LC_ALL": "en_US.UTF-8" if sys.platform == "darwin" else "C.UTF-8",
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "TZ": "UTC",
}


@dataclass(frozen=True)
class Launch:
    """How to start a worker."""

    description: str
    command: tuple[str, ...]
    variables: dict[str, str]
    is_managed: bool = False


def prefix() -> Path:
    return platformdirs.user_cache_path("circumflex") / "r"


def _receipt() -> Path:
    """Written last, so an environment without one was interrupted."""
    return prefix() / "circumflex-pins.txt"


def is_installed() -> bool:
    return _receipt().is_file() and _receipt().read_text().splitlines() == PINS


def install(*, force: bool = False, progress: bool = False) -> Path:
    """Download R, its packages and rpy2 into the cache folder. Safe to repeat or interrupt."""
    from filelock import FileLock

    try:
        prefix().parent.mkdir(parents=True, exist_ok=True)
        with FileLock(prefix().with_suffix(".lock")):
            if force or not is_installed():
                _receipt().unlink(missing_ok=True)
                shutil.rmtree(prefix(), ignore_errors=True)
                asyncio.run(_download(progress))
                _allow_spaces()
                _receipt().write_text("\n".join(PINS))
    except Exception as error:  # rattler's errors share no base class.
        raise RUnavailableError(
            f"R could not be installed in {prefix()}: {error}\nCheck the network and that 3 GB "
            "are free, then run `circumflex r install` again."
        ) from error
    return prefix()


def _allow_spaces() -> None:
    """R's launchers name their own folder without quotes, which fails if it has a space."""
    for launcher in filter(Path.is_file, [prefix() / "bin/R", prefix() / "lib/R/bin/R"]):
        text = re.sub(r"(?m)^(R_\w+_DIR)=(/.*)$", r'\1="\2"', launcher.read_text("utf-8"))
        launcher.write_text(re.sub(r"(?m)^SED=.*$", "SED=sed", text), "utf-8")


async def _download(progress: bool) -> None:
    import rattler

    downloads = prefix().parent / "downloads"
    gateway = rattler.Gateway(cache_dir=downloads / "index")
    machine = rattler.VirtualPackage.detect()
    records = await rattler.solve(["conda-forge"], PINS, gateway=gateway, virtual_packages=machine)
    await rattler.install(
        records, prefix(), cache_dir=downloads / "packages", show_progress=progress
    )


def find_r() -> Launch:
    """The managed R if it is installed, and else the user's. CIRCUMFLEX_R=own asks for theirs."""
    wanted = one_of(os.environ.get("CIRCUMFLEX_R") or "auto", ("auto", "own"), "CIRCUMFLEX_R")
    if wanted == "auto" and is_installed():
        return _managed()
    if importlib.util.find_spec("rpy2") is None:
        raise RUnavailableError(
            f"R is not installed for circumflex. {HOW_TO_MEND} To use your own R instead, "
            "install rpy2: pip install 'circumflex[r]'."
        )
    return Launch("your own R", (sys.executable, "-P"), {**os.environ, **_SAME_EVERYWHERE})


def _managed() -> Launch:
    home, foreign = prefix() / "lib" / "R", ("R_", "RPY2_", "LD_LIBRARY_PATH", "LD_PRELOAD")
    variables = {name: value for name, value in os.environ.items() if not name.startswith(foreign)}
    variables |= _SAME_EVERYWHERE | {
        "PATH": os.pathsep.join([str(prefix() / "bin"), os.environ.get("PATH", os.defpath)]),
        "R_HOME": str(home),
        "R_LIBS_USER": "NULL",
        "R_ENVIRON_USER": os.devnull,
        "R_PROFILE_USER": os.devnull,
    }
    return Launch(
        f"the managed R in {prefix()}", (str(prefix() / "bin" / "python"), "-I"), variables, True
    )
