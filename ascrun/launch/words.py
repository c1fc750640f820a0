"""Ruling out, quickly, the words that a piece of a log does not hold."""

from __future__ import annotations

from collections.abc import Iterable

_LARGE_LOG_BYTES = 32 << 20  # below it, importing NumPy costs more than it saves
_CASE_BIT = 0x20
_PROBES = 5
_BY_FREQUENCY = b"zqjxkvbygwpfmucdlhrsnioate0123456789 "  # rarest first; any other byte is rarer still


class Search:
    """bytes.find reads about a gigabyte a second for each word. memchr and NumPy are many times faster."""

    def __init__(self, log_bytes: int) -> None:
        self._is_large = log_bytes > _LARGE_LOG_BYTES
        self._scratch = bytearray()

    def likely(self, piece: bytes, words: Iterable[bytes]) -> list[bytes]:
        """All the words, given in lower case, that the piece holds in any case, and seldom another."""
        known: dict[int, bool] = {}

        def has(byte: int) -> bool:
            if byte not in known:
                known[byte] = byte in piece or (ord("a") <= byte <= ord("z") and byte ^ _CASE_BIT in piece)
            return known[byte]

        possible = [word for word in words if len(word) <= len(piece) and all(map(has, word))]
        return self._probed(piece, possible) if possible and self._is_large else possible

    def _probed(self, piece: bytes, words: list[bytes]) -> list[bytes]:
        import numpy as np

        # Kept from piece to piece: fresh arrays of this size cost more in page faults than in comparing.
        if len(self._scratch) < 3 * len(piece):
            self._scratch = bytearray(3 * len(piece))
        folded, *masks = np.frombuffer(self._scratch, np.uint8, 3 * len(piece)).reshape(3, -1)
        np.bitwise_or(np.frombuffer(piece, np.uint8), _CASE_BIT, out=folded)

        def may_hold(word: bytes) -> bool:
            starts = len(piece) - len(word) + 1
            alive, equal = (mask[:starts].view(bool) for mask in masks)
            first, *others = sorted(range(len(word)), key=lambda offset: _BY_FREQUENCY.find(word[offset]))[:_PROBES]
            np.equal(folded[first : first + starts], word[first] | _CASE_BIT, out=alive)
            for offset in others:
                alive &= np.equal(folded[offset : offset + starts], word[offset] | _CASE_BIT, out=equal)
                if not alive.any():
                    return False
            return True

        absent: list[bytes] = []
        for word in sorted(words, key=len):
            if any(part in word for part in absent) or not may_hold(word):
                absent.append(word)
        return [word for word in words if word not in absent]
