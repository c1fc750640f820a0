"""Each kind of project, from its files to a verdict."""

import pytest

from tests.machine import CHECKOUT, lists, program, write_tree
from tests.standins import cann

LEGACY = {
    "CMakeLists.txt": """cmake_minimum_required(VERSION 3.16)
project(old CXX)
set(SOC_VERSION "Ascend910B3" CACHE STRING "chip")
set(CMAKE_INSTALL_PREFIX "${CMAKE_CURRENT_LIST_DIR}/out" CACHE STRING "" FORCE)
include(${ASCEND_CANN_PACKAGE_PATH}/compiler/tikcpp/ascendc_kernel_cmake/ascendc.cmake)
ascendc_library(kernels_${RUN_MODE} SHARED kernel.cpp)
add_executable(kernels_main main.cpp)
target_link_libraries(kernels_main kernels_${RUN_MODE})
""",
    "kernel.cpp": "int answer() { return 42; }",
    "main.cpp": program(
        """printf("%s\\n%s\\n", getenv("LD_LIBRARY_PATH"), getenv("CAMODEL_LOG_PATH") ?: "");
        fprintf(fopen("output/output_z.bin", "w"), "%d", answer());""",
        "int answer();",
    ),
    "scripts/gen_data.py": "open('output/golden.bin', 'w').write('42')",
    "scripts/verify_result.py": "import sys\n"
    "print('test pass' if open(sys.argv[1]).read() == open(sys.argv[2]).read() else '[ERROR] result error')",
    "run.sh": "touch never\nrm -f *.log *.toml\n"
    "python3 scripts/verify_result.py output/output_z.bin output/golden.bin\n",
}

TREE = {
    "CMakeLists.txt": """cmake_minimum_required(VERSION 3.16)
if(NOT DEFINED NPU_ARCH)
    message(FATAL_ERROR "NPU_ARCH is required")
endif()
find_package(ASC REQUIRED)
project(tree LANGUAGES ASC)
macro(only_for)
    set(wanted ${ARGN})
    if(NOT "${NPU_ARCH}" IN_LIST wanted)
        return()
    endif()
endmacro()
add_compile_options(--npu-arch=${NPU_ARCH})
add_subdirectory(samples/good)
add_subdirectory(samples/broken)
""",
    "samples/good/CMakeLists.txt": """only_for(dav-3510)
add_executable(good main.asc)
install(TARGETS good RUNTIME DESTINATION samples/good)
install(DIRECTORY scripts/ DESTINATION samples/good)
install(FILES table.txt DESTINATION samples/good/data)
""",
    "samples/good/main.asc": program(
        """std::string here = argv[0];
        if (!fopen((here.substr(0, here.rfind('/')) + "/data/table.txt").c_str(), "r")) return 7;
        if (argc == 3) system("python3 verify_result.py");""",
        "#include <string>",
    ),
    "samples/good/table.txt": "1",
    "samples/good/scripts/verify_result.py": "import numpy\nprint('[PASS] NPU results are consistent with CPU.')",
    "samples/good/README.md": "```shell\n./good 16 32\n```",
    "samples/broken/CMakeLists.txt": "add_executable(broken main.asc)",
    "samples/broken/main.asc": "does not compile",
}

LIBRARY = {
    "CMakeLists.txt": lists().replace("add_executable(demo", "add_library(demo SHARED"),
    "main.asc": 'extern "C" int answer() { return 42; }',
}
UNITTEST = """import ctypes, unittest
class TestAnswer(unittest.TestCase):
    def test_it(self):
        self.assertEqual(ctypes.CDLL("libdemo.so").answer(), 42)
if __name__ == "__main__":
    unittest.main()
"""
PYTEST = "import ctypes\ndef test_it():\n    assert ctypes.CDLL('./libdemo.so').answer() == 42\n"


def test_several_executables_are_several_cases(host):
    more = "function(add_case name)\n  add_executable(${name} ${name}.asc)\nendfunction()\nadd_case(second)"
    project = host.project({"CMakeLists.txt": lists(more), "second.asc": program('puts("no check here");')})
    reply = host("run", project, "-m", "cpu")
    assert [(case["target"], case["status"]) for case in reply.cases] == [("demo", "passed"), ("second", "unchecked")]
    assert host("run", project, "-m", "cpu", "--target", "demo").outcome == ("passed", 0)


@pytest.mark.parametrize(
    ("mode", "libraries"),
    [
        ("npu", []),
        ("sim", ["simulator/Ascend910B3/lib"]),
        ("cpu", ["tikicpulib/lib/Ascend910B3", "simulator/Ascend910B3/lib"]),
    ],
)
def test_a_legacy_project_is_driven_directly(bare, mode, libraries):
    cann.install_old(bare.ascend)
    bare.add_npus()
    project = write_tree(bare.work / "old", LEGACY)
    reply = bare("run", project, "--mode", mode)
    assert reply.outcome == ("passed", 0) and reply.stages == ["configure", "build", "install", "data", "run", "verify"]
    search_path, simulator_log = reply.log().split("\n")[:2]
    assert all(library in search_path for library in libraries) and ("simulator" in search_path) == (mode != "npu")
    assert simulator_log == (f"{reply.case['run_dir']}/sim_log" if mode == "sim" else "")
    assert {path.name for path in project.iterdir()} == {name.split("/")[0] for name in LEGACY} | {"build"}


def test_a_legacy_project_is_rebuilt_only_after_an_edit(bare):
    cann.install_old(bare.ascend)
    project = write_tree(bare.work / "old", LEGACY)
    assert bare("build", project, "-m", "cpu").case["soc"] == "Ascend910B3"
    assert bare("build", project, "-m", "cpu").stages == []
    (project / "kernel.cpp").write_text("int answer() { return 41; }")
    assert bare("run", project, "-m", "cpu").outcome == ("failed", 1)
    assert bare("init", project).json["path"].endswith("/.ascrun.toml")


def test_a_legacy_project_that_fixes_its_mode_is_refused_another(bare):
    cann.install_old(bare.ascend)
    text = LEGACY["CMakeLists.txt"].replace("project(old CXX)", 'project(old CXX)\nset(RUN_MODE "npu")')
    project = write_tree(bare.work / "old", {**LEGACY, "CMakeLists.txt": text})
    reply = bare("build", project, "--mode", "sim")
    assert reply.outcome == ("build-failed", 4) and "CMakeLists.txt:3" in reply.case["reason"]
    assert bare("build", project, "--mode", "sim", "--cann", "bundled").outcome == ("build-failed", 4)


@pytest.mark.parametrize("mode", ["npu", "sim", "cpu"])
def test_a_bare_source_file_with_include_folders_and_libraries(host, mode):
    host.add_npus()
    source = program('puts(VERDICT); printf("%s %d", BUILT_FOR, WIDTH);', '#include "verdict.h"')
    write_tree(host.work, {"kernels/add.asc": source, "mine/verdict.h": '#define VERDICT "test pass!"'})
    reply = host("run", "kernels/add.asc", "-I", "mine", "-l", "ascendcl", "-DWIDTH=8", "--mode", mode)
    assert reply.outcome == ("passed", 0) and reply.log().endswith("dav-2201 8")
    assert "-lascendcl" in cann.calls(host.cann)[-1]


def test_a_bare_source_really_computes_with_the_bundled_toolchain(bare):
    write_tree(bare.work, {"add.asc": (CHECKOUT / "examples/add/add.asc").read_text()})
    assert bare("run", "add.asc").outcome == ("passed", 0)


def test_a_source_finds_the_shared_headers_of_its_repository(host):
    source = '#include "lib/op.h"\n#include "check.h"\nint main() { op<<<1>>>(); }'
    write_tree(host.work, {"examples/add/add.cpp": source, "include/lib/op.h": "", "examples/common/check.h": ""})
    command = host("build", "examples/add", "--dry-run").stage("build")["command"]
    assert {f"-I{host.work}/include", f"-I{host.work}/examples/common", "--npu-arch=dav-2201", "asc"} <= set(command)


def test_a_leaf_builds_alone_and_runs_beside_its_installed_files(host):
    tree = write_tree(host.work / "tree", TREE)
    assert [case["kind"] for case in host("list", tree).cases] == ["leaf", "leaf"]
    without_numpy = {"PATH": "/usr/bin:/bin"}
    reply = host("run", tree / "samples/good", "-m", "cpu", env=without_numpy)
    assert reply.outcome == ("passed", 0) and reply.case["arch"] == "dav-3510"
    assert reply.stage("run")["command"] == [f"{reply.case['run_dir']}/good", "16", "32"]
    assert "no verdict" in host("run", tree / "samples/good", "-m", "cpu", "--", "skip").case["reason"]
    assert host("build", tree / "samples/good", "--arch", "dav-2201").code == 2


@pytest.mark.parametrize(
    ("test", "outcome"),
    [
        (UNITTEST, ("passed", 0)),
        (UNITTEST.replace("42", "41"), ("failed", 1)),
        (UNITTEST.replace("    def ", "    @unittest.skip('no')\n    def "), ("failed", 1)),
        (UNITTEST.replace("unittest.main()", "pass"), ("failed", 1)),
        (PYTEST, ("passed", 0)),
        (PYTEST.replace("42", "41"), ("failed", 1)),
    ],
)
def test_a_library_is_run_by_the_python_test_beside_it(host, test, outcome):
    project = host.project({**LIBRARY, "answer_test.py": test})
    reply = host("run", project, "-m", "cpu")
    assert reply.outcome == outcome and reply.case["kind"] == "library"
    assert not list(project.glob("__pycache__"))


def test_commands_from_the_config_get_the_environment_a_device_and_the_verdict(host):
    host.add_npus()
    body = (
        'printf("%s %s %s\\n", getenv("ASCEND_HOME_PATH"), getenv("ASCEND_RT_VISIBLE_DEVICES"), argv[1]); puts(SAYS);'
    )
    project = write_tree(host.work / "model", {"main.cpp": program(body), "run.sh": "atc --model=a.onnx\n"})
    assert "[commands]" in host("run", project).error
    for says, outcome in (("test pass!", ("passed", 0)), ("test failed!", ("failed", 1))):
        (project / "ascrun.toml").write_text(
            f"""[commands]\nbuild = [["g++", '-DSAYS="{says}"', "{{source}}/main.cpp", "-o", "main"]]\n"""
            'run = "{build}/main {soc}"'
        )
        reply = host("run", project, "--device", 1)
        assert reply.outcome == outcome and f"{host.cann} 1 Ascend910B3" in reply.log()


def test_checked_in_data_is_copied_to_the_run(host):
    body = 'puts(fopen("input/x.bin", "r") && !fopen("output/output.bin", "r") ? "test pass!" : "test failed!");'
    project = host.project({"main.asc": program(body), "input/x.bin": "1", "output/output.bin": "stale"})
    assert host("run", project, "-m", "cpu").outcome == ("passed", 0)
