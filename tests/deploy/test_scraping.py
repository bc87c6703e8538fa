"""A real Prometheus, with the deployed configuration, scrapes several feeds with their token."""

import math
import os
import re
import secrets
import shutil
import socket
import subprocess
from contextlib import contextmanager

import httpx
import pytest
import yaml

from tests.support.commands import Service, run_cli
from tests.support.feeds import make_demo_posts, write_posts
from tests.support.servers import find_free_port, wait_until

TOKEN = secrets.token_hex()
RESUMED_POST_COUNT = 300


@contextmanager
def start_service(source, *options, stdin=None):
    environment = {name: value for name, value in os.environ.items() if "NPLSA_" not in name}
    environment["NPLSA_TOKEN"] = TOKEN
    with Service("run", source, *options, env=environment, stdin=stdin) as service:
        service.http.headers["Authorization"] = f"Bearer {TOKEN}"
        yield service


@pytest.fixture(scope="module")
def directory(tmp_path_factory):
    return tmp_path_factory.mktemp("scraping")


@pytest.fixture(scope="module")
def live_service(directory):
    options = "--state", f"sqlite:///{directory}/live.sqlite", "--checkpoint-seconds", 1
    with start_service("demo:?rate=500", *options) as service:
        wait_until(lambda: service.get_metric("nplsa_topics"), 120)
        yield service


@pytest.fixture(scope="module")
def resumed_service(directory):
    """A service that resumed from a checkpoint and waits for more posts."""
    path = write_posts(directory / "posts.jsonl", make_demo_posts(RESUMED_POST_COUNT))
    options = "--state", f"sqlite:///{directory}/resumed.sqlite"
    run_cli("run", "-", *options, input=path.read_text())
    with start_service("-", *options, stdin=subprocess.PIPE) as service, service.process.stdin:
        service.wait_for_consumed(RESUMED_POST_COUNT)
        yield service


@pytest.fixture(scope="module")
def closed_address():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{reserved.getsockname()[1]}"


@pytest.fixture(scope="module")
def metrics(live_service):
    return live_service.http.get("/metrics").raise_for_status().text


@pytest.fixture(scope="module")
def configuration(project_root, directory, live_service, resumed_service, closed_address):
    """Only the targets, the token's path and the intervals differ from the deployed file."""
    path = shutil.copytree(project_root / "deploy/prometheus", directory / "etc") / "prometheus.yml"
    settings = yaml.safe_load(path.read_text())
    [job] = settings["scrape_configs"]
    (directory / "token").write_text(f"{TOKEN}\n")
    job["authorization"]["credentials_file"] = str(directory / "token")
    addresses = {"live": live_service.url, "resumed": resumed_service.url, "down": closed_address}
    job["static_configs"] = [
        {"targets": [address.removeprefix("http://")], "labels": {"feed": feed}}
        for feed, address in addresses.items()
    ]
    settings["global"] = {"scrape_interval": "1s", "evaluation_interval": "1s"}
    path.write_text(yaml.safe_dump(settings))
    return path


@pytest.fixture(scope="module")
def prometheus(find_program, directory, configuration):
    address = f"127.0.0.1:{find_free_port()}"
    command = [
        find_program("prometheus"),
        f"--config.file={configuration}",
        f"--storage.tsdb.path={directory / 'data'}",
        f"--web.listen-address={address}",
        "--log.level=warn",
    ]
    client = httpx.Client(base_url=f"http://{address}", timeout=60, trust_env=False)
    with client, subprocess.Popen(command) as process:
        try:
            wait_until(lambda: client.get("/-/ready").is_success, ignoring=httpx.TransportError)
            yield client
        finally:
            process.kill()


def run_query(prometheus, expression):
    response = prometheus.get("/api/v1/query", params={"query": expression})
    assert response.is_success, response.text
    return response.json()["data"]["result"]


def query_target(prometheus, target, feed):
    """Return the values of a panel's query for ``feed``, once they are all finite."""
    expression = target["expr"].replace("$__rate_interval", "5s")
    expression = expression.replace("$job", "nplsa").replace("$feed", feed)

    def get_values():
        results = run_query(prometheus, expression)
        for series in results:
            assert set(re.findall(r"{{(\w+)}}", target["legendFormat"])) <= set(series["metric"])
        values = [float(series["value"][1]) for series in results]
        return all(map(math.isfinite, values)) and values

    return wait_until(get_values, description=expression)


def test_metrics_pass_promtool(run_program, metrics):
    run_program("promtool", "check", "metrics", input=metrics)


def test_manual_lists_exactly_the_served_metrics(project_root, metrics):
    manual = (project_root / "docs/monitoring.md").read_text()
    listed = re.findall(r"^\| `(nplsa_\w+)` \| (\w+)", manual, re.M)
    assert set(listed) == set(re.findall(r"^# TYPE (nplsa_\w+) (\w+)", metrics, re.M))


def test_rules_and_panels_use_only_served_metrics(project_root, metrics):
    served = set(re.findall(r"^nplsa_\w+", metrics, re.M))
    for name in ("prometheus/alerts.yml", "grafana/dashboards/nplsa.json"):
        assert set(re.findall(r"nplsa_\w+", (project_root / "deploy" / name).read_text())) <= served


def test_counters_restart_at_zero_and_lifetime_gauges_resume(live_service, resumed_service):
    counter = 'nplsa_documents_total{outcome="learned"}'
    learned_count = resumed_service.get_topics()["documents"]["learned"]
    assert live_service.get_metric(counter) > 0
    assert resumed_service.get_metric(counter) == 0
    lifetime_count = resumed_service.get_metric('nplsa_lifetime_documents{outcome="learned"}')
    assert lifetime_count == learned_count > 0


def test_configuration_passes_promtool(run_program, configuration):
    assert "alerts.yml" in run_program("promtool", "check", "config", configuration)


def test_every_panel_has_data(prometheus, panels):
    wait_until(lambda: len(run_query(prometheus, "up")) == 3, description="a scrape of each feed")
    values = {
        title: [query_target(prometheus, target, "live") for target in panel["targets"]]
        for title, panel in panels.items()
    }
    assert values["Status"] == values["Alerts"] == [[0]]
    assert values["Instances"] == [[1]]
    assert values["Posts a second"][0][0] > 0


def test_panels_show_only_the_selected_feed(prometheus, panels):
    def get_value(title, feed):
        [value] = query_target(prometheus, panels[title]["targets"][0], feed)
        return value

    assert get_value("Lifetime posts", "resumed") == RESUMED_POST_COUNT
    assert get_value("Posts a second", "resumed") == 0
    assert get_value("Instances", "down") == 0
    assert get_value("Status", "down") > 0


def test_only_the_unreachable_feed_has_pending_alerts(prometheus):
    def get_alerts():
        results = run_query(prometheus, "ALERTS")
        return {(series["metric"]["alertname"], series["metric"].get("feed")) for series in results}

    expected = {("NplsaDown", "down"), ("NplsaNoLeader", "down")}
    wait_until(lambda: get_alerts() == expected, description=f"the alerts {expected}")
