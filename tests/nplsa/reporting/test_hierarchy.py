import numpy as np
import pytest

from nplsa.inference.top_words import Word
from nplsa.reporting.groups import LabelRanking, build_label_rankings
from nplsa.reporting.hierarchy import TopicHierarchy
from nplsa.reporting.query_model import NoMatchError
from tests.support.feeds import learn_texts, make_hierarchical_corpus


@pytest.fixture(scope="module")
def state():
    model, _ = learn_texts(make_hierarchical_corpus())
    return model.state


@pytest.fixture(scope="module")
def hierarchy(state):
    mask = state.visible_mask
    return TopicHierarchy(state, state.registry.ids[mask], state.topic_post_counts[mask])


@pytest.mark.parametrize("group_count", [1, 2, 3, 7, 12, 50])
def test_groups_partition_the_topics(state, hierarchy, group_count):
    groups = hierarchy.get_groups(group_count)
    members = [member for group in groups for member in group.members]
    assert len({group.label for group in groups}) == len(groups) == min(group_count, 12)
    assert sorted(members) == sorted(state.registry.ids[state.visible_mask])
    assert all(group.id == group.members[0] for group in groups)


def test_group_is_labelled_with_the_words_that_its_members_share(hierarchy):
    groups = hierarchy.get_groups(3)
    assert [len(group.members) for group in groups] == [4, 4, 4]
    assert sorted(group.label[:2] for group in groups) == ["f0", "f1", "f2"]


def test_merges_and_mapping_agree_with_groups(state, hierarchy):
    groups = hierarchy.get_groups(3)
    remaining_ids = {topic_id for ids, _ in hierarchy.get_merges()[9:] for topic_id in ids}
    assert remaining_ids == {group.id for group in groups}
    ids = state.registry.ids
    group_ids = dict(zip(ids, ids[hierarchy.get_topic_mapping(3)], strict=True))
    for group in groups:
        assert {group_ids[member] for member in group.members} == {group.id}


@pytest.mark.parametrize(("query", "expected"), [("f1w0", 3), ("the F2W3", 3), ("t1w0", 12)])
def test_query_selects_group_count(hierarchy, query, expected):
    assert hierarchy.find_group_count(query) == expected


@pytest.mark.parametrize("query", ["unheard", "the", "", "t1w0 unheard"])
def test_query_without_matching_posts_is_rejected(hierarchy, query):
    with pytest.raises(NoMatchError):
        hierarchy.find_group_count(query)


def test_hierarchy_without_topics_is_empty(state):
    hierarchy = TopicHierarchy(state, np.zeros(0, np.int64), np.zeros(0))
    assert hierarchy.get_groups(4) == hierarchy.get_merges() == []


def test_label_omits_a_word_that_all_groups_have():
    topic_words = [[Word("said", 0.3), Word(f"group{row // 2}", 0.2)] for row in range(8)]
    first, second, *_ = build_label_rankings(topic_words, sizes=[10] * 8)
    first.merge(second)
    assert first.format_label(1) == "group0"


def test_equal_labels_are_extended_until_they_differ():
    ranking = LabelRanking({"a": 4, "b": 3, "c": 2, "d": 1})
    used_labels = set()
    labels = [ranking.format_unique_label(used_labels, 7) for _ in range(3)]
    assert labels == ["a, b, c", "a, b, c, d", "a, b, c (7)"]
