"""Cost and quality over days of traffic: python -m benchmarks.endurance [--posts N]

The feed is ``firehose`` with stories of ``events2012`` planted in it, repeated in cycles. A cycle
is 10,000 seconds after the last, and has new ids, new authors, and a new spelling of each ASCII
word that is rare in ``firehose``. So a story's names are new, and its everyday words are not. The
stories have the same positions in each cycle, which makes the periods comparable.
"""

import argparse
import random
import re
import subprocess
import tempfile
import time
from collections import Counter
from contextlib import closing
from datetime import datetime
from itertools import islice, product
from pathlib import Path

import msgspec
import numpy as np
import psutil

from benchmarks.common import get_dataset_path, print_table, read_posts
from benchmarks.stories import STORY_SIZE, plant_stories, score_stories, select_stories
from nplsa.hyperparameters import DEFAULT_PARAMS
from state.checkpoint import Checkpoint
from state.factory import open_store
from tests.support.commands import Service
from tests.support.servers import wait_until

PERIOD_COUNT = 5
CYCLE_SECONDS = 10_000
FIRST_CYCLE_NUMBER = 145_200
"""A time is the cycle's number followed by four digits, in seconds since 1970."""
BLOCK_SIZE = 2000
WORD = re.compile(r"[A-Za-z][a-z]{3,}")
MAX_RARE_COUNT = 30
SPELLING_MARKER = "\U000f0001"
CYCLE_MARKER = "\U000f0002"
INFIXES = ["".join(letters) for letters in product("qxzkv", "aeiou", "bcdfghjlmnpr", "qxzkv")]


class Assignment(msgspec.Struct, gc=False):
    topic: int | None = None
    published: bool = False


class Feed:
    """One cycle as JSON Lines with markers, so that generating a cycle only replaces bytes."""

    def __init__(self):
        chatter = read_posts(get_dataset_path("firehose"))
        labelled_posts = read_posts(get_dataset_path("events2012"))
        # A whole number of compactions, so that every sample is taken at the same phase.
        self.cycle_size = len(chatter) - len(chatter) % DEFAULT_PARAMS.compaction_posts
        planted_count = STORY_SIZE * len(select_stories(labelled_posts, random.Random(0)))
        posts = plant_stories(chatter[: self.cycle_size - planted_count], labelled_posts)
        self.stories = [post.get("story") for post in posts]
        all_texts = " ".join(post["text"] for post in chatter)
        self._word_counts = Counter(map(str.lower, WORD.findall(all_texts)))
        self._start_time = min(datetime.fromisoformat(post["created_at"]) for post in posts)
        encoder = msgspec.json.Encoder()
        self._blocks = [
            encoder.encode_lines(map(self._mark_post, posts[start : start + BLOCK_SIZE]))
            for start in range(0, len(posts), BLOCK_SIZE)
        ]

    def generate_blocks(self, cycle):
        infix = INFIXES[cycle % len(INFIXES)].encode()
        number = str(FIRST_CYCLE_NUMBER + cycle).encode()
        for block in self._blocks:
            yield block.replace(SPELLING_MARKER.encode(), infix).replace(
                CYCLE_MARKER.encode(), number
            )

    def _mark_post(self, post):
        seconds = (datetime.fromisoformat(post["created_at"]) - self._start_time).total_seconds()
        assert seconds < CYCLE_SECONDS, f"{post['created_at']} is beyond the cycle"
        return {
            "id": f"{CYCLE_MARKER}-{post['id']}",
            "text": WORD.sub(self._mark_word, post["text"]),
            "created_at": f"{CYCLE_MARKER}{int(seconds):04}",
            "author": f"{CYCLE_MARKER}-{post['author']}",
        }

    def _mark_word(self, match):
        word = match[0]
        is_rare = self._word_counts[word.lower()] <= MAX_RARE_COUNT
        return word[:2] + SPELLING_MARKER + word[2:] if is_rare else word


def wait_for_checkpoint(store, post_count):
    """Return the encoded checkpoint that has consumed ``post_count`` posts."""
    while True:
        checksum = store.get_checksum()
        data = store.load()
        if Checkpoint.decode(data).progress.consumed == post_count:
            return data
        wait_until(lambda checksum=checksum: store.get_checksum() != checksum)


def score_cycle(feed, assignment_lines):
    """Return the share of stories found in the next cycle of ``assignment_lines``."""
    lines = b"".join(islice(assignment_lines, feed.cycle_size))
    rows = msgspec.json.Decoder(Assignment).decode_lines(lines)
    assert len(rows) == feed.cycle_size, f"expected {feed.cycle_size} rows; got {len(rows)}"
    topic_ids = np.array([row.topic or 0 for row in rows])
    return score_stories(feed.stories, topic_ids, np.array([row.published for row in rows])).found


def measure_periods(feed, post_count, directory):
    """Yield a row for each period. The first is the warm-up, and has a tenth of the posts."""
    cycles = np.arange(max(-(-post_count // feed.cycle_size), 2))
    warm_up_count = max(len(cycles) // 10, 1)
    periods = [cycles[:warm_up_count], *np.array_split(cycles[warm_up_count:], PERIOD_COUNT - 1)]
    store_url = f"sqlite:///{directory}/state.sqlite"
    output_path = directory / "assignments.jsonl"
    command = ("run", "-", "--state", store_url, "--assignments", output_path)
    with (
        Service(*command, stdin=subprocess.PIPE) as service,
        closing(open_store(store_url)) as store,
    ):
        wait_until(service.is_ready, timeout=300)
        process = psutil.Process(service.process.pid)
        output_offset = 0
        for period in filter(len, periods):
            start_cpu_seconds = sum(process.cpu_times()[:2])
            for cycle in period.tolist():
                service.process.stdin.writelines(feed.generate_blocks(cycle))
            service.process.stdin.flush()
            consumed_count = (int(period[-1]) + 1) * feed.cycle_size
            checkpoint = wait_for_checkpoint(store, consumed_count)
            cpu_seconds = sum(process.cpu_times()[:2]) - start_cpu_seconds
            memory_bytes = process.memory_info().rss
            overview = service.http.get("/topics?limit=1").json()
            with output_path.open("rb") as lines:
                lines.seek(output_offset)
                found = np.mean([score_cycle(feed, lines) for _ in period])
                output_offset = lines.tell()
            yield (
                f"{consumed_count / 1e6:.1f}",
                overview["time"],
                f"{cpu_seconds * 1e6 / (len(period) * feed.cycle_size):.1f}",
                f"{memory_bytes / 1e6:.0f}",
                f"{len(checkpoint) / 1e6:.1f}",
                f"{overview['topic_count']:,} / {overview['inactive_count']:,}",
                f"{found:.2f}",
            )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--posts", type=int, default=20_000_000, help="rounded up to whole cycles")
    post_count = parser.parse_args().posts
    start_time = time.monotonic()
    headings = (
        "Million posts",
        "Feed time",
        "CPU per post, µs",
        "Memory, MB",
        "Checkpoint, MB",
        "Topics, active / inactive",
        "Stories found",
    )
    with tempfile.TemporaryDirectory() as directory:
        print_table(headings, measure_periods(Feed(), post_count, Path(directory)))
    print(f"The first row is the warm-up. The run took {time.monotonic() - start_time:.0f} s.")


if __name__ == "__main__":
    main()
