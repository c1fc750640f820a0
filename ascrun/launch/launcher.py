"""Generate the data, start the program and the verifiers, and have each judged."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from pathlib import Path
from types import MappingProxyType
from typing import NamedTuple

from ascrun.cann.environment import prepend
from ascrun.core.events import Listener
from ascrun.core.model import Stage, Status
from ascrun.core.stages import Stages, Variables
from ascrun.launch import instruments, replay, run_folder, variables
from ascrun.launch.built import Built
from ascrun.launch.layout import Layout, Step, Steps
from ascrun.launch.python.warm import WarmPythons
from ascrun.launch.trials import Trials
from ascrun.verdict import generated_code, judge, outputs, words
from ascrun.verdict.judge import Verdict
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
        self.outputs: list[str] = []  # so far
        self._stages = stages
        self._case = stages.case
        self._built = built
        self._layout = layout
        self._folder = layout.folder
        self._python = layout.placeholders.get("python")
        self._warm = warm
        self._hold_devices = hold_devices
        self._of_every_round = variables.for_scripts(layout.folder)
        self._variables: dict[str, str] = {}
        self._wrapper = instruments.wrapper_for(self._case, stages.environment, layout.folder)
        markers = self._case.markers
        self._scanner = Scanner(replace(markers, ignored=(*markers.ignored, *self._wrapper.own_lines)))
        self._trial_stages = replace(stages, records=[], listener=Listener())
        self._no_inputs: dict[Path, str] = {}
        self._unjudged: set[Path] = set()  # written in a round whose checks come with a later one

    def verdict(self) -> Verdict:
        """A pass or `unchecked`. Anything else is raised as a Stop."""
        try:
            return self._all_rounds()
        finally:
            self._stages.warnings += self._wrapper.warnings

    def _all_rounds(self) -> Verdict:
        self._prepare()
        self._no_inputs = run_folder.contents(self._folder)
        rounds, verdicts = self._layout.rounds, list[Verdict]()
        for steps, following in zip(rounds, [*rounds[1:], None], strict=True):
            is_checked_later = following is not None and not steps.verify and not following.data
            verdicts += filter(None, [self._round(steps, is_checked_later and any(it.verify for it in rounds))])
            if self._wrapper.interactive:
                break
        return judge.together(verdicts)

    def _prepare(self) -> None:
        for folder in self._layout.folders:
            folder.mkdir(parents=True, exist_ok=True)
        run_folder.copy_in(self._folder, self._layout.files)
        if self._case.mode == "sim":
            (self._folder / "sim_log").mkdir(exist_ok=True)
        if self._python:
            shims = run_folder.python_on_path(self._folder, self._python)
            self._of_every_round.update(prepend(self._stages.environment, "PATH", shims))

    def _round(self, steps: Steps, is_checked_later: bool) -> Verdict | None:
        self._variables = {**self._of_every_round, **steps.variables}
        self._make_data(steps)
        logs = {stage.log for stage in self._stages.records}
        made = {path: state for path, state in run_folder.contents(self._folder).items() if path not in logs}
        inputs = {path: state for path, state in made.items() if self._no_inputs.get(path) != state}
        with replay.keeping(self._folder, inputs, self._case.arguments, steps.number):
            stage = self._run_program(steps.run)
            run, ended = self._describe(steps, stage, made), self._wrapper.ending(stage)
            results = outputs.results(run)
            self.outputs += [run.name(path) for path in results if run.name(path) not in self.outputs]
            if self._wrapper.interactive:
                for check in self._built.checks:
                    check(run)
                return Verdict(Status.UNCHECKED, "a run under the debugger is not verified")
            said = words.of_program(run, ended)
            self._unjudged = set(run.written) if is_checked_later else set()
            if is_checked_later:
                doubt = judge.doubt("run", said)
                return Verdict(Status.UNCHECKED, doubt) if doubt else None
            heard = [words.of_verifier(run, self._start(self._stages, step, self._folder)) for step in steps.verify]
            said_by = dict(zip((step.argv for step in (steps.run, *steps.verify)), (said, *heard), strict=True))
            trials = Trials(run, steps, said_by, self._start_trial)
            verdict = judge.Judge(run, said, heard, trials).conclude(
                results, [*self._built.checks, generated_code.require_current]
            )
        return verdict._replace(reason=verdict.reason + self._wrapper.confirm(stage))

    def _make_data(self, steps: Steps) -> None:
        if self._case.replay:
            replay.restore(self._case.replay, self._folder)
            return
        for step in steps.data:
            words.of_data_step(self._scanner, self._start(self._stages, step, self._folder), step.argv in steps.guessed)

    def _start(self, stages: Stages, step: Step, logs: Path, more: Mapping[str, str] | None = None) -> Stage:
        added, is_python = {**self._variables, **(more or {})}, step.argv[0] == self._python
        lent = self._warm.lend(step.argv, {**stages.environment, **added}, self._case.timeouts[step.name])
        with lent if is_python and self._case.warm_python else nullcontext() as forker:
            # Python raises where it cannot write its log.
            return stages.run(*step, logs, variables=added, is_witness=not is_python, forker=forker)

    def _run_program(self, step: Step) -> Stage:
        stages, wrapper = self._stages, self._wrapper
        step = step._replace(argv=wrapper.command(step.argv, step.folder))
        withheld = dict.fromkeys((*variables.withheld(self._case), *wrapper.withheld()))
        own = variables.for_program(self._case, self._built, stages.environment, self._folder)
        with self._hold_devices() as held:
            added = {**self._variables, **own, **wrapper.variables(), **held.variables, **withheld}
            if wrapper.interactive:
                return stages.attach(*step, added, held.descriptors)
            return self._witness(stages, step, self._folder, added, held)

    def _witness(self, stages: Stages, step: Step, logs: Path, added: Variables, held: HeldDevices) -> Stage:
        clean_up = self._wrapper.clean_up
        return stages.run(*step, logs, variables=added, inherit=held.descriptors, is_witness=True, clean_up=clean_up)

    def _start_trial(self, step: Step, copy: Path, more: Mapping[str, str]) -> Stage:
        """It is no stage of the result, which would otherwise differ between a first run and the next."""
        stages, logs = self._trial_stages, self._folder / run_folder.TRIALS
        if not stages.records:
            self._stages.note("trying the check on a damaged copy, to see that it can fail", is_routine=True)
            logs.mkdir()
        added = {**variables.for_scripts(copy), **more}
        if step.name != "run":
            return self._start(stages, step, logs, added)
        own = variables.for_program(self._case, self._built, stages.environment, copy)
        with self._hold_devices() as held:
            withheld = dict.fromkeys(variables.withheld(self._case))
            return self._witness(
                stages, step, logs, {**self._variables, **added, **own, **held.variables, **withheld}, held
            )

    def _describe(self, steps: Steps, stage: Stage, made: Mapping[Path, str]) -> Run:
        layout, logs = self._layout, {stage.log for stage in self._stages.records}
        after = run_folder.contents(self._folder)
        written = {path: state for path, state in after.items() if made.get(path) != state and path not in logs}
        self._no_inputs.update(written)
        return Run(
            self._case,
            self._scanner,
            self._folder,
            {**layout.placeholders, "log": str(steps.log)},
            data=[step.argv for step in steps.data],
            program=steps.run.argv,
            verify=[step.argv for step in steps.verify],
            guessed=steps.guessed,
            literals=layout.literals,
            copied=layout.files.values(),
            made=made.keys() - self._unjudged,
            written={*written, *self._unjudged},
            warnings=self._stages.warnings,
        )
