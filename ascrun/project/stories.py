"""The ways to run a project that its README and its shell scripts tell: each from a build to the last check."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from ascrun.core.files import UnreadableFile, entries, is_dir, is_file, read_text
from ascrun.core.mode import MODES
from ascrun.project import script_roles, shell
from ascrun.project.shell import ShellCommand
from ascrun.project.step_arguments import Facts

PYTHON = re.compile(r"python[\d.]*|\$\{?PY\w*(:-\S+)?\}?")
_USUAL = ("run.sh", "build.sh")
_NO_TEST = re.compile(r"(?i)prof|perf|bench|debug|install|env|clean")
_WRAPPERS = ("stdbuf", "taskset", "numactl", "nice", "sudo", "time", "valgrind", "msprof", "mssanitizer", "bash")
_OWN_WRAPPER = re.compile(r"(?i)run|exec|launch|timeout|prof")  # a function or a script of the author's
_CMAKE_OPTIONS = ("-B", "-D", "-G", "-C", "-U")  # that take a value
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
        blocks, followed = itertools.count(1), set[Path | None]()
        for file in sorted(named, key=lambda path: path != folder / "run.sh"):
            try:
                text = read_text(file)
            except UnreadableFile as error:
                self.unread.append(error.message)
                continue
            if file in followed or not (file.name in _USUAL or any(f"/{it}" in text for it in self._facts.executables)):
                continue
            calls = self._calls() if file.name == "run.sh" and re.search(r'[= ]"?\$\{?[1-9]', text) else []
            for arguments in calls or [()]:
                commands = shell.script(file, folder, -next(blocks), arguments, self._facts.mode)
                followed.update(command.origin.file for command in commands)
                yield commands

    def _calls(self) -> list[tuple[str, ...]]:
        """A call that names a mode is for one case alone, unless the mode only chooses the program."""
        facts = self._facts
        calls = [it for it in facts.readme.script_arguments if facts.switches or not set(MODES).intersection(it)]
        return [] if facts.scenario_variable else calls[: shell.MAX_TURNS]

    def _unwrapped(self, command: ShellCommand) -> ShellCommand:
        is_own = _OWN_WRAPPER.search(command.program) and not self.starts_program(command)
        if command.program in _WRAPPERS or is_own:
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
        if not word:
            return None
        place = command.place_of(word)
        if place and not place.startswith("..") and is_file(self._facts.folder / place):
            return self._facts.folder / place
        parts = [part for part in Path(word).parts if part not in ("..", "/", shell.PROJECT) and "$" not in part]
        tails = (self._facts.folder.joinpath(*parts[start:]) for start in range(len(parts)))
        return next((path for path in tails if is_file(path) or (is_pytest(command) and is_dir(path))), None)

    def is_check(self, command: ShellCommand) -> bool:
        if path := self.script_of(command):
            return is_pytest(command) or script_roles.is_check(path)
        if PYTHON.fullmatch(command.program) and command.words[1:2] == ("-c",):
            return script_roles.is_inline_check(shell.VARIABLE.sub("0", "".join(command.words[2:3])))
        if command.program == "grep":  # with any other use, finding the text may be what is wrong
            return command.followed_by == "||" and "-v" not in command.words
        files = [word for word in command.words[1:] if word == "-" or not word.startswith("-")]
        return command.program in ("cmp", "diff") and len(files) >= 2 and not {"=", "--git"} & set(command.words)

    def configure(self, launch: ShellCommand | None) -> ShellCommand | None:
        """The cmake line that builds what `launch` starts, or else the first. The README's comes before a script's."""
        uses = sorted(filter(configures, self.commands), key=lambda it: it.is_opt_in)
        beside = (it for it in uses if launch and it.block == launch.block)
        return next(beside, uses[0] if uses else None)

    def depends_on_mode(self) -> bool:
        steps = (it for it in self.commands if it.depends_on_mode)
        return any(configures(it) or self.script_of(it) or (self.starts_program(it) and it.words[1:]) for it in steps)

    def base_folder(self, stories: Sequence[Story]) -> str | None:
        """The one folder in which the scripts take all their steps, else the project's. None if some is not known."""
        steps = [it for story in stories for it in story.commands if it.is_in_script]
        folders = {it.folder for it in steps if self.starts_program(it) or self.script_of(it) or self.is_check(it)}
        if not folders or any(it is None or it.startswith("..") for it in folders):
            return None
        return folders.pop() if len(folders) == 1 else "."

    def stories(self) -> Iterator[Story]:
        for commands in map(self._by_default, self._texts):
            configure = None
            # Each block of a README, and each build in a script, begins another.
            starts = [
                index
                for index, it in enumerate(commands)
                if index == 0 or configures(it) or it.block != commands[index - 1].block
            ]
            parts = [commands[start:end] for start, end in itertools.pairwise([*starts, len(commands)])]
            for index, part in enumerate(parts):
                configure = part[0] if configures(part[0]) else configure
                if any(map(self.starts_program, part)):
                    yield Story(configure, [*self._before(parts, index), *part, *self._after(parts, index)])

    def _by_default(self, commands: list[ShellCommand]) -> list[ShellCommand]:
        """A step that a script takes only when asked gives way to the one that it takes otherwise.

        A check with no such counterpart stays, and so do the steps of its branch.
        """

        def role(command: ShellCommand) -> object:
            return self.starts_program(command) or self.script_of(command) or command.program

        if not any(it.is_opt_in for it in commands):
            return commands
        taken = {role(it) for it in commands if not it.is_opt_in}
        others = [it for it in commands if it.is_opt_in and role(it) not in taken]
        needed = {it.branches for it in others if self.is_check(it) or self.starts_program(it)}
        return [it for it in commands if not it.is_opt_in or (it.branches in needed and role(it) not in taken)]

    def _beside(self, parts: Sequence[list[ShellCommand]]) -> list[list[ShellCommand]]:
        return list(itertools.takewhile(lambda part: not any(map(self.starts_program, part)), parts))

    def _before(self, parts: Sequence[list[ShellCommand]], index: int) -> list[ShellCommand]:
        """A README may give each step a block, and a script may make its data before it builds."""
        own = itertools.takewhile(lambda it: not self.starts_program(it), parts[index])
        if not parts[index][0].is_in_script and any(map(self.script_of, own)):
            return []
        earlier = (it for part in self._beside(parts[:index][::-1])[::-1] for it in part)
        paths = ((it, self.script_of(it)) for it in earlier)
        return [it for it, path in paths if path and (script_roles.makes_data(path) or script_roles.writes_code(path))]

    def _after(self, parts: Sequence[list[ShellCommand]], index: int) -> list[ShellCommand]:
        """Where the block has checks of its own, those in later ones are mostly alternatives."""
        later = (it for part in self._beside(parts[index + 1 :]) for it in part)
        return [] if any(map(self.is_check, parts[index])) else list(filter(self.is_check, later))


def configures(command: ShellCommand) -> bool:
    return command.program == "cmake" and not {"--build", "--install", "-E"} & set(command.words)


def source_folder(configure: ShellCommand) -> str | None:
    """What a script's cmake line configures, relative to the project."""
    words = list(configure.expanded())
    for before, word in itertools.pairwise(words):
        if before == "-S" or (word.startswith("-S") and word != "-S"):
            return configure.place_of(word.removeprefix("-S"))
    plain = [word for before, word in itertools.pairwise(words) if word[:1] != "-" and before not in _CMAKE_OPTIONS]
    return configure.place_of(plain[0] if plain else ".")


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
