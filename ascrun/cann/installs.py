"""Finding the CANN installs of this machine, in both layouts."""

from __future__ import annotations

import os
import re
import shutil
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from ascrun.cann import version
from ascrun.core.files import entries, first_file, is_dir, is_file, read_fields, read_text_or_empty, real, system_path
from ascrun.core.mode import Mode
from ascrun.core.model import Toolchain
from ascrun.core.resources import VERSION, shipped

MACHINE_FOLDER = f"{os.uname().machine}-linux"
_PLATFORM_FOLDERS = tuple(dict.fromkeys((MACHINE_FOLDER, "x86_64-linux", "aarch64-linux")))
_INFO_FILES = ("ascend_toolkit_install.info", "ascend_all_cann_install.info")
_RECORD = "ascend_cann_install.info"


def bundled() -> Toolchain:
    home = shipped("toolchain")
    return Toolchain(
        kind="bundled",
        version=VERSION,
        home=home,
        script=home / "set_env.sh",
        found_by="part of ascrun",
        modes=(Mode.CPU, Mode.SIM),
        archs=("dav-2201", "dav-3510", "dav-2002", "dav-3002"),
        variables={"ASCRUN_TOOLCHAIN_PYTHON": sys.executable},
        damaging_variables={"ASCRUN_DAMAGE_RESULTS": "1"},
    )


def info_file(home: Path) -> Path | None:
    return first_file(home / folder / name for folder in _PLATFORM_FOLDERS for name in _INFO_FILES)


def identity(home: Path) -> Path:
    """The same for every name of one install. The old `latest` is a real folder of links, so resolve a file in it."""
    info = info_file(home)
    return real(info).parent.parent if info else real(home)


def is_bundled(home: Path) -> bool:
    return is_file(home / "set_env.sh") and is_file(home.parent / "presets" / "chips.toml")


def is_home(folder: Path) -> bool:
    """Whether ASCEND_HOME_PATH could name it. nnal, nnae and toolbox have a set_env.sh too, but no compiler."""
    if info_file(folder) or is_bundled(folder):
        return True
    named_so = re.fullmatch(r"cann(-\d.*)?", folder.name) or folder.parent.name == "ascend-toolkit"
    has_tools = any(is_dir(folder / part) for part in ("compiler/tikcpp", "tools/tikcpp", "lib64/cmake"))
    return bool(named_so or has_tools) and _script(folder) is not None


def _script(home: Path) -> Path | None:
    beside = [home.parent / "set_env.sh"] if home.name == "latest" else []
    fixed = [home / folder / "script" / "set_env.sh" for folder in _PLATFORM_FOLDERS]
    return first_file([home / "set_env.sh", *beside, *fixed, home / "bin" / "setenv.bash"])


def _version(home: Path) -> str:
    info = info_file(home)
    if info and (stated := read_fields(info).get("version")):
        return stated
    # `Version=` in compiler/version.info and the first half of version.cfg's pairs are internal numbers.
    running = re.search(r"toolkit_running_version=\[[^:\]]*:([^\]]+)\]", read_text_or_empty(home / "version.cfg"))
    from_folder = real(home).name.removeprefix("cann-")
    candidates = (running and running[1], read_fields(home / "compiler/version.info").get("version_dir"), from_folder)
    return next((text for text in candidates if text and version.parse(text)), "unknown")


def describe(home: Path, found_by: str) -> Toolchain:
    """The install at `home`. One that cannot be used has a `problem`."""
    if is_bundled(home):
        return replace(bundled(), found_by=found_by)
    if home.name != "latest" or home.is_symlink():
        home = real(home)
    script, stated = _script(home), _version(home)
    problem = ""
    if not is_dir(home):
        problem = f"{home} does not exist"
    elif not os.access(home, os.R_OK | os.X_OK):
        problem = f"{home} cannot be read by this user"
    elif script is None:
        problem = f"{home} has no set_env.sh"
    return Toolchain(
        "cann", stated, home, script or home / "set_env.sh", found_by, cann_version=stated, problem=problem
    )


def installs_in(place: Path, found_by: str) -> list[Toolchain]:
    """The installs in a root such as /usr/local/Ascend, its default first. A home gives just itself."""
    if is_home(place):
        return [describe(place, found_by)]
    old = place if place.name == "ascend-toolkit" or is_dir(place / "latest") else place / "ascend-toolkit"
    versions = [path for path in entries(place) if re.match(r"cann-\d", path.name) and is_dir(path)]
    versions += [path for path in entries(old) if path.name[0].isdigit() and is_dir(path)]
    others = sorted((describe(path, found_by) for path in versions), key=newest_first, reverse=True)
    # A dangling default is reported, not passed over: another version would be a silent switch.
    default = next((path for path in (place / "cann", old / "latest") if os.path.lexists(path)), None)
    defaults = [path for path in (place / "cann", old / "latest") if path == default or is_dir(path)]
    return unique([*(describe(path, found_by) for path in defaults), *others])


def newest_first(install: Toolchain) -> tuple[bool, version.Version]:
    return not install.problem, version.sort_key(install.version)


def unique(installs: list[Toolchain]) -> list[Toolchain]:
    by_identity: dict[Path, Toolchain] = {}
    for install in installs:
        by_identity.setdefault(identity(install.home), install)
    return list(by_identity.values())


def active() -> Toolchain | None:
    """The install that this shell has sourced."""
    for name in ("ASCEND_HOME_PATH", "ASCEND_TOOLKIT_HOME"):
        if value := os.environ.get(name):
            install = describe(Path(value).absolute(), name)
            if not os.path.isabs(value):
                # What CANN 9's script leaves behind when it is sourced by sh.
                return replace(install, problem=f"{name} is {value!r}, not an absolute path")
            return install
    return None


def _places() -> Iterator[tuple[Path, str]]:
    home = Path(os.path.expanduser("~"))
    if conda := os.environ.get("CONDA_PREFIX"):
        yield Path(conda) / "Ascend", "conda environment"
    yield home / "Ascend", "per-user install"
    yield system_path("/usr/local/Ascend"), "system install"


def _recorded() -> Iterator[Toolchain]:
    """The installer's record names the latest installation, which need not be the one in use."""
    for record in (Path(os.path.expanduser("~")) / "Ascend" / _RECORD, system_path("/etc/Ascend") / _RECORD):
        fields = read_fields(record)
        places = [Path(fields[key]) for key in ("install_path", "toolkit_installpath") if fields.get(key)]
        found = [install for place in places for install in installs_in(place, str(record))]
        yield from found
        if not found and fields.get("toolkit_installpath"):
            yield describe(places[-1], str(record))


def known() -> list[Toolchain]:
    """The installs in known places, in order of preference."""
    found = [install for place, found_by in _places() for install in installs_in(place, found_by)]
    return unique([*found, *_recorded()])


def on_path() -> list[Toolchain]:
    compiler = shutil.which("bisheng")
    home = next((folder for folder in Path(compiler).parents if is_home(folder)), None) if compiler else None
    return [describe(home, "bisheng on PATH")] if home and not is_bundled(home) else []


def every() -> list[Toolchain]:
    """All that can be found, the active one and its neighbours included."""
    current = active()
    if current is None or is_bundled(current.home):
        return unique([*known(), *on_path()])
    return unique([current, *known(), *installs_in(current.home.parent, "beside the active install"), *on_path()])
