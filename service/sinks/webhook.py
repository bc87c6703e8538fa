"""Posts alerts to an HTTP endpoint from a background thread, so that learning never waits."""

import logging
import math
import threading
import time
from base64 import b64encode
from collections import deque
from collections.abc import Callable, Iterable
from http import HTTPStatus
from http.client import HTTPException
from typing import NamedTuple
from urllib.error import HTTPError
from urllib.parse import unquote, urlsplit
from urllib.request import HTTPRedirectHandler, Request, build_opener

from nplsa.retry import generate_backoff_delays

log = logging.getLogger(__name__)

MAX_QUEUED_MESSAGES = 10_000
MAX_ATTEMPTS = 12
MAX_RETRY_DELAY = 60.0
REQUEST_TIMEOUT = 10
RETRIED_CLIENT_ERRORS = (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS)
LOG_INTERVAL_SECONDS = 60


class WebhookMessage(NamedTuple):
    event_number: int
    body: bytes


class _Failure(NamedTuple):
    reason: str
    is_transient: bool
    retry_after: float = 0


class _RedirectRefuser(HTTPRedirectHandler):
    """urllib would follow a redirect with a GET, which loses the body and reports success."""

    def redirect_request(self, *_: object) -> None:
        return None


class Webhook:
    """Delivers messages in order. The URL's path and credentials are secrets and never logged."""

    def __init__(
        self,
        url: str,
        increment_count: Callable[[str], None],
        generate_delays: Callable[[float], Iterable[float]] = generate_backoff_delays,
    ) -> None:
        parts = urlsplit(url)
        host = parts.netloc.rpartition("@")[2]
        self.name = f"the webhook at {parts.scheme}://{host}"
        self._url = parts._replace(netloc=host).geturl()
        self._headers = {"Content-Type": "application/json", "User-Agent": "nplsa"}
        if parts.username:
            credentials = unquote(f"{parts.username}:{parts.password or ''}")
            self._headers["Authorization"] = f"Basic {b64encode(credentials.encode()).decode()}"
        self._increment_count = increment_count
        self._generate_delays = generate_delays
        self._opener = build_opener(_RedirectRefuser)
        self._queue: deque[WebhookMessage] = deque()
        """The first message stays queued while it is being sent."""
        self._changed = threading.Condition()
        self._closed = threading.Event()
        self._logged_at: dict[str, float] = {}
        threading.Thread(target=self._deliver_messages, name="webhook", daemon=True).start()

    def enqueue(self, messages: Iterable[WebhookMessage]) -> None:
        """Never blocks. If the queue is full, the oldest waiting message is dropped."""
        with self._changed:
            for message in messages:
                self._queue.append(message)
                if len(self._queue) > MAX_QUEUED_MESSAGES:
                    del self._queue[1]
                    self._increment_count("webhook_dropped")
                    self._log_warning("%s cannot keep up, so alerts are dropped")
            self._changed.notify_all()

    def get_first_pending_number(self) -> int | None:
        with self._changed:
            return self._queue[0].event_number if self._queue else None

    def wait_until_delivered(self, timeout: float) -> int:
        """Return the number of messages that are still queued after at most ``timeout`` seconds."""
        with self._changed:
            self._changed.wait_for(lambda: not self._queue, timeout)
            return len(self._queue)

    def close(self) -> None:
        self._closed.set()
        with self._changed:
            self._changed.notify_all()

    def _deliver_messages(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._queue or self._closed.is_set())
                if self._closed.is_set():
                    return
                message = self._queue[0]
            self._deliver_with_retries(message)
            with self._changed:
                self._queue.popleft()
                self._changed.notify_all()

    def _deliver_with_retries(self, message: WebhookMessage) -> None:
        for attempt, delay in enumerate(self._generate_delays(MAX_RETRY_DELAY), 1):
            if not (failure := self._post(message.body)):
                return
            self._increment_count("webhook_failures")
            if not failure.is_transient or attempt == MAX_ATTEMPTS:
                self._increment_count("webhook_dropped")
                self._log_warning("%s failed (%s), so an alert is dropped", failure.reason)
                return
            self._log_warning("%s failed (%s); retrying", failure.reason)
            if self._closed.wait(min(max(delay, failure.retry_after), MAX_RETRY_DELAY)):
                return

    def _post(self, body: bytes) -> _Failure | None:
        try:
            request = Request(self._url, body, self._headers)
            self._opener.open(request, timeout=REQUEST_TIMEOUT).close()
        except HTTPError as error:
            error.close()
            retry_after = error.headers.get("Retry-After", "")
            return _Failure(
                reason=f"status {error.code}",
                is_transient=error.code >= 500 or error.code in RETRIED_CLIENT_ERRORS,
                retry_after=float(retry_after) if retry_after.isdecimal() else 0,
            )
        except OSError as error:
            return _Failure(str(getattr(error, "reason", error)), is_transient=True)
        except (HTTPException, ValueError) as error:  # Their messages can quote the URL.
            return _Failure(type(error).__name__, is_transient=True)
        return None

    def _log_warning(self, template: str, *arguments: object) -> None:
        now = time.monotonic()
        if now - self._logged_at.get(template, -math.inf) >= LOG_INTERVAL_SECONDS:
            self._logged_at[template] = now
            log.warning(template, self.name, *arguments)
