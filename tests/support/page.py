"""A feed with known stories, and locators for the page's tests."""

from datetime import UTC, datetime

from playwright.sync_api import expect

from tests.support.feeds import SyntheticCorpus

ROWS = "#topics .row"
START_TIME = datetime(2024, 3, 1, tzinfo=UTC).timestamp()
DAY = 86_400
HOSTILE_TEXT = '</script><svg onload="window.ran=1"> {{nonce}} مرحبا'
STORY_NAMES = (
    "Meteor",
    "Train",
    "Café Müller",
    "F-35",
    "Glacier",
    "Harbour",
    "Orchard",
    "Volcano",
)
"""Story ``k`` runs on day ``k``, and the last one breaks in the feed's last minutes."""


def make_story_feed(random):
    """Return posts in time order: chatter, the stories, and bots that advertise vacancies."""
    corpus = SyntheticCorpus()
    duration = len(STORY_NAMES) * DAY
    rows = [(random.uniform(0, duration), text, None) for text in corpus.make_noise(8000, length=4)]
    for index, name in enumerate(STORY_NAMES):
        texts = corpus.make_posts([index] * (200 - 15 * index), own=6, other=1)
        times = index * DAY + random.triangular(0.2, 0.3, 0.9, len(texts)) * DAY
        if name == STORY_NAMES[-1]:
            times = duration - 1200 * random.random(len(texts)) ** 2
        suffix = f" R&amp;D {HOSTILE_TEXT}" if name == "Glacier" else ""
        story = [(time, f"{name} {text}{suffix}") for time, text in zip(times, texts, strict=True)]
        rows += [(time, text, None) for time, text in story]
        rows += [(story[0][0], f"RT @ann: {story[0][1]}", None)] * 30 * index
    for index, text in enumerate(corpus.make_posts([len(STORY_NAMES)] * 150, own=6, other=1)):
        time = random.uniform(duration - DAY, duration)
        rows.append((time, f"Vacancy {text}", f"bot{index % 25}"))
    rows.sort(key=lambda row: row[0])
    return [
        {
            "id": str(index),
            "created_at": datetime.fromtimestamp(int(START_TIME + time), UTC).isoformat(),
            "author": author or f"user{index}",
            "text": text,
        }
        for index, (time, text, author) in enumerate(rows)
    ]


def query_topics(service, **parameters):
    """Return the topics for the page's default query on a recorded feed, with ``parameters``."""
    defaults = {"sort": "posts", "status": "all", "automated": "q" in parameters, "limit": 25}
    response = service.http.get("/topics", params=defaults | parameters)
    return response.raise_for_status().json()["topics"]


def assert_rows(page, topics):
    expect(page.locator(f"{ROWS} strong")).to_have_text([topic["label"] for topic in topics])


def open_topic(page, url, topic):
    page.goto(f"{url}#topic={topic['id']}")
    expect(page.locator("#detail-title")).to_have_text(topic["label"])
