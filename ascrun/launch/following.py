"""Scanning a large log while the program still writes it, so that the verdict is ready when it ends."""

from __future__ import annotations

import contextlib
import os
import threading
from collections.abc import Callable, Iterator
from pathlib import Path

from ascrun.core import process
from ascrun.verdict.markers import Findings, Scanner
from ascrun.verdict.words import LARGE_LOG_BYTES

_POLL_SECONDS = 0.02
_HEAD_BYTES = 1 << 16


class Follower:
    def __init__(self, scanner: Scanner, log: Path) -> None:
        self._scanner = scanner
        self._log = log
        self._ended = threading.Event()
        self._abandoned = False
        self._found: Findings | None = None
        self._head = b""

    @contextlib.contextmanager
    def while_written(self) -> Iterator[None]:
        thread = threading.Thread(target=self._follow, daemon=True)
        with process.signals_held():
            thread.start()
        try:
            yield
        except BaseException:
            self._abandoned = True
            raise
        finally:
            self._ended.set()
        thread.join()

    def findings(self) -> Findings:
        """A program that opens /dev/stdout anew empties its log, and what was read of it then no longer counts."""
        if self._found is not None:
            with self._log.open("rb") as file:
                if file.read(_HEAD_BYTES) == self._head:
                    return self._found
        return self._scanner.scan(self._log)

    def _follow(self) -> None:
        with contextlib.suppress(OSError):
            while not os.path.exists(self._log) or os.path.getsize(self._log) <= LARGE_LOG_BYTES:
                if self._ended.wait(_POLL_SECONDS):
                    return
            with self._log.open("rb", buffering=0) as file:
                self._head = os.pread(file.fileno(), _HEAD_BYTES, 0)
                self._found = self._scanner.scan_stream(self._patiently(file.read), is_large=True)

    def _patiently(self, read: Callable[[int], bytes]) -> Callable[[int], bytes]:
        def wait_for_more(size: int) -> bytes:
            while not self._abandoned:
                was_complete = self._ended.is_set()
                if (data := read(size)) or was_complete:
                    return data
                self._ended.wait(_POLL_SECONDS)
            return b""

        return wait_for_more
