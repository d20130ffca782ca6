"""Varying the numbers of a stdio task's inputs."""

import random

from canonset.kinds.stdio.variants import variants


def table(draw):
    height, width = draw.randint(1, 5), draw.randint(1, 6)
    rows = [[draw.randint(10, 50) for _ in range(width)] for _ in range(height)]
    return "".join(" ".join(map(str, row)) + "\n" for row in [[height, width], *rows]).encode()


def test_counts_stay_and_numbers_leave_their_range_only_for_a_validator():
    draw, is_left = random.Random(0), False
    for seed in range(50):
        inputs = [table(draw) for _ in range(3)]
        for boldly in (False, True):
            made = variants(inputs, boldly, 40, seed)
            assert 0 < len(made) <= 40
            assert not set(made) & set(inputs)
            for given in made:
                (height, width), *rows = ([*map(int, line.split())] for line in given.splitlines())
                assert [len(row) for row in rows] == [width] * height
                is_inside = all(10 <= number <= 50 for row in rows for number in row)
                assert boldly or is_inside
                is_left |= not is_inside
    assert is_left
