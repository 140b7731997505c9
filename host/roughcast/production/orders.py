"""Work for a board from other threads, which waits for the one thread that holds the board's port."""

from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import Any, NamedTuple, TypeVar

from roughcast.device.client import Board
from roughcast_codegen.errors import DeviceError

Result = TypeVar("Result")
NO_LINK = "the board does not answer, so nothing was changed; check its cable and power"


class Order(NamedTuple):
    """An action on the board, and the answer that its sender is waiting for."""

    action: Callable[[Board], Any]
    answer: Future[Any]


class Orders:
    """A queue. An order that is not begun within `timeout` seconds is dropped, and never carried out late."""

    def __init__(self, timeout: float) -> None:
        self._timeout = timeout
        self._queue: SimpleQueue[Order] = SimpleQueue()

    def submit(self, action: Callable[[Board], Result]) -> Result:
        """Waits for the result, and raises what the action raised."""
        self._queue.put(order := Order(action, Future()))
        with suppress(TimeoutError):
            return order.answer.result(self._timeout)
        if order.answer.cancel():
            raise DeviceError(NO_LINK)
        return order.answer.result()

    def waiting(self) -> Iterator[Order]:
        """The caller must answer each."""
        with suppress(Empty):
            while order := self._queue.get_nowait():
                if order.answer.set_running_or_notify_cancel():
                    yield order

    def refuse_all(self) -> None:
        for order in self.waiting():
            order.answer.set_exception(DeviceError(NO_LINK))
