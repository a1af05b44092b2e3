"""Every public name is documented, has an example, and has real types."""

import ast
import dataclasses
import functools
import inspect
import re
import textwrap
from pathlib import Path
from typing import get_args

import pytest

import circumflex as cx
import rbridge
from circumflex import types
from circumflex.inference import calibration
from circumflex.preprocess.sampling import CARET_SAMPLERS
from circumflex.preprocess.steps import CARET_STEPS
from circumflex.rcompat.versions import RELEASES
from circumflex.resampling.schemes import SCHEMES
from circumflex.selection.ensemble.settings import AGGREGATORS, COMBINERS
from circumflex.selection.functions import FUNCTIONS
from circumflex.training.rules import RULES

PUBLIC = {
    name: getattr(package, name)
    for package in (cx, rbridge)
    for name in package.__all__
    if callable(getattr(package, name))
}
SETTINGS = {"TrainControl", "RfeControl", "SbfControl", "Rfe", "Sbf", "Metric", "Visits"}
SETTINGS |= {"Grassi", "Ensemble", "Pereira", "CustomMethod", "RfeFunctions"}
SITE = (Path(__file__).parents[1] / "mkdocs.yml").read_text(encoding="utf-8")
HIDDEN = re.compile("|".join(re.findall(r'- "!(\^.*)"', SITE)))
"""The members that the reference leaves out, because only our own code uses them."""


@functools.cache
def definition(value):
    return ast.parse(textwrap.dedent(inspect.getsource(value))).body[0]


def members_of(kind):
    """Name -> definition and docstring, for what our own classes give `kind`."""
    members = {}
    for base in reversed(kind.__mro__):
        if not base.__module__.startswith(("circumflex", "rbridge")):
            continue
        body = definition(base).body
        for node, following in zip(body, [*body[1:], None], strict=True):
            if isinstance(node, ast.FunctionDef):
                name, text = node.name, ast.get_docstring(node)
            elif isinstance(node, ast.AnnAssign):
                name = node.target.id
                text = following.value.value if isinstance(following, ast.Expr) else None
            else:
                continue
            members[name] = node, text or members.get(name, (None, None))[1]
    return members


def parameters_of(function):
    return [node.arg for node in ast.walk(function.args) if isinstance(node, ast.arg)]


def lacking_entries(names, text):
    section = text.partition("Parameters\n----------\n")[2].partition("\n---")[0]
    headings = " ".join(re.findall(r"^[\w*][^:\n]*", section, re.MULTILINE))
    return set(names) - set(re.findall(r"\w+", headings)) - {"self", "cls"}


def has_any(node):
    if isinstance(node, ast.AnnAssign):
        parts = [node.annotation]
    else:
        parts = [part for part in (node.args, node.returns) if part is not None]
    return any(re.search(r"\bAny\b", ast.unparse(part)) for part in parts)


def faults_of(name, value):
    text = inspect.cleandoc(value.__doc__ or "")
    if "Examples\n--------\n>>> " not in text:
        yield "no example"
    if inspect.isfunction(value):
        yield from faults_of_signature(name, definition(value), text)
        return
    members = members_of(value)
    if "__init__" in members:
        yield from faults_of_signature(name, members["__init__"][0], text)
    if name in SETTINGS:
        own = {field.name for field in dataclasses.fields(value)}
        if value is cx.Pereira:
            own -= {field.name for field in dataclasses.fields(cx.Ensemble)}
        yield from (f"no entry for {each}" for each in lacking_entries(own, text))
    for member, (node, own_text) in members.items():
        if name in SETTINGS and not isinstance(node, ast.AnnAssign):
            continue  # Users only construct these.
        if HIDDEN.match(member):
            continue
        if not own_text and name not in SETTINGS:
            yield f"{member} has no docstring"
        if isinstance(node, ast.FunctionDef):
            yield from faults_of_signature(member, node, own_text or "")
            if len(parameters_of(node)) > 1 and f".{member}(" not in text + (own_text or ""):
                yield f"{member} is in no example"
        elif has_any(node):
            yield f"{member} has Any"


def faults_of_signature(name, node, text):
    for each in lacking_entries(parameters_of(node), text):
        yield f"{name} has no entry for {each}"
    if has_any(node):
        yield f"{name} has Any"


@pytest.mark.parametrize("name", PUBLIC)
def test_a_public_name_is_documented_and_typed(name):
    assert list(faults_of(name, PUBLIC[name])) == []


def test_the_faults_of_a_bare_function_are_found():
    def bare(x: "Any"):  # noqa: F821
        """It mentions x, but has no entry for it."""

    assert list(faults_of("bare", bare)) == [
        "no example",
        "bare has no entry for x",
        "bare has Any",
    ]


def test_the_results_of_public_functions_are_public():
    for function in filter(inspect.isfunction, PUBLIC.values()):
        result = inspect.signature(function).return_annotation
        if getattr(result, "__module__", "").startswith(("circumflex", "rbridge")):
            assert PUBLIC.get(result.__name__) is result


def annotation(function, parameter):
    return inspect.signature(function).parameters[parameter].annotation


@pytest.mark.parametrize(
    ("literal", "table"),
    [
        (types.Release, RELEASES),
        (types.SchemeName, SCHEMES),
        (types.RuleName, RULES),
        (types.SamplingName, CARET_SAMPLERS),
        (types.FunctionsName, FUNCTIONS),
        (types.StepName, CARET_STEPS),
        (types.CalibrationName, calibration._METHODS),
        (annotation(cx.Ensemble, "aggregate"), AGGREGATORS),
        (annotation(cx.Ensemble, "f"), COMBINERS),
    ],
)
def test_a_literal_equals_its_table(literal, table):
    assert set(get_args(literal)) == set(table)


CURVE = cx.roc([0, 0, 1, 1], [1, 3, 2, 4])


@pytest.mark.parametrize(
    ("function", "parameter", "arguments"),
    [
        (cx.TrainControl, "search", ()),
        (cx.Ensemble, "choose", ()),
        (cx.roc, "direction", ([0, 1], [1, 2])),
        (cx.roc_test, "method", (CURVE, CURVE)),
        (CURVE.ci, "method", ()),
        (CURVE.coords, "best_method", ()),
        (CURVE.coords, "input", (0.5,)),
        (CURVE.partial_auc, "focus", ((1, 0.8),)),
    ],
)
def test_a_literal_equals_the_choices_that_a_refusal_lists(function, parameter, arguments):
    with pytest.raises(cx.InputError, match="Choose from") as refusal:
        function(*arguments, **{parameter: "?"})
    listed = re.findall("'(.*?)'", str(refusal.value).partition("Choose from")[2])
    assert set(listed) == set(get_args(annotation(function, parameter)))
