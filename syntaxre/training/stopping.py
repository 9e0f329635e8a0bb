"""Ending on Ctrl-C or SIGTERM with a word on how to go on, and with the status 128 + the signal."""

import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from pytorch_lightning.utilities.exceptions import SIGTERMException

_SIGNALS = (signal.SIGINT, signal.SIGTERM)


class Stopped(SystemExit):
    def __init__(self, number: int) -> None:
        super().__init__(128 + number)
        self.signal = signal.Signals(number)


class Listener:
    """Stops at once, or while ``deferring`` notes the signal as ``pending``.

    A second Ctrl-C does not wait.
    """

    def __init__(self) -> None:
        self.deferring, self.pending = False, 0

    def listen(self) -> None:
        """Take the signals, also back from Lightning, whose handler ends with status 0."""
        if threading.current_thread() is threading.main_thread():
            for number in _SIGNALS:
                signal.signal(number, self)

    def __call__(self, number: int, _: object) -> None:
        at_once = not self.deferring or self.pending == number == signal.SIGINT
        self.pending = number  # also then, as Python swallows what is raised in a finaliser
        if at_once:
            raise Stopped(number)


@contextmanager
def stoppable(remedy: str) -> Iterator[Listener]:
    """Of nested uses, the outermost gives its ``remedy``."""
    listener, before = Listener(), {number: signal.getsignal(number) for number in _SIGNALS}
    listener.listen()
    try:
        try:
            yield listener
        except SIGTERMException:
            raise Stopped(signal.SIGTERM) from None
        except Exception:
            if listener.pending:  # the signal has killed a worker or another process
                raise Stopped(listener.pending) from None
            raise
    except Stopped as stop:
        is_first = os.environ.get("LOCAL_RANK", "0") == "0"
        if is_first and not isinstance(before[signal.SIGTERM], Listener):
            print(f"stopped by {stop.signal.name}; {remedy}", file=sys.stderr, flush=True)
        raise
    finally:
        if threading.current_thread() is threading.main_thread():
            for number, handler in before.items():
                signal.signal(number, signal.SIG_DFL if handler is None else handler)
