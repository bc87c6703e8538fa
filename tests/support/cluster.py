"""A real Ray cluster of two nodes on this machine."""

import json
import os
import subprocess
import sys
from contextlib import ExitStack, suppress

import psutil

from service.distributed.ray_cluster import isolate_local_cluster

FAST_HEALTH_CHECKS = {
    "RAY_health_check_initial_delay_ms": "0",
    "RAY_health_check_period_ms": "500",
    "RAY_health_check_failure_threshold": "6",
}


TWO_NODE_SCRIPT = """
import json, sys
from ray.cluster_utils import Cluster
cluster, size = Cluster(), {"num_cpus": 1, "object_store_memory": 200 << 20}
nodes = [cluster.add_node(include_dashboard=False, **size), cluster.add_node(**size)]
raylets = [node.all_processes["raylet"][0].process.pid for node in nodes]
print(json.dumps([cluster.address, raylets]), flush=True)
sys.stdin.read()
"""


class RayCluster:
    """``nodes[0]`` is the head. A driver needs ``environment``."""

    def __enter__(self):
        self._stack = ExitStack()
        self.environment = {
            **os.environ,
            **self._stack.enter_context(isolate_local_cluster()),
            **FAST_HEALTH_CHECKS,
        }
        self._process = subprocess.Popen(
            [sys.executable, "-c", TWO_NODE_SCRIPT],
            env=self.environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        self.address, raylets = json.loads(self._process.stdout.readline())
        self.nodes = list(map(psutil.Process, raylets))
        return self

    def __exit__(self, *_):
        kill_process_tree(psutil.Process(self._process.pid))
        self._process.communicate()
        self._stack.close()

    def get_workers(self, *nodes):
        """Return the processes of nplsa's workers on ``nodes``, or on all nodes."""
        workers = []
        for node in nodes or self.nodes:
            with suppress(psutil.Error):
                workers += filter(is_worker, node.children(recursive=True))
        return workers


def is_worker(process):
    with suppress(psutil.Error):
        return "".join(process.cmdline()[:1]).startswith("ray::Worker")
    return False


def kill_process_tree(process):
    """Kill ``process`` and its descendants, as when a machine is lost."""
    for member in [*process.children(recursive=True), process]:
        with suppress(psutil.Error):
            member.kill()
