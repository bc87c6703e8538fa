"""Which spellings are one word, for the vocabulary, for search and for mute words."""

import pytest

from nplsa.text.matching import compute_query_keys, compute_word_keys, match_phrases


@pytest.mark.parametrize(
    "forms",
    [
        "bag bags Bag's BAGS",
        "delay delays delayed delaying",
        "cancel cancels cancelled canceled cancelling",
        "city cities",
        "deliver delivers delivered",
        "organization organizations",
        "F-35 f35 F-35s",
        "COVID-19 #COVID19 Covid-19",
        "US U.S. U.S",
        "usine l'usine d’usine L'Usine usines",
        "STRASSE Straße",
        "KIRMIZI kırmızı",
        "İZMİR İzmir'de izmir İzmir'in Izmir",
        "кредит кредита кредиты Кредитов",
        "рынок рынка рынке",
        "σεισμός ΣΕΙΣΜΟΣ σεισμού",
        "بطولة البطولة بالبطولة للبطولة والبطولة البُطولة",
        "태풍 태풍이 태풍은 태풍을 태풍에서는 태풍으로",
        "iPhone iPhone을 iphones가",
        "고양이 고양이가 고양이를",
    ],
)
def test_forms_of_a_word_have_one_key(forms):
    assert len(compute_query_keys(forms)) == 1


@pytest.mark.parametrize(
    "words",
    [
        "GPT-4 GPT-5 GPT-4.5",
        "C++ C#",
        "$599 $5.99 £599",
        "US us WHO who",
        "university universe",
        "organ organize organization",
        "new news",
        "unit united",
    ],
)
def test_different_words_have_different_keys(words):
    assert len(compute_query_keys(words)) == len(words.split())


def test_keys_are_stable_because_checkpoints_store_them():
    assert compute_word_keys(["ferries", "WHO", "地震"]).tolist() == [
        0xD556F81E0A30E387,
        0x3006FB414DFE279B,
        0xE78126BF5A9D62D8,
    ]


@pytest.mark.parametrize(
    ("phrases", "expected"),
    [
        (["lost bag"], [0]),
        (["covid"], [1]),
        (["WHO"], [1]),
        (["5g", "#Lost"], [0, 2, 3]),
        (["", "..."], []),
    ],
)
def test_match_phrases(phrases, expected):
    texts = ["Bags were lost", "WHO reports on COVID-19", "who has 5G", "lost it"]
    assert match_phrases(texts, phrases).nonzero()[0].tolist() == expected
