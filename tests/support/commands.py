"""Runs the real command in a subprocess."""

import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import httpx

from tests.support.servers import wait_until

COMMAND = [str(Path(sys.executable).with_name("nplsa"))]


def run_cli(*arguments, status=0, **options):
    completed = subprocess.run(
        [*COMMAND, *map(str, arguments)], capture_output=True, text=True, timeout=300, **options
    )
    assert completed.returncode == status, completed.stderr
    assert "Traceback" not in completed.stderr, completed.stderr
    return completed


def run_cli_json(*arguments, **options):
    return json.loads(run_cli(*arguments, "--json", **options).stdout)


def read_json_lines(path):
    return [json.loads(line) for line in Path(path).read_bytes().splitlines()]


class Service:
    """A command that serves HTTP on a free loopback port."""

    def __init__(self, *arguments, **options):
        self._log = tempfile.NamedTemporaryFile("a")  # noqa: SIM115
        self.process = subprocess.Popen(
            [*COMMAND, *map(str, arguments), "--listen", "127.0.0.1:0"],
            stdout=subprocess.DEVNULL,
            stderr=self._log,
            **options,
        )
        self.url = wait_until(self._find_url)
        self.http = httpx.Client(base_url=self.url, timeout=60, trust_env=False)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()
        self.http.close()
        log = self.log
        self._log.close()
        assert "Traceback" not in log, log

    @property
    def log(self):
        return Path(self._log.name).read_text()

    def get_topics(self):
        return self.http.get("/topics").json()

    def get_consumed_count(self):
        assert self.process.poll() is None, self.log
        return self.get_topics()["documents"]["consumed"]

    def wait_for_consumed(self, count):
        wait_until(lambda: self.get_consumed_count() >= count, 120)
        return self.get_topics()

    def is_ready(self):
        return self.http.get("/readyz").status_code == 200

    def get_metric(self, name):
        return float(
            re.search(rf"^{re.escape(name)} (.+)$", self.http.get("/metrics").text, re.M)[1]
        )

    def kill(self):
        self.process.kill()
        self.process.wait()

    def stop(self, status=0):
        self.process.terminate()
        assert self.process.wait(60) == status, self.log

    def _find_url(self):
        assert self.process.poll() is None, self.log
        match = re.search(r"serving on (http://[\d.:]+)", self.log)
        return match and match[1]
