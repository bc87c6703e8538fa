"""Speed in steady state, beside Vowpal Wabbit: python -m benchmarks.speed [PART...]

Without a PART, all run. Each prints one or more rows of a table, with the target where one is set.
"""

import argparse
import compileall
import os
import subprocess
import tempfile
import time
from collections import Counter
from contextlib import closing, suppress
from functools import partial
from pathlib import Path

import psutil

from benchmarks import speed_inputs, speed_service
from benchmarks.common import CLI_PATH, measure_cpu_seconds, measure_median, print_table
from benchmarks.speed_harness import (
    Harness,
    generate_topic_introductions,
    measure_cli,
    select_median_pair,
)
from nplsa import NPLSA
from nplsa.hyperparameters import DEFAULT_PARAMS
from state.factory import open_store
from tests.support.commands import Service
from tests.support.feeds import SyntheticCorpus
from tests.support.servers import wait_until

LIBRARY_BATCH_SIZE = 10_000


def measure_run(name, target, harness):
    def measure(post_count):
        return measure_cli("run", harness.get_path(name, post_count))

    yield f"`run` on `{name}`", harness.compare_with_peer(name, measure), target


def measure_partial_fit(harness):
    texts = [post["text"] for post in harness.get_posts("mixed")]

    def measure(post_count):
        return measure_learning(NPLSA(), texts[:post_count])

    yield "`partial_fit` on `mixed`", harness.compare_with_peer("mixed", measure), "2.5×"


def measure_learning(model, texts):
    """Return the CPU seconds that ``model.partial_fit`` takes for ``texts``."""

    def learn_texts():
        for start in range(0, len(texts), LIBRARY_BATCH_SIZE):
            model.partial_fit(texts[start : start + LIBRARY_BATCH_SIZE])

    return measure_cpu_seconds(learn_texts, repeats=1)


def measure_topic_count(harness):
    """Posts are spread evenly over all topics. Each timing includes exactly one compaction."""
    corpus = SyntheticCorpus()
    post_count = harness.scale(DEFAULT_PARAMS.compaction_posts)

    def measure_post(model, topic_count):
        texts, _ = corpus.make_mixed_posts(topic_count, post_count)
        return measure_learning(model, texts) * 1e6 / post_count

    models = {harness.scale(20_000): NPLSA(), harness.scale(500): NPLSA()}
    for topic_count, model in models.items():
        for texts in generate_topic_introductions(corpus, topic_count):
            model.partial_fit(texts)
        measure_post(model, topic_count)
    pairs = [
        [measure_post(model, topic_count) for topic_count, model in models.items()]
        for _ in range(harness.repeat_count)
    ]
    many, few = select_median_pair(pairs)
    large_count, small_count = (model.n_topics_ for model in models.values())
    yield (
        f"Time per post at {large_count:,} live topics against {small_count:,}",
        f"{many / few:.2f}× ({many:.1f} µs against {few:.1f} µs)",
        "under 1.5×",
    )


def measure_memory(harness):
    """Memory is the sum of each process's peak resident size, so shared pages count twice."""
    store_url = f"sqlite:///{harness.directory / harness.make_name()}"
    command = (CLI_PATH, "run", harness.get_path("firehose"), "--state", store_url)
    process = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    peaks = Counter()
    while process.poll() is None:
        with suppress(psutil.NoSuchProcess):
            members = (process, *process.children())
            peaks |= Counter({member.pid: member.memory_info().rss for member in members})
        time.sleep(0.005)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    with closing(open_store(store_url)) as store:
        checkpoint_size = len(store.load())
    parts = " + ".join(f"{peak / 1e6:.0f}" for peak in peaks.values())
    yield "Peak memory on `firehose`", f"{peaks.total() / 1e6:.0f} MB ({parts})", "600 MB"
    yield "Its checkpoint", f"{checkpoint_size / 1e6:.1f} MB", "30 MB"


def measure_seconds_until_ready(**options):
    start_time = time.perf_counter()
    with Service("demo", **options) as service:
        wait_until(service.is_ready, timeout=300)
        wait_until(service.get_consumed_count, timeout=300)
        return time.perf_counter() - start_time


def measure_ready(harness):
    seconds = measure_median(measure_seconds_until_ready, harness.repeat_count)
    yield "Ready and learning, with a warm cache", f"{seconds:.2f} s", "2 s"


def measure_first_start(harness):
    cache_directory = harness.directory / harness.make_name()
    seconds = measure_seconds_until_ready(env=os.environ | {"NUMBA_CACHE_DIR": cache_directory})
    assert any(cache_directory.rglob("*.nbi")), f"no kernel was compiled into {cache_directory}"
    yield "Ready and learning, at the first start", f"{seconds:.0f} s", "30 s"


PARTS = {
    "firehose": partial(measure_run, "firehose", "2×"),
    "mixed": partial(measure_run, "mixed", "2.5×"),
    "partial-fit": measure_partial_fit,
    "kafka": speed_service.measure_kafka,
    "topic-count": measure_topic_count,
    "low-rate": speed_service.measure_low_rate,
    "latency": speed_service.measure_latency,
    "memory": measure_memory,
    "ready": measure_ready,
    "first-start": measure_first_start,
    "formats": speed_inputs.measure_formats,
    "languages": speed_inputs.measure_languages,
    "export": speed_inputs.measure_export,
    "embeddings": speed_inputs.measure_embeddings,
    "fit": speed_inputs.measure_fit,
    "report": speed_inputs.measure_report,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    parser.add_argument("--repeats", type=int, default=3, help="pairs of runs for each ratio")
    parser.add_argument("--scale", type=float, default=1, help="below 1, a quick check")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(PARTS):
        parser.error(f"unknown parts: {', '.join(sorted(unknown))}")
    for package in ("nplsa", "consumers", "state", "service"):
        compileall.compile_dir(package, quiet=1)  # As installation does.
    measure_cli("compile")
    with tempfile.TemporaryDirectory() as directory:
        harness = Harness(Path(directory), arguments.scale, arguments.repeats)
        rows = (row for part in arguments.parts or PARTS for row in PARTS[part](harness))
        print_table(("Path", "Measured", "Target"), rows)


if __name__ == "__main__":
    main()
