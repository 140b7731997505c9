"""A real MicroPython, its Unix port, with the ARM machine code under Unicorn. It runs the other files."""

import json
import os
import select
import socket
import subprocess
import threading
from pathlib import Path

import unicorn
from unicorn import arm_const

from support import program

HERE = Path(__file__).parent
ENTER_RAW, LEAVE_RAW = b"\x01", b"\x02"


def _environment(**more):
    facts = {
        "library": str(next(Path(unicorn.__file__).parent.glob("lib/libunicorn.[sd]*"))),
        "arch": unicorn.UC_ARCH_ARM,
        "mode": unicorn.UC_MODE_THUMB,
        "set_cpu": unicorn.UC_CTL_CPU_MODEL | 1 << 26 | unicorn.UC_CTL_IO_WRITE << 30,
        "cpu": arm_const.UC_CPU_ARM_CORTEX_M0,
        "registers": {
            name: getattr(arm_const, f"UC_ARM_REG_{name.upper()}") for name in ("r0", "r1", "r2", "sp", "lr")
        },
    }
    return os.environ | {"UNICORN": json.dumps(facts), "MICROPYPATH": f":{HERE}"} | more


def run_script(folder, script, arm=True):
    """What the script printed, a JSON value a line."""
    start = "import json, thumb\nthumb.import_ra_core()\n" if arm else "import json\n"
    command = [program("micropython"), "-c", start + script]
    done = subprocess.run(
        command, cwd=folder, env=_environment(), capture_output=True, text=True, timeout=300
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return [json.loads(line) for line in done.stdout.splitlines()]


class UnixPico:
    """Boots like a Pico whose files are in `folder`, with the REPL or main.py on the socket `port`."""

    def __init__(self, folder, machine="Raspberry Pi Pico with RP2040", heap_bytes=2_000_000):
        self._heap_bytes = heap_bytes
        self.folder, self._machine, self._program = folder, machine, program("micropython")
        self._server = socket.create_server(("127.0.0.1", 0))
        self.port = f"socket://127.0.0.1:{self._server.getsockname()[1]}"
        self._usb, self._console = socket.socketpair()
        self._raw = self._closing = False
        self._thread = threading.Thread(target=self._serve)

    def __enter__(self):
        self._boot()
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._closing = True
        self._thread.join()
        self._process.kill()
        self._process.wait()
        for end in (self._server, self._usb, self._console):
            end.close()

    def cut_power(self):
        self._raw = False
        process = self._process
        process.kill()
        process.wait()

    def _boot(self):
        environment = _environment(MACHINE=self._machine, RAW_REPL="yes" * self._raw)
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), self._console)
        command = [self._program, "-X", f"heapsize={self._heap_bytes}", "-i", "-c", "import pico_boot"]
        self._process = subprocess.Popen(command, cwd=self.folder, env=environment, **streams)
        self._usb.sendall(ENTER_RAW * self._raw)

    def _serve(self):
        host = None
        while not self._closing:
            ready, _, _ = select.select([self._usb, host or self._server], [], [], 0.02)
            try:
                if self._server in ready:
                    host, _ = self._server.accept()
                    host.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                if self._usb in ready and (data := self._usb.recv(4096)) and host:
                    host.sendall(data)
                if host in ready:
                    self._from_host(host.recv(4096))
            except ConnectionError:
                host = host.close()
            if (
                not ready and self._process.poll() is not None
            ):  # on the Unix port a soft reset ends the process
                self._console.sendall(b"MPY: soft reboot\r\n")
                self._boot()
        if host:
            host.close()

    def _from_host(self, data):
        if not data:
            raise ConnectionError
        if ENTER_RAW in data or LEAVE_RAW in data:
            self._raw = data.rfind(ENTER_RAW) > data.rfind(LEAVE_RAW)
        self._usb.sendall(data)
