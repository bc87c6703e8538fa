"""Word ids, display spellings, pruning and the immutable state."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import msgspec
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nplsa.arrays.documents import Documents
from nplsa.text import forms, tokenizer
from nplsa.text.bag_of_words import TokenizedBatch
from nplsa.text.matching import compute_word_keys
from nplsa.text.vocabulary import MAX_FORMS_PER_WORD, Vocabulary, take_posts
from nplsa.text.vocabulary_state import VocabularyState
from tests.support.texts import TEXTS

SPELLINGS = "the bag bags Bags BAGGED delay delayed WHO ÇADIR çadır 🔥".split()
POSTS = st.lists(st.lists(st.sampled_from(SPELLINGS), max_size=5).map(" ".join) | TEXTS)


def encode(vocabulary, posts, max_words_per_post=100, grow=True):
    """Return the word ids of each post."""
    documents = vocabulary.encode_posts(posts, max_words_per_post, grow=grow)
    return [ids.tolist() for ids in np.split(documents.indices, documents.indptr[1:])[:-1]]


def build_vocabulary(posts, stop_words=()):
    vocabulary = Vocabulary(VocabularyState.empty(stop_words))
    encode(vocabulary, posts)
    return vocabulary


def describe_state(state):
    arrays = state.keys, state.generic_mask, state.form_word_ids, state.form_counts
    return state.get_words(), state.spellings.to_strings(), [array.tolist() for array in arrays]


@given(st.lists(st.lists(st.sampled_from(["the", "xa", "xb", "xc", "xé"]), max_size=8)))
def test_ids_match_a_dictionary(posts):
    ids = {}
    expected = []
    for post in posts:
        words = [word for word in dict.fromkeys(post) if word != "the"][:3]
        expected.append([ids.setdefault(word, len(ids)) for word in words])
    assert encode(Vocabulary(), list(map(" ".join, posts)), max_words_per_post=3) == expected
    assert encode(Vocabulary(), posts, max_words_per_post=3) == expected


@given(POSTS, st.integers(0, 8))
def test_result_does_not_depend_on_batches_or_restarts(posts, split):
    whole = Vocabulary()
    expected = encode(whole, posts)

    before_restart = Vocabulary()
    ids = encode(before_restart, posts[:split])
    forms.FORM_CACHE.clear()
    restarted = Vocabulary(pickle.loads(pickle.dumps(before_restart.state)))
    for post in posts[split:]:
        ids += encode(restarted, [post])

    assert ids == expected
    assert describe_state(restarted.state) == describe_state(whole.state)


def test_result_does_not_depend_on_part_and_cache_sizes(monkeypatch):
    posts = [f"ferry{number % 7} {SPELLINGS[number % 11]} Delays" for number in range(50)]
    expected = describe_state(build_vocabulary(posts).state)
    monkeypatch.setattr(tokenizer, "PART_LENGTH", 60)
    monkeypatch.setattr(forms, "MAX_CACHED_FORMS", 5)
    assert describe_state(build_vocabulary(posts).state) == expected


@given(st.lists(TEXTS))
def test_display_spelling_has_the_key_of_its_word(posts):
    state = build_vocabulary(posts).state
    assert compute_word_keys(state.get_words()).tolist() == state.keys.tolist()


@pytest.mark.parametrize(
    ("posts", "expected"),
    [
        (["bag", "bags", "Bags", "bagged"], "bags"),
        (["STRASSE", "STRASSE", "Straße"], "straße"),
        (["KIRMIZI", "KIRMIZI", "kırmızı"], "kırmızı"),
        (["nasa", "the NASA", "NASA's"], "NASA"),
        (["5g", "5G", "5G"], "5G"),
        (["태풍이", "태풍을", "태풍은"], "태풍"),
    ],
)
def test_most_frequent_spelling_is_displayed(posts, expected):
    assert build_vocabulary(posts).get_words() == [expected]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("war in the city, a car on fire", "war city car fire"),
        ("der Zug war nicht pünktlich", "zug pünktlich"),
        ("los vecinos son de la ciudad", "vecinos ciudad"),
        ("c'est l'usine de la région", "usine région"),
        ("o acordo com a EU não foi aprovado", "acordo EU aprovado"),
        ("the 3rd ferry at 5pm, 10km, in 4K", "ferry 4K"),
    ],
)
def test_stop_words_and_quantities_are_removed(text, expected):
    assert build_vocabulary([text]).get_words() == expected.split()


def test_custom_stop_words_are_removed_in_every_form():
    vocabulary = build_vocabulary(["Acme flights delayed, WHO says"], ["flight", "#ACME", "WHO"])
    assert vocabulary.get_words() == ["delayed", "says"]


def test_generic_mask_marks_everyday_words_and_emoji():
    vocabulary = build_vocabulary(["happy ferry 🔥 birthdays $599 🇧🇷 C++"])
    generic_words = vocabulary.get_words(np.flatnonzero(vocabulary.generic_mask))
    assert generic_words == ["happy", "🔥", "birthdays", "🇧🇷"]


def test_unknown_words_are_omitted_without_growth():
    vocabulary = build_vocabulary(["ferry delay"])
    posts = ["unknown", "delays unknown ferries"]
    assert encode(vocabulary, posts, grow=False) == [[], [1, 0]]
    assert vocabulary.state.encode_posts(posts, 100).indices.tolist() == [1, 0]
    assert vocabulary.state.find_keys(compute_word_keys(["delayed", "bus"])).tolist() == [1, -1]
    assert vocabulary.size == 2


def test_state_is_unchanged_by_later_posts():
    vocabulary = build_vocabulary(["bag ferry"])
    encode(vocabulary, ["ferry"])
    state = vocabulary.state
    expected = describe_state(state)
    encode(vocabulary, ["bags", "bags harbour"])
    encode(vocabulary, [f"word{number}" for number in range(20_000)])
    vocabulary.select_words(np.arange(vocabulary.size) > 0)
    assert describe_state(state) == expected


def test_select_words_renumbers_and_keeps_spelling_counts():
    vocabulary = build_vocabulary(["ferry bag harbour", "bags", "bags"])
    vocabulary.select_words(np.array([False, True, True]))
    assert encode(vocabulary, ["ferry harbour"]) == [[2, 1]]
    assert vocabulary.get_words() == ["bags", "harbour", "ferry"]
    encode(vocabulary, ["bag"])
    assert vocabulary.get_words()[0] == "bag"


def test_spellings_of_a_word_are_bounded_and_rare_ones_are_pruned():
    vocabulary = build_vocabulary(["태풍" + "이" * count for count in range(20)] + ["태풍"] * 10)
    assert vocabulary.state.spellings.size == MAX_FORMS_PER_WORD
    vocabulary.select_words(np.array([True]))
    assert vocabulary.state.spellings.to_strings() == ["태풍"]


def test_add_words_maps_the_ids_of_another_vocabulary():
    vocabulary = build_vocabulary(["ferry bag"])
    assert vocabulary.add_words(build_vocabulary(["🔥 bags"]).state).tolist() == [2, 1]
    assert vocabulary.get_words() == ["ferry", "bag", "🔥"]
    assert vocabulary.generic_mask.tolist() == [False, False, True]


def test_matrix_columns_become_words():
    matrix = Documents.from_csr(np.array([0, 2, 3]), np.array([70, 3, 70]), np.array([2, 1, 5]))
    vocabulary = Vocabulary()
    documents = vocabulary.encode_posts(matrix, 100, grow=True)
    assert vocabulary.get_words(documents.indices) == ["70", "3", "70"]
    assert documents.counts.tolist() == [2, 1, 5]


def test_matrix_columns_are_displayed_by_name():
    state = msgspec.structs.replace(VocabularyState.empty(), column_names=["bag", "the", "bags"])
    vocabulary = Vocabulary(state)
    encode(vocabulary, Documents.from_csr(np.array([0, 3]), np.array([2, 1, 0]), np.ones(3)))
    assert vocabulary.get_words() == ["bags", "the", "bag"]


@given(POSTS, st.sampled_from([(), ("bag",)]))
def test_tokenized_batch_is_equivalent_to_its_texts(posts, stop_words):
    batch = pickle.loads(pickle.dumps(TokenizedBatch(posts, stop_words, 100)))
    assert list(batch) == [batch[row] for row in range(len(batch))] == posts
    assert batch[1::2] == posts[1::2]
    assert encode(Vocabulary(), batch) == encode(Vocabulary(), posts)
    reversed_batch = take_posts(batch, slice(None, None, -1))
    assert list(reversed_batch) == posts[::-1]
    assert encode(Vocabulary(), reversed_batch) == encode(Vocabulary(), posts[::-1])


def test_threads_share_the_form_cache():
    batches = [[f"thread{batch}x{row} ferries" for row in range(300)] for batch in range(16)]
    with ThreadPoolExecutor(4) as pool:
        words = list(pool.map(lambda posts: build_vocabulary(posts).get_words(), batches))
    assert words == [list(dict.fromkeys(" ".join(posts).split())) for posts in batches]
