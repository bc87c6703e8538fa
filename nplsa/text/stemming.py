"""The display spelling and the stem of a token.

Both depend only on the token, and never on the language of its post, so a word has the same stem
in every post and in a query. The script of a token's last letter selects its stemmer.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import cache, partial
from unicodedata import normalize

import numpy as np
import Stemmer

from nplsa.arrays.hashing import to_code_points
from nplsa.jit.types import Array

ELISION = re.compile(
    r"^(?:[cdjlmnst]|qu|jusqu|lorsqu|puisqu|un|all|[dns][aeu]ll|quest)'(?=[aeiouyhà-æè-ïò-üœ].)",
    re.IGNORECASE,
)
"""French, Italian and Catalan articles and pronouns: l'urne, dell'anno."""
CLITIC = re.compile(
    r"(?<=\w\w)'(?:s|[ny]?[aeıiuü]|n?[dt][ae](?:n|ki)?|n?[ıiuü]n|y?l[ae]|(?:l[ae]r|[ls][ıiuü])\w*"
    r"|[dt][ıiuü]r)$",
    re.IGNORECASE,
)
"""The English possessive, and the Turkish case endings of a name: İstanbul'da."""
ABBREVIATION_DOT = re.compile(r"\.(?<=[^\W\d]\.)")
ENGLISH_INFLECTION = re.compile(r"(?:i?e[sd]|ings?|(?<![su])s|[ey])$")
UNINFLECTED_WORDS = frozenset(["aids", "ios", "isis", "mars", "united", "windows"])
"""Words whose usual meaning is not that of their stem."""
RUSSIAN_FLEETING_VOWEL = re.compile(r"(?<=\w\w[^аеиоуыэюя])[ео](?=[кцрлн]$)")
"""The vowel that inflection removes: участок, участка."""
ARABIC_DIACRITICS = re.compile("[\u0640\u064b-\u0652]")
ARABIC_ARTICLE = re.compile(r"\x00(?:[وف]?(?:[بك]?ال|لل)(?=\w\w))?")
"""A word separator, and any definite article after it with its conjunction and preposition."""

KOREAN_SYLLABLES = range(0xAC00, 0xD7A4)
KOREAN_PARTICLES = "에서 에게 으로 부터 까지 처럼 보다 한테 은 는 을 를 에"
KOREAN_AMBIGUOUS_PARTICLES = "이 가 의 와 과 도 로 만 들 랑"
"""These syllables also end nouns (고양이, 제주도), so the display spelling keeps them."""


def _compile_suffix_pattern(suffixes: str) -> re.Pattern[str]:
    return re.compile(rf"(?<=\w\w)(?:{'|'.join(suffixes.split())})+$")


KOREAN_PARTICLE_ENDINGS = frozenset(particle[-1] for particle in KOREAN_PARTICLES.split())
KOREAN_DISPLAY_SUFFIX = _compile_suffix_pattern(KOREAN_PARTICLES)
KOREAN_STEM_SUFFIX = _compile_suffix_pattern(f"{KOREAN_PARTICLES} {KOREAN_AMBIGUOUS_PARTICLES}")


def remove_clitics(token: str) -> str:
    """Remove the elided articles and the endings that an apostrophe separates from a word."""
    while (shorter := CLITIC.sub("", ELISION.sub("", token))) != token:
        token = shorter
    return token


def remove_korean_particles(word: str) -> str:
    return KOREAN_DISPLAY_SUFFIX.sub("", word) if word[-1:] in KOREAN_PARTICLE_ENDINGS else word


def fold_words(words: Iterable[str]) -> list[str]:
    """Remove the differences of case, compatibility form and punctuation between spellings."""
    folded = "\0".join(words).casefold()
    folded = folded.replace("i\u0307", "i").replace("ı", "i")  # Turkish has two letters I
    folded = ABBREVIATION_DOT.sub("", folded.replace("-", ""))
    return list(map(partial(normalize, "NFKC"), folded.split("\0")))


def stem_words(words: list[str]) -> list[str]:
    """Return the stem of each word. ``words`` are folded by ``fold_words``."""
    stems = words.copy()
    code_points = to_code_points("\0".join([*words, ""]))
    last_chars = code_points.take(np.flatnonzero(code_points == 0) - 1)
    stemmer_numbers = _build_stemmer_table().take(last_chars, mode="clip")
    for number, stemmer in enumerate(STEMMERS, start=1):
        if indices := np.flatnonzero(stemmer_numbers == number).tolist():
            for index, stem in zip(indices, stemmer([words[i] for i in indices]), strict=True):
                stems[index] = stem
    return stems


def _run_snowball(language: str, words: list[str]) -> list[str]:
    stems: list[str] = Stemmer.Stemmer(language, maxCacheSize=0).stemWords(words)
    return stems


def _stem_english(words: list[str]) -> list[str]:
    """Remove inflections only: bags, delayed and cancelled, but not university or organization."""
    stems = _run_snowball("english", words)
    for index, (word, stem) in enumerate(zip(words, stems, strict=True)):
        if word == stem:
            if word[-1] == "s" and word[-2:-1].isdigit():  # F-35s
                stems[index] = word[:-1]
        elif word in UNINFLECTED_WORDS or word[0] == "$":
            stems[index] = word
        elif len(word) > len(stem) + 1:
            base = ENGLISH_INFLECTION.sub("", word)
            if len(base) > len(stem) and base != stem + stem[-1:]:
                stems[index] = base
    return stems


def _stem_russian(words: list[str]) -> list[str]:
    """Stem twice, because one pass reduces кредиты to кредит, but кредит to кред."""
    stems = _run_snowball("russian", _run_snowball("russian", words))
    return [RUSSIAN_FLEETING_VOWEL.sub("", stem) for stem in stems]


def _stem_arabic(words: list[str]) -> list[str]:
    """Stem every word as a definite noun, or Snowball takes its first letter for a prefix."""
    joined = ARABIC_DIACRITICS.sub("", "\0".join(["", *words]))
    return _run_snowball("arabic", ARABIC_ARTICLE.sub("\0ال", joined).split("\0")[1:])


def _stem_greek(words: list[str]) -> list[str]:
    stems = _run_snowball("greek", words)
    return [stem if len(stem) > 1 else word for word, stem in zip(words, stems, strict=True)]


def _stem_korean(words: list[str]) -> list[str]:
    """Remove particles. They also follow words in other scripts, which are then stemmed."""
    stems = [KOREAN_STEM_SUFFIX.sub("", word) for word in words]
    if indices := [i for i, stem in enumerate(stems) if ord(stem[-1]) not in KOREAN_SYLLABLES]:
        for index, stem in zip(indices, stem_words([stems[i] for i in indices]), strict=True):
            stems[index] = stem
    return stems


STEMMERS: dict[Callable[[list[str]], list[str]], Sequence[int]] = {
    _stem_english: list(map(ord, "deglsy")),
    _stem_greek: range(0x0370, 0x0400),
    _stem_russian: range(0x0400, 0x0500),
    _stem_arabic: range(0x0600, 0x0700),
    _stem_korean: KOREAN_SYLLABLES,
}
"""The last code points of the words that each stemmer can change."""


@cache
def _build_stemmer_table() -> Array:
    """Return the position in ``STEMMERS``, from 1, by code point. Other code points have 0."""
    table = np.zeros(0x10000, np.uint8)
    for number, code_points in enumerate(STEMMERS.values(), start=1):
        table[code_points] = number
    return table
