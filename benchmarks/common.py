"""Shared benchmark utilities: data sets, process measurement and Markdown tables."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
from xopen import xopen

CLI_PATH = str(Path(sys.executable).with_name("nplsa"))


class ProcessUsage(NamedTuple):
    cpu_seconds: float
    wall_seconds: float
    output: bytes
    log: str


def get_data_directory() -> Path:
    if not (directory := os.environ.get("BENCHMARK_DATA")):
        sys.exit("skipped: set BENCHMARK_DATA to the directory of the public data sets")
    return Path(directory)


def get_dataset_path(name: str) -> Path:
    return get_data_directory() / f"{name}.jsonl.gz"


def read_posts(path: Path) -> list[Any]:
    with xopen(path, "rb") as lines:
        return [json.loads(line) for line in lines]


def write_posts(path: Path, posts: Iterable[Any]) -> Path:
    path.write_bytes(msgspec.json.Encoder().encode_lines(posts))
    return path


def measure_command(*command: object, **options: Any) -> ProcessUsage:
    """Run ``command`` to completion, and return its resource usage, stdout and stderr."""
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as log:
        start_time = time.perf_counter()
        process = subprocess.Popen(list(map(str, command)), stdout=output, stderr=log, **options)
        _, status, usage = os.wait4(process.pid, 0)
        wall_seconds = time.perf_counter() - start_time
        output.seek(0)
        log.seek(0)
        if status:
            sys.exit(f"{command} failed:\n{log.read().decode()}")
        return ProcessUsage(
            cpu_seconds=usage.ru_utime + usage.ru_stime,
            wall_seconds=wall_seconds,
            output=output.read(),
            log=log.read().decode(),
        )


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a Markdown table, flushing after each row."""
    print("| " + " | ".join(headings) + " |\n|" + "---|" * len(headings), flush=True)
    for row in rows:
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
    print()


def measure_median(measure: Callable[[], Any], repeats: int = 3) -> Any:
    """Return the median result of ``repeats`` calls of ``measure``."""
    return sorted(measure() for _ in range(repeats))[repeats // 2]


def measure_cpu_seconds(function: Callable[[], object], repeats: int = 3) -> float:
    """Return the median CPU time of this process over ``repeats`` calls of ``function``."""

    def measure_once() -> float:
        start_time = time.process_time()
        function()
        return time.process_time() - start_time

    return float(measure_median(measure_once, repeats))
