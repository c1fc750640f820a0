"""The arguments of a project's scripts and program, as templates: from a shown command, or else by convention."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from ascrun.core.chips import spell_arch
from ascrun.core.files import is_file
from ascrun.core.recipe import Origin
from ascrun.project import script_roles, scripts, shell
from ascrun.project.readme import Readme
from ascrun.project.scripts import Script
from ascrun.project.shell import ShellCommand
from ascrun.project.sources import Source
from ascrun.project.support import SCENARIO_NAME

_OUTPUT_FILE = re.compile(r"(?:\.{1,2}/)?(output/[\w.-]+\.(?:bin|npy))")
_GOLDEN_PARAMETER = re.compile(r"(?i)gold|expect|ref|base|truth|cpu|want|target")
_BELOW_UNKNOWN_FOLDER = re.compile(r"^\$\S*?/(?=(input|output)/)")
_DEFINE = re.compile(r"-D(\w+)(?::\w+)?=(.*)")
_OUR_VARIABLES = re.compile(r"ASCEND_\w+|\w*PATH|HOME|CAMODEL_\w+")
# ascrun sets these itself, whatever a README passes.
_OUR_SWITCHES = re.compile(
    r"CMAKE_(ASC_RUN_MODE|ASC_ARCHITECTURES|INSTALL_PREFIX|PREFIX_PATH)|RUN_MODE|SOC_VERSION|.*_PATH"
)


class Facts(NamedTuple):
    """What is known of a project before its steps are worked out."""

    folder: Path
    readme: Readme
    executables: Sequence[str] = ()
    sources: Sequence[Source] = ()
    scenario_variable: str | None = None
    arch_variables: Sequence[str] = ()


class Unreadable(Exception):
    """An argument that is for the reader to fill in, or that only running the shell would tell."""


class Arguments:
    def __init__(self, facts: Facts, launch: ShellCommand | None) -> None:
        self._facts = facts
        self._launch = launch
        self._placeholders: dict[str, str] = {"RUN_MODE": "{mode}", "SOC_VERSION": "{soc}"}
        self.defines: dict[str, str] = {}
        self.origins: dict[str, Origin] = {}
        self._read_defines()

    def _read_defines(self) -> None:
        """The -D values of the README's first cmake line belong with the arguments of its other commands."""
        facts = self._facts
        if facts.scenario_variable:
            self._placeholders[facts.scenario_variable] = "{scenario}"
        uses = [command for command in facts.readme.commands if command.program == "cmake"]
        block = self._launch.block if self._launch else None
        command = next((use for use in uses if use.block == block), uses[0] if uses else None)
        for word in command.words if command else ():
            if not (setting := _DEFINE.fullmatch(word)) or command is None:
                continue
            name, value = setting.groups()
            variable = shell.VARIABLE.fullmatch(value)
            shell_name = variable[1] or variable[3] if variable else ""
            value = shell.expand(value, command.variables)
            if name == facts.scenario_variable or name in facts.arch_variables:
                self._placeholders[shell_name] = "{scenario}" if name == facts.scenario_variable else "{arch}"
            elif not _OUR_SWITCHES.fullmatch(name) and re.fullmatch(r"[\w.+,-]+", value):
                self.defines[name] = value
                self.origins[f"defines.{name}"] = command.origin
                self._placeholders[shell_name] = f"{{{name}}}"

    def in_source(self, path: Path) -> str:
        return "{source}/" + path.relative_to(self._facts.folder).as_posix()

    def shown(self, command: ShellCommand, words: Sequence[str], log: str = "") -> list[str]:
        """`log` is the file in which the shown command finds what the program printed."""
        known: Mapping[str, str] = {**command.variables, **self._placeholders}
        # A variable that is a whole argument may hold several.
        parts = (
            shell.expand(it, known).split() if shell.VARIABLE.fullmatch(it) else [shell.expand(it, known)]
            for it in words
        )
        arguments = [_BELOW_UNKNOWN_FOLDER.sub("", word) for part in parts for word in part]
        if unknown := next((word for word in arguments if re.search(r"[$<>`*\[\]]|\.\.\.", word)), None):
            raise Unreadable(f"{command.origin.describe(self._facts.folder)}: cannot tell what {unknown} means")
        return [self._generalise(word, log) for word in arguments]

    def variables(self, command: ShellCommand, readers: Sequence[str]) -> dict[str, str]:
        """Those that the command is given, and that its code names among the strings `readers`."""
        names = sorted(name for name in command.exported.intersection(readers) if not _OUR_VARIABLES.fullmatch(name))
        values = {name: shell.expand(f"${name}", {**command.variables, **self._placeholders}) for name in names}
        return {name: value for name, value in values.items() if not re.search("[$`]", value)}

    def other_defines(self, command: ShellCommand) -> list[str]:
        """The -D values of a cmake line, without those that ascrun chooses for each case."""
        facts = self._facts
        words = (shell.expand(word, command.variables) for word in command.words)
        settings = (match for word in words if (match := _DEFINE.fullmatch(word)))
        ours = (facts.scenario_variable, *facts.arch_variables, "CMAKE_BUILD_TYPE")
        return sorted(it[0] for it in settings if it[1] not in ours and not _OUR_SWITCHES.fullmatch(it[1]))

    def _generalise(self, word: str, log: str) -> str:
        folder, word = self._facts.folder, word.removeprefix("./")
        flag, equals, value = word.rpartition("=")
        if value.startswith("dav") and spell_arch(value):
            return f"{flag}{equals}{{arch}}"
        if log and word == log.removeprefix("./"):
            return "{log}"
        inside = Path(os.path.normpath(folder / "build" / word))
        if word.startswith("../") and inside.is_relative_to(folder):
            is_data = inside.relative_to(folder).parts[:1] in (("input",), ("output",))
            return word.removeprefix("../") if is_data else self.in_source(inside)
        is_kept_with_sources = re.search(r"(?i)golden|expect", word) and not word.startswith(("input/", "output/", "/"))
        return self.in_source(folder / word) if is_kept_with_sources and is_file(folder / word) else word

    def with_case_values(self, script: Script, arguments: list[str]) -> list[str]:
        """A script's own default need not be what was built, so it is always told the scenario and the arch."""
        for parameter in script.parameters:
            placeholder = self._meaning(parameter.names)
            if placeholder is None or parameter.positional:
                continue
            flags = [word.partition("=")[0] for word in arguments]
            position = next((index for index, flag in enumerate(flags) if flag in parameter.names), None)
            if position is None:
                arguments = [*arguments, f"{parameter.names[0]}={placeholder}"]
            elif "=" in arguments[position]:
                arguments[position] = f"{flags[position]}={placeholder}"
            else:
                arguments[position + 1 : position + 2] = [placeholder]
        return arguments

    def _meaning(self, names: Sequence[str]) -> str | None:
        plain = {re.sub(r"[-_]", "", name.lower()) for name in names}
        if self._facts.scenario_variable and any(SCENARIO_NAME.fullmatch(name) for name in names):
            return "{scenario}"
        if plain & {"npuarch", "dcmakeascarchitectures", "cmakeascarchitectures"}:
            return "{arch}"
        return next((f"{{{name}}}" for name in self.defines if name.lower().replace("_", "") in plain), None)

    def by_convention(self, script: Script, is_check: bool) -> list[str] | None:
        """The positional arguments of a script that no README or run.sh shows. None if some cannot be told."""
        named = [parameter for parameter in script.parameters if parameter.positional]
        names = [parameter.names[0] for parameter in named if parameter.required or self._meaning(parameter.names)]
        if not named:
            takes_any = not script.parsed or (
                "argv" in script.names and not script.argv_count and not script.parameters
            )
            files = ["output", "golden"] if is_check and (script.argv_count >= 2 or takes_any) else []
            names = (files + ["scenario"] * bool(self._facts.scenario_variable))[: script.argv_count or len(files)]
        for_files = [name for name in names if not self._meaning([name])] if is_check else []
        golden = next((name for name in for_files if _GOLDEN_PARAMETER.search(name)), "".join(for_files[1:2]))
        arguments = [
            self._meaning([name]) or self._data_file(golden=name == golden)
            for name in names
            if is_check or self._meaning([name])
        ]
        return arguments if len(set(arguments)) >= len(names) else None

    def _data_file(self, golden: bool) -> str:
        generators = script_roles.generators(self._facts.folder)
        generated = _output_files([text for path in generators for text in scripts.read(path).strings])
        written = _output_files([text for source in self._facts.sources for text in source.strings])
        found = generated if golden else [name for name in written if name not in generated and "golden" not in name]
        usual = "output/golden.bin" if golden else "output/output.bin"
        return usual if usual in found or not found else found[0]


def _output_files(strings: Sequence[str]) -> list[str]:
    return list(dict.fromkeys(match[1] for text in strings if (match := _OUTPUT_FILE.fullmatch(text))))
