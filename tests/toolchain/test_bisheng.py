"""bisheng without CMake, and the environment script."""

import os
import shutil
import subprocess

import pytest

from tests.toolchain.support import FAULT_EXIT_CODE

CPU = ("--npu-arch=dav-2201", "--run-mode=cpu", "-g")
KERNEL = """
__global__ __vector__ void hello(int value) { printf("block %d got %d\\n", (int)block_idx, value); }
void Greet() { hello<<<2, 0>>>(7); }
"""
MAIN = '#include "acl/acl.h"\nvoid Greet();\nint main() { aclrtSetDevice(0); Greet(); }\n'
GREETING = "block 0 got 7\nblock 1 got 7\n"


@pytest.fixture
def folder(tmp_path):
    folder = tmp_path / "算子 a"
    folder.mkdir()
    (folder / "kernel.asc").write_text(KERNEL)
    (folder / "main.cpp").write_text(MAIN)
    return folder


@pytest.mark.parametrize("selector", ["--run-mode=sim", "-lruntime_camodel"])
def test_one_step_builds_a_sim_program_that_still_runs_when_copied(toolchain, folder, tmp_path, selector):
    (folder / "kernel.asc").rename(folder / "kernel.cpp")
    libraries = ["-ltiling_api", "-lregister", "-lplatform", "-lascendcl", "-lm", "-ldl"]
    sources = ["main.cpp", "-x", "asc", "kernel.cpp"]
    toolchain.check("bisheng", *sources, "--npu-arch=dav-3510", "-g", selector, *libraries, "-o", "demo", cwd=folder)
    shutil.move(folder / "demo", tmp_path)
    assert subprocess.run([tmp_path / "demo"], cwd=tmp_path, env={}, capture_output=True, text=True).stdout == GREETING
    assert (tmp_path / "sim_log" / "trace.json").exists()


def test_objects_and_static_libraries(toolchain, folder):
    toolchain.check("bisheng", "-dc", "kernel.asc", *CPU, cwd=folder)
    toolchain.check("bisheng", "-lib", "kernel.asc", "-o", "libkernel.a", *CPU, cwd=folder)
    for kernel in (["kernel.o"], ["-L.", "-lkernel"]):
        toolchain.check("bisheng", "main.cpp", *kernel, "--run-mode=cpu", "-o", "demo", cwd=folder)
        assert toolchain.check(folder / "demo", cwd=folder).stdout == GREETING


def test_a_program_that_mixes_archs_stops_at_once(toolchain, folder):
    toolchain.check("bisheng", "-c", "kernel.asc", *CPU, "--npu-arch=dav-3510", cwd=folder)
    toolchain.check("bisheng", "kernel.o", "-x", "asc", "main.cpp", *CPU, "-o", "demo", cwd=folder)
    done = toolchain.run(folder / "demo", cwd=folder)
    assert done.returncode == FAULT_EXIT_CODE
    assert "mixes code built for" in done.stderr


def test_errors_point_at_the_users_lines_in_a_file_with_bom_crlf_and_gbk(toolchain, folder):
    lines = [
        b"\xef\xbb\xbf// " + "测试 k<<<1>>>(".encode("gbk"),
        b"template <int N> __global__ void k(int* p) {}",
        b"void f() {",
        b"    k<1>",
        b"        <<<first_typo,",
        b"           0>>>(",
        b"        second_typo);",
        b"    k<2><<<1, 0>>>(1.5);",
        b"    third_typo;",
        b"}",
    ]
    (folder / "bad.asc").write_bytes(b"\r\n".join(lines))
    done = toolchain.run("bisheng", "-c", "bad.asc", *CPU, cwd=folder)
    errors = [line for line in done.stderr.splitlines() if " error: " in line]
    assert done.returncode == 1
    assert sorted(line.split(":")[:2] for line in errors) == [["bad.asc", number] for number in "5789"]
    assert not (folder / "bad.o").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["kernel.asc", "--npu-arch=dav-2201"], "npu mode needs real CANN"),
        (["kernel.asc", "--npu-arch=dav-2201", "--run-mode=npu"], "needs real CANN"),
        (["kernel.asc", "--npu-arch=dav-2201", "--run-mode=gpu"], "use cpu or sim"),
        (["kernel.asc", "--npu-arch=dav-1001", "--run-mode=cpu"], "use dav-2201 or dav-3510"),
        (["-c", "kernel.asc"], "--npu-arch is missing"),
        (["-c", "kernel.asc", "main.cpp", *CPU, "-o", "both.o"], "several source files"),
        (["kernel.asc", *CPU, "-o"], "-o needs a value"),
        ([*CPU], "no input files"),
    ],
)
def test_a_request_that_cannot_be_served_says_why(toolchain, folder, arguments, message):
    done = toolchain.run("bisheng", *arguments, cwd=folder)
    assert done.returncode == 1
    assert done.stderr.startswith("bisheng: error: ")
    assert message in done.stderr


def test_cxx_chooses_the_host_compiler_unless_it_is_bisheng(toolchain, folder):
    assert "CXX names no-such-g++" in toolchain.run("bisheng", "--version", cwd=folder, CXX="no-such-g++").stderr
    assert "bundled toolchain" in toolchain.check("bisheng", "--version", cwd=folder, CXX="bisheng").stdout


def test_the_precompiled_header_is_used(toolchain, folder):
    if "clang" in toolchain.check("bisheng", "--version", cwd=folder).stdout:
        pytest.skip("only GCC gets a precompiled header")
    headers = toolchain.check("bisheng", "-c", "kernel.asc", *CPU, "-DOTHER=1", "-H", cwd=folder).stderr
    assert "iostream" not in headers
    assert "builtins.h" not in headers


def test_set_env_is_strict_mode_safe_and_repeatable(toolchain):
    script = (
        'set -eu; cd "$1"; source set_env.sh; cd /; source "$1/set_env.sh"; echo "$PATH"; echo "$CMAKE_PREFIX_PATH"'
    )
    done = subprocess.run(
        ["bash", "-c", script, "bash", toolchain.home], env={"PATH": os.defpath}, capture_output=True, text=True
    )
    assert done.stdout.splitlines() == [f"{toolchain.home}/bin:{os.defpath}", f"{toolchain.home}/lib64/cmake"]
    assert toolchain.env["ASCEND_HOME_PATH"] == str(toolchain.home)
