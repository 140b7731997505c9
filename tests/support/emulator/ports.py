"""Two ways for a host to reach an emulated board: in step with it, or through a socket."""

import select
import socket
import threading
import time
from contextlib import ExitStack, contextmanager, suppress
from queue import SimpleQueue
from types import SimpleNamespace

from roughcast.device.link import BAUD_CHANGE_S

STEP_S = 0.002
LONGEST_READ_S = 0.05


class DirectPort:
    """A serial port whose reads make emulated time pass. Its baud rate counts, as on a real cable."""

    name = "the emulated Pico"

    def __init__(self, pico):
        self.pico, self.line = pico, pico.console
        self.line.baud = self.line.bauds[0]

    @property
    def baudrate(self):
        return self.line.baud

    @baudrate.setter
    def baudrate(self, baud):
        self.line.baud = baud
        self.pico.run(BAUD_CHANGE_S)  # which the host now waits out by its own clock

    def close(self):
        self.line.baud = None

    def read(self, size):
        end = self.pico.now() + LONGEST_READ_S
        while not self.line.from_board and self.pico.now() < end:
            self.pico.run(STEP_S)
        data = bytes(self.line.from_board[:size])
        del self.line.from_board[:size]
        return data

    def write(self, data):
        self.line.write(data)


class Bridge:
    """A line as a socket on loopback, for one host at a time. With no host, the board's bytes are lost."""

    def __init__(self, line):
        self.line, self.host = line, None
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.url = f"socket://127.0.0.1:{self.listener.getsockname()[1]}"

    def shuttle(self):
        readable = select.select([self.host or self.listener], [], [], 0)[0]
        outgoing = self.line.read()
        if not self.host:
            if readable:
                self.host = self.listener.accept()[0]
                self.host.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            return
        with suppress(ConnectionError):
            self.host.sendall(outgoing)
            incoming = self.host.recv(65536) if readable else b""
            if incoming or not readable:
                self.line.write(incoming)
                return
        self.host.close()
        self.host = None

    def close(self):
        self.listener.close()
        if self.host:
            self.host.close()


@contextmanager
def serve(pico, each_step=lambda: None):
    """Runs the board in a thread, no faster than real time, and gives its `port` and `modbus_port`.

    Meanwhile touch the board only from that thread: through `each_step`, or `do(function)`.
    """
    errands, failures, done = SimpleQueue(), [], threading.Event()

    def work():
        try:
            while not done.is_set():
                started = time.monotonic()
                pico.run(STEP_S)
                each_step()
                for bridge in bridges:
                    bridge.shuttle()
                while not errands.empty():
                    errands.get()()
                time.sleep(max(0, started + STEP_S - time.monotonic()))
        except Exception as failure:
            failures.append(failure)
        finally:
            for bridge in bridges:
                bridge.close()

    def finish():
        done.set()
        thread.join()
        if failures:
            raise failures[0]

    bridges = [Bridge(pico.console), Bridge(pico.modbus)]
    thread = threading.Thread(target=work, daemon=True)
    thread.start()
    with ExitStack() as stack:
        stack.callback(finish)
        yield SimpleNamespace(port=bridges[0].url, modbus_port=bridges[1].url, do=errands.put)
