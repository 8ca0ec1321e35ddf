"""A loopback server laid out like GEO, which misbehaves on request."""

import gzip
import threading
import time
import zlib
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def reply(self, status, body=b"", headers=(), fault=None):
        self.send_response(status)
        if fault != "cut unsized":
            self.send_header("Content-Length", str(len(body)))
        for name, value in headers:
            self.send_header(name, str(value))
        self.end_headers()
        with suppress(OSError):
            if fault == "drip":
                for at in range(len(body)):
                    self.wfile.write(body[at : at + 1])
                    time.sleep(0.02)
            elif fault in ("cut", "cut unsized", "hang"):
                self.wfile.write(body[: self.server.cut_after or len(body) // 2])
                if fault == "hang":
                    self.rfile.read()
            else:
                self.wfile.write(body)

    def do_GET(self):
        server = self.server
        path, wanted = self.path.split("/geo", 1)[1], self.headers.get("Range")
        server.requests.append((path, wanted))
        body = server.files.get(path)
        fault = server.faults.pop(0) if server.faults else None
        if isinstance(body, int):  # an address that always gives this status
            fault = body
        if fault in ("stall", "slow"):
            time.sleep(2 if fault == "stall" else 0.5)
        if isinstance(fault, int):
            self.reply(fault, headers=[("Retry-After", 1)] * (fault == 429))
        elif body is None:
            self.reply(404)
        elif fault == "html":
            self.reply(200, b"<html><body>Are you a robot?</body></html>")
        elif fault == "encoded":
            self.reply(200, gzip.compress(body), [("Content-Encoding", "gzip")])
        else:
            self.send_file(body, wanted, fault)

    def send_file(self, body, wanted, fault):
        server, tag = self.server, f'"{zlib.crc32(body)}"'
        headers = [(server.validator, tag)] if server.validator else []
        revised = server.if_range and self.headers.get("If-Range", tag) != tag
        if not wanted or revised or not server.ranges or fault == "ignore range":
            self.reply(200, body, headers, fault)
        elif (start := int(wanted[6:-1]) - 7 * (fault == "wrong range")) >= len(body):
            self.reply(416)
        else:
            headers.append(("Content-Range", f"bytes {start}-{len(body) - 1}/{len(body)}"))
            self.reply(206, body[start:], headers, fault)


@contextmanager
def serve():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files, server.faults, server.requests = {}, [], []
        server.validator, server.ranges, server.if_range, server.cut_after = "ETag", True, True, None
        server.url = f"http://127.0.0.1:{server.server_port}/geo"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()
