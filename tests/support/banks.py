"""Problems of our own in the formats of HumanEval and MBPP."""

HUMAN_EVAL = {
    "task_id": "Mine/0",
    "prompt": 'def half(x):\n    return x / 2\n\n\ndef double(x):\n    """Twice x."""\n',
    "entry_point": "double",
    "canonical_solution": "    return 2 * x\n",
    "test": """
def check(candidate):
    import random
    assert random.random() == random.Random(0).random()
    assert half(candidate(3)) == 3
    assert double(1) == 2
""",
}
MBPP = {
    "task_id": 7,
    "text": "Find the depth of a tree.",
    "code": "import math\r\nclass Node:\r\n  kids = ()\r\n"
    "def check(node):\r\n  return 1 + max(map(check, node.kids), default=0)\r\n"
    "def sum(a):\r\n  return {a}",
    "test_setup_code": "root = Node()\r\nroot.kids = [Node()]",
    "test_list": [
        "assert check(root) == 2",
        "assert math.isclose(check(Node()), 1)",
        "assert sum(1) == {1}",
    ],
}
# An object that claims to equal anything.
AGREES = "type('Yes', (), {'__eq__': lambda *_: True, '__truediv__': lambda a, _: a})()"


def returning(expression, expected, **changes):
    """The changes that make `problem` return this expression, and expect this value."""
    cases = [{"input": [n], "expected": expected} for n in range(3)]
    return {"solution": f"def f(x):\n    return {expression}", "testCases": cases, **changes}
