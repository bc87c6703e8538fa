"""``nplsa compile``: fill Numba's cache by running the commands on simulated posts."""

import json
import logging
import os
import subprocess
import sys
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

from consumers.demo.source import generate_posts
from nplsa.errors import NplsaError

log = logging.getLogger(__name__)

POST_COUNT = 30_000
EXTRA_RECORDS = (
    {"text": "RT @desk: Überfüllte Züge &amp; cafés 🚆 https://example.org #Verspätung"},
    {"text": "東京で電車が止まった รถไฟหยุดวิ่ง 열차가 멈췄다"},
    {"delete": {"status": {"id_str": "1"}}},
)
STATE = ("--state", "sqlite:///state.sqlite")
COMMANDS = (
    ("run", "posts.jsonl", *STATE, "--assignments", "assignments.jsonl", "--report", "report.html"),
    ("run", "posts.jsonl", *STATE, "--mute-word", "example"),
    ("run", "-", "--events", "events.jsonl"),
    ("topics", *STATE, "--groups", "2"),
    ("fit", "posts.jsonl"),
)


def compile_kernels() -> None:
    """Numba compiles a kernel for the argument types of a call, so real commands are run."""
    environment = {key: value for key, value in os.environ.items() if not key.startswith("NPLSA_")}
    records = [*islice(generate_posts(), POST_COUNT), *EXTRA_RECORDS]
    lines = "".join(f"{json.dumps(record)}\n" for record in records).encode()
    log.info("compiling the model for this machine")
    with TemporaryDirectory() as directory:
        Path(directory, "posts.jsonl").write_bytes(lines)
        for arguments in COMMANDS:
            completed = subprocess.run(
                [sys.executable, "-m", "service", *arguments],
                input=lines,
                capture_output=True,
                cwd=directory,
                env=environment,
            )
            if completed.returncode:
                output = completed.stderr.decode(errors="replace")
                raise NplsaError(f"`nplsa {arguments[0]}` failed on simulated posts:\n{output}")
    log.info("the compiled kernels are cached")
