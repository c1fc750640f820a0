"""Build folders: what is reused, and what is noticed."""

import json
import os
import shutil
import sys
from pathlib import Path

import pytest

from tests.machine import lists, program, wait_for, write_tree
from tests.standins import cann

SHOW_VALUE = {
    "main.asc": program('printf("value=%d\\n", VALUE);', '#include "value.h"'),
    "value.h": "#ifndef VALUE\n#define VALUE 1\n#endif\n",
    "CMakeLists.txt": lists("if(DEFINED VALUE)\n  add_definitions(-DVALUE=${VALUE})\nendif()"),
}


def value(machine, project, *arguments, **options):
    return machine("run", project, "--mode", "cpu", *arguments, **options).log().strip()


def test_going_back_to_a_mode_recompiles_nothing(host):
    project = host.project()
    folders = [host("build", project, "--mode", mode).case["build_dir"] for mode in ("npu", "CPU")]
    assert folders == [f"{project}/build/npu-dav-2201", f"{project}/build/cpu-dav-2201"]
    before = cann.calls(host.cann)
    again = host("build", project, "--mode", "npu")
    assert again.outcome == ("built", 0) and "configure" not in again.stages
    assert cann.calls(host.cann) == before
    assert "configure" in host("build", project, "--fresh").stages and len(cann.compiles(host.cann)) == 3


def test_each_toolchain_arch_and_set_of_defines_has_its_own_folder(host):
    other = cann.install(host.ascend, "9.0.1", default=False)
    variants = [(), ("--cann", other), ("--npu-arch", "DAV_3510"), ("-D", "A=1"), ("-DA=2",), ("--preset", "debug")]
    project = host.project()
    assert len({host("list", project, *options).case["build_dir"] for options in variants}) == len(variants)
    assert (
        len({host("list", project, *order).case["build_dir"] for order in (("-DA=1", "-DB=2"), ("-DB=2", "-DA=1"))})
        == 1
    )


def test_edits_rebuild_even_when_the_file_has_an_old_date(host):
    project = host.project(SHOW_VALUE)
    assert value(host, project) == "value=1"
    (project / "value.h").write_text("#define VALUE 2\n")
    assert value(host, project) == "value=2"
    (project / "value.h").write_text("#define VALUE 3\n")
    os.utime(project / "value.h", (1000, 1000))
    assert value(host, project) == "value=3"


def test_an_edit_saved_during_the_build_is_not_lost(host):
    project = host.project({**SHOW_VALUE, "CMakeLists.txt": lists()})
    hook = (
        f'case "$*" in *" -c "*) ;; *) echo "#define VALUE 5" > {project}/value.h; touch -d @9 {project}/value.h;; esac'
    )
    assert value(host, project, env={"STANDIN_HOOK": hook}) == "value=1"
    assert value(host, project) == "value=5"


def test_a_removed_define_and_an_edited_default_take_effect(host):
    project = host.project(SHOW_VALUE)
    assert [value(host, project, "-D", "VALUE=7"), value(host, project)] == ["value=7", "value=1"]
    for default in (8, 9):
        cached = lists(f'set(VALUE {default} CACHE STRING "")\nadd_definitions(-DVALUE=${{VALUE}})')
        (project / "CMakeLists.txt").write_text(cached)
        assert value(host, project) == f"value={default}"


def test_a_new_globbed_source_and_a_variable_that_cmake_reads_take_effect(host):
    extra = "file(GLOB more part*.asc)\ntarget_sources(demo PRIVATE ${more})\nadd_definitions(-DVALUE=$ENV{WIDTH})"
    project = host.project({**SHOW_VALUE, "CMakeLists.txt": lists(extra)})
    assert [value(host, project, env={"WIDTH": width}) for width in (4, 5)] == ["value=4", "value=5"]
    (project / "part1.asc").write_text('#include <cstdio>\nint early = puts("part");')
    assert value(host, project, env={"WIDTH": 5}) == "part\nvalue=5"


def test_an_upgraded_cann_is_noticed(host):
    project = host.project()
    host("build", project)
    cann.install(host.ascend)  # over the same folder
    assert "toolchain has changed" in host("build", project).err and len(cann.compiles(host.cann)) == 2
    newer = host.add_cann("9.2.0")
    assert host("build", project).case["toolchain"]["version"] == "9.2.0" and cann.compiles(newer)


@pytest.mark.parametrize("how", [shutil.move, shutil.copytree])
def test_a_moved_or_copied_project_builds_its_own_sources(host, how):
    project = host.project(SHOW_VALUE)
    value(host, project)
    moved = Path(how(project, host.work / "moved"))
    (moved / "value.h").write_text("#define VALUE 4\n")
    assert value(host, moved) == "value=4"


@pytest.mark.parametrize("stage", ["configure", "compile"])
def test_a_killed_build_is_mended_by_the_next(host, stage):
    started = host.folder / "started"
    pause = f"touch {started}; sleep 1; exit 1"
    extra = f'if(NOT EXISTS {started})\nexecute_process(COMMAND sh -c "{pause}")\nmessage(FATAL_ERROR x)\nendif()'
    project = host.project({"CMakeLists.txt": lists(extra if stage == "configure" else "")})
    half_written = "echo garbage > CMakeFiles/demo.dir/main.asc.o; " + pause
    victim = host.start("build", project, "--mode", "cpu", env={"STANDIN_HOOK": half_written})
    wait_for(started.exists)
    victim.kill()
    victim.communicate()
    assert host("run", project, "--mode", "cpu").outcome == ("passed", 0)


def test_two_calls_at_once_wait_for_each_other(host):
    project = host.project()
    both = [host.start("run", project, "-m", "cpu", "--json", env={"STANDIN_HOOK": "sleep 1"}) for _ in range(2)]
    replies = [host.finish(process) for process in both]
    assert [reply.outcome for reply in replies] == [("passed", 0)] * 2
    assert len(cann.compiles(host.cann)) == 1 and replies[0].case["run_dir"] != replies[1].case["run_dir"]


def test_the_executable_is_whatever_cmake_says(host):
    renamed = "set_target_properties(kernel PROPERTIES OUTPUT_NAME other RUNTIME_OUTPUT_DIRECTORY deep/bin)"
    project = host.project({"CMakeLists.txt": lists(renamed, name="kernel")}, name="算子 one")
    reply = host("run", project, "--mode", "sim")
    assert reply.outcome == ("passed", 0) and reply.stage("run")["command"][0].endswith("deep/bin/other")
    (entry,) = json.loads((project / "build/compile_commands.json").read_text())
    assert entry["file"] == str(project / "main.asc")


def test_a_failed_build_shows_its_first_error_and_the_log(host):
    project = host.project({"main.asc": "#warning only a warning\nint main() {\n  first_typo;\n  second_typo;\n}"})
    reply = host.plain("build", project)
    assert reply.code == 4 and "main.asc:3" in reply.out and "first_typo" in reply.out
    assert "second_typo" not in reply.out and "_logs/build.log" in reply.out
    assert "second_typo" in host.plain("build", project, "-v").out
    (project / "CMakeLists.txt").write_text(lists("no_such_command()"))
    assert "no_such_command" in host("build", project).case["reason"]


def test_a_failed_build_never_runs_the_earlier_binary(host):
    project = host.project()
    assert host("run", project, "--mode", "cpu").outcome == ("passed", 0)
    (project / "main.asc").write_text("broken")
    reply = host("run", project, "--mode", "cpu", env={"MAKEFLAGS": "-i"})
    assert reply.outcome == ("build-failed", 4) and "run" not in reply.stages


def test_dry_run_changes_nothing_and_can_be_pasted(host):
    generator = "open('input/x', 'w').write('made')"
    body = 'puts(fopen("input/x", "r") ? "test pass!" : "test failed!");'
    project = host.project({"main.asc": program(body), "scripts/gen_data.py": generator}, name="it's here")
    planned = host("run", project, "--mode", "sim", "--dry-run")
    assert planned.outcome == ("planned", 0) and not (project / "build").exists()
    assert "test pass!" in host.bash(host.plain("run", project, "--mode", "sim", "--dry-run").out).out
    real = host("run", project, "--mode", "sim")
    assert real.outcome == ("passed", 0)
    assert [stage["command"] for stage in real.case["stages"]] == [stage["command"] for stage in planned.case["stages"]]


def test_only_our_own_folders_are_written_or_cleaned(host):
    project = host.project(
        {"build/CMakeCache.txt": "mine", "build/compile_commands.json": "mine", "build/sim-dav-2201/x": "mine"}
    )
    assert host("build", project, "--mode", "sim").code == 2
    for mode in ("npu", "cpu"):
        host("build", project, "--mode", mode)
    (project / "build/cpu-dav-2201/link").symlink_to(project)
    assert host("clean", project, "--mode", "cpu").json["removed"] == [f"{project}/build/cpu-dav-2201"]
    assert host("clean", project).json["removed"] == [f"{project}/build/npu-dav-2201"]
    left = {path.name: path.read_text() for path in (project / "build").rglob("*") if path.is_file()}
    assert left == dict.fromkeys(["CMakeCache.txt", "compile_commands.json", "x"], "mine")
    assert (project / "main.asc").exists()


def test_one_build_root_serves_projects_of_the_same_name(host):
    projects = [host.project(name=f"{owner}/add") for owner in "ab"]
    folders = {host("build", project, "--build-root", "out").case["build_dir"] for project in projects}
    assert len(folders) == 2 and all(folder.startswith(f"{host.work}/out/") for folder in folders)
    assert not (projects[0] / "build").exists()


def only_these_tools(machine, *names):
    for name in ("bash", "g++", "as", "ld", "dirname", "readlink", "uname", "grep", *names):
        (machine.bin / name).symlink_to(shutil.which(name))
    return {"PATH": str(machine.bin)}


def test_cmake_and_ninja_come_with_the_install_when_the_users_are_too_old_or_missing(host):
    write_tree(host.bin, {"cmake": "#!/bin/sh\necho cmake version 3.10.2"})
    (host.bin / "cmake").chmod(0o755)
    project, variables = host.project(SHOW_VALUE), only_these_tools(host)
    command = host("build", project, "--mode", "cpu", env=variables).stage("configure")["command"]
    assert command[0].startswith(sys.prefix) and "Ninja" in command
    (project / "value.h").write_text("#define VALUE 3\n")
    os.utime(project / "value.h", (1000, 1000))
    assert value(host, project, env=variables) == "value=3"


def test_the_users_cmake_is_preferred_and_one_that_cannot_track_headers_still_rebuilds(host):
    real = Path(sys.executable).parent / "cmake"
    write_tree(host.bin, {"cmake": f'#!/bin/sh\n[ "$1" = --version ] && echo cmake version 3.16.3 || exec {real} "$@"'})
    (host.bin / "cmake").chmod(0o755)
    project = host.project(SHOW_VALUE)
    assert host("build", project, "-m", "cpu").stage("configure")["command"][0] == str(host.bin / "cmake")
    assert "configure" not in host("build", project, "-m", "cpu").stages
    (project / "value.h").write_text("#define VALUE 2\n")
    assert "configure" in host("build", project, "-m", "cpu").stages


def test_a_build_leaves_git_status_clean(host):
    project = host.project()
    host.bash("git init -q; git add .", cwd=project)
    assert host("build", project).code == 0
    assert host.bash("git ls-files --others --exclude-standard", cwd=project).out == ""
    assert host("clean", project).code == 0 and not (project / "build").exists()
