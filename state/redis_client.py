"""Connecting to a Redis server, to a primary through Sentinel, or to a Redis Cluster."""

import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any, Self
from urllib.parse import parse_qsl, urlencode, urlsplit

import redis
from redis.backoff import ExponentialBackoff
from redis.exceptions import RedisClusterException
from redis.retry import Retry
from redis.sentinel import MasterNotFoundError

from nplsa.errors import NplsaError
from state.base import StoreError

SENTINEL_SUFFIX = "+sentinel"
SENTINEL_PORT = 26379
SENTINEL_TIMEOUT = 1
TIMEOUTS = {"socket_connect_timeout": 2, "socket_timeout": 5}
MAX_TIMEOUT = 3600
CLIENT_OPTIONS = frozenset(
    "client_name db health_check_interval max_connections password protocol retry_on_timeout "
    "socket_connect_timeout socket_keepalive socket_timeout username".split()
)
TLS_OPTIONS = frozenset(
    "ssl_ca_certs ssl_ca_data ssl_ca_path ssl_cert_reqs ssl_certfile ssl_check_hostname "
    "ssl_ciphers ssl_keyfile ssl_min_version ssl_password".split()
)
SENTINEL_OPTIONS = frozenset({"sentinel_username", "sentinel_password"})
URL_SYNTAX = (
    "a Redis address is redis://[USER:PASSWORD@]HOST:PORT/DB or "
    "redis+sentinel://[USER:PASSWORD@]HOST:PORT,HOST:PORT/SERVICE/DB"
)


@dataclass(frozen=True)
class RedisAddress:
    display_name: str
    """The URL without credentials or client options."""
    model_name: str
    server_url: str = field(repr=False)
    """The URL for the client library. With Sentinel, its host is only a placeholder."""
    sentinels: tuple[tuple[str, int], ...] = ()
    service_name: str = ""
    sentinel_credentials: dict[str, str] = field(default_factory=dict, repr=False)

    @classmethod
    def parse(cls, url: str) -> Self:
        """Raise ``NplsaError``, without quoting any secret, if ``url`` is invalid."""
        try:
            return cls._parse(url)
        except ValueError:
            raise NplsaError(URL_SYNTAX) from None

    @classmethod
    def _parse(cls, url: str) -> Self:
        full_scheme, authority, rest = re.split(r"://([^/?#]*)", url, maxsplit=1)
        if "@" in rest:
            raise NplsaError(
                "in the Redis address, write / ? # and @ of a password as %2F %3F %23 %40"
            )
        credentials, at_sign, hosts = authority.rpartition("@")
        scheme = full_scheme.removesuffix(SENTINEL_SUFFIX)
        parts = urlsplit(f"//host{rest}")
        options = dict(parse_qsl(parts.query, keep_blank_values=True))
        model_name = options.pop("name", "")
        _validate_options(options, scheme == "rediss", has_sentinels=scheme != full_scheme)
        sentinel_credentials = {
            key.removeprefix("sentinel_"): options.pop(key) for key in SENTINEL_OPTIONS & {*options}
        }
        database = parts.path.strip("/")
        service_name = ""
        sentinels = []
        if scheme != full_scheme:
            service_name, _, database = database.partition("/")
            for host in (urlsplit(f"//{host}") for host in hosts.split(",")):
                if not (host.hostname and service_name):
                    raise ValueError
                sentinels.append((host.hostname, host.port or SENTINEL_PORT))
        elif "," in hosts:
            raise ValueError
        if database and not database.isdecimal():
            raise ValueError
        server = f"{credentials}{at_sign}{'primary' if sentinels else hosts}"
        return cls(
            display_name=f"{full_scheme}://{hosts}{parts.path}"
            + (f"?name={model_name}" if model_name else ""),
            model_name=model_name,
            server_url=f"{scheme}://{server}/{database}?{urlencode(options)}",
            sentinels=tuple(sentinels),
            service_name=service_name,
            sentinel_credentials=sentinel_credentials,
        )


class RedisConnector:
    """Gives out a client of the present primary, and makes a new one after any failure.

    A demoted primary keeps its connections open and answers READONLY, so a connection that has
    seen an error is never used again.
    """

    def __init__(self, address: RedisAddress) -> None:
        self._address = address
        self._lock = threading.Lock()
        self._client: Any = None
        self._primary: tuple[str, int] | None = None
        self._cluster_nodes: list[Any] = []
        try:
            pool = redis.ConnectionPool.from_url(address.server_url, **TIMEOUTS)
            pool.make_connection()  # validates the options, and does not connect
        except (TypeError, ValueError, redis.RedisError) as error:
            if "Port" in str(error):  # which may quote a part of the password
                raise NplsaError(URL_SYNTAX) from None
            raise NplsaError(f"{address.display_name}: {error}") from None
        self._options: dict[str, Any] = {
            key: value
            for key, value in pool.connection_kwargs.items()
            if key in CLIENT_OPTIONS | TLS_OPTIONS | {"host", "port"}
        }
        for key in TIMEOUTS:
            if not 0 < self._options[key] <= MAX_TIMEOUT:
                raise NplsaError(
                    f"the Redis option {key} must be above 0 and at most {MAX_TIMEOUT}"
                )
        self._options["ssl"] = address.server_url.startswith("rediss:")
        self._options["retry"] = Retry(ExponentialBackoff(), 1)
        self._sentinel = self._make_sentinel() if address.sentinels else None

    @contextmanager
    def connect(self) -> Iterator[Any]:
        """Yield a client, and translate its errors to ``StoreError`` or ``NplsaError``."""
        try:
            with self._lock:
                client = self._client = self._client or self._make_client()
            yield client
        except redis.AuthenticationError as error:
            raise NplsaError(f"{self._address.display_name}: {error}") from error
        except MasterNotFoundError:  # its message lists the client's options
            raise StoreError(
                f"{self._address.display_name}: no Sentinel reports a primary for the service "
                f"{self._address.service_name!r}. Check the name, the hosts and sentinel_password"
            ) from None
        except (redis.RedisError, RedisClusterException) as error:
            self._client = None  # not closed, since another thread may be using it
            raise StoreError(f"{self._address.display_name}: {error}") from error

    def follow_primary(self) -> None:
        """Ask Sentinel for the primary: after a failover, the old one accepts writes at first."""
        if self._sentinel:
            with suppress(redis.RedisError):  # the primary may be fine while Sentinel is down
                if self._sentinel.discover_master(self._address.service_name) != self._primary:
                    self._client = None

    def close(self) -> None:
        if self._client:
            self._client.close()

    def _make_sentinel(self) -> Any:
        options = {key: value for key, value in self._options.items() if key.startswith("ssl")}
        options |= self._address.sentinel_credentials
        options |= dict.fromkeys(TIMEOUTS, SENTINEL_TIMEOUT)
        options["retry"] = Retry(ExponentialBackoff(), 0)
        sentinel_type: Any = redis.Sentinel
        return sentinel_type(self._address.sentinels, sentinel_kwargs=options)

    def _make_client(self) -> Any:
        options = self._options
        if self._sentinel:
            self._primary = self._sentinel.discover_master(self._address.service_name)
            assert self._primary
            return redis.Redis(**options | {"host": self._primary[0], "port": self._primary[1]})
        if not self._cluster_nodes:
            client = redis.Redis(**options)
            if not _is_cluster_node(client):
                return client
            client.close()
        # The nodes found earlier let it reconnect while the one in the URL is down.
        cluster_type: Any = redis.RedisCluster
        node_type: Any = redis.cluster.ClusterNode
        cluster = cluster_type(
            startup_nodes=[node_type(*node) for node in self._cluster_nodes],
            require_full_coverage=False,
            **{key: value for key, value in options.items() if key != "db"},
        )
        self._cluster_nodes = [(node.host, node.port) for node in cluster.get_nodes()]
        return cluster


def _is_cluster_node(client: Any) -> bool:
    client.ping()
    try:
        return bool(client.info("cluster").get("cluster_enabled"))
    except redis.ResponseError:  # hosted servers and ACLs can forbid INFO
        return False


def _validate_options(options: dict[str, str], has_tls: bool, has_sentinels: bool) -> None:
    allowed = set(CLIENT_OPTIONS)
    allowed |= TLS_OPTIONS if has_tls else set()
    allowed |= SENTINEL_OPTIONS if has_sentinels else set()
    for key, value in options.items():
        if key in TLS_OPTIONS - allowed:
            raise NplsaError(f"the Redis option {key} needs a rediss:// address")
        if key not in allowed:
            name = f" {key}" if value else ""  # without a value it may be a part of a password
            raise NplsaError(
                f"the Redis address has an unknown option{name}; "
                f"the options are name, {', '.join(sorted(allowed))}"
            )
