"""Publishes one board's readings, checks and status to a broker."""

import hashlib
import re
import socket
import threading
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any

from paho.mqtt.enums import MQTTProtocolVersion

from roughcast.production.monitor import Monitor
from roughcast.production.mqtt_broker import Broker, Connection, DeniedError, HungUpError, parse_broker
from roughcast.production.mqtt_outbox import MAX_OWED, Outbox, as_late
from roughcast.production.state import Entry, PassEntry, Screen, timestamp
from roughcast_codegen.errors import DeviceError

STATUS_EVERY_S = 5
RETRY_S = 1.0
CLOSING_S = 5
OFFLINE = {"state": "offline", "current": False}


def _topic_level(text: str) -> str:
    return re.sub(r"[^\w.-]+", "-", text)


def publish_to_broker(monitor: Monitor, url: str, authority: Path | None) -> None:
    """Gives each of the monitor's machines a publisher, with a topic of its own."""
    broker = parse_broker(url, authority)
    for machine in monitor.machines:
        if not broker.topic:
            topic = "roughcast/" + _topic_level(f"{socket.gethostname()}-{Path(machine.port).name}")
        elif len(monitor.machines) > 1:
            topic = f"{broker.topic}/{_topic_level(machine.name)}"
        else:
            topic = broker.topic
        digest = hashlib.sha256(topic.encode()).hexdigest()[:8]
        bookmark = monitor.log.companion(f"mqtt-{digest}") if monitor.log else None
        outbox = Outbox(bookmark, monitor.logged(machine.name))
        machine.note(f"Publishing to {topic}/reading, {topic}/check and {topic}/status")
        if outbox.owed:
            machine.note(
                f"Sending {len(outbox.owed)} reading(s) from the log that the broker never confirmed."
            )
        monitor.attach(machine, Publisher(broker, topic, outbox, machine.note))


class Publisher(Screen):
    """TOPIC/reading and TOPIC/check are streams. TOPIC/status is retained, and never holds an estimate."""

    def __init__(self, broker: Broker, topic: str, outbox: Outbox, note: Callable[[str], None]) -> None:
        self._broker, self._topic, self._outbox, self._note = broker, topic, outbox, note
        self._trouble: str | None = None
        self._denied_until: dict[str, float] = {}  # by the last level of the topic
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def publish(self, entry: Entry) -> None:
        if isinstance(entry, PassEntry) and not entry.reading.final:
            return
        if not self._outbox.add(as_late(entry) if self._trouble or self._denied_until else entry):
            self._note(f"Pass {entry.position.number} is lost to the broker: {MAX_OWED} are waiting.")

    def _connect(self) -> Connection:
        """Only MQTT 5 tells of a denied topic, but some brokers speak only 3.1.1."""
        will = f"{self._topic}/status", OFFLINE
        try:
            return Connection(self._broker, MQTTProtocolVersion.MQTTv5, will)
        except HungUpError:
            connection = Connection(self._broker, MQTTProtocolVersion.MQTTv311, will)
            self._note("The broker speaks only MQTT 3, so it will not say if it denies the topic.")
            return connection

    def _run(self) -> None:
        while True:
            try:
                with closing(self._connect()) as connection:
                    if self._trouble:
                        self._note("The broker is back.")
                    self._trouble = None
                    self._serve(connection)
                    return
            except DeviceError as error:
                if self._trouble is None:
                    self._note(f"Holding readings for the broker, and trying again: {error}.")
                self._trouble = str(error)
            if self._closing.wait(RETRY_S):
                return

    def _send(self, connection: Connection, kind: str, message: dict[str, Any]) -> bool:
        """Whether the broker took it. A denial is reported once, and that topic is tried again later."""
        if time.monotonic() < self._denied_until.get(kind, 0):
            return False
        try:
            connection.publish(f"{self._topic}/{kind}", message, retain=kind == "status")
        except DeniedError as error:
            if kind not in self._denied_until:
                self._note(f"The broker delivers nothing there, so look at its access rules: {error}.")
            self._denied_until[kind] = time.monotonic() + RETRY_S
            return False
        if self._denied_until.pop(kind, None):
            self._note(f"The broker now takes {self._topic}/{kind}.")
        return True

    def _send_oldest(self, connection: Connection) -> bool:
        """Whether the outbox has moved on."""
        if not self._outbox.owed:
            return False
        entry = self._outbox.owed[0]
        kind = "reading" if isinstance(entry, PassEntry) else "check"
        # Access rules that predate TOPIC/check must not hold up the readings behind a check.
        done = self._send(connection, kind, entry.to_json()) or (kind == "check" and not self._all_denied)
        if done:
            self._outbox.confirm_oldest()
        return done

    @property
    def _all_denied(self) -> bool:
        return "status" in self._denied_until

    def _status(self) -> dict[str, Any]:
        view = self.view
        boot, number = view.position or (None, None)
        current = view.reading is not None and view.reading.final
        return {"state": view.state, "current": current, "boot": boot, "pass": number, "faults": view.faults}

    def _serve(self, connection: Connection) -> None:
        sent_status, sent_at = None, 0.0
        while not self._closing.is_set():
            busy = self._send_oldest(connection)
            if (status := self._status()) != sent_status or time.monotonic() - sent_at > STATUS_EVERY_S:
                self._send(connection, "status", status | {"time": timestamp()})
                sent_status, sent_at = status, time.monotonic()
            if not busy:
                connection.idle()
        self._send(connection, "status", OFFLINE | {"time": timestamp()})
        while self._send_oldest(connection):
            pass

    def close(self) -> None:
        self._closing.set()
        self._thread.join(CLOSING_S)
        if self._outbox.owed:
            self._note(f"{len(self._outbox.owed)} reading(s) never reached the broker.")
