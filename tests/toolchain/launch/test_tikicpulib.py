"""The calls of tikicpulib.h, and the install that projects find them in."""

import os
from pathlib import Path

import pytest

from tests.toolchain.support import FAULT_EXIT_CODE

# The first target is older than the package, so it is g++ alone that compiles its file.
LISTS = f"""cmake_minimum_required(VERSION 3.16)
project(calls CXX)
add_executable(calls "{Path(__file__).with_name("cpu_calls.cpp")}")
find_package(tikicpulib REQUIRED PATHS "$ENV{{ASCEND_HOME_PATH}}/tools/tikicpulib/lib/cmake")
target_link_libraries(calls tikicpulib::ascend910B1)
add_executable(table "{Path(__file__).with_name("gm_table.cpp")}")
target_link_libraries(table tikicpulib::Ascend910B4)
target_compile_options(calls PRIVATE -Wall -Werror)
target_compile_options(table PRIVATE -Wall -Werror)
"""


@pytest.fixture(scope="module")
def build(toolchain, tmp_path_factory):
    folder = tmp_path_factory.mktemp("calls")
    (folder / "CMakeLists.txt").write_text(LISTS)
    toolchain.check("cmake", "-S", folder, "-B", folder / "build", cwd=folder)
    toolchain.build(folder / "build")
    return folder / "build"


@pytest.fixture
def calls(toolchain, build):
    return lambda words, **variables: toolchain.run(build / "calls", *words.split(), cwd=build, **variables)


def test_the_kernel_mode_sets_the_cores_and_otherwise_the_kernel_does(calls):
    expected = {"mix 3": 306, "aic 3": 300, "aiv 50": 50, "unnamed 3": 303, "key 1": 202, "store 0": 5, "store 7": 0}
    assert {words: int(calls(words).stdout) for words in expected} == expected


def test_mistakes_are_faults(calls):
    for words, message in {
        "mix 26": "CANN's cpu mode takes 25",
        "aiv 51": "CANN's cpu mode takes 50",
        "aiv 0": "with 0 blocks",
        "store 8": "out of bounds",
        "host": "not in a live device allocation",
        "twice 1": "freed already",
    }.items():
        done = calls(words)
        assert done.returncode == FAULT_EXIT_CODE and message in done.stderr, words


def test_an_array_that_is_defined_with_gm_is_device_memory_and_another_is_not(toolchain, build):
    assert toolchain.check(build / "table", "gm", "2", cwd=build).stdout == "30\n"
    for words, message in {"gm 3": "bytes [12, 16) of a device allocation of 12", "host 0": "not in a live"}.items():
        done = toolchain.run(build / "table", *words.split(), cwd=build)
        assert done.returncode == FAULT_EXIT_CODE and message in done.stderr


def test_an_audit_spoils_what_the_kernel_wrote(calls):
    assert int(calls("store 0", ASCRUN_DAMAGE_RESULTS="1").stdout) != 5


def test_the_install_in_the_cache_has_the_folders_that_projects_name(toolchain, tmp_path):
    install = Path(toolchain.check("host-libraries", cwd=tmp_path).stdout.strip()).parent
    machine = f"{os.uname().machine}-linux"
    names = [
        *(f"{part}/include/acl/acl.h" for part in (".", "runtime", "acllib", machine)),
        *(f"{part}/libascendcl.so" for part in ("lib64", "lib64/stub", "runtime/lib64/stub", f"{machine}/lib64")),
        *(f"{part}/tikcpp/ascendc_kernel_cmake/ascendc.cmake" for part in ("compiler", "tools", machine)),
        "compiler/ccec_compiler/bin/ccec",
        "tools/simulator/Ascend310B4/lib/libruntime_camodel.so",
        "tools/tikicpulib/lib/include/tikicpulib.h",
    ]
    assert [name for name in names if not (install / name).is_file()] == []
    script = 'unset ASCEND_HOME_PATH; source "$0/bin/setenv.bash"; echo "$ASCEND_HOME_PATH"'
    assert toolchain.check("bash", "-c", script, install, cwd=tmp_path).stdout == f"{toolchain.home}\n"
