"""The text form of the options that `audit --replay` takes."""

from hypothesis import given
from hypothesis import strategies as st

from canonset.model.candidate import Trial


@given(
    st.builds(
        Trial,
        st.sampled_from(["start", "reference"]),
        st.integers(1, 2**32 - 1),
        st.sampled_from(["", "reversed", "shuffled-7"]),
        st.integers(0, 366),
        st.just(()),
    )
)
def test_a_trial_reads_back(trial):
    assert Trial.parse(str(trial)) == trial
