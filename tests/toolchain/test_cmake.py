"""The ASC CMake package, with real CMake."""

import json
import os
import shlex

import pytest

PROJECT = {
    "CMakeLists.txt": """
        cmake_minimum_required(VERSION 3.16)
        find_package(ASC REQUIRED)
        project(parts LANGUAGES ASC CXX)
        set(CMAKE_POSITION_INDEPENDENT_CODE ON)
        add_library(device_code STATIC increment.asc)
        add_library(operator SHARED launch.asc)
        ascendc_compile_definitions(operator PRIVATE BLOCKS=3)
        target_link_libraries(operator PRIVATE device_code)
        add_executable(demo main.cpp)
        target_link_libraries(demo PRIVATE operator ascendcl)
        add_executable(host_only soc.cpp)
        target_link_libraries(host_only PRIVATE ascendcl)
    """,
    "步长 step.h": "constexpr int STEP = 1;",
    "increment.asc": """
        #include "步长 step.h"
        __aicore__ void Increment(__gm__ int* value) { *value += STEP; }
    """,
    "launch.asc": """
        __aicore__ void Increment(__gm__ int* value);
        __global__ __vector__ void count(__gm__ int* value) { Increment(value); }
        void Count(int* value, void* stream) { count<<<BLOCKS, 0, stream>>>(value); }
    """,
    "main.cpp": """
        #include <cstdio>
        #include "acl/acl.h"
        void Count(int* value, void* stream);
        int main() {
            aclrtStream stream;
            int* device;
            int result;
            aclrtSetDevice(0);
            aclrtCreateStream(&stream);
            aclrtMalloc((void**)&device, 4, ACL_MEM_MALLOC_HUGE_FIRST);
            aclrtMemset(device, 4, 0, 4);
            Count(device, stream);
            aclrtSynchronizeStream(stream);
            aclrtMemcpy(&result, 4, device, 4, ACL_MEMCPY_DEVICE_TO_HOST);
            std::printf("%d\\n", result);
        }
    """,
    "soc.cpp": '#include <cstdio>\n#include "acl/acl.h"\nint main() { std::puts(aclrtGetSocName()); }',
}
ALONE = {
    "CMakeLists.txt": """
        cmake_minimum_required(VERSION 3.16)
        find_package(ASC REQUIRED)
        project(alone LANGUAGES ASC)
        add_executable(demo main.asc)
    """,
    "main.asc": 'int main() { printf("%d %d\\n", FROM_ENVIRONMENT, FROM_CACHE); }',
}


def write_project(folder, files):
    folder.mkdir()
    for name, text in files.items():
        (folder / name).write_text(text + "\n", encoding="utf-8")
    return folder


def compiled(log):
    return sorted(line.rsplit("/", 1)[1].strip("\"'") for line in log.splitlines() if "--asc-aicore-lang" in line)


@pytest.mark.parametrize(
    ("generator", "mode", "arch", "soc"),
    [("Unix Makefiles", "cpu", "dav-2201", "Ascend910B1"), ("Ninja", "sim", "dav-3510", "Ascend950PR_9599")],
)
def test_libraries_and_plain_cxx_share_one_device_and_a_header_edit_rebuilds(
    toolchain, tmp_path, generator, mode, arch, soc
):
    source = write_project(tmp_path / "算子 工程", PROJECT)
    build = tmp_path / "构建 out"
    toolchain.configure(source, build, "-G", generator, "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON", mode=mode, arch=arch)
    log = toolchain.build(build)

    assert toolchain.check(build / "demo", cwd=build).stdout == "3\n"
    assert (build / "sim_log" / "trace.json").exists() == (mode == "sim")
    assert toolchain.check(build / "host_only", cwd=build).stdout == f"{soc}\n"

    commands = [shlex.split(line) for line in log.splitlines() if "--asc-aicore-lang" in line]
    assert len(commands) == 2
    if generator == "Ninja":  # CMake's Makefile generator exports only the languages that it knows.
        entries = json.loads((build / "compile_commands.json").read_text(encoding="utf-8"))
        commands += [shlex.split(entry["command"]) for entry in entries if entry["file"].endswith(".asc")]
        assert len(commands) == 4
    for command in commands:
        assert f"--npu-arch={arch}" in command
        assert ("--run-mode=cpu" in command) == (mode == "cpu")
    (link,) = (line for line in log.splitlines() if " -o demo " in line)
    assert ("runtime_camodel" in link) == (mode == "sim")

    assert compiled(toolchain.build(build)) == []
    (source / "步长 step.h").write_text("constexpr int STEP = 5;\n")
    assert compiled(toolchain.build(build)) == ["increment.asc"]
    assert toolchain.check(build / "demo", cwd=build).stdout == "15\n"


def test_asc_alone_takes_flags_a_build_type_and_a_launcher(toolchain, tmp_path):
    source = write_project(tmp_path / "source", ALONE)
    launcher = tmp_path / "my launcher"
    launcher.write_text('#!/bin/sh\necho "$@" >> "$0.log"\nshift\nexec "$@"\n')
    launcher.chmod(0o755)
    options = [f"-DCMAKE_ASC_COMPILER_LAUNCHER={launcher};first", "-DCMAKE_BUILD_TYPE=Debug"]
    switches = ["-DCMAKE_ASC_RUN_MODE=cpu", "-DCMAKE_ASC_ARCHITECTURES=dav-2201", *options]
    toolchain.check("cmake", "-B", "build", *switches, cwd=source, ASCFLAGS="-DFROM_ENVIRONMENT=1")
    cache = (source / "build" / "CMakeCache.txt").read_text()
    assert "CMAKE_ASC_FLAGS:STRING=-DFROM_ENVIRONMENT=1" in cache
    toolchain.check("cmake", "-B", "build", "-DCMAKE_ASC_FLAGS=-DFROM_ENVIRONMENT=1 -DFROM_CACHE=2", cwd=source)
    toolchain.build(source / "build")

    assert toolchain.check(source / "build" / "demo", cwd=source).stdout == "1 2\n"
    (launched,) = (tmp_path / "my launcher.log").read_text().splitlines()
    assert launched.startswith(f"first {toolchain.home}/bin/bisheng ")
    assert "-O0 -g" in launched


@pytest.mark.parametrize(
    ("switches", "message"),
    [
        (["-DCMAKE_ASC_ARCHITECTURES=dav-2201"], "npu mode needs real CANN"),
        (["-DCMAKE_ASC_ARCHITECTURES=dav-2201", "-DCMAKE_ASC_RUN_MODE=npu"], "npu mode needs real CANN"),
        (["-DCMAKE_ASC_ARCHITECTURES=dav-2201", "-DCMAKE_ASC_RUN_MODE=gpu"], "is not a mode"),
        (["-DCMAKE_ASC_ARCHITECTURES=dav-1001", "-DCMAKE_ASC_RUN_MODE=cpu"], "Unsupported ASC architecture"),
        (["-DCMAKE_ASC_RUN_MODE=sim"], "Unsupported ASC architecture"),
    ],
)
def test_a_mode_or_arch_that_is_not_served_fails_the_configure(toolchain, tmp_path, switches, message):
    done = toolchain.run("cmake", "-B", "build", *switches, cwd=write_project(tmp_path / "source", ALONE))
    assert done.returncode != 0
    assert message in " ".join(done.stderr.split())


def test_for_an_old_cmake_only_outdated_objects_are_removed(toolchain, tmp_path):
    objects = tmp_path / "sub" / "CMakeFiles" / "demo.dir"
    objects.mkdir(parents=True)
    for name, seconds in {"sub/old.h": 100, "sub/new.h": 300}.items():
        (tmp_path / name).touch()
        os.utime(tmp_path / name, (seconds, seconds))
    for name, header in {"current.o": "old.h", "outdated.o": "new.h", "orphan.o": "gone.h"}.items():
        (objects / name).touch()
        os.utime(objects / name, (200, 200))
        (objects / f"{name}.asc-deps").write_text(f"{name}: {header}\n")
    toolchain.check("bisheng", "--remove-stale", tmp_path, cwd=tmp_path)
    assert [path.name for path in objects.glob("*.o")] == ["current.o"]
