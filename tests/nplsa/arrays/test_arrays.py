"""Hashes, the hash index, row gathering and string arrays, against plain Python."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from nplsa.arrays.documents import Documents
from nplsa.arrays.hash_table import HashIndex, find_indices
from nplsa.arrays.hashing import NO_AUTHOR, hash_authors
from nplsa.arrays.string_array import EMPTY_STRING_ARRAY, GrowableStringArray, StringArray

KEYS = st.lists(st.integers(-5, 40) | st.integers(-(2**63), 2**63 - 1))


def test_author_hashes_are_stable_because_checkpoints_store_them():
    hashes = hash_authors(["ann", None, "", "東京🔥"])
    assert hashes.tolist() == [0x6346F41F3F38DB18, NO_AUTHOR, NO_AUTHOR, 0x6B63D3D03959EF5B]


@given(st.lists(KEYS, max_size=4))
def test_hash_index_matches_a_dictionary(batches):
    index = HashIndex(0)
    expected = {}
    for keys in batches:
        ids, _ = index.add(np.array(keys, np.int64))
        assert ids.tolist() == [expected.setdefault(key, len(expected)) for key in keys]
    assert index.keys.view(np.int64).tolist() == list(expected)


@given(KEYS, KEYS)
def test_find_indices_matches_list_index(known_keys, keys):
    expected = [known_keys.index(key) if key in known_keys else -1 for key in keys]
    assert (
        find_indices(np.array(known_keys, np.int64), np.array(keys, np.int64)).tolist() == expected
    )


def test_take_documents():
    documents = Documents.from_csr(np.array([0, 2, 2, 3]), np.array([7, 8, 9]), np.array([1, 2, 3]))
    selected = documents.take(np.array([2, 1, 0, 2]))
    assert selected.indptr.tolist() == [0, 1, 1, 3, 4]
    assert selected.indices.tolist() == [9, 7, 8, 9]
    assert selected.counts.tolist() == [3, 1, 2, 3]


@given(st.lists(st.lists(st.text(st.characters()))))
def test_string_array_round_trip(batches):
    array = GrowableStringArray(EMPTY_STRING_ARRAY)
    expected = []
    for strings in batches:
        array.extend(StringArray.from_strings(strings))
        expected += strings
    assert array.values.to_strings() == expected
    assert array.values.take(np.arange(len(expected))[::-2]).to_strings() == expected[::-2]
