"""Rewriting `kernel<<<blocks, ...>>>(arguments)` and the cores of `__mix__`, `__cube__` and `__vector__` into C++.

The input is preprocessed, so launches in headers and macros are seen too. It is handled as bytes, as the compiler
does, so the encoding does not matter. No line break is added, removed or moved past a token, so diagnostics and debug
information keep the user's lines. What cannot be parsed is left for the compiler to report.
"""

import re

_OPAQUE = re.compile(
    rb"""
      (?P<blank> ^[ \t]*\#[^\n]* | //[^\n]* | /\*.*?\*/ )
    | (?<![\w\x80-\xff]) (?:u8|[uUL])? R"(?P<delimiter>[^\s()\\]{0,16})\( .*? \)(?P=delimiter)"
    | (?<![\w\x80-\xff]) \d[\w.]*(?:'[\w.]+)+
    | "(?:[^"\\\n]|\\.)*"
    | '(?:[^'\\\n]|\\.)*'
    """,
    re.VERBOSE | re.MULTILINE | re.DOTALL,
)
_OPEN = re.compile(rb"<<\s*<")
_CLOSE = re.compile(rb">>\s*>(?=\s*\()")
_SPACE = frozenset(b" \t\r\n\f\v")
_WORD = frozenset(b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_$\\" + bytes(range(0x80, 0x100)))
_KEYWORDS = frozenset((b"return", b"else", b"do", b"if", b"while", b"for", b"switch", b"constexpr", b"operator"))
_NULL_LITERAL = re.compile(rb"0+[uUlL]*|__null")
_CORES = re.compile(rb"\b__ascrun_cores(?=\s*\()")
# CANN compiles a kernel once for each kind of core, so g_coreType is a constant there.
_CORE_TYPE_TEST = re.compile(rb"constexpr(?=\s*\([^;{}]{0,1000}?::ascrun::placement\.isCube)")
# CANN's own definition of __aicore__, which older kernels repeat.
_AICORE = re.compile(rb"(?<![\w\])])\[aicore\](?=\s+[\w#\[])")

CORE_MACROS = [
    "-D__mix__(cubes,vectors)=__ascrun_cores(cubes,vectors)",
    "-D__cube__=__ascrun_cores(1,0)",
    "-D__vector__=__ascrun_cores()",
]


def declare_cores(source: bytes) -> bytes:
    """Move what CORE_MACROS left in a function's head to the start of its body, as a call."""
    if b"[aicore]" in source:
        source = _AICORE.sub(b"", source)
    if b"::ascrun::placement.isCube ?" in source:
        source = _CORE_TYPE_TEST.sub(b"", source)
    if (first := source.find(b"__ascrun_cores")) < 0:
        return source
    # The headers before the line marker of the first kernel are most of the text, and masking them takes time.
    start = source.rfind(b"\n# ", 0, first) + 1
    code = bytes(start) + mask(source[start:])
    pieces = []
    done = 0
    for marker in _CORES.finditer(code):
        if marker.start() < done:
            continue
        index = after = after_group(code, code.index(b"(", marker.end()))
        while index < len(code) and code[index] not in b"{;":
            index = after_group(code, index) if code[index] in b"([" else index + 1
        breaks = b"\n" * source.count(b"\n", marker.start(), after)
        pieces += [source[done : marker.start()], breaks, source[after : index + 1]]
        if code.startswith(b"{", index):
            pieces.append(b" ::ascrun::DeclareCores%s;" % b" ".join(code[marker.end() : after].split()))
        done = index + 1
    return b"".join([*pieces, source[done:]])


def rewrite(source: bytes, *, auto_sync: bool = True) -> bytes:
    if not _OPEN.search(source):
        return source
    code = mask(source)
    pieces = []
    done = 0
    for opening in _OPEN.finditer(code):
        start = _callee_start(code, opening.start())
        closing = _closing(code, opening.end())
        if start is None or closing is None or start < done:
            continue
        first = code.index(b"(", closing.end())
        parameters, forwarded = _forwarding(code[first + 1 : after_group(code, first) - 1])
        name = re.sub(rb'[\s"\\?]+', b"", code[start : opening.start()])
        pieces += [
            source[done:start],
            b' ::ascrun::Launch("%s", [&](%s) { ' % (name, parameters),
            source[start : opening.start()],
            b"(%s); })%s.On(" % (forwarded, b"" if auto_sync else b".WithoutAutoSync()"),
            source[opening.start() + 2 : opening.end() - 1],
            source[opening.end() : closing.start()],
            source[closing.start() + 2 : closing.end() - 1],
            b")",
        ]
        done = closing.end()
    return b"".join([*pieces, source[done:]])


def mask(source: bytes) -> bytes:
    """A copy of equal length in which comments and directives are blank, and literals hold no punctuation."""
    return _OPAQUE.sub(lambda match: (b" " if match["blank"] else b'"') * len(match[0]), source)


def _skip_space_back(code: bytes, end: int) -> int:
    while end > 0 and code[end - 1] in _SPACE:
        end -= 1
    return end


def _word_start(code: bytes, end: int) -> int:
    while end > 0 and code[end - 1] in _WORD:
        end -= 1
    return end


def _group_start(code: bytes, end: int) -> int | None:
    """Where the bracket opens that closes just before `end`."""
    depth = 0
    for index in range(end - 1, -1, -1):
        depth += (code[index] in b")]}") - (code[index] in b"([{")
        if depth == 0:
            return index
    return None


def after_group(code: bytes, start: int) -> int:
    depth = 0
    for index in range(start, len(code)):
        depth += (code[index] in b"([{") - (code[index] in b")]}")
        if depth == 0:
            return index + 1
    return len(code)


def _template_arguments_start(code: bytes, end: int) -> int | None:
    depth = 0
    while end > 0 and code[end - 1] not in b";([{":
        if code[end - 1] in b")]}":
            end = _group_start(code, end) or 0
        elif code.endswith((b"<<", b"<=", b">=", b"->"), 0, end):
            end -= 2
        else:
            end -= 1
            depth += (code[end] == ord(">")) - (code[end] == ord("<"))
            if depth == 0:
                return end
    return None


def _callee_start(code: bytes, end: int) -> int | None:
    """Walk back over a postfix expression, such as `ns::kernel<T, 2>`, `table[i]` or `(*pointer)`."""
    start = None
    while True:
        end = _skip_space_back(code, end)
        if code.endswith((b")", b"]", b">"), 0, end):
            is_template = code[end - 1] == ord(">")
            opening = _template_arguments_start(code, end) if is_template else _group_start(code, end)
            if opening is None:
                return start
            end = _skip_space_back(code, opening)
            if not is_template:
                start = opening
                # A parenthesis before this one is a cast or the end of an `if`, and not part of the callee.
                if code[opening] == ord("(") and code.endswith(b")", 0, end):
                    return start
            continue
        word = _word_start(code, end)
        if word == end or code[word:end] in _KEYWORDS:
            return start
        start = word
        end = _skip_space_back(code, word)
        if code[_word_start(code, end) : end] == b"template":
            end = _skip_space_back(code, _word_start(code, end))
        connector = next((each for each in (b"::", b"->", b".") if code.endswith(each, 0, end)), None)
        if connector is None:
            return start
        start = end = end - len(connector)
        if connector == b"::" and code.endswith(b")", 0, _skip_space_back(code, end)):
            return start


def _closing(code: bytes, index: int) -> re.Match[bytes] | None:
    """The last `>>>(` of the expression: an earlier one ends template arguments inside the configuration."""
    found = None
    while index < len(code) and code[index] not in b";)]}" and not _OPEN.match(code, index):
        found = _CLOSE.match(code, index) or found
        index = after_group(code, index) if code[index] in b"([{" else index + 1
    return found


def _forwarding(arguments: bytes) -> tuple[bytes, bytes]:
    """The parameters of the lambda that runs one block, and the arguments with which it calls the kernel.

    `0` and `NULL` convert to a pointer only as literals, so they are repeated in the call and not forwarded.
    """
    parts = split_arguments(arguments)
    if b"..." in arguments or not any(map(_NULL_LITERAL.fullmatch, parts)):
        return b"auto&... __ascrun_arguments", b"__ascrun_arguments..."
    parameters, forwarded = [], []
    for position, part in enumerate(parts):
        name = b"" if _NULL_LITERAL.fullmatch(part) else b"__ascrun_argument%d" % position
        parameters.append(b"auto& " + name)
        forwarded.append(name or part)
    return b", ".join(parameters), b", ".join(forwarded)


def split_arguments(arguments: bytes) -> list[bytes]:
    """Split from the right, where a `>` that finds its `<` shows that the commas between are a template's."""
    parts = []
    index = end = len(arguments)
    while index > 0:
        byte = arguments[index - 1]
        if byte in b")]}":
            index = _group_start(arguments, index) or 0
        elif arguments.endswith((b"->", b">="), 0, index):
            index -= 2
        elif byte == ord(">"):
            index = _template_arguments_start(arguments, index) or index - 1
        else:
            index -= 1
            if byte == ord(","):
                parts.append(arguments[index + 1 : end].strip())
                end = index
    return [arguments[:end].strip(), *reversed(parts)]
