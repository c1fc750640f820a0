"""A project of each kind that passes, on a machine that can run it."""

from tests.cli.test_cce import CCE
from tests.cli.test_extensions import EXTENSION
from tests.cli.test_project_kinds import LEGACY, LIBRARY, TREE, UNITTEST
from tests.machine import PASSING, lists, program, write_tree
from tests.standins import ccec, operators

RELEASED = ("cmake", "legacy", "source", "leaf", "library", "commands", "operator", "caller")
KINDS = (*RELEASED, "cce", "extension")
TOOLCHAINS = ("cann", "bundled")

# It opens ../input, and so has to be started one folder down.
_COPIER = program(
    """char text[9] = "";
    fscanf(fopen("../input/x.bin", "r"), "%8s", text);
    fputs(text, fopen("../output/output.bin", "w"));"""
)
_WITH_SCRIPTS = {
    "CMakeLists.txt": lists(),
    "main.asc": _COPIER,
    "scripts/gen_data.py": "for name in 'input/x.bin', 'output/golden.bin':\n    open(name, 'w').write('42')",
    "scripts/verify_result.py": "import sys\n"
    "print('test pass' if open(sys.argv[1]).read() == open(sys.argv[2]).read() else '[ERROR] result error')",
}
_OWN_COMMANDS = {
    "main.cpp": PASSING,
    "ascrun.toml": '[commands]\nbuild = [["g++", "{source}/main.cpp", "-o", "main"]]\nrun = "{build}/main {soc}"',
}
# The files, and what the user names among them.
_PROJECTS = {
    "cmake": (_WITH_SCRIPTS, "."),
    "legacy": (LEGACY, "."),
    "source": ({"add.asc": PASSING}, "add.asc"),
    "leaf": (TREE, "samples/good"),
    "library": ({**LIBRARY, "answer_test.py": UNITTEST}, "."),
    "commands": (_OWN_COMMANDS, "."),
    "cce": (CCE, "."),
    "extension": (EXTENSION, "."),
}


def equip(machine, toolchain):
    """`cann` is a stand-in with msopgen and two cards."""
    if toolchain == "cann":
        operators.add_to(machine.add_cann(), 9)
        ccec.add_to(machine.cann)
        machine.add_npus()


def project(machine, kind):
    """The path to give to a command. A caller's operator is the folder above it, and is not deployed."""
    folder = machine.work / kind
    if kind in _PROJECTS:
        files, named = _PROJECTS[kind]
        return write_tree(folder, files) / named
    if machine.cann:
        write_tree(folder, {**operators.sources(), **operators.caller(folder="AclNNInvocation")})
    else:
        assert machine("new", folder, "--template", "operator").code == 0
    return folder / "AclNNInvocation" if kind == "caller" else folder
