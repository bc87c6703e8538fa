"""The real command, on real Ray clusters."""

import ipaddress
import os
import socket
from pathlib import Path

import psutil
import pytest

from tests.support.cluster import RayCluster, is_worker, kill_process_tree
from tests.support.commands import Service, read_json_lines, run_cli, run_cli_json
from tests.support.embeddings import save_embedding_model
from tests.support.feeds import make_demo_posts, write_posts
from tests.support.servers import wait_until
from tests.support.topics import create_topic, produce

ASSIGNMENTS = ("--assignments", "out.jsonl")
PARTITION_COUNT = 4


@pytest.fixture(scope="module")
def cluster():
    with RayCluster() as cluster:
        yield cluster


def get_ray_options(cluster, worker_count=2):
    return "--ray", cluster.address, "--workers", worker_count


def read_assigned_ids():
    return [int(row["id"]) for row in read_json_lines("out.jsonl")]


def is_running(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.mark.parametrize("command", ["run", "fit"])
def test_all_outputs_equal_those_of_one_process(cluster, command, tmp_path):
    posts = make_demo_posts(9000)
    deletions = [{"delete": {"status": {"id_str": post["id"]}}} for post in posts[:1000]]
    path = write_posts(Path("posts.jsonl"), posts + deletions)
    path.write_bytes(path.read_bytes() + b"{broken\n")
    Path("posts.csv").write_text("id;text\nlast;Coastal storm warning tonight\n")
    synonyms = [["storm", "gale", "waves"], ["election", "mayor", "ballots"]]
    model_path = save_embedding_model(tmp_path / "model", synonyms)
    arguments = [command, path, "posts.csv", "--embedding-model", model_path, "--json"]
    arguments += ["--stop-word", "panda", "--overwrite"]
    output_names = ("assignments", "export", "dead-letters")
    arguments += [f"--{name}={name}.jsonl" for name in output_names]

    def read_outputs():
        return [read_json_lines(f"{name}.jsonl") for name in output_names]

    expected_summary = run_cli(*arguments).stdout
    expected_outputs = read_outputs()
    completed = run_cli(*arguments, *get_ray_options(cluster), env=cluster.environment)
    assert "2 workers tokenized 10,002 posts" in completed.stderr
    assert "eclipse" in completed.stdout
    assert completed.stdout == expected_summary
    assert read_outputs() == expected_outputs
    assert all(expected_outputs)


def test_killed_worker_and_node_lose_nothing_and_partitions_merge_by_time(
    cluster, kafka, redis, topic
):
    posts = make_demo_posts(24_000)
    records = [(int(post["id"]) % PARTITION_COUNT, post) for post in posts]
    source = create_topic(kafka, topic, PARTITION_COUNT)
    produce(kafka, topic, records[:8000])
    command = ("run", source, "--state", redis.url, *ASSIGNMENTS, *get_ray_options(cluster))
    with Service(*command, env=cluster.environment) as service:
        topic_id = service.wait_for_consumed(8000)["topics"][0]["id"]
        service.http.patch(f"/topics/{topic_id}", json={"label": "Renamed"}).raise_for_status()
        cluster.get_workers(cluster.nodes[0])[0].kill()
        produce(kafka, topic, records[8000:16_000])
        service.wait_for_consumed(16_000)
        assert cluster.get_workers(cluster.nodes[1])
        kill_process_tree(cluster.nodes[1])
        produce(kafka, topic, records[16_000:])
        service.wait_for_consumed(len(posts))
        wait_until(service.is_ready)
        assert service.http.get(f"/topics/{topic_id}").json()["label"] == "Renamed"
        service.stop()
    ids = read_assigned_ids()
    assert sorted(ids) == list(range(1, len(posts) + 1))
    assert all(abs(post_id - index) < 200 for index, post_id in enumerate(ids[:8000]))
    assert kafka.get_committed_count(topic, PARTITION_COUNT) == len(posts)


def test_local_cluster_uses_only_loopback_and_ends_with_its_driver(kafka, topic):
    source = create_topic(kafka, topic)
    produce(kafka, topic, [(0, post) for post in make_demo_posts(4000)])
    with Service("run", source, "--ray", "local", "--workers", 2) as service:
        service.wait_for_consumed(4000)
        driver = psutil.Process(service.process.pid)
        children = driver.children(recursive=True)
        daemons = {child.name(): child for child in children}
        ray_processes = [daemons["raylet"], daemons["gcs_server"], *filter(is_worker, children)]
        assert len(ray_processes) == 4
        sockets = [item for process in (driver, *children) for item in process.net_connections()]
        hosts = {address.ip for item in sockets for address in (item.laddr, item.raddr) if address}
        assert len(sockets) > 10
        assert all(ipaddress.ip_address(host.removeprefix("::ffff:")).is_loopback for host in hosts)
        head_environment = daemons["gcs_server"].environ()
        assert head_environment["RAY_USAGE_STATS_ENABLED"] == "0"
        assert head_environment["http_proxy"].startswith("http://127.0.0.1:")
    wait_until(lambda: not any(map(is_running, ray_processes)))


def test_missing_extra_is_explained(posts_file):
    Path("ray.py").write_text("raise ImportError")
    environment = {**os.environ, "PYTHONPATH": "."}
    completed = run_cli("run", posts_file, "--ray", "local", status=1, env=environment)
    assert "--extra ray" in completed.stderr
    assert run_cli_json("run", posts_file, env=environment)["topic_count"]


def test_unreachable_cluster_is_a_clear_error(posts_file):
    with socket.socket() as bound_socket:
        bound_socket.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{bound_socket.getsockname()[1]}"
        assert address in run_cli("run", posts_file, "--ray", address, status=1).stderr


def test_workers_option_requires_ray(posts_file):
    assert "--ray" in run_cli("run", posts_file, "--workers", 2, status=2).stderr
