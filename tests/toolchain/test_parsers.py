"""The compiler driver's parsers: launches, command lines and depfiles."""

import re

import pytest
from ascrun_bisheng import DriverError, depfile, options
from ascrun_bisheng.launches import rewrite
from hypothesis import given, settings
from hypothesis import strategies as st

seeded = settings(derandomize=True, max_examples=150, deadline=None, database=None)

GBK = "测试".encode("gbk")
DECOYS = [
    b'"k<<<1, 0>>>(x)"',
    b'"\\" k<<<1>>>() \\\\"',
    b'R"(k<<<1>>>(")"',
    b'u8R"ab(")" k<<<1>>>()\n)ab"',
    b"'\"'",
    b"'\\''",
    b"1'000'000",
    b'/* k<<<1>>>(); " */',
    b"// it's k<<<1>>>()\n",
    b"// k<<<1>>>()\r\n",
    b'\n# 12 "a<<<b>>>(.asc" 3\n',
    b'"' + GBK + b'<<<1>>>()"',
    b"friend S& operator<<<T>(S&, A<B<C<T>>>(x))",
    b"operator<< <>(a, b)",
    b"A<B<C<int>>>(1)",
    b"a << b << (c < d)",
]
CALLEES = [
    b"k",
    b"::k",
    b"ns::inner::k<float, 3>",
    b"k<A<B<int>>>",
    b"k<(1 > 2), 1 << 3>",
    b"Outer<T>::template k<U>",
    b"(*pointer)",
    b"table[i + 1]",
    b"this->kernels.first",
    b"pick(a, b)",
    "核函数".encode(),
]
CONFIGURATIONS = [
    b"8",
    b"n >> 1, 0",
    b"f(a, b), nullptr, s",
    b"A<B<C<int>>>(1), 0, s",
    b"1'024, 0, v<3>",
    b"a < b ? 1 : 2",
]
ARGUMENTS = [b"", b"x, y", b"\"),\", ')'", b"f(a >> 1), A<B<C<int>>>(2)", b"values..."]
LEADS = [b"", b"return ", b"if (a > b) ", b"else ", b"case 1: ", b"x = 1, ", b"{", b"do "]
GAPS = [b"", b" ", b"\n", b"\r\n\t", b" /* >>>( */ ", b'\n# 7 "file.asc"\n']

decoys = st.lists(st.sampled_from(DECOYS), max_size=4).map(lambda each: b";".join(each) + b";")
gaps = st.lists(st.sampled_from(GAPS), min_size=4, max_size=4)
launch_parts = st.tuples(decoys, *map(st.sampled_from, (LEADS, CALLEES, CONFIGURATIONS, ARGUMENTS)), gaps)


@seeded
@given(decoys)
def test_text_that_only_looks_like_a_launch_is_untouched(text):
    assert rewrite(text) == text


@seeded
@given(st.sampled_from([b"", b"\xef\xbb\xbf;"]), st.lists(launch_parts, min_size=1, max_size=3))
def test_a_launch_is_rewritten_around_its_own_text(start, launches):
    source = expected = start
    for before, lead, callee, configuration, arguments, gap in launches:
        inside, after = gap[1] + configuration + gap[2], gap[3] + b"(" + arguments + b");"
        source += before + lead + callee + gap[0] + b"<<<" + inside + b">>>" + after
        expected += before + lead + b' ::ascrun::Launch("%s", ' % callee.replace(b" ", b"")
        expected += b"[&](auto&... __ascrun_arguments) { " + callee + gap[0]
        expected += b"(__ascrun_arguments...); }).On(" + inside + b")" + after
    assert rewrite(source) == expected


TOKENS = [
    b"<<<",
    b">>>",
    b"<",
    b">",
    b"(",
    b")",
    b"[",
    b"}",
    b"k",
    b"::",
    b",",
    b"0",
    b'"',
    b"'",
    b"\n",
    b"/*",
    b" ",
    GBK,
]


@seeded
@given(st.lists(st.sampled_from(TOKENS), max_size=30).map(b"".join), st.binary(max_size=20))
def test_any_input_keeps_its_number_of_lines(tokens, noise):
    source = b"k<<<" + tokens + b">>>(" + noise + tokens
    assert rewrite(source).count(b"\n") == source.count(b"\n")


@pytest.mark.parametrize("text", [b"k<<<1, 0(x);", b"k<<<1>>>;", b";<<<1>>>(x)", b"k<<<1>>(x); f<a<b<c>>>(1)"])
def test_a_broken_launch_is_left_for_the_compiler_to_report(text):
    assert rewrite(text) == text


@pytest.mark.parametrize(
    ("arguments", "call"),
    [
        (b"x, 0", "a0, 0"),
        (b"__null, p->q, f(0, 0)", "__null, a1, a2"),
        (b"cast<A<1, 0, 2>>(x), 0", "a0, 0"),
        (b"a > b, 0, c >= d", "a0, 0, a2"),
    ],
)
def test_null_literals_reach_the_kernel_as_literals(arguments, call):
    found = re.search(rb"\{ k\((.*?)\);", rewrite(b"k<<<1>>>(%s);" % arguments))
    assert found[1].decode().replace("__ascrun_argument", "a") == call


COMMAND_GROUPS = [
    ["--npu-arch=dav-2201"],
    ["--run-mode", "sim"],
    ["-o", "out put"],
    ["-I", "含 空格"],
    ["-DA=--npu-arch=x"],
    ["-l", "m"],
    ["-x", "asc", "kernel.cpp", "-x", "none"],
    ["main.cpp"],
    ["--cce-simd-vf-fusion=false", "--enable-simt", "-mllvm", "-cce-aicore-stack-size=0x8000"],
]


@seeded
@given(st.permutations(COMMAND_GROUPS))
def test_options_mean_the_same_in_any_order_and_the_last_arch_wins(groups):
    parsed = options.parse([word for group in groups for word in group] + ["--npu-arch=dav-3510"])
    assert (parsed.arch, parsed.mode, parsed.output) == ("dav-3510", "sim", "out put")
    assert sorted(parsed.flags) == ["-DA=--npu-arch=x", "-I含 空格"]
    assert sorted(parsed.inputs) == [("-lm", "linker"), ("kernel.cpp", "asc"), ("main.cpp", "c++")]


def test_response_files_are_read_but_not_for_ever(tmp_path):
    (tmp_path / "flags").write_text('-c "a b.asc"\n--npu-arch=dav-2201')
    assert options.parse([f"@{tmp_path}/flags"]).inputs == [("a b.asc", "asc")]
    (tmp_path / "loop").write_text(f"'@{tmp_path}/loop'")
    with pytest.raises(DriverError, match="nest more than"):
        options.parse([f"@{tmp_path}/loop"])


@seeded
@given(st.lists(st.text("ab /#$算.", min_size=1, max_size=8), max_size=4), st.booleans())
def test_added_dependencies_are_read_back(tmp_path_factory, paths, phony):
    path = tmp_path_factory.getbasetemp() / "added.d"
    path.write_text("a.o: a\\ b.asc \\\n c.h\nc.h:\n")
    depfile.extend(str(path), paths, phony=phony)
    assert depfile.read(str(path)) == ["a b.asc", "c.h", *paths]
