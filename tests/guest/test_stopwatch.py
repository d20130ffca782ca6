"""The stopwatch counts the time that a run would take on an idle machine."""

import random

import pytest

from canonset.guest.stopwatch import TICK, Sample, Stopwatch


def timed(seconds, states, cpu_share, cores=2):
    """Sample a run that stays in `states`, and gets `cpu_share` of one core, for `seconds`."""
    stopwatch = Stopwatch(0.0, cores)
    for step in range(1, round(seconds / TICK) + 1):
        now = step * TICK
        stopwatch.add(now, Sample(int(100 * now * cpu_share) / 100, states))
    return stopwatch


@pytest.mark.parametrize(
    ("states", "cpu_share", "cores", "expected"),
    [
        pytest.param(b"R", 1, 2, 10, id="spinning"),
        pytest.param(b"SS", 0, 2, 10, id="sleeping"),
        pytest.param(b"T", 0, 2, 10, id="stopped"),
        pytest.param(b"SR", 0.1, 2, 1, id="waiting for a core"),
        pytest.param(b"D", 0, 2, 0, id="waiting for a disk"),
        pytest.param(b"RR", 0.2, 2, 1, id="two threads waiting for two cores"),
        pytest.param(b"R" * 40, 2, 2, 10, id="crowded out by its own threads"),
        pytest.param(b"R" * 40, 40, 64, 10, id="on many cores"),
        pytest.param(b"R" * 40, 1, 64, 2.5, id="many threads under a quota"),
    ],
)
def test_ten_seconds_count_as_what_an_idle_machine_would_need(states, cpu_share, cores, expected):
    assert timed(10, states, cpu_share, cores).seconds == pytest.approx(expected, abs=0.05)


def test_a_pause_of_the_whole_machine_is_not_taken_for_sleep():
    stopwatch = Stopwatch(0.0, 2)
    stopwatch.add(30.0, Sample(0.0, b"S"))
    assert stopwatch.seconds < 0.2


def test_only_a_run_that_gets_next_to_nothing_for_long_is_starved():
    assert timed(200, b"R", 0.001).is_starved
    assert not timed(30, b"R", 0.001).is_starved
    assert not timed(200, b"R", 1 / 20).is_starved


def test_it_never_runs_backwards_or_ahead_of_the_wall_clock():
    chance, stopwatch, now = random.Random(0), Stopwatch(0.0, 2), 0.0
    for _ in range(2000):
        passed, before = chance.uniform(0, 0.3), stopwatch.seconds
        now += passed
        states = bytes(chance.choices(b"RSDZ", k=chance.randrange(4)))
        stopwatch.add(now, Sample(chance.uniform(0, now), states))
        assert 0 <= stopwatch.seconds - before <= passed + 1e-9
