"""Turns topic events into webhook messages that Slack can show."""

import logging
from collections.abc import Sequence
from threading import Event as StopEvent

import msgspec

from nplsa.reporting.events import build_alerts
from nplsa.reporting.schemas import Alert
from nplsa.tracking.events import Event, EventKind
from nplsa.tracking.state import TrackingState
from service.sinks.webhook import Webhook, WebhookMessage

log = logging.getLogger(__name__)

DRAIN_TIMEOUT = 30
"""Seconds that a finished job waits for queued alerts."""
DRAIN_POLL_SECONDS = 1
MAX_QUOTE_LENGTH = 280

_ZERO_WIDTH_SPACE = "\u200b"
_SLACK_ESCAPES = str.maketrans(
    {
        "&": "&amp;",
        "<": "&lt;",
        ">": "&gt;",
        # Slack has no escapes for the rest, so they are broken up or replaced by lookalikes.
        "@": f"@{_ZERO_WIDTH_SPACE}",
        "#": f"#{_ZERO_WIDTH_SPACE}",
        ":": f":{_ZERO_WIDTH_SPACE}",
        "]": f"]{_ZERO_WIDTH_SPACE}",
        "*": "∗",
        "_": "ˍ",
        "~": "∼",
        "`": "ˋ",
    }
)


class AlertSender:
    """Its position is saved in checkpoints, so that a restart sends what was still queued."""

    def __init__(self, webhook: Webhook, alert_words: Sequence[str], page_url: str | None) -> None:
        self._webhook = webhook
        self._alert_words = alert_words
        self._page_url = page_url

    def send_events(self, tracking: TrackingState, events: Sequence[Event]) -> None:
        self._webhook.enqueue(
            WebhookMessage(alert.number or 0, encode_alert(alert, self._page_url))
            for alert in build_alerts(tracking, events, self._alert_words)
        )

    def get_position(self, last_event_number: int) -> int:
        """Return the event number up to which no alert is waiting."""
        first_pending = self._webhook.get_first_pending_number()
        return last_event_number if first_pending is None else first_pending - 1

    def drain(self, stop: StopEvent) -> None:
        """Wait for the queued alerts, but only briefly once ``stop`` is set."""
        for _ in range(DRAIN_TIMEOUT // DRAIN_POLL_SECONDS):
            pending_count = self._webhook.wait_until_delivered(DRAIN_POLL_SECONDS)
            if not pending_count or stop.is_set():
                break
        if pending_count:
            log.warning("%s has not received %d alerts", self._webhook.name, pending_count)


def encode_alert(alert: Alert, page_url: str | None) -> bytes:
    link = f"{page_url}#topic={alert.topic}" if page_url else None
    heading = "Rising" if alert.kind == EventKind.RISING else "New topic"
    lines = [f"*{heading}:* {escape_slack_text(alert.label or '')} ({alert.posts:,} posts)"]
    lines += [f"> {escape_slack_text(_shorten_text(post.text))}" for post in alert.examples]
    if link:
        lines.append(f"<{link}|Open topic {alert.topic}>")
    message = {"link": link, "text": "\n".join(lines), "unfurl_links": False, "unfurl_media": False}
    return msgspec.json.encode(msgspec.structs.asdict(alert) | message)


def escape_slack_text(text: str) -> str:
    """Return ``text`` as one line that cannot mention anyone or contain markup."""
    return " ".join(text.split()).translate(_SLACK_ESCAPES)


def _shorten_text(text: str) -> str:
    return text if len(text) <= MAX_QUOTE_LENGTH else f"{text[: MAX_QUOTE_LENGTH - 1]}…"
