"""Stand-in CANN installs, in both layouts, with the faults of the real scripts and CMake modules."""

import platform
import shutil
import subprocess
from pathlib import Path

HERE = Path(__file__).parent
MACHINE = f"{platform.machine()}-linux"
HONOURS = {"8.5.0": "", "9.0.0-beta.1": "sim", "9.0.1": "sim;cpu"}
LIBRARIES = ("runtime_camodel", "cpudebug", "tikcpp_debug", "tiling_api", "platform", "ascendcl")

# The path is baked in, another install's entries stay, `set -u` is fatal, and search paths end in a colon.
SCRIPT = """\
echo "[INFO]: vendors is empty"
export ASCEND_TOOLKIT_HOME="{home}"
export ASCEND_HOME_PATH=$ASCEND_TOOLKIT_HOME ASCEND_OPP_PATH=$ASCEND_TOOLKIT_HOME/opp
export PATH=$ASCEND_TOOLKIT_HOME/bin:$PATH
export LD_LIBRARY_PATH=$ASCEND_TOOLKIT_HOME/lib64:$LD_LIBRARY_PATH
export PYTHONPATH=$ASCEND_TOOLKIT_HOME/python/site-packages:$PYTHONPATH
{more}
grep -q no-driver /dev/null
"""


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def link(path, target):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.unlink(missing_ok=True)
    path.symlink_to(target)


def _common(home, version):
    write(home / MACHINE / "ascend_toolkit_install.info", f"package_name=Ascend-cann-toolkit\nversion={version}\n")
    compiler = home / MACHINE / "ccec_compiler/bin/bisheng"
    write(compiler, (HERE / "bisheng").read_text())
    compiler.chmod(0o755)
    link(home / "bin/bisheng", f"../{MACHINE}/ccec_compiler/bin/bisheng")
    write(home / "compiler/tikcpp/ascendc_kernel_cmake/ascendc.cmake", (HERE / "cmake/ascendc.cmake").read_text())
    write(home / "tools/simulator/Ascend910B1/lib/libruntime_camodel.so", "/* empty */")
    for name in LIBRARIES:
        write(home / f"lib64/lib{name}.so", "/* an empty linker script */")
    (home / "opp/vendors").mkdir(parents=True, exist_ok=True)


def install(root, version="9.1.0", default=True):
    """The layout of 8.5 and later. Returns the install's home."""
    home = root / f"cann-{version}"
    _common(home, version)
    modules = home / "compiler/tikcpp/ascendc_kernel_cmake/asc_modules"
    modules.mkdir(exist_ok=True)
    for file in (HERE / "cmake").glob("CMake*"):
        shutil.copy(file, modules)
    separator = "" if version in HONOURS else " "
    honours = HONOURS.get(version, "sim;cpu;arch")
    write(modules / "release.cmake", f'set(STANDIN_HONOURS "{honours}")\nset(STANDIN_SEPARATOR "{separator}")\n')
    package = "ASCConfig.cmake" if version.startswith("8.") else "asc-config.cmake"
    write(home / "lib64/cmake" / package, (HERE / "cmake/asc-config.cmake").read_text())
    more = "export CMAKE_PREFIX_PATH=$ASCEND_TOOLKIT_HOME/lib64/cmake:$CMAKE_PREFIX_PATH"
    write(home / "set_env.sh", SCRIPT.format(home=home, more=more))
    if default:
        link(root / "cann", home.name)
    return home


def install_old(root, version="8.1.RC1", default=True):
    """The layout up to 8.3, where `latest` is a real folder of links. Returns the version's own folder."""
    home = root / "ascend-toolkit" / version
    _common(home, version)
    write(home / "compiler/version.info", f"Version=7.7.0.1.238\nversion_dir={version}\n")
    write(home / MACHINE / "script/set_env.sh", SCRIPT.format(home=home, more=""))
    link(home.parent / version.rsplit(".", 1)[0], version)
    if default:
        latest = home.parent / "latest"
        for name in ("bin", "compiler", "lib64", "tools", "opp", f"{MACHINE}/ascend_toolkit_install.info"):
            link(latest / name, home / name)
        write(home.parent / "set_env.sh", SCRIPT.format(home=latest, more=""))
    return home


def shared_library(path, code, *options):
    path.parent.mkdir(parents=True, exist_ok=True)
    subprocess.run(["gcc", "-shared", "-fPIC", "-o", path, "-xc", "-", *options], input=code.encode(), check=True)


def need_driver(home):
    """ACL links the driver, of which the install has only a stub. Beside that lies a stub of ACL itself."""
    stubs = home / MACHINE / "devlib"
    shared_library(stubs / "libascend_hal.so", 'const char* halName(void) { return "stub"; }')
    shared_library(stubs / "libascendcl.so", 'const char* aclDriver(void) { return "stub of ACL"; }')
    acl = "const char* halName(void); const char* aclDriver(void) { return halName(); }"
    shared_library(home / "lib64/libascendcl.so", acl, f"-L{stubs}", "-lascend_hal")
    link(home / "runtime/lib64/stub", f"../../{MACHINE}/devlib")


def calls(home):
    log = home / "bisheng.log"
    return log.read_text().splitlines() if log.exists() else []


def compiles(home):
    return [call for call in calls(home) if " -c " in call]
