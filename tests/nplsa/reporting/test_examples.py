import pytest

from nplsa.reporting.examples import MAX_EXAMPLE_LENGTH, clean_text
from tests.support.tracking import ScriptedFeed

FAMILY = "👨‍👩‍👧"


def test_entities_are_decoded_and_white_space_is_collapsed():
    assert clean_text("fish &amp; chips" + "\n" * 100 + "&lt;3") == "fish & chips <3"


def test_a_link_is_not_decoded():
    text = "see https://example.org/?a=1&copy=2&region=3"
    assert clean_text(text) == text


@pytest.mark.parametrize("offset", range(len(FAMILY)))
def test_a_long_text_is_cut_between_graphemes(offset):
    text = clean_text("x" * offset + FAMILY * 120)
    assert len(text) <= MAX_EXAMPLE_LENGTH
    assert text.lstrip("x").replace(FAMILY, "") == "…"


def test_copies_that_differ_in_prefix_and_link_give_one_example():
    feed = ScriptedFeed()
    texts = [f"RT @user{row}: Bridge closed! https://t.example/{row}" for row in range(8)]
    feed.record([1] * 9, texts=[*texts, "the bridge is shut"], publish=[1])
    assert len(feed.get_detail(1).examples) == 2
