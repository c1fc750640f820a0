"""What the kernel launch projects of CANN 7 and 8 have in common: tikicpulib for cpu mode, and the simulator."""

from __future__ import annotations

from pathlib import Path

from ascrun.core.files import is_dir
from ascrun.core.mode import Mode
from ascrun.core.model import Case


def soc_name(case: Case) -> str:
    """CANN 8.1 has no simulator for Ascend910B4-1, and its build would paste that name into a C++ identifier."""
    soc = case.chip.soc
    return soc if is_dir(case.toolchain.home / "tools/simulator" / soc) else soc.partition("-")[0]


def defines(case: Case) -> dict[str, str]:
    """The projects look for tikicpulib in the install only if the environment has no CMAKE_PREFIX_PATH."""
    package = case.toolchain.home / "tools/tikicpulib/lib/cmake"
    return {"tikicpulib_DIR": str(package)} if is_dir(package) else {}


def library_folders(case: Case, *preferred_socs: str) -> list[Path]:
    own_tools, socs = case.toolchain.home / "tools", dict.fromkeys((*preferred_socs, soc_name(case)))
    simulator = [own_tools / "simulator" / soc / "lib" for soc in socs]
    on_cpu = [own_tools / "tikicpulib/lib", *(own_tools / "tikicpulib/lib" / soc for soc in socs)]
    return {Mode.NPU: [], Mode.SIM: simulator, Mode.CPU: on_cpu + simulator}[case.mode]
