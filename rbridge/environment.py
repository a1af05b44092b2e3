"""The R that the bridge runs: a managed conda-forge environment, or the user's own."""

import asyncio
import importlib.util
import os
import re
import shutil
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import platformdirs

from circumflex.errors import listing, one_of
from circumflex.models.caret_methods import caret_packages
from rbridge.errors import RUnavailableError

R_VERSION = "4.5.3"
PACKAGES = {
    "boot": "1.3-32",
    "caret": "7.0-1",
    "dplyr": "1.2.1",
    "e1071": "1.7-17",
    "gam": "1.22-7",
    "gbm": "2.2.3",
    "glmnet": "5.0",
    "ipred": "0.9-15",
    "kernlab": "0.9-33",
    "MASS": "7.3-66",
    "mlbench": "2.1-8",
    "MLmetrics": "1.1.3",
    "naivebayes": "1.0.0",
    "nnet": "7.3-21",
    "pls": "2.9-0",
    "plyr": "1.8.9",
    "pROC": "1.19.1",
    "randomForest": "4.7-1.2",
    "ranger": "0.18.0",
    "RANN": "2.6.2",
    "rpart": "4.1.27",
    "stabm": "1.2.2",
    "xgboost": "3.2.0.1",
}
PINS = {
    "rpy2": "3.6.8",
    "r-base": R_VERSION,
    **{f"r-{name.lower()}": version.replace("-", "_") for name, version in PACKAGES.items()},
    "r-xgboost": "3.2.0",  # conda-forge numbers it as the library that it calls.
}
"""By conda-forge's names."""
_BUILDS = ("python=3.12", "libxgboost[build=cpu*]")
_PART_OF_R = {"methods", "parallel", "splines", "stats"}
HOW_TO_MEND = "Run `circumflex r install`, which needs no root and changes no other R."

_SAME_EVERYWHERE = {
    "LANGUAGE": "en",
    "LC_ALL": "en_US.UTF-8" if sys.platform == "darwin" else "C.UTF-8",
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "R_ENABLE_JIT": "0",  # caret makes new functions in each call; compiling them is wasted.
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
    """Made last, so an environment without one was interrupted."""
    return prefix() / "circumflex-pins.txt"


def _held() -> dict[str, str]:
    """The version of each package that has been installed whole, by conda-forge's names."""
    records = (prefix() / "conda-meta").glob("*-*-*.json")
    return {name: version for name, version, _ in (each.stem.rsplit("-", 2) for each in records)}


def is_installed() -> bool:
    """The environment holds every pin. It may hold more."""
    return _receipt().is_file() and PINS.items() <= _held().items()


def install(*, methods: Iterable[str] = (), force: bool = False, progress: bool = False) -> Path:
    """Download R, its packages and rpy2 into the cache folder. Safe to repeat or interrupt.

    An R that is already there keeps what it has, and gains what it lacks.

    Parameters
    ----------
    methods : list of str, optional
        Names of caret's methods, such as ``["C5.0"]``. The R packages that they need are
        installed too, for `rbridge.method`.
    force : bool, default False
        Delete the R that is there, and install afresh.
    progress : bool, default False
        Show progress bars.

    Returns
    -------
    pathlib.Path
        The folder that holds R.

    Examples
    --------
    >>> import rbridge
    >>> rbridge.install(methods=["C5.0"])  # doctest: +SKIP
    """
    from filelock import FileLock

    extras = _packages_for([methods] if isinstance(methods, str) else methods)
    try:
        prefix().parent.mkdir(parents=True, exist_ok=True)
        with FileLock(prefix().with_suffix(".lock")):
            if force or not _receipt().is_file():
                _receipt().unlink(missing_ok=True)
                shutil.rmtree(prefix(), ignore_errors=True)
            if not is_installed() or extras - _held().keys():
                asyncio.run(_download(extras, progress))
                _allow_spaces()
                _receipt().touch()
    except Exception as error:  # rattler's errors share no base class.
        raise RUnavailableError(_why_not_installed(error, extras - _held().keys())) from error
    return prefix()


def _packages_for(methods: Iterable[str]) -> set[str]:
    """By conda-forge's names."""
    known = caret_packages()
    needed = {name for each in methods for name in known[one_of(each, known, "method of caret's")]}
    return {f"r-{name.lower()}" for name in needed - _PART_OF_R}


def _why_not_installed(error: Exception, extras: set[str]) -> str:
    from rattler.exceptions import SolverError

    if extras and isinstance(error, SolverError):
        return (
            f"The packages {listing(sorted(extras))} are not all in conda-forge for R {R_VERSION}, "
            f"so nothing was changed. {str(error).strip()}\nTo use that method, install its "
            "packages in an R of your own, and set CIRCUMFLEX_R=own."
        )
    return (
        f"R could not be installed in {prefix()}: {error}\nCheck the network and that 3 GB are "
        "free, then run `circumflex r install` again."
    )


def _allow_spaces() -> None:
    """R's launchers name their own folder without quotes, which fails if it has a space."""
    for launcher in filter(Path.is_file, [prefix() / "bin/R", prefix() / "lib/R/bin/R"]):
        text = re.sub(r"(?m)^(R_\w+_DIR)=(/.*)$", r'\1="\2"', launcher.read_text("utf-8"))
        launcher.write_text(re.sub(r"(?m)^SED=.*$", "SED=sed", text), "utf-8")


async def _download(extras: set[str], progress: bool) -> None:
    import rattler

    downloads = prefix().parent / "downloads"
    gateway = rattler.Gateway(cache_dir=downloads / "index")
    held = [rattler.PrefixRecord.from_path(each) for each in prefix().glob("conda-meta/*.json")]
    unpinned = extras | {name for name in _held() if name.startswith("r-")}
    records = await rattler.solve(
        ["conda-forge"],
        [*_BUILDS, *(f"{name}=={version}" for name, version in PINS.items()), *sorted(unpinned)],
        gateway=gateway,
        locked_packages=held,
        virtual_packages=rattler.VirtualPackage.detect(),
    )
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
    home = prefix() / "lib" / "R"
    foreign = ("R_", "RPY2_", "LD_LIBRARY_PATH", "LD_PRELOAD")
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
