"""What is read from a problem's source without running it."""

import pytest

from canonset.kinds.function import source


def test_the_function_beside_a_finished_helper_is_the_stub():
    assert (
        source.entry_point("def helper(x):\n    return x\ndef f(x):\n    '''Doc'''\n    ...") == "f"
    )


@pytest.mark.parametrize(
    "starter",
    [
        "def h(x):\n    return x\ndef f(x):\n    result = []\n    return result",
        "def h():\n    return 7\ndef f(x):\n    pass",
        "def h(x):\n    pass\ndef f(x):\n    pass",
    ],
)
def test_the_function_under_test_is_the_one_that_is_changed_and_not_called(starter):
    helper = starter.partition("def f")[0].replace("pass", "return x")
    assert source.entry_point(starter, f"{helper}def f(x):\n    return h(x)") == "f"


@pytest.mark.parametrize(
    ("code", "warns"),
    [
        ("import random\nrandom.random()", True),
        ("import random as r\nr.shuffle([])", True),
        ("from random import choice as pick\npick([1])", True),
        ("from random import *\nrandint(1, 2)", True),
        ("import random\nrng = random.Random()\nrng.random()", True),
        ("import random\nrandom.seed(None)\nrandom.random()", True),
        ("import random\nrandom.Random(1)\nrandom.random()", True),
        ("import numpy as np\nnp.random.rand()", True),
        ("import random\nrandom.seed(x)\nrandom.random()", False),
        ("import random\nrandom.Random(x).random()", False),
        ("import random  # random.random()\n'random.random()'", False),
        ("def f(random):\n    return random.random()", False),
    ],
)
def test_unseeded_draws_are_found_in_the_syntax_tree(code, warns):
    assert bool(source.unseeded_random(code)) == warns
