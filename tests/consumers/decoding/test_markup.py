"""Markup, escapes and placeholders are removed, and nothing else is."""

import pytest

from consumers.decoding.markup import clean_texts


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('see <a href="x?a=1">this</a><br/>and <b>th</b>at', "see this and that"),
        ("<style>p {color: red}</style><P CLASS=x>one<!-- c --></P>two", "one two"),
        ("[quote=ann]one[/quote]two", " one two"),
        (r"one\ntwo\r\nthree", "one two  three"),
        (r"caf\u00e9 \ud83d\ude02", "café 😂"),
        (r"b'it\xe2\x80\x99s \'on\''", "it’s 'on'"),
        ("b'plain words'", "plain words"),
    ],
)
def test_markup_and_escapes_are_removed(text, expected):
    texts = [text]
    assert clean_texts(texts) == []
    assert texts == [expected]


@pytest.mark.parametrize(
    "text",
    [
        "a<b and c>d",
        "love <3 >_<",
        "List<String>",
        r"C:\new\table",
        r"$\nabla f$ \o/",
        "[video]",
        "",
    ],
)
def test_ordinary_text_is_unchanged(text):
    texts = [text]
    assert clean_texts(texts) == []
    assert texts == [text]


def test_placeholders_are_emptied():
    texts = ["[removed]", "[ Removed by Reddit ]", "<Media omitted>", "NaN", "tree [removed] today"]
    assert clean_texts(texts) == [0, 1, 2, 3]
    assert texts == ["", "", "", "", "tree [removed] today"]
