"""Values and calls, as they are typed in R and in Python."""

import json
import math
import re
from typing import NamedTuple


class Both(NamedTuple):
    """Code that the two languages spell differently. None leaves an argument out of that one."""

    r: str | None
    python: str | None


def in_r(value):
    """R misreads some long decimals, so all but the shortest are written in hexadecimal."""
    match value:
        case Both():
            return value.r
        case None:
            return "NA"
        case bool():
            return str(value).upper()
        case int():
            return str(value)
        case float() if math.isnan(value):
            return "NaN"
        case float():
            is_short = (value * 8).is_integer() and abs(value) < 1e12
            return repr(value) if is_short else value.hex()
        case str():
            return json.dumps(value, ensure_ascii=False)
        case dict():
            return f"list({', '.join(f'{name} = {in_r(each)}' for name, each in value.items())})"
        case [list(), *_]:
            return f"rbind({', '.join(map(in_r, value))})"
        case _:
            return f"c({', '.join(map(in_r, value))})"


def in_python(value):
    return value.python if isinstance(value, Both) else repr(value)


def symbol(name):
    """A column's name as a formula has it."""
    return name if re.fullmatch(r"[A-Za-z][\w.]*", name) else f"`{name}`"


_IRREGULAR = {
    "control": "trControl",
    "pre_process_options": "preProcOptions",
    "penalty_factor": "penalty.factor",
    "bag_fraction": "bag.fraction",
    "max_depth": "max.depth",
    "num_trees": "num.trees",
    "sample_fraction": "sample.fraction",
    "rpart_control": "control",
    "scale_pos_weight": "scale_pos_weight",
    "train_control": "trControl",
}


def r_name(name):
    """caret's name of an argument."""
    return _IRREGULAR.get(name) or re.sub(r"_(\w)", lambda found: found[1].upper(), name)


def call(function, *unnamed, **named):
    """A call in both languages. Arguments have their Python names, and None leaves one out."""
    named = {name: value for name, value in named.items() if value is not None}

    def spelt(name, spell, rename):
        parts = [spell(value) for value in unnamed if spell(value) is not None]
        parts += [f"{rename(key)}{spell(value)}" for key, value in named.items() if spell(value)]
        return f"{name}({', '.join(parts)})"

    return Both(
        spelt(function.r, in_r, lambda name: f"{r_name(name)} = "),
        spelt(function.python, in_python, lambda name: f"{name}="),
    )


def only_r(value):
    return None if value is None else Both(in_r(value), None)


def only_python(value):
    return None if value is None else Both(None, in_python(value))


def same(code):
    return Both(code, code)
