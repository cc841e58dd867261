"""A small HTTP server on loopback whose answers a test writes, and certificates for it."""

import json
import ssl
import subprocess
import threading
from contextlib import contextmanager
from dataclasses import dataclass
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

DROP = "close the connection without an answer"


@dataclass
class Request:
    method: str
    path: str
    headers: Message
    body: bytes
    client: str | None
    """The common name in the client's certificate."""


@dataclass
class Served:
    host: str
    requests: list[Request]


@contextmanager
def serve(answer, tls=None, port=0):
    """`answer` takes a Request, and gives DROP or a status, a JSON body and headers."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def respond(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            certificate = self.connection.getpeercert() if tls else None
            client = certificate["subject"][0][0][1] if certificate else None
            requests.append(Request(self.command, self.path, self.headers, body, client))
            reply = answer(requests[-1])
            if reply == DROP:
                self.close_connection = True
                return
            status, document, headers = reply
            content = json.dumps(document).encode()
            self.send_response(status)
            for name, value in {"Content-Length": len(content), **headers}.items():
                self.send_header(name, str(value))
            self.end_headers()
            if self.command != "HEAD":
                self.wfile.write(content)

        do_GET = do_HEAD = do_POST = do_PATCH = do_DELETE = respond

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", port), Handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield Served(f"127.0.0.1:{server.server_port}", requests)
        finally:
            server.shutdown()


class Authority:
    """A CA without key usage, whose certificates have no key identifiers: the kind that strict checking rejects."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.certificate, self._key = self._make("authority", "basicConstraints=critical,CA:TRUE")

    def issue(self, name: str) -> tuple[Path, Path]:
        """A certificate, good for a client and for 127.0.0.1, and its key."""
        names = f"subjectAltName=IP:127.0.0.1,DNS:{name}"
        return self._make(name, names, "-CA", self.certificate, "-CAkey", self._key)

    def server_context(self) -> ssl.SSLContext:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(*self.issue("server"))
        context.load_verify_locations(self.certificate)
        context.verify_mode = ssl.CERT_OPTIONAL
        return context

    def _make(self, name, extension, *signer):
        certificate, key = self._folder / f"{name}.crt", self._folder / f"{name}.key"
        command = ["openssl", "req", "-x509", "-config", "/dev/null", "-subj", f"/CN={name}", "-days", "2", "-nodes"]
        command += ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-out", certificate, "-keyout", key]
        for added in (extension, "subjectKeyIdentifier=none", "authorityKeyIdentifier=none"):
            command += ["-addext", added]
        subprocess.run([*command, *signer], check=True, capture_output=True)
        return certificate, key
