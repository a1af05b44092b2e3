"""Drawn resampling: the arguments that trainControl, rfeControl and sbfControl share."""

from typing import NamedTuple

from validation.matrix.spelling import Both, in_r

FEW_ROWS = {"LOOCV": 18, "lpocv": 12}
"""These schemes make a fit for each row or pair, so their tables are short."""

_PAIRS = """\
pairs <- expand.grid(other = which(y != levels(y)[1]), event = which(y == levels(y)[1]))
held_out <- Map(c, pairs$event, pairs$other)
training <- lapply(held_out, function(pair) seq_along(y)[-pair])"""


class Resampling(NamedTuple):
    """
    before: a line that comes between `set.seed` and the call.
    """

    arguments: dict
    before: Both | None = None


def _listed(lists):
    r = ", ".join(f"as.integer({in_r([row + 1 for row in rows])})" for rows in lists)
    return Both(f"list({r})", repr(lists))


def _own_rows(draw, n_rows):
    orders = [draw.sample(range(n_rows), n_rows) for _ in range(2)]
    cut = n_rows * 2 // 3
    arguments = {"method": "cv", "index": _listed([order[:cut] for order in orders])}
    if draw.random() < 0.6:
        arguments["index_out"] = _listed([sorted(order[cut + 2 :]) for order in orders])
    return Resampling(arguments)


def _from_splitter(draw, n_rows):
    groups = [draw.randrange(14) for _ in range(n_rows)]
    r, python = draw.choice(
        [
            ("createFolds(y, 3, returnTrain = TRUE)", "create_folds(y, 3, return_train=True"),
            ("createMultiFolds(y, 2, 2)", "create_multi_folds(y, 2, 2"),
            ("createResample(y, 2)", "create_resample(y, 2"),
            (f"groupKFold({in_r(groups)}, 3)", f"group_k_fold({groups}, 3"),
        ]
    )
    before = Both(f"folds <- {r}", f"folds = cx.{python}, seed=seed)")
    return Resampling({"method": "cv", "index": Both("folds", "folds")}, before)


def draw_resampling(draw, scheme, n_rows):
    match scheme:
        case "cv":
            return Resampling({"method": scheme, "number": draw.choice([2, 3, 3, 4])})
        case "repeatedcv":
            return Resampling({"method": scheme, "number": 2, "repeats": 2})
        case "boot" | "boot632":
            return Resampling({"method": scheme, "number": draw.choice([2, 3])})
        case "LGOCV":
            share = draw.choice([None, 0.6, 0.8])
            return Resampling({"method": scheme, "number": draw.choice([2, 3]), "p": share})
        case "timeslice":
            window = {"initial_window": n_rows - 14, "horizon": draw.choice([7, 8]), "skip": 4}
            return Resampling(
                {"method": scheme, **window, "fixed_window": draw.choice([None, False])}
            )
        case "lpocv":
            lists = {"index": Both("training", None), "index_out": Both("held_out", None)}
            return Resampling({"method": Both('"cv"', '"lpocv"'), **lists}, Both(_PAIRS, None))
        case "own rows":
            return _own_rows(draw, n_rows)
        case "splitter":
            return _from_splitter(draw, n_rows)
        case _:
            return Resampling({"method": scheme})
