"""Bringing a case's build folder up to date."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path

from ascrun.cann import tools
from ascrun.cmake import (
    ccache,
    commands,
    file_api,
    folder,
    freshness,
    locate,
    request_check,
    targets,
    untracked,
)
from ascrun.cmake.file_api import Model, Target
from ascrun.cmake.spec import CMakeSpec
from ascrun.cmake.targets import Products
from ascrun.core.files import is_file, own_folder, real, short_digest, signature
from ascrun.core.model import Status
from ascrun.core.recipe import Argv
from ascrun.core.stages import Stages, Stop, describe_exit

# CMake reads these once, at the first configure.
_COMPILER_VARIABLES = ("CC", "CXX", "ASC", "CFLAGS", "CXXFLAGS", "ASCFLAGS", "LDFLAGS", "CPATH", "CPLUS_INCLUDE_PATH")
_NOT_OUTPUT = (folder.LOGS, folder.RUNS)


class Builder:
    """Use it with the build folder locked. `lock` is passed on, so that a build that outlives us keeps it."""

    def __init__(self, stages: Stages, spec: CMakeSpec, lock: int) -> None:
        self._stages = stages
        self._case = stages.case
        self._dir = stages.case.build_dir
        self._lock = lock
        self._spec = spec
        self._state = folder.State(self._dir)
        (self._dir / folder.LOGS).mkdir(exist_ok=True)

    def build(self, fresh: bool) -> Products:
        with ccache.counted(self._stages):
            return self._bring_up_to_date(fresh)

    def _step(self, name: str, argv: Argv) -> None:
        checked_step(self._stages, name, argv, self._dir, self._lock)

    def _bring_up_to_date(self, fresh: bool) -> Products:
        case, spec = self._case, self._spec
        cmake = locate.find(self._stages.environment)
        # Sub-builds merge their kernels in place, which a second build of the same folder gets wrong.
        incremental = cmake.tracks_headers and not spec.has_sub_builds
        identity = identity_of(self._stages, cmake)
        inputs = self._state.get("inputs") or {}
        unchanged = self._state.get("finished") and freshness.is_current(inputs) and self._listed(inputs)
        if fresh or self._state.get("identity") != identity or not (incremental or unchanged):
            explain_restart(self._stages, None if fresh else self._state.get("identity"), identity)
            self._state.start_over()
            self._state.put(identity=identity)

        model = self._configure(cmake)
        names = targets.chosen(case, spec, model)
        request_check.check(case, spec, model, names)
        folder.link_compile_commands(self._dir)
        products = targets.products(case, model, names)
        if products.missing or not (self._state.get("finished") if spec.has_sub_builds else self._is_settled(names)):
            self._build(cmake, model, names, incremental)
        return products.confirmed()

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
            commands.defines(case, self._spec._replace(may_add_arch=False)),
            # A variable may hold a secret, so its value is not stored.
            {name: short_digest(self._stages.environment.get(name)) for name in read_variables if name != "PATH"},
        ]
        done = self._state.get("configured")
        if done and done["request"] == request and is_file(self._dir / "CMakeCache.txt"):
            model = Model.from_json(done["model"])
            if freshness.is_current(done["inputs"]) and done["sources"] == self._listing(model):
                return model
        if self._state.get("configuring") or (done and self._spec.has_sub_builds):
            # A configure that was killed or failed can leave a compiler half detected.
            identity = self._state.get("identity")
            self._state.start_over()
            self._state.put(identity=identity)
        self._state.put(configured=None, configuring=True, settled=None)
        started = freshness.clock(self._dir)
        model = self._run_configure(cmake)
        lacks_arch = case.recipe.forwards_arch and request_check.lacks_arch(list(model.targets.values())) is not None
        can_move = cmake.version >= (3, 19) and self._spec.may_move_outputs  # older CMake cannot move a target
        outside = [it.name for it in untracked.written_outside(model.targets.values(), self._dir) if can_move]
        if lacks_arch or outside:
            model = self._run_configure(cmake, lacks_arch, outside)
        request_check.check_defines(case, self._spec, model)
        folder.write_compile_commands(self._dir, model)
        listing = self._listing(model)
        self._drop_objects_with_hidden_headers(set(listing).difference(self._state.get("listing") or listing))
        inputs = freshness.snapshot({*model.inputs, *untracked.read_by_cmake(model, case.recipe.root)}, started)
        record = {"request": request, "inputs": inputs, "sources": listing, "model": model.to_json()}
        self._state.put(configured=record, configuring=False, listing=listing)
        return model

    def _listing(self, model: Model) -> list[str]:
        return untracked.listing(model, self._spec.source, self._dir)

    def _drop_objects_with_hidden_headers(self, new_files: set[str]) -> None:
        names = set(map(os.path.basename, new_files))
        for path, read in freshness.objects(self._dir, _NOT_OUTPUT).items() if names else ():
            if names.intersection(map(os.path.basename, read)):
                path.unlink()

    def _run_configure(self, cmake: locate.CMake, add_arch: bool = False, keep_inside: Sequence[str] = ()) -> Model:
        case = self._case
        # The cache would keep a removed -D, and a default that was since edited. Objects are not touched.
        (self._dir / "CMakeCache.txt").unlink(missing_ok=True)
        file_api.ask(self._dir)
        self._step("configure", commands.configure(case, self._spec, cmake, add_arch, keep_inside))
        return file_api.read(self._dir, self._spec.source, self._spec.binding)

    def _build(self, cmake: locate.CMake, model: Model, names: list[str], incremental: bool) -> None:
        case = self._case
        self._drop_stale_output(model)
        for target in self._linked_every_time(model.with_needs(names)):
            # Not by deleting what it made, which may lie among the user's files.
            Path(target.rules).with_name("link.txt").touch()
        started = freshness.clock(self._dir)
        self._state.put(finished=False, settled=None, building_since=started, incremental=incremental)
        steps = commands.build(case, self._spec, cmake, names, self._stages.listener.whole_output)
        try:
            for name, argv in steps.items():
                self._step(name, argv)
        except Stop as stop:
            if stop.status is Status.BUILD_FAILED:
                self._record_inputs(model, [], started, incremental)
            raise
        self._record_inputs(model, names, started, incremental)

    def _linked_every_time(self, built: list[Target]) -> list[Target]:
        outside = untracked.written_outside(built, self._dir)
        return [it for it in built if is_file(Path(it.rules)) and (it in outside or untracked.has_steps_after_link(it))]

    def _record_inputs(self, model: Model, finished: list[str], started: int, incremental: bool) -> None:
        """`finished` are the targets that were built."""
        objects = freshness.objects(self._dir, _NOT_OUTPUT)
        whole = list(model.targets.values()) if self._spec.builds_everything else model.with_needs(finished)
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


def checked_step(stages: Stages, name: str, argv: Argv, place: Path, lock: int) -> None:
    stage = stages.run(name, argv, place, stages.case.build_dir / folder.LOGS, inherit=(lock,))
    if stage.exit_code != 0 and stage.log:
        from ascrun.cmake import diagnose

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
