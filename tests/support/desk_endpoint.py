"""A mock model endpoint that runs on a thread, logs its requests and can block them."""

import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from benchmarks.desk_endpoint import build_completion


class DeskEndpoint(ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.options = {"models": ["openai-compatible/instant"], "base_url": self.url, "preflight": False}
        self.arguments = ["--model", "openai-compatible/instant", "--base-url", self.url, "--no-preflight"]
        self.answered_requests, self.blocked_requests, self.keys = [], [], set()
        # Each request's path and query, with its headers.
        self.request_targets = []
        # Requests from this turn on block until `unblock_requests` is called.
        self.block_from_turn = 99
        # Given a request's body, returns a status and a body to send instead, or None.
        self.intercept = lambda body: None
        self._unblocked = threading.Event()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.unblock_requests()
        self.shutdown()
        self.server_close()

    def unblock_requests(self):
        self.block_from_turn = 99
        self._unblocked.set()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.keys.add(self.headers["Authorization"])
        self.server.request_targets.append((self.path, self.headers))
        if body.count(b'"tool_call_id"') >= self.server.block_from_turn:
            self.server.blocked_requests.append(body)
            self.server._unblocked.wait()
        else:
            self.server.answered_requests.append(body)
        status, reply = self.server.intercept(body) or (200, build_completion(body))
        with suppress(ConnectionError):
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(reply)))
            self.end_headers()
            self.wfile.write(reply)

    def handle(self):
        with suppress(ConnectionError):
            super().handle()

    def log_message(self, *_):
        pass
