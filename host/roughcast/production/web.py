"""Serves the operator's page, and the view that it asks for twice a second."""

import ipaddress
import json
import threading
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib.resources import files
from typing import Any
from urllib.parse import urlsplit

from roughcast.production.state import Screen
from roughcast_codegen.errors import InputError

POLICY = "default-src 'unsafe-inline'; connect-src 'self'; img-src data:"


def _is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False


class _Handler(BaseHTTPRequestHandler):
    server: "OperatorPage"
    timeout = 10

    def do_GET(self) -> None:
        # Another site's name, pointed at loopback, must not let its scripts read the page.
        asked_for = self.headers.get("Host", "").partition(":")[0]
        if _is_loopback(self.server.host) and not _is_loopback(asked_for):
            self.send_error(HTTPStatus.FORBIDDEN)
        elif self.path == "/":
            self._reply("text/html", files(__package__).joinpath("page.html").read_bytes())
        elif self.path == "/state":
            self._reply("application/json", json.dumps(self.server.state()).encode())
        else:
            self.send_error(HTTPStatus.NOT_FOUND)

    def _reply(self, kind: str, body: bytes) -> None:
        self.send_response(HTTPStatus.OK)
        self.send_header("Content-Type", f"{kind}; charset=utf-8")
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Cache-Control", "no-store")
        self.send_header("Content-Security-Policy", POLICY)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        """Requests are not worth a line on the operator's terminal."""


class OperatorPage(ThreadingHTTPServer, Screen):
    def __init__(self, address: str) -> None:
        try:
            parts = urlsplit(f"//{address}")
            self.host = parts.hostname or "127.0.0.1"
            if parts.port is None:
                raise ValueError("write it as HOST:PORT")
            super().__init__((self.host, parts.port), _Handler)
        except (OSError, ValueError) as error:
            raise InputError(f"cannot serve the page on {address}: {error}; see --web-listen") from None
        self.url = f"http://{self.host}:{self.server_port}/"
        threading.Thread(target=self.serve_forever, args=(0.1,), daemon=True).start()

    def handle_error(self, request: Any, client_address: Any) -> None:
        """A browser that goes away in mid-reply is no news."""

    def state(self) -> dict[str, Any]:
        view = self.view
        word, tone = view.headline
        return {
            "state": view.state,
            "word": word,
            "tone": tone,
            "figure": view.figure,
            "details": view.details,
            "reasons": view.reasons,
            "reading": view.reading and view.reading.to_json(),
            "trend": [reading.to_json() for reading in view.trend],
        }

    def close(self) -> None:
        self.shutdown()
        self.server_close()
