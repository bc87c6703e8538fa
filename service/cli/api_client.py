"""The two places that ``nplsa topics`` reads from: a running service, and a store."""

import json
from contextlib import closing
from dataclasses import asdict
from datetime import datetime
from http.client import HTTPException
from typing import TYPE_CHECKING, Any, Protocol
from urllib.error import HTTPError
from urllib.parse import urlencode
from urllib.request import Request, urlopen

import msgspec

from nplsa.errors import NplsaError, TransientError
from nplsa.query.csv_output import format_csv
from nplsa.query.topic_query import PARAMETER_NAMES, TopicQuery

if TYPE_CHECKING:
    from nplsa.query.snapshot import Snapshot

REQUEST_TIMEOUT = 60
MAX_ERROR_BYTES = 2000


class TopicClient(Protocol):
    """Results are plain JSON values, as the HTTP interface gives them."""

    def list_topics(self, query: TopicQuery) -> Any: ...
    def get_topic(self, topic_id: int, query: TopicQuery) -> Any: ...
    def get_posts(self, topic_id: int, query: TopicQuery) -> Any: ...
    def export_series(self, query: TopicQuery) -> str: ...
    def edit_topic(self, topic_id: int, changes: dict[str, Any]) -> Any: ...


class ServiceClient:
    def __init__(self, url: str, token: str | None) -> None:
        self._base_url = url.rstrip("/").removesuffix("/topics")
        self._token = token

    def list_topics(self, query: TopicQuery) -> Any:
        return self._request_json(f"/topics?{_encode_query(query)}")

    def get_topic(self, topic_id: int, query: TopicQuery) -> Any:
        return self._request_json(f"/topics/{topic_id}?{_encode_query(query)}")

    def get_posts(self, topic_id: int, query: TopicQuery) -> Any:
        return self._request_json(f"/topics/{topic_id}/posts?{_encode_query(query)}")

    def export_series(self, query: TopicQuery) -> str:
        return self._request(f"/series.csv?{_encode_query(query)}").decode(errors="replace")

    def edit_topic(self, topic_id: int, changes: dict[str, Any]) -> Any:
        return self._request_json(f"/topics/{topic_id}", json.dumps(changes).encode())

    def _request_json(self, path: str, patch: bytes | None = None) -> Any:
        try:
            return json.loads(self._request(path, patch))
        except ValueError as error:
            raise NplsaError(f"{self._base_url} is not an nplsa service: {error}") from error

    def _request(self, path: str, patch: bytes | None = None) -> bytes:
        request = Request(self._base_url + path, patch, method="PATCH" if patch else "GET")
        if patch:
            request.add_header("Content-Type", "application/json")
        if self._token:
            # http.client encodes headers as Latin-1, and the service compares UTF-8 bytes.
            token = self._token.encode(errors="surrogateescape").decode("latin-1")
            request.add_header("Authorization", f"Bearer {token}")
        try:
            with urlopen(request, timeout=REQUEST_TIMEOUT) as response:
                body: bytes = response.read()
                return body
        except HTTPError as error:
            detail = _parse_error_detail(error.read(MAX_ERROR_BYTES))
            raise NplsaError(f"{self._base_url} answered {error.code}: {detail}") from error
        except (OSError, ValueError, HTTPException) as error:
            raise TransientError(
                f"no nplsa service answers at {self._base_url} "
                f"({getattr(error, 'reason', type(error).__name__)}). "
                "Give its --url, or the --state that it saved"
            ) from error


class StoreClient:
    """It reads the store's latest checkpoint for each request."""

    def __init__(self, url: str) -> None:
        self._url = url

    def list_topics(self, query: TopicQuery) -> Any:
        snapshot = self._load_snapshot()
        if query == TopicQuery():
            return snapshot.to_dict()
        return msgspec.to_builtins(snapshot.query_topics(query))

    def get_topic(self, topic_id: int, query: TopicQuery) -> Any:
        return msgspec.to_builtins(self._load_snapshot().get_detail(topic_id, query))

    def get_posts(self, topic_id: int, query: TopicQuery) -> Any:
        return msgspec.to_builtins(self._load_snapshot().get_latest_posts(topic_id, query))

    def export_series(self, query: TopicQuery) -> str:
        from nplsa.query.series_rows import generate_series_rows

        return format_csv(generate_series_rows(self._load_snapshot(), query))

    def edit_topic(self, topic_id: int, changes: dict[str, Any]) -> Any:
        from nplsa.query.snapshot import Snapshot
        from nplsa.tracking.edits import TopicEdit
        from service.pipeline.editing import edit_store
        from state.factory import open_store

        with closing(open_store(self._url)) as store:
            checkpoint, topic_id = edit_store(store, TopicEdit(topic_id, **changes))
        return msgspec.to_builtins(Snapshot(*checkpoint).get_detail(topic_id))

    def _load_snapshot(self) -> "Snapshot":
        from nplsa.query.snapshot import Snapshot
        from state.backup import read_checkpoint

        return Snapshot(*read_checkpoint(self._url))


def _encode_query(query: TopicQuery) -> str:
    parameters = {
        PARAMETER_NAMES.get(name, name): value.isoformat() if isinstance(value, datetime) else value
        for name, value in asdict(query).items()
        if value != getattr(TopicQuery, name)
    }
    return urlencode(parameters, errors="replace")


def _parse_error_detail(body: bytes) -> str:
    try:
        return repr(json.loads(body)["detail"]).strip("'\"")
    except (ValueError, KeyError, TypeError):
        return "it is not an nplsa service"
