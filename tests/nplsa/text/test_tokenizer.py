"""Texts to tokens."""

import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nplsa.text import normalization
from nplsa.text.normalization import MAX_TEXT_LENGTH
from nplsa.text.scanner import MAX_TOKEN_LENGTH
from nplsa.text.tokenizer import convert_token_lists, tokenize
from tests.support.texts import TEXTS


def get_tokens(text):
    return tokenize([text]).get_text_tokens(0)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Harbour BRIDGE, closed!", "harbour bridge closed"),
        ("see https://example.org/a-b?c=d now @someone_else", "see now"),
        ("hi @ann.bsky.social bit.ly/x1 www.example.org end.Next", "hi end next"),
        ("RT @desk: ferry _late_", "ferry late"),
        ("fish &amp; chips &lt;3", "fish chips"),
        ("caf&eacute; mayor&#39;s &quot;plan&QUOT;", "café mayor plan"),
        ("the mayor’s plan isn't", "the mayor plan isn't"),
        ("#WorldCup #NYCMarathon", "worldcup world cup nycmarathon NYC marathon"),
        ("sale " + " ".join(f"#tag{number}" for number in range(25)), "sale"),
        ("cafe\u0301 CAFÉ ｃａｆé", "café café café"),
        ("भारत में चुनाव", "भारत में चुनाव"),
        ("a 12 3.5 1,000 ps4", "ps4"),
        ("broken \ud83d half\x00way", "broken half way"),
        ("x" * 100, "x" * MAX_TOKEN_LENGTH),
        ("$TSLA 🇧🇷 👨‍👩‍👧 👍🏽❤️❤", "$tsla 🇧🇷 👨‍👩‍👧 👍🏽 ❤ ❤"),
        ("Straße İzmir'de d’Italie", "straße izmir italie"),
        ("東京で地震が発生", "東京 地震 発生"),
        ("地震で電車が止まった", "地震 電車 止"),
        ("3日の雨", "雨"),
        ("すごーいｺｰﾋｰとiPhone発売", "コーヒー iphone 発売"),
        ("北京今天下大雨", "北京 今天 大雨"),
        ("น้ำท่วมกรุงเทพ", "น้ำ ท่วม กรุงเทพ"),
        ("태풍을 고양이", "태풍 고양이"),
        ("\x1b[31mred\x1b[0m", "red"),
        ("", ""),
    ],
)
def test_tokens(text, expected):
    assert get_tokens(text) == expected.split()


@pytest.mark.parametrize(
    "name",
    "5G 4K F-35 H-1B C++ C# S&P AT&T US WHO IT U.S. COVID-19 GPT-4.5 Su-24 $599 £4.50 20€".split(),
)
def test_name_is_one_token_as_written(name):
    assert get_tokens(f"about ({name}), today") == ["about", name, "today"]


def test_long_word_before_a_number_is_also_a_token():
    assert get_tokens("Sentinel-2 and GPT-4") == ["Sentinel-2", "sentinel", "and", "GPT-4"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("WHO DID IT TO US", ""),
        ("LOVE IT 😍", "love 😍"),
        ("wow I LOVE IT SO MUCH thanks", "wow love thanks"),
        ("this is NOT fine", "fine"),
        ("SEND US 5G PHONES", "send 5G phones"),
        ("RT @desk: US FDA approves", "US FDA approves"),
        ("WHO warns US", "WHO warns US"),
    ],
)
def test_shouted_stop_words_are_not_names(text, expected):
    tokens = tokenize([text])
    assert tokens.get_forms(np.flatnonzero(~tokens.stop_mask)) == expected.split()


def test_hashtag_mask_excludes_camel_case_parts():
    tokens = tokenize(["go #WorldCup", "#rain today"])
    assert tokens.get_forms(np.flatnonzero(tokens.hashtag_mask)) == ["worldcup", "rain"]


def test_token_lists_are_not_split():
    tokens = convert_token_lists([["New York", "3"], [], ["a\0b"]])
    assert [tokens.get_text_tokens(row) for row in range(3)] == [["New_York", "3"], [], ["a_b"]]


@given(st.lists(TEXTS))
def test_tokens_do_not_depend_on_the_batch(texts):
    batch = tokenize(texts)
    assert [batch.get_text_tokens(row) for row in range(len(texts))] == list(map(get_tokens, texts))


@pytest.mark.parametrize("unit", ["\ufdfa", "\u0301\u0316", "a'", "a.b", "&#9", "1,", "#Ab", "語"])
def test_memory_and_token_length_are_bounded_for_a_huge_text(unit):
    text = "a" + unit * (4_000_000 // len(unit))
    get_tokens(text[:100])  # load the kernels before tracing
    tracemalloc.start()
    tokens = tokenize([text])
    _, peak_bytes = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak_bytes < 150 * MAX_TEXT_LENGTH
    assert (tokens.ends - tokens.starts).max(initial=0) <= MAX_TOKEN_LENGTH


def test_precomputed_table_entries_equal_computed_ones():
    code_points = np.flatnonzero(normalization._character_table).tolist()
    assert len(code_points) > 30_000
    assert normalization._character_table[code_points].tolist() == [
        normalization._compute_table_entry(chr(code_point)) for code_point in code_points
    ]
