"""JSON responses, and the HTTP status of each error."""

import msgspec
from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from msgspec import Struct

from nplsa.query.schemas import Classification
from nplsa.query.snapshot import NoResultError
from nplsa.query.topic_query import InvalidQueryError
from nplsa.tracking.edits import InvalidEditError, UnknownTopicError

ERROR_STATUSES: dict[type[Exception], int] = {
    UnknownTopicError: 404,
    NoResultError: 404,
    InvalidQueryError: 422,
    InvalidEditError: 422,
}
"""Any other ``NplsaError`` is a temporary failure of the service, with status 503."""


class ClassifyResponse(Struct):
    results: list[Classification]


class HealthResponse(Struct):
    ok: bool
    problems: list[str]


class ErrorResponse(Struct):
    detail: str


def make_json_response(value: object, status: int = 200) -> Response:
    return Response(msgspec.json.encode(value), status, media_type="application/json")


def make_csv_response(text: str, file_name: str) -> Response:
    headers = {"Content-Disposition": f'attachment; filename="{file_name}"'}
    return Response(text, media_type="text/csv", headers=headers)


def make_health_response(problems: list[str]) -> Response:
    return make_json_response(HealthResponse(not problems, problems), 503 if problems else 200)


async def handle_error(_request: Request, error: Exception) -> Response:
    if isinstance(error, RequestValidationError):
        detail = "; ".join(f"{problem['loc'][-1]}: {problem['msg']}" for problem in error.errors())
        return make_json_response(ErrorResponse(detail), 422)
    return make_json_response(ErrorResponse(str(error)), ERROR_STATUSES.get(type(error), 503))
