"""The options that commands share. Each can also come from an ``NPLSA_*`` variable."""

import re
from typing import Any
from urllib.parse import urlsplit

import click

from consumers.address import KAFKA_SCHEME, KafkaAddress, SourceAddress, SourceKind
from service.cli.options.base import ParsedType, combine_options, list_option, option
from service.cli.options.embeddings import get_embedding_model
from service.cli.options.input import build_input_options
from service.cli.options.kafka import build_kafka_settings
from service.settings import HTTP_SCHEMES, ListenAddress, Settings, is_loopback
from state.base import STORE_SCHEMES


def _parse_source(text: str) -> SourceAddress:
    source = SourceAddress.parse(text)
    if source.kind is SourceKind.DEMO:
        from consumers.demo.source import DemoSource

        DemoSource(text)  # Validates the query.
    return source


def _parse_file(text: str) -> SourceAddress:
    source = SourceAddress.parse(text)
    if source.is_feed:
        raise ValueError("give a file, or - for standard input; only `nplsa run` reads a feed")
    return source


def _parse_target(name: str) -> str:
    if "://" in name:
        KafkaAddress.parse(name)
    return name


def _parse_event_target(target: str) -> str:
    if not target.startswith(HTTP_SCHEMES):
        if "://" in target and not target.startswith(KAFKA_SCHEME):
            raise ValueError("give a file, kafka://HOST:PORT/TOPIC or https://HOST/PATH")
        return _parse_target(target)
    try:
        parts = urlsplit(target)
        is_valid = parts.hostname and parts.port != 0 and re.fullmatch(r"[!-~]+", target)
    except ValueError:  # Its message can quote the URL.
        is_valid = False
    if not is_valid:
        raise ValueError("a webhook is https://HOST/PATH, percent-encoded and without spaces")
    return target


def _parse_export_path(path: str) -> str:
    if "://" in path or not path.lower().endswith((".jsonl", ".csv")):
        raise ValueError("give a file name that ends in .jsonl or .csv")
    return path


def _parse_store_url(url: str) -> str:
    if not url.startswith(STORE_SCHEMES) or url in STORE_SCHEMES:
        raise ValueError("give redis://HOST:PORT, rediss://HOST:PORT or sqlite:///PATH")
    return url


def _parse_service_url(url: str) -> str:
    if "://" in url and not url.startswith(HTTP_SCHEMES):
        raise ValueError("give http://HOST:PORT or https://HOST:PORT")
    if "@" in url:
        raise ValueError("give the token as NPLSA_TOKEN, not in the address")
    return url if "://" in url else f"http://{url}"


STORE_TYPE = ParsedType("url", _parse_store_url)
TARGET_TYPE = ParsedType("target", _parse_target)
SERVICE_URL_TYPE = ParsedType("url", _parse_service_url)
sources_argument = click.argument(
    "sources",
    nargs=-1,
    required=True,
    type=ParsedType("source", _parse_source),
    metavar="SOURCE...",
)
files_argument = click.argument(
    "sources", nargs=-1, required=True, type=ParsedType("file", _parse_file), metavar="FILE..."
)
state_option = option("--state", type=STORE_TYPE, help="redis://, rediss:// or sqlite:///PATH.")
listen_option = option(
    "--listen", type=ParsedType("host:port", ListenAddress.parse), help="Serve HTTP here."
)
like_option = option("--like", metavar="QUERY", help="Give topics as broad as this example.")
assignments_option = option(
    "--assignments", type=TARGET_TYPE, help="Write each post's topics to a file or kafka://."
)
report_option = option(
    "--report", type=click.Path(dir_okay=False), help="Write the page to this HTML file."
)
event_options = combine_options(
    option(
        "--events",
        type=ParsedType("target", _parse_event_target),
        help="Write topic events to a file or kafka://, or send alerts to an http(s):// webhook.",
    ),
    list_option("--alert-word", "Send the webhook only topics with one of these words."),
    option("--public-url", type=SERVICE_URL_TYPE, help="The page's address, for links in alerts."),
)
export_option = option(
    "--export",
    type=ParsedType("file", _parse_export_path),
    help="At the end, write each post with its final topic to a .jsonl or .csv file.",
)
overwrite_option = option(
    "--overwrite", is_flag=True, help="Let an output replace a file that is not such an output."
)
token_option = option(
    "--token", help="The bearer token of the HTTP interface. Better given as NPLSA_TOKEN."
)
http_options = combine_options(
    listen_option,
    token_option,
    option("--no-token", is_flag=True, help="Listen beyond loopback without one."),
)
json_option = option("--json", is_flag=True, help="Print the snapshot as JSON.")
dead_letters_option = option(
    "--dead-letters", type=TARGET_TYPE, help="Copy unreadable records to a file or kafka://."
)
ray_options = combine_options(
    option(
        "--ray", metavar="ADDRESS", help="Tokenize and embed on a Ray cluster; local starts one."
    ),
    option(
        "--workers",
        type=click.IntRange(1, 1000),
        metavar="N",
        help="One for each core, if not given.",
    ),
)


def build_settings(values: dict[str, Any]) -> Settings:
    """Sort a command's option values into their groups, and validate their combination."""
    allows_no_token = values.pop("no_token", False)
    kafka = build_kafka_settings(values)
    input_options = build_input_options(values)
    embedding_model = get_embedding_model(values)
    settings = Settings(
        **values, kafka=kafka, input_options=input_options, embedding_model=embedding_model
    )
    listen = settings.listen
    if listen and not (is_loopback(listen.host) or settings.token or allows_no_token):
        raise click.UsageError(
            f"anyone who can reach {listen.host} could read the topics and their posts. "
            "Set NPLSA_TOKEN, or give --no-token"
        )
    if settings.alert_word and not settings.webhook_url:
        raise click.UsageError("--alert-word requires --events with an http(s):// webhook")
    if settings.workers and not settings.ray:
        raise click.UsageError("--workers requires --ray")
    return settings
