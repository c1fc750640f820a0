"""The commands that generate a project's data, start its program and verify its output."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ascrun.core.files import UnreadableFile, entries, is_file, read_text, read_text_or_empty
from ascrun.core.recipe import Argv, Origin, Round
from ascrun.project import script_roles, scripts, shell
from ascrun.project.script_roles import CHECK_NAME, GENERATOR, VERIFIER
from ascrun.project.shell import ShellCommand
from ascrun.project.step_arguments import Arguments, Facts, Unreadable

PYTHON_TEST = re.compile(r"(test_.*|.*_test|test|run_.*)\.py")
_PYTHON = re.compile(r"python[\d.]*|\$\{?PY\w*(:-\S+)?\}?")
_PYTEST = ("{python}", "-m", "pytest", "-p", "no:cacheprovider")
_RUN_SCRIPT = re.compile(r"(.*[_-])?(run|test)([_-].*)?\.sh")
_BUILDS = ("cmake", "make", "bisheng")
_SETTLE = "give commands.verify in ascrun.toml"


@dataclass(eq=False)
class Steps:
    """The commands are templates, as in a recipe."""

    rounds: list[Round] = field(default_factory=list)
    guessed: list[Argv] = field(default_factory=list)
    unrun_checks: list[str] = field(default_factory=list)
    defines: dict[str, str] = field(default_factory=dict)
    started_by_program: list[Path] = field(default_factory=list)
    origins: dict[str, Origin] = field(default_factory=dict)
    doubts: list[str] = field(default_factory=list)


def without_program() -> Steps:
    return Steps([Round((), (), ())])


def infer(facts: Facts) -> Steps:
    return _Inference(facts).steps


def python_test(facts: Facts) -> Steps | None:
    """The steps of a library: its Python tests are the program."""
    inference = _Inference(facts)
    shown = [path for command in inference.commands if (path := inference.script_of(command)) and path.suffix == ".py"]
    conventional = [path for part in (".", "test", "tests") for path in entries(facts.folder / part)]
    shown = [path for path in shown if not GENERATOR.fullmatch(path.name) and not VERIFIER.fullmatch(path.name)]
    candidates = list(dict.fromkeys([*shown, *(path for path in conventional if PYTHON_TEST.fullmatch(path.name))]))
    if not candidates:
        return None
    tests = [path for path in candidates[1:] if path in shown or "test" in path.name]
    return inference.with_tests([candidates[0], *tests])


class _Inference:
    def __init__(self, facts: Facts) -> None:
        self._facts = facts
        self.steps = Steps()
        told = [facts.readme.commands, *self._run_scripts()]
        self.commands = [command for commands in told for command in commands]
        # Of several recipes, the one that checks most.
        story = max(map(self._story, told), key=lambda it: (sum(map(self._is_check, it)), bool(it)))
        self._launch = next(filter(self._starts_program, story), None)
        self._arguments = Arguments(facts, self._launch)
        self.steps.defines, self.steps.origins = self._arguments.defines, self._arguments.origins
        self._used: set[Path] = set()
        self.steps.rounds = [it for it, _ in itertools.groupby(self._rounds(story))] or [Round((), ("{program}",), ())]
        self._add_generators()
        self._add_checks()

    def _run_scripts(self) -> Iterator[list[ShellCommand]]:
        named = [path for path in entries(self._facts.folder) if _RUN_SCRIPT.fullmatch(path.name)]
        for number, file in enumerate(sorted(named, key=lambda path: path.name != "run.sh")):
            try:
                yield shell.commands(list(enumerate(read_text(file).split("\n"), 1)), file, -number, {})
            except UnreadableFile as error:
                self.steps.unrun_checks.append(f"{error.message}, so its checks are not known; {_SETTLE}")

    def _starts_program(self, command: ShellCommand) -> bool:
        word = shell.expand(command.words[0], command.variables)
        return "/" in word and word.rpartition("/")[2] in self._facts.executables

    def script_of(self, command: ShellCommand) -> Path | None:
        """The project's own script that a command starts, wherever its author stood."""
        position = _script_position(command)
        word = "" if position is None else shell.expand(command.words[position], command.variables)
        parts = [part for part in Path(word).parts if part not in ("..", "/") and "$" not in part]
        tails = (self._facts.folder.joinpath(*parts[start:]) for start in range(len(parts)))
        return next((path for path in tails if is_file(path)), None)

    def _is_check(self, command: ShellCommand) -> bool:
        if path := self.script_of(command):
            return script_roles.is_check(path) or _is_pytest(command)
        if _PYTHON.fullmatch(command.program) and command.words[1:2] == ("-c",):
            return script_roles.is_inline_check("".join(command.words[2:3]))
        files = [word for word in command.words[1:] if not word.startswith("-")]
        return (
            command.program in ("cmp", "diff") and len(files) >= 2 and "=" not in files and "--git" not in command.words
        )

    def _story(self, commands: Sequence[ShellCommand]) -> list[ShellCommand]:
        """The commands that go with the first start of the program, up to another build."""
        starts = [index for index, command in enumerate(commands) if self._starts_program(command)]
        if not starts:
            return []
        first, block = starts[0], commands[starts[0]].block
        before = [it for it in commands[:first] if it.block == block]
        after = list(itertools.takewhile(lambda it: it.program not in _BUILDS, commands[first:]))
        own = [it for it in after if it.block == block]
        # A README may give each step a block. Otherwise its other blocks are mostly alternatives.
        if not any(map(self.script_of, before)):
            before = [it for it in commands[:first] if (path := self.script_of(it)) and _makes_data(path)]
        if not any(map(self._is_check, own)):
            later = itertools.takewhile(lambda it: not self._starts_program(it), after[len(own) :])
            own += filter(self._is_check, later)
        return [*before, *own]

    def _rounds(self, story: Sequence[ShellCommand]) -> Iterator[Round]:
        data: list[Argv] = []
        verify: list[Argv] = []
        launch = None
        earlier: set[object] = set()
        for command in story:
            path, starts = self.script_of(command), self._starts_program(command)
            # The branches of an `if` are alternatives, of which the first is taken.
            if command.is_conditional and (path or starts or command.words) in earlier:
                continue
            earlier.add(path or starts or command.words)
            is_generator = path and path.suffix == ".py" and (launch is None or _makes_data(path))
            if launch and (starts or is_generator):
                yield Round(tuple(data), self._program(launch), tuple(verify))
                data, verify, launch = [], [], None
            if starts:
                launch = command
            elif path and is_generator:
                data += self._script(path, "data", command)
            elif launch:
                verify += self._after_launch(command, path, launch)
        if launch:
            yield Round(tuple(data), self._program(launch), tuple(verify))

    def _program(self, launch: ShellCommand) -> Argv:
        try:
            arguments = self._arguments.shown(launch, launch.words[1:])
        except Unreadable as unreadable:
            if launch.in_unread_loop:
                self.steps.unrun_checks.append(f"{unreadable}, so the loop around it runs once; {_SETTLE}")
            else:
                self.steps.doubts.append(str(unreadable))
            return ("{program}",)
        if arguments and len(self._facts.executables) > 1:
            self.steps.doubts.append(f"the README passes arguments to {launch.program}; give them after --")
            return ("{program}",)
        if arguments:
            self.steps.origins.setdefault("run", launch.origin)
        return ("{program}", *arguments)

    def _after_launch(self, command: ShellCommand, path: Path | None, launch: ShellCommand) -> list[Argv]:
        is_check, place = self._is_check(command), command.origin.describe(self._facts.folder)
        if path and _is_pytest(command):
            self._used.add(path)
            return [(*_PYTEST, self._arguments.in_source(path))]
        if path and (is_check or (path.suffix == ".py" and not re.search("prof|plot|perf", path.name))):
            return self._script(path, "verify", command, launch.saved_to)
        if not is_check:
            position = _script_position(command)
            name = Path(command.words[position or 0]).name
            if CHECK_NAME.search(name) and (position is not None or command.words[0].startswith("./")):
                self.steps.unrun_checks.append(f"{place}: {name} looks like a check, and cannot be run; {_SETTLE}")
            return []
        is_inline = command.words[1] == "-c" and _PYTHON.fullmatch(command.program)
        head = ("{python}", "-c", command.words[2]) if is_inline else (command.program,)
        try:
            if is_inline and shell.VARIABLE.search(command.words[2]):
                raise Unreadable(f"{place}: the shell fills in parts of this Python code")
            self.steps.origins.setdefault("verify", command.origin)
            return [(*head, *self._arguments.shown(command, command.words[len(head) :], launch.saved_to))]
        except Unreadable as unreadable:
            self.steps.unrun_checks.append(f"{unreadable}, so that check is not run; {_SETTLE}")
            return []

    def _uses(self, path: Path) -> list[ShellCommand]:
        """Its calls in the first block that has any."""
        uses = [command for command in self.commands if self.script_of(command) == path]
        return [it for it in uses if it is uses[0] or (it.block == uses[0].block and not it.is_conditional)]

    def _calls(self, path: Path, stage: str) -> list[Argv]:
        if not (uses := self._uses(path)):
            return self._script(path, stage, None)
        return list(dict.fromkeys(argv for use in uses for argv in self._script(path, stage, use)))

    def _add_generators(self) -> None:
        first, folder = self.steps.rounds[0], self._facts.folder
        if not self._used.intersection(found := script_roles.generators(folder)) and not first.data:
            data = [argv for path in found for argv in self._calls(path, "data")]
            self.steps.rounds[0] = first._replace(data=tuple(data))
        if not self.steps.rounds[0].data and not self.steps.started_by_program:
            for path in script_roles.other_generators(folder):
                self.steps.doubts.append(f"{path.name} may make the data, and is not run; give commands.data")

    def _add_checks(self) -> None:
        """Those that the recipe does not show after the program."""
        last, steps = self.steps.rounds[-1], self.steps
        verify = list(last.verify)
        for path in script_roles.checks(self._facts.folder):
            if path in self._used or any(_starts(user, path) for user in self._used):
                continue
            if self._uses(path) or self._is_started_by_program(path):
                verify += self._calls(path, "verify")
            elif self._launch and self._facts.readme.products:
                steps.unrun_checks.append(
                    f"{path.name} is not run, because the README's recipe leaves it out; {_SETTLE}"
                )
            elif not VERIFIER.fullmatch(path.name) and script_roles.starts_programs(path):
                steps.unrun_checks.append(f"{path.name} looks like a check, and nothing shows how to run it; {_SETTLE}")
            else:
                verify += self._calls(path, "verify")
        steps.rounds[-1] = last._replace(verify=tuple(verify))

    def with_tests(self, tests: Sequence[Path]) -> Steps:
        """Each that runs itself in turn, and the others together under pytest."""
        steps, first = self.steps, self.steps.rounds[0]
        runs = [argv for path in tests if scripts.read(path).runs_itself for argv in self._calls(path, "run")]
        if collected := [path for path in tests if not scripts.read(path).runs_itself]:
            runs.insert(
                0 if collected[0] == tests[0] else len(runs), (*_PYTEST, *map(self._arguments.in_source, collected))
            )
            steps.origins.setdefault("run", Origin(collected[0]))
        named = set(map(self._arguments.in_source, tests))
        steps.unrun_checks = [text for text in steps.unrun_checks if not any(path.name in text for path in tests)]
        steps.rounds = [Round(first.data if index == 0 else (), run, ()) for index, run in enumerate(runs)]
        steps.rounds[-1] = steps.rounds[-1]._replace(verify=tuple(it for it in first.verify if named.isdisjoint(it)))
        return steps

    def _is_started_by_program(self, path: Path) -> bool:
        called, sources = re.compile(rf"(?<![\w.-]){re.escape(path.name)}\b"), self._facts.sources
        return any(called.search(text) for source in sources for text in source.strings) and any(
            re.search(r"\b(system|popen|exec[lv]p?e?)\s*\(", source.code) for source in sources
        )

    def _script(self, path: Path, stage: str, shown: ShellCommand | None, log: str = "") -> list[Argv]:
        """Its command, unless the program starts it or its arguments cannot be told."""
        steps, is_check = self.steps, stage == "verify"
        self._used.add(path)
        if self._is_started_by_program(path):
            steps.started_by_program += [path] * (path not in steps.started_by_program)
            return []
        script = scripts.read(path) if path.suffix == ".py" else scripts.Script(path)
        arguments = None
        try:
            if shown:
                arguments = self._arguments.shown(shown, shown.words[(_script_position(shown) or 0) + 1 :], log)
        except Unreadable as unreadable:
            steps.doubts.append(f"{unreadable}; give commands.{stage} in ascrun.toml")
        is_shown = arguments is not None
        steps.origins.setdefault(stage, shown.origin if shown and is_shown else Origin(path))
        arguments = self._arguments.by_convention(script, is_check) if arguments is None else arguments
        lacking = "its arguments are not shown" if arguments is None else ""
        arguments = self._arguments.with_case_values(script, arguments or [])
        given = {word.partition("=")[0] for word in arguments}
        for parameter in script.parameters:
            if parameter.required and not parameter.positional and not given & set(parameter.names) and not is_shown:
                lacking = f"it requires {parameter.names[0]}"
        if lacking and is_check:
            steps.unrun_checks.append(f"{path.name} is not run, since {lacking}; {_SETTLE}")
            return []
        if lacking:
            steps.doubts.append(f"{path.name} may not work, since {lacking}; give commands.{stage} in ascrun.toml")
        argv = ("{python}" if path.suffix == ".py" else "bash", self._arguments.in_source(path), *arguments)
        if is_check and not is_shown and (arguments or not VERIFIER.fullmatch(path.name)):
            steps.guessed.append(argv)
        return [argv]


def _script_position(command: ShellCommand) -> int | None:
    """Which of its words is a script that it starts."""
    words = [shell.expand(word, command.variables) for word in command.words[:6]]
    is_interpreter = _PYTHON.fullmatch(command.program) or command.program in ("bash", "sh", "pytest")
    for position, word in enumerate(words if is_interpreter else words[:1]):
        if word.endswith((".py", ".sh")):
            return position
        if position and (word == "-c" or not (word.startswith("-") or word == "pytest")):
            break
    return None


def _is_pytest(command: ShellCommand) -> bool:
    return "pytest" in command.words[:3]


def _makes_data(path: Path) -> bool:
    """A script that writes files after the program may just as well be converting its output."""
    return path.suffix == ".py" and bool(re.match(r"(?i)gen|make|create|prepare", path.name))


def _starts(user: Path, script: Path) -> bool:
    """Whether one script runs or imports another."""
    if user.suffix != ".py":
        return script.name in read_text_or_empty(user)
    parts = scripts.with_helpers(user)
    names_it = script_roles.starts_programs(user) and any(script.name in text for it in parts for text in it.strings)
    return names_it or (not _makes_data(user) and any(script.stem in it.modules for it in parts))
