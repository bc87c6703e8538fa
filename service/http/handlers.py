"""The request handlers. They read snapshots and submit edits, and never touch the model.

A handler's docstring is its description in the OpenAPI document.
"""

import asyncio
import time
from collections.abc import AsyncIterator, Callable
from dataclasses import replace
from typing import Annotated

import msgspec
from fastapi import Header, HTTPException, Query, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse, StreamingResponse
from msgspec import UNSET
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from nplsa.query.csv_output import format_csv, format_topics_csv, with_export_defaults
from nplsa.query.series_rows import generate_series_rows
from nplsa.query.snapshot import Snapshot
from nplsa.query.topic_query import TopicQuery
from nplsa.reporting.events import format_events
from nplsa.tracking.edits import TopicEdit
from service.http import metrics, page
from service.http.parameters import (
    MAX_INTEGER,
    Count,
    ListQuery,
    Texts,
    TopicId,
    TopicPatch,
    View,
    decode_body,
)
from service.http.request_queue import HierarchyCache, RequestQueue
from service.http.responses import (
    ClassifyResponse,
    make_csv_response,
    make_health_response,
)
from service.status import ServiceStatus

READINESS_TIMEOUT = 20
LIVENESS_TIMEOUT = 120
EDIT_TIMEOUT = 30
MAX_EVENT_STREAMS = 32
MAX_PENDING_REQUESTS = 16
MAX_PENDING_QUICK_REQUESTS = 256
EVENT_POLL_SECONDS = 0.25
KEEP_ALIVE_SECONDS = 15


class Handlers:
    def __init__(self, status: ServiceStatus, is_closing: Callable[[], bool]) -> None:
        self._status = status
        self._is_closing = is_closing
        self._quick_queue = RequestQueue(status.get_snapshot, MAX_PENDING_QUICK_REQUESTS)
        self._slow_queue = RequestQueue(status.get_snapshot, MAX_PENDING_REQUESTS)
        self._hierarchy_cache = HierarchyCache(status.get_snapshot)
        self._group_queue = RequestQueue(self._hierarchy_cache.get_snapshot, MAX_PENDING_REQUESTS)
        self._stream_count = 0

    async def get_page(self) -> Response:
        """The live page."""
        html, policy = page.render_page()
        headers = {"Content-Security-Policy": f"{policy}; frame-ancestors 'none'"}
        return HTMLResponse(html, headers=headers)

    async def list_topics(self, query: ListQuery) -> Response:
        """The active topics. `q` searches all topics, and `from` and `to` select those with posts
        in a period. `like` makes them as broad as an example, and `groups` joins them into that
        many. `at` gives them as they stood at that time."""

        def respond(snapshot: Snapshot) -> object:
            is_default = query == TopicQuery()
            overview = snapshot.overview if is_default else snapshot.query_topics(query)
            return msgspec.structs.replace(overview, live=self._status.is_live)

        return await self._choose_queue(query).submit(respond)

    async def export_topics(self, query: ListQuery) -> Response:
        """The topics as CSV, by default with the inactive ones."""

        def respond(snapshot: Snapshot) -> Response:
            topics = snapshot.query_topics(with_export_defaults(query)).topics
            return make_csv_response(format_topics_csv(msgspec.to_builtins(topics)), "topics.csv")

        return await self._slow_queue.submit(respond)

    async def export_series(self, query: ListQuery) -> Response:
        """The topics' posts over time as CSV, by default with the inactive ones."""

        def respond(snapshot: Snapshot) -> Response:
            rows = generate_series_rows(snapshot, with_export_defaults(query))
            return make_csv_response(format_csv(rows), "series.csv")

        return await self._slow_queue.submit(respond)

    async def get_topic(self, id: TopicId, view: View, request: Request) -> Response:
        """One published topic in full. An id that has merged redirects to its successor."""

        def respond(snapshot: Snapshot) -> object:
            detail = snapshot.get_detail(id, view)
            if detail.id == id:
                return detail
            return RedirectResponse(f"{detail.id}?{request.url.query}".removesuffix("?"))

        return await self._choose_queue(view).submit(respond)

    async def get_posts(self, id: TopicId, view: View, limit: Count = None) -> Response:
        """The latest distinct posts of a topic or its successor, newest first: at most 20."""
        query = replace(view, limit=limit)
        return await self._choose_queue(view).submit(
            lambda snapshot: snapshot.get_latest_posts(id, query)
        )

    async def edit_topic(self, id: TopicId, request: Request) -> Response:
        """Rename, hide or merge a topic. It answers with the result, once that is saved."""
        media_type = request.headers.get("content-type", "").partition(";")[0].strip().lower()
        if media_type != "application/json":
            raise HTTPException(415, f"Content-Type must be application/json, not {media_type!r}")
        patch = await decode_body(request, TopicPatch)
        if all(value is UNSET for value in msgspec.structs.astuple(patch)):
            raise HTTPException(422, "the body must have label, hidden or merge_into")
        future = self._status.submit_edit(TopicEdit(id, **msgspec.structs.asdict(patch)))
        try:
            topic_id = await asyncio.wait_for(asyncio.wrap_future(future), EDIT_TIMEOUT)
        except TimeoutError:
            raise HTTPException(503, f"the edit was not saved in {EDIT_TIMEOUT} s") from None
        self._hierarchy_cache.invalidate()
        return await self._quick_queue.submit(lambda snapshot: snapshot.get_detail(topic_id))

    async def get_history(self, view: View, automated: bool | None = None) -> Response:
        """The volume of the feed and of its largest topics, and the model's metrics over time."""
        query = replace(view, automated=automated)
        return await self._choose_queue(view).submit(lambda snapshot: snapshot.get_history(query))

    async def get_hierarchy(self) -> Response:
        """How the topics join into broader ones, closest first."""
        return await self._group_queue.submit(lambda snapshot: snapshot.hierarchy_merges)

    async def classify_texts(self, view: View, request: Request) -> Response:
        """The topics of some texts; `topic` is null where none fits. Nothing is learned."""
        texts = (await decode_body(request, Texts)).texts
        return await self._slow_queue.submit(
            lambda snapshot: ClassifyResponse(snapshot.classify(texts, view))
        )

    async def stream_events(
        self,
        after: Annotated[int | None, Query(ge=0, le=MAX_INTEGER)] = None,
        last_event_id: Annotated[int | None, Header(ge=0, le=MAX_INTEGER)] = None,
    ) -> Response:
        """Lifecycle events as server-sent events: from now on, or those numbered above `after`."""
        if self._stream_count >= MAX_EVENT_STREAMS:
            raise HTTPException(429, f"{MAX_EVENT_STREAMS} event streams are already open")
        numbers = (last_event_id, after, self._status.last_event_number)
        last_number = next(number for number in numbers if number is not None)
        return StreamingResponse(self._generate_events(last_number), media_type="text/event-stream")

    async def get_metrics(self) -> Response:
        """Metrics in the Prometheus text format."""

        def respond(snapshot: Snapshot) -> Response:
            text = generate_latest(metrics.build_registry(self._status, snapshot))
            return Response(text, media_type=CONTENT_TYPE_LATEST)

        return await self._quick_queue.submit(respond)

    async def check_liveness(self) -> Response:
        """Whether the loop is running. An idle feed is healthy."""
        age = self._status.heartbeat_age
        return make_health_response([f"no poll for {age:.0f} s"] if age > LIVENESS_TIMEOUT else [])

    async def check_readiness(self) -> Response:
        """Whether the sources are being read and checkpoints saved."""
        problems = list(filter(None, self._status.errors.values()))
        if (age := self._status.heartbeat_age) > READINESS_TIMEOUT:
            problems.append(f"the loop has waited {age:.0f} s")
        return make_health_response(problems)

    def _choose_queue(self, query: TopicQuery) -> RequestQueue:
        return self._group_queue if query.like or query.groups else self._quick_queue

    async def _generate_events(self, last_number: int) -> AsyncIterator[bytes]:
        self._stream_count += 1
        try:
            keep_alive_at = 0.0
            while not self._is_closing():
                if self._status.last_event_number > last_number:
                    chunk, last_number = await asyncio.to_thread(self._encode_events, last_number)
                    yield chunk
                if time.monotonic() >= keep_alive_at:
                    keep_alive_at = time.monotonic() + KEEP_ALIVE_SECONDS
                    yield b": alive\n\n"
                await asyncio.sleep(EVENT_POLL_SECONDS)
        finally:
            self._stream_count -= 1

    def _encode_events(self, last_number: int) -> tuple[bytes, int]:
        """Return the events after ``last_number``, and the number of the last of them."""
        tracking = self._status.get_snapshot().state.tracking
        messages = [
            f"id: {event.number}\nevent: {event.kind}\ndata: ".encode()
            + msgspec.json.encode(event)
            + b"\n\n"
            for event in format_events(tracking, tracking.get_events_after(last_number))
        ]
        return b"".join(messages), max(last_number, tracking.last_event_number)
