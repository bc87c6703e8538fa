"""The query parameters and request bodies of the HTTP interface."""

from datetime import datetime
from typing import Annotated, TypeVar

import msgspec
from fastapi import Depends, HTTPException, Path, Query, Request
from msgspec import UNSET, Meta, Struct, UnsetType
from pydantic import BeforeValidator

from nplsa.query.topic_query import SortOrder, StatusFilter, TopicQuery, parse_time
from nplsa.tracking.edits import MAX_LABEL_LENGTH

MAX_TEXTS = 10_000
MAX_QUERY_LENGTH = 500
MAX_INTEGER = 2**53

Body = TypeVar("Body")
TopicId = Annotated[int, Path(ge=0, le=MAX_INTEGER)]
Words = Annotated[str | None, Query(max_length=MAX_QUERY_LENGTH)]
Count = Annotated[int | None, Query(ge=1, le=MAX_INTEGER)]
Time = Annotated[datetime | None, BeforeValidator(parse_time)]


class Texts(Struct):
    texts: Annotated[list[str], Meta(max_length=MAX_TEXTS)]


class TopicPatch(Struct, forbid_unknown_fields=True):
    label: Annotated[str, Meta(max_length=MAX_LABEL_LENGTH)] | UnsetType | None = UNSET
    hidden: bool | UnsetType = UNSET
    merge_into: Annotated[int, Meta(ge=0, le=MAX_INTEGER)] | UnsetType = UNSET


async def parse_view(
    request: Request,
    like: Words = None,
    groups: Count = None,
    start: Annotated[Time, Query(alias="from")] = None,
    end: Annotated[Time, Query(alias="to")] = None,
) -> TopicQuery:
    """The granularity and the period. Without either parameter, ``--like`` applies."""
    if like is None and groups is None and "at" not in request.query_params:
        like = request.app.state.default_like
    return TopicQuery(like=like, groups=groups, start=start, end=end)


View = Annotated[TopicQuery, Depends(parse_view)]


async def parse_query(
    view: View,
    sort: SortOrder = "size",
    q: Words = None,
    offset: Annotated[int, Query(ge=0, le=MAX_INTEGER)] = 0,
    limit: Count = None,
    at: Time = None,
    status: StatusFilter | None = None,
    automated: bool | None = None,
    hidden: bool = False,
    trending: bool = False,
) -> TopicQuery:
    return TopicQuery(
        sort=sort,
        q=q,
        offset=offset,
        limit=limit,
        like=view.like,
        groups=view.groups,
        at=at,
        start=view.start,
        end=view.end,
        status=status,
        automated=automated,
        hidden=hidden,
        trending=trending,
    )


ListQuery = Annotated[TopicQuery, Depends(parse_query)]


async def decode_body(request: Request, body_type: type[Body]) -> Body:
    try:
        return msgspec.json.decode(await request.body(), type=body_type)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        fields = ", ".join(body_type.__annotations__)
        raise HTTPException(422, f"the body must be a JSON object with {fields}: {error}") from None
