"""Which torch, torch_npu and CANN fit together. The releases are data, in presets/torch_npu.toml."""

from __future__ import annotations

import re
import shlex
from collections.abc import Mapping

from ascrun.cann import version
from ascrun.core import process
from ascrun.core.resources import preset_data
from ascrun.core.text import decode, printable

# Importing torch takes seconds, and importing a torch_npu that does not fit can crash.
_PROBE = """
import sys
sys.path[:] = filter(None, sys.path)
from importlib import metadata
for name in sys.argv[1:]:
    try:
        print("\\nversion of", name, metadata.version(name))
    except metadata.PackageNotFoundError:
        pass
"""


def installed(python: str, environment: Mapping[str, str]) -> tuple[str, str]:
    """The versions of torch and torch_npu; empty for one that this Python lacks."""
    _, output = process.capture([python, "-c", _PROBE, "torch", "torch_npu"], environment, 60)
    found = dict(re.findall(r"(?m)^version of (\w+) (\S+)$", decode(output)))
    return printable(found.get("torch", "")), printable(found.get("torch_npu", ""))


def _releases() -> dict[str, str]:
    """The CANN of each torch_npu."""
    return {
        release: cann for cann, releases in preset_data("torch_npu")["released_with"].items() for release in releases
    }


def _public(text: str) -> str:
    return text.partition("+")[0]


def _torch_of(text: str) -> str:
    """2.1.0 for 2.1.0.post12, and for 2.1.0a0+cpu."""
    return re.split(r"(?<=[0-9])\.?[^0-9.]", text, maxsplit=1)[0]


def _is_same(first: str, second: str) -> bool:
    return version.parse(first) == version.parse(second)


def is_listed(torch_npu: str, cann: str) -> bool:
    paired = _releases().get(_public(torch_npu))
    return paired is not None and _is_same(paired, cann)


def misfits(torch: str, torch_npu: str, cann: str) -> list[str]:
    """Only what the table shows. It leaves out betas and patch releases, and those that came after it."""
    releases, needed, found = _releases(), _torch_of(torch_npu), []
    if needed != _torch_of(torch) and needed in map(_torch_of, releases):
        found.append(f"that torch_npu is for torch {needed}")
    paired, installed_cann = releases.get(_public(torch_npu)), version.parse(cann)
    if paired and installed_cann and not _is_same(paired, cann):
        is_older = installed_cann.key[:2] < version.sort_key(paired).key[:2]
        if is_older or any(_is_same(listed, cann) for listed in releases.values()):
            found.append(f"that torch_npu was released for CANN {paired}")
    return found


def advice(python: str, torch: str, cann: str) -> str:
    """The user's torch stays, if this CANN has a torch_npu for it."""
    fitting = [release for release, paired in _releases().items() if _is_same(paired, cann)]
    if not fitting:
        return "Install the torch and CANN that this torch_npu is for, or see the table at github.com/Ascend/pytorch."
    best = next((release for release in fitting if _torch_of(release) == _torch_of(torch)), fitting[0])
    return shlex.join([python, "-m", "pip", "install", f"torch=={_torch_of(best)}", f"torch-npu=={best}"])
