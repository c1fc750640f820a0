"""What ascrun reads from a project's own files."""

import os
import sys

import pytest

from tests.machine import lists, program, write_tree

GUARDS = {
    "regex": 'if(NOT SCENARIO_NUM MATCHES "^[0-2]$")\nmessage(FATAL_ERROR "no")\nendif()',
    "chain": "if(NOT SCENARIO_NUM EQUAL 0 AND NOT SCENARIO_NUM EQUAL 1 "
    "AND NOT SCENARIO_NUM EQUAL 2)\nmessage(FATAL_ERROR x)\nendif()",
    "list": "set(VALID 0 1 2)\nif(SCENARIO_NUM IN_LIST VALID)\nelse()\nmessage(FATAL_ERROR x)\nendif()",
    "bounds": "if(SCENARIO_NUM LESS 0 OR SCENARIO_NUM GREATER 2)\nmessage(FATAL_ERROR x)\nendif()",
    "description": 'set(SCENARIO_NUM 0 CACHE STRING "Scene number (0-2)")',
    "strings": 'set(SCENARIO_NUM 0 CACHE STRING "")\nset_property(CACHE SCENARIO_NUM PROPERTY STRINGS 0 1 2)',
}
USE = "\nadd_definitions(-DSCENARIO_NUM=${SCENARIO_NUM})"
CHINESE = """# 样例
## 支持的产品
| 产品 | CANN软件版本 |
|---|---|
| Ascend 950PR/Ascend 950DT | >= CANN 9.2.0 |
| Atlas A2 训练系列产品/Atlas A2 推理系列产品 | >= CANN 9.0.0 |
## 编译运行
```bash
SCENARIO_NUM=1
touch executed; cmake .. -DSCENARIO_NUM=$SCENARIO_NUM -DWIDTH=8; make -j  # 编译
python3 ../scripts/gen_data.py --case $SCENARIO_NUM --width=8 --arch dav-2201
./demo
python3 ../scripts/verify_result.py ./output/z.txt \\
    $SCENARIO_NUM
```
| 选项 | 可选值 | 说明 |
|---|---|---|
| `CMAKE_ASC_RUN_MODE` | `npu`（默认）、`cpu` | 运行模式 |
| `SCENARIO_NUM` | 1-3 | 场景3仅支持dav-3510 |
"""
ENGLISH = (
    CHINESE.replace("支持的产品", "Supported Products")
    .replace("训练系列产品/Atlas A2 推理系列产品", "Training Series Products")
    .replace("场景3仅支持", "Scenario 3 only supports ")
)
DOCUMENTED = {
    "CMakeLists.txt": lists(USE),
    "main.asc": program('fprintf(fopen("output/z.txt", "w"), "%d", SCENARIO_NUM);'),
    "scripts/gen_data.py": """import argparse
parser = argparse.ArgumentParser()
for flag in ("--case", "--arch"):
    parser.add_argument(flag, required=True)
parser.add_argument("--width")
open("output/case.txt", "w").write(parser.parse_args().case)""",
    "scripts/verify_result.py": """import sys
print("test pass!" if open(sys.argv[1]).read() == sys.argv[2] == open("output/case.txt").read() else "test failed!")""",
}


def arguments(case, stage):
    return next(it["command"][2:] for it in case["stages"] if it["name"] == stage)


@pytest.mark.parametrize("guard", GUARDS)
def test_the_scenario_range_is_read_from_cmake(bare, guard):
    cases = bare("list", bare.project({"CMakeLists.txt": lists(GUARDS[guard] + USE)})).cases
    assert [case["scenario"] for case in cases] == ["0", "1", "2"]
    assert len({case["build_dir"] for case in cases}) == 3


def test_a_range_that_is_stated_nowhere_is_a_doubt_and_not_a_guess(bare):
    project = bare.project({"CMakeLists.txt": lists('set(SCENARIO 4 CACHE STRING "which")')})
    assert bare("list", project).case["scenario"] == "4"
    assert "unsure" in bare.plain("list", project).out
    assert bare("list", project, "--scenario", "9").case["scenario"] == "9"


def test_a_scripts_own_default_never_stands_in_for_the_scenario(bare):
    script = "import argparse\nargparse.ArgumentParser().add_argument('{}', default=1)"
    files = {
        "CMakeLists.txt": lists(GUARDS["regex"]),
        "scripts/gen_data.py": script.format("-scenarioNum"),
        "scripts/verify_result.py": script.format("--scenario_num"),
    }
    case = bare("list", bare.project(files), "-DSCENARIO_NUM=2").case
    assert (arguments(case, "data"), arguments(case, "verify")) == (["-scenarioNum=2"], ["--scenario_num=2"])


@pytest.mark.parametrize(
    "readme", [CHINESE.encode(), CHINESE.replace("\n", "\r\n").encode("gbk"), ENGLISH.encode("utf-8-sig")], ids=range(3)
)
def test_a_readme_gives_the_support_and_the_arguments(host, readme):
    project = host.project({**DOCUMENTED, "README.md": readme})
    first, second, third = host("list", project).cases
    assert [(case["scenario"], case["arch"]) for case in (first, third)] == [("1", "dav-2201"), ("3", "dav-3510")]
    assert arguments(second, "data") == ["--case", "2", "--width=8", "--arch", "dav-2201"]
    assert arguments(second, "verify") == ["output/z.txt", "2"]
    assert (first["recipe"]["modes"], first["defines"]) == (["npu", "cpu"], {"WIDTH": "8"})
    assert third["status"] == "skipped" and "9.2.0" in third["reason"]


def test_each_scenario_runs_with_one_value_everywhere(host):
    project = host.project({**DOCUMENTED, "README.md": CHINESE})
    default = host("run", project, "-m", "cpu")
    assert default.case["scenario"] == "1" and "3 scenarios" in default.err
    every = host("run", project, "-m", "cpu", "--scenario", "all")
    assert [case["status"] for case in every.cases] == ["passed", "passed", "skipped"] and every.code == 0
    assert not list(host.work.rglob("executed"))
    assert "--width=16" in arguments(host("list", project, "-DWIDTH=16", "-s", "1").case, "data")


def test_an_unsupported_combination_is_refused_unless_forced(host):
    project = host.project({**DOCUMENTED, "README.md": CHINESE})
    for options in (
        ("--mode", "sim"),
        ("--arch", "dav-2002"),
        ("-s", "3", "--arch", "2201"),
        ("--arch", "3510"),
        ("-s", "4"),
    ):
        refused = host("build", project, *options)
        assert refused.code == 2 and "--force" in refused.error
    assert host("build", project, "--mode", "sim", "--force").outcome == ("built", 0)
    verbose = host.plain("list", project, "-v", "--mode", "sim").out
    assert "skipped" in verbose and all(f"README.md:{line}" in verbose for line in (5, 11, 18, 19))


@pytest.mark.parametrize(
    "limit",
    [
        'if(SCENARIO_NUM EQUAL 2 AND NOT CMAKE_ASC_ARCHITECTURES STREQUAL "dav-2002")\nmessage(FATAL_ERROR x)\nendif()',
        'if(SCENARIO_NUM STREQUAL "2")\nset(CMAKE_ASC_ARCHITECTURES dav-2002 CACHE STRING "" FORCE)\nendif()',
    ],
)
def test_a_scenario_can_have_its_own_arch(host, limit):
    project = host.project({"CMakeLists.txt": lists(f"{GUARDS['regex']}\n{limit}")})
    assert [case["arch"] for case in host("list", project).cases] == ["dav-2201", "dav-2201", "dav-2002"]
    assert [case["status"] for case in host("list", project, "--arch", 3510).cases] == ["planned", "planned", "skipped"]


def test_an_error_that_depends_on_the_host_rules_nothing_out(host):
    guard = (
        'find_program(TOOL tool)\nif(NOT TOOL AND CMAKE_ASC_RUN_MODE STREQUAL "sim")\nmessage(FATAL_ERROR x)\nendif()'
    )
    assert host("list", host.project({"CMakeLists.txt": lists(guard)}), "--mode", "sim").case["status"] == "planned"


def test_a_missing_module_is_found_before_the_build(host):
    generator = "import helper\ntry:\n    import optional_one\nexcept ImportError:\n    pass"
    project = host.project({"scripts/gen_data.py": generator, "scripts/helper.py": "import os, no_such_dtypes"})
    reply = host("run", project, "-m", "cpu")
    assert reply.outcome == ("error", 3) and reply.stages == []
    assert reply.case["hints"][0]["fix"].endswith("-m pip install no_such_dtypes")
    assert host("build", project).outcome == ("built", 0)


def test_the_users_python_is_used_unless_it_lacks_numpy(host):
    write_tree(host.bin, {"python3": f'#!/bin/sh\nexec {sys.executable} -S "$@"'})
    (host.bin / "python3").chmod(0o755)
    project = host.project({"scripts/gen_data.py": "import os"})
    assert host("run", project, "-m", "cpu").case["python"] == str(host.bin / "python3")
    (project / "scripts/gen_data.py").write_text("import numpy")
    reply = host("run", project, "-m", "cpu")
    assert reply.outcome == ("passed", 0) and "has no NumPy" in reply.err


def test_hostile_trees_get_a_clear_answer(bare):
    project = bare.project({"CMakeLists.txt": lists("add_subdirectory(loop)")})
    (project / "loop").symlink_to(".")
    (bare.work / "again").symlink_to(bare.work)
    (bare.work / "knot").symlink_to("knot")
    with (project / "README.md").open("wb") as huge:
        huge.truncate(100 << 20)
    bare.project({"CMakeLists.txt": lists("include(CMakeLists.txt)")}, name="endless")
    os.mkfifo(bare.project(name="pipe") / "README.md")
    reply = bare("list")
    assert [os.path.basename(case["path"]) for case in reply.cases] == ["pipe", "sample"]
    assert "over the limit" in reply.cases[1]["recipe"]["doubts"][0] and "endless" in reply.err
    assert "symbolic links" in bare("list", "knot").error


def test_an_unreadable_folder_is_named_and_passed_over(bare):
    bare.project()
    bare.project(name="locked").chmod(0)
    # Root reads everything unless it gives up these capabilities.
    as_user = (
        ("setpriv", "--bounding-set=-dac_override,-dac_read_search", "ascrun") if os.geteuid() == 0 else ("ascrun",)
    )
    reply = bare("list", command=as_user)
    named = bare("list", "locked", command=as_user)
    (bare.work / "locked").chmod(0o700)
    assert len(reply.cases) == 1 and "locked: Permission denied" in reply.err
    assert named.code == 2 and "not readable" in named.error


@pytest.mark.parametrize(
    "line",
    ["check(argv[1], argv[2])", "check(*argv[1:3])", "a, b = argv[1:]", "_, a, b = argv", "check(*argv[1:])"],
)
def test_a_verifier_gets_its_two_files_however_it_reads_them(bare, line):
    project = bare.project({"scripts/verify_result.py": f"from sys import argv\n{line}\n"})
    assert bare("list", project).stage("verify")["command"][2:] == ["output/output.bin", "output/golden.bin"]


def test_a_check_for_cann_on_the_host_limits_no_mode(host):
    text = """project(old CXX)
set(RUN_MODE npu CACHE STRING "")
set(CANN /usr/local/Ascend/ascend-toolkit/latest CACHE PATH "")
if(NOT RUN_MODE STREQUAL cpu AND NOT EXISTS ${CANN}/compiler/tikcpp/ascendc_kernel_cmake)
    message(FATAL_ERROR "install CANN")
endif()
add_executable(demo main.asc)"""
    cases = host("list", host.project({"CMakeLists.txt": text}), "--mode", "all").cases
    assert [(case["kind"], case["status"]) for case in cases] == [("legacy", "planned")] * 3
