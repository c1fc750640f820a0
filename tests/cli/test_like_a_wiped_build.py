"""Whatever was edited, the binary that is judged is the one that an empty build folder would give."""

import os
import random
from collections.abc import Callable
from typing import NamedTuple

import pytest

from tests.machine import lists, program, write_tree
from tests.nights import commit, git

HERE, OUT = "${CMAKE_SOURCE_DIR}", "${CMAKE_BINARY_DIR}"


class Route(NamedTuple):
    """A way for a number to get into the program as the macro or function of the route's name."""

    cmake: str
    code: str
    edit: Callable[[int], dict]  # files by their path from the project, variables by $NAME; None deletes
    is_opaque: bool = False


def define(name, file):
    return lambda value: {file: f"#define {name} {value}\n"}


def optional(name, file):
    return lambda value: {file: f"#define {name} {value}\n" if value % 2 else None}


def passed_on(name):
    return f"\ntarget_compile_definitions(demo PRIVATE {name}=${{{name}}})"


def library(name, file):
    return lambda value: {file: ("archive", f"int {name.lower()}() {{ return {value}; }}")}


def linked(name):
    return f"int {name.lower()}();\n#define {name} {name.lower()}()"


ROUTES = {
    "HEADER": Route("", '#include "header.h"', define("HEADER", "header.h")),
    "OUTSIDE": Route("", '#include "../shared/outside.h"', define("OUTSIDE", "../shared/outside.h")),
    "SOURCE": Route(
        "target_sources(demo PRIVATE more.asc)",
        linked("SOURCE"),
        lambda value: {"more.asc": f"int source() {{ return {value}; }}"},
    ),
    "HIDDEN": Route(
        "target_include_directories(demo PRIVATE ../near far)",
        "#include <hidden.h>",
        lambda value: {**optional("HIDDEN", "../near/hidden.h")(value), "far/hidden.h": "#define HIDDEN 0"},
    ),
    "ASKED_FOR": Route(
        "",
        '#if __has_include("../local.h")\n#include "../local.h"\n#else\n#define ASKED_FOR 0\n#endif',
        optional("ASKED_FOR", "../local.h"),
    ),
    "FLAG_FILE": Route(
        f"set(FLAG_FILE 0)\nif(EXISTS {HERE}/../fast.md)\nset(FLAG_FILE 1)\nendif()" + passed_on("FLAG_FILE"),
        "",
        lambda value: {"../fast.md": "" if value % 2 else None},
    ),
    "DEFINED_VARIABLE": Route(
        "set(DEFINED_VARIABLE 0)\nif(DEFINED ENV{FAST})\nset(DEFINED_VARIABLE 1)\nendif()"
        + passed_on("DEFINED_VARIABLE"),
        "",
        lambda value: {"$FAST": "" if value % 2 else None},
    ),
    "TEMPLATE": Route(
        "configure_file(template.h.in template.h)", '#include "template.h"', define("TEMPLATE", "template.h.in")
    ),
    "WHOLE": Route(
        f'target_link_libraries(demo PRIVATE "-Wl,--whole-archive,{HERE}/../libwhole.a,--no-whole-archive")',
        linked("WHOLE"),
        library("WHOLE", "../libwhole.a"),
    ),
    "BY_NAME": Route(
        "target_link_directories(demo PRIVATE ../first ../second)\ntarget_link_libraries(demo PRIVATE named)",
        linked("BY_NAME"),
        lambda value: library("BY_NAME", f"../{'first' if value % 2 else 'second'}/libnamed.a")(value),
    ),
    "OPTION_FILE": Route(
        f"target_compile_options(demo PRIVATE @{HERE}/options.rsp)",
        "",
        lambda value: {"options.rsp": f"-DOPTION_FILE={value}"},
    ),
    "EMBEDDED": Route(
        f"target_compile_options(demo PRIVATE -Wa,-I{HERE})",
        'asm("embedded: .incbin \\"table.bin\\"");\nextern "C" char embedded;\n#define EMBEDDED embedded',
        lambda value: {"table.bin": chr(value)},
    ),
    "GLOBBED": Route(
        "file(GLOB ALL cases/*.bin)\nlist(LENGTH ALL GLOBBED)" + passed_on("GLOBBED"),
        "",
        lambda value: {"cases/a.bin": "" if value % 2 else None},
    ),
    "PRECOMPILED": Route(
        "enable_language(CXX)\nadd_library(plain STATIC plain.cpp)\ntarget_link_libraries(demo PRIVATE plain)\n"
        "set_target_properties(demo PROPERTIES LINKER_LANGUAGE ASC)\n"
        f"target_precompile_headers(plain PRIVATE {HERE}/../all.h)",
        linked("PRECOMPILED"),
        lambda value: {"plain.cpp": "int precompiled() { return ALL; }", **define("ALL", "../all.h")(value)},
    ),
    "COPIED": Route(
        f"file(COPY copied DESTINATION {OUT})", '#include "copied/k.h"', define("COPIED", "copied/k.h"), True
    ),
    "READ": Route(
        f"get_filename_component(TOP {HERE} DIRECTORY)\nset(V a)\nfile(STRINGS ${{TOP}}/cfg/${{V}}.txt READ)"
        + passed_on("READ"),
        "",
        lambda value: {"../cfg/a.txt": str(value)},
        True,
    ),
    "GENERATED": Route(
        f"add_custom_command(OUTPUT {OUT}/generated.h COMMAND cp {HERE}/k.txt {OUT}/generated.h DEPENDS k.txt)\n"
        f"target_sources(demo PRIVATE {OUT}/generated.h)",
        '#include "generated.h"',
        define("GENERATED", "k.txt"),
        True,
    ),
    "SCRIPTED": Route(
        f"execute_process(COMMAND sh {HERE}/ask.sh WORKING_DIRECTORY {HERE} OUTPUT_VARIABLE SCRIPTED)"
        + passed_on("SCRIPTED"),
        "",
        lambda value: {"ask.sh": "cat ../told/.value", "../told/.value": str(value)},
        True,
    ),
    "NESTED": Route(
        f"execute_process(COMMAND sh tools/outer.sh WORKING_DIRECTORY {HERE} OUTPUT_VARIABLE NESTED)"
        + passed_on("NESTED"),
        "",
        lambda value: {"tools/outer.sh": "sh tools/inner.sh", "tools/inner.sh": "cat ../n/k", "../n/k": str(value)},
        True,
    ),
    "SCRIPTS_VARIABLE": Route(
        f"execute_process(COMMAND sh {HERE}/env.sh OUTPUT_VARIABLE SCRIPTS_VARIABLE)" + passed_on("SCRIPTS_VARIABLE"),
        "",
        lambda value: {"env.sh": "printf $TILE", "$TILE": value},
        True,
    ),
}


class Project:
    def __init__(self, machine, names):
        self.machine, self.variables = machine, {}
        shown = "".join(f'printf("{name}=%d\\n", {name});' for name in names)
        verdict = f'puts(({" + ".join(names)}) % 2 ? "test failed!" : "test pass!");'
        cmake = "\n".join([f"target_include_directories(demo PRIVATE {OUT})", *(ROUTES[it].cmake for it in names)])
        source = program(shown + verdict, "\n".join(ROUTES[it].code for it in names))
        self.folder = machine.project({"main.asc": source, "CMakeLists.txt": lists(cmake)}, name="tree/sample")
        for name in names:
            self.edit(name, 2)

    def edit(self, name, value, has_old_date=False):
        for place, content in ROUTES[name].edit(value).items():
            path = self.folder / place
            if place.startswith("$"):
                self.variables[place[1:]] = content
            elif content is None:
                path.unlink(missing_ok=True)
            elif isinstance(content, tuple):
                write_tree(self.machine.folder, {"l.cpp": content[1]})
                script = f"g++ -c l.cpp; mkdir -p {path.parent}; rm -f {path}; ar rc {path} l.o"
                assert self.machine.bash(script, cwd=self.machine.folder).code == 0
            elif not path.exists() or path.read_text() != content:
                write_tree(self.folder, {place: content})
            if has_old_date and path.exists():
                os.utime(path, (1000, 1000))

    def run(self, *options):
        env = {name: value for name, value in self.variables.items() if value is not None}
        self.reply = self.machine("run", self.folder, "-m", "cpu", *options, env=env)
        assert self.reply.stages[-1] == "run", self.reply.text
        return self.reply.case["status"], self.reply.log()


@pytest.mark.parametrize("name", ROUTES)
def test_an_edit_with_an_old_date_takes_effect_and_no_edit_compiles_nothing(host, name):
    project = Project(host, [name])
    assert project.run()[0] == "passed"
    project.variables["SSH_TTY"] = "another terminal"
    assert project.run()[0] == "passed" and "configure" not in project.reply.stages
    project.edit(name, 3, has_old_date=True)
    assert project.run()[0] == "failed"


@pytest.mark.parametrize("seed", range(6))
def test_after_random_edits_the_verdict_is_that_of_a_wiped_build(host, seed):
    """One opaque route has everything watched, so half of the projects have none."""
    chance = random.Random(seed)
    names = chance.sample([name for name, route in ROUTES.items() if seed % 2 or not route.is_opaque], 7)
    project, seen = Project(host, names), set()
    for _ in range(9):
        reused = project.run()
        assert reused == project.run("--build-root", host.folder / "wiped", "--fresh")
        seen.add(reused[0])
        for name in chance.sample(names, chance.choice([1, 1, 2])):
            project.edit(name, chance.randrange(1, 99), has_old_date=chance.random() < 0.5)
    assert seen == {"passed", "failed"}


def test_in_a_plain_project_only_what_a_build_reads_counts(host):
    project = Project(host, ["HEADER", "SOURCE"])
    project.run()
    write_tree(project.folder, {"notes.md": "", "scripts/plot.py": "", ".main.asc.swp": "", "night.log": ""})
    project.variables["UNRELATED"] = 1
    project.run()
    assert project.reply.stages == ["run"]
    project.edit("SOURCE", 3)
    assert project.run()[0] == "failed" and "main.asc" not in project.reply.log("build")


@pytest.mark.usefixtures("ccache")
@pytest.mark.parametrize("name", ["HIDDEN", "ASKED_FOR", "EMBEDDED"])
def test_ccache_notices_a_file_that_no_earlier_compile_named(host, name):
    project = Project(host, [name])
    project.variables.update(CCACHE_DIR=host.home / "ccache", CCACHE_SLOPPINESS="include_file_ctime,include_file_mtime")
    assert project.run("--ccache")[0] == "passed"
    assert project.run("--ccache", "--fresh")[0] == "passed" and project.reply.case["ccache"]["hits"] == 1
    project.edit(name, 3)
    assert project.run("--ccache", "--fresh")[0] == "failed"


def test_a_new_tag_reaches_a_project_that_asks_git(host):
    cmake = f"execute_process(COMMAND git describe --tags WORKING_DIRECTORY {HERE} OUTPUT_VARIABLE TAG)"
    cmake += "\nstring(STRIP ${TAG} TAG)" + passed_on("TAG")
    project = host.project({"CMakeLists.txt": lists(cmake), "main.asc": program('printf("%d", TAG);')})
    commit(host)
    for tag in "12":
        git(host, "tag", tag)
        assert host("run", project, "-m", "cpu").log() == tag
        git(host, "tag", "-d", tag)
