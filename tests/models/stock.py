"""Ask stock caret, in plain R, about simulated data that it gets to the last bit."""

import pandas as pd

from validation.datasets import frame_from_r


def r_vector(values):
    values = pd.Series(values)
    if values.dtype.kind == "f":
        return f"c({', '.join(map(float.hex, values))})".replace("nan", "NA")
    return f"factor(c({', '.join(map(repr, map(str, values)))}))"


def r_frame(table):
    return f"data.frame({', '.join(f'{name} = {r_vector(table[name])}' for name in table)})"


def from_caret(table, code):
    """The numbers that `code` gives, where `x` and `y` are the table's predictors and outcome."""
    answer = frame_from_r(
        f"""local({{
            suppressMessages(library(caret))
            x <- {r_frame(table.drop(columns="y"))}
            y <- {r_vector(table.y)}
            found <- suppressWarnings({{ {code} }})
            list(value = unlist(found))
        }})"""
    )
    return answer.value.to_numpy()
