"""Compare model matrices with stock R's, bit for bit, on seeded random formulas.

    python -m validation.formulas [N_FORMULAS] [SEED]

One Rscript process gets the numbers in binary and each formula as text. Names are compared
without R's backticks.
"""

import os
import subprocess
import sys
import tempfile
from itertools import zip_longest
from pathlib import Path

import numpy as np
import pandas as pd

import circumflex as cx
from circumflex.data.dataset import read_dataset
from rbridge.environment import prefix

N_ROWS = 40
WORDS = ["c", "B", "a10", "a2", "_z", "Z"]
COLUMNS = ["a", "b", "`p-tau 181`", "i", "on", "always", "f", "g", "o", "text"]
CALLS = ["factor(i)", "as.factor(on)", "factor(f)", "as.factor(f)", "factor(text)", "I(on)", "I(o)"]
FUNCTIONS = ["log", "log10", "log2", "log1p", "exp", "sqrt", "abs", "I"]
KINDS = ("train", "dummies", "full rank")

SCRIPT = """
suppressMessages(library(caret))
options(warn = -1)
if (capabilities("ICU")) icuSetCollate(locale = "root")
m <- matrix(readBin("data", "double", 1e6), ncol = 10)
d <- data.frame(
  a = m[, 1], b = m[, 2], y = m[, 3], `p-tau 181` = m[, 4], i = as.integer(m[, 5]),
  on = m[, 6] == 1, always = TRUE, f = factor(m[, 7], 0:3, c("w", "unused", "u", "v")),
  g = factor(m[, 8], 0:1, c("right", "left")), o = ordered(m[, 9], 0:3, c("I", "II", "III", "IV")),
  text = factor(c("c", "B", "a10", "a2", "_z", "Z")[m[, 10] + 1]), check.names = FALSE)
names_out <- file("names", "w")
values_out <- file("values", "wb")
for (text in readLines("formulas")) for (kind in 1:3) {
  formula <- as.formula(text)
  frame <- model.frame(formula, d, na.action = na.pass)
  x <- if (kind == 1) model.matrix(attr(frame, "terms"), frame) else
    predict(dummyVars(formula, d, fullRank = kind == 3), d)
  x <- x[, colnames(x) != "(Intercept)", drop = FALSE]
  writeLines(paste(colnames(x), collapse = "\\t"), names_out)
  writeBin(as.double(x), values_out)
}
close(names_out)
close(values_out)
"""


def simulated_table(rng: np.random.Generator) -> tuple[pd.DataFrame, np.ndarray]:
    """The table, and the numbers from which R builds its own."""
    a, b, y, tau = rng.uniform(0.1, 4, (4, N_ROWS))
    i, on, g, o, text = (rng.permutation(N_ROWS) % count for count in (3, 2, 2, 4, 6))
    f = rng.permutation(np.resize([0, 2, 3], N_ROWS))
    frame = pd.DataFrame(
        {
            "a": a,
            "b": b,
            "y": y,
            "p-tau 181": tau,
            "i": i + 2,
            "on": on == 1,
            "always": True,
            "f": pd.Categorical.from_codes(f, ["w", "unused", "u", "v"]),
            "g": pd.Categorical.from_codes(g, ["right", "left"]),
            "o": pd.Categorical.from_codes(o, ["I", "II", "III", "IV"], ordered=True),
            "text": [WORDS[code] for code in text],
        }
    )
    return frame, np.array([a, b, y, tau, i + 2, on, f, g, o, text], float)


def _arithmetic(rng: np.random.Generator, depth: int) -> str:
    if depth == 0:
        return str(rng.choice(COLUMNS[:5], p=[0.3, 0.3, 0.15, 0.2, 0.05]))
    inner = _arithmetic(rng, depth - 1)
    number = rng.choice(["2", "3", "0.5", "-1", "-2", "1.7", "2L", "1e-4", "100000", ".250"])
    operator = rng.choice(["+", " - ", "*", " / ", "^", "**"])
    choices = [
        f"{rng.choice(FUNCTIONS)}({inner})",
        f"{inner}{operator}{_arithmetic(rng, depth - 1)}",
        f"{inner}{operator}{number}",
        f"{inner} * {rng.uniform():.{rng.integers(1, 12)}f}",
        f"({inner})",
        f"-{inner}",
    ]
    return str(rng.choice(choices))


def _terms(rng: np.random.Generator, depth: int) -> str:
    if depth == 0:
        computed = f"{rng.choice(FUNCTIONS)}({_arithmetic(rng, int(rng.integers(3)))})"
        choices = [rng.choice(COLUMNS), rng.choice(CALLS), computed, "."]
        return str(rng.choice(choices, p=[0.7, 0.08, 0.2, 0.02]))
    left, right = (_terms(rng, int(rng.integers(depth))) for _ in range(2))
    operator = rng.choice([" + ", " + ", ":", ":", " * ", " - ", "/", " %in% "])
    joined = f"{left}{operator}{right}"
    choices = [joined, f"({joined})", f"({left} + {right} + {_terms(rng, 0)})^{rng.integers(2, 4)}"]
    return str(rng.choice(choices, p=[0.55, 0.35, 0.1]))


def random_formula(rng: np.random.Generator) -> str:
    right = " + ".join(_terms(rng, int(rng.integers(4))) for _ in range(rng.integers(1, 4)))
    shapes = ["y ~ {}", "y ~ {} - 1", "y ~ 0 + {}", "y ~ -1 + {} + 1", "log(y) ~ . - ({})"]
    return str(rng.choice(shapes, p=[0.65, 0.15, 0.1, 0.03, 0.07])).format(right)


def our_matrix(formula: str, frame: pd.DataFrame, kind: str) -> pd.DataFrame:
    if kind == "train":
        table = read_dataset(formula, frame).predictors
        return pd.DataFrame(table.values.T, columns=table.names)
    return cx.dummy_vars(formula, frame, full_rank=kind == "full rank").predict(frame)


def matrices_in_r(formulas: list[str], numbers: np.ndarray) -> list[pd.DataFrame]:
    """For each formula, one of each kind."""
    with tempfile.TemporaryDirectory() as name:
        folder, programs = Path(name), prefix() / "bin"
        (folder / "data").write_bytes(numbers.tobytes())
        (folder / "formulas").write_text("".join(f"{each}\n" for each in formulas))
        (folder / "script.R").write_text(SCRIPT)
        path = f"{programs}{os.pathsep}{os.environ['PATH']}"
        subprocess.run(
            [programs / "Rscript", "--vanilla", "script.R"],
            cwd=folder,
            env=os.environ | {"PATH": path, "LC_ALL": "C.UTF-8"},
            check=True,
        )
        values = np.fromfile(folder / "values").reshape(-1, N_ROWS)
        lines = (folder / "names").read_text().replace("`", "").splitlines()
    names = [line.split("\t") if line else [] for line in lines]
    parts = np.split(values, np.cumsum([len(each) for each in names])[:-1])
    return [pd.DataFrame(part.T, columns=each) for part, each in zip(parts, names, strict=True)]


def differences(n_formulas: int, seed: int) -> list[str]:
    """Formulas that would give R more than 2,000 columns are drawn again."""
    rng = np.random.default_rng(seed)
    frame, numbers = simulated_table(rng)
    ours: dict[str, list[pd.DataFrame | None]] = {}
    while len(ours) < n_formulas:
        formula = random_formula(rng)
        try:
            matrices = [our_matrix(formula, frame, kind) for kind in KINDS]
            if matrices[1].shape[1] <= 2000:
                ours[formula] = list(matrices)
        except cx.InputError as error:
            if "the limit is" not in str(error):
                ours[formula] = [None] * len(KINDS)
    theirs = iter(matrices_in_r(list(ours), numbers))
    return [
        f"{kind}: {formula}: {fault}"
        for formula, matrices in ours.items()
        for kind, matrix in zip(KINDS, matrices, strict=True)
        if (fault := _fault(matrix, next(theirs)))
    ]


def _fault(ours: pd.DataFrame | None, theirs: pd.DataFrame) -> str | None:
    if ours is None:
        is_usable = theirs.shape[1] and np.isfinite(theirs.to_numpy()).all()
        return "refused, although R has finite columns" if is_usable else None
    if [name.rstrip("'") for name in ours.columns] != list(theirs.columns):
        pairs = zip_longest(ours.columns, theirs.columns)
        return "we have {}, and R has {}".format(*next(p for p in pairs if p[0] != p[1]))
    if not np.array_equal(ours.to_numpy(), theirs.to_numpy(), equal_nan=True):
        return "the values differ"
    return None


if __name__ == "__main__":
    count, seed = (int(each) for each in (*sys.argv[1:], *("500", "1")[len(sys.argv) - 1 :]))
    found = differences(count, seed)
    print(*found, f"{len(found)} differences in {count} formulas", sep="\n")
    sys.exit(bool(found))
