import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from cidersim.report.pairs import trait_groups


def test_a_continuous_trait_is_cut_in_thirds():
    assert [members.sum() for members in trait_groups(np.arange(30.0)).values()] == [10, 10, 10]


@given(st.lists(st.integers(0, 4)).filter(lambda values: len(set(values)) > 1))
def test_ties_are_never_split_and_no_group_is_empty(values):
    trait = np.array(values, dtype=float)
    groups = [trait[members] for members in trait_groups(trait).values()]
    assert np.array_equal(np.concatenate([np.sort(group) for group in groups]), np.sort(trait))
    assert sum(len(set(group)) for group in groups) == len(set(values))
    assert all(map(len, groups))
