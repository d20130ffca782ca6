"""Running a batch on threads."""

from canonset import executors


def test_a_batch_keeps_its_order_and_reads_only_a_little_ahead():
    taken = []
    results = executors.in_order(
        lambda n: n * n, (taken.append(n) or n for n in range(9999)), threads=2
    )
    assert [next(results) for _ in range(5)] == [0, 1, 4, 9, 16]
    assert len(taken) < 50
    results.close()
