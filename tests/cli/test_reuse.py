"""Each thing that ascrun reuses notices every input that matters: a settled build folder, and ccache."""

import os
import re
import shutil
from pathlib import Path

import pytest

from tests.cli.test_deploy import KERNEL, equip, verdict
from tests.machine import lists, program, write_tree
from tests.standins import cann
from tests.standins.operators import kernel

PRINTS = program('printf("%s %d\\n", BUILT_FOR, ANSWER);', head='#include "answer.h"')
FILES = {"main.asc": PRINTS, "answer.h": "#define ANSWER 1"}


def hits(reply):
    found = re.search(r"ccache: (\d+) hits? in (\d+) compile", reply.err)
    counted = reply.cases[0]["ccache"]
    assert (found and {"hits": int(found[1]), "compiles": int(found[2])}) == counted
    return found and (int(found[1]), int(found[2]))


def backdated(path, text):
    path.write_text(text)
    os.utime(path, (1, 1))


def test_make_is_not_started_until_something_that_it_looks_at_changes(host):
    def archive(answer):
        host.bash(
            f"echo 'int linked() {{ return {answer}; }}' | g++ -x c++ -c - -o l.o; ar rcs l.a l.o; touch -d @1 l.a"
        )

    archive(5)
    source = program('printf("%d %d\\n", ANSWER, linked());', head='#include "answer.h"\nint linked();')
    linking = lists(f"target_link_libraries(demo PRIVATE {host.work}/l.a)")
    project = host.project({**FILES, "main.asc": source, "CMakeLists.txt": linking})

    def run():
        reply = host("run", project, "-m", "cpu")
        return reply.stages[:-1], reply.log().split()

    assert run() == (["configure", "build"], ["1", "5"])
    assert run() == ([], ["1", "5"])
    backdated(project / "answer.h", "#define ANSWER 2")
    assert run() == (["build"], ["2", "5"])
    archive(6)
    assert run() == (["build"], ["2", "6"])
    next(project.glob("build/*/demo")).unlink()
    assert run() == (["build"], ["2", "6"])
    assert run() == ([], ["2", "6"])


@pytest.mark.parametrize(
    "rule",
    [
        "add_custom_target(step ALL COMMAND cp ${CMAKE_SOURCE_DIR}/value answer.h)\nadd_dependencies(demo step)",
        "add_custom_command(OUTPUT answer.h COMMAND cp ${CMAKE_SOURCE_DIR}/value answer.h DEPENDS value)\n"
        "target_sources(demo PRIVATE answer.h)",
    ],
)
def test_a_project_with_rules_of_its_own_always_gets_make(host, rule):
    text = lists(rule + "\ntarget_include_directories(demo PRIVATE ${CMAKE_BINARY_DIR})")
    project = host.project({"main.asc": PRINTS, "value": "#define ANSWER 1", "CMakeLists.txt": text})
    assert host("run", project, "-m", "cpu").log().split()[-1] == "1"
    (project / "value").write_text("#define ANSWER 2")
    assert host("run", project, "-m", "cpu").log().split()[-1] == "2"


@pytest.mark.usefixtures("ccache")
def test_ccache_serves_another_checkout_and_misses_on_every_change(host):
    def build(name, *options, files=FILES):
        project = host.project({**files, ".git/HEAD": ""}, name=name)
        reply = host("run", project, "-m", "cpu", "--ccache", *options, env={"CCACHE_DIR": host.home / "ccache"})
        return hits(reply), reply.log().split()

    assert build("first") == ((0, 1), ["dav-2201", "1"])
    (seen,) = cann.compiles(host.cann)
    assert "-x asc" in seen and "c++" not in seen and "ASCRUN" not in seen
    assert build("second checkout") == ((1, 1), ["dav-2201", "1"]) and len(cann.compiles(host.cann)) == 1
    assert build("second checkout", files={**FILES, "answer.h": "#define ANSWER 2"}) == ((0, 1), ["dav-2201", "2"])
    assert build("third", "--arch", "3510") == ((0, 1), ["dav-3510", "1"])
    assert build("third", "-D", "CMAKE_BUILD_TYPE=Debug")[0] == (0, 1)
    host.add_cann()
    assert build("fourth")[0] == (0, 1)


@pytest.mark.usefixtures("ccache")
def test_a_night_adds_up_its_hits_and_keeps_ccache_out_of_the_runs(host):
    source = program('printf("%s %d\\n", BUILT_FOR, getenv("CCACHE_STATSLOG") ? 0 : VALUE); puts("test pass!");')
    for name in "abc":
        host.project({"main.asc": f"#define VALUE 1 // {name}\n{source}"}, name=name)
    assert "ccache: 0 hits in 3 compiles" in host.plain("test", "-m", "cpu", "--ccache").out
    host.project({"main.asc": f"#define VALUE 2\n{source}"}, name="c")
    reply = host("test", "-m", "cpu", "--ccache", "--fresh")
    assert "ccache: 2 hits in 3 compiles" in reply.err and "ccache: 2 hits" in host.plain("report").out
    assert [case["ccache"]["hits"] for case in reply.cases] == [1, 1, 0]
    assert [Path(case["stages"][-1]["log"]).read_text().split()[1] for case in reply.cases] == ["1", "1", "2"]
    assert "ccache" not in host.plain("test", "-m", "cpu", "--ccache").out


@pytest.mark.usefixtures("ccache")
def test_ccache_with_the_bundled_toolchain(bare):
    replies = []
    for name in ("one", "two"):
        assert bare("new", name).code == 0
        write_tree(bare.work / name, {".git/HEAD": ""})
        replies.append(bare("run", name, "--ccache", env={"CCACHE_DIR": bare.home / "ccache"}))
    assert [(reply.outcome, hits(reply)) for reply in replies] == [(("passed", 0), (0, 1)), (("passed", 0), (1, 1))]


@pytest.mark.usefixtures("ccache")
def test_ccache_for_an_operators_kernels(bare):
    folder, env = equip(bare), {"CCACHE_DIR": bare.home / "ccache"}
    assert hits(bare("build", folder, "--ccache", env=env)) == (0, 1)
    assert hits(bare("build", folder, "--ccache", "--fresh", env=env)) == (1, 1)
    (folder / KERNEL).write_text(kernel(3))
    assert verdict(bare("deploy", folder, "--ccache", env=env)) == ("failed", 1)


def test_a_missing_ccache_is_an_error(host):
    for tool in ("bash", "make", "grep", "env"):
        (host.bin / tool).symlink_to(shutil.which(tool))
    reply = host("build", host.project(), "--ccache", env={"PATH": host.bin})
    assert reply.outcome == ("error", 3) and "ccache was not found" in reply.case["reason"]


@pytest.mark.parametrize("place", ["../output", "${CMAKE_SOURCE_DIR}/bin"])
def test_cases_do_not_share_a_program_that_the_project_puts_outside_the_build_folder(host, place):
    text = lists(f"set_target_properties(demo PROPERTIES RUNTIME_OUTPUT_DIRECTORY {place})")
    project = host.project({**FILES, "CMakeLists.txt": text})
    for arch in ("dav-2201", "dav-3510", "dav-2201"):
        assert host("run", project, "-m", "cpu", "--arch", arch).log().split()[0] == arch
    assert not (project / "bin/demo").exists() and not (project / "build/output/demo").exists()


STARTS = '#include <cstdio>\nstatic int started = printf("2\\n");'
UNTRACKED = {
    "a new file for a glob": (
        "file(GLOB_RECURSE MORE cases/*.asc)\ntarget_sources(demo PRIVATE ${MORE})",
        {},
        {"cases/b/b.asc": STARTS},
    ),
    "a new file in a folder where someone ran cmake": (
        "file(GLOB_RECURSE MORE part/*.asc)\ntarget_sources(demo PRIVATE ${MORE})",
        {"part/CMakeLists.txt": "", "part/CMakeCache.txt": ""},
        {"part/b.asc": STARTS},
    ),
    "a file that is read": (
        "file(STRINGS ${CMAKE_CURRENT_SOURCE_DIR}/v.txt V)\ntarget_compile_definitions(demo PRIVATE VALUE=${V})",
        {"v.txt": "1", "answer.h": "#define ANSWER VALUE"},
        {"v.txt": "2"},
    ),
    "a new optional file": (
        "set(V 1)\ninclude(local.cmake OPTIONAL)\ntarget_compile_definitions(demo PRIVATE VALUE=${V})",
        {"answer.h": "#define ANSWER VALUE"},
        {"local.cmake": "set(V 2)"},
    ),
    "a header that hides another": (
        "target_include_directories(demo PRIVATE first second)",
        {"answer.h": "#include <value.h>", "second/value.h": "#define ANSWER 1"},
        {"first/value.h": "#define ANSWER 2"},
    ),
    "a library found by name": (
        "target_link_directories(demo PRIVATE lib)\ntarget_link_libraries(demo PRIVATE k)",
        {
            "answer.h": 'extern "C" char linked;\n#define ANSWER (int)((&linked > (char*)0) + (&linked - &base) - 1)\n'
            'extern "C" char base;',
            "lib/libk.so": "base = main; linked = main + 1;",
        },
        {"lib/libk.so": "base = main; linked = main + 2;"},
    ),
    "what a step after the link reads": (
        "add_custom_command(TARGET demo POST_BUILD COMMAND cp ${CMAKE_SOURCE_DIR}/v.h ${CMAKE_BINARY_DIR}/v)\n"
        'target_compile_definitions(demo PRIVATE COPY="${CMAKE_BINARY_DIR}/v")',
        {"v.h": "1", "answer.h": '#define ANSWER fgetc(fopen(COPY, "r")) - 48'},
        {"v.h": "2"},
    ),
}


@pytest.mark.parametrize("what", UNTRACKED)
def test_what_cmake_itself_would_miss_is_noticed(host, what):
    text, before, after = UNTRACKED[what]
    project = host.project({**FILES, "CMakeLists.txt": lists(text), **before})
    assert host("run", project, "-m", "cpu").log().split() == ["dav-2201", "1"]
    write_tree(project, after)
    assert "2" in host("run", project, "-m", "cpu").log().split()


@pytest.mark.parametrize("line", ['set(SCENARIO_NUM 1 CACHE STRING "1 or 2" FORCE)', "set(N 1)"])
def test_a_define_that_the_project_overrides_is_not_reported_as_built(host, line):
    project = host.project({"CMakeLists.txt": lists(f'set(SCENARIO_NUM 1 CACHE STRING "1 or 2")\n{line}')})
    assert host("build", project, "--scenario", "1", "-D", "N=1", "--force").outcome == ("built", 0)
    reply = host("build", project, "--scenario", "2", "-D", "N=2", "--force")
    assert reply.outcome == ("build-failed", 4) and "overrides" in reply.case["reason"]
