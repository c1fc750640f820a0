"""Arrays that are defined with `__gm__`, which lie in device memory although nothing allocates them.

ascrun/gm_mark.h makes that word leave a marker. The input is preprocessed, and no line moves.
"""

import os
import re

from . import INCLUDE
from .launches import after_group, mask

MARK_FLAGS = ["-include", os.path.join(INCLUDE, "ascrun", "gm_mark.h")]

_ARRAY = re.compile(rb"__ascrun_gm\b[\w\s:]*?\b(\w+)\s*\[")
# The same among line markers. Few files have one, and masking takes time.
_MAY_BE_ARRAY = re.compile(rb"__ascrun_gm(?:[\w\s:]|#.*\n)*\[")
_NOT_DEFINED = re.compile(rb"[(,<]|\b(?:typedef|using)\b")


def register(source: bytes) -> bytes:
    """Follow each definition with a variable that tells the runtime of it, and take the markers out."""
    pieces, done = [], 0
    code = mask(source) if _MAY_BE_ARRAY.search(source) else b""
    for array in _ARRAY.finditer(code):
        before = code[max(code.rfind(each, 0, array.start()) for each in (b";", b"{", b"}")) + 1 : array.start()]
        end, has_value = array.end() - 1, False
        while end < len(code) and code[end] not in b";,)}":
            has_value |= code[end] in b"={"
            end = after_group(code, end) if code[end] in b"([{" else end + 1
        is_declaration = not has_value and re.search(rb"\bextern\b", before + array[0])
        if code.startswith(b";", end) and end >= done and not is_declaration and not _NOT_DEFINED.search(before):
            note = b" static const ::ascrun::GmVariable ascrun_gm_%s(%s);" % (array[1], array[1])
            pieces += [source[done : end + 1], note]
            done = end + 1
    return b"".join([*pieces, source[done:]]).replace(b"__ascrun_gm", b"")
