"""Publishes readings and the board's status to a broker."""

import json
import os
import re
import socket
import ssl
import threading
import time
from collections.abc import Callable
from pathlib import Path
from queue import SimpleQueue
from typing import Any
from urllib.parse import unquote, urlsplit

import paho.mqtt.client as paho
from paho.mqtt.enums import CallbackAPIVersion

from roughcast.production.state import Entry, Screen, View, timestamp
from roughcast_codegen.errors import InputError

PASSWORD_VARIABLE = "ROUGHCAST_MQTT_PASSWORD"
PORTS = {"mqtt": 1883, "mqtts": 8883}
KEEPALIVE_S = 5
STATUS_EVERY_S = 5
REVIEW_S = 0.25
MAX_QUEUED = 10_000
CLOSING_S = 5
OFFLINE = {"state": "offline", "current": False}


def _default_topic(board_port: str) -> str:
    return "roughcast/" + re.sub(r"[^\w.-]+", "-", f"{socket.gethostname()}-{Path(board_port).name}")


class Publisher(Screen):
    """TOPIC/reading is a stream and is never retained. TOPIC/status is retained, and never holds an Ra."""

    def __init__(
        self, url: str, authority: Path | None, board_port: str, note: Callable[[str], None]
    ) -> None:
        self._note = note
        self._lock = threading.Lock()
        self._status: dict[str, Any] = {"state": "no_link", "current": False}
        self._status_time = 0.0
        self._trouble: str | None = None
        self._unconfirmed: set[int] = set()
        self._confirmations: SimpleQueue[int] = SimpleQueue()  # from the client's thread
        self._client = client = paho.Client(CallbackAPIVersion.VERSION2)
        host, port, topic = self._configure(url, authority)
        self.topic = topic or _default_topic(board_port)
        client.will_set(f"{self.topic}/status", json.dumps(OFFLINE), qos=1, retain=True)
        client.max_queued_messages_set(MAX_QUEUED)
        client.reconnect_delay_set(1, 4)
        client.on_publish = lambda _c, _u, message_id, _r, _p: self._confirmations.put(message_id)
        client.on_connect = self._on_connect
        client.on_connect_fail = lambda *_: self._complain(
            "it cannot be reached, or its certificate is not trusted"
        )
        client.on_disconnect = self._on_disconnect
        client.connect_async(host, port, KEEPALIVE_S)
        client.loop_start()
        self._closing = threading.Event()
        threading.Thread(target=self._keep_status_true, daemon=True).start()

    def _configure(self, url: str, authority: Path | None) -> tuple[str, int, str]:
        # No message here repeats the URL, which may hold a password.
        form = "--mqtt takes mqtt://[USER@]HOST[:PORT][/TOPIC] or mqtts://..."
        try:
            parts = urlsplit(url)
            port = parts.port or PORTS[parts.scheme]
        except (ValueError, KeyError):
            raise InputError(form) from None
        topic = unquote(parts.path).strip("/")
        if (
            parts.scheme not in PORTS
            or not parts.hostname
            or re.search("[+#@\0]", topic)
            or re.search("[#?]", url)
        ):
            raise InputError(f"{form}, with no wildcard in TOPIC")
        if parts.username:
            password = unquote(parts.password) if parts.password else os.environ.get(PASSWORD_VARIABLE)
            self._client.username_pw_set(unquote(parts.username), password)
        if parts.scheme == "mqtts":
            try:
                self._client.tls_set_context(ssl.create_default_context(cafile=authority))
            except OSError:
                raise InputError(f"{authority} is not a readable PEM certificate") from None
        elif authority:
            raise InputError("--mqtt-ca needs an mqtts:// URL; mqtt:// is not encrypted")
        return parts.hostname, port, topic

    def _complain(self, trouble: str) -> None:
        if self._trouble is None:
            self._note(f"Holding readings for the broker, and trying again: {trouble}.")
        self._trouble = trouble

    def _on_connect(self, _client: object, _data: object, _flags: object, reason: Any, _more: object) -> None:
        if reason.is_failure:
            self._complain(f"it refused the connection ({reason})")
            return
        if self._trouble:
            self._note("The broker is back.")
        self._trouble = None
        with self._lock:
            self._send_status()

    def _on_disconnect(
        self, _client: object, _data: object, _flags: object, reason: Any, _more: object
    ) -> None:
        if reason.is_failure:
            self._complain("it hung up")

    def _send_status(self) -> None:
        # QoS 0 is never queued, so an old status cannot be delivered after a newer one.
        payload = json.dumps(self._status | {"time": timestamp()})
        self._client.publish(f"{self.topic}/status", payload, qos=0, retain=True)
        self._status_time = time.monotonic()

    def publish(self, entry: Entry) -> None:
        if not entry.reading.final:
            return
        record = entry.to_json() | {"late": entry.late or self._trouble is not None}
        message = self._client.publish(f"{self.topic}/reading", json.dumps(record), qos=1)
        if message.rc == paho.MQTT_ERR_QUEUE_SIZE:
            self._note(f"Pass {entry.reading.number} is lost to the broker: {MAX_QUEUED} are waiting.")
        else:
            self._unconfirmed.add(message.mid)

    def _count_unconfirmed(self) -> int:
        while not self._confirmations.empty():
            self._unconfirmed.discard(self._confirmations.get())
        return len(self._unconfirmed)

    def show(self, view: View) -> None:
        super().show(view)
        self._count_unconfirmed()
        self._update_status()

    def _keep_status_true(self) -> None:
        while not self._closing.wait(REVIEW_S):
            self._update_status()

    def _update_status(self) -> None:
        with self._lock:
            view = self.view
            boot, number = view.position or (None, None)
            status = {
                "state": view.state,
                "current": view.reading is not None and view.reading.final,
                "boot": boot,
                "pass": number,
                "faults": view.faults,
            }
            due = status != self._status or time.monotonic() - self._status_time > STATUS_EVERY_S
            if due and self._status is not OFFLINE:
                self._status = status
                self._send_status()

    def close(self) -> None:
        self._closing.set()
        with self._lock:
            self._status = OFFLINE
            self._send_status()
        deadline = time.monotonic() + CLOSING_S
        while self._count_unconfirmed() and time.monotonic() < deadline:
            time.sleep(0.02)
        if self._unconfirmed:
            self._note(f"{len(self._unconfirmed)} reading(s) never reached the broker.")
        self._client.disconnect()
        self._client.loop_stop()
