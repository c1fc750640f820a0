"""Finding and ending everything that a command started, also what left its process group."""

from __future__ import annotations

import contextlib
import os
import signal
import time
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import psutil

_TAG_VARIABLE = "ASCRUN_PROCESS_TAGS"
_GRACE_SECONDS = 2.0
_KILL_SECONDS = 5.0
_PR_SET_CHILD_SUBREAPER = 36

_leaders: set[int] = set()
_adopting = False


def adopt_orphans() -> None:
    """Become the parent of orphaned descendants, so that even a daemon that dropped every trace of us is found.

    Only for a process whose children all come from `core.process`: any other child would be taken for an orphan.
    """
    import ctypes

    global _adopting
    _adopting = ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) == 0


def _pids() -> set[int]:
    return {int(name) for name in os.listdir("/proc") if name.isdigit()}


class Tree:
    """The processes of one command: its session, whatever carries its tag or writes its log, and their descendants."""

    def __init__(self, log: os.stat_result) -> None:
        self._log = log
        self._tag = os.urandom(8).hex()
        self._earlier = _pids()
        self._leader = -1
        self._known: set[psutil.Process] = set()

    def variables(self, environment: Mapping[str, str]) -> dict[str, str]:
        # Tags add up, so that an ascrun started by a stage stays part of that stage.
        return {_TAG_VARIABLE: f"{environment.get(_TAG_VARIABLE, '')} {self._tag}".strip()}

    def follow(self, leader: int) -> None:
        self._leader = leader
        self._earlier.discard(leader)
        _leaders.add(leader)

    def end(self, reap: Callable[[], object]) -> None:
        """TERM, wait, KILL. A process stuck in the NPU driver can outlast even that, so the wait has an end."""
        started = time.monotonic()
        asked: set[psutil.Process] = set()
        while members := self._members(reap):
            import psutil

            waited = time.monotonic() - started
            if waited > _GRACE_SECONDS + _KILL_SECONDS:
                break
            for member in members:
                with contextlib.suppress(psutil.Error):
                    if waited > _GRACE_SECONDS:
                        member.kill()
                    elif member not in asked:
                        member.terminate()
                        member.send_signal(signal.SIGCONT)
            asked |= members
            time.sleep(0.02)
        reap()
        _leaders.discard(self._leader)

    def _members(self, reap: Callable[[], object]) -> set[psutil.Process]:
        reap()
        new = _pids() - self._earlier
        if not new:
            return set()
        import psutil

        parents: dict[psutil.Process, int] = {}
        for pid in new:
            with contextlib.suppress(psutil.Error, OSError):
                process = psutil.Process(pid)
                if process.status() != psutil.STATUS_ZOMBIE or process.num_threads() > 1:
                    parents[process] = process.ppid()
                    if process not in self._known and self._belongs(process):
                        self._known.add(process)
                elif self._is_orphan(process):
                    os.waitpid(pid, os.WNOHANG)
        members = self._known & parents.keys()
        while True:
            pids = {member.pid for member in members}
            children = {process for process, parent in parents.items() if parent in pids} - members
            if not children:
                self._known |= members
                return members
            members |= children

    def _is_orphan(self, process: psutil.Process) -> bool:
        return _adopting and process.ppid() == os.getpid() and process.pid not in _leaders

    def _belongs(self, process: psutil.Process) -> bool:
        if os.getsid(process.pid) == self._leader:
            return True
        tags = process.environ().get(_TAG_VARIABLE, "")
        if self._tag in tags or (not tags and self._is_orphan(process)):
            return True
        outputs = (f"/proc/{process.pid}/fd/{number}" for number in (1, 2))
        return any(os.path.exists(path) and os.path.samestat(os.stat(path), self._log) for path in outputs)
