"""What CMake says it configured. The one adapter around scikit-build-core's File API reader."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Container
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from ascrun.core.errors import BuildError
from ascrun.core.files import MAX_SOURCE_BYTES, read_text_or_empty

if TYPE_CHECKING:
    from scikit_build_core.file_api.model import codemodel

_API = Path(".cmake/api/v1")


class Compile(NamedTuple):
    source: str
    language: str
    command: str  # the flags, then the generated rule, which may add its own
    arguments: str  # for an editor


class Target(NamedTuple):
    name: str
    type: str
    folder: str
    artifacts: list[str]
    compiles: list[Compile]
    include_dirs: list[str]
    link: str
    needs: list[str]
    rules: str = ""  # its Makefile


class Model(NamedTuple):
    targets: dict[str, Target]
    inputs: list[str]  # the files that configuring read
    cache: dict[str, str]

    def with_needs(self, names: list[str]) -> list[Target]:
        """The targets, and all that they depend on."""
        found = list(dict.fromkeys(names))
        for name in found:
            found += [needed for needed in self.targets[name].needs if needed not in found]
        return [self.targets[name] for name in found]

    def to_json(self) -> dict[str, Any]:
        targets = {
            name: {**target._asdict(), "compiles": [entry._asdict() for entry in target.compiles]}
            for name, target in self.targets.items()
        }
        return {**self._asdict(), "targets": targets}

    @staticmethod
    def from_json(document: dict[str, Any]) -> Model:
        targets = {
            name: Target(**{**target, "compiles": [Compile(**entry) for entry in target["compiles"]]})
            for name, target in document["targets"].items()
        }
        return Model(targets, document["inputs"], document["cache"])


def ask(build_dir: Path) -> None:
    query = build_dir / _API / "query"
    query.mkdir(parents=True, exist_ok=True)
    for name in ("codemodel-v2", "cache-v2", "cmakeFiles-v1"):
        (query / name).touch()


def read(build_dir: Path, source_dir: Path, variables: Container[str] = ()) -> Model:
    """`variables` are the cache entries to keep, beside those of the mode, arch and compilers."""
    from scikit_build_core.file_api.reply import load_reply_dir

    try:
        reply = load_reply_dir(build_dir / _API / "reply").reply
    except Exception as error:  # the reader raises whatever it meets, exception groups included
        raise BuildError(
            f"cannot read CMake's description of {build_dir}: {error}", "Try again with --fresh."
        ) from None
    if reply.codemodel_v2 is None or reply.cache_v2 is None or reply.cmakefiles_v1 is None:
        raise BuildError(f"CMake did not describe {build_dir}", "Try again with --fresh.")
    described = reply.codemodel_v2.configurations[0].targets
    names = {target.id: target.name for target in described}
    targets = {target.name: _target(target, names, build_dir, source_dir) for target in described}
    inputs = [
        str(source_dir / entry.path)
        for entry in reply.cmakefiles_v1.inputs
        if not entry.isGenerated and not entry.isCMake
    ]
    cache = {
        entry.name: entry.value
        for entry in reply.cache_v2.entries
        if entry.name in variables or re.search("ARCH|MODE|SOC_|_COMPILER$", entry.name)
    }
    return Model(targets, sorted(set(inputs)), cache)


def _rules(folder: Path) -> tuple[list[str], str]:
    """The compile and link lines of the generated Makefiles. The File API leaves out flags that are part of a rule."""
    lines = read_text_or_empty(folder / "build.make", MAX_SOURCE_BYTES).splitlines()
    return [line for line in lines if "_FLAGS)" in line], read_text_or_empty(folder / "link.txt")


def _target(target: codemodel.Target, names: dict[str, str], build_dir: Path, source_dir: Path) -> Target:
    own_folder = build_dir / target.paths.build / "CMakeFiles" / f"{target.name}.dir"
    rules, link_rule = _rules(own_folder)
    compiles = []
    for group in target.compileGroups:
        flags = " ".join(fragment.fragment for fragment in group.compileCommandFragments)
        words = [*(f"-D{entry.define}" for entry in group.defines), *(f"-I{entry.path}" for entry in group.includes)]
        for index in group.sourceIndexes:
            source = os.path.normpath(source_dir / target.sources[index].path)
            rule = next((line for line in rules if f"/{os.path.basename(source)}.o" in line), "")
            compiles.append(Compile(source, group.language, f"{flags} {rule}", f"{shlex.join(words)} {flags}"))
    fragments = (target.link.commandFragments if target.link else None) or []
    return Target(
        name=target.name,
        type=target.type,
        folder=os.path.normpath(source_dir / target.paths.source),
        artifacts=[os.path.normpath(build_dir / artifact.path) for artifact in target.artifacts],
        compiles=compiles,
        include_dirs=list({str(include.path): None for group in target.compileGroups for include in group.includes}),
        link=link_rule or " ".join(fragment.fragment for fragment in fragments),
        needs=[names[dependency.id] for dependency in target.dependencies if dependency.id in names],
        rules=str(own_folder / "build.make"),
    )
