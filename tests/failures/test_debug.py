"""`ascrun debug`, with real gdb."""

import re
import shutil

import pytest

from tests.machine import CHECKOUT, lists, program, write_tree
from tests.standins import cann

needs_gdb = pytest.mark.skipif(not shutil.which("gdb"), reason="gdb is not installed")
GENERATOR = "open('input/x.txt', 'w').write('made for this run')"
READER = program(
    """char text[64] = {};
    fread(text, 1, 63, fopen("input/x.txt", "r"));
    printf("%s; %s; card %s\\n", text, argv[1], getenv("ASCEND_RT_VISIBLE_DEVICES"));"""
)


@needs_gdb
def test_a_breakpoint_on_a_kernel_line_is_hit(bare):
    project = shutil.copytree(CHECKOUT / "examples/add", bare.work / "my add", ignore=shutil.ignore_patterns("build"))
    lines = (project / "add.asc").read_text().splitlines()
    line = next(number for number, text in enumerate(lines, 1) if "AscendC::Add(" in text)
    commands = "print count\\ndelete\\ncontinue\\n"
    reply = bare.bash(f"printf '{commands}' | ascrun debug 'my add' --break add.asc:{line} -D CMAKE_BUILD_TYPE=Release")
    assert reply.code == 0 and re.search(r"Breakpoint 1(\.\d+)?, add_kernel", reply.out), reply.text
    assert re.search(r"\$1 = \d+", reply.out) and "test pass!" in reply.out and "passed (" not in reply.out


@needs_gdb
def test_cpu_mode_of_cann_follows_the_kernel_into_its_child_process(host):
    head = '#include <sys/wait.h>\nvoid kernel(int core) { puts("in the kernel"); }'
    source = program('if (fork() == 0) { kernel(7); _exit(0); }\nwait(nullptr); puts("test pass!");', head)
    reply = host.plain("debug", host.project({"main.asc": source}), "-m", "cpu", "-b", "kernel")
    assert "kernel (core=7)" in reply.out and reply.code == 0, reply.text


def test_the_npu_gets_msdebug_with_the_data_the_arguments_and_the_card(npu):
    project = npu.project({"main.asc": READER, "scripts/gen_data.py": GENERATOR})
    arguments = ("debug", project, "--device", "1", "-b", "main.asc:7", "--", "--size=3")
    closed = npu.plain(*arguments)
    assert closed.code == 3 and "/proc/debug_switch" in closed.out
    write_tree(npu.sysroot, {"dev/drv_debug": ""})
    reply = npu.plain(*arguments)
    assert reply.code == 0 and "(msdebug) b main.asc:7\n(msdebug) run\nmade for this run; --size=3; card 1" in reply.out
    assert "-O0 -g" in cann.compiles(npu.cann)[0]


def test_the_flags_reach_the_sub_builds_of_a_legacy_project(npu):
    # As in the vendor's ascendc_library(), the kernel's options travel in a property.
    text = """cmake_minimum_required(VERSION 3.16)
project(sample CXX)
include(${ASCEND_CANN_PACKAGE_PATH}/compiler/tikcpp/ascendc_kernel_cmake/ascendc.cmake)
ascendc_library(kernels STATIC main.cpp)
add_custom_target(kernels_interface)
set_target_properties(kernels_interface PROPERTIES OPTIONS -DOWN)
file(GENERATE OUTPUT options.txt CONTENT "$<TARGET_PROPERTY:kernels_interface,OPTIONS>")
add_executable(demo main.cpp)
"""
    write_tree(npu.sysroot, {"dev/drv_debug": ""})
    project = write_tree(npu.work / "legacy", {"CMakeLists.txt": text, "main.cpp": program("")})
    assert npu.plain("debug", project, "--soc", "Ascend910B4").code == 0
    assert next(project.glob("build/*-debug/options.txt")).read_text() == "-DOWN;-O0;-g"


def test_what_cannot_be_debugged_is_refused(npu):
    project = npu.project({"CMakeLists.txt": lists("add_executable(other main.asc)")})
    simulated, several = npu.plain("debug", project, "-m", "sim"), npu.plain("debug", project)
    assert simulated.code == 2 and "--mode npu or --mode cpu" in simulated.err
    assert several.code == 2 and "--target" in several.err
