"""A program that calls an operator through AclNN. It is built against one package, and must load that one."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

from ascrun.cann.environment import prepend
from ascrun.core.stages import Stages
from ascrun.deploy import callers, installed
from ascrun.kinds.packaged import Packaged
from ascrun.launch.built import Built


class Caller(Packaged):
    build_sets_environment = True

    def build(self, stages: Stages, lock: int, python: str | None, *, fresh: bool, launch: bool) -> Built:
        case, environment = stages.case, stages.environment
        chosen = callers.package_for(case, environment)
        libraries = callers.runtime_libraries(case, environment)
        environment.update(prepend(environment, "LD_LIBRARY_PATH", libraries))
        packages = installed.variables([chosen], environment) if chosen else installed.variables_for(case, environment)
        environment.update(packages)
        shadowed = {**environment, **callers.build_variables(case, chosen, libraries, environment)}
        products = self.build_system(case, python).run(replace(stages, environment=shadowed), lock, fresh)
        built = self.for_run(case, products)
        if chosen is None:
            return built
        check = partial(callers.confirm_loaded, chosen.folder)
        return replace(built, variables=callers.LOADER_VARIABLES, checks=[check])
