"""Compiling through ccache."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from ascrun.cann import tools
from ascrun.core import process
from ascrun.core.errors import HostError
from ascrun.core.files import read_text_or_empty, real, short_digest, signature, up_to_repository_root
from ascrun.core.model import CacheUse, Case
from ascrun.core.stages import Stages

LAUNCHER = Path(__file__).resolve().parent / "ccache_scripts" / "launch.sh"
# The vendor's sub-builds and operator builds hand these to the kernel compiler, and no other launcher reaches it.
LAUNCHER_VARIABLES = ("CMAKE_C_COMPILER_LAUNCHER", "CMAKE_CXX_COMPILER_LAUNCHER")
_LOG = ".ascrun-ccache.log"


def program(environment: Mapping[str, str]) -> str:
    if found := process.which("ccache", environment):
        return found
    raise HostError("ccache was not found", "Install it (apt install ccache, or dnf install ccache), or drop --ccache.")


def operator_defines(case: Case, environment: Mapping[str, str]) -> dict[str, str]:
    return dict.fromkeys(LAUNCHER_VARIABLES, program(environment)) if case.ccache else {}


def variables(case: Case, environment: Mapping[str, str], sources: Path | None = None) -> dict[str, str]:
    """`sources` is the folder below which paths do not count, so that another checkout has the same hits."""
    if not case.ccache:
        return {}
    repository = up_to_repository_root(case.recipe.root)[-1]
    sources = sources or (repository if os.path.lexists(repository / ".git") else case.recipe.root)
    # bisheng is only a driver: the rest of its install, and the host's C++ compiler, shape the object too.
    host_compiler = process.which((environment.get("CXX") or "g++").split()[0], environment)
    compiler = (tools.fingerprint(case.toolchain), signature(real(Path(host_compiler))) if host_compiler else "")
    defaults = {"CCACHE_BASEDIR": str(sources), "CCACHE_NOHASHDIR": "1"}
    return {
        **{name: value for name, value in defaults.items() if name not in environment},
        "ASCRUN_CCACHE": program(environment),
        "ASCRUN_COMPILER_ID": short_digest(compiler, str(case.toolchain.home), environment.get("CXX")),
        "CCACHE_STATSLOG": str(case.build_dir / _LOG),
    }


@contextmanager
def counted(stages: Stages, sources: Path | None = None, visible: Iterable[str] = ()) -> Iterator[None]:
    """Sets ccache up for the stages that run inside, and counts its hits.

    ccache checks only the headers that an earlier compile read, and misses a new one that hides them. So a hit also
    takes the same `visible` files.
    """
    log, before = stages.case.build_dir / _LOG, stages.environment
    added = variables(stages.case, before, sources)
    if added:
        base = f"{added.get('CCACHE_BASEDIR') or before['CCACHE_BASEDIR']}/"
        names = sorted(name.removeprefix(f"{stages.case.build_dir}/").removeprefix(base) for name in visible)
        # Where ccache starts the compiler itself, it knows only that file, which may be a wrapper.
        namespace = short_digest(names, added["ASCRUN_COMPILER_ID"])
        added["CCACHE_NAMESPACE"] = before.get("CCACHE_NAMESPACE", "ascrun") + namespace
    stages.environment = {**before, **added}
    log.unlink(missing_ok=True)
    try:
        yield
    finally:
        stages.environment = before
        outcomes = read_text_or_empty(log, 1 << 30).split("\n")
        hits, misses = sum(line.endswith("_cache_hit") for line in outcomes), outcomes.count("cache_miss")
        stages.cache_uses += [CacheUse(hits, hits + misses)] if hits or misses else []
