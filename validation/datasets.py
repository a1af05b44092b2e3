"""Real data for validation. All but ad_data are read from R's packages, whose terms they keep."""

import functools

import numpy as np
import pandas as pd

import circumflex as cx
from validation.plain_r import in_r


def frame_from_r(code):
    """With its factors as categoricals, in R's order of levels."""
    columns = in_r(
        f"lapply({code}, function(v) list(values = as.numeric(v), levels = levels(v), "
        "ordered = is.ordered(v)))"
    )
    return pd.DataFrame({name: _column(**column) for name, column in columns.items()})


def _column(values, levels, ordered):
    if levels is None:
        return values
    codes = np.nan_to_num(values - 1, nan=-1).astype(int)
    return pd.Categorical.from_codes(codes, levels, bool(ordered[0]))


def mlbench(name):
    return f"get(data({name}, package = 'mlbench', envir = environment()))"


_CARS = (
    "c('DriveTrain', 'Type', 'Origin', 'AirBags', 'Price', 'MPG.city', 'Weight', 'RPM', 'Length')"
)
SOURCES = {  # The outcome, its kind, and how R makes the table.
    "ad_data": ("Class", "two-class", None),
    "Sonar": ("Class", "two-class", f"{mlbench('Sonar')}[c(seq(1, 60, 4), 61)]"),
    "Pima": ("type", "two-class", "MASS::Pima.tr2"),
    "aSAH": ("outcome", "two-class", "pROC::aSAH[c('outcome', 'gender', 'age', 's100b', 'ndka')]"),
    "iris": ("Species", "multi-class", "iris"),
    "Vehicle": ("Class", "multi-class", f"{mlbench('Vehicle')}[1:300, c(1:10, 19)]"),
    "Cars93": ("DriveTrain", "multi-class", f"MASS::Cars93[{_CARS}]"),
    "Boston": ("medv", "regression", "MASS::Boston[seq(1, 506, 2), -12]"),
    "airquality": ("Temp", "regression", "airquality"),
    "birthwt": ("bwt", "regression", "transform(MASS::birthwt[-1], race = factor(race))"),
}
_AD_COLUMNS = ["tau", "p_tau", "Ab_42", "age", "male", "Genotype", "MMP10", "VEGF", "Class"]


@functools.cache
def load(name):
    """The predictors and the outcome."""
    outcome, _, code = SOURCES[name]
    table = cx.ad_data()[_AD_COLUMNS] if code is None else frame_from_r(code)
    return table.drop(columns=outcome), table[outcome]


def names_for(task):
    return [name for name, (_, kind, _) in SOURCES.items() if kind == task]
