"""The part of a kernel's file that CANN compiles for an operator, as text that the host's compiler takes.

No line break is added or removed, so messages keep the user's lines.
"""

import re

_NOT_CODE = re.compile(
    r"""(?P<blank> ^[ \t]*\#(?:\\\r?\n|[^\n])* | //(?:\\\r?\n|[^\n])* | /\*.*?(?:\*/|\Z) )
    | "(?:[^"\\\n]|\\.)*" | (?<!\w)'(?:[^'\\\n]|\\.)*'
    """,
    re.VERBOSE | re.MULTILINE | re.DOTALL,
)
_C_LINKAGE = re.compile(r'\bextern\s*"""(?=[\w\s]{0,200}?\b__global__\b)')
_STRUCTURE = re.compile(r"(?P<body>\)\s*\{)|[{}]|<<<")


def of(source: str) -> str:
    source = source.removeprefix("\ufeff")
    code = _NOT_CODE.sub(lambda match: (" " if match["blank"] else '"') * len(match[0]), source)
    text = list(source)
    # A device has no C library, so a kernel may be named div or fmax. With C++ linkage that is only an overload.
    for start, end in [*(match.span() for match in _C_LINKAGE.finditer(code)), *_launching_bodies(code)]:
        for index in range(start, end):
            if not code[index].isspace() and source[index] != "\n":
                text[index] = " "
    return "".join(text)


def _launching_bodies(code: str) -> list[tuple[int, int]]:
    """The insides of the functions that launch a kernel. They are host code, which an operator's build passes over."""
    bodies = []
    depth, start, launches = 0, 0, False
    for token in _STRUCTURE.finditer(code):
        if not depth:
            if token["body"]:
                depth, start, launches = 1, token.end(), False
        elif token[0] == "<<<":
            launches = True
        else:
            depth += -1 if token[0] == "}" else 1
            if not depth and launches:
                bodies.append((start, token.start()))
    return bodies
