"""The page in a real browser. Tests that take ``url`` run on the service and on the report.

Expected values come from the HTTP API, so they do not depend on the details of the model.
"""

import csv
import html
import json
import re
from pathlib import Path
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

from nplsa.page.render import render_report
from tests.support.commands import run_cli
from tests.support.feeds import write_posts
from tests.support.page import HOSTILE_TEXT, ROWS, assert_rows, open_topic, query_topics

PERIOD = {"from": "2024-03-02T12:00:00Z", "to": "2024-03-04T00:00:00Z"}
PERIOD_FRAGMENT = f"#from={PERIOD['from']}&to={PERIOD['to']}"


def read_csv(text):
    """Return the rows, with numbers parsed so that 0 equals 0.0."""
    rows = csv.reader(text.lstrip("\ufeff").splitlines())
    return [[float(c) if re.fullmatch(r"-?[\d.]+(e-\d+)?", c) else c for c in row] for row in rows]


def test_overview_shows_trends_timeline_and_charts(page, url, service):
    topics = query_topics(service)
    [trend, *_] = query_topics(service, sort="trend", trending=True)
    page.goto(url)
    assert_rows(page, topics)
    expect(page.locator("#status")).to_have_text(re.compile("Recorded feed|Report"))
    expect(page.locator(".card strong").first).to_have_text(trend["label"])
    by_peak = sorted(topics, key=lambda topic: topic["peak_at"])
    expect(page.locator("#timeline a")).to_have_text([topic["label"] for topic in by_peak])
    expect(page.locator("#legend a")).to_have_text([topic["label"] for topic in topics[:8]])
    assert page.locator("#topic-chart .axis span").count() > 2
    expect(page.locator("#topic-chart figcaption")).to_contain_text("without reposts")
    page.check("#reposts")
    expect(page.locator("#topic-chart figcaption")).to_contain_text("with reposts")


def test_orders_and_filters_match_the_api_and_survive_a_reload(page, url, service):
    page.goto(url)
    page.select_option("#filter", "active")
    page.select_option("#sort", "trend")
    assert_rows(page, query_topics(service, sort="trend", status="active"))
    page.select_option("#filter", "all")
    for sort in ("age", "peak", "reach"):
        page.select_option("#sort", sort)
        assert_rows(page, query_topics(service, sort=sort))
    page.select_option("#filter", "inactive")
    inactive_topics = query_topics(service, sort="reach", status="inactive")
    assert inactive_topics
    assert_rows(page, inactive_topics)
    page.reload()
    assert_rows(page, inactive_topics)
    page.go_back()
    expect(page.locator("#filter")).to_have_value("all")


def test_automated_topics_are_listed_only_on_request(page, url, service):
    topics = query_topics(service, automated=True)
    assert any(topic["automated"] for topic in topics)
    page.goto(url)
    assert_rows(page, [topic for topic in topics if not topic["automated"]])
    page.check("#automated")
    assert_rows(page, topics)
    expect(page.locator(f"{ROWS} .flag").first).to_have_text("automated")


def test_search_matches_the_api(page, url, service):
    page.goto(url)
    for query, has_match in (
        ("mete", True),
        ("rain", False),
        ("CAFE muller", True),
        ("meteor train", False),
        ("#f35", True),
        ("m++", False),
        ("?!", False),
    ):
        topics = query_topics(service, q=query)
        assert bool(topics) == has_match, query
        page.fill("#search", query)
        expect(page).to_have_url(f"{url}#{urlencode({'q': query})}")
        assert_rows(page, topics)
    page.reload()
    expect(page.locator("#search")).to_have_value("?!")


def test_picker_selects_a_period_beside_the_previous_one(page, url, service):
    topics = query_topics(service, **PERIOD)
    assert any(topic["previous_period_posts"] for topic in topics)
    page.goto(url)
    for bound, time in PERIOD.items():
        page.fill(f"#{bound}", time[:16])
    amounts = [f"{t['period_posts']}{t['previous_period_posts']} before" for t in topics]
    expect(page.locator(f"{ROWS} .amount")).to_have_text(amounts)
    expect(page.locator("#feed-chart .range.previous")).to_be_visible()
    page.click("#later")
    expect(page.locator("#from")).to_have_value(PERIOD["to"][:16])
    page.fill("#to", "2024-01-01T00:00")
    expect(page.locator("#notices")).to_contain_text("must be before")
    page.select_option("#preset", "all")
    assert_rows(page, query_topics(service))


def test_chart_selects_a_period_by_dragging_and_by_keyboard(page, url, service):
    page.set_viewport_size({"width": 1280, "height": 1000})
    page.goto(url)
    plot = page.locator("#topic-chart .plot")
    box = plot.bounding_box()
    page.mouse.move(box["x"] + 0.15 * box["width"], box["y"] + 20)
    page.mouse.down()
    page.mouse.move(box["x"] + 0.35 * box["width"], box["y"] + 20)
    page.mouse.up()
    expect(page.locator("#from")).to_have_value(re.compile("2024-03-02"))
    expect(page.locator("#to")).to_have_value(re.compile("2024-03-03"))
    page.go_back()
    history = service.http.get("/history").json()["feed"]
    plot = page.locator("#feed-chart .plot")
    plot.press("Home")
    expect(plot).to_have_attribute("aria-valuetext", re.compile(f"posts {history[0]['posts']}$"))
    for key in ("ArrowRight", "Shift+ArrowRight", "Enter"):
        plot.press(key)
    expect(page.locator("#from")).to_have_value(history[1]["time"][:16])
    expect(page.locator("#to")).to_have_value(history[3]["time"][:16])


def test_groups_have_a_chart_an_address_and_members(page, url, service):
    groups = query_topics(service, groups=2)
    group = next(topic for topic in groups if "members" in topic)
    page.goto(url)
    expect(page.locator(ROWS).first).to_be_visible()
    page.press("#level", "Home")
    assert_rows(page, groups)
    expect(page.locator("#legend a")).to_have_text([topic["label"] for topic in groups])
    page.locator(f"{ROWS}:has(.badge.group)").first.click()
    page.reload()
    expect(page.locator("#detail-title")).to_have_text(group["label"])
    expect(page.locator(".facts strong").first).to_have_text(f"{group['posts']:,}")
    expect(page.locator("#members a")).to_have_count(len(group["members"]))
    page.locator("#members a").first.click()
    member = service.http.get(f"/topics/{group['members'][0]}").json()
    expect(page.locator("#detail-title")).to_have_text(member["label"])
    page.goto(f"{url}#groups=2&topic={group['members'][1]}")
    expect(page.locator("#detail .notice")).to_contain_text("is in this group")


@pytest.mark.parametrize("name", ["topics", "series"])
def test_csv_download_matches_the_api(page, url, service, name):
    page.goto(url + PERIOD_FRAGMENT)
    expect(page.locator(ROWS).first).to_be_visible()
    with page.expect_download() as download:
        page.click(f"#download-{name}")
    parameters = {"sort": "posts", "status": "all", "automated": False, **PERIOD}
    expected = read_csv(service.http.get(f"/{name}.csv", params=parameters).text)
    assert len(expected) > 1
    assert read_csv(Path(download.value.path()).read_text("utf-8")) == expected


def test_detail_shows_posts_as_text(page, url, service):
    [topic, *_] = query_topics(service, q="glacier")
    [latest, *_] = service.http.get(f"/topics/{topic['id']}/posts").json()["posts"]
    open_topic(page, url, topic)
    expect(page).to_have_title(f"{topic['label']} · nplsa")
    expect(page.locator("blockquote").first).to_contain_text(f"R&D {HOSTILE_TEXT}")
    expect(page.locator("[data-key='Latest posts'] blockquote").first).to_have_text(latest["text"])
    expect(page.locator("#detail-summary")).to_contain_text("peak 5 Mar 2024")
    assert page.locator("blockquote *").count() == 0
    assert page.evaluate("window.ran") is None


def test_keyboard_opens_each_topic_at_its_top_and_returns(page, url):
    page.set_viewport_size({"width": 1280, "height": 500})
    page.goto(url)
    page.locator(ROWS).first.press("Enter")
    page.locator("#lineage").scroll_into_view_if_needed()
    assert page.locator("#drawer").evaluate("drawer => drawer.scrollTop") > 0
    page.keyboard.press("Escape")
    expect(page.locator(ROWS).first).to_be_focused()
    assert "#" not in page.url
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.locator("#detail-title")).to_have_text(
        page.locator(f"{ROWS} strong").nth(1).inner_text()
    )
    assert page.locator("#drawer").evaluate("drawer => drawer.scrollTop") == 0
    page.keyboard.press("Escape")
    page.keyboard.press("/")
    expect(page.locator("#search")).to_be_focused()


def test_phone_reads_the_chart_by_touch_without_horizontal_scrolling(page, service):
    page.set_viewport_size({"width": 340, "height": 700})
    page.emulate_media(color_scheme="dark")
    page.goto(service.url)
    page.locator("#feed-chart .plot").tap()
    expect(page.locator(".tooltip")).to_contain_text("All posts")
    assert "#" not in page.url
    page.fill("#search", "glacier")
    expect(page.locator("#matches")).to_contain_text("found")
    page.locator(ROWS).first.tap()
    expect(page.locator("blockquote").first).to_be_visible()
    for selector in ("html", "dialog"):
        assert page.locator(selector).evaluate("box => box.scrollWidth <= box.clientWidth")
    expect(page.locator("body")).to_have_css("background-color", "rgb(15, 18, 24)")


def test_classify_names_the_group(page, service, story_posts):
    text = next(post["text"] for post in reversed(story_posts) if "Volcano" in post["text"])
    [result] = service.http.post("/classify?groups=2", json={"texts": [text]}).json()["results"]
    page.goto(f"{service.url}/#groups=2")
    page.fill("#text", text)
    page.press("#text", "Enter")
    expect(page.locator("#classification bdi")).to_have_text(result["label"])


def test_report_works_in_a_sandboxed_frame_and_makes_no_request(page, service, report_path):
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    document = html.escape(report_path.read_text("utf-8"))
    page.set_content(f'<iframe sandbox="allow-scripts" width=900 srcdoc="{document}"></iframe>')
    frame = page.frame_locator("iframe")
    frame.locator(ROWS).first.click()
    expect(frame.locator("#detail-title")).to_have_text(query_topics(service)[0]["label"])
    expect(frame.locator("#editor")).to_be_hidden()
    assert [url for url in requests if not url.startswith("data:")] == []


def test_report_pages_5000_topics_and_links_only_to_its_own(page, report_path):
    embedded = re.search('id="data">(.*?)</script>', report_path.read_text("utf-8"))
    report = json.loads(embedded[1])
    template = report["overview"]["topics"][0]
    detail = report["details"][str(template["id"])]
    first_id = 1_000_000
    for topic_id in range(first_id, first_id + 5000):
        changes = {"id": topic_id, "label": f"=story {topic_id}", "automated": False}
        report["overview"]["topics"].append(template | changes)
        splits = [
            {"kind": "split", "topic": topic_id, "other": other_id, "other_label": label}
            for other_id, label in ((first_id, "kept"), (first_id - 1, "dropped"))
        ]
        report["details"][str(topic_id)] = detail | changes | {"examples": [], "lineage": splits}
        report["search_keys"][str(topic_id)] = f" story {topic_id}"
        report["volume"][str(topic_id)] = {"times": [], "posts": [], "reach": []}
    path = Path("large.html").resolve()
    path.write_text(render_report(report), "utf-8")
    page.goto(path.as_uri())
    expect(page.locator(ROWS)).to_have_count(25)
    page.click("#more")
    expect(page.locator(ROWS).nth(25)).to_be_focused()
    page.fill("#search", "1004999")
    expect(page.locator(f"{ROWS} strong")).to_have_text(["=story 1004999"])
    with page.expect_download() as download:
        page.click("#download-topics")
    assert read_csv(Path(download.value.path()).read_text("utf-8"))[1][1] == "'=story 1004999"
    page.click(ROWS)
    expect(page.locator("#lineage li")).to_have_text(["Split from “kept”", "Split from “dropped”"])
    expect(page.locator("#lineage a")).to_have_text(["“kept”"])


def test_report_of_a_feed_without_times_charts_positions(page, story_posts):
    posts = [{"text": post["text"]} for post in story_posts[:1500]]
    run_cli("fit", write_posts(Path("undated.jsonl"), posts), "--report", "undated.html")
    page.goto(Path("undated.html").resolve().as_uri())
    expect(page.locator("#topic-chart .axis")).to_contain_text("post")
    expect(page.locator("#period")).to_be_hidden()
    page.locator(ROWS).first.click()
    expect(page.locator("#detail-chart .plot")).to_be_visible()
    expect(page.locator(".facts")).not_to_contain_text("authors")
