"""Where a kernel runs."""

from enum import Enum


class Mode(str, Enum):
    """It equals and prints as its string, which is what configs, JSON and the API's users have."""

    NPU = "npu"
    CPU = "cpu"
    SIM = "sim"

    def __str__(self) -> str:
        return self.value


MODES = tuple(Mode)
