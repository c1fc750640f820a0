"""No false green: what a run is called, for each way in which it can go."""

from pathlib import Path

import pytest

from tests.machine import Machine, lists, program

# Prints its first argument and then ends as its second says.
ACTOR = program(
    """if (argc == 1) puts("test pass!"); else fputs(argv[1], stdout);
    if (argc > 2 && !strcmp(argv[2], "crash")) *(volatile int*)0 = 1;
    return argc > 2 ? atoi(argv[2]) : 0;"""
)
GENERATOR = """import numpy as np
x = np.arange(64, dtype=np.float32)
x.tofile("input/x.bin")
(x * 2).astype(np.float32).tofile("output/golden.bin")
"""
# Like many real checks, this one cannot see NaN.
VERIFIER = """import sys
import numpy as np
output, golden = (np.fromfile(name, dtype=np.float32) for name in (sys.argv[1], sys.argv[2]))
print("[ERROR] result error" if (abs(output - golden) > 1e-4).any() else "test pass!")
"""
DOUBLER = program(
    """float x[64];
    fread(x, 4, 64, fopen("input/x.bin", "rb"));
    for (float& value : x) value *= 2;
    if (argc > 1 && !strcmp(argv[1], "nothing")) return 0;
    if (argc > 1) x[63] = atof(argv[1]);
    FILE* file = fopen("output/output.bin", "wb");
    fwrite(x, 4, 64, file);
    fclose(file);"""
)
WITH_SCRIPTS = {"main.asc": DOUBLER, "scripts/gen_data.py": GENERATOR, "scripts/verify_result.py": VERIFIER}


@pytest.fixture(scope="module")
def act(tmp_path_factory):
    machine = Machine(tmp_path_factory.mktemp("actor"))
    machine.add_cann()
    project = machine.project({"main.asc": ACTOR})
    return lambda *arguments: machine("run", project, "--mode", "cpu", "--", *arguments)


def run(machine, project, *arguments):
    return machine("run", project, "--mode", "cpu", *arguments)


@pytest.mark.parametrize(
    ("arguments", "status", "reason"),
    [
        (["test pass!"], "passed", "test pass!"),
        (["[ERROR] RUNTIME(1,demo): a log line\n\x1b[32mtest pass\x1b[0m\n"], "passed", "test pass"),
        (["\udcbd\udce1\udcb9\udcfbtest pass!\n"], "passed", "test pass!"),
        (["test failed!\n"], "failed", "test failed!"),
        (["test pass!\ntest failed!\ntest pass!\n"], "failed", "test failed!"),
        (["test pass!\n" + "验证失败".encode("gbk").decode(errors="surrogateescape")], "failed", "验证失败"),
        (["test pass!\n", "3"], "failed", "code 3"),
        (["test pass!\n", "crash"], "crashed", "SIGSEGV"),
        (["ReadFile golden.bin success!\n"], "failed", "no verdict"),
        ([""], "failed", "no verdict"),
    ],
)
def test_what_the_program_prints_and_how_it_ends(act, arguments, status, reason):
    reply = act(*arguments)
    assert reply.outcome == (status, int(status != "passed")) and reason in reply.case["reason"]


def test_output_printed_before_a_crash_is_kept(act):
    assert act("reached line 7\n", "crash").log() == "reached line 7\n"


def test_a_project_with_no_check_is_unchecked(host):
    source = program('puts("ReadFile golden.bin success!"); // puts("test pass!");\n#if 0\nputs("test pass!");\n#endif')
    project = host.project({"main.asc": source, "unused.asc": 'auto text = "test pass!";'})
    assert run(host, project).outcome == ("unchecked", 0)
    assert run(host, project, "--strict").outcome == ("unchecked", 1)


@pytest.mark.parametrize("check", ['puts("test pass!")', 'printf("test %s", argc ? "pass" : "failed")'])
def test_a_verdict_is_due_when_an_included_header_holds_it(host, check):
    files = {
        "CMakeLists.txt": lists("include_directories(inc)"),
        "inc/check.h": f"inline void check(int argc) {{ {check}; }}",
        "main.asc": program("if (argc > 1) check(argc);", '#include "check.h"'),
    }
    project = host.project(files)
    assert run(host, project).outcome == ("failed", 1)
    assert run(host, project, "--", "go").outcome == ("passed", 0)


def test_data_run_and_verify_happen_in_a_fresh_folder_away_from_the_sources(host):
    project = host.project(WITH_SCRIPTS)
    sources = set(project.rglob("*"))
    good = run(host, project)
    assert good.outcome == ("passed", 0) and good.stages == ["configure", "build", "data", "run", "verify"]
    assert {path for path in project.rglob("*") if "build" not in path.relative_to(project).parts} == sources
    assert "result error" in run(host, project, "--", "5").case["reason"]
    assert run(host, project, "--", "nothing").outcome == ("failed", 1)


def test_nan_fails_although_the_projects_own_check_passes_it(host):
    reply = run(host, host.project(WITH_SCRIPTS), "--", "nan")
    assert "test pass!" in reply.log("verify")
    assert reply.outcome == ("failed", 1) and "NaN" in reply.case["reason"] and "[63]" in reply.case["detail"]


def test_integers_whose_bits_look_like_nan_do_not(host):
    generator = 'import numpy as np\nnp.array([0, 50]).astype(np.int32).tofile("output/golden.bin")'
    verifier = 'import numpy as np\nassert abs(np.fromfile("output/output.bin", np.int32) - [0, 50]).max() <= 1'
    source = program('int near[] = {-1, 50}; fwrite(near, 4, 2, fopen("output/output.bin", "w"));')
    files = {"main.asc": source, "scripts/gen_data.py": generator, "scripts/verify_result.py": verifier}
    assert run(host, host.project(files)).outcome == ("passed", 0)


def test_an_output_that_the_program_did_not_write_is_stale(host):
    generator = GENERATOR + '(x * 2).tofile("output/output.bin")\n'
    reply = run(host, host.project({**WITH_SCRIPTS, "scripts/gen_data.py": generator}), "--", "nothing")
    assert reply.outcome == ("failed", 1) and "stale" in reply.case["reason"]


def test_scripts_that_find_their_data_from_their_own_place_do_not_use_the_sources(host):
    top = "import os\nos.chdir(os.path.join(os.path.dirname(__file__), '..'))\n"
    verifier = top + VERIFIER.replace("sys.argv[1], sys.argv[2]", "'output/output.bin', 'output/golden.bin'")
    stale = {"output/output.bin": b"same", "output/golden.bin": b"same"}
    project = host.project(
        {"main.asc": DOUBLER, "scripts/gen_data.py": top + GENERATOR, "scripts/verify_result.py": verifier, **stale}
    )
    assert run(host, project).outcome == ("passed", 0)
    assert run(host, project, "--", "5").outcome == ("failed", 1)
    assert (project / "output/golden.bin").read_bytes() == b"same"


def test_a_program_that_opens_the_parent_folder_stays_inside_its_run(host):
    project = host.project(
        {**WITH_SCRIPTS, "main.asc": DOUBLER.replace('"input/', '"../input/').replace('"output/', '"../output/')}
    )
    assert run(host, project).outcome == ("passed", 0)


@pytest.mark.parametrize(
    ("script", "text", "outcome"),
    [
        ("gen_data.py", GENERATOR + "raise SystemExit(2)", ("failed", 1)),
        ("verify_result.py", "import sys\nif len(sys.argv) > 9:\n    print('test pass!')", ("failed", 1)),
        ("verify_result.py", "print('test pass!')\nraise SystemExit(1)", ("failed", 1)),
        ("verify_result.py", '"""Prints test pass!"""\nprint("3 elements are off")', ("unchecked", 0)),
    ],
)
def test_what_the_scripts_say(host, script, text, outcome):
    assert run(host, host.project({**WITH_SCRIPTS, f"scripts/{script}": text})).outcome == outcome


def test_a_generator_cannot_give_the_pass(host):
    project = host.project({"main.asc": program(""), "scripts/gen_data.py": "print('test pass!')"})
    assert run(host, project).outcome == ("failed", 1)


def test_failed_runs_keep_their_inputs_while_old_passing_ones_are_pruned(host):
    project = host.project(WITH_SCRIPTS)
    failed = Path(run(host, project, "--", "5").case["run_dir"])
    passed = [Path(run(host, project).case["run_dir"]) for _ in range(4)]
    run(host, project, "--fresh", "--", "5")
    assert (failed / "input/x.bin").stat().st_size == 256
    assert [folder.exists() for folder in passed] == [False, True, True, True]


@pytest.mark.parametrize("golden", ["expect.bin", "z_ref.bin"])
def test_nan_is_rejected_whatever_the_golden_file_is_called(host, golden):
    files = {
        "main.asc": program('float nan = 0.f / 0; fwrite(&nan, 4, 1, fopen("output/z.bin", "w")); puts("test pass!");'),
        "scripts/gen_data.py": f"import numpy as np\nnp.ones(1).astype(np.float32).tofile('output/{golden}')",
    }
    reply = host("run", host.project(files), "-m", "cpu")
    assert reply.outcome == ("failed", 1) and "NaN" in reply.case["reason"]


@pytest.mark.parametrize(
    "line",
    [
        "open(os.path.dirname(__file__) + '/../golden.bin', 'w').write('new')",
        "os.chdir(os.path.dirname(sys.argv[0]) + '/..'); open('golden.bin', 'w').write('new')",
    ],
)
def test_a_script_that_works_beside_itself_leaves_the_sources_alone(host, line):
    project = host.project({"scripts/gen_data.py": f"import os, sys\n{line}", "golden.bin": "mine"})
    reply = host("run", project, "-m", "cpu")
    assert (project / "golden.bin").read_text() == "mine"
    assert Path(reply.case["run_dir"], "golden.bin").read_text() == "new"
