"""The library that keeps a program's last lines through a crash, without slowing one that prints a lot."""

from __future__ import annotations

import contextlib
import os
import shutil
import zlib
from collections.abc import Mapping
from pathlib import Path

from ascrun.core import process
from ascrun.core.errors import HostError
from ascrun.core.files import is_file, own_folder

_SOURCE = Path(__file__).with_suffix(".c")


def variables(environment: Mapping[str, str]) -> dict[str, str]:
    """Empty where the library cannot be built or loaded. `stdbuf` then keeps the lines, but is slow on a flood."""
    with contextlib.suppress(OSError, ValueError, HostError):
        if library := _library():
            return {
                "LD_PRELOAD": ":".join(filter(None, (environment.get("LD_PRELOAD"), str(library)))),
                # AddressSanitizer refuses by default to come after another library.
                "ASAN_OPTIONS": "verify_asan_link_order=0:" + environment.get("ASAN_OPTIONS", ""),
            }
    return {}


def _library() -> Path | None:
    # Hosts of different kinds can share a home folder.
    key = zlib.crc32(_SOURCE.read_bytes() + f"{os.uname().machine} {os.confstr('CS_GNU_LIBC_VERSION')}".encode())
    folder = own_folder("cache")
    library = folder / f"buffering-{key:08x}.so"
    if any(separator in str(library) for separator in " :$"):  # LD_PRELOAD has no quoting
        return None
    if not is_file(library) and (compiler := shutil.which("cc", path=os.defpath)):
        folder.mkdir(parents=True, exist_ok=True)
        partial = folder / f".{library.name}.{os.urandom(4).hex()}"
        try:
            options = ["-O1", "-fno-builtin", "-shared", "-fPIC", "-pthread", "-o", str(partial), str(_SOURCE), "-ldl"]
            if process.capture([compiler, *options], {"PATH": os.defpath}, 60)[0] == 0:
                partial.replace(library)
        finally:
            partial.unlink(missing_ok=True)
    return library if is_file(library) and not os.statvfs(library).f_flag & os.ST_NOEXEC else None
