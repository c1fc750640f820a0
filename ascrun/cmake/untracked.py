"""What a build depends on although CMake and make do not look at it. By hand, a wiped folder hides all of this."""

from __future__ import annotations

import itertools
import os
import re
import shlex
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from ascrun.cann import installs
from ascrun.cmake import trace as traces
from ascrun.cmake import watch
from ascrun.cmake.file_api import Model, Target
from ascrun.cmake.spec import CMakeSpec
from ascrun.cmake.watch import ANY_VARIABLE, Watch
from ascrun.core import process
from ascrun.core.files import is_dir, is_file, own_folder, read_text_or_empty, real, up_to_repository_root
from ascrun.core.model import Case
from ascrun.core.recipe import HEADER_SUFFIXES, SOURCE_SUFFIXES
from ascrun.project import reach, sources

_SYSTEM = ("/usr/include", "/usr/lib", "/usr/lib64", "/usr/share", "/usr/bin", "/usr/local/bin", "/etc")
_NO_FILES = ("/dev/", "/proc/", "/sys/")
_NAMED_VARIABLE = re.compile(r"ENV\{([^}]*)\}|\$\((\w+)\)")  # make expands the second form
_OF_COMPILERS = (r"CMAKE_\w+", "LIBRARY_PATH", "LD_RUN_PATH", "C_INCLUDE_PATH", "COMPILER_PATH", "GCC_EXEC_PREFIX")
_OF_SEARCHES = (r"\w*PATH", r"\w+_(ROOT|DIR|HOME|PREFIX)", "VIRTUAL_ENV", "LIB", "INCLUDE")
_HEADER_VARIABLES = ("CPATH", "CPLUS_INCLUDE_PATH", "C_INCLUDE_PATH")
_HEADER_OPTION = re.compile(r"-(?:I|isystem|iquote|idirafter)(.*)")


def of_configuring(
    case: Case, spec: CMakeSpec, model: Model, environment: Mapping[str, str], is_incremental: bool
) -> Watch:
    """Without `is_incremental` no compile tells what it read, so every source counts."""
    own_files = {name for name in model.inputs if not _is_toolchains(name, case)}
    trace = traces.read(case.build_dir, own_files, spec.source)
    # Callers keep their CMake project in src/, and their headers beside it.
    root = str(case.recipe.folder if spec.source.is_relative_to(case.recipe.folder) else spec.source)

    def outside(paths: Iterable[str]) -> list[str]:
        """Those that are not watched as part of the project, and are neither ours nor the system's."""
        found = (it for it in set(paths) if not Path(it).is_relative_to(root) or is_file(Path(it)) or "/.git/" in it)
        return sorted(it for it in found if _may_be_input(it, case))

    named = outside(filter(os.path.exists, trace.named)) if trace.is_opaque or not is_incremental else []
    code = [Path(name) for name in named if name.endswith((*SOURCE_SUFFIXES, *HEADER_SUFFIXES))]
    included = outside(
        str(it.path) for it in sources.with_headers(code, [Path(it) for it in named if is_dir(Path(it))])
    )
    # A package's own CMake files are inputs once it is found. Before that, only its coming can be seen.
    searched = _folders_in(environment, "CMAKE_PREFIX_PATH", "CMAKE_MODULE_PATH") if trace.searches else []
    read = outside(_within_reach(trace, Path(root), environment)) if trace.is_opaque else []
    texts = (read_text_or_empty(Path(name)) for name in model.inputs)
    names = {first or second for text in texts for first, second in _NAMED_VARIABLE.findall(text)}
    names.update(trace.variables, case.recipe.reads_environment, case.environment)
    reads_any = trace.is_opaque or any("$" in name for name in names)
    return Watch(
        present=sorted(path for path in trace.tested if not path.startswith(f"{case.build_dir}/")),
        names=[root, *outside(searched)],
        listings=sorted(it for it in trace.listed if it != root and _may_be_input(it, case)),
        sources=[*model.inputs, *([root, *named, *included] if not is_incremental else ())],
        everything=[root, *sorted({*named, *included, *read})] if trace.is_opaque else [],
        variables=[
            *sorted(name for name in names if name.isidentifier()),
            *_OF_COMPILERS,
            *_OF_SEARCHES * trace.searches,
            *[ANY_VARIABLE] * reads_any,
        ],
    )


def _folders_in(environment: Mapping[str, str], *names: str) -> list[str]:
    return [folder for name in names for folder in environment.get(name, "").split(":") if os.path.isabs(folder)]


def _within_reach(trace: traces.Trace, root: Path, environment: Mapping[str, str]) -> Iterator[str]:
    """What the programs that a build starts are likely to read, beyond the project."""
    yield from trace.read
    programs = [found for word in trace.programs if word and (found := process.which(word, environment))]
    yield from programs
    yield from map(str, reach.of_scripts(map(Path, (*trace.read, *programs)), root))
    yield from _folders_in(environment, "PKG_CONFIG_PATH", "PYTHONPATH")
    values = (value for name, value in environment.items() if watch.may_matter(name) and os.path.isabs(value))
    yield from filter(os.path.isfile, values)
    if "git" in trace.programs:
        # In a linked work tree, .git is a file that names its folder, and the branches lie two further up.
        marker = up_to_repository_root(root)[-1] / ".git"
        own = marker.parent / read_text_or_empty(marker).removeprefix("gitdir:").strip() if is_file(marker) else marker
        shared = own / read_text_or_empty(own / "commondir").strip()
        yield from (os.path.normpath(it) for it in (own / "HEAD", shared / "refs", shared / "packed-refs"))


def _is_toolchains(path: str, case: Case) -> bool:
    return real(Path(path)).is_relative_to(installs.identity(case.toolchain.home)) or path.startswith(
        f"{case.toolchain.home}/"
    )


def _may_be_input(name: str, case: Case) -> bool:
    path = Path(name)
    if path.is_relative_to(case.build_dir) or name.startswith(_NO_FILES):
        return False
    if not is_dir(path):
        return True
    # Named as a place to work or to search in, not as something to read whole.
    is_wide = len(path.parts) <= 2 or path == Path.home() or name in ("/usr/local", str(case.build_dir.parent))
    is_fixed = any(path.is_relative_to(place) for place in (*_SYSTEM, own_folder("cache")))
    return not is_wide and not is_fixed and not _is_toolchains(name, case)


def compiled(case: Case, targets: Iterable[Target], environment: Mapping[str, str]) -> tuple[list[str], Watch]:
    """The sources and the user's headers, and the places where a new file would hide one or satisfy __has_include."""
    targets = list(targets)
    searched = _folders_in(environment, *_HEADER_VARIABLES)
    for target in targets:
        searched += target.include_dirs
        for words in (_words(text) for text in {entry.command for entry in target.compiles}):
            options = ((_HEADER_OPTION.fullmatch(word), after) for word, after in itertools.pairwise([*words, ""]))
            searched += [os.path.join(_working_folder(target), it[1] or after) for it, after in options if it]
    folders = [
        Path(it) for it in dict.fromkeys(searched) if not it.startswith(_SYSTEM) and not _is_toolchains(it, case)
    ]
    found = sources.with_headers((Path(entry.source) for target in targets for entry in target.compiles), folders)
    places = {str(top / name) for it in found for name in it.includes for top in (it.path.parent, *folders)}
    # The assembler's .incbin leaves no trace in a dependency file.
    embeds = any("incbin" in it.code.lower() for it in found)
    texts = {part for it in found for text in it.strings for part in text.split('"') if part} if embeds else ()
    tops = {*folders, *(it.path.parent for it in found)}
    embedded = [str(top / text) for text in texts for top in tops if "\0" not in text and is_file(top / text)]
    generated = f"{case.build_dir}/"
    return [str(it.path) for it in found], Watch(
        present=sorted(path for path in places if not path.startswith(generated)),
        names=sorted(str(top) for top in tops if _may_be_input(str(top), case)) * any(it.problem for it in found),
        sources=sorted(embedded),
    )


def named_in_commands(targets: Iterable[Target], environment: Mapping[str, str]) -> tuple[set[str], set[str]]:
    """The files that compiles and links are given, in any option, and the places where -l would find another."""
    files, absent = set[str](), set[str]()
    for target in targets:
        texts = {target.link, *(text for entry in target.compiles for text in (entry.command, entry.arguments))}
        words = [part for text in texts for word in _words(text) for part in word.split(",")]
        start = _working_folder(target)
        folders = [word[2:] or after for word, after in itertools.pairwise([*words, ""]) if word[:2] == "-L"]
        folders += _folders_in(environment, "LIBRARY_PATH")
        libraries = [name for word in words if word.startswith("-l") for name in _library_names(word[2:])]
        for path in (os.path.join(start, top, name) for top in folders for name in libraries):
            (files if os.path.isfile(path) else absent).add(path)
        given = (os.path.join(start, re.sub(r"^(@|-T|-[^=/]*=)", "", word).strip('"')) for word in words)
        files.update(os.path.normpath(path) for path in given if os.path.isfile(path))
    return files, absent


def _library_names(name: str) -> Iterator[str]:
    yield from [name[1:]] if name.startswith(":") else (f"lib{name}.so", f"lib{name}.a")


def _words(command: str) -> list[str]:
    try:
        return shlex.split(command)
    except ValueError:
        return command.split()


def _working_folder(target: Target) -> str:
    return target.rules.rpartition("/CMakeFiles/")[0]


def written_outside(targets: Iterable[Target], build_dir: Path) -> list[Target]:
    """Every mode and scenario would share the one file, and make would take another's for up to date."""
    return [target for target in targets if any(not Path(path).is_relative_to(build_dir) for path in target.artifacts)]
