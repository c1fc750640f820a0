"""Reading the kernels of a library from its preprocessed sources."""

import re

from ascrun_bisheng import entries
from hypothesis import given
from hypothesis import strategies as st

# A kernel's type for a parameter, and the host's.
TYPES = {
    b"uint8_t*": b"void*",
    b"const float *": b"const void*",
    b"uint8_t* __restrict__": b"void*",
    b"unsigned int": b"unsigned int",
    b"const uint32_t": b"const uint32_t",
    b"Tiling": b"Tiling*",
    b"const struct Tiling": b"const struct Tiling*",
    b"Pair<int, 2>": b"Pair<int, 2>",
    b"Declared": b"Declared",
}
HEAD = b"struct Tiling\n{ int a; };\nstruct Declared;\n"
spaces = st.sampled_from([b" ", b"\n", b'\n# 7 "a(b;.h" 3\n'])
bodies = st.sampled_from([b"{}", b"{ f(\"}\"); { g('{'); } }", b"{ // }\n}"])


def declarations(text):
    return re.findall(re.escape(entries.DECLARATION_MARK) + rb'([^"]*)', text)


@given(st.lists(st.tuples(st.sampled_from(list(TYPES)), st.booleans()), max_size=5), spaces, bodies)
def test_each_parameter_gets_the_hosts_type_and_no_line_moves(parameters, space, body):
    listed = [kind + (space + b"p%d" % place) * named for place, (kind, named) in enumerate(parameters)]
    words = [
        b'extern "C"',
        b"__ascrun_global(0)",
        b"__attribute__((a(1)))",
        b"void",
        b"k",
        b"(",
        b",".join(listed),
        b")",
    ]
    source = HEAD + space.join([*words, b";", *words, body, b"int after;"])
    result = entries.add(source)
    own = [b"%s argument%d" % (TYPES[kind], place) for place, (kind, _) in enumerate(parameters)]
    assert declarations(result) == [
        b"uint32_t aclrtlaunch_k(%s)" % b", ".join([b"uint32_t blockDim, void* stream", *own])
    ]
    assert result.count(b"\n") == source.count(b"\n") and b"__ascrun_global" not in result
    assert body + b' extern "C"' in result


@given(st.lists(st.sampled_from([b"__ascrun_global(2)", *b'void k ( ) { } ; , * x = " < > template'.split()])))
def test_broken_code_is_left_to_the_compiler(words):
    source = b"\n".join(words)
    assert entries.add(source).count(b"\n") == source.count(b"\n")


def test_the_workspace_is_counted_from_the_end_and_a_template_has_no_launch_function():
    for place, listed, name in [(1, b"T a, T b", b"b"), (2, b"T a, T b, T c", b"b"), (2, b"T a", b"a")]:
        result = entries.add(b"template <class T> __ascrun_global(%d) void k(%s) {}" % (place, listed))
        assert result.endswith(b"{ %s = ::ascrun::EnterWorkspace(%s);}" % (name, name))
    assert b"Workspace" not in entries.add(b"__ascrun_global(2) void k(void) {}")
