import numpy as np
import pytest
import scipy.sparse
from hypothesis import given
from hypothesis import strategies as st
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import cdist

from nplsa.reporting import dendrogram
from nplsa.reporting.dendrogram import build_dendrogram, run_ward_linkage


def cut_dendrogram(merges, group_count):
    """Return the lowest row of each row's group."""
    groups = np.arange(len(merges) + 1)
    for target, source, _ in merges[: len(groups) - group_count]:
        assert groups[target] == target < source == groups[source]
        groups[groups == source] = target
    return groups


def cluster_topics(counts, embeddings=None):
    phi = scipy.sparse.csr_array(counts / counts.sum(axis=1, keepdims=True), dtype=np.float32)
    embeddings = np.zeros((len(counts), 0)) if embeddings is None else embeddings
    return build_dendrogram(phi, embeddings, np.linspace(100, 10, len(counts)))


@given(seed=st.integers(0, 1000), weights=st.lists(st.integers(1, 3), min_size=2, max_size=12))
def test_weighted_ward_equals_scipy_on_repeated_points(seed, weights):
    points = np.random.default_rng(seed).normal(size=(len(weights), 3))
    merges = run_ward_linkage(cdist(points, points, "sqeuclidean"), np.array(weights, float))
    expected = linkage(points.repeat(weights, axis=0), "ward")[-len(merges) :, 2]
    assert [merge.distance for merge in merges] == pytest.approx(expected)


@pytest.mark.parametrize("max_leaf_count", [15, 1000])
def test_families_of_topics_become_groups(max_leaf_count, monkeypatch):
    monkeypatch.setattr(dendrogram, "MAX_LEAF_COUNT", max_leaf_count)
    monkeypatch.setattr(dendrogram, "CHUNK_ROW_COUNT", 20)
    families = np.arange(60) % 3
    family_words = np.random.default_rng(0).random((60, 30)) < 0.6
    family_words &= np.arange(30) // 10 == families[:, None]
    merges = cluster_topics(np.hstack([50 * np.eye(60), family_words]))
    assert cut_dendrogram(merges, 3).tolist() == families.tolist()
    assert (np.diff([merge.distance for merge in merges]) >= 0).all()


@pytest.mark.parametrize("counts", [np.eye(20), np.ones((20, 5))], ids=["disjoint", "identical"])
def test_ties_give_a_complete_dendrogram(counts, monkeypatch):
    monkeypatch.setattr(dendrogram, "MAX_LEAF_COUNT", 8)
    merges = cluster_topics(counts)
    assert np.isfinite([merge.distance for merge in merges]).all()
    for group_count in range(1, 21):
        assert len(set(cut_dendrogram(merges, group_count))) == group_count


def test_embeddings_group_topics_that_share_no_word():
    stories = np.arange(12) % 4
    merges = cluster_topics(np.eye(12), embeddings=np.eye(4, dtype=np.float32)[stories])
    assert cut_dendrogram(merges, 4).tolist() == stories.tolist()
