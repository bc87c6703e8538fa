"""The OpenAPI document. Bodies are msgspec structs, which FastAPI cannot describe by itself."""

from typing import Any

import msgspec
from fastapi import FastAPI

from nplsa.query.schemas import HierarchyMerge, History, LatestPosts, Overview
from nplsa.reporting.schemas import EventRecord, TopicDetail
from service.http.parameters import Texts, TopicPatch
from service.http.responses import ClassifyResponse, ErrorResponse, HealthResponse

Responses = dict[int | str, dict[str, Any]]

COMMON_ERROR_STATUSES = (401, 403, 404, 422, 429)
SCHEMA_TYPES = (
    Overview,
    TopicDetail,
    LatestPosts,
    History,
    list[HierarchyMerge],
    Texts,
    TopicPatch,
    ClassifyResponse,
    HealthResponse,
    ErrorResponse,
    EventRecord,
)
_references, _COMPONENTS = msgspec.json.schema_components(
    SCHEMA_TYPES, ref_template="#/components/schemas/{name}"
)
_SCHEMAS = dict(zip(SCHEMA_TYPES, _references, strict=True))

EVENT_STREAM = {"content": {"text/event-stream": {"itemSchema": _SCHEMAS[EventRecord]}}}


def describe_json(body_type: Any) -> dict[str, Any]:
    return {"content": {"application/json": {"schema": _SCHEMAS[body_type]}}}


def describe_text(media_type: str) -> dict[str, Any]:
    return {"content": {media_type: {}}}


def describe_request(body_type: Any) -> dict[str, Any]:
    return {"requestBody": {"required": True, **describe_json(body_type)}}


def describe_responses(success: dict[str, Any], *error_statuses: int) -> Responses:
    statuses = (*COMMON_ERROR_STATUSES, *error_statuses)
    errors: Responses = {status: describe_json(ErrorResponse) for status in statuses}
    return {200: success, **errors}


def add_components(app: FastAPI, has_token: bool) -> None:
    """Make ``app`` add the structs' schemas, and the token if there is one, to its document."""
    generate_document = app.openapi

    def generate_full_document() -> dict[str, Any]:
        document = generate_document()
        components = document.setdefault("components", {})
        components.setdefault("schemas", {}).update(_COMPONENTS)
        if has_token:
            components["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
            document["security"] = [{"token": []}]
        return document

    app.openapi = generate_full_document  # type: ignore[method-assign]
