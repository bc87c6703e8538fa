"""The JSON lines of assignments and dead letters."""

import json
from base64 import b64decode
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from consumers.decoding.batch import RejectedRecord
from consumers.decoding.record import DecodeFailure
from nplsa.inference.assignments import MAX_COMPONENTS, Assignments
from service.sinks.encoding import (
    encode_assignments,
    encode_dead_letters,
)

MIXTURES = st.lists(st.tuples(st.integers(1, 4), st.integers(1, 9)), max_size=MAX_COMPONENTS)


@given(st.lists(MIXTURES, max_size=5))
def test_line_adds_up_the_components_of_each_topic(mixtures):
    assignments = Assignments.empty(len(mixtures))
    expected = [Counter() for _ in mixtures]
    for row, mixture in enumerate(mixtures):
        for component, (topic, count) in enumerate(mixture):
            weight = count / sum(count for _, count in mixture)
            assignments.topic_ids[component, row] = topic
            assignments.weights[component, row] = weight
            assignments.published[component, row] = topic % 2
            expected[row][str(topic)] += weight
    lines = encode_assignments(["id"] * len(mixtures), assignments, {}).splitlines()
    for line, weights in zip(map(json.loads, lines), expected, strict=True):
        assert line["mixture"] == pytest.approx(weights, abs=1e-4)
        assert list(line["mixture"].values()) == sorted(line["mixture"].values(), reverse=True)
        assert str(line["topic"]) == next(iter(line["mixture"]), "None")
        assert line["published"] == (line["topic"] in (1, 3))


@pytest.mark.parametrize(("reason", "byte_count"), [("malformed", 800_000), ("too_large", 200_000)])
def test_dead_letter_holds_a_binary_record(reason, byte_count):
    rejected = RejectedRecord("\udcff:1", DecodeFailure(reason, "\ud83d"), b"\xff" * 800_000)
    letter = json.loads(encode_dead_letters([rejected]))
    assert b64decode(letter["base64"]) == b"\xff" * byte_count
    assert letter.get("truncated", False) == (reason == "too_large")
