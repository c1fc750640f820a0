"""One project's part of a CMake tree, and how it answers to different -D values."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property, lru_cache
from pathlib import Path

from ascrun.core.chips import spell_arch
from ascrun.core.mode import MODES
from ascrun.core.recipe import Origin, arch_values
from ascrun.project.cmake.condition import UNKNOWN
from ascrun.project.cmake.model import Folder, Reader, Setting, Target

ARCH_VARIABLE = "CMAKE_ASC_ARCHITECTURES"
MODE_VARIABLE = "CMAKE_ASC_RUN_MODE"
LEGACY_MODE_VARIABLE = "RUN_MODE"
_ARCH_FLAG = re.compile(r"--npu-arch[= ]\"?(?:(?:dav-)?\$\{(\w+)\}|([\w-]+))")
_ARCH_NAME = re.compile(r"(?i)(dav[-_]?)?\d{4}")
_COMMENT = re.compile(r"(?m)(^|\s)#.*")


@lru_cache(maxsize=4096)  # the leaves of a tree share most of their files
def _line_of(pattern: str, text: str) -> int:
    match = re.search(pattern, text)
    return text.count("\n", 0, match.start()) + 1 if match else 0


class View:
    """`folder` is the root itself for a whole project. A leaf sees its own folder and those above it."""

    def __init__(self, reader: Reader, root: Path, folder: Path, archs: Sequence[str]) -> None:
        self.reader = reader
        self.root = root
        self.folder = folder
        self._archs = archs
        self._plain = self._folders({})

    def _folders(self, defines: Mapping[str, str]) -> list[Folder]:
        tree = self.reader.tree(self.root, defines)
        if self.folder == self.root:
            return list(tree.values())
        return [tree[folder] for folder in (*reversed(self.folder.parents), self.folder) if folder in tree]

    def targets(self, defines: Mapping[str, str]) -> dict[str, Target]:
        tree = self.reader.tree(self.root, defines)
        own = list(tree.values()) if self.folder == self.root else [tree.get(self.folder, Folder())]
        return {name: target for folder in own for name, target in folder.targets.items()}

    def each_arch(self, fixed: Mapping[str, str]) -> Iterator[dict[str, str]]:
        """The -D values for every arch, the project's own first."""
        for arch in dict.fromkeys(filter(None, (self.default_arch, *self._archs))):
            yield {**fixed, **self.with_arch(arch)}

    def installs(self, defines: Mapping[str, str]) -> list[tuple[list[str], Origin]]:
        return self.reader.tree(self.root, defines).get(self.folder, Folder()).installs

    @cached_property
    def _texts(self) -> dict[Path, str]:
        files = [file for folder in self._plain for file in folder.files]
        return {file: _COMMENT.sub(r"\1", self.reader.text(file)) for file in files}

    def mentions(self, pattern: str) -> Origin | None:
        found = ((file, _line_of(pattern, text)) for file, text in self._texts.items())
        return next((Origin(file, line) for file, line in found if line), None)

    @cached_property
    def variables(self) -> set[str]:
        """What a -D can set: cache entries, and variables that are read without being set."""
        return {name for folder in self._plain for name in (*folder.defaults, *folder.unset_reads)}

    @property
    def external_projects(self) -> list[Path]:
        return [path for folder in self._plain for path in folder.external_projects]

    @cached_property
    def environment(self) -> tuple[str, ...]:
        return tuple(sorted({name for folder in self._plain for name in folder.environment}))

    def default(self, variable: str) -> Setting | None:
        return next((folder.defaults[variable] for folder in self._plain if variable in folder.defaults), None)

    def choices(self, variable: str) -> Setting | None:
        return next((folder.choices[variable] for folder in self._plain if variable in folder.choices), None)

    @cached_property
    def uses_asc(self) -> bool:
        return (
            self.mentions(r"(?i:find_package|enable_language)\s*\(\s*ASC\b|(?i:project)\s*\([^)]*\bASC\b") is not None
        )

    @cached_property
    def is_legacy(self) -> bool:
        # RUN_MODE and SOC_VERSION prove nothing: projects that use the ASC package have them too.
        return not self.uses_asc and self.mentions(r"ascendc\.cmake|ascendc_kernel_cmake|\btikicpulib\b") is not None

    @cached_property
    def _arch_flags(self) -> list[tuple[str, str]]:
        return [flag for text in self._texts.values() for flag in _ARCH_FLAG.findall(text)]

    @cached_property
    def arch_variables(self) -> tuple[str, ...]:
        in_flags = {name for name, _ in self._arch_flags}
        own = [
            name
            for name in sorted(self.variables)
            if name in in_flags or ("ARCH" in name.upper() and self._names_an_arch(name))
        ]
        return tuple(dict.fromkeys([*([] if self.is_legacy else [ARCH_VARIABLE]), *own]))

    def _names_an_arch(self, variable: str) -> bool:
        default = self.default(variable)
        return default is not None and (default.value.startswith("dav-") or bool(_ARCH_NAME.fullmatch(default.value)))

    @cached_property
    def arch_prefixes(self) -> dict[str, str]:
        """What stands before the number, for the variables in which that is not `dav-`."""
        prefixes = {}
        for name in self.arch_variables:
            default = self.default(name)
            if self.mentions(rf"--npu-arch[= ]\"?dav-\$\{{{re.escape(name)}\}}"):
                prefixes[name] = ""
            elif default and (spelt := _ARCH_NAME.fullmatch(default.value)) and spelt[1] != "dav-":
                prefixes[name] = spelt[1] or ""
        return prefixes

    @property
    def mode_variables(self) -> tuple[str, ...]:
        if self.is_legacy:
            return (LEGACY_MODE_VARIABLE,)
        own = self.default(LEGACY_MODE_VARIABLE)
        return (MODE_VARIABLE, *([LEGACY_MODE_VARIABLE] if own and own.value in MODES else []))

    @property
    def forwards_arch(self) -> bool:
        return bool(self._arch_flags) or self.mentions("--cce-aicore-arch") is not None

    @property
    def fixed_arch(self) -> str | None:
        """The one that every --npu-arch names, if there is one."""
        named = {literal for _, literal in self._arch_flags}
        return spell_arch(named.pop()) if len(named) == 1 else None

    @cached_property
    def default_arch(self) -> str | None:
        hard_coded = [literal for _, literal in self._arch_flags]
        defaults = [setting.value for name in self.arch_variables if (setting := self.default(name))]
        forced = [setting.value for setting in self.forced(self.arch_variables).values()]
        ordered = [*defaults, *hard_coded] if len(set(hard_coded)) > 1 else [*hard_coded, *forced, *defaults]
        return next(filter(None, map(spell_arch, ordered)), None)

    def with_arch(self, arch: str) -> dict[str, str]:
        return arch_values(self.arch_variables, self.arch_prefixes, arch)

    def with_mode(self, mode: str) -> dict[str, str]:
        return dict.fromkeys(self.mode_variables, mode)

    def overrides(self, defines: Mapping[str, str]) -> dict[str, Setting]:
        return {name: setting for folder in self._folders(defines) for name, setting in folder.overrides.items()}

    def forced(self, variables: Sequence[str]) -> dict[str, Setting]:
        """Those that the project sets whatever was passed. An unknown value keeps conditional fallbacks out."""
        return self.overrides(dict.fromkeys(variables, UNKNOWN + "given"))

    @cached_property
    def can_reject(self) -> bool:
        return self.folder != self.root or self.mentions(r"FATAL_ERROR|SEND_ERROR|\bFORCE\b|return\s*\(") is not None

    def accepted(
        self, values: Sequence[str], setting: Callable[[str], dict[str, str]], fixed: Mapping[str, str]
    ) -> tuple[tuple[str, ...], Origin] | None:
        """The values that the project does not stop at, and one place where it stops; None if it takes them all.

        An objection that holds for every value is about something else, and so counts against none.
        """
        if len(values) < 2 or not self.can_reject:
            return None
        objections = {value: self.objections({**fixed, **setting(value)}) for value in values}
        constant = set.intersection(*objections.values())
        # An override is an objection only where the project makes it for some scenarios: elsewhere it is a mistake.
        unconditional = {found.origin for found in self.forced(list(setting(values[0]))).values()}
        specific = {value: found - constant - unconditional for value, found in objections.items()}
        places = sorted(set().union(*specific.values()), key=lambda origin: (str(origin.file), origin.line))
        taken = tuple(value for value in values if not specific[value])
        return (taken, places[0]) if places and taken else None

    def objections(self, defines: Mapping[str, str]) -> set[Origin]:
        found = {origin for folder in self._folders(defines) for origin in folder.fatal}
        found |= {setting.origin for setting in self.overrides(defines).values()}
        if not self.targets(defines):
            found.add(Origin(self.folder / "CMakeLists.txt", note="it defines no target otherwise"))
        return found
