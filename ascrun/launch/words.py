"""Ruling out, quickly, the words that a piece of a log does not hold."""

from __future__ import annotations

from collections.abc import Iterable

_LARGE_LOG_BYTES = 32 << 20  # below it, importing NumPy costs more than it saves
_CASE_BIT = 0x20
_PROBES = 4


class Search:
    """bytes.find reads about a gigabyte a second for each word. memchr and NumPy are many times faster."""

    def __init__(self, log_bytes: int) -> None:
        self._is_large = log_bytes > _LARGE_LOG_BYTES

    def likely(self, piece: bytes, words: Iterable[bytes]) -> list[bytes]:
        """All the words, given in lower case, that the piece holds in any case, and seldom another."""
        known: dict[int, bool] = {}

        def has(byte: int) -> bool:
            if byte not in known:
                known[byte] = byte in piece or (ord("a") <= byte <= ord("z") and byte ^ _CASE_BIT in piece)
            return known[byte]

        possible = [word for word in words if len(word) <= len(piece) and all(map(has, word))]
        return _probed(piece, possible) if possible and self._is_large else possible


def _probed(piece: bytes, words: list[bytes]) -> list[bytes]:
    import numpy as np

    folded = np.frombuffer(piece, np.uint8) | _CASE_BIT

    def may_hold(word: bytes) -> bool:
        starts = len(piece) - len(word) + 1
        alive = folded[:starts] == word[0] | _CASE_BIT
        for offset in range(len(word) - 1, 0, -max(1, len(word) // _PROBES)):
            alive &= folded[offset : offset + starts] == word[offset] | _CASE_BIT
            if not alive.any():
                return False
        return True

    return [word for word in words if may_hold(word)]
