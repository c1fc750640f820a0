"""What is taken out of a kernel's file before the host's compiler gets it."""

import pytest
from ascrun_ops import device_code
from hypothesis import given
from hypothesis import strategies as st

KERNEL = "__global__ __aicore__ void div(GM_ADDR x) { if (x) { Run(\"{\", '}'); } }"
PIECES = [
    *("{", "}", "(", ")", ") {", "<<<", ">>>", 'extern "C" ', "__global__ ", "f", ";", " ", "\n", "\r\n", "\\\n"),
    *("//", "/*", "*/", '"', "'", "#if 1", "#endif", "算"),
]


def words(text):
    return " ".join(device_code.of(text).split())


@pytest.mark.parametrize(
    ("source", "left"),
    [
        (f'\ufeffextern "C" {KERNEL}', KERNEL),
        ('extern "C" void Helper();', 'extern "C" void Helper();'),
        (f"namespace a {{ void go(int n) {{ if (n) {{ div<<<n>>>(x); }} Wait(); }} {KERNEL} }}", None),
        ("void go() {\n#if A\n div<<<1>>>(x);\n#endif\n}", "void go() { #if A #endif }"),
        ('void f() { Print("<<<"); /* k<<<1>>>() */ }', 'void f() { Print("<<<"); /* k<<<1>>>() */ }'),
    ],
)
def test_only_c_linkage_and_the_bodies_that_launch_go(source, left):
    assert words(source) == (left or f"namespace a {{ void go(int n) {{ }} {KERNEL} }}")


@given(st.lists(st.sampled_from(PIECES), max_size=40).map("".join))
def test_any_text_keeps_its_lines_and_columns(source):
    result = device_code.of(source)
    assert all(new == old or (new == " " and old != "\n") for old, new in zip(source, result, strict=True))
    if "<<<" not in source and "extern" not in source:
        assert result == source
