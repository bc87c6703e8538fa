"""``nplsa topics`` and ``nplsa edit``."""

import json
import shutil
import sys
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

from nplsa.errors import TransientError
from nplsa.query.csv_output import format_topics_csv, with_export_defaults
from nplsa.query.topic_query import (
    SORT_ORDERS,
    STATUS_FILTERS,
    InvalidQueryError,
    TopicQuery,
    parse_time,
)
from service.cli import formatting
from service.cli.options import common
from service.cli.options.base import ParsedType, combine_options, option
from service.settings import DEFAULT_LISTEN_ADDRESS

if TYPE_CHECKING:
    from service.cli.api_client import TopicClient

WATCH_SECONDS = 2
WATCH_MARGIN_LINES = 5
TIME_TYPE = ParsedType("time", parse_time)
OUTPUT_FLAGS = ("watch", "csv", "series", "json")

location_options = combine_options(
    common.state_option,
    option(
        "--url",
        type=common.SERVICE_URL_TYPE,
        help=f"A running service.  [default: {DEFAULT_LISTEN_ADDRESS.url}]",
    ),
    common.token_option,
)


@click.command()
@click.argument("topic", type=click.IntRange(0), required=False)
@location_options
@option("--sort", type=click.Choice(SORT_ORDERS), default="size")
@option("--search", "q", metavar="WORDS", help="Only topics with words that start like these.")
@option("--from", "start", type=TIME_TYPE, help="Only topics with posts from this time on.")
@option("--to", "end", type=TIME_TYPE, help="Only topics with posts before this time.")
@option("--at", type=TIME_TYPE, help="The topics as they stood at this time.")
@option(
    "--status",
    type=click.Choice(STATUS_FILTERS),
    help="[default: active; all with a search, a period or CSV]",
)
@option("--trending", is_flag=True, help="Only emerging and rising topics.")
@click.option(
    "--automated/--no-automated",
    "automated",
    default=None,
    envvar="NPLSA_AUTOMATED",
    help="Include bots, templates and campaigns.  [default: except in trends]",
)
@option("--hidden", is_flag=True, help="Only the hidden topics.")
@option("--limit", type=click.IntRange(1), metavar="N")
@option("--offset", type=click.IntRange(0), default=0, metavar="N")
@common.like_option
@option("--groups", type=click.IntRange(1), metavar="N", help="Join the topics into this many.")
@option("--posts", is_flag=True, help="Print the latest posts of TOPIC.")
@option("--watch", is_flag=True, help="Keep the table up to date.")
@option("--csv", is_flag=True, help="Print CSV.")
@option("--series", is_flag=True, help="Print the topics' posts over time as CSV.")
@common.json_option
def topics(
    topic: int | None,
    state: str | None,
    url: str | None,
    token: str | None,
    posts: bool,
    **options: Any,
) -> None:
    """Show the topics of a running service or of a saved state; or one TOPIC in full."""
    outputs = {name for name in OUTPUT_FLAGS if options.pop(name)}
    if len(outputs - {"csv"} if "series" in outputs else outputs) > 1:
        raise click.UsageError("give only one of --watch, --csv, --series and --json")
    if posts and topic is None:
        raise click.UsageError("--posts needs a TOPIC")
    try:
        query = TopicQuery(**options)
    except InvalidQueryError as error:
        raise click.UsageError(str(error)) from error
    client = _make_client(state, url, token)

    def fetch_result() -> Any:
        if topic is None:
            return client.list_topics(query)
        return (client.get_posts if posts else client.get_topic)(topic, query)

    def format_result(max_rows: int) -> str:
        if topic is None:
            return formatting.format_table(fetch_result(), max_rows=max_rows, sort=query.sort)
        return (formatting.format_posts if posts else formatting.format_topic_detail)(
            fetch_result()
        )

    if "series" in outputs and topic is None:
        sys.stdout.write(client.export_series(with_export_defaults(query)))
    elif "series" in outputs:
        sys.stdout.write(formatting.format_history_csv(client.get_topic(topic or 0, query)))
    elif "csv" in outputs and topic is None:
        sys.stdout.write(
            format_topics_csv(client.list_topics(with_export_defaults(query))["topics"])
        )
    elif "csv" in outputs:
        result = fetch_result()
        sys.stdout.write(
            formatting.format_posts_csv(result) if posts else format_topics_csv([result])
        )
    elif "watch" in outputs:
        _watch_output(format_result)
    elif "json" in outputs:
        print(json.dumps(fetch_result()))
    else:
        print(format_result(query.limit or formatting.MAX_ROWS))


@click.command()
@click.argument("topic", type=click.IntRange(0))
@location_options
@option("--label", metavar="TEXT", help="Rename it. An empty TEXT restores the automatic label.")
@option("--hide", is_flag=True, help="Leave it out of lists, trends and alerts.")
@option("--show", is_flag=True, help="Undo --hide.")
@option("--merge-into", type=click.IntRange(0), metavar="ID", help="Merge it into this topic.")
@common.json_option
def edit(topic: int, state: str | None, url: str | None, token: str | None, **options: Any) -> None:
    """Rename, hide or merge a TOPIC, in a running service or in a saved state."""
    if options["hide"] and options["show"]:
        raise click.UsageError("give only one of --hide and --show")
    changes: dict[str, Any] = {}
    if options["label"] is not None:
        changes["label"] = options["label"] or None
    if options["hide"] or options["show"]:
        changes["hidden"] = options["hide"]
    if options["merge_into"] is not None:
        changes["merge_into"] = options["merge_into"]
    if not changes:
        raise click.UsageError("give --label, --hide, --show or --merge-into")
    detail = _make_client(state, url, token).edit_topic(topic, changes)
    print(json.dumps(detail) if options["json"] else formatting.format_heading(detail))


def _make_client(state: str | None, url: str | None, token: str | None) -> "TopicClient":
    from service.cli.api_client import ServiceClient, StoreClient

    if state and not url:
        return StoreClient(state)
    return ServiceClient(url or DEFAULT_LISTEN_ADDRESS.url, token)


def _watch_output(format_result: Callable[[int], str]) -> None:
    text = ""
    try:
        while True:
            try:
                text = format_result(max(shutil.get_terminal_size().lines - WATCH_MARGIN_LINES, 1))
                footer = time.strftime("%X")
            except TransientError as error:
                footer = str(error)
            click.clear()
            print(text, footer, sep="\n", flush=True)
            time.sleep(WATCH_SECONDS)
    except KeyboardInterrupt:
        pass
