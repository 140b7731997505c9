"""Work for a board from other threads, which waits for the one thread that holds the board's port."""

from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from queue import Empty, SimpleQueue
from typing import Any, TypeVar

from roughcast.device.client import Board
from roughcast.device.link import Refusal
from roughcast_codegen.errors import DeviceError, InputError

Result = TypeVar("Result")
NO_LINK = "the board does not answer, so nothing was changed; check its cable and power"


class Order:
    """An action on the board, and the answer that its sender is waiting for."""

    def __init__(self, action: Callable[[Board], Any]) -> None:
        self.action = action
        self.result: Any = None
        self.answer: Future[Any] = Future()

    @contextmanager
    def answering(self) -> Iterator[None]:
        """A refusal concerns only the sender. A broken link concerns the watcher too."""
        try:
            yield
        except (InputError, Refusal) as refusal:
            self.answer.set_exception(refusal)
        except BaseException:
            self.answer.set_exception(DeviceError("the link broke; look whether the board took it"))
            raise
        else:
            self.answer.set_result(self.result)


class Orders:
    """A queue. An order that is not begun within `timeout` seconds is dropped, and never carried out late."""

    def __init__(self, timeout: float) -> None:
        self._timeout = timeout
        self._queue: SimpleQueue[Order] = SimpleQueue()

    def submit(self, action: Callable[[Board], Result]) -> Result:
        """Waits for the result, and raises what the action raised."""
        self._queue.put(order := Order(action))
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
