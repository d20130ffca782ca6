"""Toolchains, and the cache keys that depend on them."""

import pickle

import pytest

from canonset.environments import recipes
from canonset.environments.base import Requirements
from canonset.toolchains.node import Node
from canonset.toolchains.python import Python
from canonset.toolchains.shell import Shell
from canonset.toolchains.stdio import Stdio


def test_requirements_differ_by_toolchain_and_stay_equal_when_pickled():
    every = {Requirements(toolchain()) for toolchain in (Python, Node, Stdio, Shell)}
    assert len(every) == 4
    assert pickle.loads(pickle.dumps(every)) == every


@pytest.mark.parametrize(
    ("fields", "start", "expected"),
    [
        ({}, [], Python),
        ({}, ["package.json"], Node),
        ({"python": "3.11"}, ["package.json"], Python),
        ({"image": "gcc"}, ["package.json"], Shell),
        ({"image": "gcc", "packages": ("left-pad",)}, ["package.json"], Node),
    ],
)
def test_a_command_gets_a_language_unless_its_image_has_everything(fields, start, expected):
    assert Shell().for_task(Requirements(Shell(), **fields), dict.fromkeys(start)) == expected()


def test_the_standard_images_keep_their_released_tags():
    wanted = [Requirements(Python()), Requirements(Python(), "3.9"), Requirements(Node())]
    assert [stage.tag for one in wanted for stage in recipes.stages(one)] == [
        "canonset-sandbox-python:1",
        "canonset-sandbox-python:1-python3.9",
        "canonset-sandbox-node:1",
    ]
