"""An extension with no kernel of its own, which opens an operator's package. It is one more caller of that operator."""

from __future__ import annotations

from ascrun.kinds.caller import Caller
from ascrun.kinds.extension import Extension


class Harness(Extension, Caller):
    pass
