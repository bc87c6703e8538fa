"""The HTTP application: its paths, and what each can answer."""

from collections.abc import Callable
from importlib.metadata import version

from fastapi import FastAPI, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse

from nplsa.errors import NplsaError
from nplsa.query.schemas import HierarchyMerge, History, LatestPosts, Overview
from nplsa.reporting.schemas import TopicDetail
from service.http.handlers import Handlers
from service.http.middleware import AccessMiddleware
from service.http.openapi import (
    EVENT_STREAM,
    Responses,
    add_components,
    describe_json,
    describe_request,
    describe_responses,
    describe_text,
)
from service.http.parameters import Texts, TopicPatch
from service.http.responses import ClassifyResponse, HealthResponse, handle_error
from service.settings import Settings, is_loopback
from service.status import ServiceStatus


def make_app(
    status: ServiceStatus, settings: Settings, is_closing: Callable[[], bool]
) -> AccessMiddleware:
    app = FastAPI(
        title="nplsa",
        version=version("nplsa"),
        docs_url=None,
        redoc_url=None,
        default_response_class=Response,
        exception_handlers={NplsaError: handle_error, RequestValidationError: handle_error},
    )
    app.state.default_like = settings.like
    _add_routes(app, Handlers(status, is_closing))
    add_components(app, has_token=bool(settings.token))
    allow_any_host = bool(settings.listen and not is_loopback(settings.listen.host))
    return AccessMiddleware(app, settings.token, allow_any_host)


def _add_routes(app: FastAPI, handlers: Handlers) -> None:
    app.get("/", response_class=HTMLResponse)(handlers.get_page)
    for path, handler, content in (
        ("/topics", handlers.list_topics, describe_json(Overview)),
        ("/topics.csv", handlers.export_topics, describe_text("text/csv")),
        ("/series.csv", handlers.export_series, describe_text("text/csv")),
        ("/topics/{id}/posts", handlers.get_posts, describe_json(LatestPosts)),
        ("/history", handlers.get_history, describe_json(History)),
        ("/hierarchy", handlers.get_hierarchy, describe_json(list[HierarchyMerge])),
        ("/events", handlers.stream_events, EVENT_STREAM),
        ("/metrics", handlers.get_metrics, describe_text("text/plain")),
    ):
        app.add_api_route(path, handler, responses=describe_responses(content))
    detail = describe_json(TopicDetail)
    app.get("/topics/{id}", responses=describe_responses(detail) | {307: {}})(handlers.get_topic)
    app.patch(
        "/topics/{id}",
        responses=describe_responses(detail, 408, 413, 415, 503),
        openapi_extra=describe_request(TopicPatch),
    )(handlers.edit_topic)
    app.post(
        "/classify",
        responses=describe_responses(describe_json(ClassifyResponse), 408, 413),
        openapi_extra=describe_request(Texts),
    )(handlers.classify_texts)
    probe: Responses = {200: describe_json(HealthResponse), 503: describe_json(HealthResponse)}
    app.get("/healthz", responses=probe)(handlers.check_liveness)
    app.get("/readyz", responses=probe)(handlers.check_readiness)
