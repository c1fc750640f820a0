"""ascrun.toml, presets and `ascrun init`."""

import json

import pytest

from tests.cli.test_inference import CHINESE, DOCUMENTED
from tests.cli.test_project_kinds import LEGACY, LIBRARY, TREE, UNITTEST
from tests.cli.test_verdicts import DOUBLER, GENERATOR
from tests.machine import lists, program, write_tree
from tests.standins import cann

KINDS = {
    "cmake": ({**DOCUMENTED, "README.md": CHINESE}, "."),
    "legacy": (LEGACY, "."),
    "leaf": (TREE, "samples/good"),
    "library": ({**LIBRARY, "answer_test.py": UNITTEST}, "."),
    "source": ({"add.asc": "int main() { add<<<1>>>(); }"}, "."),
}
MATRIX = """# 形状
tags = ["Fast"]
[matrix]
modes = ["CPU", "Sim"]
archs = ["DAV_2201", 3510]
defines = { SHAPE = ["8x8", "16x4"] }
"""


@pytest.mark.parametrize("kind", KINDS)
def test_init_writes_a_config_that_gives_the_same_cases(host, kind):
    files, inner = KINDS[kind]
    project = write_tree(host.work / "project", files) / inner

    def cases():
        listed = host("list", project, "--mode", "all", "--arch", "all").cases
        return [
            {**case, "recipe": {**case["recipe"], "origins": None}, "reason": None, "hints": None} for case in listed
        ]

    inferred = cases()
    assert host("init", project).code == 0
    assert cases() == inferred
    (project / "README.md").unlink(missing_ok=True)
    assert [(it["id"], it["status"], it["defines"]) for it in cases()] == [
        (it["id"], it["status"], it["defines"]) for it in inferred
    ]
    assert cases()[0]["recipe"] == inferred[0]["recipe"]
    assert host("init", project).code == 2 and host("init", project, "--force").code == 0


@pytest.mark.parametrize(
    "text",
    [MATRIX.encode(), MATRIX.encode("utf-8-sig"), MATRIX.replace("\n", "\r\n").encode("gbk"), MATRIX.encode("utf-16")],
    ids=range(4),
)
def test_a_matrix_in_any_encoding(bare, text):
    project = bare.project({"ascrun.toml": text})
    cases = bare("list", project).cases
    assert len({case["id"] for case in cases}) == len({case["build_dir"] for case in cases}) == 8
    assert cases[-1]["id"] == "sample[sim,dav-3510,SHAPE=16x4]" and cases[0]["tags"] == ["Fast"]
    assert len(bare("list", project, "--mode", "cpu", "-DSHAPE=2x2").cases) == 2
    assert bare("run", project, "--dry-run").case["id"] == cases[0]["id"]


def test_a_matrix_of_cann_versions(host):
    cann.install(host.ascend, "9.0.1", default=False)
    cases = host("list", host.project({"ascrun.toml": 'matrix.cann = ["9.0.1", "9.1.0", "bundled"]'})).cases
    assert [case["toolchain"]["version"] for case in cases[:2]] == ["9.0.1", "9.1.0"]
    assert len({case["id"] for case in cases}) == len({case["build_dir"] for case in cases}) == 3


def test_flags_beat_variables_which_beat_the_nearest_config(host):
    write_tree(host.folder, {"ascrun.toml": "this is above the repository, and is never read"})
    write_tree(host.work, {"ascrun.toml": 'mode = "cpu"\narch = 3510\ndefines = { A = 1, B = true }'})
    project = host.project({".ascrun.toml": 'mode = "sim"\ndefines.A = 2'})
    case = host("list", project).case
    assert (case["mode"], case["arch"], case["defines"]) == ("sim", "dav-3510", {"A": "2", "B": "ON"})
    assert host("list", project, env={"ASCRUN_MODE": "NPU"}).case["mode"] == "npu"
    assert host("list", project, "--mode", "cpu", env={"ASCRUN_MODE": "npu"}).case["mode"] == "cpu"
    assert host("list", project, "--soc", "910b4").case["arch"] == "dav-2201"


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('\nmoed = "cpu"', ["ascrun.toml:2", "moed", "Did you mean mode?"]),
        ("[timeouts]\nrnu = 3", ["ascrun.toml:2", "timeouts.rnu", "Did you mean run?"]),
        ('[timeouts]\nrun = "soon"', ["timeouts.run", "expected a number"]),
        ('[matrix]\nmodes = ["cpu", "gpu"]', ["matrix.modes[1]", "Did you mean"]),
        ('[commands]\nmode = "cpu"', ["commands.mode", "at the top of the file"]),
        ('[commands]\nrun = "{program} {scenaro}"', ["commands.run", "Did you mean scenario?"]),
        ('[commands]\ndata = "a && b"', ["without a shell"]),
        ('[[expected_failures]]\nmode = "cpu"', ["reason is missing"]),
        ('[project]\nfiles = { a = "../b" }', ["outside the run folder"]),
        ("version = 2", ["newer"]),
        ("mode = “cpu”", ["line 1", "ASCII quotes"]),
        ("a = " + "[" * 5000, ["ascrun.toml"]),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_config_names_the_file_the_key_and_the_nearest_valid_one(bare, text, said):
    reply = bare("list", bare.project({"ascrun.toml": text}))
    assert reply.code == 2 and [part for part in said if part not in reply.error] == []


def test_environment_and_markers(host):
    body = 'puts(getenv("SAYS")); puts("a check: test failed on purpose"); if (argc > 5) puts("ALL GOOD");'
    config = 'env.SAYS = "{SAYS}"\n[markers]\npass = "ALL GOOD"\nfail = ["坏了"]\nignore = ["on purpose"]'
    project = host.project({"main.asc": program(body), "ascrun.toml": config})
    outcomes = [
        host("run", project, "-m", "cpu", f"-DSAYS={says}").case for says in ("ALL GOOD", "ALL GOOD 坏了", "hm")
    ]
    assert [case["status"] for case in outcomes] == ["passed", "failed", "failed"]


def test_an_expected_failure_must_fail(host):
    config = '[[expected_failures]]\nmode = "cpu"\nreason = "rounding differs on the host"'
    source = program('puts(argc > 1 ? "test pass!" : "test failed!");')
    project = host.project({"main.asc": source, "ascrun.toml": config})
    expected = host("run", project, "-m", "cpu")
    assert expected.outcome == ("expected-failure", 0) and "rounding differs" in expected.case["reason"]
    assert host("run", project, "-m", "sim").outcome == ("failed", 1)
    assert host("run", project, "-m", "cpu", "--", "fixed").outcome == ("failed", 1)


def test_a_compare_table_stands_in_for_a_verify_script(host):
    config = '[[compare]]\noutput = "output/output.bin"\ngolden = "output/golden.bin"\ndtype = "FP32"\nshape = [8, 8]'
    project = host.project({"main.asc": DOUBLER, "scripts/gen_data.py": GENERATOR, "ascrun.toml": config})
    assert host("run", project, "-m", "cpu").outcome == ("passed", 0)
    wrong = host("run", project, "-m", "cpu", "--", "126.5")
    assert wrong.outcome == ("failed", 1) and "[7, 7]: 126.5, expected 126" in wrong.case["detail"]
    assert "was not written" in host("run", project, "-m", "cpu", "--", "nothing").case["reason"]


def test_presets(host):
    project = host.project({"ascrun.toml": '[presets.mine]\nmode = "sim"\ndefines.FAST = 1'})
    assert list(host("presets", project).json["presets"]) == ["debug", "release", "smoke", "nightly", "mine"]
    assert host("list", project, "--preset", "Mine").case["defines"] == {"FAST": "1"}
    assert host("list", project, "--preset", "nightly", env={"ASCRUN_MODE": "cpu"}).case["mode"] == "npu"
    assert host("run", project, "--preset", "nightly", "--cann", "bundled").outcome == ("error", 3)
    host("build", project, "--preset", "debug")
    assert " -g " in cann.compiles(host.cann)[0]


def test_exported_cmake_presets_work_with_nothing_sourced_and_spare_a_users_file(host):
    project = host.project({"CMakeLists.txt": lists()})
    file = project / "CMakeUserPresets.json"
    assert [host("init", project, "--cmake-presets").code for _ in range(2)] == [0, 0]
    built = host.bash("cmake --preset ascrun-sim-dav-2201 && cmake --build --preset ascrun-sim-dav-2201", cwd=project)
    assert built.code == 0 and "runtime_camodel" in cann.calls(host.cann)[-1]
    edited = json.loads(file.read_text())
    edited["configurePresets"].append({"name": "mine"})
    for text in (json.dumps(edited), '{"version": 3}', "// not JSON"):
        file.write_text(text)
        assert host("init", project, "--cmake-presets", "--force").code == 2 and file.read_text() == text
