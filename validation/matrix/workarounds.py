"""What a caret user does when caret cannot take the columns as they are.

A workaround explains a case only if stock R, after it, gives circumflex's numbers.
"""

import re
from dataclasses import replace
from pathlib import Path

from validation.matrix.methods import METHODS
from validation.matrix.spelling import Both, symbol
from validation.matrix.tables import FACTORS

_HELPERS = Path(__file__).with_name("workarounds.R")


def _before_the_call(case, code):
    line = Both(_HELPERS.read_text() + code, None)
    return replace(case, lines=(*case.lines[:-1], line, case.lines[-1]))


def _with_method(case, code):
    *lines, call = case.lines
    call = Both(call.r.replace(f'"{case.method}"', code), call.python)
    return _before_the_call(replace(case, lines=(*lines, call)), "")


def inside(case, function, *arguments):
    """The case with R's call as the first argument of an R function."""
    *lines, call = case.lines
    wrapped = Both(f"{function}({', '.join(map(str, [call.r, *arguments]))})", call.python)
    return _before_the_call(replace(case, lines=(*lines, wrapped)), "")


def _recoded(case, recode):
    return _before_the_call(case, f"list2env(recoded(x, new, {recode}), environment())")


def with_columns_made(case, convert):
    """The formula's columns are made beforehand, and handed over as `convert` leaves them."""
    name = case.function
    return _before_the_call(
        case,
        f"list2env(from_formula({case.formula}, study, new, {convert}), environment())\n"
        f"{name} <- function(form, data, ..., na.action) caret::{name}(x, y, ...)",
    )


def _with_plain_names(findings):
    """As `plain_names` in R."""
    if findings.choice is None:
        return findings
    choice = {
        key: ["v" + re.sub(r"\W|_", "", name) for name in names]
        for key, names in findings.choice.items()
    }
    return replace(findings, choice=choice)


def for_case(case, mine):
    """Each workaround that applies, the case as R is then given it, and what R should find."""
    kinds = {column.kind for column in case.table.predictors}
    if case.method == "xgbTree":
        case = _with_method(case, "with_listed_booster()")
        yield "xgboost's model put in a list", case, mine
    if "DENSITY_FLOOR" in mine.remarks:
        yield "kernel densities given a floor", _with_method(case, "with_density_floor()"), mine
    if "BOX_COX_FLOOR" in mine.remarks:
        yield "BoxCox given a floor", inside(case, "with_box_cox_floor"), mine
    if case.function != "train":
        mended = (
            with_columns_made(case, "as.data.frame")
            if case.formula
            else _recoded(case, "plain_names")
        )
        yield "columns given plain names", mended, _with_plain_names(mine)
    elif case.formula:
        # Stepping forward, caret pastes the names of the model's columns into a formula.
        if (
            case.method == "glmStepAIC"
            or "`" in case.formula
            or any(symbol(each.name) != each.name for each in case.table.predictors)
        ):
            yield "columns given plain names", with_columns_made(case, "identity"), mine
    else:
        if kinds & set(FACTORS) and not METHODS[case.method].takes_factors:
            yield "factors made dummies", _recoded(case, "factors_as_dummies"), mine
        elif "character" in kinds:
            yield "text made factors", _recoded(case, "text_as_factors"), mine
        if "logical" in kinds:
            yield "logicals made numbers", _recoded(case, "logicals_as_numbers"), mine
