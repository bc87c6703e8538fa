import pytest

from nplsa.tracking.labels import find_headline
from nplsa.tracking.sample import PostSample
from tests.support.tracking import ScriptedFeed

HEADSET_POSTS = [
    "RT @gadgets: Lumen Visor costs $349 | Gadget News https://t.example/1 #VR #tech",
    "wow, $349 for the Lumen Visor?? no thanks",
    "@sam the lumen visor costs more than my phone",
    "Just ordered my Visor &amp; cannot wait",
    "So Lumen wants $349. Thoughts?",
]
HEADSET_WORDS = "lumen visor $349 costs"


def make_sample(texts, words=""):
    return PostSample(texts, {word: 1 / (2 + rank) for rank, word in enumerate(words.split())})


def test_a_label_is_a_clause_in_the_spelling_of_a_post():
    headline = find_headline(make_sample(HEADSET_POSTS, HEADSET_WORDS), "")
    assert headline == ("Lumen Visor costs $349", 0)


def test_a_label_is_replaced_only_by_a_much_better_one():
    sample = make_sample(HEADSET_POSTS, HEADSET_WORDS)
    assert find_headline(sample, "$349 for the Lumen Visor") is None
    assert find_headline(sample, "Just ordered my Visor").text == "Lumen Visor costs $349"


def test_a_label_from_a_long_post_is_short_and_has_no_function_word_at_its_edges():
    text = "а вот как было у нас в доме {} и на мосту авария трамвая и для всех это было {} очень"
    texts = [text.format(f"x{index}", f"y{index}") for index in range(5)]
    label = find_headline(make_sample(texts, "авария трамвая мосту"), "").text
    assert "мосту авария трамвая" in label
    assert label.split()[0] in ("доме", "мосту")
    assert label.endswith("трамвая")


def test_a_label_in_a_script_without_spaces():
    texts = ["速報、東京で地震が発生。気をつけて", "地震だ！", "東京の地震、怖かった"]
    assert find_headline(make_sample(texts, "地震 東京 発生"), "").text == "東京で地震が発生"


def test_a_broad_topic_of_articles_is_labelled_by_its_words():
    feed = ScriptedFeed({1: "economy growth market"})
    fillers = [" ".join(f"w{index}x{word}" for word in range(75)) for index in range(6)]
    texts = [f"Land{index} economy stalls. {filler}" for index, filler in enumerate(fillers)]
    feed.record([1] * 6, texts=texts, publish=[1])
    assert feed.get_detail(1).label == "economy, growth, market"


def test_topics_with_the_same_phrase_have_different_labels():
    feed = ScriptedFeed({1: "bridge closed north", 2: "bridge closed south"})
    texts = [f"Bridge closed! x{index}" for index in range(10)]
    feed.record([1, 2] * 5, texts=texts, publish=[1, 2])
    labels = [feed.get_detail(topic_id).label for topic_id in (1, 2)]
    assert labels == ["Bridge closed", "Bridge closed (south)"]


def test_search_finds_the_inflections_in_the_posts():
    feed = ScriptedFeed({1: "delays flight"})
    texts = ["Flight delays again", "more flight delays", "ugh. delayed", "flight delays, why"]
    feed.record([1] * 4, texts=texts, publish=[1])
    assert feed.catalog.search("delayed")[0].any()


@pytest.mark.parametrize(
    "template",
    [
        "I just reached level{0} in Turnip Farm",
        "item{0} lamp, free shipping https://t.example/{0}",
        "prize{0}: follow us and retweet to win",
        "role{0} in town{0} #work #careers #town{0}",
        "station{0} 3.{0} km/h, 1001 hPa, 4 C, 80 %, 0.2 mm at{0}",
    ],
)
def test_templates_and_advertisements_are_automated(template):
    sample = make_sample([template.format(index) for index in range(10)])
    assert sample.compute_automation_score() == 1


def test_a_story_is_coherent_and_not_automated():
    story = make_sample(HEADSET_POSTS * 2, HEADSET_WORDS)
    chatter = make_sample([f"nap a{index} b{index}" for index in range(10)], "nap a1 a2 b3")
    assert story.compute_automation_score() == 0
    assert story.compute_coherence() > 0.3 > chatter.compute_coherence()
