"""A pass needs a check that can fail, and outputs that nothing speaks against."""

import shutil
from pathlib import Path

import pytest

from tests.cli.doubling import GENERATOR, SECOND_GOLDEN, doubling, kernel, verifier, writes
from tests.machine import CHECKOUT, program, write_tree

VERIFY = "scripts/verify_result.py"
NO_GOLDEN = {"scripts/gen_data.py": GENERATOR.rpartition("(x * 2)")[0]}
BLIND = "import sys\nopen('output/output.bin')\nprint('test pass')"
SAVE = 'save("output/output.bin");'


def run(machine, project, *options, **more):
    return machine("run", project, "-m", "cpu", *options, **more)


def was_tried(reply):
    return Path(reply.case["run_dir"], "_trials").exists()


@pytest.mark.parametrize(
    "check",
    [
        'print("test pass" if np.allclose(g, g) else "test failed")',
        'print("test pass" if (o - g).max() < 1e9 else "test failed")',
        'print("test pass" if o.shape == g.shape else "test failed")',
        'print("test pass" if np.allclose(o, g) or True else "test failed")',
    ],
)
def test_behind_a_verifier_that_cannot_fail_ascrun_compares_the_output_itself(host, check):
    files = {VERIFY: verifier(check, takes_files=False)}
    right = run(host, doubling(host, writes(2.00001), files))
    assert right.outcome == ("passed", 0) and "ascrun compared it" in right.case["warnings"][0]
    wrong = run(host, doubling(host, writes(5), files))
    assert "test pass" in wrong.log("verify")
    assert wrong.outcome == ("failed", 1) and "64 of 64 elements differ" in wrong.case["reason"]


def test_with_no_golden_file_it_is_unchecked_until_the_user_vouches(host):
    project = doubling(host, files={**NO_GOLDEN, VERIFY: BLIND})
    reply = run(host, project)
    assert reply.outcome == ("unchecked", 0) and reply.case["proof"] is None
    assert "passes a damaged output/output.bin" in reply.case["reason"] and "vouch" in reply.case["reason"]
    (project / "ascrun.toml").write_text('vouch = "it asks a server"')
    reply = run(host, project)
    assert (reply.outcome, reply.case["proof"]) == (("passed", 0), "vouched") and "a server" in reply.case["reason"]


def test_a_verifier_that_fails_in_any_copy_has_proven_nothing(host):
    fussy = "import os\nprint('test pass' if os.getcwd()[-1].isdigit() else 'test failed')"
    assert run(host, doubling(host, files={**NO_GOLDEN, VERIFY: fussy})).outcome == ("unchecked", 0)


def test_the_trial_costs_once_leaves_the_run_alone_and_is_repeated_after_an_edit(host):
    cache = {"XDG_CACHE_HOME": host.home / "cache"}
    helper = "import numpy as np\ndef same(o, g):\n    return {}"
    check = verifier("from judging import same\nprint('test pass' if same(o, g) else 'test failed')", False)
    files = {VERIFY: check, "scripts/judging.py": helper.format("np.allclose(o, g)")}
    first = run(host, doubling(host, files=files), env=cache)
    folder = Path(first.case["run_dir"])
    assert first.case["proof"] == "proven" and was_tried(first) and list(folder.parent.iterdir()) == [folder]
    assert (folder / "output/output.bin").read_bytes() == (folder / "output/golden.bin").read_bytes()
    other = run(host, doubling(host, files=files, name="another checkout"), env=cache)
    assert other.case["proof"] == "proven" and not was_tried(other)
    edited = run(host, doubling(host, writes(2.01), {**files, "scripts/judging.py": helper.format(True)}), env=cache)
    assert edited.outcome == ("failed", 1) and was_tried(edited)


@pytest.mark.parametrize(
    ("main", "check", "reason"),
    [
        (kernel('times(2); save("output/output.bin", 0);'), "zip", "0 bytes"),
        (kernel('times(2); save("output/output.bin", 32);'), "zip", "128 bytes"),
        (kernel(f"times(2); y[9] = NAN; {SAVE}"), "zip", "NaN"),
        (kernel(f"times(2); y[9] = INFINITY; {SAVE}"), "mask", "Inf"),
        (writes(5, more='puts("Vector add completed successfully!");'), "says", "allclose: False"),
        (writes(5), "catches", "Traceback"),
    ],
    ids=["empty", "short", "NaN", "Inf", "False", "traceback"],
)
def test_what_a_careless_check_lets_through(host, main, check, reason):
    checks = {
        "zip": 'print("test failed" if any(abs(a - b) > 1e-3 for a, b in zip(o, g)) else "test pass")',
        "mask": 'ok = np.isfinite(o)\nprint("test pass" if np.allclose(o[ok], g[ok]) else "test failed")',
        "says": 'print("allclose:", np.allclose(o, g))',
        "catches": "import traceback\nfor a in (g, o):\n    try:\n        np.testing.assert_allclose(a, g)\n"
        '        print("PASSED")\n    except AssertionError:\n        traceback.print_exc()',
    }
    files = {VERIFY: verifier(checks[check], takes_files=False)}
    assert run(host, doubling(host, files=files)).outcome == ("passed", 0)
    reply = run(host, doubling(host, main, files))
    assert reply.outcome == ("failed", 1) and reason in reply.case["reason"]


def test_a_golden_file_may_be_kept_in_higher_precision(host):
    check = verifier(takes_files=False).replace("o, g = ", "o, _ = ")
    check = check.replace("print", 'g = np.fromfile("output/golden.bin", np.float64)\nprint')
    files = {"scripts/gen_data.py": GENERATOR.replace("astype(np.float32)", "astype(np.float64)"), VERIFY: check}
    assert run(host, doubling(host, files=files)).outcome == ("passed", 0)


def test_a_tolerance_may_allow_an_outlier_and_a_check_may_not_overlook_a_part(host):
    one_off = kernel(f"times(2); y[60] = 0; {SAVE}")
    tolerant = verifier('print("test pass" if np.isclose(o, g).mean() > 0.97 else "test failed")')
    reply = run(host, doubling(host, one_off, {VERIFY: tolerant}))
    assert reply.outcome == ("passed", 0) and "1 of 64 elements are far" in reply.case["warnings"][0]
    partial = verifier('print("test pass" if np.allclose(o[:16], g[:16]) else "test failed")')
    reply = run(host, doubling(host, one_off, {VERIFY: partial}))
    assert reply.outcome == ("unchecked", 0) and "1 of 64 elements are far" in reply.case["reason"]


def test_each_output_needs_a_check(host):
    two = {"scripts/gen_data.py": GENERATOR + SECOND_GOLDEN}
    assert run(host, doubling(host, writes(2, 3), two)).outcome == ("passed", 0)
    reply = run(host, doubling(host, writes(2, 5), two))
    assert reply.outcome == ("failed", 1) and "output2.bin" in reply.case["reason"]
    reply = run(host, doubling(host, writes(2, more='if (argc > 1) save("output/output2.bin");'), two))
    assert reply.outcome == ("unchecked", 0) and "did not write its output2.bin" in reply.case["reason"]
    project = doubling(host, writes(2, 5))
    reply = run(host, project)
    assert reply.outcome == ("unchecked", 0) and "ignore_outputs" in reply.case["reason"]
    (project / "ascrun.toml").write_text('ignore_outputs = "*2.bin"')
    assert run(host, project).outcome == ("passed", 0)


def test_a_project_with_only_a_golden_file_is_compared_with_it(host):
    assert run(host, doubling(host, files={VERIFY: None})).outcome == ("passed", 0)
    assert run(host, doubling(host, writes(2.1), {VERIFY: None})).outcome == ("failed", 1)


@pytest.mark.parametrize(
    ("name", "save", "load"),
    [
        ("output.npy", "np.save(name, y)", "np.load(name)"),
        ("output.npz", "np.savez(name, y=y)", "np.load(name)['y']"),
        ("result.txt", "np.savetxt(name, y)", "np.loadtxt(name)"),
    ],
)
def test_a_damaged_copy_can_still_be_loaded(host, name, save, load):
    head = f"import numpy as np\nname, y = '{name}', np.arange(9.0)\n"
    config = '[commands]\nrun = "{python} {source}/run.py"\nverify = "{python} {source}/check.py"'
    for check, status in {"(got == y).all()": "passed", "np.isfinite(got).sum() == 9": "unchecked"}.items():
        files = {"ascrun.toml": config, "run.py": head + save, "check.py": f"{head}got = {load}\nassert {check}"}
        assert run(host, write_tree(host.work / "formats", files)).case["status"] == status


@pytest.mark.parametrize(
    ("text", "status"),
    [
        ("3 PASSED, 2 failed", "failed"),
        ("y1 比对成功\ny2 比对不一致", "failed"),
        ("Mismatch at 3: 1 against 2\ntest pass", "unchecked"),
        ("Total: 5 | PASSED: 5 | FAILED: 0", "passed"),
    ],
)
def test_a_programs_lines_are_read_for_their_meaning(host, text, status):
    reply = run(host, host.project({"main.asc": program("puts(argv[1]);")}), "--", text)
    assert reply.case["status"] == status and any(line in reply.case["reason"] for line in text.split("\n"))


SELF_CHECK = """times(FACTOR); float g[64]; fread(g, 4, 64, fopen("output/golden.bin", "rb")); int bad = 0;
for (int i = 0; i < 64; ++i) bad += fabs(y[i] - g[i]) > 0.02 * fabs(g[i]);
puts(CONDITION ? "test failed" : "test pass");"""


def checks_itself(machine, condition, factor=2, more=""):
    body = SELF_CHECK.replace("CONDITION", condition).replace("FACTOR", str(factor))
    return doubling(machine, kernel(body + more), {VERIFY: None})


def test_an_audit_damages_the_golden_file_of_a_check_inside_the_program(host):
    assert run(host, checks_itself(host, "bad")).case["proof"] == "unproven"
    assert run(host, checks_itself(host, "bad"), "--audit").case["proof"] == "proven"
    reply = run(host, checks_itself(host, "bad < 0"), "--audit")
    assert reply.outcome == ("unchecked", 0) and "passes a damaged result" in reply.case["reason"]
    reply = run(host, host.project(name="nothing to damage"), "--audit")
    assert reply.case["proof"] == "unproven" and "not audited" in reply.case["warnings"][0]


def test_a_program_whose_output_we_find_wrong_is_audited_unasked(host):
    assert run(host, checks_itself(host, "bad", 2.01, SAVE)).outcome == ("passed", 0)
    assert run(host, checks_itself(host, "bad < 0", 2.01, SAVE)).outcome == ("failed", 1)


def test_with_the_bundled_toolchain_an_audit_damages_the_result(bare):
    shutil.copytree(CHECKOUT / "examples/add", bare.work / "add", ignore=shutil.ignore_patterns("build"))
    bare.project(name="says so")
    cases = {case["project"]: case for case in bare("test", "--audit").cases}
    assert (cases["add"]["proof"], cases["says so"]["status"]) == ("proven", "unchecked")


def test_warnings_and_proofs_are_in_the_console_the_json_and_every_report(host):
    doubling(host, files={VERIFY: verifier("print('test pass')", takes_files=False)}, name="blind")
    host.project(name="inside")
    reports = {kind: host.folder / kind for kind in ("junit", "html", "markdown")}
    reply = host("test", "-m", "cpu", *(word for kind, path in reports.items() for word in (f"--{kind}", path)))
    assert [case["proof"] for case in reply.cases] == ["proven", "unproven"]
    (warning,) = reply.cases[0]["warnings"]
    for text in (reply.err, host.plain("report").out, *(path.read_text() for path in reports.values())):
        assert warning in text and "1 proven, 1 unproven" in text


def test_a_warning_of_the_bundled_runtime_belongs_to_the_result(bare):
    source = program('aclrtFree(argv); puts("test pass!");', '#include "acl/acl.h"')
    assert "aclrtFree of no live" in bare("run", bare.project({"main.asc": source})).case["warnings"][0]


CARELESS = 'o, g = np.fromfile({}), np.fromfile({})\nprint("test failed" if (abs(o - g) > 0.1).any() else "test pass")'


@pytest.mark.parametrize(
    ("output", "golden", "made_as", "status"),
    [
        ("input_grad.bin", "golden_input_grad.bin", "f4", "failed"),
        ("y.bin", "cpu_y.bin", "f4", "failed"),
        ("y.bin", "golden.bin", "f8", "failed"),
        ("y.bin", "../input/doubled.bin", "f4", "unchecked"),
    ],
)
def test_nan_is_found_whatever_the_files_are_called(host, output, golden, made_as, status):
    generator = GENERATOR.replace("golden.bin", golden).replace("astype(np.float32)", f"astype('{made_as}')")
    check = "import numpy as np\n" + CARELESS.format(f"'output/{output}', 'f4'", f"'output/{golden}', '{made_as}'")
    files = {"scripts/gen_data.py": generator, VERIFY: check}
    save = f'save("output/{output}");'
    assert run(host, doubling(host, kernel(f"times(2); {save}"), files)).outcome == ("passed", 0)
    reply = run(host, doubling(host, kernel(f"times(2); y[5] = NAN; {save}"), files))
    assert reply.case["status"] == status and "NaN" in reply.case["reason"]


@pytest.mark.parametrize(("text", "status"), [("1 2.0 3", "passed"), ("1 2", "failed"), ("1 nan 3", "failed")])
def test_a_text_output_is_held_against_its_golden_file_too(host, text, status):
    check = "o, g = (map(float, open(f'output/{it}.txt').read().split()) for it in ('output', 'golden'))\n"
    files = {
        "scripts/gen_data.py": "open('output/golden.txt', 'w').write('1 2 3')",
        VERIFY: check + "assert not any(abs(a - b) > 0.1 for a, b in zip(o, g))",
    }
    source = program(f'fputs("{text}", fopen("output/output.txt", "w"));')
    assert run(host, doubling(host, source, files)).case["status"] == status


def test_a_check_that_reads_the_wrong_type_has_no_tolerance_to_respect(host):
    source = kernel(f"for (int i = 0; i < 64; ++i) ((int*)y)[i] = 2 * x[i] + 1; {SAVE}")
    generator = GENERATOR.replace("astype(np.float32)", "astype(np.int32)")
    assert run(host, doubling(host, source, {"scripts/gen_data.py": generator})).outcome == ("failed", 1)


def test_a_program_that_never_opens_its_golden_file_is_audited_unasked(host):
    reply = run(host, doubling(host, kernel('times(5); puts("test pass");'), {VERIFY: None}))
    assert reply.outcome == ("unchecked", 0) and "damaged" in reply.case["reason"]


@pytest.mark.parametrize(("other_types", "status"), [("", "failed"), ("np.float16, np.int8", "unchecked")])
def test_a_programs_check_of_one_output_does_not_speak_for_another(host, other_types, status):
    generator = f'{GENERATOR}(x * 3).tofile("output/golden2.bin")\n{other_types}'
    for factor, expected in {3: "passed", 3.01: status}.items():
        project = checks_itself(host, "bad", more=f'times({factor}); save("output/output2.bin");')
        write_tree(project, {"scripts/gen_data.py": generator})
        assert run(host, project).case["status"] == expected
