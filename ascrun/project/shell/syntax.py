"""Shell text, split into simple commands. Keywords and brackets are commands of their own."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

MAX_LINE = 4000
PROJECT = "\ue000"  # stands for the project's folder, at the start of a path

_TOKEN = re.compile(
    r"""(?P<space>\s+) | (?P<comment>(?:\#|//\s).*)
    | (?P<placeholder><[\w-]+>\S*)
    | (?P<redirect>(?:\d?>>?|&>|<)(?:&\d)?)
    | (?P<separator>&&|\|\||;;|[;|&；])
    | (?P<word>(?:"(?:[^"\\]|\\.)*"|'[^']*'|\\.|<[\w-]+>|(?<==)\([^()]*\)|\$\(\((?:[^()]|\([^()]*\))*\)\)
        |\$\([^()]*\)|[^\s;|&<>；])+)""",
    re.VERBOSE,
)
_QUOTING = re.compile(r""""((?:[^"\\]|\\.)*)"|'([^']*)'|\\(.)""")
_OPEN_ARRAY = re.compile(r"[\w\s-]*\+?=\([^)]*")
_HERE_DOCUMENT = re.compile(r"""(?<!<)<<-?\s*(['"]?)([A-Za-z_]\w*)\1""")
_INLINE_CODE = re.compile(r"""python[\d.]* +-c +(["'])(?!.*\1)""")
_CAPTURED = re.compile(r"(?:`|\$\()\s*((?:python[\d.]* +\S+\.py|\./\w|bash |cmp |diff |(?:md5|sha\d+)sum )[^`()]*)[`)]")
_FUNCTION = re.compile(r"function ([\w-]+) ?(?:\(\))? ?(?:\{|$)|([\w-]+) ?\(\) ?\{?")
_ARM = re.compile(r"""\s*\(?((?:"[^"]*"|'[^']*'|[^\s|()"';])+(?: *\| *[^\s|();]+)*) *\)""")
_BEFORE_ARM = re.compile(r"(\bcase\s+\S+\s+in(?!\S)|;;)")
_ARITHMETIC = re.compile(r"\$\(\(.*?\)\)")
CASE_ARM = "case-arm"  # its words are the patterns
TESTS = ("[", "[[", "test")
KEYWORDS = ("if", "elif", "then", "else", "while", "until", "do", "{", "!")
_OWN_FILE = r'"?\$(?:0|\{0\}|\{?BASH_SOURCE(?:\[0\]|:-\$0)?\}?)"?'
_RESOLVED = re.compile(rf"\$\( ?(?:readlink -[fm]|realpath) ({_OWN_FILE}) ?\)")
_OWN_FOLDER = re.compile(rf'(?:\$\(|`) ?dirname (?:-- )?"?{_OWN_FILE}"? ?[)`]')
_FOLDER_OF = re.compile(
    r'("?)\$\(\s{0,80}cd (?:-[-P] )?"?([^\s"()&;]{1,400})"?(?: [&12]?> ?\S{1,20})*\s{0,80}(?:&&|;|\n)\s{0,80}'
    r"pwd(?: -P)?\s{0,80}\)\1"
)
_WORKING_FOLDER = re.compile(r"\$\(pwd\)|`pwd`")


Statement = tuple[int, str, str | None]  # its line, its text and its here-document


@dataclass
class Simple:
    words: list[str]
    saved_to: str = ""
    is_fed: bool = False
    followed_by: str = ""
    line: int = 0

    @property
    def is_guard(self) -> bool:
        """`[ test ] && command` is an `if` too."""
        return self.followed_by in ("&&", "||") and self.words[0] in TESTS


def with_folders(text: str, own_folder: str) -> str:
    """With paths for the usual ways in which a script asks where it is. Its lines keep their numbers."""
    text = _OWN_FOLDER.sub(lambda _: own_folder, _RESOLVED.sub(r"\1", text))
    text = _FOLDER_OF.sub(lambda match: f'"{match[2]}"' + "\n" * match[0].count("\n"), text)
    return _WORKING_FOLDER.sub("${PWD}", text)


def simple_commands(lines: list[tuple[int, str]]) -> list[Simple]:
    return [
        Simple(it.words, it.saved_to, it.is_fed, it.followed_by, number)
        for number, text, document in _with_arms(_statements(lines))
        for it in _parts(text, document)
    ]


def closing(simple: Sequence[Simple], start: int, opening: str, end: str) -> int:
    depth = 0
    for position in range(start, len(simple)):
        depth += (simple[position].words[0] == opening) - (simple[position].words[0] == end)
        if simple[position].words[0] == end and depth <= 0:
            return position
    return len(simple)


def _with_arms(statements: Iterable[Statement]) -> Iterator[Statement]:
    """With a command for each pattern of a `case`."""
    is_due = False
    for number, text, document in statements:
        if not text.strip() or text.lstrip().startswith("#"):
            continue
        pieces = _BEFORE_ARM.split(text) if "case" in text or ";;" in text else [text]
        for index, piece in enumerate(pieces):
            if index % 2:
                is_due = True
            elif is_due and piece.strip() and not piece.lstrip().startswith("#"):
                arm, is_due = _ARM.match(piece), False
                pieces[index] = f";{CASE_ARM} {arm[1].replace('|', ' ')};{piece[arm.end() :]}" if arm else piece
        yield number, "".join(pieces), document


@lru_cache(maxsize=4096)  # scripts are mostly copies of each other
def _parts(text: str, document: str | None) -> list[Simple]:
    return list(_split(text, document))


def _statements(lines: list[tuple[int, str]]) -> Iterator[Statement]:
    """Each with its continuation lines, and with its here-document."""
    rest = iter(lines)
    for number, line in rest:
        text = line.rstrip()[:MAX_LINE]
        while text.endswith("\\") and (following := next(rest, None)):
            text = f"{text[:-1]} {following[1].rstrip()}"[:MAX_LINE]
        while _OPEN_ARRAY.fullmatch(text) and len(text) < MAX_LINE and (following := next(rest, None)):
            text = f"{text} {following[1].partition('#')[0]}"
        is_comment = text.lstrip().startswith("#")
        if not is_comment and (quote := _INLINE_CODE.search(text)):
            for _, more in rest:
                text = f"{text}\n{more}"[: 4 * MAX_LINE]
                if re.search(rf"(?<!\\){quote[1]}", more):
                    break
        document = None
        if not is_comment and (mark := _HERE_DOCUMENT.search(text)):
            body = []
            while (following := next(rest, None)) and following[1].strip() != mark[2]:
                body.append(following[1])
            text, document = text.replace(mark[0], " "), "\n".join(body)
        text = _ARITHMETIC.sub(lambda it: re.sub(r"(?<![\w${])[A-Za-z_]\w*", r"$\g<0>", it[0]), text)
        # A command whose output is captured runs first, and leaves a value that we do not know.
        captured = [] if is_comment else _CAPTURED.findall(text)
        yield (
            number,
            "".join(f"{inner};" for inner in captured) + (_CAPTURED.sub("$()", text) if captured else text),
            document,
        )


def _split(text: str, document: str | None) -> Iterator[Simple]:
    parts = [Simple([])]
    redirection = ""
    for token in _TOKEN.finditer(text):
        if token["separator"]:
            parts[-1].followed_by = token[0]
            parts.append(Simple([], is_fed=token[0] == "|"))
        elif token["redirect"]:
            redirection = token[0] * ("&" not in token[0][1:])
        elif token["word"] or token["placeholder"]:
            # The items of an array keep their quotes.
            word = token[0] if re.match(r"\w+\+?=\(", token[0]) else _QUOTING.sub(_unquoted, token[0])
            if redirection == "<" and re.fullmatch(r"(md5|sha\d+)sum", "".join(parts[-1].words)):
                parts[-1].words.append(word)
            elif redirection == "<":
                parts[-1].is_fed = word != "/dev/null"
            elif redirection:
                parts[-1].saved_to = word
            elif parts[-1].words[:1] == ["tee"] and len(parts) > 1:
                parts[-2].saved_to = word
            else:
                parts[-1].words.append(word)
            redirection = ""
    for part in parts:
        words = part.words
        if header := _FUNCTION.match(" ".join(words[:4])):
            yield Simple(["function", header[1] or header[2]])
            opening = next((index for index, word in enumerate(words) if word.endswith("{")), None)
            words = [] if opening is None else ["{", *words[opening + 1 :]]
        while words and words[0] in KEYWORDS:
            yield Simple([words.pop(0)])
        opens = bool(words) and words[0].startswith("(")
        closes = bool(words) and words[-1].endswith(")") and "(" not in words[-1].lstrip("(")
        yield from [Simple(["("])] * opens
        if words := _without_brackets(words):
            if document is not None and re.match(r"python|\$\{?PY", words[0]) and words[1:2] in ([], ["-"]):
                words = [words[0], "-c", document, *words[2:]]
            yield Simple(words, part.saved_to, part.is_fed, part.followed_by)
        yield from [Simple([")"])] * closes


def _unquoted(match: re.Match[str]) -> str:
    return re.sub(r'\\(["\\`])', r"\1", match[1]) if match[1] else match[2] or match[3] or ""


def _without_brackets(words: list[str]) -> list[str]:
    """Those of a subshell."""
    if words:
        words[0] = words[0].lstrip("(")
        words[-1] = words[-1].rstrip(")") if "(" not in words[-1] else words[-1]
    return words[1:] if words[:1] == [""] else words
