"""What a README, English or Chinese, says about a project."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from pathlib import Path

from ascrun.core.chips import spell_arch
from ascrun.core.files import UnreadableFile, entries, read_text
from ascrun.core.recipe import Origin
from ascrun.core.resources import preset_data
from ascrun.project import shell
from ascrun.project.shell import ShellCommand

_NAME = re.compile(r"(?i)readme([._-](en|zh|cn|zh[_-]cn))?\.md")
_FENCE = re.compile(r"[\s>]*(```+|~~~+)\s*([\w+-]*)")
_SHELL_LANGUAGES = ("", "bash", "sh", "shell", "console", "zsh", "text", "txt", "plain", "plaintext")
_SUPPORT_HEADING = re.compile(
    r"(?i)支持的?(产品|型号|硬件|芯片|平台|AI处理器)|(产品|硬件)支持|supported (product|hardware|chip|platform|device)"
    r"|products?\b.{0,40}\bsupport"
)
_UNSUPPORTED = re.compile(r"(?i)不支持|not supported|unsupported|[×✗❌]|\|\s*(x|no|否)\s*\|")
_SHOWN_CALL = re.compile(r"\brun\.sh((?: +\w[\w.]*)+)(?! *[-<\[\w.$])", re.ASCII)
_VERSION = re.compile(r"(?i)(>=?|≥)\s*(?:CANN\s*)(\d+\.\d+[\w.-]*\w|\d+\.\d+)")


@dataclass(eq=False)
class Readme:
    """Empty for a project that has none."""

    commands: list[ShellCommand] = field(default_factory=list)
    prose: list[tuple[str, Origin]] = field(default_factory=list)  # the lines outside code blocks
    products: dict[str, tuple[str, Origin]] = field(default_factory=dict)  # arch: minimum CANN version, or ""
    doubts: list[str] = field(default_factory=list)

    @property
    def script_arguments(self) -> list[tuple[str, ...]]:
        """The plain words with which it calls run.sh, for each call that it shows."""
        shown = (*(" ".join(command.words) for command in self.commands), *(line for line, _ in self.prose))
        return list(dict.fromkeys(tuple(call[1].split()) for line in shown if (call := _SHOWN_CALL.search(line))))

    def option_row(self, name: str) -> tuple[list[str], Origin] | None:
        """The other cells of the table row that describes an option."""
        for line, origin in self.prose:
            cells = [cell.strip(" `*") for cell in line.strip().strip("|").split("|")] if name in line else []
            if len(cells) > 1 and cells[0].removeprefix("-D") == name:
                return cells[1:], origin
        return None


def archs_named(text: str) -> list[str]:
    """The archs that a line names, directly or by product."""
    direct = (spell_arch(name) for name in re.findall(r"(?i)dav[-_][cm]?\d{3,4}", text))
    found = [arch for arch in direct if arch]
    for arch, pattern in preset_data("chips")["products"].items():
        text, replaced = re.subn(pattern, "|", text, flags=re.IGNORECASE)
        found += [arch] * bool(replaced)
    return list(dict.fromkeys(found))


def read(folder: Path) -> Readme:
    """The folder's first README. Translations say the same, and the plain name is the one kept up to date."""
    names = sorted((path for path in entries(folder) if _NAME.fullmatch(path.name)), key=lambda path: len(path.name))
    if not names:
        return Readme()
    try:
        return parse(read_text(names[0]), names[0])
    except UnreadableFile as error:
        return Readme(doubts=[f"the README was not read: {error.message}"])


def parse(text: str, file: Path) -> Readme:
    readme = Readme()
    variables: dict[str, str] = {}
    fence, language, in_support = "", "", False
    block: list[tuple[int, str]] = []
    for number, whole_line in enumerate(text.split("\n"), 1):
        line = whole_line[: shell.MAX_LINE]
        marks = _FENCE.match(line)
        if fence and marks and marks[1].startswith(fence):
            if language in _SHELL_LANGUAGES:
                readme.commands += shell.commands(block, file, number, variables)
            fence, block = "", []
        elif fence:
            block.append((number, line))
        elif marks and "`" not in line[marks.end() :]:
            fence, language = marks[1], marks[2].lower()
        elif line.strip():
            origin = Origin(file, number)
            readme.prose.append((line, origin))
            if line.startswith("#"):
                in_support = bool(_SUPPORT_HEADING.search(line))
            elif re.match(r"\s*[-*|]", line) and (in_support or _VERSION.search(line)):
                _add_product(readme, line, origin)
    return readme


def _add_product(readme: Readme, line: str, origin: Origin) -> None:
    if _UNSUPPORTED.search(line):
        return
    version = _VERSION.search(line)
    minimum = (">" if version[1] == ">" else "") + version[2] if version else ""
    for arch in archs_named(line):
        readme.products.setdefault(arch, (minimum, origin))
