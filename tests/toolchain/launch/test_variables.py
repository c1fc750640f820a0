"""Finding the arrays that a preprocessed source defines with __gm__."""

import re

from ascrun_bisheng import variables
from hypothesis import given
from hypothesis import strategies as st

# Each with the array that it defines, if any. @ is the marker.
STATEMENTS = {
    b"@ const int a [ 2 ] = { 1 , 2 } ;": b"a",
    b"static const @ ns::T b [ N ] [ f ( 1 , 2 ) ] { { 1 } } ;": b"b",
    b"extern @ const int c [ ] = { 1 } ;": b"c",
    b"@ float d [ 4 ] ;": b"d",
    b"extern @ const int e [ 2 ] ;": None,
    b"typedef @ int f [ 2 ] ;": None,
    b"void g ( @ int x [ 2 ] ) ;": None,
    b"void h ( int n , @ int x [ ] ) { x [ 0 ] = n ; }": None,
    b"@ int * i [ 2 ] = { } ;": None,
    b"auto j = ( ( @ int * ) p ) [ 1 ] ;": None,
    b"int k [ 2 ] ;": None,
}


@given(st.lists(st.sampled_from(list(STATEMENTS))), st.sampled_from([b" ", b"\n", b'\n# 3 "a;b.h" 3\n']))
def test_only_definitions_are_noted_and_no_line_moves(statements, space):
    source = space.join(word for statement in statements for word in statement.split())
    result = variables.register(source.replace(b"@", b"__ascrun_gm"))
    note = rb" static const ::ascrun::GmVariable \w+\((\w+)\);"
    assert re.findall(rb";" + note, result) == [STATEMENTS[it] for it in statements if STATEMENTS[it]]
    assert re.sub(note, b"", result) == source.replace(b"@", b"")
