import getpass
import json
import os
import socket
import subprocess
from contextlib import closing, contextmanager

import paho.mqtt.client as paho
import pytest

from roughcast.core.reading import Reading
from roughcast.production.mqtt import PASSWORD_VARIABLE, Publisher
from roughcast.production.state import View
from support import program
from support.monitor_bench import Monitor, grind, held_board, until

PASSWORD = "s3cret/@:"


class Broker:
    """A real mosquitto on loopback, with TLS and a password, that keeps sessions over a restart."""

    def __init__(self, folder):
        self.certificate, self._process = folder / "certificate.pem", None
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.url = f"mqtts://plant@127.0.0.1:{self.port}/cell/4"
        make_key = "req -x509 -newkey rsa:2048 -nodes -subj /CN=broker -addext subjectAltName=IP:127.0.0.1"
        for command in (
            [program("openssl"), *make_key.split(), "-keyout", "key.pem", "-out", self.certificate],
            [program("mosquitto_passwd"), "-b", "-c", "passwords", "plant", PASSWORD],
        ):
            subprocess.run(command, cwd=folder, check=True, capture_output=True)
        self._settings = folder / "mosquitto.conf"
        self._settings.write_text(
            f"user {getpass.getuser()}\npassword_file {folder}/passwords\n"
            f"persistence true\npersistence_location {folder}/\n"
            f"listener {self.port} 127.0.0.1\ncertfile {self.certificate}\nkeyfile {folder}/key.pem\n"
        )

    def start(self):
        self._process = subprocess.Popen(
            [program("mosquitto"), "-c", self._settings], stderr=subprocess.DEVNULL
        )

    def stop(self):
        self._process.terminate()
        self._process.wait()

    @contextmanager
    def subscriber(self, name):
        """Yields the messages received, by the last part of their topic."""
        received = {"reading": [], "status": []}
        client = paho.Client(paho.CallbackAPIVersion.VERSION2, name, clean_session=False)
        client.tls_set(str(self.certificate))
        client.username_pw_set("plant", PASSWORD)
        client.reconnect_delay_set(1, 1)
        client.on_connect = lambda *_: client.subscribe("cell/4/+", qos=1)
        client.on_message = lambda _c, _u, m: received[m.topic.split("/")[-1]].append(json.loads(m.payload))
        client.connect_async("127.0.0.1", self.port)
        client.loop_start()
        try:
            yield received
        finally:
            client.disconnect()
            client.loop_stop()


@pytest.fixture
def broker(tmp_path):
    broker = Broker(tmp_path)
    broker.start()
    yield broker
    broker.stop()


def monitoring(board, broker, password=PASSWORD, trusted=True):
    arguments = ["--set", "depth_um=80", "--mqtt", broker.url, *(["--mqtt-ca", broker.certificate] * trusted)]
    return Monitor(board, *arguments, env=os.environ | {"ROUGHCAST_MQTT_PASSWORD": password})


def test_every_pass_arrives_through_a_broker_restart_and_nothing_old_is_retained(broker):
    with held_board() as board, broker.subscriber("plant") as received, monitoring(board, broker) as monitor:

        def status_is(**fields):
            return until(lambda: received["status"] and fields.items() <= received["status"][-1].items())

        status_is(state="air", current=False)
        grind(board)
        status_is(current=True)
        broker.stop()
        monitor.noted("Holding readings")
        grind(board, 2)
        monitor.has(3)
        broker.start()
        until(lambda: len(received["reading"]) == 3)
        assert [row["ra_um"] for row in received["reading"]] == [row["ra_um"] for row in monitor.readings]
        assert [row["late"] for row in received["reading"]] == [False, True, True]

        board.unplug()
        status_is(state="no_link", current=False)
        monitor.process.kill()
        status_is(state="offline", current=False)
    with broker.subscriber("newcomer") as received:
        until(lambda: received["status"])
    assert received == {"reading": [], "status": [{"state": "offline", "current": False}]}


def test_status_does_not_stay_current_while_the_monitor_is_blocked(broker, monkeypatch):
    monkeypatch.setenv(PASSWORD_VARIABLE, PASSWORD)
    view = View("air", Reading(7, True, 1.0, 3.0, 0.5, 0.4, 0.6, "none", (), {}, {}, "0a0b0c0d"))
    with (
        broker.subscriber("plant") as received,
        closing(Publisher(broker.url, broker.certificate, "port", print)) as publisher,
    ):
        until(lambda: publisher.show(view) or (received["status"] and received["status"][-1]["current"]))
        until(lambda: not received["status"][-1]["current"])
        assert received["status"][-1]["state"] == "no_link"


@pytest.mark.parametrize(
    ("password", "trusted", "cause"), [("wrong", True, "Not authorized"), (PASSWORD, False, "not trusted")]
)
def test_a_refusing_broker_is_named_and_monitoring_goes_on(broker, password, trusted, cause):
    with (
        broker.subscriber("probe"),
        held_board() as board,
        monitoring(board, broker, password, trusted) as monitor,
    ):
        monitor.noted(cause)
        grind(board)
        monitor.has(1)
        assert monitor.stop() == 0
    assert "1 reading(s) never reached" in monitor.notes[-1]
    assert password not in "".join(monitor.notes)


@pytest.mark.parametrize(
    "url", ["http://u:hush@127.0.0.1:1", "mqtt://u:hush@127.0.0.1:x", "mqtt://u:hush@127.0.0.1/a/#", "hush"]
)
def test_bad_url_is_refused_without_repeating_it(cli, url):
    refusal = cli("monitor", "loop://", "--mqtt", url).refusal
    assert "mqtt://" in refusal and "hush" not in refusal
