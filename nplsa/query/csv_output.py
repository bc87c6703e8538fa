"""CSV that is safe to open in a spreadsheet."""

import csv
import io
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from nplsa.query.topic_query import TopicQuery

TOPIC_COLUMNS = (
    *("id", "label", "documents", "share", "posts", "reach", "authors", "state", "burst"),
    *("first_seen", "last_seen", "words", "hashtags", "peak_at", "automated"),
)
OPTIONAL_COLUMNS = ("period_posts", "period_reach", "previous_period_posts", "members")
FORMULA_PREFIXES = tuple("=+-@＝＋－＠")


def with_export_defaults(query: TopicQuery) -> TopicQuery:
    """Return ``query`` with the inactive topics included, unless it selects a status or groups."""
    return query if query.status or query.groups or query.at else replace(query, status="all")


def escape_formula(cell: object) -> object:
    """Prefix an apostrophe to text that a spreadsheet would evaluate as a formula."""
    is_formula = isinstance(cell, str) and cell.lstrip().startswith(FORMULA_PREFIXES)
    return f"'{cell}" if is_formula else cell


def format_csv(rows: Iterable[Sequence[object]]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows(map(escape_formula, row) for row in rows)
    return text.getvalue()


def format_topics_csv(topics: Sequence[Mapping[str, Any]]) -> str:
    """Return a row for each of ``topics``, which are topic summaries as plain JSON values."""
    optional_columns = (name for name in OPTIONAL_COLUMNS if any(name in row for row in topics))
    columns = [*TOPIC_COLUMNS, *optional_columns]
    return format_csv([columns, *(_flatten_topic(topic, columns) for topic in topics)])


def _flatten_topic(topic: Mapping[str, Any], columns: Sequence[str]) -> list[object]:
    cells = {
        **topic,
        "words": " ".join(word["word"] for word in topic["words"]),
        "hashtags": " ".join(topic["hashtags"]),
        "members": " ".join(map(str, topic.get("members", ()))),
        "automated": str(topic["automated"]).lower(),
    }
    return [cells.get(column) for column in columns]
