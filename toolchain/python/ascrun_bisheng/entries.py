"""What ascendc_library() adds to each kernel: its launch function, and the handling of its workspace.

ascrun/kernel_library.h makes `__global__` leave a marker. The input is preprocessed, and no line moves.
"""

import re

from .launches import after_group, mask, split_arguments

# Starts the string in an object from which the kernel's header is written.
DECLARATION_MARK = b"ascrun launch function: "

# Its number is the place of the workspace among the parameters, counted from the end; 0 if there is none.
_MARKER = re.compile(rb"\b__ascrun_global\((\d)\)")
_BEFORE_GROUP = re.compile(rb"(\w+)\s*\(|[;{}]")
_NOT_NAMES = (b"__attribute__", b"__ascrun_cores", b"alignas", b"decltype")
_NAMED = re.compile(rb"(.*[\s*&>])(\w+)", re.DOTALL)
_TYPE_WORDS = frozenset(
    b"char short int long float double signed unsigned const volatile __restrict __restrict__".split()
)
_QUALIFIERS = re.compile(rb"\b(?:const|volatile|struct|enum)\b")


class Parameter:
    def __init__(self, text: bytes, code: bytes) -> None:
        text = b" ".join(text.partition(b"=")[0].split())
        named = _NAMED.fullmatch(text)
        if named and named[2] not in _TYPE_WORDS and _QUALIFIERS.sub(b"", named[1]).strip():
            self.type, self.name = named[1].strip(), named[2]
        else:
            self.type, self.name = text, b""
        self.is_pointer = b"*" in self.type
        bare = _QUALIFIERS.sub(b"", self.type).strip()
        self.is_struct = bare.isascii() and bare.decode().isidentifier() and _defines_struct(code, bare)

    @property
    def host_type(self) -> bytes:
        """The host passes any pointer untyped, and a struct by its address."""
        if self.is_pointer:
            return b"const void*" if re.search(rb"\bconst\b", self.type.partition(b"*")[0]) else b"void*"
        return self.type + b"*" * self.is_struct

    def from_host(self, name: bytes) -> bytes:
        return b"(%s)%s" % (self.type, name) if self.is_pointer else b"*" * self.is_struct + name


def add(source: bytes) -> bytes:
    if b"__ascrun_global" not in source:
        return source
    code = mask(source)
    edits: list[tuple[int, int, bytes]] = []
    for marker in _MARKER.finditer(code):
        edits.append((marker.start(), marker.end(), b""))
        edits += _edits_of_kernel(code, marker)
    pieces, done = [], 0
    for start, end, text in sorted(edits):
        pieces += [source[done:start], text]
        done = end
    return b"".join([*pieces, source[done:]])


def _edits_of_kernel(code: bytes, marker: re.Match[bytes]) -> list[tuple[int, int, bytes]]:
    head = _BEFORE_GROUP.search(code, marker.end())
    while head and head[1] in _NOT_NAMES:
        head = _BEFORE_GROUP.search(code, after_group(code, head.end() - 1))
    if head is None or head[1] is None:
        return []
    body = end = after_group(code, head.end() - 1)
    while body < len(code) and code[body] not in b"{;}":
        body = after_group(code, body) if code[body] in b"([" else body + 1
    if not code.startswith(b"{", body):
        return []
    listed = code[head.end() : end - 1]
    parameters = [] if listed.strip() in (b"", b"void") else [Parameter(it, code) for it in split_arguments(listed)]

    edits = []
    if (place := min(int(marker[1]), len(parameters))) and (workspace := parameters[-place].name):
        edits.append((body + 1, body + 1, b" %s = ::ascrun::EnterWorkspace(%s);" % (workspace, workspace)))
    before = code[max(code.rfind(each, 0, marker.start()) for each in (b";", b"{", b"}")) + 1 : head.start()]
    if not re.search(rb"\btemplate\b", before):
        after = after_group(code, body)
        edits.append((after, after, _launch_function(head[1], parameters)))
    return edits


def _launch_function(kernel: bytes, parameters: list[Parameter]) -> bytes:
    names = [b"argument%d" % position for position in range(len(parameters))]
    declared = [b"%s %s" % (it.host_type, name) for it, name in zip(parameters, names, strict=True)]
    passed = b", ".join(it.from_host(name) for it, name in zip(parameters, names, strict=True))
    head = b"uint32_t aclrtlaunch_%s(%s)" % (kernel, b", ".join([b"uint32_t blockDim", b"void* stream", *declared]))
    parts = [
        b'extern "C" __attribute__((visibility("default"))) %s' % head,
        b"{ %s<<<blockDim, nullptr, stream>>>(%s); return 0; }" % (kernel, passed),
        b'extern "C++" { __attribute__((used)) static const char ascrun_declaration_of_%s[] =' % kernel,
        b'"%s%s";' % (DECLARATION_MARK, head),
    ]
    if any(it.is_pointer or it.is_struct for it in parameters):
        # With CANN, <<<>>> takes the host's types too. As a template, this yields to the kernel itself.
        parts.append(b"template <int = 0> void %s(%s) { %s(%s); }" % (kernel, b", ".join(declared), kernel, passed))
    return b" ".join([b"", *parts, b"}"])


def _defines_struct(code: bytes, name: bytes) -> bool:
    return re.search(rb"\bstruct\s+%s\s*\{" % name, code) is not None
