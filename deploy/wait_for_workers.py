"""Block until the local Ray cluster has a number of CPUs: python wait_for_workers.py CPU_COUNT"""

import sys
import time

import ray

POLL_SECONDS = 1


def wait_for_cpus(cpu_count):
    while not ray.is_initialized():
        try:
            ray.init("auto")
        except ConnectionError:  # The head's container starts concurrently.
            time.sleep(POLL_SECONDS)
    while ray.cluster_resources().get("CPU", 0) < cpu_count:
        time.sleep(POLL_SECONDS)


if __name__ == "__main__":
    wait_for_cpus(int(sys.argv[1]))
