"""The folder that stands for CANN's lib64: the runtime and the AclNN library, under the names that projects link."""

import hashlib
import os
import sys
from collections.abc import Iterable
from pathlib import Path

from ascrun_bisheng import INCLUDE
from ascrun_bisheng.cache import RUNTIME, Cache
from ascrun_bisheng.host import HostCompiler, run

from . import HOME, names, write

# Names the symbols and data layouts that a package shares with these libraries. Deployed packages must keep running,
# so those are only ever added to, and this stays.
INTERFACE_VERSION = "3d2685e5086f39d9"
DESCRIBER = "describe-operators"
_LIBRARY = "libnnopbase.so"
_SOURCES = HOME / "nnopbase"
# Callers link opapi out of habit. CANN's own operators are not in it, and their headers need real CANN.
_ALIASES = ("acl_op_compiler", "exe_graph", "metadef", "opapi", "opp_registry", "register", "rt2_registry")
_DESCRIBER_SOURCE = """
extern "C" int AscrunDescribeLibrary(const char* path, const char* output);
int main(int count, char** words) { return count == 3 ? AscrunDescribeLibrary(words[1], words[2]) : 2; }
"""


def _digest(files: Iterable[Path]) -> str:
    return hashlib.sha256(b"\0".join(path.read_bytes() for path in sorted(files))).hexdigest()[:16]


class HostLibraries(Cache):
    def __init__(self) -> None:
        super().__init__(HostCompiler())
        self.sources = sorted([*_SOURCES.glob("*.h"), *_SOURCES.glob("*.cpp")])

    def library_folder(self) -> Path:
        runtime = Path(self.runtime_folder())
        name = f"host-{_digest(self.sources)}"
        return Path(self._once(name, _LIBRARY, lambda folder: self._build(Path(folder), runtime)))

    def _build(self, folder: Path, runtime: Path) -> None:
        print("[bundled] compiling the AclNN library, once for this compiler", file=sys.stderr, flush=True)
        for alias in _ALIASES:
            (folder / f"lib{alias}.so").symlink_to(_LIBRARY)
        for library in runtime.glob("lib*.so"):
            if library.resolve().name == RUNTIME and not (folder / library.name).is_symlink():
                (folder / library.name).symlink_to(os.path.relpath(runtime / RUNTIME, folder))

        for table, prefix in (("type_names", "DT_"), ("format_names", "FORMAT_")):
            write(folder / f"{table}.inc", "".join(f"NAMED({name})\n" for name in names.enumerators(prefix)))
        units = "".join(f'{{"{soc}", "{unit}"}},\n' for soc, unit in names.unit_of_soc().items())
        write(folder / "compute_units.inc", units)

        compiler = [*self.compiler.command, "-std=c++17", "-x", "c++", "-", "-x", "none", "-L", str(folder)]
        compiler += ["-Wl,-rpath,$ORIGIN", "-Wl,-rpath-link", "-Xlinker", str(folder)]
        search = [f"-I{each}" for each in (INCLUDE, _SOURCES, HOME / "runtime", folder)]
        unit = f'#define ASCRUN_INTERFACE_VERSION "{INTERFACE_VERSION}"\n'
        unit += "".join(f"#include <{path.name}>\n" for path in self.sources if path.suffix == ".cpp")
        shared = ["-fPIC", "-shared", "-pthread", f"-Wl,-soname,{_LIBRARY}", "-Wl,--no-undefined"]
        run(
            [*compiler, *search, *shared, "-lascrun_runtime", "-ldl", "-o", f"{folder}/{_LIBRARY}"], stdin=unit.encode()
        )
        run([*compiler, "-lnnopbase", "-o", f"{folder}/{DESCRIBER}"], stdin=_DESCRIBER_SOURCE.encode())
