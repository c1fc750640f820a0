"""Sorting a bisheng command line into what the driver acts on and what the host compiler gets."""

import os
import shlex

from . import ARCHS, DriverError, NeedsRealCann

ASC = "asc"
CXX = "c++"
LINKER_INPUT = "linker"

_LANGUAGE_BY_SUFFIX = {".asc": ASC, ".cce": ASC, ".cpp": CXX, ".cc": CXX, ".cxx": CXX, ".C": CXX, ".c": "c"}
_LANGUAGE_BY_NAME = {"asc": ASC, "cce": ASC, "c++": CXX, "c": "c", "none": None}
_ACTIONS = {"-c": "compile", "-dc": "compile", "-E": "preprocess", "-lib": "archive", "-fsyntax-only": "check"}
_WITH_VALUE = {"-I", "-D", "-U", "-include", "-imacros", "-isystem", "-iquote", "-idirafter", "-isysroot", "--param"}
_LINKER_WITH_VALUE = {"-L", "-l", "-Xlinker", "-u", "-z", "-T"}
_LINKER_FLAGS = {"-shared", "-rdynamic", "-pie", "-no-pie", "-s", "-static-libstdc++", "-static-libgcc"}
# These steer the generation of device code, and there is none.
_DEVICE_ONLY = ("--cce-", "--asc-", "--enable-simt", "--sanitizer", "--gcc-toolchain=", "-Xaicore-")
_DEVICE_ONLY_WITH_VALUE = {"-mllvm"}
_MAX_RESPONSE_DEPTH = 8


class Options:
    def __init__(self) -> None:
        self.action = "link"
        self.arch: str | None = None
        self.mode: str | None = None
        self.auto_sync = True
        # Otherwise a file has only what it includes, as with tikicpulib.
        self.has_builtins = True
        self.is_ccec_link = False
        self.output: str | None = None
        self.flags: list[str] = []
        # Sources, objects and libraries with their languages, in the order that the linker must see.
        self.inputs: list[tuple[str, str]] = []
        self.depfile_flags: list[str] = []
        self.depfile: str | None = None

    @property
    def sources(self) -> list[tuple[str, str]]:
        return [entry for entry in self.inputs if entry[1] != LINKER_INPUT]

    def links(self, argument: str) -> bool:
        return (argument, LINKER_INPUT) in self.inputs


def parse(arguments: list[str]) -> Options:
    options = Options()
    language: str | None = None
    pending = _expand_response_files(arguments, 0)[::-1]

    def value_of(flag: str) -> str:
        if not pending:
            raise DriverError(f"{flag} needs a value")
        return pending.pop()

    while pending:
        word = pending.pop()
        name, equals, attached = word.partition("=")
        if name == "--npu-arch":
            options.arch = attached if equals else value_of(name)
        elif name == "--cce-aicore-arch":
            options.arch = _arch_of_core(attached if equals else value_of(name))
        elif word == "--cce-build-static-lib":
            options.action = "archive"
        elif word == "--cce-fatobj-link":
            options.is_ccec_link = True
        elif word == "--tikicpulib":
            options.mode, options.has_builtins = "cpu", False
        elif name == "--run-mode":
            options.mode = attached if equals else value_of(name)
        elif name == "--cce-auto-sync":
            options.auto_sync = attached not in ("off", "false")
        elif word in _ACTIONS:
            options.action = "preprocess" if options.action == "preprocess" else _ACTIONS[word]
        elif word == "--asc-aicore-lang":
            language = ASC
        elif word.startswith("-x"):
            language = _language_named(word[2:] or value_of(word))
        elif word.startswith("-o"):
            options.output = word[2:] or value_of(word)
        elif word.startswith("-MF"):
            options.depfile = word[3:] or value_of(word)
        elif word.startswith(("-MT", "-MQ")):
            options.depfile_flags += [word[:3], word[3:] or value_of(word)]
        elif word in ("-MD", "-MMD", "-MP"):
            options.depfile_flags.append(word)
        elif word in ("-S", "-M", "-MM", "-static"):
            raise DriverError(f"{word} is not supported by the bundled toolchain")
        elif word in _WITH_VALUE:
            value = value_of(word)
            options.flags += [word + value] if len(word) == 2 else [word, value]
        elif word in _LINKER_WITH_VALUE:
            value = value_of(word)
            parts = [word + value] if word in ("-L", "-l") else [word, value]
            options.inputs += [(part, LINKER_INPUT) for part in parts]
        elif word in _LINKER_FLAGS or word.startswith(("-l", "-L", "-Wl,", "-fuse-ld=")):
            options.inputs.append((word, LINKER_INPUT))
        elif word in _DEVICE_ONLY_WITH_VALUE:
            value_of(word)
        elif word.startswith(_DEVICE_ONLY):
            continue
        elif word.startswith("-"):
            options.flags.append(word)
        else:
            options.inputs.append((word, _language_of(word, language)))
    _validate(options)
    return options


def _arch_of_core(core: str) -> str:
    """ccec names a kind of core, such as dav-c220-vec."""
    archs = {"dav-c220": "dav-2201", "dav-c310": "dav-3510", "dav-m200": "dav-2002", "dav-m300": "dav-3002"}
    if (arch := archs.get(core.removesuffix("-vec").removesuffix("-cube"))) is None:
        raise NeedsRealCann(f"[bundled] needs real CANN: --cce-aicore-arch={core}")
    return arch


def _language_named(name: str) -> str | None:
    if name not in _LANGUAGE_BY_NAME:
        raise NeedsRealCann(f"[bundled] needs real CANN: the language {name}")
    return _LANGUAGE_BY_NAME[name]


def _language_of(path: str, chosen: str | None) -> str:
    suffix = os.path.splitext(path)[1]
    if suffix in (".o", ".a", ".so") or ".so." in os.path.basename(path):
        return LINKER_INPUT
    return chosen or _LANGUAGE_BY_SUFFIX.get(suffix, LINKER_INPUT)


def _expand_response_files(arguments: list[str], depth: int) -> list[str]:
    expanded = []
    for word in arguments:
        if not (word.startswith("@") and os.path.isfile(word[1:])):
            expanded.append(word)
            continue
        if depth == _MAX_RESPONSE_DEPTH:
            raise DriverError(f"response files nest more than {_MAX_RESPONSE_DEPTH} deep at {word}")
        with open(word[1:], "rb") as file:
            try:
                expanded += _expand_response_files(shlex.split(os.fsdecode(file.read())), depth + 1)
            except ValueError as error:
                raise DriverError(f"cannot read {word}: {error}") from error
    return expanded


def _validate(options: Options) -> None:
    archs = " or ".join(ARCHS)
    if options.arch is not None and options.arch not in ARCHS:
        raise DriverError(f"--npu-arch={options.arch} is not supported by the bundled toolchain; use {archs}")
    if options.mode == "npu":
        raise DriverError("--run-mode=npu needs real CANN; the bundled toolchain has cpu and sim")
    if options.mode not in (None, "cpu", "sim"):
        raise DriverError(f"--run-mode={options.mode} is not a mode; use cpu or sim")
    if not any(not word.startswith("-") for word, _ in options.inputs):
        raise DriverError("no input files")
    if options.arch is None and any(language == ASC for _, language in options.sources):
        raise DriverError(f"--npu-arch is missing; use {archs}")
    if options.action not in ("link", "archive") and not options.sources:
        raise DriverError("no source files; give `-x asc` before a file whose name does not end in .asc")
    if options.action in ("compile", "preprocess") and options.output and len(options.sources) > 1:
        raise DriverError("-o cannot name the output of several source files")
    if options.action == "archive" and not options.output:
        raise DriverError("-lib needs -o")
    # ccec leaves the simulator to the program that links a library.
    has_mode = options.mode or options.links("-lruntime_camodel") or (options.is_ccec_link and options.links("-shared"))
    if options.action == "link" and not has_mode:
        raise DriverError("npu mode needs real CANN; with the bundled toolchain add --run-mode=cpu or --run-mode=sim")
