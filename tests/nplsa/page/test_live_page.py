"""What only the live page does: the token, updates, outages and edits."""

from playwright.sync_api import expect

from tests.support.commands import Service
from tests.support.page import ROWS, assert_rows, open_topic, query_topics
from tests.support.servers import wait_until

TOKEN = "пароль-ключ-钥匙-é"
MAX_POLL_MILLISECONDS = 15_000


def get_reading_position(page):
    return page.evaluate("[scrollY, String(getSelection()), document.activeElement.hash]")


def test_token_opens_a_live_feed_whose_updates_keep_the_reading_position(page):
    with Service("run", "demo:?rate=500", "--token", TOKEN) as service:
        wait_until(service.is_ready, timeout=120)
        page.goto(service.url)
        page.fill("#token", "wrong")
        page.press("#token", "Enter")
        expect(page.get_by_text("was refused")).to_be_visible()
        page.fill("#token", TOKEN)
        page.press("#token", "Enter")
        expect(page.locator("#status")).to_have_text("Live")
        expect(page.locator("#filter")).to_have_value("active")
        page.select_option("#filter", "all")
        page.fill("#text", "half a sentence")
        page.locator(ROWS).first.focus()
        page.locator(f"{ROWS}:focus strong").evaluate("e => getSelection().selectAllChildren(e)")
        position = get_reading_position(page)
        expect(page.locator("#totals")).not_to_have_text(page.inner_text("#totals"))
        assert get_reading_position(page)[1:] == position[1:]
        expect(page.locator("#text")).to_have_value("half a sentence")
        service.kill()
        expect(page.locator("#notices")).to_contain_text("Lost contact")
        expect(page.locator(ROWS).first).to_be_visible()


def test_restart_keeps_scroll_and_focus(page, service):
    counts = dict.fromkeys(("topic_count", "inactive_count", "hidden_count", "matches"), 0)
    empty_overview = service.get_topics() | counts | {"topics": []}
    page.clock.install()
    page.set_viewport_size({"width": 1280, "height": 400})
    page.goto(service.url)
    page.locator(ROWS).last.focus()
    position = get_reading_position(page)
    assert position[0] > 0
    for handler, status in (
        (lambda route: route.abort(), "Offline"),
        (lambda route: route.fulfill(json=empty_overview), "Restarting"),
        (lambda route: route.continue_(), "Recorded feed"),
    ):
        page.route("**/topics?*", handler)
        page.clock.fast_forward(MAX_POLL_MILLISECONDS)
        expect(page.locator("#status")).to_have_text(status)
        assert get_reading_position(page) == position


def test_readiness_problems_are_shown(page, service):
    health = {"ok": False, "problems": ["cannot save"]}
    page.route("**/readyz?", lambda route: route.fulfill(status=503, json=health))
    page.goto(service.url)
    expect(page.locator("#notices")).to_have_text("Not ready: cannot save")


def test_requests_are_paged_and_stop_in_a_hidden_tab(page, service):
    urls = []
    page.on("request", lambda request: urls.append(request.url))
    page.clock.install()
    page.goto(service.url)
    expect(page.locator("#status")).to_have_text("Recorded feed")
    assert {"limit=" in url for url in urls if "/topics?" in url} == {True}
    page.evaluate("""() => {
        Object.defineProperty(document, "hidden", { value: true, writable: true });
        const originalFetch = fetch;
        window.requestCount = 0;
        window.fetch = (...request) => (requestCount++, originalFetch(...request));
    }""")
    page.clock.run_for(2 * MAX_POLL_MILLISECONDS)
    assert page.evaluate("requestCount") == 0
    page.evaluate("document.hidden = false; document.dispatchEvent(new Event('visibilitychange'))")
    assert page.evaluate("requestCount") > 0


def test_rename_and_reset_label(page, service):
    label = "<b>Impact</b> &amp; after"
    [topic, *_] = query_topics(service, q="meteor")
    open_topic(page, service.url, topic)
    page.click("#rename")
    page.keyboard.type(label)
    page.keyboard.press("Enter")
    expect(page.locator("#detail-title")).to_have_text(label)
    expect(page.locator("#legend")).to_contain_text(label)
    page.click("#rename")
    page.click("#reset-label")
    expect(page.locator("#detail-title")).to_have_text(topic["label"])


def test_hide_and_unhide(page, service):
    [topic, *others] = query_topics(service)
    open_topic(page, service.url, topic)
    page.click("#hide")
    assert_rows(page, others)
    page.click("#close")
    page.select_option("#filter", "hidden")
    assert_rows(page, [topic])
    page.click(ROWS)
    page.get_by_role("button", name="Unhide").click()
    assert_rows(page, [])


def test_merge_opens_the_target_and_names_the_source(page, service):
    [source, *_] = query_topics(service, q="orchard")
    [target, *_] = query_topics(service, q="harbour")
    open_topic(page, service.url, source)
    page.click("#merge")
    page.keyboard.type("harbour")
    page.check(f"#merge-targets [value='{target['id']}']")
    page.get_by_role("button", name="Merge", exact=True).click()
    expect(page.locator("#detail .notice")).to_contain_text(f"Topic {source['id']} was merged")
    expect(page.locator(".facts strong").first).to_have_text(str(source["posts"] + target["posts"]))
    expect(page.locator("#lineage")).to_contain_text(f"Took in “{source['label']}”")
