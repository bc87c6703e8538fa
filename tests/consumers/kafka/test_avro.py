"""Avro from a real broker, with a local server that answers Schema Registry's lookup by id."""

import io
import json
import threading
from base64 import b64encode
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, HTTPServer

import fastavro
import pytest

from nplsa.errors import TransientError
from tests.support.servers import PASSWORD, USER
from tests.support.topics import create_topic, open_source, poll_records, produce

SCHEMA = {
    "type": "record",
    "name": "Post",
    "fields": [
        {"name": "text", "type": ["null", "string"]},
        {"name": "created_at", "type": {"type": "long", "logicalType": "timestamp-millis"}},
    ],
}
POST = {"text": "Pont fermé", "created_at": datetime(2026, 1, 1, tzinfo=UTC)}


class RegistryHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        credentials = b64encode(f"{USER}:{PASSWORD}".encode()).decode()
        if self.headers["Authorization"] != f"Basic {credentials}":
            self._respond(401, {"error_code": 40101, "message": "Unauthorized"})
        elif self.path.partition("?")[0] == "/schemas/ids/7":
            self._respond(200, {"schema": json.dumps(SCHEMA)})
        else:
            self._respond(404, {"error_code": 40403, "message": "Schema not found"})

    def _respond(self, status, body):
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())


@pytest.fixture
def registry_url():
    with HTTPServer(("127.0.0.1", 0), RegistryHandler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def encode_post(schema_id):
    body = io.BytesIO()
    fastavro.schemaless_writer(body, SCHEMA, POST)
    return b"\0" + schema_id.to_bytes(4) + body.getvalue()


def test_avro_becomes_json_and_other_values_pass_through(kafka, topic, registry_url):
    url = create_topic(kafka, topic)
    others = [encode_post(8), encode_post(7)[:-4], b'{"text": "plain"}', b"\0"]
    produce(kafka, topic, [(0, value) for value in [encode_post(7), *others]])
    options = (("schema.registry.basic.auth.user.info", f"{USER}:{PASSWORD}"),)
    with open_source(url, schema_registry=registry_url, options=options) as source:
        first, *rest = poll_records(source)
    assert json.loads(first) == {"text": "Pont fermé", "created_at": "2026-01-01T00:00:00Z"}
    assert rest == others


def test_registry_failure_skips_no_record(kafka, topic, registry_url):
    url = create_topic(kafka, topic)
    produce(kafka, topic, [(0, encode_post(7))])
    registry_url = registry_url.replace("://", f"://{USER}:wrong-{PASSWORD}@")
    with open_source(url, options=(("schema.registry.url", registry_url),)) as source:
        with pytest.raises(TransientError, match="Unauthorized") as raised:
            poll_records(source)
        assert source.get_position()["offsets"] == {"0": 0}
    assert PASSWORD not in str(raised.value)
