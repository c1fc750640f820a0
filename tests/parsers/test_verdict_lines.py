"""Reading verdict lines for their meaning. The wordings follow those of public Ascend C projects."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ascrun.core.recipe import Markers
from ascrun.core.resources import preset_data
from ascrun.verdict.markers import Scanner


def samples(*kinds):
    return [row["sample"] for kind in kinds for row in preset_data("markers")[kind] if not row.get("weak")]


WORDINGS = {
    "pass": [
        "[Success] Case accuracy verification passed.", "Validation passed", "Verification PASSED", "test pass",
        "Accuracy verification passed.", "PASSED", "result: PASS", "8 PASSED, 0 FAILED", "5/5 PASSED", "[1/5] PASSED",
        "PASSED: 3", "test pass！", "test pass。", "Total: 5 | PASSED: 5 | FAILED: 0", "PASSED 5, FAILED 0",
        "PASSED 5 FAILED 0", "Tests failed: 0\nAll tests PASSED", "0 tests failed\ntest pass",
        "测试通过: 5, 测试失败: 0",
        "Test: 1/3 PASSED\nTest: 2/3 PASSED\nTest: 3/3 PASSED", "case 0 PASSED", "[  PASSED  ] 3 tests.",
        "100% tests passed, 0 tests failed out of 4", "Precision is 100%", "精度通过率=100%", "ALL PASS",
        "Case passed!",
        "case1 verify result pass!", "比对成功 ✓", "mismatch count: 0/2048\ntest pass!", "PASS: 4 FAIL: 0",
        "error ratio: 0.0000, tolerance: 0.0001\ntest pass!", "max error: 3\n[PASS] y", "通过 4 个，失败 0 个",
        "ratio error count(>0.001): 2/4096, error ratio: 0.0005\n[PASS] results are consistent", "errors=0 PASS",
        "reading /data/failed-runs/x.bin\ntest pass", "Ran 2 tests in 0.1s\nPassed: 2/2", "Passed/Failed: 7/0",
        "tests/test_add.py::test_sum[fail] PASSED", "test pass (0 mismatches)", "test pass: no errors",
        *samples("pass"),
    ],
    "fail": [
        "test fail!", "[Failed] Failed to read input", "CompareMaskResult failed at byte 3", "[TEST FAIL]",
        "accuracy test fail.", "8 PASSED, 1 FAILED", "scenario: 0 FAILED", "FAILED: 0 != 1", "test pass! test failed!",
        "Test PASSED: false", "FAIL: b differs", "[FAILURE] b", "用例2 测试没有通过", "Summary: 5/50 tests passed",
        "PASSED: 3, Failed: 2", "3 PASSED, 2 failed", "PASSED 3/5", "add PASSED\nsub FAIL", "PASS 3/5",
        "correct: 60/64",
        "[PASS] fp32\n[ERROR] fp16 max diff 3.0", "case 1: PASS\ncase 2: MISMATCH", "fp32: PASS\nfp16: ❌ FAIL",
        "✓ add PASSED\n✗ sub failed", "测试通过: 3, 失败: 2", "测试通过 3/5", "精度验证通过: False", "未验证通过",
        "y1 比对成功\ny2 比对不一致", "3 passed 2 failed 0 skipped", "case 0 failed", "Test failed: 0", "0 FAILED",
        "Test: 1/3 PASSED\nTest: 2/3 PASSED", "fp16: 1/2 passed\nfp32: 2/2 passed", "Total: 5, Passed: 3",
        "Compare failed. Error count: 12", "75% tests passed, 1 tests failed out of 4", "[  FAILED  ] 1 test, listed",
        "=== 1 failed, 2 passed in 0.1s ===", "FAILED (failures=1)", "[verify] FAIL max=3", "Passed/Failed: 7/1",
        "no test passed", "results are different", "精度未达标",
        "0/3 passed", "The test didn't pass", "[PROBE_FAIL] head", "match: no", "PASS: 4 FAIL: 1", "测试未全部通过",
        *samples("fail"),
    ],
    "doubt": [
        "Mismatch at index 3: output=1, golden=2", "mismatch count: 3/2048", "error count: 4", "Summary: 0 PASSED",
        "[  PASSED  ] 0 tests.", "test pass rate: 12%", "测试通过率: 0%", "Precision is 99.5%", "wrongNum: 7", "False",
        "mismatch 0: got 1, expected 2", "Warning: Found 9 differences", "ACL error at main.cpp:12", "3 errors",
        "发现 3 个不一致的位置", "[ERROR] driver version mismatch", "pass: 0", "ValueError: shapes are not aligned",
        "index 3: expected 1.0, got 2.0", "z[3] is 2.25, expected 5.75", "Verification unsuccessful", "err_num: 5",
        "out of tolerance: 3", "Result: NG", "accuracy: 87.5%", "allclose = 0", "输出与预期不符", "正确率: 50%",
        "Total: 5, Passed: 3, Failed: 0", *samples("doubt"),
    ],
    None: [
        "ReadFile golden.bin success!", "CompareResult golden.bin success!", "Data generated successfully!",
        "y[0]: got 1.5, expected 1.5", "failures: none", "不一致元素个数: 0", "checking for mismatches...",
        "latest pass!", "BYPASSED", "Kernel launch completed successfully!", "mismatch count: 0", "FAILED: 0",
        "index 5: expected 5, actual 0, error 5", "pass 2", "mixPass=5", "PASS 1: reduce", "transB=false",
        "max_rel_error = 0.001", "Vector add completed successfully!", "time passed is 5 ms", *samples("decoys",
        "noise"),
    ],
}  # fmt: skip


def kind_of(tmp_path, text, strings=(), **markers):
    (tmp_path / "log").write_text(f"noise\n\x1b[1;31m{text}\x1b[0m")
    found = Scanner(Markers(**markers)).scan(tmp_path / "log", strings)
    return "fail" if found.failed else "doubt" if found.doubted else "pass" if found.passed else None


@pytest.mark.parametrize(("kind", "text"), [(kind, text) for kind, texts in WORDINGS.items() for text in texts])
def test_each_wording(tmp_path, kind, text):
    assert kind_of(tmp_path, text) == kind


@given(st.sampled_from(WORDINGS["fail"] + WORDINGS["doubt"]), st.lists(st.sampled_from(WORDINGS["pass"]), max_size=3))
def test_no_pass_outvotes_a_line_that_speaks_of_failure(tmp_path, bad, passes):
    assert kind_of(tmp_path, "\n".join([*passes, bad, "test pass!"])) in ("fail", "doubt")


@given(
    st.integers(1, 3000),
    st.integers(0, 2),
    st.sampled_from(["{word}: {n}", "{word}={n}", "{word} {n}", "{n} {word}", "{n} tests {word}"]),
    st.sampled_from([", ", " | ", "; ", " "]),
    st.sampled_from([str.lower, str.upper, str.title]),
    st.permutations(["passed", "failed", "skipped"]),
)
def test_a_summary_passes_exactly_when_nothing_failed(tmp_path, passed, failed, form, separator, case, order):
    numbers = {"passed": passed, "failed": failed, "skipped": 0}
    line = separator.join(form.format(word=case(word), n=numbers[word]) for word in order)
    assert kind_of(tmp_path, line) == ("fail" if failed else "pass"), line


@given(st.text("0123 /:,%=passedfailxrot通过失败率", max_size=60))
def test_any_line_is_read(line):
    assert Scanner(Markers()).read(line).kind in ("fail", "doubt", "pass", "weak", None)


def test_completed_is_a_verdict_only_in_code_that_can_say_the_opposite(tmp_path):
    line = "Vector add completed successfully!"
    assert kind_of(tmp_path, line, [line, "Vector add failed!"]) == "pass"
    assert kind_of(tmp_path, line, [line, "aclInit failed"]) is None


def test_the_users_own_lines_settle_a_doubt_and_no_failure(tmp_path):
    assert kind_of(tmp_path, "within limits: 3 mismatches", passing=("within limits",)) == "pass"
    assert kind_of(tmp_path, "within limits: FAILED", passing=("within limits",)) == "fail"
    assert kind_of(tmp_path, "failed to pin memory\ntest pass", ignored=("pin memory",)) == "pass"
