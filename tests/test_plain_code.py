"""The source says `if` where it means if."""

import ast
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
SOURCES = sorted([*(ROOT / "src").rglob("*.py"), *(ROOT / "rbridge").rglob("*.py")])
ENUMS = {"Failure", "Departure"}
QUESTIONS = {"bool", "any", "all", "isinstance"}


def is_condition(node):
    if isinstance(node, ast.Call):
        return getattr(node.func, "id", getattr(node.func, "attr", "")) in QUESTIONS
    if isinstance(node, ast.UnaryOp):
        return isinstance(node.op, ast.Not)
    name = getattr(node, "id", getattr(node, "attr", ""))
    return isinstance(node, ast.Compare | ast.BoolOp) or name.startswith(("is_", "has_"))


def is_text_or_list(node):
    is_text = isinstance(node, ast.Constant) and isinstance(node.value, str)
    return is_text or isinstance(node, ast.JoinedStr | ast.Tuple | ast.List)


def is_member_of_enum(node):
    return isinstance(node, ast.Attribute) and getattr(node.value, "id", "") in ENUMS


def products_with_a_condition(source):
    """The lines where text, a list or a code is multiplied so as to keep or drop it."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Mult):
            for one, other in [(node.left, node.right), (node.right, node.left)]:
                if is_member_of_enum(one) or (is_text_or_list(one) and is_condition(other)):
                    yield node.lineno


@pytest.mark.parametrize(
    "trick", ["(text,) * is_long", "'s' * (n > 1)", "Failure.X * failed", "(not a) * [f'{b}']"]
)
def test_the_search_finds_each_kind_of_trick(trick):
    assert list(products_with_a_condition(trick)) == [1]


def test_nothing_is_multiplied_by_a_condition():
    places = [
        f"{path.relative_to(ROOT)}:{line}"
        for path in SOURCES
        for line in products_with_a_condition(path.read_bytes())
    ]
    assert not places
