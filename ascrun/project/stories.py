"""The ways to run a project that its README and its shell scripts tell: each from a build to the last check."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from ascrun.core.files import UnreadableFile, entries, is_dir, is_file, read_text
from ascrun.project import script_roles, shell
from ascrun.project.shell import ShellCommand
from ascrun.project.step_arguments import Facts

PYTHON = re.compile(r"python[\d.]*|\$\{?PY\w*(:-\S+)?\}?")
_NO_TEST = re.compile(r"(?i)prof|perf|bench|debug|install|env|clean")
_WRAPPERS = ("stdbuf", "taskset", "numactl", "nice", "sudo", "time", "valgrind", "msprof", "mssanitizer", "bash")
_NO_RUN = {"-h", "--help", "--version"}


class Story(NamedTuple):
    configure: ShellCommand | None
    commands: list[ShellCommand]  # a start of the program is among them, without any wrapper


class Told:
    def __init__(self, facts: Facts) -> None:
        self._facts = facts
        self.unread: list[str] = []  # why a script could not be read
        texts = [facts.readme.commands, *self._scripts()]
        self._texts = [[self._unwrapped(command) for command in commands] for commands in texts]
        self.commands = [command for commands in self._texts for command in commands]

    def _scripts(self) -> Iterator[list[ShellCommand]]:
        folder = self._facts.folder
        paths = (path for part in (".", "scripts", "script") for path in entries(folder / part))
        named = [path for path in paths if path.suffix == ".sh" and not _NO_TEST.search(path.name) and is_file(path)]
        for number, file in enumerate(sorted(named, key=lambda path: path != folder / "run.sh"), 1):
            try:
                text = read_text(file)
            except UnreadableFile as error:
                self.unread.append(error.message)
                continue
            if file.name == "run.sh" or any(f"/{name}" in text for name in self._facts.executables):
                yield shell.commands(list(enumerate(text.split("\n"), 1)), file, -number, {})

    def _unwrapped(self, command: ShellCommand) -> ShellCommand:
        if command.program in _WRAPPERS:
            words = [part for word in command.words for part in word.removeprefix("--application=").split()]
            tails = (command._replace(words=tuple(words[start:])) for start in range(1, len(words)))
            return next(filter(self.starts_program, tails), command)
        return command

    def starts_program(self, command: ShellCommand) -> bool:
        word = shell.expand(command.words[0], command.variables)
        is_named = "/" in word and word.rpartition("/")[2] in self._facts.executables
        return is_named and _NO_RUN.isdisjoint(command.words)

    def script_of(self, command: ShellCommand) -> Path | None:
        """The project's own script that a command starts, wherever its author stood. For pytest, also a folder."""
        position = script_position(command)
        word = "" if position is None else shell.expand(command.words[position], command.variables)
        parts = [part for part in Path(word).parts if part not in ("..", "/") and "$" not in part]
        tails = (self._facts.folder.joinpath(*parts[start:]) for start in range(len(parts)))
        return next((path for path in tails if is_file(path) or (is_pytest(command) and is_dir(path))), None)

    def is_check(self, command: ShellCommand) -> bool:
        if path := self.script_of(command):
            return is_pytest(command) or script_roles.is_check(path)
        if PYTHON.fullmatch(command.program) and command.words[1:2] == ("-c",):
            return script_roles.is_inline_check("".join(command.words[2:3]))
        if command.program == "grep":  # with any other use, finding the text may be what is wrong
            return command.followed_by == "||" and "-v" not in command.words
        files = [word for word in command.words[1:] if word == "-" or not word.startswith("-")]
        return command.program in ("cmp", "diff") and len(files) >= 2 and not {"=", "--git"} & set(command.words)

    def stories(self) -> Iterator[Story]:
        for commands in self._texts:
            configure = None
            # Each block of a README, and each build in a script, begins another.
            starts = [
                index
                for index, it in enumerate(commands)
                if index == 0 or _configures(it) or it.block != commands[index - 1].block
            ]
            parts = [commands[start:end] for start, end in itertools.pairwise([*starts, len(commands)])]
            for index, part in enumerate(parts):
                configure = part[0] if _configures(part[0]) else configure
                if any(map(self.starts_program, part)):
                    yield Story(configure, [*self._before(parts, index), *part, *self._after(parts, index)])

    def _beside(self, parts: Sequence[list[ShellCommand]]) -> list[list[ShellCommand]]:
        return list(itertools.takewhile(lambda part: not any(map(self.starts_program, part)), parts))

    def _before(self, parts: Sequence[list[ShellCommand]], index: int) -> list[ShellCommand]:
        """A README may give each step a block, and a script may make its data before it builds."""
        if any(map(self.script_of, itertools.takewhile(lambda it: not self.starts_program(it), parts[index]))):
            return []
        earlier = (it for part in self._beside(parts[:index][::-1])[::-1] for it in part)
        return [it for it in earlier if (path := self.script_of(it)) and script_roles.makes_data(path)]

    def _after(self, parts: Sequence[list[ShellCommand]], index: int) -> list[ShellCommand]:
        """Where the block has checks of its own, those in later ones are mostly alternatives."""
        later = (it for part in self._beside(parts[index + 1 :]) for it in part)
        return [] if any(map(self.is_check, parts[index])) else list(filter(self.is_check, later))


def _configures(command: ShellCommand) -> bool:
    return command.program == "cmake" and not {"--build", "--install", "-E"} & set(command.words)


def script_position(command: ShellCommand) -> int | None:
    """Which of its words is a script that it starts."""
    words = [shell.expand(word, command.variables) for word in command.words[:6]]
    is_interpreter = PYTHON.fullmatch(command.program) or command.program in ("bash", "sh", "pytest")
    for position, word in enumerate(words if is_interpreter else words[:1]):
        if word.endswith((".py", ".sh")):
            return position
        if position and (word == "-c" or not (word.startswith("-") or word == "pytest")):
            return position if is_pytest(command) else None
    return None


def is_pytest(command: ShellCommand) -> bool:
    return "pytest" in command.words[:3] and command.words[1:2] != ("install",)
