"""A webhook receiver on loopback."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Receiver(ThreadingHTTPServer):
    """Answers with each of ``statuses`` in turn and then with 200, while ``can_respond`` is set."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.bodies = []
        self.headers = []
        self.statuses = []
        self.can_respond = threading.Event()
        self.can_respond.set()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *_):
        self.can_respond.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        receiver = self.server
        receiver.headers.append(self.headers)
        receiver.bodies.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        receiver.can_respond.wait()
        self.send_response(receiver.statuses.pop(0) if receiver.statuses else 200)
        self.send_header("Location", "/elsewhere")
        self.end_headers()

    def log_message(self, *_):
        pass
