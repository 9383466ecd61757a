"""Streaming moments against numpy on the whole array."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fairseq_neurons import Store
from fairseq_neurons.activations.moments import Moments, RunningMoments


@given(st.integers(0, 999), st.integers(1, 9), st.sampled_from([0, 1e4]), st.sampled_from([0, 6e4]))
def test_any_blocks_give_numpys_moments(seed, blocks, offset, outlier):
    random = np.random.default_rng(seed)
    codes = random.integers(3, size=200)
    states = (offset + random.normal(size=(200, 4)) + codes[:, None]).astype("f4")
    states[0] += outlier  # as T5's inner layers have
    states[:, 3] = 0.1
    running = RunningMoments(4, 4, covariance=True)
    for rows in np.split(np.arange(200), np.sort(random.integers(201, size=blocks))):
        running.add(states[rows], codes[rows])
    found, exact = running.result(), states.astype(float)
    assert found.counts.tolist() == np.bincount(codes, minlength=4).tolist()
    np.testing.assert_allclose(found.covariance, np.cov(exact.T, bias=True), rtol=1e-6, atol=1e-9)
    np.testing.assert_allclose([found.mean, found.variance], [exact.mean(axis=0), exact.var(axis=0)], atol=1e-9)
    np.testing.assert_allclose(found.variances[:3], [exact[codes == n].var(axis=0) for n in range(3)], atol=1e-4)
    assert found.variance[3] == 0 and not found.covariance[3].any()


def test_a_stores_words_with_a_negative_code_are_left_out(tmp_path):
    states = np.random.default_rng(0).normal(size=(3000, 600)).astype("f2")
    codes = np.arange(3000) % 3 - 1
    states[0] = np.nan
    np.save(tmp_path / "a.npy", states)
    found = Moments.over(Store(tmp_path / "a.npy"), codes, 2)
    np.testing.assert_allclose(found.means, [states[codes == n].mean(axis=0, dtype=float) for n in (0, 1)], atol=1e-12)
    with pytest.raises(ValueError, match="neuron 0 is nan at word 0"):
        Moments.over(Store(tmp_path / "a.npy"))
