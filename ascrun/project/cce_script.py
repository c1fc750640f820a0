"""What the run.sh of a CCE project passes to CMake. The script is read as data, and never executed."""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from ascrun.core.recipe import Origin
from ascrun.project import shell
from ascrun.project.readme import Readme
from ascrun.project.shell import ShellCommand

_DEFINE = re.compile(r"-D(\w+)(?::\w+)?=(.*)")
_PLAIN = re.compile(r"[\w.+,-]+", re.ASCII)
_ASSIGNMENT = re.compile(r"""(?:(?:export|local|readonly) +)?(\w+)=["']?([^\s"']*)["']?(?:\s+#.*)?""")
_CASE_PATTERN = re.compile(r"\(?([^()=]*)\)\s*(.*)")
_ARGUMENT = re.compile(r"\$\{?(\d)\}?")


class Assignment(NamedTuple):
    name: str
    value: str
    condition: str  # of the innermost `if`, `elif` or `case` branch; empty outside them, and under `else`


class Script(NamedTuple):
    commands: Sequence[ShellCommand] = ()
    assignments: Sequence[Assignment] = ()
    arguments: Sequence[str] = ()  # those that the README calls it with

    @property
    def configure(self) -> ShellCommand | None:
        return next((it for it in self.commands if it.program == "cmake" and any(map(_DEFINE.match, it.words))), None)

    @property
    def defines(self) -> dict[str, str]:
        """As they are written, but for the arguments of a function."""
        command = self.configure
        if command is None:
            return {}
        settings = (match for word in command.words if (match := _DEFINE.fullmatch(word)))
        return {
            it[1]: shell.expand(it[2], command.variables) if _ARGUMENT.fullmatch(it[2]) else it[2] for it in settings
        }

    @property
    def origin(self) -> Origin:
        return self.configure.origin if self.configure else Origin()

    def value(self, define: str, product: str = "") -> str | None:
        """The value of a -D, where the script builds for `product`. None if only running it would tell."""
        written = self.defines.get(define, "")
        assigned = self._assignments_of(written)
        for_product = [it.value for it in assigned if product and _names(it.condition, product)]
        for_any = [it.value for it in assigned if not re.search(r"(?i)ascend_?\d", it.condition)]
        known = {**(self.configure.variables if self.configure else {}), **shell.positional(self.arguments)}
        values = (shell.expand(text, known) for text in ([*for_product, *for_any] if assigned else [written]))
        return next(filter(_PLAIN.fullmatch, values), None)

    def stated(self, define: str) -> tuple[str, bool]:
        """The first word written out for a -D, also as the key of a table, and whether nothing can change it."""
        written = self.defines.get(define, "")
        assigned = self._assignments_of(key[1] if (key := re.fullmatch(r"\$\{\w+\[(.*)\]\}", written)) else written)
        values = [it.value for it in assigned] or [written]
        return next(filter(_PLAIN.fullmatch, values), ""), len(set(values)) == 1 and values[0] not in self.arguments

    def builds(self, name: str) -> bool:
        """Whether it names NAME_cpu, NAME_npu or NAME_$MODE as a target."""
        lines = (shell.expand(" ".join(it.words), it.variables) for it in self.commands if it.program == "cmake")
        return any(re.search(rf"--target {re.escape(name)}_(\$|(cpu|sim|npu)\b)", line) for line in lines)

    def starts(self, program: str) -> bool:
        return any(shell.expand(it.words[0], it.variables).endswith(f"/{program}") for it in self.commands)

    def _assignments_of(self, word: str) -> list[Assignment]:
        variable = shell.VARIABLE.fullmatch(word)
        return [it for it in self.assignments if variable and it.name == (variable[1] or variable[3])]


def _names(condition: str, product: str) -> bool:
    # Scripts add an x to both sides of a comparison.
    return re.search(rf"(?i){re.escape(product)}x?\b", condition) is not None


def parse(text: str, file: Path, readme: Readme) -> Script:
    """A project with no script has its cmake line in the README."""
    lines = [line[: shell.MAX_LINE] for line in text.split("\n")]
    arguments = next(iter(readme.script_arguments), ())
    commands = shell.commands(list(enumerate(lines, 1)), file, 0, shell.positional(arguments))
    return Script([*commands, *readme.commands], _assignments(lines), arguments)


def _assignments(lines: Sequence[str]) -> list[Assignment]:
    found = []
    conditions = [""]
    for statement in (part.strip() for line in lines if not line.lstrip().startswith("#") for part in line.split(";")):
        keyword, _, rest = statement.partition(" ")
        if keyword in ("if", "case"):
            conditions.append(rest)
        elif keyword in ("fi", "esac") and conditions[1:]:
            conditions.pop()
        elif keyword in ("elif", "else") and conditions[1:]:
            conditions[-1] = rest * (keyword == "elif")
        elif conditions[1:] and (branch := _CASE_PATTERN.fullmatch(statement)):
            conditions[-1], statement = branch.groups()
        if assigned := _ASSIGNMENT.fullmatch(rest.strip() if keyword in ("then", "else") else statement):
            found.append(Assignment(assigned[1], assigned[2], conditions[-1]))
    return found
