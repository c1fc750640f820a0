"""Ruling out, quickly, the words that a piece of a log does not hold."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache

LARGE_LOG_BYTES = 32 << 20  # below it, importing NumPy costs more than it saves
_CASE_BIT = 0x20
_BY_FREQUENCY = b"zqjxkvbygwpfmucdlhrsnioate0123456789 "  # rarest first; any other byte is rarer still


class Search:
    """bytes.find reads about a gigabyte a second for each word. memchr and NumPy are many times faster."""

    def __init__(self, is_large: bool) -> None:
        self._is_large = is_large
        self._scratch = bytearray()

    def likely(self, piece: bytes, words: Iterable[bytes]) -> list[bytes]:
        """All the words, given in lower case, that the piece holds in any case, and seldom another."""
        known: dict[int, bool] = {}

        def has(byte: int) -> bool:
            if byte not in known:
                known[byte] = byte in piece or (ord("a") <= byte <= ord("z") and byte ^ _CASE_BIT in piece)
            return known[byte]

        possible = [word for word in words if len(word) <= len(piece) and all(map(has, word))]
        return self._by_pairs(piece, possible) if possible and self._is_large else possible

    def _by_pairs(self, piece: bytes, words: list[bytes]) -> list[bytes]:
        """Compares two letters at a time, as a 16-bit number: in one row from the even places, in one from the odd."""
        import numpy as np

        size = len(piece) // 2
        # Kept from piece to piece: fresh arrays of this size cost more in page faults than in comparing.
        if len(self._scratch) < 6 * size:
            self._scratch = bytearray(6 * size)
        even, odd = np.frombuffer(self._scratch, "<u2", 2 * size).reshape(2, size)
        alive, equal = np.frombuffer(self._scratch, bool, 2 * size, offset=4 * size).reshape(2, size)
        for start, row in enumerate((even, odd)):
            letters = np.frombuffer(piece, np.uint8)[start : start + 2 * size]
            np.bitwise_or(letters, _CASE_BIT, out=row.view(np.uint8)[: len(letters)])

        def may_hold(word: bytes) -> bool:
            starts = size - len(word) // 2 + 1
            for row in (even, odd):
                for turn, (offset, pair) in enumerate(_pairs(word)):
                    np.equal(row[offset : offset + starts], pair, out=(equal if turn else alive)[:starts])
                    if turn:
                        alive[:starts] &= equal[:starts]
                    if not alive[:starts].any():
                        break
                else:
                    return True
            return False

        absent: list[bytes] = []
        for word in sorted(words, key=len):
            if any(part in word for part in absent) or not may_hold(word):
                absent.append(word)
        return [word for word in words if word not in absent]


@cache
def _pairs(word: bytes) -> list[tuple[int, int]]:
    """The place and value of each pair of letters, the rarest first."""
    pairs = [word[start : start + 2] for start in range(0, len(word) - 1, 2)]
    places = sorted(range(len(pairs)), key=lambda place: sum(map(_BY_FREQUENCY.find, pairs[place])))
    return [(place, int.from_bytes(pairs[place], "little") | _CASE_BIT * 0x101) for place in places]
