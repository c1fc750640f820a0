"""What CANN's compiler refuses in device code is refused or warned of, at its line."""

import re

import pytest
from ascrun_bisheng import device_code
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.toolchain.support import PROGRAMS

SOURCE = PROGRAMS / "device_code.asc"
WORDS = {
    number: line.rpartition("// ")[2]
    for number, line in enumerate(SOURCE.read_text().splitlines(), 1)
    if re.search(r"\S // \w+$", line)
}
REFUSED = ("half", "unsigned")
FINE_ON_3510 = (*REFUSED, "bfloat16_t", "conversion")


def compile_in(toolchain, folder, *options, source=SOURCE, arch="dav-2201", mode="cpu"):
    done = toolchain.run(
        "bisheng", "-c", source, f"--npu-arch={arch}", f"--run-mode={mode}", "-o", "kernel.o", *options, cwd=folder
    )
    assert (folder / "kernel.o").exists() == (done.returncode == 0)
    errors = {int(line): text for line, text in re.findall(r"(?m)^.*\.asc:(\d+):\d+: error: (.*)", done.stderr)}
    warned = re.findall(r"(?m)^\[bundled\] warning: (.*), at .*\.asc:(\d+)$", done.stderr)
    return done, errors, {int(line): text for text, line in warned}


@pytest.mark.parametrize("options", [(), ("-O2", "-pipe")])
def test_each_mistake_is_named_at_its_line_and_nothing_else_is(toolchain, tmp_path, options):
    done, errors, warnings = compile_in(toolchain, tmp_path, *options)
    assert done.returncode == 1
    assert set(errors) == {line for line, word in WORDS.items() if word in REFUSED}
    assert set(warnings) == set(WORDS) - set(errors)
    assert [line for line, text in (errors | warnings).items() if WORDS[line] not in text] == []
    assert "|     out[0] = 1.0f / h;" in done.stderr


def test_the_950_has_scalar_instructions_for_more_types(toolchain, tmp_path):
    done, errors, warnings = compile_in(toolchain, tmp_path, arch="dav-3510")
    assert (done.returncode, errors) == (0, {})
    assert set(warnings) == {line for line, word in WORDS.items() if word not in FINE_ON_3510}


def test_what_is_kept_for_cpu_mode_may_do_anything(toolchain, tmp_path):
    source = tmp_path / "kernel.asc"
    source.write_text(
        "__global__ __vector__ void kernel(half value) {\n#if defined(ASCENDC_CPU_DEBUG)\n#if 1\n#endif\n"
        "std::cout << value * 2;\n#endif\nvalue *= 2;\n}\n"
    )
    _, errors, warnings = compile_in(toolchain, tmp_path, source=source)
    assert (list(errors), warnings) == ([7], {})


NAMES = st.from_regex(r"[a-z][a-z0-9_]{0,8}", fullmatch=True)
UNSIGNED = ["unsigned int", "long unsigned int", "unsigned char", "uint16_t", "size_t", "Count"]


@settings(derandomize=True, max_examples=100, deadline=None, database=None)
@given(
    name=NAMES,
    kind=st.sampled_from([*UNSIGNED, "int", "long int", "int64_t", "Offset", "Unknown"]),
    file=st.text("ab /:[]é", min_size=1, max_size=12),
    is_marked=st.booleans(),
)
def test_a_cast_is_found_by_its_types_whatever_the_names(name, kind, file, is_marked):
    mark = "__attribute__((no_icf, always_inline))\n" if is_marked else ""
    dump = (
        f"\n;; Function f (_Z1f, funcdef_no=0)\n\n{mark}float f (const {kind} {name})\n{{\n  float _2;\n\n  <bb 2> :\n"
        f"  [{file}:7:3] _2 = (float) {name}_1(D);\n}}\n"
    )
    found = device_code.Program(dump, b"using Count = std::uint32_t; typedef long Offset;").findings()
    assert [place for place, _, _ in found] == ([(file, 7, 3)] if is_marked and kind in UNSIGNED else [])
