"""A Python that imports NumPy once, and runs each script in a fork of itself.

It is started by its path in the user's Python, which may be as old as 3.7, and imports nothing of ascrun. Its one
argument is a socket. Each message is a line; the first two are Python literals:

    sent once      the signatures of the files and folders that it started from, and the names of its packages
    received       the log, the folder, the command, and the variables to set
    sent           "pid N" from the fork, and then "exit N"

If anything is amiss it exits, and scripts get a Python of their own.
"""

# ruff: noqa: E402  (the module path is mended and noted before anything is imported through it)

from __future__ import annotations

import os
import site
import sys


def _signature(path: str) -> str:
    """As `core.files.signature`."""
    try:
        status = os.stat(path)
    except OSError:
        return "missing"
    return f"{status.st_ino}:{status.st_size}:{status.st_ctime_ns}"


if __name__ == "__main__":
    # A site hook or a variable has made this Python unusual.
    if "numpy" in sys.modules or sys.flags.inspect or getattr(sys.flags, "safe_path", False) or sys.gettrace():
        sys.exit(1)
    del sys.path[0]  # this file's folder
    _folders = {path: _signature(path) for path in filter(None, (*sys.path, site.USER_SITE, *site.getsitepackages()))}

import ast
import ctypes
import gc
import glob
import threading
import types

import numpy.random

# What `python script.py` itself calls, so that encodings, tracebacks and exit codes are the interpreter's own.
_run_file = ctypes.pythonapi.PyRun_SimpleFileExFlags
_run_file.argtypes = [ctypes.c_void_p, ctypes.c_char_p, ctypes.c_int, ctypes.c_void_p]
_fopen = ctypes.CDLL(None).fopen
_fopen.restype = ctypes.c_void_p


def _send(channel: int, message: str) -> None:
    data = f"{message}\n".encode()
    while data:
        data = data[os.write(channel, data) :]


def _greeting() -> str:
    modules = (getattr(module, "__dict__", {}).get("__file__") for module in list(sys.modules.values()))
    hooks = (path for folder in _folders for path in glob.glob(os.path.join(glob.escape(folder), "*.pth")))
    files = {path: _signature(path) for path in (*modules, *hooks) if isinstance(path, str)}
    return ascii(({**files, **_folders}, sorted({name.partition(".")[0] for name in sys.modules})))


def _serve(channel: int) -> tuple[bytes, bytes, list[bytes], dict[bytes, bytes]]:
    """Returns only in a fork."""
    gc.freeze()  # or each fork's last collection would copy the whole heap
    _send(channel, _greeting())
    with open(channel, "rb") as requests:
        for line in requests:
            pid = os.fork()
            if pid == 0:
                os.setsid()
                _send(channel, f"pid {os.getpid()}")
                return ast.literal_eval(line.decode())  # type: ignore[no-any-return]
            status = os.waitpid(pid, 0)[1]
            _send(channel, f"exit {os.WEXITSTATUS(status) if os.WIFEXITED(status) else -os.WTERMSIG(status)}")
    os._exit(0)


def _run(log: bytes, folder: bytes, command: list[bytes], variables: dict[bytes, bytes]) -> int:
    sink = os.open(log, os.O_WRONLY | os.O_APPEND)
    os.dup2(sink, 1)
    os.dup2(sink, 2)
    os.close(sink)
    os.chdir(folder)
    os.environb.update(variables)
    # Otherwise every generator of the night would draw the same "random" data.
    numpy.random.seed()
    words = [os.fsdecode(word) for word in command]
    sys.argv[:] = words[1:]
    if hasattr(sys, "orig_argv"):
        sys.orig_argv[:] = words
    sys.path.insert(0, os.path.dirname(os.path.realpath(words[1])))
    # No other reference to the module: at exit its globals would be wiped before their finalizers run.
    sys.modules["__main__"] = types.ModuleType("__main__")
    annotations: dict[str, object] = {"__annotations__": {}} if sys.version_info < (3, 14) else {}
    vars(sys.modules["__main__"]).update(annotations, __builtins__=sys.modules["builtins"])
    script = _fopen(command[1], b"rb")
    if not script:
        os.execv(words[0], words)  # which says why
    return 1 if _run_file(script, command[1], 1, None) else 0


if __name__ == "__main__":
    sys.exit(1 if threading.active_count() > 1 else _run(*_serve(int(sys.argv[1]))))
