"""Generate the data, start the program and the verifiers, and have each judged."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from types import MappingProxyType
from typing import NamedTuple

from ascrun.cann.environment import prepend
from ascrun.core.model import Stage, Status
from ascrun.core.stages import Stages
from ascrun.launch import instruments, replay, run_folder, variables
from ascrun.launch.built import Built
from ascrun.launch.layout import Layout, Step
from ascrun.launch.python.warm import WarmPythons
from ascrun.verdict import judge
from ascrun.verdict.markers import Scanner
from ascrun.verdict.run import Run


class HeldDevices(NamedTuple):
    """The cards of one launch. The program inherits the descriptors, so that its leases last as long as it does."""

    variables: Mapping[str, str] = MappingProxyType({})
    descriptors: tuple[int, ...] = ()


class Launcher:
    """`hold_devices` is entered only for as long as the program runs."""

    def __init__(
        self,
        stages: Stages,
        built: Built,
        layout: Layout,
        warm: WarmPythons,
        hold_devices: Callable[[], AbstractContextManager[HeldDevices]],
    ) -> None:
        self._stages = stages
        self._case = stages.case
        self._built = built
        self._layout = layout
        self._folder = layout.folder
        self._python = layout.placeholders.get("python")
        self._warm = warm
        self._hold_devices = hold_devices
        self._scanner = Scanner(self._case.markers)
        self._variables = variables.for_scripts(layout.folder)
        self._wrapper = instruments.wrapper_for(self._case, stages.environment, layout.folder)

    def verdict(self) -> tuple[Status, str]:
        """A pass or `unchecked`, with its reason. Anything else is raised as a Stop."""
        self._prepare()
        copied = run_folder.contents(self._folder)
        self._make_data()
        made, logs = run_folder.contents(self._folder), {stage.log for stage in self._stages.records}
        inputs = {path: state for path, state in made.items() if copied.get(path) != state and path not in logs}
        with replay.keeping(self._folder, inputs, self._case.arguments):
            stage = self._run_program()
            run, ended = self._describe(stage, made), self._wrapper.ending(stage)
            if self._wrapper.interactive:
                for check in self._built.checks:
                    check(run)
                return Status.UNCHECKED, "a run under the debugger is not verified"
            said = [judge.program(run, ended)]
            said += [judge.verify_step(run, self._start(step)) for step in self._layout.verify]
            status, reason = judge.conclude(run, said, self._built.checks)
        return status, reason + self._wrapper.confirm(stage)

    def _prepare(self) -> None:
        self._layout.run.folder.mkdir(exist_ok=True)
        run_folder.copy_in(self._folder, self._layout.files)
        if self._case.mode == "sim":
            (self._folder / "sim_log").mkdir(exist_ok=True)
        if self._python:
            shims = run_folder.python_on_path(self._folder, self._python)
            self._variables.update(prepend(self._stages.environment, "PATH", shims))

    def _make_data(self) -> None:
        if self._case.replay:
            replay.restore(self._case.replay, self._folder)
            return
        for step in self._layout.data:
            judge.data_step(self._scanner, self._start(step), self._python)

    def _start(self, step: Step) -> Stage:
        stages, added = self._stages, self._variables
        is_script = self._case.warm_python and step.argv[0] == self._python
        lent = self._warm.lend(step.argv, {**stages.environment, **added}, self._case.timeouts[step.name])
        with lent if is_script else nullcontext() as forker:
            return stages.run(step.name, step.argv, step.folder, self._folder, variables=added, forker=forker)

    def _run_program(self) -> Stage:
        stages, step = self._stages, self._layout.run
        argv = self._wrapper.command(step.argv)
        own = variables.for_program(self._case, self._built, stages.environment, self._folder)
        with self._hold_devices() as held:
            added = {**self._variables, **own, **self._wrapper.variables(), **held.variables}
            if self._wrapper.interactive:
                return stages.attach(step.name, argv, step.folder, added, held.descriptors)
            return stages.run(
                step.name,
                argv,
                step.folder,
                self._folder,
                variables=added,
                inherit=held.descriptors,
                is_witness=True,
            )

    def _describe(self, stage: Stage, made: Mapping[Path, str]) -> Run:
        layout, after = self._layout, run_folder.contents(self._folder)
        return Run(
            self._case,
            self._scanner,
            self._folder,
            layout.placeholders,
            data=[step.argv for step in layout.data],
            program=layout.run.argv,
            verify=[step.argv for step in layout.verify],
            literals=layout.literals,
            copied=layout.files.values(),
            made=made,
            written={path for path, state in after.items() if made.get(path) != state and path != stage.log},
        )
