"""The recipe's subspaces of equal variance, on states in which what is shared is planted."""

import runpy

import numpy as np
import pytest
from scipy.linalg import hadamard
from sklearn.decomposition import PCA
from support import ROOT

PLANTED = hadamard(8)[:, :2] / 8**0.5  # it takes a quarter of each of eight components


@pytest.fixture(scope="module")
def recipe():
    return runpy.run_path(str(ROOT / "recipes/tatoeba/erasure/subspaces.py"))


@pytest.mark.parametrize("sign", [1, -1])
def test_the_planted_subspace_is_erased_or_spared_at_one_cost_to_every_component(recipe, sign):
    random = np.random.default_rng(0)
    states = random.normal(size=(2000, 10)) @ random.normal(size=(10, 10)) + 3
    pca = PCA(8).fit(states)
    planted = pca.transform(states) / np.sqrt(pca.explained_variance_) @ PLANTED
    partner = np.hstack([planted + 5, random.normal(size=(2000, 1))])

    components = recipe["Components"].of(states, 8)
    shared = recipe["shared_covariance"](components.coordinates(states), partner)
    left = components.without(recipe["even_subspace"](sign * shared, 2, seed=0), states)

    assert pca.transform(left).var(axis=0) / pca.transform(states).var(axis=0) == pytest.approx([0.75] * 8, abs=2e-3)
    assert left.mean(axis=0) == pytest.approx(states.mean(axis=0))
    kept = np.linalg.norm(left.T @ planted) / np.linalg.norm(states.T @ planted)
    assert kept == pytest.approx(0 if sign == 1 else 1, abs=0.05)
