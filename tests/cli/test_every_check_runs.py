"""Every generator and check of a project is run, as often and in the order that its README or script does."""

import textwrap

import pytest

from tests.cli.doubling import GENERATOR, SECOND_GOLDEN, doubling, kernel, readme, verifier, writes

START = "python3 ../scripts/gen_data.py\n./demo\n"
FIRST = "python3 ../scripts/verify_result.py output/output.bin output/golden.bin\n"
SECOND = FIRST.replace(".bin", "2.bin")
EXITS = verifier("sys.exit(not np.allclose(o, g))")
NO_USUAL = {"scripts/verify_result.py": None}
INLINE = verifier("assert np.allclose(o, g)", takes_files=False).replace(".bin", "2.bin")

# In each, only the last check sees the second output.
SECOND_CHECKS = {
    "a second call": {"README.md": readme(START + FIRST + SECOND)},
    "a block for each step": {"README.md": readme("python3 ../scripts/gen_data.py", "./demo", FIRST, SECOND)},
    "a loop": {"run.sh": START + 'for n in "" 2; do\n' + FIRST.replace(".bin", "${n}.bin") + "done"},
    "a function": {"run.sh": "check() {\n" + FIRST.replace(".bin", "$1.bin") + "}\n" + START + 'check ""\ncheck 2'},
    "captured output": {"run.sh": f"{START}{FIRST}cd $HERE\nret=`{SECOND.strip()}`\necho $ret"},
    "cmp": {"run.sh": START + FIRST + "if ! cmp -s output/output2.bin output/golden2.bin; then exit 1; fi"},
    "diff": {"README.md": readme(START + FIRST + "diff output/output2.bin output/golden2.bin && echo same")},
    "inline Python": {"run.sh": f"{START}{FIRST}python3 - <<'END'\n{INLINE}END\necho done"},
    "a shell script": {
        "build_and_run.sh": START + FIRST + "bash scripts/check_second.sh",
        "scripts/check_second.sh": 'cd "$(dirname "$0")/.."\ncmp output/output2.bin output/golden2.bin',
    },
    "a script of any name": {"README.md": readme(START + FIRST + "python3 ../last.py"), "last.py": INLINE},
    "pytest": {
        "README.md": readme(START + FIRST + "pytest ../unit"),
        "unit/test_second.py": "def test_it():\n" + textwrap.indent(INLINE, "    "),
    },
    "a script that nothing shows": {"README.md": readme(START + FIRST), "tests/verify_second.py": INLINE},
}


def run(machine, project, *options):
    return machine("run", project, "-m", "cpu", *options)


@pytest.mark.parametrize("shape", SECOND_CHECKS)
def test_the_second_check_decides_too(host, shape):
    files = {"scripts/gen_data.py": GENERATOR + SECOND_GOLDEN, **SECOND_CHECKS[shape]}
    right = run(host, doubling(host, writes(2, 3), files))
    assert right.outcome == ("passed", 0) and right.stages.count("verify") == 2, right.text
    assert right.case["outputs"] == ["output/output.bin", "output/output2.bin"] and "output2" in right.case["reason"]
    wrong = run(host, doubling(host, writes(2, 5), files))
    assert wrong.outcome == ("failed", 1) and wrong.case["log"].endswith("verify-2.log")


@pytest.mark.parametrize(
    "files",
    [
        {"scripts/check_output.py": verifier('print("test pass" if len(o) == 64 else "test failed")', False)},
        {**NO_USUAL, "scripts/verify_add.py": verifier()},
        {**NO_USUAL, "accuracy.py": EXITS},
        {
            "scripts/verify_result.py": "import argparse, numpy as np\np = argparse.ArgumentParser()\n"
            'p.add_argument("actual"); p.add_argument("baseline"); a = p.parse_args()\n'
            "same = np.allclose(np.fromfile(a.actual, np.float32), np.fromfile(a.baseline, np.float32))\n"
            'print("test pass" if same else "test failed")'
        },
    ],
    ids=["beside a weaker one", "another name", "a silent one", "other names of arguments"],
)
def test_a_check_is_found_with_no_readme(host, files):
    ends = 'puts("Add completed successfully!");'
    assert run(host, doubling(host, writes(2, more=ends), files)).outcome == ("passed", 0)
    wrong = run(host, doubling(host, writes(5, more=ends), files))
    assert wrong.outcome == ("failed", 1) and "verify" in wrong.case["log"]


ROUNDS = {
    "scripts/gen_data.py": "import sys\n" + GENERATOR.replace("x * 2", "x * int(sys.argv[1])"),
    "run.sh": "cmake ..; make\nfor n in {2..4}; do\n"
    f"python3 ../scripts/gen_data.py $n\ntimeout 30 ./demo $n\n{FIRST}done",
}


def test_a_script_that_starts_the_program_three_times_has_three_rounds(host):
    body = 'times(atoi(argv[1])); save("output/output.bin");'
    project = doubling(host, kernel(body), ROUNDS)
    planned, right = run(host, project, "--dry-run"), run(host, project)
    assert right.outcome == ("passed", 0) and right.stages[2:] == ["data", "run", "verify"] * 3
    assert [it["command"] for it in planned.case["stages"]] == [it["command"] for it in right.case["stages"]]
    assert "one of the 3 runs" in run(host, project, "--", "2").case["warnings"][0]

    doubling(host, kernel(body.replace("atoi(argv[1])", "atoi(argv[1]) % 4")), ROUNDS)
    assert host("init", project).code == 0
    assert run(host, project).outcome == ("failed", 1)
    again = run(host, project, "--replay")
    assert again.outcome == ("failed", 1) and again.stage("run")["command"][-1] == "4"


def test_a_later_round_cannot_pass_on_the_output_of_an_earlier_one(host):
    files = {**ROUNDS, "scripts/gen_data.py": GENERATOR}
    reply = run(host, doubling(host, kernel("times(2); if (*argv[1] == '2') save(\"output/output.bin\");"), files))
    assert reply.outcome == ("failed", 1) and "stale" in reply.case["reason"]


@pytest.mark.parametrize("condition", ['[ "$MODE" = cpu ]', "[ -e /dev/davinci0 ]"])
def test_the_branches_of_an_if_are_one_start(bare, condition):
    script = f"if {condition}; then\n  ./demo a\nelse\n  ./demo b\nfi\n" + FIRST
    stages = bare("list", doubling(bare, files={"run.sh": script})).case["stages"]
    assert [(it["name"], it["command"][-1]) for it in stages[1:]] == [("run", "a"), ("verify", "output/golden.bin")]


@pytest.mark.parametrize(
    ("files", "named"),
    [
        ({"run.sh": START + FIRST + "cmp output/output.bin $REFERENCE"}, "$REFERENCE"),
        ({"run.sh": START + FIRST + "./compare_tool output"}, "compare_tool"),
        ({"run.sh": "for n in $(cat shapes); do ./demo $n; done\n" + FIRST}, "loop"),
        ({"run.sh": START.replace("./demo", "./demo < shape.txt") + FIRST}, "standard input"),
        ({"run.sh": f"cmake ..\n{START}{FIRST}cmake -DN=2 ..\n{START}{FIRST}"}, "-DN=2"),
        ({"run.sh": "#" * (3 << 20)}, "over the limit"),
        (
            {
                "check_more.py": verifier()
                + "import argparse\nargparse.ArgumentParser().add_argument('-n', required=True)"
            },
            "requires -n",
        ),
    ],
    ids=range(7),
)
def test_a_check_that_is_seen_and_not_run_rules_a_pass_out_until_the_config_settles_it(host, files, named):
    project = doubling(host, files=files)
    reply = run(host, project)
    assert reply.outcome == ("unchecked", 0) and named in reply.case["reason"]
    assert "commands.verify" in reply.case["reason"]
    assert host("init", project).code == 0 and run(host, project).outcome == ("unchecked", 0)
    command = "{python} {source}/scripts/verify_result.py output/output.bin output/golden.bin"
    (project / "ascrun.toml").write_text(f'commands.verify = "{command}"')
    assert run(host, project).outcome == ("passed", 0)


def test_a_wrong_guess_at_the_arguments_is_neither_a_pass_nor_a_failure(host):
    source = kernel('times(2); char name[] = "output/?.bin"; name[7] = 122; save(name);')
    reply = run(host, doubling(host, source))
    assert reply.outcome == ("unchecked", 0) and "is a guess" in reply.case["reason"]


def test_a_script_that_is_too_large_to_read_is_named_as_that(host):
    reply = run(host, doubling(host, writes(5), {"scripts/verify_result.py": verifier() + "#" * (3 << 20)}))
    assert reply.outcome == ("failed", 1) and "over the limit of 2 MiB" in reply.case["warnings"][0]


def test_every_python_test_of_a_library_is_run(host):
    cmake = "cmake_minimum_required(VERSION 3.16)\nfind_package(ASC)\nproject(k ASC)\nadd_library(k SHARED main.asc)"
    files = {"CMakeLists.txt": cmake, "test_a.py": "print('test pass')", "test_b.py": "print('test failed')"}
    assert run(host, host.project(files)).outcome == ("failed", 1)


TWO, FOUR = (f"python3 ../scripts/gen_data.py {n}\n./demo {n}\n{FIRST}" for n in (2, 4))
EACH = TWO.replace("2", "$n")
FURTHER_STARTS = {
    "a loop within an if": {"run.sh": f"if [ -x demo ]; then\nfor n in 2 4; do\n{EACH}done\nfi"},
    "another block": {"README.md": readme(TWO, FOUR)},
    "after another make": {"run.sh": f"{TWO}make\n{FOUR}"},
    "a README and a script": {"README.md": readme(TWO), "scripts/all.sh": FOUR},
    "behind a wrapper": {"run.sh": TWO + FOUR.replace("./demo", "stdbuf -oL ./demo")},
    "an array": {"run.sh": f'ALL=(\n"2"\n)\nALL+=(4)\nfor n in "${{ALL[@]}}"; do\n{EACH}done'},
    "a variable": {"run.sh": f"./demo --help\n{TWO}" + FOUR.replace("./demo 4", "FACTOR=4 ./demo 2")},
}


@pytest.mark.parametrize("shape", FURTHER_STARTS)
def test_a_further_start_of_the_program_is_made_too(host, shape):
    files = {"scripts/gen_data.py": ROUNDS["scripts/gen_data.py"], **FURTHER_STARTS[shape]}
    body = 'times(atoi(getenv("FACTOR") ? getenv("FACTOR") : argv[1]) % LIMIT); save("output/output.bin");'
    right = run(host, doubling(host, kernel(body.replace("LIMIT", "9")), files))
    assert right.outcome == ("passed", 0) and right.stages.count("run") == 2
    assert run(host, doubling(host, kernel(body.replace("LIMIT", "3")), files)).outcome == ("failed", 1)


@pytest.mark.parametrize("check", ["./demo | diff - ../expected.txt", "./demo > log\ngrep -q 128 log || exit 1"])
def test_a_check_of_what_the_program_prints(host, check):
    files = {**NO_USUAL, "run.sh": check, "expected.txt": "128\n"}
    for factor, status in {2: "passed", 3: "failed"}.items():
        source = kernel(f'times({factor}); printf("%g\\n", y[63]);')
        assert run(host, doubling(host, source, files)).case["status"] == status


def test_a_generator_in_a_loop_that_cannot_be_read_is_no_failure(host):
    files = {**ROUNDS, "run.sh": f"while read n; do\n{EACH}done < shapes.txt"}
    reply = run(host, doubling(host, files=files))
    assert reply.outcome == ("unchecked", 0) and "commands.data" in reply.case["reason"]
