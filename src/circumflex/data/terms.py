"""From the right side of a formula to its terms, in the order of R's `terms`."""

from collections.abc import Iterable, Sequence

from circumflex.data.expressions import DOT, Expression, written
from circumflex.data.limits import MAX_COLUMNS
from circumflex.errors import InputError

Terms = tuple[tuple[int, ...], ...]
"""For each term, the positions of the variables that it multiplies."""

_Term = frozenset[int]


class _Expansion:
    """Variables are numbered as they first appear, even if a minus then takes them out."""

    def __init__(self, others: Sequence[str], text: str) -> None:
        self.others, self.text = others, text
        self.variables: dict[Expression, int] = {}
        self.intercept = True

    def terms(self, expression: Expression, is_added: bool = True) -> list[_Term]:
        match expression:
            case ("+" | "-", _, _):
                return self._sum(expression, is_added)
            case ("(" | "+", inside):
                return self.terms(inside, is_added)
            case ("-", removed):
                self.terms(removed, not is_added)
                return []
            case ("^", base, power):
                return self._power(self.terms(base, is_added), power)
            case (":" | "*" | "/" | "%in%" as operator, left, right):
                sides = self.terms(left, is_added), self.terms(right, is_added)
                return self._product(operator, *sides)
            case 0 | 1:
                self.intercept = is_added == (expression == 1)
                return []
            case float():
                raise InputError(
                    f"The number {written(expression)} is no term of {self.text!r}. Put "
                    "arithmetic inside I(), as in I(2 * dose)."
                )
        found = self.others if expression == DOT else [expression]
        return [frozenset([self.variables.setdefault(v, len(self.variables))]) for v in found]

    def _sum(self, expression: Expression, is_added: bool) -> list[_Term]:
        """In a loop, since a sum of thousands of columns is too deep for recursion."""
        later = []
        while isinstance(expression, tuple) and len(expression) == 3 and expression[0] in "+-":
            sign, expression, right = expression
            later.append((sign, right))
        terms = dict.fromkeys(self.terms(expression, is_added))
        for sign, right in reversed(later):
            if sign == "+":
                terms.update(dict.fromkeys(self.terms(right, is_added)))
            else:
                for term in self.terms(right, not is_added):
                    terms.pop(term, None)
        return list(terms)

    def _product(self, operator: str, left: list[_Term], right: list[_Term]) -> list[_Term]:
        if not left:  # In R nothing is left of 1 * a or 1 / a either.
            return []
        if operator == ":":
            return self._crossed(left, right)
        if operator == "*":
            return self._distinct([*left, *right, *self._crossed(left, right)])
        if operator == "/":
            return self._distinct([*left, *self._crossed([_Term().union(*left)], right)])
        return self._crossed(left, [_Term().union(*right)])

    def _power(self, base: list[_Term], power: Expression) -> list[_Term]:
        if not isinstance(power, float) or power < 2:
            raise InputError(
                f"In {self.text!r}, ^ gives the order of interactions, which must be 2 or more. "
                "Put arithmetic inside I(), as in I(dose^0.5)."
            )
        terms = base
        for _ in range(int(min(power, MAX_COLUMNS)) - 1):
            before = terms
            terms = self._crossed(base, terms)
            if terms == before:
                break
        return terms

    def _crossed(self, left: list[_Term], right: list[_Term]) -> list[_Term]:
        return self._distinct(first | second for first in left for second in right)

    def _distinct(self, terms: Iterable[_Term]) -> list[_Term]:
        """Listing all the interactions of a wide table would take hours, so this stops early."""
        found: dict[_Term, None] = {}
        for term in terms:
            found[term] = None
            if len(found) > MAX_COLUMNS:
                raise InputError(
                    f"Expanded, {self.text!r} has too many columns; the limit is "
                    f"{MAX_COLUMNS:,}. Keep fewer columns, or fewer interactions."
                )
        return list(found)


def expand_terms(
    right: Expression, others: Sequence[str], text: str
) -> tuple[tuple[Expression, ...], Terms, bool]:
    """The variables in use, the terms, and whether there is an intercept. `.` is the `others`."""
    expansion = _Expansion(others, text)
    terms = sorted(expansion.terms(right), key=len)
    variables = list(expansion.variables)
    used = sorted(_Term().union(*terms))
    position = {variable: place for place, variable in enumerate(used)}
    return (
        tuple(variables[variable] for variable in used),
        tuple(tuple(sorted(position[variable] for variable in term)) for term in terms),
        expansion.intercept,
    )
