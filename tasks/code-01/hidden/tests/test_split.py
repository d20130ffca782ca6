import pytest

from billing.split import allocate


def test_even_split():
    assert allocate(600, [1, 2, 3]) == [100, 200, 300]
    assert allocate(7, [1]) == [7]
    assert allocate(0, [1, 2]) == [0, 0]


@pytest.mark.parametrize("weights", [[], [0, 0], [3, -1]], ids=["empty", "zeros", "negative"])
def test_bad_weights(weights):
    with pytest.raises(ValueError):
        allocate(100, weights)


def test_returns_ints_and_keeps_the_weights():
    weights = [1, 5, 2]
    assert [type(share) for share in allocate(101, weights)] == [int, int, int]
    assert weights == [1, 5, 2]


def test_leftover_goes_to_the_largest_loss():
    assert allocate(10, [33, 34, 33]) == [3, 4, 3]
    assert allocate(10, [62, 25, 7, 6]) == [6, 2, 1, 1]


def test_equal_losses_go_by_position():
    assert allocate(100, [1, 1, 1]) == [34, 33, 33]
    assert allocate(2, [1, 1, 1]) == [1, 1, 0]
    assert allocate(2, [1, 3]) == [1, 1]
    assert allocate(2, [1, 1, 4]) == [1, 0, 1]
    assert allocate(4, [7, 1, 4]) == [3, 0, 1]


def test_zero_weight_gets_nothing():
    assert allocate(5, [0, 1, 1, 0]) == [0, 3, 2, 0]


def test_refund_mirrors_the_charge():
    assert allocate(-100, [1, 1, 1]) == [-34, -33, -33]
    assert allocate(-1, [1, 1]) == [-1, 0]
    assert allocate(-10, [62, 25, 7, 6]) == [-6, -2, -1, -1]


def test_large_numbers_are_exact():
    big = 10**30
    assert allocate(3 * big + 1, [1, 2]) == [big, 2 * big + 1]
    assert allocate(1, [big, big + 1]) == [0, 1]
