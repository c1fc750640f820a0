"""What a run.sh says is done as it would do it, and nothing is written among the sources."""

import pytest

from tests.cli.doubling import GENERATOR, doubling, readme, verifier, writes
from tests.machine import lists, program, write_tree

HERE = 'HERE="$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)"\n'
STEPS = "python3 scripts/gen_data.py\n./demo\npython3 scripts/verify_result.py output/output.bin output/golden.bin\n"
BY_FACTOR = {"CMakeLists.txt": lists("target_compile_definitions(demo PRIVATE FACTOR=${FACTOR})")}


def sources_of(folder):
    files = (path for path in folder.rglob("*") if "build" not in path.relative_to(folder).parts)
    return {path: path.is_file() and path.read_bytes() for path in files}


@pytest.mark.parametrize(
    "start",
    [
        "cmake -B build -DFACTOR=2",
        'P=small\nwhile getopts p: o; do case $o in p) P=$OPTARG;; esac; done\ncase "$P" in\nbig) N=3 ;;\n'
        "tiny | sm*)\n  N=2\n  ;;\n*) N=4 ;;\nesac\ncmake -DFACTOR=$N .",
        ': "${M:=3}"\nN=$((M * 4 / (M + 3)))\nM=9\nCMAKE=cmake\n$CMAKE -DFACTOR=$N .',
        'step() { echo "+ $*"; "$@"; }\nif [ -z "$N" ]; then N=2; fi\nstep cmake -DFACTOR=$N .',
        "source ./ci/values.sh\ncmake -DFACTOR=$TWO .",
        "N=3\nbash ci/compile.sh 2",
        "case $RUN_MODE in sim) N=3;; cpu) N=2;; *) N=4;; esac\ncmake -DFACTOR=$N .",
        'export N="${N:-2}"\ncmake -B build \\\n  -DRUN_MODE=$RUN_MODE -D FACTOR="${N}"',
        'N=2\nwhile :; do case "$1" in\n-n) N="$2"; shift 2;;\nesac; done\ncmake -DFACTOR=$N .',
        'K=plain\nif [ "$K" = "odd" ]; then N=3; elif [[ $K == x || $K == plain ]]; then N=2; else N=4; fi\n'
        "cmake -DFACTOR=$N .",
        'N=2\n[ "${FAST:-0}" -eq 1 ] && N=3\nFLAGS=(-DFACTOR=$N)\ncmake "${FLAGS[@]}" .',
        'if [ -n "${OTHER:-}" ]; then\ncmake -DFACTOR=3 .\nelse\ncmake -DFACTOR=2 .\nfi',
    ],
)
def test_the_values_that_a_script_passes_by_default_reach_the_build(host, start):
    others = {"ci/values.sh": "TWO=2", "ci/compile.sh": "cmake -DFACTOR=${N:-$1} ."}
    project = doubling(host, writes("FACTOR"), {**BY_FACTOR, **others, "run.sh": f"{start}\n{STEPS}"})
    reply = host("run", project, "-m", "cpu")
    assert reply.outcome == ("passed", 0) and not reply.case["warnings"]


@pytest.mark.parametrize(
    ("script", "key", "config"),
    [
        (f"cmake -DCORES=$(nproc) .\n{STEPS}", "defines.CORES", "[defines]\nCORES = 2"),
        (f"N=2\n[ -f /etc/big ] && N=3\nM=$N\ncmake -DN=$M .\n{STEPS}", "defines.N", "[defines]\nN = 2"),
        (f"export SEED=$(date +%s)\n{STEPS}", "env.SEED", '[env]\nSEED = "1"'),
        (STEPS.replace("./demo", "./demo $(nproc)"), "commands.run", '[commands]\nrun = "{program} 2"'),
        (
            f"./build/make_golden\n{STEPS}",
            "commands.data",
            '[commands]\ndata = ["{python} {source}/scripts/gen_data.py"]',
        ),
    ],
)
def test_a_value_that_cannot_be_told_rules_a_pass_out_until_the_config_gives_it(host, script, key, config):
    project = doubling(host, writes(2, more='getenv("SEED");'), {"run.sh": script})
    for _ in range(2):
        case = host("run", project, "-m", "cpu").case
        assert case["status"] == "unchecked" and key in case["reason"]
        host("init", project)
    write_tree(project, {"ascrun.toml": config})
    reply = host("run", project, "-m", "cpu")
    assert reply.outcome == ("passed", 0) and not reply.case["warnings"]


@pytest.mark.parametrize("start", ["set -a\nKERNEL_PATH=2", ": ${KERNEL_PATH:=2}; export KERNEL_PATH"])
def test_each_way_of_exporting_reaches_the_program(host, start):
    project = doubling(host, writes('atoi(getenv("KERNEL_PATH") ?: "3")'), {"run.sh": f"{start}\n{STEPS}"})
    assert host("run", project, "-m", "cpu").outcome == ("passed", 0)


def test_each_mode_takes_its_own_branch_also_after_init(host):
    script = f'if [ "$RUN_MODE" = sim ]; then export N=2; F=2; else export N=3; F=3; fi\ncmake -DFACTOR=$F .\n{STEPS}'
    project = doubling(host, writes('FACTOR * atoi(getenv("N")) / 2'), {**BY_FACTOR, "run.sh": script})
    for _ in range(2):
        assert [case["status"] for case in host("run", project, "-m", "sim,cpu").cases] == ["passed", "failed"]
        host("init", project)


@pytest.mark.parametrize(("bound", "status"), [(1000, "passed"), (10, "failed")])
def test_inline_python_gets_the_scripts_values(host, bound, status):
    check = f"TOP={bound}\npython3 - <<PY\nimport numpy as np\n"
    check += "assert 0 < np.fromfile('output/output.bin', np.float32).max() < $TOP\nprint('test pass')\nPY"
    assert host("run", doubling(host, files={"run.sh": STEPS + check}), "-m", "cpu").case["status"] == status


def test_one_value_reaches_the_build_and_the_generator(host):
    generator = "import os\n" + GENERATOR.replace("x * 2", "x * int(os.environ['N'])")
    script = f"export N=${{N:-5}}\ncmake -DFACTOR=$N .\n{STEPS}"
    project = doubling(host, writes("FACTOR"), {**BY_FACTOR, "run.sh": script, "scripts/gen_data.py": generator})
    assert host("run", project, "-m", "cpu").outcome == ("passed", 0)
    assert host("run", project, "-m", "cpu", "-D", "FACTOR=7").outcome == ("passed", 0)


def test_a_variable_that_the_cmake_file_reads_is_exported(host):
    build = lists("target_compile_definitions(demo PRIVATE FACTOR=$ENV{TIMES})")
    project = doubling(host, writes("FACTOR"), {"CMakeLists.txt": build, "run.sh": f"export TIMES=2\ncmake .\n{STEPS}"})
    assert host("run", project, "-m", "cpu").outcome == ("passed", 0)
    write_tree(project, {"run.sh": f"export TIMES=3\ncmake .\n{STEPS}"})
    assert host("run", project, "-m", "cpu").outcome == ("failed", 1)


@pytest.mark.parametrize(("factor", "status"), [(2, "passed"), (3, "failed")])
def test_each_step_starts_in_its_own_folder(host, factor, status):
    script = HERE + 'mkdir -p "$HERE/result"\n(cd "$HERE/data"; python3 gen_data.py)\ncd $HERE/result\n'
    script += "timeout 30 ./demo\ncd -\npython3 data/verify_result.py result/y.bin $HERE/data/golden.bin"
    main = writes(factor).replace("input/", "../data/").replace("output/output.bin", "y.bin")
    generator = GENERATOR.replace("input/", "").replace("output/", "")
    files = {"main.asc": main, "run.sh": script, "data/gen_data.py": generator, "data/verify_result.py": verifier()}
    project = host.project(files)
    before = sources_of(project)
    reply = host("run", project, "-m", "cpu")
    assert reply.case["status"] == status and reply.case["outputs"] == ["result/y.bin"]
    assert sources_of(project) == before
    by_hand = host.bash(host.plain("run", project, "-m", "cpu", "--dry-run").out)
    assert ("test pass" in by_hand.out) == (status == "passed")


@pytest.mark.parametrize(("factor", "status"), [("atoi(argv[1])", "passed"), ("2", "failed")])
def test_a_script_is_read_for_each_call_that_the_readme_shows(host, factor, status):
    generator = "import sys\n" + GENERATOR.replace("x * 2", "x * int(sys.argv[1])")
    script = "N=$1\n" + STEPS.replace("gen_data.py", "gen_data.py $N").replace("./demo", "./demo $N")
    files = {"run.sh": script, "README.md": readme("bash run.sh 2", "bash run.sh 3"), "scripts/gen_data.py": generator}
    assert host("run", doubling(host, writes(factor), files), "-m", "cpu").case["status"] == status


def test_a_program_behind_the_authors_own_wrapper_gets_its_arguments(host):
    script = STEPS.replace("./demo", 'cp out/demo ./demo\nrun_with_limit "$PWD/demo" 2')
    assert host("run", doubling(host, writes("atoi(argv[1])"), {"run.sh": script}), "-m", "cpu").outcome == (
        "passed",
        0,
    )


@pytest.mark.parametrize(("factor", "status"), [(2, "passed"), (3, "failed")])
def test_a_check_that_the_script_makes_only_when_asked_is_run_with_its_generator(host, factor, status):
    first, golden = GENERATOR.rsplit("\n(", 1)
    script = (
        'python3 scripts/prepare.py\n./demo\nif [ "${CHECK:-0}" = 1 ]; then\n' + STEPS.replace("./demo\n", "") + "fi"
    )
    files = {"scripts/prepare.py": first, "scripts/gen_data.py": f"{first.rsplit(chr(10), 1)[0]}\n({golden}"}
    project = doubling(host, writes(factor), {**files, "run.sh": script})
    assert host("run", project, "-m", "cpu").case["status"] == status


@pytest.mark.parametrize(
    "shown",
    ["output/*.bin", "output/output.bin output/golden.bin", "output/output.bin; b=$(md5sum < output/golden.bin)"],
)
@pytest.mark.parametrize(("factor", "status"), [(2, "passed"), (3, "failed")])
def test_digests_that_the_author_compares_by_eye_are_compared(host, shown, factor, status):
    files = {"scripts/verify_result.py": None, "run.sh": f"python3 scripts/gen_data.py\n./demo\nmd5sum {shown}"}
    assert host("run", doubling(host, writes(factor), files), "-m", "cpu").case["status"] == status


def test_data_outside_the_project_is_not_written(host):
    script = HERE + 'python3 scripts/gen_data.py\n./demo "$HERE/../results"'
    project = doubling(host, writes(2, more='if (argc > 1) fopen(argv[1], "w");'), {"run.sh": script})
    assert "outside the project" in host("run", project, "-m", "cpu").case["reason"]
    assert not (host.work / "results").exists()


@pytest.mark.parametrize(
    ("step", "status"),
    [
        ("python3 scripts/table.py 2", "passed"),
        ("python3 scripts/table.py '2 // two'", "passed"),
        ("python3 scripts/table.py 3", "unchecked"),
        ("echo '#define N 3' > table.h", "unchecked"),
        ("sed -i s/2/3/ table.h", "unchecked"),
    ],
)
def test_a_pass_needs_the_code_that_the_script_generates(host, step, status):
    files = {"scripts/table.py": "import sys\nopen('table.h', 'w').write(sys.argv[1])", "table.h": "2"}
    project = doubling(host, files={**files, "run.sh": f"{step}\ncmake .\n{STEPS}"})
    assert host("run", project, "-m", "cpu").case["status"] == status and (project / "table.h").read_text() == "2"


COMPILES_ITS_REFERENCE = """import ctypes, os, subprocess, sys
from pathlib import Path
import numpy as np
here = Path(__file__).resolve().parent
{top}
sys.path.insert(0, str(top / "shared"))
from sizes import COUNT
library = os.path.join(here, "libref.so")
subprocess.run(["gcc", "-shared", "-fPIC", "-o", library, os.path.join(here, "..", "ref.c")], check=True)
(top / "shared" / "last_used").write_text("")
x = np.arange(1, COUNT + 1, dtype=np.float32)
x.tofile(here.parent / "input" / "x.bin")
(x * ctypes.CDLL(library).factor()).tofile(here.parent / "output" / "golden.bin")
"""
TOPS = [
    "top = Path(sys.argv[0]).parents[3]",
    "top = here.parents[2]",
    'top = next(it for it in here.parents if (it / "TOP.md").exists())',
    'top = here\nwhile not (top / "TOP.md").exists():\n' + "    pass\n" * 20 + "    top = top.parent",
]


@pytest.mark.parametrize("top", TOPS)
@pytest.mark.parametrize(("factor", "status"), [(2, "passed"), (3, "failed")])
def test_a_script_finds_its_files_from_its_own_place(host, tmp_path, top, factor, status):
    head, _, tail = COMPILES_ITS_REFERENCE.format(top=top).partition("library =")
    read = "o, g = (np.fromfile(here.parent / 'output' / it, np.float32, COUNT) for it in ('output.bin', 'golden.bin'))"
    files = {
        "scripts/gen_data.py": f"{head}library ={tail}",
        "scripts/verify_result.py": f"{head}{read}\nprint('test pass' if (o == g).all() else 'test failed')",
        "ref.c": '#include "detail/two.h"\nint factor() { return TWO; }',
        "detail/two.h": "#define TWO 2",
        "output/golden.bin": "left over",
    }
    project = doubling(host, writes(factor), files, name="group/sample")
    write_tree(host.work, {"TOP.md": "", "shared/sizes.py": "from base import COUNT", "shared/base.py": "COUNT = 64"})
    before, options = sources_of(host.work), ("-m", "cpu", "--build-root", tmp_path / "elsewhere")
    replies = [host("run", project, *options) for _ in range(5)]
    assert {(it.case["status"], it.case["proof"]) for it in replies} == {(status, "proven" if factor == 2 else None)}
    assert ("test pass" in host.bash(host.plain("run", project, *options, "--dry-run").out).out) == (factor == 2)
    assert sources_of(host.work) == before
    if status == "passed":
        assert not list(tmp_path.glob("elsewhere/*/*/_runs/0001*"))
    else:
        assert host("run", project, *options, "--replay").case["status"] == "failed"


def test_a_table_that_a_script_opens_is_there(host):
    generator = GENERATOR.replace("x * 2", "x * int(open('scripts/factor.txt').read())")
    project = doubling(host, files={"scripts/gen_data.py": generator, "scripts/factor.txt": "2"})
    assert host("run", project, "-m", "cpu").outcome == ("passed", 0)


def test_a_model_that_the_script_converts_first_is_said_to_be_needed(host):
    project = host.project({"main.asc": program(""), "run.sh": "atc --singleop=op.json --output=models\n./demo"})
    assert "atc first (run.sh:1)" in host("list", project).case["reason"]
