"""The host's C++ compiler, and the one place that starts a process."""

import os
import shlex
import subprocess
import sys

from . import DriverError, NeedsRealCann, ToolFailed


def run(command: list[str], *, stdin: bytes = b"", capture: bool = False) -> bytes:
    """Run a tool, pass on its diagnostics unless they come of a missing API, and return its stdout if captured."""
    # The diagnostics are read, so they must be in English.
    environment = {**os.environ, "LANGUAGE": "en"}
    output = subprocess.PIPE if capture else None
    try:
        done = subprocess.run(command, input=stdin, stdout=output, stderr=subprocess.PIPE, env=environment, check=False)
    except OSError as error:
        raise DriverError(f"cannot run {command[0]}: {error.strerror}") from error
    if done.returncode > 0:
        from . import limits

        if names := limits.missing_names(done.stderr):
            raise NeedsRealCann(limits.refusal(names))
    sys.stderr.buffer.write(done.stderr)
    sys.stderr.buffer.flush()
    if done.returncode < 0:
        raise DriverError(f"{command[0]} was killed by signal {-done.returncode}")
    if done.returncode:
        raise ToolFailed(done.returncode)
    return done.stdout or b""


class HostCompiler:
    def __init__(self) -> None:
        self.command = _find_command()
        try:
            done = subprocess.run(
                [*self.command, "-v"], input=b"", capture_output=True, env={**os.environ, "LC_ALL": "C"}, check=False
            )
        except OSError as error:
            raise DriverError(f"cannot run {self.command[0]}: {error.strerror}") from error
        if done.returncode:
            raise DriverError(f"`{shlex.join(self.command)} -v` failed; set CXX to g++ 9 or newer, or to clang++")
        # The banner names the version, target and configuration, also behind a wrapper such as ccache.
        banner = [line for line in (done.stdout + done.stderr).splitlines() if not line.startswith(b"COLLECT_GCC=")]
        self.identity = b"\n".join([*banner, *map(os.fsencode, self.command[1:])])
        self.is_clang = b"clang version" in self.identity


def _find_command() -> list[str]:
    chosen = os.environ.get("CXX", "").strip()
    try:
        words = [chosen] if os.path.isfile(chosen) else shlex.split(chosen)
    except ValueError as error:
        raise DriverError(f"CXX={chosen} cannot be split into words: {error}") from error
    # CXX=bisheng is a common setting with a real CANN, and would make this driver call itself.
    if words and not any(os.path.basename(word) in ("bisheng", "ccec") for word in words):
        program = _which(words[0])
        if program is None:
            raise DriverError(f"CXX names {words[0]}, which was not found")
        return [program, *words[1:]]
    for name in ("g++", "c++", "clang++"):
        if program := _which(name):
            return [program]
    raise DriverError("no C++ compiler was found; install g++ 9 or newer, or set CXX")


def _which(name: str) -> str | None:
    for folder in [""] if os.sep in name else os.get_exec_path():
        path = os.path.join(folder, name)
        if os.path.isfile(path) and os.access(path, os.X_OK):
            return os.path.abspath(path)
    return None
