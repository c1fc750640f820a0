"""The arguments of a project's scripts and program, as templates: from a shown command, or else by convention."""

from __future__ import annotations

import itertools
import os
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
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
_DATA_FOLDERS = {"input", "output"}
_DEFINE = re.compile(r"-D(\w+)(?::\w+)?=(.*)")
_OUR_VARIABLES = re.compile(
    r"_?ASCEND_\w+|(LD_LIBRARY_|LIBRARY_|C|PYTHON|CMAKE_PREFIX_|DDK_)?PATH|NPU_HOST_LIB|HOME|CAMODEL_\w+"
)
# ascrun sets these itself, whatever a README passes.
_OUR_SWITCHES = re.compile(
    r"CMAKE_(ASC_RUN_MODE|ASC_ARCHITECTURES|INSTALL_PREFIX|PREFIX_PATH|SKIP_RPATH)|RUN_MODE|SOC_VERSION|(ASCEND|CANN)\w*_(PATH|HOME|DIR)"
)
# Where a tool is does not change what is computed.
_OF_TOOLS = re.compile(r"\w*(_DIR|_HOME|_ROOT|_EXECUTABLE|_COMPILER|_LAUNCHER|JOBS|THREADS)")


class Facts(NamedTuple):
    """What is known of a project before its steps are worked out."""

    folder: Path
    readme: Readme
    executables: Sequence[str] = ()
    sources: Sequence[Source] = ()
    scenario_variable: str | None = None
    arch_variables: Sequence[str] = ()
    environment: Sequence[str] = ()  # the variables that its build reads
    switches: Collection[str] = ()  # the -D names that its kind sets
    mode: str | None = None  # for which its scripts are read


class Unreadable(Exception):
    """An argument that is for the reader to fill in, or that only running the shell would tell."""


class Arguments:
    def __init__(self, facts: Facts, configure: ShellCommand | None, base: str | None) -> None:
        """`base` is the folder of the project's that the run folder stands for, where a script tells."""
        self._facts = facts
        self._base = base
        self._placeholders: dict[str, str] = {"RUN_MODE": "{mode}", "SOC_VERSION": "{soc}"}
        self.defines: dict[str, str] = {}
        self.origins: dict[str, Origin] = {}
        self.unknown: list[str] = []  # with such a value left out, another thing would be tested
        self._read_defines(configure)

    def _read_defines(self, command: ShellCommand | None) -> None:
        """The -D values of a cmake line belong with the arguments of the other commands."""
        facts = self._facts
        if facts.scenario_variable:
            self._placeholders[facts.scenario_variable] = "{scenario}"
        if command is None:
            return
        for name, value in _settings(command):
            variable = shell.VARIABLE.fullmatch(value)
            shell_name = variable[1] or variable[3] if variable else ""
            is_unsure, value = command.is_unsure(value), shell.expand(value, command.variables)
            if name == facts.scenario_variable or name in facts.arch_variables:
                self._placeholders[shell_name] = "{scenario}" if name == facts.scenario_variable else "{arch}"
            elif _OUR_SWITCHES.fullmatch(name) or name in facts.switches:
                continue
            elif re.fullmatch(r"[\w.+,-]+" if not command.is_in_script else r"[^$`]*", value):
                self.defines[name] = value.replace(shell.PROJECT, str(facts.folder))
                self.origins[f"defines.{name}"] = command.origin
                self._placeholders[shell_name] = f"{{{name}}}"
            if name not in self.defines or is_unsure:
                self._note_unknown("defines", name, command)
        # A variable that the script never sets is for its user.
        for word in (
            it
            for before, it in itertools.pairwise(command.words)
            if before not in ("-B", "-S", "-G") and it.strip("${}") in command.variables
        ):
            if command.is_unsure(word) or shell.expand(word, command.variables).startswith(("$(", "`")):
                self._note_unknown("defines", word.strip("${}"), command)

    def _note_unknown(self, table: str, name: str, command: ShellCommand) -> None:
        facts = self._facts
        if (
            command.is_in_script
            and name not in (facts.scenario_variable, *facts.arch_variables)
            and not _OF_TOOLS.fullmatch(name)
        ):
            place = command.origin.describe(facts.folder)
            self.unknown.append(f"{place}: cannot tell the value of {name}; give {table}.{name} in ascrun.toml")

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
        if unsure := next(
            (it for it in words if command.is_in_script and command.is_unsure(it) and not self._is_ours(it)), None
        ):
            place = command.origin.describe(self._facts.folder)
            self.unknown.append(f"{place}: cannot tell the value of {unsure}; give [commands] in ascrun.toml")
        log = shell.expand(log, known)
        templates = ["{log}" if _is_same(word, log) else self._generalise(word, command) for word in arguments]
        if outside := next(filter(self._is_written_outside, templates), None):
            place = command.origin.describe(self._facts.folder)
            raise Unreadable(f"{place}: {outside.partition('{source}/')[2]} is outside the project")
        return templates

    def code(self, inline: ShellCommand) -> str:
        """What follows `python -c`."""
        known = {**inline.variables, **self._placeholders}
        return shell.VARIABLE.sub(lambda variable: shell.expand(variable[0], known), inline.words[2])

    def _is_ours(self, word: str) -> bool:
        return all((it[1] or it[3]) in self._placeholders for it in shell.VARIABLE.finditer(word))

    def _is_written_outside(self, template: str) -> bool:
        place = template.partition("{source}/")[2]
        return place.startswith("..") and not is_file(self._facts.folder / place)

    def variables(
        self, command: ShellCommand, readers: Iterable[str], home: str = "{run}/", is_open: bool = False
    ) -> dict[str, str]:
        """Those that the command is given, and that its code names among the strings `readers`.

        `is_open` says that not all of its code can be seen, so that it may read any.
        """
        named, found = command.exported.intersection(readers), {}
        for name in sorted(it for it in (command.exported if is_open else named) if not _OUR_VARIABLES.fullmatch(it)):
            value = shell.expand(f"${name}", {**command.variables, **self._placeholders})
            is_known = not re.search("[$`]", value)
            found.update({name: self._placed(value, command, home)} if is_known else {})
            is_unsure = command.is_unsure(f"${name}") and not self._is_ours(f"${name}")
            if name in named and name in command.variables and (is_unsure or not is_known):
                self._note_unknown("env", name, command)
        return found

    def other_defines(self, command: ShellCommand) -> list[str]:
        """The -D values of a cmake line, without those that ascrun chooses for each case."""
        facts = self._facts
        settings = ((name, shell.expand(value, command.variables)) for name, value in _settings(command))
        ours = (facts.scenario_variable, *facts.arch_variables, *facts.switches, "CMAKE_BUILD_TYPE")
        return sorted(
            f"-D{name}={it}" for name, it in settings if name not in ours and not _OUR_SWITCHES.fullmatch(name)
        )

    def folder_of(self, command: ShellCommand) -> str:
        """Its working folder, within the run folder."""
        return self.in_run_folder(command.folder) if command.folder and self._base else "."

    def in_run_folder(self, place: str) -> str:
        within = os.path.relpath(place, self._base or ".")
        return place if within.startswith("..") else within

    def _placed(self, text: str, command: ShellCommand, run_folder: str) -> str:
        """With a script's paths in the project moved: its sources stay where they are, and its data is the run's."""
        before, mark, rest = text.partition(shell.PROJECT)
        place = command.place_of(mark + rest) if mark else None
        if place is None:
            return text
        is_data = _DATA_FOLDERS.intersection(place.split("/")) or not is_file(self._facts.folder / place)
        is_run = is_data and not place.startswith("..")
        return before + (run_folder + self.in_run_folder(place) if is_run else f"{{source}}/{place}")

    def _generalise(self, word: str, command: ShellCommand) -> str:
        is_elsewhere = self.folder_of(command) != "."
        if is_elsewhere and re.fullmatch(r"[\w./-]*(/[\w.-]+|\.[a-z]+)", word) and word[0] not in "-/":
            word = f"{shell.PROJECT}/{command.place_of(word)}"
        if shell.PROJECT in word:
            return self._placed(word, command, "{run}/" * is_elsewhere)
        folder, word = self._facts.folder, word.removeprefix("./")
        flag, equals, value = word.rpartition("=")
        if value.startswith("dav") and spell_arch(value):
            return f"{flag}{equals}{{arch}}"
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
            self._meaning([name]) or self.data_file(golden=name == golden)
            for name in names
            if is_check or self._meaning([name])
        ]
        return arguments if len(set(arguments)) >= len(names) else None

    def data_file(self, golden: bool) -> str:
        generators = script_roles.generators(self._facts.folder)
        generated = _output_files([text for path in generators for text in scripts.read(path).strings])
        written = _output_files([text for source in self._facts.sources for text in source.strings])
        found = generated if golden else [name for name in written if name not in generated and "golden" not in name]
        usual = "output/golden.bin" if golden else "output/output.bin"
        return usual if usual in found or not found else found[0]


def _settings(configure: ShellCommand) -> Iterator[tuple[str, str]]:
    """The names and values after -D, the values as written where they are."""
    words = (
        part
        for word in configure.words
        for part in (shell.expand(word, configure.variables).split() if shell.VARIABLE.fullmatch(word) else [word])
    )
    for before, word in itertools.pairwise(words):
        if setting := _DEFINE.fullmatch(before + word if before == "-D" else word):
            yield setting[1], setting[2]


def _is_same(word: str, log: str) -> bool:
    return bool(log) and word.removeprefix("./") == log.removeprefix("./")


def _output_files(strings: Sequence[str]) -> list[str]:
    return list(dict.fromkeys(match[1] for text in strings if (match := _OUTPUT_FILE.fullmatch(text))))
