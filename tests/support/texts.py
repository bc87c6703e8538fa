"""Hypothesis strategies for texts that exercise the tokenizer."""

from hypothesis import strategies as st

FRAGMENTS = [
    *"aBsSİıßéΣς19 _#@:/'’&;$€.,+-\n\0東京アーあ을이가ทำัال\u0301\u3099🇧👨\u200d\ufe0f",
    *"US WHO the RT www http l' 'da &amp; ing ed кредит ы 태풍".split(),
]
TEXTS = st.lists(st.sampled_from(FRAGMENTS) | st.characters(), max_size=30).map("".join)
