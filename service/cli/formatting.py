"""Query results, given as plain JSON values, as text for a terminal."""

import math
import re
import shutil
import sys
from collections.abc import Callable, Sequence
from typing import Any

from rich.cells import cell_len

from nplsa.query.csv_output import format_csv

MAX_ROWS = 40
BARS = " ▁▂▃▄▅▆▇█"
CONTROL_CHARACTERS = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
NUMBER_COLUMNS = frozenset(("id", "posts", "reach", "share", "burst", "period", "before"))
EVENT_PHRASES = {"merged": "merged into", "split": "split from"}

Json = dict[str, Any]

_CELL_FORMATTERS: dict[str, Callable[[Json], str]] = {
    "id": lambda topic: str(topic["id"]),
    "posts": lambda topic: f"{topic['posts']:,}",
    "reach": lambda topic: f"{topic.get('period_reach', topic['reach']):,}",
    "share": lambda topic: f"{topic['share']:.1%}" if topic["share"] else "",
    "burst": lambda topic: f"{topic['burst']:.1f}",
    "period": lambda topic: f"{topic['period_posts']:,}",
    "before": lambda topic: f"{topic['previous_period_posts']:,}",
    "first seen": lambda topic: _format_minute(topic["first_seen"]),
    "peak": lambda topic: _format_minute(topic["peak_at"]),
    "state": lambda topic: _format_state(topic),
    "lately": lambda topic: _format_sparkline(topic["sparkline"], 8),
    "volume": lambda topic: _format_sparkline(topic["sparkline"], 12),
    "label": lambda topic: _remove_controls(topic["label"]),
    "words": lambda topic: _format_other_words(topic),
}


def format_table(
    overview: Json, with_faded: bool = False, max_rows: int = MAX_ROWS, sort: str = "size"
) -> str:
    """On a terminal the table is cut to fit; in a pipe it is whole."""
    topics = overview["topics"]
    if with_faded:
        topics = sorted(topics + overview["faded"], key=lambda topic: -topic["posts"])
    is_terminal = sys.stdout.isatty()
    shown_topics = topics[:max_rows] if is_terminal else topics
    lines = _format_rows(shown_topics, _choose_columns(overview, sort)) if topics else []
    if is_terminal:
        lines = [_truncate_line(line, shutil.get_terminal_size().columns) for line in lines]
    if len(shown_topics) < len(topics):
        lines.append(f"… and {len(topics) - len(shown_topics):,} more: pipe this output to see all")
    return "\n".join([*lines, _format_summary(overview, with_faded)])


def format_heading(topic: Json) -> str:
    return _remove_controls(f"{topic['id']}  {topic['label']}  ({_format_state(topic)})")


def format_topic_detail(topic: Json) -> str:
    fields = {
        "period": "period_posts" in topic
        and f"{topic['period_posts']:,} posts, and {topic['previous_period_posts']:,} before it",
        "authors": topic["authors"] and f"about {topic['authors']:,}",
        "seen": topic["first_seen"] and f"{topic['first_seen']} to {topic['last_seen']}",
        "peak": topic["peak_at"],
        "volume": _format_sparkline([bucket["posts"] for bucket in topic["history"]], 60),
        "words": " ".join(word["word"] for word in topic["words"]),
        "hashtags": " ".join(f"#{hashtag}" for hashtag in topic["hashtags"]),
    }
    lines = [
        format_heading(topic),
        f"{topic['posts']:,} posts, {topic['reach']:,} with copies",
        *(f"{name:<10}{value}" for name, value in fields.items() if value),
        *(
            f"member    {member['id']}  {member['label']}  ({member['posts']:,} posts)"
            for member in topic.get("member_topics", ())
        ),
        *(f"  {example['id'] or '-'}  {example['text']}" for example in topic["examples"]),
        *(_format_event(event, topic["id"]) for event in topic["lineage"]),
    ]
    return "\n".join(_remove_controls(line).rstrip() for line in lines)


def format_posts(result: Json) -> str:
    rows = ((post["created_at"], post["id"], post["text"]) for post in result["posts"])
    return "\n".join(_remove_controls("  ".join(filter(None, row))) for row in rows)


def format_posts_csv(result: Json) -> str:
    columns = ("id", "created_at", "text")
    return format_csv([columns, *([post[name] for name in columns] for post in result["posts"])])


def format_history_csv(topic: Json) -> str:
    time_column = "time" if topic["first_seen"] else "position"
    rows = (
        (bucket[time_column], topic["id"], topic["label"], bucket["posts"], bucket["reach"])
        for bucket in topic["history"]
    )
    return format_csv([(time_column, "topic", "label", "posts", "reach"), *rows])


def _choose_columns(overview: Json, sort: str) -> list[str]:
    reach = ["reach"] if sort == "reach" else []
    if overview["period"]:
        return ["id", "period", "before", *reach, "first seen", "peak", "volume", "label", "words"]
    times = ["first seen", "peak"] if sort in ("age", "peak") and overview["time"] else []
    burst = ["burst"] if sort == "trend" else []
    return ["id", "posts", *reach, "share", *burst, *times, "state", "lately", "label", "words"]


def _format_rows(topics: Sequence[Json], columns: Sequence[str]) -> list[str]:
    padded_columns = []
    for name in columns:
        cells = [name, *map(_CELL_FORMATTERS[name], topics)]
        if name != columns[-1]:
            widths = [len(cell) if cell.isascii() else cell_len(cell) for cell in cells]
            column_width = max(widths)
            align = str.rjust if name in NUMBER_COLUMNS else str.ljust
            cells = [
                align(cell, len(cell) + column_width - width)
                for cell, width in zip(cells, widths, strict=True)
            ]
        padded_columns.append(cells)
    return ["  ".join(row).rstrip() for row in zip(*padded_columns, strict=True)]


def _format_state(topic: Json) -> str:
    return ", ".join([topic["state"], *(flag for flag in ("automated", "hidden") if topic[flag])])


def _format_minute(timestamp: str | None) -> str:
    return (timestamp or "")[: len("2026-01-01T00:00")].replace("T", " ")


def _format_other_words(topic: Json) -> str:
    label_words = set(topic["label"].casefold().split())
    words = (word["word"] for word in topic["words"])
    return _remove_controls(" ".join(word for word in words if word.casefold() not in label_words))


def _format_event(event: Json, topic_id: int) -> str:
    def name_topic(event_topic_id: int, label: str | None) -> str:
        return (
            f"{event_topic_id} ({label})"
            if label and event_topic_id != topic_id
            else str(event_topic_id)
        )

    parts = [event["time"], name_topic(event["topic"], event["label"])]
    parts.append(EVENT_PHRASES.get(event["kind"], event["kind"]))
    if event["other"] is not None:
        parts.append(name_topic(event["other"], event["other_label"]))
    return " ".join(filter(None, parts))


def _format_sparkline(values: Sequence[float], max_length: int) -> str:
    size = math.ceil(len(values) / max_length) or 1
    parts = [values[max(end - size, 0) : end] for end in range(len(values), 0, -size)][::-1]
    means = [sum(part) / len(part) for part in parts]
    maximum = max(means, default=0) or 1
    return "".join(BARS[math.ceil(mean / maximum * (len(BARS) - 1))] for mean in means)


def _remove_controls(text: str) -> str:
    return CONTROL_CHARACTERS.sub(" ", text)


def _truncate_line(line: str, max_width: int) -> str:
    while cell_len(line) > max_width:
        line = line.rpartition(" ")[0]
    return line


def _format_summary(overview: Json, with_faded: bool) -> str:
    if period := overview["period"]:
        return f"{overview['matches']:,} topics with posts from {period['from']} to {period['to']}"
    documents = overview["documents"]
    summary = f"{overview['topic_count']:,} current topics"
    if overview["inactive_count"]:
        summary += f" and {overview['inactive_count']:,} faded"
    summary += f" from {documents['consumed']:,} posts"
    if skipped := documents["skipped"]:
        reasons = ", ".join(f"{count:,} {reason}" for reason, count in skipped.items())
        summary += f" (skipped: {reasons})"
    if overview["time"] and not with_faded:
        summary += f", at {overview['time']}"
    return summary
