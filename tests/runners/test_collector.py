"""Turning the guest's events into the results of a run."""

import contextlib

from hypothesis import given
from hypothesis import strategies as st

from canonset.errors import MachineError
from canonset.model.config import Limits
from canonset.runners.collector import RunCollector
from canonset.sandbox.base import Execution

json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=5),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=3)
    ),
    max_leaves=5,
)


names = st.sampled_from(["", "f", "f::a", "f::a::b", "f::c"])
events = st.fixed_dictionaries(
    {"event": st.sampled_from(["found", "open", "close", "hint", "end", "exit"]) | json_values},
    optional={
        "id": names | json_values,
        "ids": st.lists(names) | json_values,
        "group": json_values,
        "status": st.sampled_from(["pass", "fail", "skip"]) | json_values,
        "cause": json_values,
        "message": json_values,
        "exit_code": json_values,
    },
)


@given(st.lists(events, max_size=12), st.integers(-9, 2), st.sampled_from(["", "test_seconds"]))
def test_whatever_a_guest_sends_only_a_reported_pass_is_a_pass(sent, exit_code, limit):
    collector = RunCollector(Limits())
    with contextlib.suppress(MachineError):
        for _ in range(20):
            if collector.wants_more:
                collector.add(Execution(exit_code, limit, 0.1, sent, ""))
        assert not collector.wants_more
    passes = sum(event["event"] == "close" and event.get("status") == "pass" for event in sent)
    assert sum(outcome.status == "pass" for outcome in collector.run().tests.values()) <= passes
