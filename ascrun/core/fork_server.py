"""A process that outlives a stage, and starts commands by forking. `process.start_fork_server` makes one."""

from __future__ import annotations

import contextlib
import os
import select
import time
from collections.abc import Callable, Mapping, Sequence
from typing import IO, NamedTuple

from ascrun.core.errors import HostError

_FORK_SECONDS = 60.0


class ForkServer:
    """It talks in lines, and exits when its socket closes. It answers a request with "pid N", then "exit N"."""

    def __init__(self, channel: int, output: IO[bytes], tag: str, stop: Callable[[], None]) -> None:
        self.tag = tag  # which its forks inherit
        self._channel = channel
        self._output = output
        self.stop = stop  # ends it with all that it started, from any thread
        self._received = b""
        self._is_gone = False
        self._is_busy = False

    @property
    def has_printed(self) -> bool:
        return os.fstat(self._output.fileno()).st_size > 0

    @property
    def is_idle(self) -> bool:
        while not self._is_gone and self._read(0):
            pass
        return not self._is_gone and not self._is_busy

    def receive(self, seconds: float) -> str | None:
        deadline = time.monotonic() + seconds
        while b"\n" not in self._received:
            if self._is_gone or not self._read(max(0, deadline - time.monotonic())):
                return None
        line, _, self._received = self._received.partition(b"\n")
        return line.decode()

    def fork(self, request: str) -> Fork:
        self._is_busy = True
        data = f"{request}\n".encode()
        with contextlib.suppress(OSError):
            while data:
                data = data[os.write(self._channel, data) :]
        word, _, pid = (self.receive(_FORK_SECONDS) or "").partition(" ")
        if word != "pid":
            raise _lost()
        return Fork(int(pid), self)

    def exit_code(self) -> int | None:
        """That of the fork, once it has ended."""
        line = self.receive(0)
        self._is_busy = line is None
        return None if line is None else int(line.removeprefix("exit "))

    def descriptor(self) -> int:
        """Readable when there is news. The caller closes it."""
        return os.dup(self._channel)

    def require_alive(self) -> None:
        if self._is_gone:
            raise _lost()

    def end(self) -> None:
        self.stop()
        os.close(self._channel)
        self._output.close()

    def _read(self, seconds: float) -> bool:
        news = select.poll()
        news.register(self._channel, select.POLLIN)
        if not news.poll(1000 * seconds):
            return False
        try:
            data = os.read(self._channel, 1 << 16)
        except ConnectionError:
            data = b""
        self._received += data
        self._is_gone = not data
        return True


def _lost() -> HostError:
    return HostError(
        "the Python that starts the project's scripts was killed",
        "Check that memory suffices. With ASCRUN_WARM_PYTHON=0 each script has a Python of its own.",
    )


class Fork:
    """As much of a Popen as supervising needs."""

    def __init__(self, pid: int, server: ForkServer) -> None:
        self.pid = pid
        self.server = server
        self.returncode: int | None = None

    def poll(self) -> int | None:
        if self.returncode is None:
            self.returncode = self.server.exit_code()
        return self.returncode


class Forker(NamedTuple):
    """A server, and how to word a request for a command with its environment, folder and log."""

    server: ForkServer
    request: Callable[[Sequence[str], Mapping[str, str], str, str], str]
