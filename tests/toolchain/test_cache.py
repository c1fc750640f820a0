"""The one-time build of the runtime: shared by callers, whole or absent, and mended when it is lost."""

import os
import shutil
import signal
import subprocess
import time

import pytest

from tests.toolchain.support import Toolchain

NOTICE = "compiling the runtime library"
PROJECT = """
cmake_minimum_required(VERSION 3.16)
find_package(ASC REQUIRED)
project(demo LANGUAGES ASC)
add_executable(demo main.asc)
"""
MAIN = '#include "acl/acl.h"\nint main() { puts(aclrtGetSocName()); }\n'


@pytest.fixture
def installed(tmp_path):
    """A toolchain as a wheel installs it, with a cache of its own that a test may destroy."""
    copy = Toolchain.copy_to(tmp_path / "安装 site", tmp_path / "缓存 dir")
    # These tests build the runtime again and again, and run no instruction.
    for source in (copy.home / "runtime").glob("*.cpp"):
        if '"routine.h"' in source.read_text() or source.stem in ("matmul", "copy", "cross_core"):
            source.unlink()
    return copy


def test_after_a_killed_build_several_callers_build_the_runtime_once(installed):
    def start():
        command = ["bisheng", "--print-runtime"]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen(command, env=installed.env, encoding="utf-8", start_new_session=True, **pipes)

    victim = start()
    while victim.poll() is None and not list(installed.cache.glob("ascrun/toolchain/*/lib.partial-*/*")):
        time.sleep(0.01)
    os.killpg(victim.pid, signal.SIGKILL)
    victim.communicate()
    (folder,) = installed.cache.glob("ascrun/toolchain/*")
    assert not (folder / "lib").exists()

    callers = [start() for _ in range(3)]
    outputs = [caller.communicate() for caller in callers]

    assert [caller.returncode for caller in callers] == [0, 0, 0]
    assert sum(NOTICE in stderr for _, stderr in outputs) == 1
    assert {stdout.splitlines()[0] for stdout, _ in outputs} == {str(folder / "lib" / "libascrun_runtime.so")}
    assert sorted(path.name for path in folder.iterdir()) == ["lib", "lib.lock"]
    assert not list(installed.home.rglob("__pycache__"))


def test_build_folders_recover_from_a_deleted_cache_and_a_changed_toolchain(installed, tmp_path):
    (tmp_path / "CMakeLists.txt").write_text(PROJECT)
    (tmp_path / "main.asc").write_text(MAIN)
    builds = [tmp_path / "Unix Makefiles", tmp_path / "Ninja"]

    def socs():
        for build in builds:
            installed.build(build)
        return {installed.check(build / "demo", cwd=build).stdout.strip() for build in builds}

    notices = [installed.configure(tmp_path, build, "-G", build.name).stderr.count(NOTICE) for build in builds]
    assert notices == [1, 0]
    assert socs() == {"Ascend910B1"}

    shutil.rmtree(installed.cache)
    assert installed.run(builds[0] / "demo", cwd=tmp_path).returncode != 0
    assert socs() == {"Ascend910B1"}

    table = installed.home.parent / "presets" / "chips.toml"
    table.write_text(table.read_text().replace('dav-2201 = "Ascend910B1"', 'dav-2201 = "Ascend910B3"'))
    assert socs() == {"Ascend910B3"}


def test_a_cache_that_cannot_be_written_says_what_to_set(toolchain, tmp_path):
    (tmp_path / "file").touch()
    done = toolchain.run("bisheng", "--print-runtime", cwd=tmp_path, XDG_CACHE_HOME=str(tmp_path / "file"))
    assert done.returncode == 1
    assert "set XDG_CACHE_HOME to a writable folder" in done.stderr


def test_a_compiler_that_cannot_build_the_runtime_leaves_nothing_behind(toolchain, tmp_path):
    compiler = tmp_path / "old g++"
    compiler.write_text('#!/bin/sh\n[ "$1" = -v ]\n')
    compiler.chmod(0o755)
    done = toolchain.run("bisheng", "--print-runtime", cwd=tmp_path, XDG_CACHE_HOME=str(tmp_path), CXX=str(compiler))
    assert done.returncode == 1
    assert "it needs g++ 9 or newer" in done.stderr
    assert [path.name for path in tmp_path.glob("ascrun/toolchain/*/*")] == ["lib.lock"]
