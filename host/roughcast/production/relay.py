"""Lets `roughcast measured` reach a board whose port a monitor holds, for the same user only.

The monitor locks a file named after the port, in the user's private folder. Beside it, it leaves the number
of a loopback TCP port and a secret. The lock goes with the process, so a dead monitor's note is never used.
"""

import hashlib
import hmac
import json
import os
import secrets
import socket
import socketserver
import threading
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from filelock import FileLock, Timeout
from platformdirs import user_state_path

from roughcast.device.client import Board
from roughcast.production.controls import Controls, send_check
from roughcast.production.state import CheckEntry
from roughcast_codegen.errors import DeviceError, InputError
from roughcast_codegen.files import write_atomically

LOOPBACK = "127.0.0.1"
MAX_REQUEST_BYTES = 1024
REQUEST_TIMEOUT_S = 5.0
CLAIM_WAIT_S = 0.5  # `measured` holds the lock for a moment, to see whether a monitor has it
FOLDER_VARIABLE = "ROUGHCAST_STATE_DIR"


def port_file(port: str, suffix: str) -> Path:
    """A private file that belongs to the port, by whichever of its names the port is given."""
    folder = Path(os.environ.get(FOLDER_VARIABLE) or user_state_path("roughcast", appauthor=False)) / "ports"
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    folder.chmod(0o700)  # fails, as it should, on a folder that another user made
    is_path = os.name == "posix" and "://" not in port
    name = os.path.realpath(port) if is_path else port.lower().removeprefix("\\\\.\\").rstrip("/")
    digest = hashlib.sha256(os.fsencode(name.replace("//localhost:", f"//{LOOPBACK}:"))).hexdigest()
    return folder / f"{digest[:16]}.{suffix}"


class _Handler(socketserver.StreamRequestHandler):
    server: "_Server"
    timeout = REQUEST_TIMEOUT_S

    def handle(self) -> None:
        with suppress(OSError):
            secret, _, request = self.rfile.readline(MAX_REQUEST_BYTES).partition(b" ")
            if not hmac.compare_digest(secret, self.server.secret.encode()):
                return
            try:
                answer = {"check": asdict(self.server.controls.check(*json.loads(request)))}
            except InputError as error:
                answer = {"refusal": {"cause": str(error), "bad_input": True}}
            except DeviceError as error:
                answer = {"refusal": {"cause": str(error), "bad_input": False}}
            self.wfile.write(json.dumps(answer).encode() + b"\n")


class _Server(socketserver.ThreadingTCPServer):
    daemon_threads = True

    def __init__(self, controls: Controls) -> None:
        super().__init__((LOOPBACK, 0), _Handler)
        self.controls, self.secret = controls, secrets.token_hex(32)


class Relay:
    """A monitor's claim on a port, and the socket on which it receives checks."""

    def __init__(self, port: str) -> None:
        self._address_file = port_file(port, "address")
        self._lock = FileLock(port_file(port, "lock"), timeout=CLAIM_WAIT_S, thread_local=False)
        self._server: _Server | None = None
        try:
            self._lock.acquire()
        except Timeout:
            raise DeviceError(f"cannot open {port}: another monitor is using it") from None
        self._address_file.unlink(missing_ok=True)

    def serve(self, controls: Controls) -> None:
        self._server = server = _Server(controls)
        threading.Thread(target=server.serve_forever, args=(0.1,), daemon=True).start()
        write_atomically(self._address_file, f"{server.server_address[1]} {server.secret}")

    def close(self) -> None:
        self._address_file.unlink(missing_ok=True)
        if self._server:
            self._server.shutdown()
            self._server.server_close()
        self._lock.release()


def _is_monitored(port: str) -> bool:
    try:
        with FileLock(port_file(port, "lock"), blocking=False):
            return False
    except Timeout:
        return True
    except OSError:  # with no private folder, no monitor of this user can have left a note
        return False


def deliver_check(port: str, number: int | None, measured_um: float | None, timeout: float) -> CheckEntry:
    """Gives a check to the board on `port`: through this user's monitor if one holds it, or else directly."""
    if not _is_monitored(port):
        with Board(port, timeout=timeout) as board:
            return send_check(board, number, measured_um)
    try:
        tcp_port, secret = port_file(port, "address").read_text("ascii").split()
        with socket.create_connection((LOOPBACK, int(tcp_port)), timeout + REQUEST_TIMEOUT_S) as connection:
            connection.sendall(f"{secret} {json.dumps([number, measured_um])}\n".encode())
            with connection.makefile("rb") as stream:
                answer = json.loads(stream.readline())
    except (OSError, ValueError):
        raise DeviceError(f"the monitor that holds {port} did not answer; try again") from None
    if refusal := answer.get("refusal"):
        raise (InputError if refusal["bad_input"] else DeviceError)(refusal["cause"])
    return CheckEntry(**answer["check"])
