"""Generate the data, start the program, verify, and give the verdict."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from types import MappingProxyType
from typing import NamedTuple

from ascrun.cann.environment import prepend
from ascrun.core import regex
from ascrun.core.logs import last_lines
from ascrun.core.model import Case, Stage, Status
from ascrun.core.recipe import Argv, Kind, fill
from ascrun.core.stages import Stages, Stop, describe_exit
from ascrun.launch import buffering, instruments, replay, run_folder, variables
from ascrun.launch.following import Follower
from ascrun.launch.python.warm import WarmPythons
from ascrun.project import scripts, sources
from ascrun.verdict import outputs
from ascrun.verdict.markers import Findings, Scanner, python_test_summary

_DATA_PATH = regex.lazy(r"(^|/)(input|output)(/|$)|\.(bin|npy)$")


class Program(NamedTuple):
    """What the build left for the run."""

    path: Path | None
    libraries: Sequence[Path] = ()
    sources: Sequence[Path] = ()
    include_dirs: Sequence[Path] = ()
    variables: Mapping[str, str] = MappingProxyType({})


class HeldDevices(NamedTuple):
    """The cards of one launch. The program inherits the descriptors, so that its leases last as long as it does."""

    variables: Mapping[str, str] = MappingProxyType({})
    descriptors: tuple[int, ...] = ()


class Step(NamedTuple):
    name: str
    argv: Argv
    folder: Path


class Layout(NamedTuple):
    """What happens in a run folder. Working it out has no side effects."""

    files: Mapping[Path, str]
    data: Sequence[Step]
    run: Step
    verify: Sequence[Step]
    values: Mapping[str, str]
    strings: Sequence[str]  # the literals in the program's sources


def lay_out(case: Case, program: Program, folder: Path, python: str | None) -> Layout:
    recipe = case.recipe
    strings = [
        text for source in sources.with_headers(program.sources, program.include_dirs) for text in source.strings
    ]
    # A program that opens ../input is meant to be started one folder down.
    start_in = folder / "bin" if any(text.startswith(("../input", "../output")) for text in strings) else folder
    files = dict(recipe.files)
    path = program.path
    if path and (recipe.kind is Kind.LEAF or files):
        # It may look for its files beside its own binary.
        files[path] = str((start_in / path.name).relative_to(folder))
        path = start_in / path.name
    if recipe.kind is Kind.LIBRARY:
        files.update({library: library.name for library in program.libraries})
    values = variables.placeholders(case, python=python, program=path, run=folder, log=folder / "run.log")

    def step(name: str, template: Argv, place: Path = folder) -> Step:
        return Step(
            name, tuple(_relocate(word, recipe.folder, folder, files) for word in fill(template, values)), place
        )

    run = step("run", recipe.run, start_in)
    if case.arguments:
        fixed = run.argv[:1] if recipe.run[0] == "{program}" else run.argv
        run = Step("run", (*fixed, *case.arguments), start_in)
    data = [step("data", template) for template in recipe.data]
    verify = [step("verify", template) for template in recipe.verify]
    return Layout(files, data, run, verify, values, strings)


def _relocate(word: str, project: Path, folder: Path, files: dict[Path, str]) -> str:
    """A script that finds its data from its own place runs from a copy, not to read or write among the sources."""
    script = Path(word)
    if script.suffix != ".py" or not script.is_relative_to(project):
        return word
    parts = scripts.with_helpers(script)
    names = {name for part in parts for name in part.names}
    knows_its_place = "__file__" in names or {"argv", "chdir"} <= names
    if not knows_its_place or not any(_DATA_PATH.search(text) for part in parts for text in part.strings):
        return word
    files.update({part.path: str(part.path.relative_to(project)) for part in parts})
    return str(folder / script.relative_to(project))


class Launcher:
    """`hold_devices` is entered only for as long as the program runs."""

    def __init__(
        self,
        stages: Stages,
        program: Program,
        folder: Path,
        python: str | None,
        warm: WarmPythons,
        hold_devices: Callable[[], AbstractContextManager[HeldDevices]],
    ) -> None:
        self._stages = stages
        self._case = stages.case
        self._program = program
        self._folder = folder
        self._python = python
        self._warm = warm
        self._hold_devices = hold_devices
        self._layout = lay_out(self._case, program, folder, python)
        self._scanner = Scanner(self._case.markers)
        self._variables = variables.for_scripts(folder)
        self._follower = Follower(self._scanner, folder / "run.log")
        self._wrapper = instruments.wrapper_for(self._case, stages.environment, folder)

    def verdict(self) -> tuple[Status, str]:
        """A pass or `unchecked`, with its reason. Anything else is raised as a Stop."""
        self._prepare()
        copied = run_folder.contents(self._folder)
        self._make_data()
        made = run_folder.contents(self._folder)
        inputs = {path: state for path, state in made.items() if copied.get(path) != state and path not in self._logs}
        with replay.keeping(self._folder, inputs, self._case.arguments):
            stage = self._run_program()
            if self._wrapper.interactive:
                self._wrapper.ending(stage)
                return Status.UNCHECKED, "a run under the debugger is not verified"
            status, reason = self._check(stage, made)
        return status, reason + self._wrapper.confirm(stage)

    @property
    def _logs(self) -> set[Path | None]:
        return {stage.log for stage in self._stages.records}

    def _make_data(self) -> None:
        if self._case.replay:
            replay.restore(self._case.replay, self._folder)
            return
        for step in self._layout.data:
            self._judge(self._start(step))

    def _run_program(self) -> Stage:
        step, environment = self._layout.run, self._stages.environment
        argv = self._wrapper.command(step.argv)
        own = variables.for_program(self._case, environment, self._folder, self._program.libraries)
        added = {**self._variables, **own, **self._program.variables, **self._wrapper.variables()}
        preload = {} if self._wrapper.interactive else buffering.variables({**environment, **added})
        with self._follower.while_written(), self._hold_devices() as held:
            added.update({**preload, **held.variables})
            if self._wrapper.interactive:
                return self._stages.attach(step.name, argv, step.folder, added, held.descriptors)
            return self._stages.run(
                step.name,
                argv,
                step.folder,
                self._folder,
                variables=added,
                inherit=held.descriptors,
                line_buffered=not preload,
            )

    def _check(self, stage: Stage, made: Mapping[Path, str]) -> tuple[Status, str]:
        layout = self._layout
        after = run_folder.contents(self._folder)
        written = {path for path, state in after.items() if made.get(path) != state and path != stage.log}
        said = [self._judge(self._wrapper.ending(stage), due=self._is_due(layout.run, layout.strings))]
        for step in layout.verify:
            said.append(self._judge(self._start(step), due=self._is_due(step)))
            self._require_fresh_output(step, written)
        said += outputs.run_comparisons(self._case.comparisons, layout.values, self._folder, written)
        started_by_program = list(self._scripts_named_by_program())
        generators, verifiers = ([*self._scripts(steps), *started_by_program] for steps in (layout.data, layout.verify))
        outputs.reject_nan(generators, verifiers, made, written)
        return self._conclude([line for line in said if line])

    def _conclude(self, passes: list[str]) -> tuple[Status, str]:
        layout = self._layout
        if passes:
            return Status.PASSED, passes[-1]
        if any(self._is_due(step) for step in layout.data):
            raise Stop(
                Status.FAILED, "no verdict: the data script has a pass line, but no check of the output gave one"
            )
        if self._case.markers.by_exit_code:
            return Status.PASSED, "every stage exited 0, which markers.by_exit_code takes for a pass"
        if layout.verify:
            return Status.UNCHECKED, "the verify step has no known pass line; set markers.pass or markers.by_exit_code"
        return Status.UNCHECKED, "it ran cleanly, but nothing checks its result"

    def _prepare(self) -> None:
        self._layout.run.folder.mkdir(exist_ok=True)
        run_folder.copy_in(self._folder, self._layout.files)
        if self._case.mode == "sim":
            (self._folder / "sim_log").mkdir(exist_ok=True)
        if self._python:
            shims = run_folder.python_on_path(self._folder, self._python)
            self._variables.update(prepend(self._stages.environment, "PATH", shims))

    def _start(self, step: Step) -> Stage:
        stages, added = self._stages, self._variables
        is_script = self._case.warm_python and step.argv[0] == self._python
        lent = self._warm.lend(step.argv, {**stages.environment, **added}, self._case.timeouts[step.name])
        with lent if is_script else nullcontext() as forker:
            return stages.run(step.name, step.argv, step.folder, self._folder, variables=added, forker=forker)

    def _judge(self, stage: Stage, due: bool = False) -> str | None:
        """The stage's pass line, if it gave one and nothing speaks against it."""
        assert stage.log is not None and stage.exit_code is not None
        found = self._follower.findings() if stage.name == "run" else self._scanner.scan(stage.log)
        summary = python_test_summary(stage.log) if self._python in stage.command else Findings()
        failed, passed = found.failed or summary.failed, found.passed or summary.passed
        tail = last_lines(stage.log)
        if stage.exit_code < 0:
            earlier = f", after printing {passed!r}" if passed else ""
            raise Stop(Status.CRASHED, describe_exit(stage) + earlier, detail=tail, log=stage.log)
        if failed:
            raise Stop(Status.FAILED, f"{stage.name} printed: {failed}", detail=tail, log=stage.log)
        if stage.exit_code != 0:
            raise Stop(*_after_failing_exit(stage, tail), detail=tail, log=stage.log)
        if due and not passed:
            reason = f"no verdict: {stage.name} has a pass line in its code, but did not print it"
            raise Stop(Status.FAILED, reason, detail=tail, log=stage.log)
        return passed

    def _scripts(self, steps: Sequence[Step]) -> list[Path]:
        words = (word for step in steps for word in step.argv if word.endswith((".py", ".sh")))
        return [path for word in words if os.path.isfile(path := self._folder / word)]

    def _scripts_named_by_program(self) -> Iterator[Path]:
        copied = (
            path
            for place in self._layout.files.values()
            for path in [self._folder / place, *(self._folder / place).glob("*.py")]
        )
        for path in dict.fromkeys(copied):
            if path.suffix == ".py" and any(path.name in text for text in self._layout.strings):
                yield path

    def _is_due(self, step: Step, strings: Sequence[str] = ()) -> bool:
        """Whether the code of this step holds a pass line, so that silence means that it never got there."""
        paths = [*self._scripts([step]), *(self._scripts_named_by_program() if step.name == "run" else ())]
        parts = [part for path in paths for part in scripts.with_helpers(path)]
        is_test = step.name != "data" and any(part.test_functions for part in parts)
        return is_test or self._scanner.holds_pass_line([*strings, *(text for part in parts for text in part.strings)])

    def _require_fresh_output(self, step: Step, written: set[Path]) -> None:
        """A verifier sees only files, and passes just as well on an output that the program never touched."""
        named = [path for word in step.argv[1:] if (path := Path(os.path.normpath(self._folder / word))).is_file()]
        for path in named:
            is_output = re.match(r"(?i)(npu_)?out", path.name) and not re.search(
                r"(?i)golden|expect|ref|cpu", path.name
            )
            if is_output and path.suffix != ".py" and path not in written:
                raise Stop(
                    Status.FAILED, f"stale output: the program did not write {os.path.relpath(path, self._folder)}"
                )
        reads_log = self._layout.values["log"] in step.argv or "run.log" in step.argv
        if not reads_log and not any(self._folder / "sim_log" not in path.parents for path in written):
            raise Stop(Status.FAILED, "stale output: the program wrote no file in the run folder for verify to check")


def _after_failing_exit(stage: Stage, tail: str) -> tuple[Status, str]:
    if missing := re.search(r"error while loading shared libraries: .*|ModuleNotFoundError: .*", tail):
        return Status.ERROR, f"{stage.name} could not start: {missing[0]}"
    return Status.FAILED, describe_exit(stage)
