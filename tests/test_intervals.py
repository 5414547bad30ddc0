import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from statsmodels.stats.proportion import proportion_confint

from cidersim import intervals


@given(st.integers(1, 500), st.floats(0, 1))
def test_wilson_matches_statsmodels(trials, share):
    successes = round(share * trials)
    expected = proportion_confint(successes, trials, method="wilson")
    ours = intervals.proportion_interval(successes / trials, trials)
    np.testing.assert_allclose(ours, expected, atol=1e-12)


def test_the_bootstrap_matches_scipy_and_skips_gaps():
    values = np.random.default_rng(0).beta(1, 3, 40)
    expected = stats.bootstrap([values], np.mean, method="percentile", random_state=0)
    rows = np.array([np.r_[values, np.nan], np.r_[np.nan, values]])
    low, high = intervals.percentile_interval(intervals.bootstrap_means(rows))
    assert low[0] == low[1] == pytest.approx(expected.confidence_interval.low, abs=0.008)
    assert high[0] == high[1] == pytest.approx(expected.confidence_interval.high, abs=0.008)


@given(st.lists(st.floats(0, 1), min_size=2, max_size=30))
def test_a_map_interval_has_width_and_stays_in_range(scores):
    mean, count = np.mean(scores), len(scores)
    low, high = intervals.map_interval(mean, stats.sem(scores), count - 1, count)
    assert 0 <= low <= mean <= high <= 1
    assert high > low


@pytest.mark.parametrize("shape", [(0.8, 7.2), (4, 4), (7.2, 0.8)])
def test_map_intervals_cover_skewed_scores(shape):
    samples = np.random.default_rng(0).beta(*shape, (2000, 10))
    low, high = intervals.map_interval(samples.mean(1), stats.sem(samples, axis=1), 9, 10)
    truth = shape[0] / sum(shape)
    assert 0.92 < np.mean((low < truth) & (truth < high)) < 0.99
