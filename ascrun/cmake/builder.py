"""Bringing a case's build folder up to date."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import field
from pathlib import Path

from ascrun.cann import tools
from ascrun.cmake import ccache, commands, diagnose, file_api, folder, freshness, locate, request_check, untracked
from ascrun.cmake.file_api import Model, Target
from ascrun.core.classes import dataclass
from ascrun.core.errors import UsageError, suggest
from ascrun.core.files import is_file, own_folder, real, short_digest, signature
from ascrun.core.model import Case, Package, Status
from ascrun.core.recipe import Argv, Kind
from ascrun.core.stages import Stages, Stop, describe_exit

# CMake reads these once, at the first configure.
_COMPILER_VARIABLES = ("CC", "CXX", "ASC", "CFLAGS", "CXXFLAGS", "ASCFLAGS", "LDFLAGS", "CPATH", "CPLUS_INCLUDE_PATH")
_NOT_OUTPUT = (folder.LOGS, folder.RUNS)
_LIBRARIES = ("SHARED_LIBRARY", "MODULE_LIBRARY")


@dataclass
class Built:
    programs: dict[str, Path] = field(default_factory=dict)
    libraries: list[Path] = field(default_factory=list)
    sources: list[Path] = field(default_factory=list)  # of the programs, where their verdict lines are looked for
    include_dirs: list[Path] = field(default_factory=list)
    package: Package | None = None
    operator_folders: list[Path] = field(default_factory=list)  # the installed packages that a caller was built for


class Builder:
    """Use it with the build folder locked. `lock` is passed on, so that a build that outlives us keeps it."""

    def __init__(self, stages: Stages, lock: int, python: str | None) -> None:
        self._stages = stages
        self._case = stages.case
        self._dir = stages.case.build_dir
        self._lock = lock
        self._python = python
        self._state = folder.State(self._dir)
        (self._dir / folder.LOGS).mkdir(exist_ok=True)

    def step(self, name: str, argv: Argv) -> None:
        checked_step(self._stages, name, argv, self._dir, self._lock)

    def with_commands(self, steps: list[Argv]) -> Built:
        """Nothing is known of what such commands read, so they run every time, in an empty folder."""
        recipe = self._case.recipe
        self._state.start_over()
        if recipe.kind is Kind.SOURCE:
            commands.bare_program(self._case).parent.mkdir()
        for argv in steps:
            self.step("build", argv)
        if recipe.kind is Kind.SOURCE:
            program = commands.bare_program(self._case)
            return self._checked(Built({program.name: program}, [], list(recipe.sources), list(recipe.include_dirs)))
        wanted = [self._case.target] if self._case.target else recipe.executables
        sources = [Path(path) for path in freshness.project_files(recipe.folder)]
        return self._checked(Built({name: self._dir / name for name in wanted}, sources=sources))

    def with_cmake(self, fresh: bool) -> Built:
        with ccache.counted(self._stages):
            return self._with_cmake(fresh)

    def _with_cmake(self, fresh: bool) -> Built:
        case = self._case
        cmake = locate.find(self._stages.environment)
        # Legacy kernels are merged in place by sub-builds, which a second build of the same folder gets wrong.
        incremental = cmake.tracks_headers and case.recipe.kind is not Kind.LEGACY
        identity = identity_of(self._stages, cmake)
        inputs = self._state.get("inputs") or {}
        unchanged = self._state.get("finished") and freshness.is_current(inputs) and self._listed(inputs)
        if fresh or self._state.get("identity") != identity or not (incremental or unchanged):
            explain_restart(self._stages, None if fresh else self._state.get("identity"), identity)
            self._state.start_over()
            self._state.put(identity=identity)
        model = self._configure(cmake)
        names = self._targets(model)
        request_check.check(case, model, names)
        folder.link_compile_commands(self._dir)
        built = self._describe(model, names)
        if _missing(built) or not (
            self._state.get("finished") if case.recipe.kind is Kind.LEGACY else self._is_settled(names)
        ):
            self._build(cmake, model, names, incremental)
        return self._checked(built)

    def _is_settled(self, names: list[str]) -> bool:
        """Whether make would find nothing to do, which takes it longer to find than all the rest of a build."""
        settled = self._state.get("settled") or {"targets": []}
        return set(names) <= set(settled["targets"]) and bool(names) and freshness.is_current(settled["files"])

    def _listed(self, inputs: dict[str, str]) -> bool:
        return self._state.get("incremental") or inputs.keys() >= set(freshness.project_files(self._case.recipe.folder))

    def _configure(self, cmake: locate.CMake) -> Model:
        case = self._case
        read_variables = (*case.recipe.reads_environment, *case.environment)
        request = [
            commands.defines(case, False, self._python),
            # A variable may hold a secret, so its value is not stored.
            {name: short_digest(self._stages.environment.get(name)) for name in read_variables if name != "PATH"},
        ]
        done = self._state.get("configured")
        if done and done["request"] == request and is_file(self._dir / "CMakeCache.txt"):
            model = Model.from_json(done["model"])
            if freshness.is_current(done["inputs"]) and done["sources"] == self._listing(model):
                return model
        if self._state.get("configuring") or (done and case.recipe.kind is Kind.LEGACY):
            # A configure that was killed or failed can leave a compiler half detected.
            identity = self._state.get("identity")
            self._state.start_over()
            self._state.put(identity=identity)
        self._state.put(configured=None, configuring=True, settled=None)
        started = freshness.clock(self._dir)
        add_arch = not case.recipe.forwards_arch
        model = self._run_configure(cmake, add_arch)
        lacks_arch = not add_arch and request_check.lacks_arch(list(model.targets.values())) is not None
        # A library's Python test finds it where the project puts it, and older CMake cannot move a target.
        can_move = cmake.version >= (3, 19) and case.recipe.kind is not Kind.LIBRARY
        outside = [it.name for it in untracked.written_outside(model.targets.values(), self._dir) if can_move]
        if lacks_arch or outside:
            model = self._run_configure(cmake, add_arch or lacks_arch, outside)
        request_check.check_defines(case, model)
        folder.write_compile_commands(self._dir, model)
        listing = self._listing(model)
        self._drop_objects_with_hidden_headers(set(listing).difference(self._state.get("listing") or listing))
        inputs = freshness.snapshot({*model.inputs, *untracked.read_by_cmake(model, case.recipe.root)}, started)
        record = {"request": request, "inputs": inputs, "sources": listing, "model": model.to_json()}
        self._state.put(configured=record, configuring=False, listing=listing)
        return model

    def _listing(self, model: Model) -> list[str]:
        return untracked.listing(model, commands.source_dir(self._case), self._dir)

    def _drop_objects_with_hidden_headers(self, new_files: set[str]) -> None:
        names = set(map(os.path.basename, new_files))
        for path, read in freshness.objects(self._dir, _NOT_OUTPUT).items() if names else ():
            if names.intersection(map(os.path.basename, read)):
                path.unlink()

    def _run_configure(self, cmake: locate.CMake, add_arch: bool, keep_inside: Sequence[str] = ()) -> Model:
        case = self._case
        # The cache would keep a removed -D, and a default that was since edited. Objects are not touched.
        (self._dir / "CMakeCache.txt").unlink(missing_ok=True)
        file_api.ask(self._dir)
        self.step("configure", commands.configure(case, cmake, add_arch, self._python, keep_inside))
        return file_api.read(self._dir, commands.source_dir(case), request_check.requested(case))

    def _targets(self, model: Model) -> list[str]:
        case = self._case
        if case.recipe.kind is Kind.SOURCE:
            return [commands.BARE_TARGET]
        own = [
            target
            for target in model.targets.values()
            if case.recipe.kind is not Kind.LEAF or real(Path(target.folder)) == real(case.recipe.folder)
        ]
        if case.target:
            named = [it.name for it in own if case.target in (it.name, *map(os.path.basename, it.artifacts))]
            if not named:
                raise UsageError(
                    f"there is no target {case.target!r} for {case.arch}", suggest(case.target, [it.name for it in own])
                )
            return named[:1]
        if not own and case.recipe.kind is Kind.LEAF:
            raise UsageError(
                f"the tree defines no target in {case.recipe.folder} for {case.arch}", "Try another --arch."
            )
        return [target.name for target in own if target.type != "UTILITY"]

    def _build(self, cmake: locate.CMake, model: Model, names: list[str], incremental: bool) -> None:
        case = self._case
        self._drop_stale_output(model)
        for target in self._linked_every_time(model.with_needs(names)):
            # Not by deleting what it made, which may lie among the user's files.
            Path(target.rules).with_name("link.txt").touch()
        started = freshness.clock(self._dir)
        self._state.put(finished=False, settled=None, building_since=started, incremental=incremental)
        argv = commands.build(case, cmake, names if builds_one_target(case) else [], self._stages.listener.whole_output)
        try:
            self.step("build", argv)
            if case.recipe.kind is Kind.LEGACY:
                self.step("install", commands.install(case, cmake))
        except Stop as stop:
            if stop.status is Status.BUILD_FAILED:
                self._record_inputs(model, [], started, incremental)
            raise
        self._record_inputs(model, names, started, incremental)

    def _linked_every_time(self, targets: list[Target]) -> list[Target]:
        outside = untracked.written_outside(targets, self._dir)
        return [
            it for it in targets if is_file(Path(it.rules)) and (it in outside or untracked.has_steps_after_link(it))
        ]

    def _record_inputs(self, model: Model, finished: list[str], started: int, incremental: bool) -> None:
        """`finished` are the targets that were built."""
        objects = freshness.objects(self._dir, _NOT_OUTPUT)
        whole = model.with_needs(finished) if builds_one_target(self._case) else list(model.targets.values())
        ruled = freshness.prerequisites(self._dir, whole)
        read = {*(name for names in objects.values() for name in names), *(ruled or ())}
        read |= untracked.linked_by_name(model.targets.values())
        if not incremental:
            read.update(freshness.project_files(self._case.recipe.folder))
        # Generated files and the toolchain's own cache are rewritten by the build itself, and make sees that.
        made_here = {name for name in read if name.startswith((f"{self._dir}/", f"{own_folder('cache')}/toolchain/"))}
        inputs = freshness.snapshot(read - made_here, started)
        files = {**inputs, **{name: signature(name) for name in made_here}}
        is_known = incremental and ruled and all(objects.values()) and "missing" not in files.values()
        has_own_checks = self._linked_every_time(whole) or is_file(self._dir / "CMakeFiles/VerifyGlobs.cmake")
        settled = {"targets": finished, "files": files} if is_known and not has_own_checks else None
        self._state.put(inputs=inputs, finished=bool(finished), settled=settled, building_since=None)

    def _drop_stale_output(self, model: Model) -> None:
        recorded = self._state.get("inputs") or {}
        changed = {path for path, text in recorded.items() if not freshness.is_current({path: text})}
        killed_at = self._state.get("building_since")
        if not changed and killed_at is None:
            return
        objects = freshness.objects(self._dir, _NOT_OUTPUT)
        for path, names in objects.items():
            if changed.intersection(names):
                path.unlink()
        artifacts = [Path(path) for target in model.targets.values() for path in target.artifacts]
        if changed.difference(*objects.values()):  # a library that is linked, which may have an old date as well
            for path in (path for path in artifacts if path.is_relative_to(self._dir)):
                path.unlink(missing_ok=True)
        if killed_at is not None:
            for path in (*objects, *artifacts):
                if path.is_relative_to(self._dir) and is_file(path) and path.stat().st_ctime_ns >= killed_at:
                    path.unlink()

    def _describe(self, model: Model, names: list[str]) -> Built:
        targets = model.with_needs(names)
        programs = [model.targets[name] for name in names if model.targets[name].type == "EXECUTABLE"]
        home = self._case.toolchain.home
        include_dirs = dict.fromkeys(Path(path) for target in targets for path in target.include_dirs)
        return Built(
            programs={target.name: Path(target.artifacts[0]) for target in programs},
            libraries=[Path(it.artifacts[0]) for it in targets if it.type in _LIBRARIES and it.artifacts],
            sources=[Path(entry.source) for target in targets for entry in target.compiles],
            include_dirs=[path for path in include_dirs if not path.is_relative_to(home)],
        )

    def _checked(self, built: Built) -> Built:
        if missing := _missing(built):
            raise Stop(
                Status.BUILD_FAILED, f"the build succeeded, but did not produce {missing}", "Name it with --target."
            )
        return built


def checked_step(stages: Stages, name: str, argv: Argv, place: Path, lock: int) -> None:
    stage = stages.run(name, argv, place, stages.case.build_dir / folder.LOGS, inherit=(lock,))
    if stage.exit_code != 0 and stage.log:
        error = diagnose.first_error(stage.log)
        reason = f"{name} failed: {diagnose.headline(error)}" if error else describe_exit(stage)
        raise Stop(Status.BUILD_FAILED, reason, detail=error, log=stage.log)


def identity_of(stages: Stages, cmake: locate.CMake) -> dict[str, object]:
    """What a build folder's contents are tied to. When any of it changes, nothing in there can be trusted."""
    case = stages.case
    return {
        "the project has moved": [str(case.recipe.root), str(real(case.build_dir))],
        "the toolchain has changed": [str(case.toolchain.home), *tools.fingerprint(case.toolchain)],
        "CMake has changed": [cmake.program, list(cmake.version), cmake.generator],
        "the compiler settings have changed": [stages.environment.get(name) for name in _COMPILER_VARIABLES],
    }


def explain_restart(stages: Stages, before: dict[str, object] | None, identity: dict[str, object]) -> None:
    if reasons := [reason for reason, value in identity.items() if before and before.get(reason) != value]:
        stages.note(f"{reasons[0]}: building from scratch")


def builds_one_target(case: Case) -> bool:
    """A legacy project is installed, which needs all of it."""
    return case.recipe.kind is Kind.LEAF or (bool(case.target) and case.recipe.kind not in (Kind.LEGACY, Kind.SOURCE))


def _missing(built: Built) -> Path | None:
    return next((path for path in built.programs.values() if not is_file(path)), None)
