"""Options that control how records are decoded and filtered."""

from typing import Any

import click

from consumers.decoding.fields import FieldMapping
from consumers.decoding.options import InputOptions
from consumers.decoding.time_zones import is_time_zone
from service.cli.options.base import (
    Decorator,
    ParsedType,
    combine_options,
    list_option,
    option,
    pop_fields,
)


class FieldNameType(click.types.StringParamType):
    """A name can contain spaces, at which click would split an environment variable."""

    envvar_list_splitter = "\n"


def _parse_encoding(name: str) -> str:
    try:
        b"text".decode(name, "replace")
    except (LookupError, UnicodeError):
        raise ValueError(f"{name!r} is not a text encoding, such as utf-8, cp1251 or gbk") from None
    return name


def _parse_time_zone(name: str) -> str:
    if not is_time_zone(name):
        raise ValueError(f"{name!r} is not a time zone, such as Europe/Berlin or +05:30")
    return name


def _make_field_option(role: str, description: str, multiple: bool = False) -> Decorator:
    return option(
        f"--{role}-field", type=FieldNameType(), multiple=multiple, metavar="PATH", help=description
    )


publish_input_options = combine_options(
    _make_field_option(
        "text",
        "Where the text is: a name, a path such as body.text, or a column's number from 0. "
        "Repeat it to join several.",
        multiple=True,
    ),
    option(
        "--encoding",
        type=ParsedType("NAME", _parse_encoding),
        help="The encoding of the files, if it is not detected correctly.",
    ),
)
input_options = combine_options(
    publish_input_options,
    _make_field_option("id", "Where a post's id is."),
    _make_field_option(
        "time", "Where the time is. Repeat it to join a date and a time.", multiple=True
    ),
    _make_field_option("author", "Where the author is."),
    _make_field_option("lang", "Where the language tag is."),
    option(
        "--timezone",
        type=ParsedType("ZONE", _parse_time_zone),
        help="The zone of times that name none; UTC by default.",
    ),
    option(
        "--date-order",
        type=click.Choice(["day-first", "month-first"]),
        help="How to read 01/02/2024.",
    ),
    list_option("--lang", "Keep only posts that the feed tags so, or does not tag."),
    list_option("--stop-word", "Leave this word out of every post."),
    list_option("--mute-word", "Skip posts with this word."),
    list_option("--mute-author", "Skip this account's posts."),
)


def build_input_options(values: dict[str, Any]) -> InputOptions:
    """Remove the input options from ``values`` and return them as settings."""
    fields = FieldMapping(**pop_fields(values, FieldMapping, "{}_field"))
    return InputOptions(fields=fields, **pop_fields(values, InputOptions))
