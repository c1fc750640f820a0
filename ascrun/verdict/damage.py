"""Making a file wrong throughout, while it stays one that its reader can load."""

from __future__ import annotations

import io
import string
import zipfile
from pathlib import Path
from typing import IO

Part = tuple[float, float]  # from and to, as shares of the data

WHOLE = (0.0, 1.0)
_CHUNK_BYTES = 1 << 22
# As any type of number, each element gets the other sign and a size of at least 44, and stays finite.
_NUMBERS = bytes([0xD4] * 128 + [0x54] * 128)
_DIGITS = bytes.maketrans(b"0123456789", b"5678901234")
_LETTERS = string.ascii_letters.encode()
_WORDS = bytes.maketrans(b"0123456789" + _LETTERS, b"5678901234" + _LETTERS[13:] + _LETTERS[:13])
_RAW = (".bin", ".dat", ".raw")


def spoil(file: Path, part: Part = WHOLE) -> None:
    """In place."""
    if file.suffix not in _RAW and zipfile.is_zipfile(file):  # of NumPy or PyTorch
        with zipfile.ZipFile(file) as archive:
            members = {name: io.BytesIO(archive.read(name)) for name in archive.namelist()}
        with zipfile.ZipFile(file, "w") as archive:
            for name, member in members.items():
                if name.endswith(".npy") or "/data/" in name:
                    _translate(member, _NUMBERS, WHOLE)
                archive.writestr(name, member.getvalue())
        return
    file.chmod(0o600)
    with file.open("r+b") as opened:
        _translate(opened, _table(file), part)


def _table(source: Path) -> bytes:
    with source.open("rb") as file:
        start = file.read(4096)
    if source.suffix in (*_RAW, ".npy") or b"\0" in start or not (start.isascii() or source.suffix == ".log"):
        return _NUMBERS
    return _WORDS if source.suffix == ".log" or start.translate(_DIGITS) == start else _DIGITS


def _translate(file: IO[bytes], table: bytes, part: Part) -> None:
    head = file.read(_CHUNK_BYTES)
    header = head.find(b"\n", 10) + 1 if head.startswith(b"\x93NUMPY") else 0
    size = file.seek(0, io.SEEK_END) - header
    start, end = (header + round(size * share) for share in part)
    for position in range(start, end, _CHUNK_BYTES):
        file.seek(position)
        chunk = file.read(min(_CHUNK_BYTES, end - position))
        file.seek(position)
        file.write(chunk.translate(table))
