"""The commands that generate a project's data, start its program and verify its output."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ascrun.core.files import entries, read_text_or_empty
from ascrun.core.recipe import HEADER_SUFFIXES, SOURCE_SUFFIXES, Argv, Origin, Round
from ascrun.project import script_roles, scripts, shell
from ascrun.project.script_roles import CHECK_NAME, GENERATOR, VERIFIER
from ascrun.project.shell import ShellCommand
from ascrun.project.step_arguments import Arguments, Facts, Unreadable
from ascrun.project.stories import PYTHON, Story, Told, is_pytest, script_position

PYTHON_TEST = re.compile(r"(test_.*|.*_test|test|run_.*)\.py")
_PYTEST = ("{python}", "-m", "pytest", "-p", "no:cacheprovider")
_CTEST = re.compile(r"(?im)^\s*add_test\s*\([^)]*?\bCOMMAND\s+([^)]*?)\s*\)")
_NOT_FOR_DATA = re.compile(r"\.|build|out($|[_/-])|(input|output|sim_log)$")
_MODE_SUFFIX = r"_(npu|sim|cpu)$"
_DIGESTS = ("md5sum", "sha1sum", "sha256sum")
_SETTLE = "give commands.verify in ascrun.toml"


@dataclass(eq=False)
class Steps:
    """The commands are templates, as in a recipe."""

    rounds: list[Round] = field(default_factory=list)
    guessed: list[Argv] = field(default_factory=list)
    unrun_checks: list[str] = field(default_factory=list)
    defines: dict[str, str] = field(default_factory=dict)
    build_variables: dict[str, str] = field(default_factory=dict)
    step_folders: dict[Argv, str] = field(default_factory=dict)
    folders: list[str] = field(default_factory=list)
    started_by_program: list[Path] = field(default_factory=list)
    origins: dict[str, Origin] = field(default_factory=dict)
    doubts: list[str] = field(default_factory=list)
    may_depend_on_mode: bool = False


def without_program() -> Steps:
    return Steps([Round((), (), ())])


def infer(facts: Facts) -> Steps:
    return _Inference(facts).steps


def python_test(facts: Facts) -> Steps | None:
    """The steps of a library: its Python tests are the program."""
    inference = _Inference(facts)
    shown = [
        path
        for command in inference.told.commands
        if (path := inference.told.script_of(command)) and path.suffix == ".py"
    ]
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
        self.told = Told(facts)
        self.steps = Steps(
            unrun_checks=[f"{text}, so its checks are not known; {_SETTLE}" for text in self.told.unread]
        )
        stories = list(self.told.stories())
        self._launch = next(filter(self.told.starts_program, stories[0].commands)) if stories else None
        configure = self.told.configure(self._launch)
        self._arguments = Arguments(facts, configure, self.told.base_folder(stories))
        self.steps.build_variables = (
            self._arguments.variables(configure, facts.environment, "{source}/") if configure else {}
        )
        self.steps.defines, self.steps.origins = self._arguments.defines, self._arguments.origins
        self.steps.doubts += [source.problem for source in facts.sources if source.problem]
        self._used: set[Path] = set()
        rounds = [it for story in self._for_this_build(stories) for it in self._rounds(story.commands)]
        self.steps.rounds = _merged(rounds) or [Round((), ("{program}",), ())]
        self._add_generators()
        self._add_checks()
        self._add_folders()
        self.steps.unrun_checks += self._arguments.unknown
        self.steps.may_depend_on_mode = bool(self._arguments.unknown) or self.told.depends_on_mode()
        self._leave_out_written_code()

    def _for_this_build(self, stories: Sequence[Story]) -> Iterator[Story]:
        """The first, and those others that test the same binary."""
        defines = [self._arguments.other_defines(it.configure) if it.configure else [] for it in stories]
        firsts = {min(it.commands[0].block, 0): own for it, own in zip(stories[::-1], defines[::-1], strict=True)}
        is_checked = bool(script_roles.checks(self._facts.folder)) if stories[1:] else False
        for story, own in zip(stories, defines, strict=True):
            origin = next(filter(self.told.starts_program, story.commands)).origin
            in_script = story.commands[0].is_in_script
            if own != firsts[min(story.commands[0].block, 0)]:
                text = f"{origin.describe(self._facts.folder)} also tests a build with {' '.join(own) or 'no -D'}"
                if in_script:
                    self._leave_out(f"{text}, which needs a [matrix]")
                else:
                    self.steps.doubts.append(f"{text}; matrix.defines in ascrun.toml makes a case of it")
            elif story is stories[0]:
                yield story
            elif self._facts.scenario_variable and not in_script:
                continue  # most likely it is for another scenario, which is another case
            elif any(map(self.told.is_check, story.commands)) or not is_checked:
                yield story

    def _rounds(self, story: Sequence[ShellCommand]) -> Iterator[Round]:
        data: list[Argv] = []
        verify: list[Argv] = []
        digests: list[ShellCommand] = []
        variables: dict[str, str] = {}
        launch, is_moved = None, False
        earlier: dict[object, list[ShellCommand]] = defaultdict(list)
        last_start = max(index for index, it in enumerate(story) if self.told.starts_program(it))
        for index, command in enumerate(story):
            path, starts = self.told.script_of(command), self.told.starts_program(command)
            alike = earlier[path or starts or command.words]
            if any(map(command.is_alternative_to, alike[-shell.MAX_TURNS :])):
                continue  # of the branches of an `if`, the first is taken
            alike.append(command)
            is_generator = path and path.suffix == ".py" and (launch is None or script_roles.makes_data(path))
            if is_generator and index > last_start and not any(map(self.told.is_check, story[index:])):
                continue
            # After the last start it makes the golden files of a check, and can do so before the program too.
            if launch and (starts or (is_generator and index < last_start)):
                verify += self._compared(digests, verify)
                yield Round(tuple(data), self._program(launch), tuple(verify), tuple(variables.items()))
                data, verify, digests, variables, launch = [], [], [], {}, None
            if starts:
                launch = command
                variables.update(
                    self._arguments.variables(command, [t for it in self._facts.sources for t in it.strings])
                )
            elif path and is_generator:
                data += self._script(path, "data", command)
            elif command.is_in_script and not launch and self._is_helper(command):
                self._leave_out(f"{command.origin.describe(self._facts.folder)}: {command.program} is not run", "data")
            elif launch and command.program in _DIGESTS:
                digests.append(command)
            elif launch:
                found = self._after_launch(command, path, launch)
                verify += found
                # Their files may be those that the script has renamed, which we do not.
                is_moved |= command.program in ("mv", "cp") and any("output" in word for word in command.words)
                self.steps.guessed += found * is_moved
            if path and path.suffix == ".py":
                strings = [text for part in scripts.with_helpers(path) for text in part.strings]
                variables.update(self._arguments.variables(command, strings, is_open=script_roles.is_open(path)))
        if launch:
            verify += self._compared(digests, verify)
            yield Round(tuple(data), self._program(launch), tuple(verify), tuple(variables.items()))

    def _is_helper(self, command: ShellCommand) -> bool:
        """Another program of the project's, such as one that computes the golden file."""
        place = command.place_of(word) if "/" in (word := next(command.expanded(), "")) else None
        is_known = word.endswith((".py", ".run")) or command.program in self._facts.executables
        return place is not None and not place.startswith("..") and not is_known

    def _leave_out(self, why: object, key: str = "verify") -> list[Argv]:
        self.steps.unrun_checks.append(f"{why}; give commands.{key} in ascrun.toml")
        return []

    def _in_folder(self, argv: Argv, command: ShellCommand | None) -> Argv:
        if command and (folder := self._arguments.folder_of(command)) != ".":
            self.steps.step_folders[argv] = folder
        return argv

    def _leave_out_written_code(self) -> None:
        for command in (it for it in self.told.commands if it.is_in_script and not it.is_opt_in):
            is_edit = command.program == "sed" and any(word.startswith("-i") for word in command.words)
            file = command.words[-1] if is_edit else command.saved_to
            if file.endswith((*HEADER_SUFFIXES, *SOURCE_SUFFIXES)):
                place = command.origin.describe(self._facts.folder)
                self._leave_out(f"{place} writes {Path(file).name} for the build, which ascrun does not", "build")

    def _add_folders(self) -> None:
        """Those that the scripts make for the steps to write in."""
        for command in (it for it in self.told.commands if it.program == "mkdir" and not it.is_opt_in):
            paths = (shell.expand(word, command.variables) for word in command.words[1:] if not word.startswith("-"))
            places = [self._arguments.in_run_folder(it) for it in map(command.place_of, paths) if it]
            self.steps.folders += [it for it in places if not _NOT_FOR_DATA.match(it)]

    def _program(self, launch: ShellCommand) -> Argv:
        return self._in_folder(self._program_words(launch), launch)

    def _program_words(self, launch: ShellCommand) -> Argv:
        place = launch.origin.describe(self._facts.folder)
        if launch.is_fed:
            self._leave_out(f"{place} gives the program its standard input, which ascrun does not")
        if launch.in_unread_loop:
            self._leave_out(f"{place} is in a loop that cannot be read, and runs once")
        try:
            arguments = self._arguments.shown(launch, launch.words[1:])
        except Unreadable as unreadable:
            if launch.is_in_script and not launch.in_unread_loop:
                self._leave_out(unreadable, "run")
            self.steps.doubts += [str(unreadable)] * (not launch.is_in_script and not launch.in_unread_loop)
            return ("{program}",)
        if arguments and len({re.sub(_MODE_SUFFIX, "", it) for it in self._facts.executables}) > 1:
            self.steps.doubts.append(f"the README passes arguments to {launch.program}; give them after --")
            return ("{program}",)
        if arguments:
            self.steps.origins.setdefault("run", launch.origin)
        return ("{program}", *arguments)

    def _after_launch(self, command: ShellCommand, path: Path | None, launch: ShellCommand) -> list[Argv]:
        is_check, place = self.told.is_check(command), command.origin.describe(self._facts.folder)
        if path and is_pytest(command):
            self._used.update([path, *path.glob("**/*.py")])
            return [(*_PYTEST, self._arguments.in_source(path))]
        if path and (is_check or (path.suffix == ".py" and not re.search("prof|plot|perf", path.name))):
            return self._script(path, "verify", command, launch.saved_to)
        if not is_check:
            position = script_position(command)
            name = Path(command.words[position or 0]).name
            is_own = position is not None or command.words[0].startswith("./")
            looks_like_one = (is_own and CHECK_NAME.search(name)) or is_pytest(command)
            return self._leave_out(f"{place}: {name} looks like a check, and cannot be run") if looks_like_one else []
        is_inline = command.words[1] == "-c" and PYTHON.fullmatch(command.program)
        head = ("{python}", "-c", self._arguments.code(command)) if is_inline else (command.program,)
        if is_inline and (
            shell.VARIABLE.search(head[-1]) or shell.PROJECT in head[-1] or command.is_unsure(command.words[2])
        ):
            return self._leave_out(f"{place}: the shell fills in parts of this Python code, so it is not run")
        try:
            words = self._arguments.shown(command, command.words[len(head) :], launch.saved_to)
        except Unreadable as unreadable:
            return self._leave_out(f"{unreadable}, so that check is not run")
        if command.is_fed and command.origin != launch.origin:
            return self._leave_out(f"{place}: this check reads a pipe, so it is not run")
        self.steps.origins.setdefault("verify", command.origin)
        argv = (*head, *(word for word in words if word != "-"), *["{log}"] * command.is_fed)
        return [self._in_folder(argv, command)]

    def _compared(self, digests: Sequence[ShellCommand], checks: Sequence[Argv]) -> list[Argv]:
        """Digests of a result and its golden file. Beside another check they are for information."""
        if not digests or checks or script_roles.checks(self._facts.folder):
            return []
        named = [(it, word) for it in digests for word in it.words[1:] if not word.startswith("-")]
        try:
            if any("*" in word for _, word in named):
                files = [self._arguments.data_file(golden) for golden in (False, True)]
            else:
                files = [file for it, word in named for file in self._arguments.shown(it, [word])]
        except Unreadable:
            files = []
        if not files or len(files) % 2:
            place = digests[0].origin.describe(self._facts.folder)
            return self._leave_out(f"{place}: cannot tell what this digest is held against")
        self.steps.origins.setdefault("verify", digests[0].origin)
        pairs = [("cmp", *files[start : start + 2]) for start in range(0, len(files), 2)]
        self.steps.guessed += pairs
        return list(pairs)

    def _uses(self, path: Path) -> list[ShellCommand]:
        """Its calls in the first block that has any."""
        uses = [command for command in self.told.commands if self.told.script_of(command) == path]
        return [it for it in uses if it is uses[0] or (it.block == uses[0].block and not it.is_alternative_to(uses[0]))]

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
        if ctest := next((it for it in self.told.commands if it.program == "ctest"), None):
            tests = _CTEST.findall(read_text_or_empty(self._facts.folder / "CMakeLists.txt"))
            known = [path.name for path in self._used]
            if any(it not in self._facts.executables and not any(name in it for name in known) for it in tests):
                self._leave_out(f"{ctest.origin.describe(self._facts.folder)}: the tests of ctest are not run")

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
        if is_check and not script.runs_itself:
            return [(*_PYTEST, self._arguments.in_source(path))]
        arguments = None
        try:
            if shown:
                arguments = self._arguments.shown(shown, shown.words[(script_position(shown) or 0) + 1 :], log)
        except Unreadable as unreadable:
            is_needed = shown and shown.is_in_script and stage == "data"
            (steps.unrun_checks if is_needed else steps.doubts).append(
                f"{unreadable}; give commands.{stage} in ascrun.toml"
            )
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
        if not is_shown and (shown or (is_check and (arguments or not VERIFIER.fullmatch(path.name)))):
            steps.guessed.append(argv)
        return [self._in_folder(argv, shown)]


def _merged(rounds: Sequence[Round]) -> list[Round]:
    """A README and a script mostly tell the same. Each start is made once, with the checks that any of them has."""
    found: dict[object, Round] = {}
    data: tuple[Argv, ...] = ()
    for it in rounds:
        data = it.data or data
        same = found.setdefault((data, it.run, it.variables), it)
        found[data, it.run, it.variables] = same._replace(verify=tuple(dict.fromkeys((*same.verify, *it.verify))))
    return list(found.values())


def _starts(user: Path, script: Path) -> bool:
    """Whether one script runs or imports another."""
    if user.suffix != ".py":
        return script.name in read_text_or_empty(user)
    parts = scripts.with_helpers(user)
    names_it = script_roles.starts_programs(user) and any(script.name in text for it in parts for text in it.strings)
    return names_it or (not script_roles.makes_data(user) and any(script.stem in it.modules for it in parts))
