"""The interface to Ray: schedule and restart actors, and carry tasks and results."""

import logging
import os
import secrets
import socket
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stdout
from typing import Any
from urllib.parse import urlsplit

from nplsa.errors import NplsaError, TransientError

LOCAL_ADDRESS = "local"
CONNECT_TIMEOUT = 10
ACTOR_OPTIONS = {
    "num_cpus": 0.01,  # So that the actors of a lost node fit on the remaining nodes.
    "scheduling_strategy": "SPREAD",
    "max_restarts": -1,
    "max_task_retries": 5,
}


class ActorPool:
    def __init__(self, ray: Any, size: int) -> None:
        self._ray = ray
        self.size = size

    def start_actor(self, actor_type: type, *arguments: object) -> Any:
        return self._ray.remote(**ACTOR_OPTIONS)(actor_type).remote(*arguments)

    def kill_actor(self, worker: Any) -> None:
        self._ray.kill(worker)

    def submit_task(self, worker: Any, *arguments: object) -> Any:
        """Call ``worker.run_task``, and return the object reference of its result."""
        return worker.run_task.remote(*arguments)

    def wait_for_result(self, object_ref: Any, timeout: float) -> bool:
        """Return whether the task has completed within ``timeout`` seconds."""
        ready, _ = self._ray.wait([object_ref], timeout=timeout)
        return bool(ready)

    def get_result(self, object_ref: Any) -> bytes:
        try:
            result: bytes = self._ray.get(object_ref)
        except self._ray.exceptions.RayError as error:
            if isinstance(cause := getattr(error, "cause", None), NplsaError):
                raise cause from None
            raise TransientError(
                f"a worker failed, and Ray could not replace it: {error}"
            ) from error
        return result


@contextmanager
def connect_to_cluster(address: str, worker_count: int | None) -> Iterator[ActorPool]:
    """Connect to a running cluster, or start a local one. Ray replaces the SIGTERM handler."""
    with ExitStack() as stack:
        stack.enter_context(redirect_stdout(sys.stderr))  # Ray prints lost workers to stdout.
        # Under `uv run`, Ray would copy the working directory, with its data, to every node.
        os.environ.setdefault("RAY_ENABLE_UV_RUN_RUNTIME_ENV", "0")
        local_options: dict[str, Any] = {}
        if address == LOCAL_ADDRESS:
            os.environ.update(stack.enter_context(isolate_local_cluster()))
            local_options = {
                "include_dashboard": False,
                "num_cpus": 1,
                "object_store_memory": 500 << 20,
            }
        try:
            import ray  # Deferred, because it reads the environment on import.
        except ImportError:
            raise NplsaError("--ray needs the extra: uv sync --extra ray") from None
        stack.callback(ray.shutdown)
        try:
            if (head := urlsplit(f"//{address.removeprefix('ray://')}")).port:
                # Ray itself would try for many minutes.
                socket.create_connection((head.hostname, head.port), CONNECT_TIMEOUT).close()
            ray.init(address, logging_level=logging.ERROR, log_to_driver=False, **local_options)
        except (OSError, RuntimeError, ValueError, ray.exceptions.RayError) as error:
            raise NplsaError(f"cannot use the Ray cluster {address}: {error}") from error
        core_count = os.cpu_count() if local_options else ray.cluster_resources().get("CPU")
        yield ActorPool(ray, worker_count or int(core_count or 1))


@contextmanager
def isolate_local_cluster() -> Iterator[dict[str, str]]:
    """Yield the environment of a loopback cluster that requires a token and sends no telemetry.

    With its statistics off, Ray still asks the cloud providers' metadata addresses where it runs.
    Its proxy is therefore a port that is bound here and accepts no connection.
    """
    with socket.socket() as bound_socket:
        bound_socket.bind(("127.0.0.1", 0))
        proxy = f"http://127.0.0.1:{bound_socket.getsockname()[1]}"
        yield {
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # Selects loopback, on every platform.
            "RAY_USAGE_STATS_ENABLED": "0",
            "RAY_AUTH_MODE": "token",
            "RAY_AUTH_TOKEN": secrets.token_hex(32),
            **dict.fromkeys(("http_proxy", "https_proxy", "HTTP_PROXY", "HTTPS_PROXY"), proxy),
            **dict.fromkeys(("no_proxy", "NO_PROXY"), "127.0.0.1,localhost"),
        }
