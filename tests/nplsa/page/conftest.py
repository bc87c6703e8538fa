"""One browser, one service and one report of the same feed, shared by the page's tests."""

import re
import shutil

import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.commands import Service, run_cli
from tests.support.feeds import write_posts
from tests.support.page import make_story_feed
from tests.support.servers import skip_or_fail

CHROMIUM_FLAGS = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
expect.set_options(timeout=20_000)


@pytest.fixture(scope="session")
def chromium_path():
    return shutil.which("chromium") or skip_or_fail("Chromium is not installed")


@pytest.fixture(scope="module")
def browser(chromium_path):
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium_path, args=CHROMIUM_FLAGS)


@pytest.fixture
def page(browser):
    """A page on which any script error or policy violation fails the test."""
    errors = []

    def record_message(message):
        is_failed_request = re.match("Failed to load resource", message.text)
        if message.type == "error" and not is_failed_request:
            errors.append(message.text)

    with browser.new_context(timezone_id="UTC", has_touch=True) as context:
        page = context.new_page()
        page.on("console", record_message)
        page.on("pageerror", lambda error: errors.append(str(error)))
        yield page
    assert not errors


@pytest.fixture(scope="module")
def story_posts():
    return make_story_feed(np.random.default_rng(0))


@pytest.fixture(scope="module")
def story_path(tmp_path_factory, story_posts):
    return write_posts(tmp_path_factory.mktemp("page") / "stories.jsonl", story_posts)


@pytest.fixture(scope="module")
def service(story_path, story_posts):
    with Service("run", story_path) as service:
        service.wait_for_consumed(len(story_posts))
        yield service


@pytest.fixture(scope="module")
def report_path(story_path):
    path = story_path.with_name("report.html")
    run_cli("run", story_path, "--report", path)
    return path


@pytest.fixture(params=["service", "report"])
def url(request, service):
    """The address of the live page, and then of the report."""
    if request.param == "service":
        return f"{service.url}/"
    return request.getfixturevalue("report_path").as_uri()
