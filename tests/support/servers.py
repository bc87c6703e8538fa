"""A real Kafka and a real Redis: containers where Docker answers, or else local processes."""

import contextlib
import functools
import os
import shutil
import socket
import subprocess
import time
from pathlib import Path
from signal import SIGCONT, SIGSTOP

import docker
import pytest
import redis
import trustme
from cryptography.hazmat.primitives import serialization
from kafka import KafkaAdminClient, KafkaConsumer, TopicPartition
from kafka.errors import KafkaError
from testcontainers.core.container import DockerContainer

KAFKA_VERSION = "4.3.1"
JAR_DIRECTORY = Path(
    os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"), "nplsa", KAFKA_VERSION
)
JVM_OPTIONS = (
    "-Xmx384m -XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:-UsePerfData "
    "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn"
)
CLUSTER_ID = "bnBsc2EtdGVzdC1rYWZrYQ"
SENTINEL_SERVICE = "main"
USER = "reader"
PASSWORD = "s3cret-word"


class ServerUnavailableError(Exception):
    pass


def skip_or_fail(reason):
    (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(reason)


@functools.cache
def has_docker():
    try:
        return docker.from_env(timeout=3).ping()
    except (docker.errors.DockerException, OSError):
        return False


def find_free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_until(predicate, timeout=60, ignoring=(), description="the condition"):
    """Return the first true result of ``predicate``, which may raise the ``ignoring`` errors."""
    deadline = time.monotonic() + timeout
    while True:
        try:
            if result := predicate():
                return result
        except ignoring:
            if time.monotonic() > deadline:
                raise
        assert time.monotonic() < deadline, f"timed out after {timeout} s waiting for {description}"
        time.sleep(0.05)


def write_certificates(directory):
    """``ca.pem``, and ``own.pem`` with a key and a certificate for 127.0.0.1."""
    authority = trustme.CA()
    issued = authority.issue_cert("127.0.0.1")
    key = serialization.load_pem_private_key(issued.private_key_pem.bytes(), None).private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    (directory / "ca.pem").write_bytes(authority.cert_pem.bytes())
    (directory / "own.pem").write_bytes(key + issued.cert_chain_pems[0].bytes())


class Server:
    """Its ports, and its data in ``directory``, outlast a restart.

    Servers that must reach each other are always local processes.
    """

    image: str

    def __init__(self, directory, port_count, in_container):
        self.directory = Path(directory)
        self.directory.mkdir(exist_ok=True)
        self.ports = [find_free_port() for _ in range(port_count)]
        self.in_container = in_container
        self.bind = "0.0.0.0" if in_container else "127.0.0.1"
        self.ca_file = str(self.directory / "ca.pem")
        self.cert_file = str(self.directory / "own.pem")
        self._process = None
        write_certificates(self.directory)

    def __enter__(self):
        try:
            self.start()
        except BaseException:
            self.kill()
            raise
        return self

    def __exit__(self, *_):
        self.kill()

    def kill(self):
        process = self._process
        self._process = None
        if isinstance(process, subprocess.Popen):
            process.kill()
            process.wait()
        elif process:
            process.stop()

    @contextlib.contextmanager
    def pause(self):
        """Freeze it: it keeps its connections and answers nothing, as if cut off."""
        if self.in_container:
            container = self._process.get_wrapped_container()
            pause = container.pause
            resume = container.unpause
        else:
            pause = functools.partial(self._process.send_signal, SIGSTOP)
            resume = functools.partial(self._process.send_signal, SIGCONT)
        pause()
        try:
            yield
        finally:
            resume()

    def _launch(self, script):
        if self.in_container:
            container = DockerContainer(self.image, entrypoint="sh", user=os.getuid())
            container.with_command(["-c", script])
            container.with_volume_mapping(str(self.directory), str(self.directory), "rw")
            for port in self.ports:
                container.with_bind_ports(port, ("127.0.0.1", port))
            self._process = container.start()
        else:
            with (self.directory / "log").open("a") as log:
                self._process = subprocess.Popen(["sh", "-c", script], stdout=log, stderr=log)


class Redis(Server):
    """``url`` needs no password; ``secure_url`` is TLS, for a user who has one."""

    image = "redis:8.10.1"

    def __init__(self, directory, arguments="", local=False):
        in_container = not local and has_docker()
        if not in_container and not shutil.which("redis-server"):
            raise ServerUnavailableError("redis-server is not installed, and Docker is not used")
        super().__init__(directory, 3, in_container)
        self.port, tls_port, _ = self.ports
        self.url = f"redis://127.0.0.1:{self.port}/0"
        self.secure_url = (
            f"rediss://{USER}:{PASSWORD}@127.0.0.1:{tls_port}/0?ssl_ca_certs={self.ca_file}"
        )
        self.client = redis.Redis.from_url(self.url)
        self._arguments = arguments

    def start(self):
        self._launch(
            f"exec redis-server --bind {self.bind} --protected-mode no --port {self.port} "
            f"--dir {self.directory} --appendonly yes --tls-port {self.ports[1]} "
            f"--tls-cert-file {self.cert_file} --tls-key-file {self.cert_file} "
            f"--tls-auth-clients no --user {USER} on '>{PASSWORD}' '~*' '+@all' "
            f"--repl-diskless-sync-delay 0 {self._arguments.format(spare_port=self.ports[2])}"
        )
        wait_until(self.client.ping, ignoring=redis.RedisError)

    def is_synchronized(self):
        return self.client.info("replication").get("master_link_status") == "up"


class Sentinel(Redis):
    def __init__(self, directory, primary):
        super().__init__(directory, local=True)
        self.client = redis.Redis(port=self.port, host="127.0.0.1")
        (self.directory / "sentinel.conf").write_text(
            f"bind 127.0.0.1\nport {self.port}\ndir {self.directory}\n"
            f"sentinel monitor {SENTINEL_SERVICE} 127.0.0.1 {primary.port} 1\n"
            f"sentinel down-after-milliseconds {SENTINEL_SERVICE} 2000\n"
            f"sentinel failover-timeout {SENTINEL_SERVICE} 10000\n"
        )

    def start(self):
        self._launch(f"exec redis-server {self.directory}/sentinel.conf --sentinel")
        wait_until(self.client.ping, ignoring=redis.RedisError)


class ReplicatedRedis(contextlib.ExitStack):
    """A primary, a replica and a Sentinel. ``url`` goes through the Sentinel."""

    def __init__(self, directory):
        super().__init__()
        self._directory = Path(directory)

    def __enter__(self):
        with contextlib.ExitStack() as stack:
            primary = stack.enter_context(Redis(self._directory / "primary", local=True))
            arguments = f"--replicaof 127.0.0.1 {primary.port}"
            replica = stack.enter_context(Redis(self._directory / "replica", arguments, local=True))
            wait_until(replica.is_synchronized)
            self.nodes = [primary, replica]
            self.sentinel = stack.enter_context(Sentinel(self._directory / "sentinel", primary))
            self.url = f"redis+sentinel://127.0.0.1:{self.sentinel.port}/{SENTINEL_SERVICE}"
            wait_until(self._has_usable_replica)
            self.push(stack.pop_all())
        return self

    def get_primary(self):
        port = self.sentinel.client.sentinel_master(SENTINEL_SERVICE, return_responses=True)["port"]
        return next(node for node in self.nodes if node.port == int(port))

    def fail_over(self):
        """Have the Sentinel promote the replica while the primary still runs."""
        old_primary = self.get_primary()
        self.sentinel.client.execute_command("SENTINEL FAILOVER", SENTINEL_SERVICE)
        wait_until(lambda: self.get_primary() is not old_primary)

    def _has_usable_replica(self):
        replicas = self.sentinel.client.sentinel_slaves(SENTINEL_SERVICE)
        return any(replica.get("master-link-status") == "ok" for replica in replicas)


class Kafka(Server):
    """One node with three listeners: plain, TLS with a client certificate, and TLS with SASL."""

    image = f"apache/kafka:{KAFKA_VERSION}"

    def __init__(self, directory, node_id=1, local=False):
        in_container = not local and has_docker()
        self._jars = "/opt/kafka/libs" if in_container else fetch_jars()
        super().__init__(directory, 4, in_container)
        self.node_id = node_id
        self.plain, self.tls, self.sasl, controller = (f"127.0.0.1:{port}" for port in self.ports)
        self.voter = f"{node_id}@{controller}"
        self.configure([self.voter])

    def configure(self, voters, replication_factor=1):
        """Join the cluster of ``voters``; as a broker only, unless it is one of them."""
        names = ["PLAINTEXT", "SSL", "SASL_SSL"]
        is_controller = self.voter in voters
        names += ["CONTROLLER"] if is_controller else []
        listeners = [f"{name}://HOST:{port}" for name, port in zip(names, self.ports, strict=False)]
        login = "org.apache.kafka.common.security"
        (self.directory / "server.properties").write_text(f"""
process.roles={"broker,controller" if is_controller else "broker"}
node.id={self.node_id}
controller.quorum.voters={",".join(voters)}
controller.listener.names=CONTROLLER
listener.security.protocol.map=PLAINTEXT:PLAINTEXT,SSL:SSL,SASL_SSL:SASL_SSL,CONTROLLER:PLAINTEXT
listeners={",".join(listeners).replace("HOST", self.bind)}
advertised.listeners={",".join(listeners[:3]).replace("HOST", "127.0.0.1")}
log.dirs={self.directory}/data
auto.create.topics.enable=false
auto.leader.rebalance.enable=false
default.replication.factor={replication_factor}
min.insync.replicas={replication_factor // 2 + 1}
offsets.topic.replication.factor={replication_factor}
offsets.topic.num.partitions=1
transaction.state.log.replication.factor=1
transaction.state.log.num.partitions=1
transaction.state.log.min.isr=1
broker.session.timeout.ms={3000 if replication_factor == 1 else 9000}
broker.heartbeat.interval.ms=500
log.cleaner.dedupe.buffer.size=2097152
log.index.size.max.bytes=1048576
num.io.threads=2
num.network.threads=1
background.threads=2
ssl.keystore.type=PEM
ssl.keystore.location={self.cert_file}
ssl.truststore.type=PEM
ssl.truststore.location={self.ca_file}
ssl.client.auth=required
sasl.enabled.mechanisms=PLAIN,SCRAM-SHA-512
listener.name.sasl_ssl.plain.sasl.jaas.config=\
{login}.plain.PlainLoginModule required user_{USER}="{PASSWORD}";
listener.name.sasl_ssl.scram-sha-512.sasl.jaas.config={login}.scram.ScramLoginModule required;
""")

    def start(self):
        self.launch()
        self.wait_until_ready()

    def launch(self):
        java = f"java {JVM_OPTIONS} -cp '{self._jars}/*'"
        properties = self.directory / "server.properties"
        self._launch(
            f"[ -e {self.directory}/data/meta.properties ] || "
            f"{java} kafka.tools.StorageTool format -c {properties} --cluster-id={CLUSTER_ID} "
            f"--add-scram 'SCRAM-SHA-512=[name={USER},password={PASSWORD}]' "
            f"&& exec {java} kafka.Kafka {properties}"
        )

    def wait_until_ready(self):
        wait_until(self._is_ready, 180, ignoring=(KafkaError, OSError), description="Kafka")

    def make_admin_client(self):
        return KafkaAdminClient(bootstrap_servers=self.plain, bootstrap_timeout_ms=2000)

    def get_committed_count(self, topic, partition_count):
        with KafkaConsumer(bootstrap_servers=self.plain, group_id="nplsa") as consumer:
            partitions = (TopicPartition(topic, index) for index in range(partition_count))
            return sum(consumer.committed(partition) or 0 for partition in partitions)

    def _is_ready(self):
        if not self.in_container:
            assert self._process.poll() is None, (self.directory / "log").read_text()[-2000:]
        socket.create_connection(("127.0.0.1", self.ports[0])).close()  # cheaper than a client
        with self.make_admin_client() as admin:
            brokers = admin.describe_cluster()["brokers"]
        return any(broker["port"] == self.ports[0] for broker in brokers)


class KafkaCluster(contextlib.ExitStack):
    """Three nodes, each a broker and a controller. Every topic has three replicas."""

    def __init__(self, directory):
        super().__init__()
        self.nodes = [Kafka(Path(directory, str(index)), index, local=True) for index in (1, 2, 3)]
        self.plain = ",".join(node.plain for node in self.nodes)
        for node in self.nodes:
            node.configure([voter.voter for voter in self.nodes], replication_factor=3)

    def __enter__(self):
        with contextlib.ExitStack() as stack:
            stack.callback(self.kill)
            self.start()
            self.push(stack.pop_all())
        return self

    def start(self):
        for node in self.nodes:
            node.launch()
        for node in self.nodes:
            node.wait_until_ready()

    def kill(self):
        for node in self.nodes:
            node.kill()

    @contextlib.contextmanager
    def pause(self):
        with contextlib.ExitStack() as stack:
            for node in self.nodes:
                stack.enter_context(node.pause())
            yield

    def make_admin_client(self):
        return KafkaAdminClient(bootstrap_servers=self.plain.split(","), bootstrap_timeout_ms=5000)


def fetch_jars():
    """The broker's Maven artifacts, fetched once."""
    if not shutil.which("java") or not (JAR_DIRECTORY.exists() or shutil.which("mvn")):
        raise ServerUnavailableError(
            "no Docker engine answers, and Java 17 and Maven are not installed"
        )
    if not JAR_DIRECTORY.exists():
        partial = JAR_DIRECTORY.with_name(f"partial-{os.getpid()}")
        fetch = subprocess.run(
            [
                "mvn",
                "-q",
                "-B",
                "-f",
                Path(__file__).with_name("pom.xml"),
                f"-Dkafka={KAFKA_VERSION}",
                "dependency:copy-dependencies",
                "-DincludeScope=runtime",
                f"-DoutputDirectory={partial}",
            ],
            capture_output=True,
            text=True,
        )
        if fetch.returncode:
            raise ServerUnavailableError(f"Maven could not fetch Kafka: {fetch.stdout[-500:]}")
        with contextlib.suppress(OSError):  # another test process may have finished first
            partial.rename(JAR_DIRECTORY)
    return JAR_DIRECTORY
