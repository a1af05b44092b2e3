"""The part of R's grammar that formulas use: reading it, and writing it as R prints it."""

import re
from collections.abc import Callable
from decimal import Decimal
from typing import Any

import numpy as np

from circumflex.errors import InputError

Expression = str | float | tuple[Any, ...]
"""A column's name, a number, or a call: the operator or function, then its arguments."""

DOT = (".",)
"""Every other column. It is a call, since a column can be named "." too."""

_TOKEN = re.compile(
    r"""\s*(?:
        `(?P<quoted>[^`]+)`
      | (?P<number>(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)L?(?![\w.])
      | (?P<name>[\w.]+)
      | (?P<sign>\*\*|%in%|\S)
    )""",
    re.VERBOSE,
)
_BINDING = {"+": 1, "-": 1, "*": 2, "/": 2, "%in%": 3, ":": 4, "^": 6}
_BINDING_OF_A_SIGN = 5
_END = ("end", "")


def _read_number(word: str) -> float:
    """R scales the digits in extended precision, and so rounds twice."""
    _, digits, exponent = Decimal(word).as_tuple()
    if len(digits) > 19 or abs(int(exponent)) > 27:
        return float(word)
    whole = np.longdouble("".join(map(str, digits)))
    scale = np.longdouble(f"1e{abs(int(exponent))}")
    return float(whole / scale if int(exponent) < 0 else whole * scale)


class _Parser:
    def __init__(self, text: str, read_number: Callable[[str], float]) -> None:
        self.text, self.read_number = text, read_number
        kinds_and_words = [
            (str(found.lastgroup), found[str(found.lastgroup)])
            for found in _TOKEN.finditer(text.strip())
        ]
        self.tokens = [_END] + [
            ("sign", "^") if token == ("sign", "**") else token
            for token in reversed(kinds_and_words)
        ]

    def takes(self, sign: str) -> bool:
        """Step over the next token if it is this sign."""
        if self.tokens[-1] != ("sign", sign):
            return False
        self.tokens.pop()
        return True

    def expression(self, least_binding: int = 1) -> Expression:
        left = self._operand()
        while self.tokens[-1][0] == "sign" and _BINDING.get(self.tokens[-1][1], 0) >= least_binding:
            operator = self.tokens.pop()[1]
            if operator == "^":  # It alone groups from the right.
                left = (operator, left, self.expression(_BINDING[operator]))
            else:
                left = (operator, left, self.expression(_BINDING[operator] + 1))
        return left

    def _operand(self) -> Expression:
        for sign in "+-":
            if self.takes(sign):
                return (sign, self.expression(_BINDING_OF_A_SIGN))
        if self.takes("("):
            return ("(", self._up_to_bracket())
        if self.tokens[-1][0] in ("sign", "end"):
            raise self.unexpected()
        kind, word = self.tokens.pop()
        if kind == "number":
            return self.read_number(word)
        if kind == "name" and self.takes("("):
            return self._poly() if word == "poly" else (word, self._up_to_bracket())
        return DOT if (kind, word) == ("name", ".") else word

    def _poly(self) -> Expression:
        """The one function of several arguments. A named one is a call of its name and "="."""
        arguments = [self.expression()]
        while self.takes(","):
            if self.tokens[-2:-1] != [("sign", "=")]:
                arguments.append(self.expression())
                continue
            name = self.tokens.pop()[1]
            self.takes("=")
            value = self.expression()
            arguments.append((f"{name}=", (value,) if isinstance(value, str) else value))
        if not self.takes(")"):
            raise self.unexpected()
        return ("poly", *arguments)

    def _up_to_bracket(self) -> Expression:
        inside = self.expression()
        if not self.takes(")"):
            raise self.unexpected()
        return inside

    def require_end(self) -> None:
        if self.tokens[-1] != _END:
            raise self.unexpected()

    def unexpected(self) -> InputError:
        word = self.tokens[-1][1]
        reason = f"{word!r} is out of place" if word else "it ends too soon"
        return InputError(
            f"The formula {self.text!r} cannot be read: {reason}. A formula reads 'outcome ~ "
            "predictors', and each function but poly takes one argument. Put odd column names "
            "in `backticks`, and add anything else to the data as a column."
        )


def parse_sides(
    text: str, read_number: Callable[[str], float] = _read_number
) -> tuple[Expression | None, Expression]:
    """What stands before the tilde, if anything, and what stands after it.

    >>> parse_sides("y ~ -a^2 + b:c")
    ('y', ('+', ('-', ('^', 'a', 2.0)), (':', 'b', 'c')))
    """
    parser = _Parser(text, read_number)
    left = None
    if not parser.takes("~"):
        left = parser.expression()
        if not parser.takes("~"):
            raise parser.unexpected()
    right = parser.expression()
    parser.require_end()
    return left, right


def columns_of(expression: Expression) -> list[str]:
    """From left to right. In a loop, since a sum of thousands is too deep for recursion."""
    names, waiting = [], [expression]
    while waiting:
        part = waiting.pop()
        if isinstance(part, str):
            names.append(part)
        elif isinstance(part, tuple):
            waiting += reversed(part[1:])
    return names


def written(expression: Expression) -> str:
    """As R prints it, but without backticks.

    >>> written(parse_sides("~ I( (a+1e5) / `b c`**.50 )")[1])
    'I((a + 1e+05)/b c^0.5)'
    """
    if isinstance(expression, str):
        return expression
    if not isinstance(expression, tuple):
        return _written_number(expression)
    operator, *arguments = expression[0], *map(written, expression[1:])
    if not arguments:
        return str(operator)
    if operator == "poly":
        return f"poly({', '.join(arguments)})"
    if operator.endswith("="):
        return f"{operator[:-1]} = {arguments[0]}"
    if len(arguments) == 2:
        return str(operator if operator in ("/", "^", ":") else f" {operator} ").join(arguments)
    if operator in ("+", "-"):
        return f"{operator}{arguments[0]}"
    return f"({arguments[0]})" if operator == "(" else f"{operator}({arguments[0]})"


def _written_number(number: float) -> str:
    """To 15 digits, and with an exponent only if that is shorter."""
    rounded = float(f"{number:.15g}")
    fixed = np.format_float_positional(rounded, trim="-")
    scientific = np.format_float_scientific(rounded, trim="-")
    return fixed if len(fixed) <= len(scientific) else scientific
