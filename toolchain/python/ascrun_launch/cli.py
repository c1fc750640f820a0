"""The commands of launch_main.py."""

import os
import sys
from pathlib import Path

from ascrun_bisheng import ARCHS, DriverError, ToolFailed, arch_number
from ascrun_bisheng.cache import read_chip_table
from ascrun_ops.install import Install

from . import headers

_ARCH_MACROS = {"dav-2201": "__DAV_C220__", "dav-2002": "__DAV_M200__", "dav-3002": "__DAV_M300__"}


def main(arguments: list[str]) -> int:
    try:
        match arguments:
            case ["prepare"]:
                _prepare()
            case ["headers", folder, *objects]:
                headers.write_all(Path(folder), [Path(each) for each in objects])
            case _:
                raise DriverError(f"unexpected arguments: {' '.join(arguments)}")
    except ToolFailed as failure:
        return failure.exit_code
    except (DriverError, OSError) as error:
        print(f"[bundled] error: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0


def _prepare() -> None:
    """Print the install, its SoCs, and the files whose change calls for configuring again."""
    install = Install()
    home = install.home()
    lines = [home, " ".join(_socs()), home / "lib64/libnnopbase.so", *install.sources, *install.dependencies()]
    sys.stdout.buffer.write(os.fsencode("".join(f"{line}\n" for line in lines)))


def _socs() -> list[str]:
    """NAME,ARCH,MACRO... for each. CANN also takes ascend910B1 and ascend310p."""
    rows = {}
    for chip in read_chip_table()["chips"]:
        if (arch := chip["arch"]) not in ARCHS:
            continue
        macros = [f"__NPU_ARCH__={arch_number(arch)}", f"__CCE_AICORE__={ARCHS[arch]}", _ARCH_MACROS.get(arch)]
        for name in (*chip["socs"], *(soc.replace("A", "a", 1) for soc in chip["socs"]), chip["compute_unit"]):
            rows[name] = ",".join(filter(None, [name, arch, *macros]))
    return list(rows.values())
