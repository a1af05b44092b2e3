"""Formulas over a table's columns. R and circumflex are given the same text."""

from validation.matrix.spelling import symbol
from validation.matrix.tables import CONTINUOUS


def _variable(draw, column, numbers):
    """A column, or a function of it."""
    name = symbol(column.name)
    if column.kind == "integer" and None not in column.values and draw.random() < 0.3:
        return f"{draw.choice(['factor', 'as.factor'])}({name})"
    if column.kind in ("character", "logical") and draw.random() < 0.1:
        return f"factor({name})"
    if not column.is_number or draw.random() < 0.6:
        return name
    if column.kind in CONTINUOUS and draw.random() < 0.15:
        is_raw = None in column.values or draw.random() < 0.3
        return f"poly({name}, 2, raw = TRUE)" if is_raw else f"poly({name}, {draw.randint(1, 3)})"
    other = symbol(draw.choice(numbers).name)
    forms = ["I({}^2)", "I({}^3)", "abs({})", "I({} / 3 + 1)", "I(-{})", "I({} * {})"]
    if column.is_positive:
        forms += ["log({})", "log10({})", "log2({})", "log1p({})", "sqrt({})", "I(1 / {})"]
        forms += ["I({}^0.5)", "I({}^-1.5)", "log({} + 1)", "log10({})"]
    if column.kind in ("normal", "tied"):
        forms += ["exp({})", "exp(-{} / 2)"]
    return draw.choice(forms).format(name, other)


_OF_TWO = ["{0} + {1}", "{0} * {1}", "{0} + {0}:{1}", "{1}:{0} + {0}", "({0} + {1})^2"]
_OF_THREE = [
    "{0} + {1} + {2}",
    "{0} + {1}:{2}",
    "{0} + {1} * {2}",
    "{1}:{2} + {0} + {2}",
    "{0}:{1} + {2}",
    "{0} * {1} + {2}",
    "({0} + {1} + {2})^2",
    "({0} + {1} + {2})^2 - {0}:{1}",
    "({1} + {2}) * {0}",
    "({1} + {2}):{0}",
    "{0} * {1} + {2} - {1}",
    "{0} + {0}:{1}:{2}",
]


def _right_side(draw, table, is_narrow):
    columns = list(table.predictors)
    draw.shuffle(columns)
    first = next(column for column in columns if column.kind in CONTINUOUS)
    others = [column for column in columns if column is not first]
    numbers = [column for column in columns if column.is_number]
    variables = [_variable(draw, column, numbers) for column in [first, *others]]
    if draw.random() < 0.35:
        forms = [".", ".", f". + {variables[0]}"]
        if len(columns) > 2:
            forms.append(f". - {symbol(others[0].name)}")
        if not is_narrow:
            forms.append(f". + {variables[1]}:{variables[0]}")
        if not is_narrow and len(columns) <= 3:
            forms.append(".^2")
        return draw.choice(forms)
    if is_narrow:
        return " + ".join(draw.sample(variables, len(variables)))
    n_used = min(len(variables), 3)
    terms = [draw.choice(_OF_THREE if n_used == 3 else _OF_TWO).format(*variables)]
    terms += [each for each in variables[n_used:] if draw.random() < 0.6]
    return " + ".join(terms)


def draw_formula(draw, table, is_narrow):
    """is_narrow: without interactions, for methods that need more rows than columns."""
    left, right = symbol(table.outcome.name), _right_side(draw, table, is_narrow)
    if table.outcome.kind in ("positive", "large") and draw.random() < 0.3:
        left = f"{draw.choice(['log', 'sqrt', 'log10'])}({left})"
    if not is_narrow and draw.random() < 0.15:
        right = draw.choice(["{} - 1", "{} + 0", "0 + {}", "-1 + {}"]).format(right)
    return f"{left} ~ {right}"
