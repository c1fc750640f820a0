"""A project that its config's [commands] build."""

from __future__ import annotations

from dataclasses import replace

from ascrun.cmake.targets import Products
from ascrun.core.model import Case
from ascrun.core.recipe import HEADER_SUFFIXES, SOURCE_SUFFIXES, fill
from ascrun.core.source_files import source_files
from ascrun.kinds.base import Backend, Flags
from ascrun.kinds.build_systems import BuildSystem, CommandBuild
from ascrun.launch import variables
from ascrun.launch.built import Built


class OwnCommands(Backend):
    has_cmake_project = False

    def build_system(self, case: Case, python: str | None) -> BuildSystem:
        values = variables.placeholders(case, python=python)
        return CommandBuild([fill(template, values) for template in case.recipe.build], self.expected_products(case))

    def for_run(self, case: Case, products: Products) -> Built:
        sources = [it for it in source_files(case.recipe.folder) if it.suffix in (*SOURCE_SUFFIXES, *HEADER_SUFFIXES)]
        return Built(products.programs, sources, search_paths={"LD_LIBRARY_PATH": [case.build_dir]})

    def with_flags(self, case: Case, flags: Flags) -> Case:
        added = {"ASCFLAGS": flags.kernel, "CXXFLAGS": flags.host, "LDFLAGS": flags.link}
        joined = {
            key: " ".join((case.environment.get(key, f"${key}"), *words)) for key, words in added.items() if words
        }
        return replace(case, environment={**case.environment, **joined})
