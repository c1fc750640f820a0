"""`ascrun sanitize`: nothing passes unless it was checked and is clean."""

import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ascrun.launch.instruments import sanitizer_report
from tests.failures.actor import ACTOR, LAUNCH_LINE
from tests.machine import CHECKOUT, lists, program
from tests.standins import cann, npu_smi, tools

PLACE = f"sample/main.asc:{LAUNCH_LINE}"
ADD = (CHECKOUT / "examples/add/add.asc").read_text()


@pytest.fixture(scope="module")
def sanitize(shared_npu):
    # A project that sets the flags itself still gets the sanitizer's.
    shared_npu.project({"main.asc": ACTOR, "CMakeLists.txt": lists('set(CMAKE_ASC_FLAGS "-O1")')})
    return lambda *arguments: shared_npu("sanitize", "sample", *arguments)


@pytest.mark.parametrize(
    ("arguments", "outcome", "reason"),
    [
        (["--tool", "all", "--", "add=clean", "--tool", "right"], ("passed", 0), "found nothing in 1 kernel run"),
        (["--", "add=read", "right"], ("failed", 1), "found 1 fault"),
        (["--", "add=overlap", "right"], ("failed", 1), "found 1 fault"),
        (["--", "add=clean", "say=test failed!"], ("failed", 1), "test failed!"),
        (["--", "add=clean", "right", "exit=3"], ("failed", 1), "exited with"),
        (["--", "add=clean", "right", "crash"], ("crashed", 1), "SIGSEGV"),
        (["--", "add=read", "crash"], ("crashed", 1), "found 1 fault"),
        (["--", "right"], ("error", 3), "checked no kernel"),
        (["--", "add=long", "right"], ("error", 3), "records undetected"),
        (["--tool-arg=--cache-size=200", "--", "add=long", "right"], ("passed", 0), "found nothing"),
        (["--", "add=unhooked", "right"], ("error", 3), "could not do its work: [RuntimeHooks] vallina func"),
        (["--", "add=clean", "say=case 2 FAILED"], ("failed", 1), "case 2 FAILED"),
        (["--tool-arg=--odd", "--", "add=clean", "right"], ("error", 3), "did not start the program"),
    ],
)
def test_mssanitizer_exits_0_whatever_happens(sanitize, arguments, outcome, reason):
    reply = sanitize(*arguments)
    assert reply.stage("run")["exit_code"] == 0
    assert reply.outcome == outcome and reason in reply.case["reason"]


def test_findings_name_the_users_lines_and_repeats_are_counted(sanitize):
    reply = sanitize("--tool", "RaceCheck", "--leak-check", "--", "a=read", "a=read", "a=race", "a=leak", "right")
    assert [(it["message"][:18], it["places"], it["count"]) for it in reply.case["findings"]] == [
        ("illegal read of si", [PLACE], 2),
        ("Potential RAW haza", [PLACE, f"{PLACE}0"], 1),
        ("Direct leak of 100", [PLACE], 1),
    ]
    assert f"{PLACE}: illegal read of size 224 (2 times)" in reply.err


def test_an_old_mssanitizer_can_fail_a_run_but_cannot_pass_it(bare):
    tools.install(bare.add_cann("8.5.0"))
    bare.add_npus()
    project = bare.project({"main.asc": ACTOR})
    clean = bare("sanitize", project, "--", "add=clean", "right")
    assert clean.outcome == ("unchecked", 0) and "CANN 8.5.0 it does not say what it checked" in clean.case["reason"]
    assert bare("sanitize", project, "--", "add=read", "right").outcome == ("failed", 1)
    assert bare("sanitize", project, "--", "add=clean", "say=test failed!").outcome == ("failed", 1)


def test_the_plain_build_is_left_alone(npu):
    project = npu.project({"main.asc": ACTOR})
    checked, plain = (npu(verb, project, "--", "add=clean", "right") for verb in ("sanitize", "run"))
    assert checked.case["build_dir"] == plain.case["build_dir"] + "-sanitize"
    assert ["-g --sanitizer" in call for call in cann.compiles(npu.cann)] == [True, False]


def test_a_bare_source_is_instrumented_too(npu):
    (npu.work / "one.asc").write_text(ACTOR)
    assert npu("sanitize", "one.asc", "--tool", "all", "--", "add=clean", "right").outcome == ("passed", 0)


def test_a_950_gets_no_flag_that_its_compiler_refuses(bare):
    tools.install(bare.add_cann())
    bare.add_npus(npu_smi.cards(1, name="950PR"))
    reply = bare("sanitize", bare.project({"main.asc": ACTOR}), "--", "add=clean", "right")
    (call,) = cann.compiles(bare.cann)
    assert reply.case["arch"] == "dav-3510" and " -g " in call and "--sanitizer" not in call


@pytest.mark.parametrize("checks", ["racecheck", "all"])
def test_a_check_that_was_skipped_is_no_pass(npu, checks):
    drops_flags = lists(before="").replace(
        "add_executable", "set_directory_properties(PROPERTIES COMPILE_OPTIONS -g)\nadd_executable"
    )
    reply = npu(
        "sanitize",
        npu.project({"main.asc": ACTOR, "CMakeLists.txt": drops_flags}),
        "--tool",
        checks,
        "--",
        "a=race",
        "right",
    )
    assert reply.outcome == ("error", 3) and "not everything was checked" in reply.case["reason"]


def test_what_cannot_work_is_refused_before_the_build(host):
    project = host.project()
    assert "Did you mean racecheck?" in host("sanitize", project, "--tool", "race").error
    assert "needs real CANN" in host("sanitize", project, "--cann", "bundled", "--tool", "all").error
    missing = host("sanitize", project)
    assert missing.code == 3 and "has no mssanitizer" in missing.error and not cann.calls(host.cann)


def test_the_hosts_sanitizers_find_a_kernels_line(bare):
    good = "        AscendC::Add(zLocal, xLocal, yLocal, count);"
    line = ADD[: ADD.index(good)].count("\n") + 1
    project = bare.project({"main.asc": ADD}, name="my 算子")
    assert bare("sanitize", project).outcome == ("passed", 0)

    (project / "main.asc").write_text(ADD.replace(good, f"{good} volatile int big = 1 << 30; big = big * 4;"))
    reply = bare("sanitize", project)
    (finding,) = reply.case["findings"]
    assert "test pass!" in reply.log() and reply.outcome == ("failed", 1)
    assert "signed integer overflow" in finding["message"] and finding["places"] == [f"my 算子/main.asc:{line}"]

    (project / "main.asc").write_text(ADD.replace(good, f"{good} int* p = new int; delete p; *p = 1;"))
    (finding,) = bare("sanitize", project, env={"ASAN_OPTIONS": "log_path=/dev/null:exitcode=0"}).case["findings"]
    assert finding["message"] == "heap-use-after-free" and finding["places"] == [f"my 算子/main.asc:{line}"]


def test_a_leak_a_crash_and_a_program_without_the_sanitizers(bare):
    source = program('puts("test pass!"); if (argc > 1) *(volatile int*)8 = 1;\nstrdup(argv[0]);')
    project = bare.project(
        {"main.asc": source, "CMakeLists.txt": lists("target_compile_options(demo PRIVATE -fno-builtin)")}
    )
    assert bare("sanitize", project).outcome == ("passed", 0)
    assert "Direct leak" in bare("sanitize", project, "--leak-check").case["detail"]
    assert bare("sanitize", project, "--", "crash").outcome == ("crashed", 1)
    (project / "CMakeLists.txt").write_text(lists("target_compile_options(demo PRIVATE -fno-sanitize=all)"))
    reply = bare("sanitize", project)
    assert reply.outcome == ("error", 3) and "nothing would be checked" in reply.case["reason"]


_FRAGMENTS = ["======    #0 a.asc:1:2", "    #1 0x1 in f() /b.h:3", "======    code in c.cpp:4 (serialNo:1)", "======"]


@given(
    st.lists(st.text(max_size=30) | st.sampled_from(_FRAGMENTS), max_size=12), st.integers(0, 12), st.text(max_size=20)
)
def test_an_error_is_never_lost_among_other_lines(lines, position, message):
    lines.insert(position, f"====== ERROR: {message}")
    report = sanitizer_report.parse(lines, lambda place: False)
    assert report.findings and all(finding.message and str(finding) for finding in report.findings)


def test_an_operator_is_built_with_the_sanitizers_and_run_by_its_caller(bare):
    project = shutil.copytree(
        CHECKOUT / "examples/reduce_sum_op", bare.work / "op", ignore=shutil.ignore_patterns("build")
    )
    (kernel,) = project.glob("*/op_kernel/*.cpp")
    lines = kernel.read_text().splitlines()
    index = next(index for index, line in enumerate(lines) if "AscendC::DataCopyPad(" in line)
    lines[index] += " volatile int big = 1 << 30; big = big * 4;"
    kernel.write_text("\n".join(lines))
    operator, caller = bare("sanitize", project).cases
    assert (operator["status"], caller["status"]) == ("failed", "failed")
    assert caller["findings"][0]["places"] == [f"op_kernel/{kernel.name}:{index + 1}"]

    assert bare("deploy", project).code == 0
    deployed = bare("sanitize", project / "AclNNInvocation")
    assert deployed.outcome == ("error", 3) and "would not be checked" in deployed.case["reason"]

    kernel.write_text("broken")
    assert bare("sanitize", project).outcome == ("build-failed", 4)
