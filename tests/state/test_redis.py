"""Redis URLs, failover, Sentinel and Cluster, against real servers."""

import contextlib
import socket
import threading

import pytest

from nplsa.errors import NplsaError
from state.base import StoreError
from state.factory import open_store
from tests.support.servers import (
    PASSWORD,
    USER,
    Redis,
    ReplicatedRedis,
    ServerUnavailableError,
    skip_or_fail,
    wait_until,
)

FIRST = b"1" * 100
SECOND = b"2" * 100


@pytest.fixture
def stack():
    with contextlib.ExitStack() as stack:
        yield stack


def start_server(stack, make_server):
    try:
        return stack.enter_context(make_server())
    except ServerUnavailableError as error:
        skip_or_fail(str(error))


class MovingEndpoint:
    """A TCP proxy like a managed service's: only new connections go to a new ``target_port``."""

    def __init__(self, target_port):
        self.target_port = target_port
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        threading.Thread(target=self._accept, daemon=True).start()

    def close(self):
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                server = socket.create_connection(("127.0.0.1", self.target_port))
                for ends in ((client, server), (server, client)):
                    threading.Thread(target=self._forward, args=ends, daemon=True).start()

    def _forward(self, source, target):
        with contextlib.suppress(OSError), source:
            while data := source.recv(1 << 16):
                target.sendall(data)


@pytest.mark.parametrize(
    ("url", "message"),
    [
        ("redis://:PASSWORD@127.0.0.1?colour=red", "unknown option colour"),
        ("redis://:PASSWORD@127.0.0.1?decode_responses=true", "unknown option decode_responses"),
        ("redis://:PASSWORD@127.0.0.1?socket_timeout=soon", "socket_timeout"),
        ("redis://:PASSWORD@127.0.0.1?socket_timeout=-1", "socket_timeout must be above 0"),
        ("redis://:PASSWORD@127.0.0.1?ssl_ca_certs=ca.pem", "needs a rediss://"),
        ("rediss://:PASSWORD@127.0.0.1?ssl_cert_reqs=maybe", "maybe"),
        ("redis://:PASSWORD@127.0.0.1/first", "HOST:PORT/DB"),
        ("redis://:PASSWORD@127.0.0.1:1,127.0.0.1:2", "redis\\+sentinel://"),
        ("redis://user:PASSWORD", "HOST:PORT/DB"),
        ("redis://:PASSWORD/x@127.0.0.1", "%2F"),
        ("redis+sentinel://:PASSWORD@127.0.0.1:26379", "SERVICE"),
    ],
)
def test_invalid_url_is_refused_without_its_password(url, message):
    with pytest.raises(NplsaError, match=message) as raised:
        open_store(url.replace("PASSWORD", PASSWORD))
    assert PASSWORD not in str(raised.value)


def test_failover_behind_a_moving_endpoint_is_followed(stack, tmp_path):
    primary = start_server(stack, lambda: Redis(tmp_path / "primary", local=True))
    arguments = f"--replicaof 127.0.0.1 {primary.port}"
    replica = stack.enter_context(Redis(tmp_path / "replica", arguments, local=True))
    endpoint = stack.enter_context(contextlib.closing(MovingEndpoint(primary.port)))
    store = open_store(f"redis://127.0.0.1:{endpoint.port}")
    token = store.acquire("one")
    store.save(token, FIRST)
    wait_until(replica.is_synchronized)
    primary.client.execute_command("FAILOVER")
    wait_until(primary.is_synchronized)
    endpoint.target_port = replica.port
    with pytest.raises(StoreError, match="read only"):
        store.save(token, SECOND)
    store.save(token, SECOND)
    assert open_store(replica.url).load() == SECOND


def test_sentinel_failover_is_followed_while_the_old_primary_accepts_writes(stack, tmp_path):
    servers = start_server(stack, lambda: ReplicatedRedis(tmp_path))
    store = open_store(servers.url.replace("://", f"://{USER}:{PASSWORD}@127.0.0.1:1,") + "?name=a")
    assert PASSWORD not in store.name
    token = store.acquire("one")
    store.save(token, FIRST)
    servers.fail_over()
    store.renew(token)
    store.save(token, SECOND)
    assert open_store(f"{servers.nodes[1].url}?name=a").load() == SECOND


def test_cluster_is_used_through_any_node(stack, tmp_path):
    arguments = "--cluster-enabled yes --cluster-port {spare_port}"
    nodes = [
        start_server(stack, lambda name=name: Redis(tmp_path / name, arguments, local=True))
        for name in "ab"
    ]
    for node, slots in zip(nodes, ((0, 8191), (8192, 16383)), strict=True):
        node.client.execute_command("CLUSTER", "ADDSLOTSRANGE", *slots)
    other = nodes[1]
    nodes[0].client.execute_command("CLUSTER", "MEET", "127.0.0.1", other.port, other.ports[2])
    for node in nodes:
        wait_until(lambda node=node: b"state:ok" in node.client.execute_command("CLUSTER", "INFO"))
    stores = [open_store(node.url) for node in nodes]
    token = stores[0].acquire("one")
    assert stores[1].acquire("two") is None
    stores[0].save(token, FIRST)
    stores[1].save(token, SECOND)
    assert [(store.load(), store.load(older=True)) for store in stores] == [(SECOND, FIRST)] * 2
