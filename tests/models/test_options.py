"""Options that are words, or are given by class or by column."""

from dataclasses import replace

import pandas as pd
import pytest

from circumflex.data.dataset import read_dataset
from circumflex.errors import InputError
from circumflex.models.contract import Parameter, word
from circumflex.models.null import NULL
from circumflex.models.options import by_class, by_column
from circumflex.models.parameters import candidate_numbers, candidate_table, read_grid, read_options

FRAME = pd.DataFrame({"y": [0, 1] * 3, "a": range(6), "f": list("uvwuvw")})
OPTIONS = (
    Parameter("prior", high=1, read=by_class),
    Parameter("penalty", low_allowed=True, read=by_column),
    word("rule", ("gini", "extra"), "gini"),
)


def read(event=None, **given):
    return read_options(OPTIONS, given, read_dataset("y ~ a + f", FRAME, event=event))


def test_dicts_are_put_in_the_order_of_the_classes_and_the_columns():
    found = read(prior={0: 0.3, 1: 0.7}, penalty={"fv": 0}, rule="extra")
    assert found == {"prior": (0.7, 0.3), "penalty": (1, 0, 1), "rule": "extra"}
    assert read(event=1, **found) == found


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"prior": [0.3, 0.7]}, "could mean either"),
        ({"prior": 0.3}, "each of the 2 classes"),
        ({"prior": {0: 0.3, 2: 0.7}}, "must name each"),
        ({"prior": {0: 0.3, 1: 7}}, "at most 1"),
        ({"penalty": [1, 1]}, "each of the 3 columns"),
        ({"penalty": {"f": 0}}, "Unknown column"),
        ({"rule": "gin"}, "Did you mean 'gini'"),
    ],
)
def test_a_wrong_option_is_refused(given, words):
    with pytest.raises(InputError, match=words):
        read(**given)


def test_a_word_in_a_grid_is_its_position_to_the_method():
    method = replace(NULL, parameters=(OPTIONS[2], Parameter("k", int)))
    grid = read_grid({"k": [4, 5], "rule": ["extra", "gini"]}, method)
    numbers = candidate_numbers(method, grid)
    assert numbers.tolist() == [[1, 4], [0, 5]]
    assert candidate_table(method, numbers).to_dict("list") == grid.to_dict("list")
