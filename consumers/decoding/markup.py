"""Removal of what an export adds to a text: markup, written escapes and placeholders.

HTML entities are left for the tokenizer, which unescapes them once.
"""

import codecs
import re

BLOCK_TAGS = "br|p|div|li|ul|ol|dl|dt|dd|blockquote|h[1-6]|hr|pre|table|tbody|thead|tr|td|th|img"
BLOCK_TAGS += "|html|head|body|title|meta|link|section|article|figure|figcaption|iframe|center"
INLINE_TAGS = "a|b|i|u|s|em|strong|span|code|font|small|sub|sup|del|ins|mark|strike|abbr|cite|wbr"
ATTRIBUTES = r"(?:\s++[\w:-]++\s*+=[^<>]*+)?\s*+/?"
KNOWN_TAG = re.compile(rf"</?(?:{BLOCK_TAGS}|{INLINE_TAGS}){ATTRIBUTES}>", re.IGNORECASE)
"""Evidence of HTML. ``a<b and c>d``, ``<3`` and ``List<String>`` do not match."""
HIDDEN_HTML = re.compile(
    r"<(script|style)\b.*?(?:</\1\s*>|\Z)|<!--.*?(?:-->|\Z)", re.IGNORECASE | re.DOTALL
)
INLINE_TAG = re.compile(rf"</?(?:{INLINE_TAGS})\b[^<>]*+>", re.IGNORECASE)
ANY_TAG = re.compile(r"<[/!?]?[A-Za-z][^<>]*+>")
BBCODE_TAG = re.compile(
    r"\[/?(?:b|i|u|s|url|img|quote|code|color|size|spoiler|list|h[1-3])(?:=[^\[\]]*+)?\]",
    re.IGNORECASE,
)
ESCAPE = re.compile(
    r"(?P<literal>\b[C-H]:\\\S++|\\[a-z]{2,12}\{|\$\\[a-z]++)"  # Windows paths and TeX commands
    r"|(?P<utf8>(?:\\x[0-9a-fA-F]{2})++)"
    r"|(?P<utf16>(?:\\u[0-9a-fA-F]{4})++)"
    r"|(?P<space>\\\\?[nrt])"
    r"|\\(?P<quote>['\"])"
)
BYTES_LITERAL = re.compile(r"b(['\"])([ -~]*)\1")
PLACEHOLDER = re.compile(
    r"[\[<][\w ]{0,24}\b(?:removed|deleted|omitted|redacted|unavailable)\b[\w ]{0,24}[\]>]"
    r"|n/a|#n/a|nan|null|none|\\N",
    re.IGNORECASE,
)


def clean_texts(texts: list[str]) -> list[int]:
    """Clean ``texts`` in place. Return the rows that were placeholders, which are now empty."""
    suspect_rows = [
        row
        for row, text in enumerate(texts)
        if "<" in text or "\\" in text or "[" in text or len(text) < 5 or text[0] == "b"
    ]
    placeholder_rows = []
    for row in suspect_rows:
        if is_placeholder(texts[row]):
            placeholder_rows.append(row)
            texts[row] = ""
        else:
            texts[row] = clean_text(texts[row])
    return placeholder_rows


def is_placeholder(text: str) -> bool:
    """Return whether ``text`` stands for a missing value, as ``[removed]`` and ``NaN`` do."""
    return PLACEHOLDER.fullmatch(text.strip()) is not None


def clean_text(text: str) -> str:
    if literal := BYTES_LITERAL.fullmatch(text):
        text = literal[2]
    if "\\" in text:
        text = ESCAPE.sub(_decode_escape, text)
    if "<" in text and KNOWN_TAG.search(text):
        text = remove_html(text)
    return BBCODE_TAG.sub(" ", text) if "[/" in text else text


def remove_html(text: str) -> str:
    """Remove the tags of ``text``. Inline tags can be inside a word, so they leave no space."""
    text = INLINE_TAG.sub("", HIDDEN_HTML.sub(" ", text))
    return " ".join(ANY_TAG.sub(" ", text).split())


def _decode_escape(match: re.Match[str]) -> str:
    if digits := match["utf8"]:
        return codecs.decode(bytes.fromhex(digits.replace("\\x", "")), "utf-8", "replace")
    if digits := match["utf16"]:
        return codecs.decode(bytes.fromhex(digits.replace("\\u", "")), "utf-16-be", "replace")
    return match["literal"] or match["quote"] or " "
