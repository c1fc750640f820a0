"""A pipe into a log.

A program that writes the file itself loses lines without a word: on a full disk, or when it opens /dev/stdout anew,
which empties the file. One of those lines may have been its failure.
"""

from __future__ import annotations

import contextlib
import fcntl
import os
from typing import IO

_PIPE_BYTES = 1 << 20


class Relay:
    def __init__(self, log: IO[bytes]) -> None:
        self._log = log
        self.outlet, inlet = os.pipe()
        self.inlet = os.fdopen(inlet, "wb")
        os.set_blocking(self.outlet, False)
        with contextlib.suppress(OSError):  # only so that the program waits for us less often
            fcntl.fcntl(inlet, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)

    def __enter__(self) -> Relay:
        return self

    def __exit__(self, *error: object) -> None:
        try:
            self.pass_on()
        finally:
            self.inlet.close()
            os.close(self.outlet)

    def pass_on(self) -> None:
        """All that the pipe holds now. Raises OSError if the log cannot take it."""
        try:
            data = os.read(self.outlet, _PIPE_BYTES)
        except BlockingIOError:
            return
        try:
            while data:
                data = data[os.write(self._log.fileno(), data) :]
        except OSError as error:
            raise OSError(error.errno, f"the log was cut short: {error.strerror}", self._log.name) from None
