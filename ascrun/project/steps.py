"""The commands that generate a project's data, start its program and verify its output."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from ascrun.core.chips import spell_arch
from ascrun.core.files import entries, is_file, read_text_or_empty
from ascrun.core.recipe import Argv, Origin
from ascrun.project import scripts, shell
from ascrun.project.readme import Readme
from ascrun.project.scripts import Script
from ascrun.project.shell import ShellCommand
from ascrun.project.sources import Source
from ascrun.project.support import SCENARIO_NAME

GENERATOR = re.compile(r"gen(erate)?_?(golden|input|test)?_?(data|golden|inputs?)\.py")
VERIFIER = re.compile(r"(verify|check|compare)(_?(results?|outputs?|data|golden))?\.py")
PYTHON_TEST = re.compile(r"(test_.*|.*_test|test|run_.*)\.py")
_PYTHON = re.compile(r"python[\d.]*")
_SCRIPT_FOLDERS = ("scripts", "script", ".")
_OUTPUT_FILE = re.compile(r"(?:\.{1,2}/)?(output/[\w.-]+\.(?:bin|npy))")
# ascrun sets these itself, whatever a README passes.
_OUR_SWITCHES = re.compile(
    r"CMAKE_(ASC_RUN_MODE|ASC_ARCHITECTURES|INSTALL_PREFIX|PREFIX_PATH)|RUN_MODE|SOC_VERSION|.*_PATH"
)


@dataclass(eq=False)
class Steps:
    """The commands are templates, as in a recipe."""

    data: tuple[Argv, ...] = ()
    run: Argv = ("{program}",)
    verify: tuple[Argv, ...] = ()
    defines: dict[str, str] = field(default_factory=dict)
    started_by_program: list[Path] = field(default_factory=list)
    origins: dict[str, Origin] = field(default_factory=dict)
    doubts: list[str] = field(default_factory=list)


class Facts(NamedTuple):
    """What is known of a project before its steps are worked out."""

    folder: Path
    readme: Readme
    executables: Sequence[str] = ()
    sources: Sequence[Source] = ()
    scenario_variable: str | None = None
    arch_variables: Sequence[str] = ()


def find_script(folder: Path, name: re.Pattern[str]) -> Path | None:
    found = [path for part in _SCRIPT_FOLDERS for path in entries(folder / part) if name.fullmatch(path.name)]
    return next((path for path in found if is_file(path)), None)


def infer(facts: Facts) -> Steps:
    return _Inference(facts).steps


def python_test(facts: Facts) -> Steps | None:
    """The steps of a library: its Python test is the program."""
    inference = _Inference(facts)
    shown = [path for command in inference.commands if (path := inference.script_of(command))]
    conventional = [path for part in (".", "test", "tests") for path in entries(facts.folder / part)]
    candidates = [path for path in shown if not GENERATOR.fullmatch(path.name) and not VERIFIER.fullmatch(path.name)]
    candidates += [path for path in conventional if PYTHON_TEST.fullmatch(path.name)]
    if not candidates:
        return None
    steps, test = inference.steps, candidates[0]
    if scripts.read(test).runs_itself:
        steps.run = inference.script_command(test, "run")
    else:
        tests = [path for path in dict.fromkeys(candidates) if not scripts.read(path).runs_itself]
        steps.run = ("{python}", "-m", "pytest", "-p", "no:cacheprovider", *map(inference.in_source, tests))
        steps.origins["run"] = Origin(test)
    return steps


class _Inference:
    def __init__(self, facts: Facts) -> None:
        self._facts = facts
        self.steps = Steps()
        self.commands = facts.readme.commands + _run_script(facts.folder)
        self._launch = next((command for command in self.commands if self._starts_program(command)), None)
        self._placeholders: dict[str, str] = {}
        self._read_defines()
        self._read_program()
        generator, verifier = (find_script(facts.folder, name) for name in (GENERATOR, VERIFIER))
        before, after = self._scripts_around_launch()
        self.steps.data = self._stage("data", before or [generator])
        if verifier and not after and self._launch and facts.readme.products and not self._shown(verifier):
            self.steps.doubts.append(f"{verifier.name} is not run, because the README's recipe leaves it out")
        else:
            self.steps.verify = self._stage("verify", after or [verifier])

    def _stage(self, name: str, paths: Sequence[Path | None]) -> tuple[Argv, ...]:
        commands = []
        for path in filter(None, paths):
            called = re.compile(rf"(?<![\w.-]){re.escape(path.name)}\b")
            starts = any(
                re.search(r"\b(system|popen|exec[lv]p?e?)\s*\(", source.code) for source in self._facts.sources
            )
            if starts and any(called.search(text) for source in self._facts.sources for text in source.strings):
                self.steps.started_by_program.append(path)
            else:
                commands.append(self.script_command(path, name))
        return tuple(commands)

    def _starts_program(self, command: ShellCommand) -> bool:
        return "/" in command.words[0] and command.program in self._facts.executables

    def script_of(self, command: ShellCommand) -> Path | None:
        """The project's own script that a command starts, wherever its author stood."""
        if not _PYTHON.fullmatch(command.program) or not command.words[1:] or not command.words[1].endswith(".py"):
            return None
        parts = [part for part in Path(command.words[1]).parts if part not in ("..", "/") and "$" not in part]
        tails = (self._facts.folder.joinpath(*parts[start:]) for start in range(len(parts)))
        return next((path for path in tails if is_file(path)), None)

    def _scripts_around_launch(self) -> tuple[list[Path], list[Path]]:
        """The scripts in the block that starts the program, whatever they are called."""
        if self._launch is None:
            return [], []
        block = [command for command in self.commands if command.block == self._launch.block]
        position = block.index(self._launch)
        before, after = (
            list(dict.fromkeys(path for command in part if (path := self.script_of(command))))
            for part in (block[:position], block[position:])
        )
        return before, [path for path in after if path not in before and not re.search("prof|plot|perf", path.name)]

    def _shown(self, script: Path) -> ShellCommand | None:
        uses = [command for command in self.commands if self.script_of(command) == script]
        beside_launch = [command for command in uses if self._launch and command.block == self._launch.block]
        return next(iter(beside_launch + uses), None)

    def _read_defines(self) -> None:
        """The -D values of the README's first cmake line belong with the arguments of its other commands."""
        facts = self._facts
        if facts.scenario_variable:
            self._placeholders[facts.scenario_variable] = "{scenario}"
        uses = [command for command in facts.readme.commands if command.program == "cmake"]
        block = self._launch.block if self._launch else None
        command = next((use for use in uses if use.block == block), uses[0] if uses else None)
        for word in command.words if command else ():
            if not (setting := re.fullmatch(r"-D(\w+)(?::\w+)?=(.*)", word)) or command is None:
                continue
            name, value = setting.groups()
            variable = shell.VARIABLE.fullmatch(value)
            shell_name = variable[1] or variable[2] if variable else ""
            value = command.variables.get(shell_name, value)
            if name == facts.scenario_variable or name in facts.arch_variables:
                self._placeholders[shell_name] = "{scenario}" if name == facts.scenario_variable else "{arch}"
            elif not _OUR_SWITCHES.fullmatch(name) and re.fullmatch(r"[\w.+,-]+", value):
                self.steps.defines[name] = value
                self.steps.origins[f"defines.{name}"] = command.origin
                self._placeholders[shell_name] = f"{{{name}}}"

    def _read_program(self) -> None:
        if self._launch and (arguments := self._arguments(self._launch, self._launch.words[1:])):
            if len(self._facts.executables) == 1:
                self.steps.run = ("{program}", *arguments)
                self.steps.origins["run"] = self._launch.origin
            else:
                self.steps.doubts.append(f"the README passes arguments to {self._launch.program}; give them after --")

    def in_source(self, path: Path) -> str:
        return "{source}/" + path.relative_to(self._facts.folder).as_posix()

    def _arguments(self, command: ShellCommand, words: Sequence[str]) -> list[str] | None:
        """A shown command's arguments as a template; None if one is for the reader to fill in."""
        arguments = []
        known = {**command.variables, **self._placeholders}
        for word in words:
            word = shell.VARIABLE.sub(lambda match: known.get(match[1] or match[2], match[0]), word)
            if re.search(r"[$<>`\[\]]|\.\.\.", word):
                self.steps.doubts.append(
                    f"{command.origin.describe(self._facts.folder)}: cannot tell what {word} means"
                )
                return None
            arguments.append(self._generalise(word))
        return arguments

    def _generalise(self, word: str) -> str:
        word = word.removeprefix("./")
        flag, equals, value = word.rpartition("=")
        if value.startswith("dav") and spell_arch(value):
            return f"{flag}{equals}{{arch}}"
        if self._launch and word == self._launch.saved_to.removeprefix("./"):
            return "{log}"
        inside = Path(os.path.normpath(self._facts.folder / "build" / word))
        if word.startswith("../") and inside.is_relative_to(self._facts.folder):
            is_data = inside.relative_to(self._facts.folder).parts[:1] in (("input",), ("output",))
            return word.removeprefix("../") if is_data else self.in_source(inside)
        return word

    def script_command(self, path: Path, stage: str) -> Argv:
        script = scripts.read(path)
        shown = self._shown(path)
        arguments = self._arguments(shown, shown.words[2:]) if shown else None
        self.steps.origins[stage] = shown.origin if shown and arguments is not None else Origin(path)
        if arguments is None:
            arguments = self._by_convention(script, stage)
        arguments = self._with_case_values(script, arguments)
        given = {word.partition("=")[0] for word in arguments}
        for parameter in script.parameters:
            if parameter.required and not parameter.positional and not given & set(parameter.names):
                self.steps.doubts.append(
                    f"{path.name} requires {parameter.names[0]}; give commands.{stage} in ascrun.toml"
                )
        return ("{python}", self.in_source(path), *arguments)

    def _with_case_values(self, script: Script, arguments: list[str]) -> list[str]:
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
        return next((f"{{{name}}}" for name in self.steps.defines if name.lower().replace("_", "") in plain), None)

    def _by_convention(self, script: Script, stage: str) -> list[str]:
        """The positional arguments of a script that no README or run.sh shows."""
        named = [parameter for parameter in script.parameters if parameter.positional]
        names = [parameter.names[0] for parameter in named if parameter.required or self._meaning(parameter.names)]
        if not named:
            takes_any = not script.parsed or (
                "argv" in script.names and not script.argv_count and not script.parameters
            )
            files = ["output", "golden"] if stage == "verify" and (script.argv_count >= 2 or takes_any) else []
            names = (files + ["scenario"] * bool(self._facts.scenario_variable))[: script.argv_count or len(files)]
        arguments = []
        for name in names:
            if meaning := self._meaning([name]):
                arguments.append(meaning)
            elif stage == "verify":
                arguments.append(self._data_file(golden=bool(re.search(r"(?i)gold|expect|ref", name))))
        if len(set(arguments)) < max(len(names), script.argv_count):
            self.steps.doubts.append(
                f"the arguments of {script.path.name} are not shown; give commands.{stage} in ascrun.toml"
            )
        return arguments

    def _data_file(self, golden: bool) -> str:
        generator = find_script(self._facts.folder, GENERATOR)
        generated = _output_files(scripts.read(generator).strings if generator else ())
        written = _output_files([text for source in self._facts.sources for text in source.strings])
        found = generated if golden else [name for name in written if name not in generated and "golden" not in name]
        usual = "output/golden.bin" if golden else "output/output.bin"
        if len(found) > 1 and usual not in found:
            self.steps.doubts.append(f"several files could be the one to verify: {', '.join(found)}")
        return usual if usual in found or not found else found[0]


def _output_files(strings: Sequence[str]) -> list[str]:
    return list(dict.fromkeys(match[1] for text in strings if (match := _OUTPUT_FILE.fullmatch(text))))


def _run_script(folder: Path) -> list[ShellCommand]:
    file = folder / "run.sh"
    return shell.commands(list(enumerate(read_text_or_empty(file).split("\n"), 1)), file, 0, {})
