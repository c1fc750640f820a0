"""What CMake says it configured, from its File API."""

from __future__ import annotations

import json
import os
import re
import shlex
from collections.abc import Container
from pathlib import Path
from typing import Any, NamedTuple

from ascrun.core.errors import BuildError
from ascrun.core.files import MAX_SOURCE_BYTES, read_text_or_empty

_API = Path(".cmake/api/v1")
_QUERIES = ("codemodel-v2", "cache-v2", "cmakeFiles-v1")
_KEPT_VARIABLES = re.compile("ARCH|MODE|SOC_|_COMPILER$")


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
    for name in _QUERIES:
        (query / name).touch()


def read(build_dir: Path, source_dir: Path, variables: Container[str] = ()) -> Model:
    """`variables` are the cache entries to keep, beside those of the mode, arch and compilers."""
    try:
        return _read(build_dir, source_dir, variables)
    except (OSError, ValueError, LookupError) as error:
        raise BuildError(
            f"cannot read CMake's description of {build_dir}: {error}", "Try again with --fresh."
        ) from None


def _read(build_dir: Path, source_dir: Path, variables: Container[str]) -> Model:
    """As plain JSON: a typed reader converts every field, which took half of ascrun's own time in a first night."""
    folder = build_dir / _API / "reply"

    def load(reference: dict[str, str]) -> Any:
        return json.loads((folder / reference["jsonFile"]).read_bytes().decode(errors="surrogateescape"))

    replies = load({"jsonFile": max(folder.glob("index-*.json")).name})["reply"]
    codemodel, cache, files = (load(replies[name]) for name in _QUERIES)
    described = [load(reference) for reference in codemodel["configurations"][0]["targets"]]
    names = {target["id"]: target["name"] for target in described}
    inputs = (it["path"] for it in files["inputs"] if not it.get("isGenerated") and not it.get("isCMake"))
    kept = (it for it in cache["entries"] if it["name"] in variables or _KEPT_VARIABLES.search(it["name"]))
    return Model(
        {target["name"]: _target(target, names, build_dir, source_dir) for target in described},
        sorted({str(source_dir / path) for path in inputs}),
        {entry["name"]: entry["value"] for entry in kept},
    )


def _rules(folder: Path) -> tuple[list[str], str]:
    """The compile and link lines of the generated Makefiles. The File API leaves out flags that are part of a rule."""
    lines = read_text_or_empty(folder / "build.make", MAX_SOURCE_BYTES).splitlines()
    return [line for line in lines if "_FLAGS)" in line], read_text_or_empty(folder / "link.txt")


def _target(target: dict[str, Any], names: dict[str, str], build_dir: Path, source_dir: Path) -> Target:
    def listed(owner: dict[str, Any], name: str, key: str) -> list[str]:
        """CMake leaves out a list that is empty."""
        return [item[key] for item in owner.get(name, ())]

    own_folder = build_dir / target["paths"]["build"] / "CMakeFiles" / f"{target['name']}.dir"
    rules, link_rule = _rules(own_folder)
    compiles, include_dirs = [], list[str]()
    for group in target.get("compileGroups", ()):
        flags = " ".join(listed(group, "compileCommandFragments", "fragment"))
        includes = [str(Path(path)) for path in listed(group, "includes", "path")]
        words = [*(f"-D{define}" for define in listed(group, "defines", "define")), *(f"-I{it}" for it in includes)]
        include_dirs += includes
        for index in group["sourceIndexes"]:
            source = os.path.normpath(source_dir / target["sources"][index]["path"])
            rule = next((line for line in rules if f"/{os.path.basename(source)}.o" in line), "")
            compiles.append(Compile(source, group["language"], f"{flags} {rule}", f"{shlex.join(words)} {flags}"))
    return Target(
        name=target["name"],
        type=target["type"],
        folder=os.path.normpath(source_dir / target["paths"]["source"]),
        artifacts=[os.path.normpath(build_dir / path) for path in listed(target, "artifacts", "path")],
        compiles=compiles,
        include_dirs=list(dict.fromkeys(include_dirs)),
        link=link_rule or " ".join(listed(target.get("link", {}), "commandFragments", "fragment")),
        needs=[names[needed] for needed in listed(target, "dependencies", "id") if needed in names],
        rules=str(own_folder / "build.make"),
    )
