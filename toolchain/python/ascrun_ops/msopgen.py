"""`msopgen gen`: a new operator project, or one more operator in a project."""

import argparse
import json
import os
import re
import sys
from pathlib import Path

from . import HOME, OperatorError, cann8, definition, names, starters, write

BAD_FRAMEWORK = 11
BAD_OUTPUT = 12
BAD_COMPUTE_UNIT = 14
BAD_MODE = 15
NO_PROJECT = 103
CANNOT_WRITE = 108
BAD_LANGUAGE = 237

PRESETS = "CMakePresets.json"
_FRAMEWORKS = ("tf", "tensorflow", "caffe", "pytorch", "onnx", "ms", "mindspore", "aclnn")
_SCRIPT = """\
\"\"\"A step of the build. cmake/config.cmake puts the bundled toolchain on this script's import path.\"\"\"

import sys

from ascrun_ops.cli import main

sys.exit(main(["{name}", *sys.argv[1:]]))
"""


def main(arguments: list[str]) -> None:
    options = _parser().parse_args(arguments)
    layout = os.environ.get("ASCRUN_MSOPGEN_LAYOUT") or "9"
    if layout not in ("8", "9"):
        raise OperatorError(f"ASCRUN_MSOPGEN_LAYOUT is {layout}; use 8 or 9", 2)
    if options.language.lower() != "cpp":
        raise OperatorError(f"-lan {options.language} needs real CANN; use -lan cpp", BAD_LANGUAGE)
    if options.framework.lower() not in _FRAMEWORKS:
        raise OperatorError(f"-f {options.framework} is not one of {', '.join(_FRAMEWORKS)}", BAD_FRAMEWORK)
    if options.mode not in ("0", "1"):
        raise OperatorError(f"-m {options.mode} is not a mode; 0 starts a project, and 1 adds to one", BAD_MODE)
    units = compute_units(options.compute_unit)
    operator = definition.read(options.input, options.operator, units)
    project: Path = options.output
    if project.exists() and not project.is_dir():
        raise OperatorError(f"{project} is not a folder", BAD_OUTPUT)

    if options.mode == "0":
        files, presets = _skeleton(layout) | starters.files(operator, layout), _new_presets(units)
    else:
        presets = _extended_presets(project, units)
        files = starters.files(operator, "8" if (project / "cmake" / "config.cmake").exists() else "9")
    for name in [*files, *([PRESETS] if options.mode == "0" else [])]:
        if os.path.lexists(project / name):
            raise OperatorError(f"{project / name} exists; nothing was written", CANNOT_WRITE)
    try:
        for name, text in {**files, PRESETS: presets}.items():
            write(project / name, text, executable=name.endswith(".sh"))
    except OSError as error:
        raise OperatorError(f"cannot write {error.filename}: {error.strerror}", CANNOT_WRITE) from error
    sys.stdout.buffer.write(os.fsencode(f"Generated {operator.type} for {', '.join(units)} in {project}\n"))


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="msopgen", description="The msopgen of ascrun's bundled toolchain.")
    gen = parser.add_subparsers(dest="command", required=True).add_parser("gen", help="generate an operator project")
    gen.add_argument("-i", "--input", type=Path, required=True, help="the operator's JSON definition")
    gen.add_argument("-c", "--compute_unit", required=True, help="ai_core-<SoC>, or several with commas between")
    gen.add_argument("-out", "--output", type=Path, default=Path(), help="the project's folder")
    gen.add_argument("-op", "--operator", help="which operator, if the definition has several")
    gen.add_argument("-m", "--mode", default="0", help="0 starts a project, and 1 adds to one")
    gen.add_argument("-lan", "--language", default="py", help="must be cpp; CANN's default is py")
    gen.add_argument("-f", "--framework", default="tf", help="checked, but no framework plugin is generated")
    return parser


def compute_units(text: str) -> list[str]:
    # A SoC's name wins over a family's, as in CANN: Ascend910B is a chip of the family ascend910.
    # A variant, such as Ascend950PR, may go without its number.
    socs = {soc.lower(): unit for soc, unit in names.unit_of_soc().items()}
    variants = {soc.partition("_")[0]: unit for soc, unit in socs.items() if re.search(r"[a-z]_", soc)}
    known = {unit: unit for unit in socs.values()} | variants | socs
    units = []
    for word in text.split(","):
        core, _, soc = word.strip().lower().partition("-")
        if core != "ai_core" or soc not in known:
            raise OperatorError(f"-c {word} is not ai_core-<SoC> with a SoC of the chip table", BAD_COMPUTE_UNIT)
        units.append(known[soc])
    return list(dict.fromkeys(units))


def _skeleton(layout: str) -> dict[str, str]:
    files = {
        str(path.relative_to(root)): path.read_text(encoding="utf-8")
        for root in (HOME / "templates" / "common", HOME / "templates" / layout)
        for path in root.rglob("*")
        if path.is_file()
    }
    if layout == "8":
        files["scripts/install.sh"] = (HOME / "installer" / "install.sh").read_text(encoding="utf-8")
        files |= {f"cmake/util/{name}.py": _SCRIPT.format(name=name) for name in cann8.SCRIPTS}
    return files


def _new_presets(units: list[str]) -> str:
    variables = {
        "CMAKE_BUILD_TYPE": ("STRING", "Release"),
        "ENABLE_SOURCE_PACKAGE": ("BOOL", "False"),
        "ENABLE_BINARY_PACKAGE": ("BOOL", "True"),
        "ASCEND_COMPUTE_UNIT": ("STRING", ";".join(units)),
        "vendor_name": ("STRING", "customize"),
        "ASCEND_CANN_PACKAGE_PATH": ("PATH", str(HOME)),
        "ASCEND_PYTHON_EXECUTABLE": ("STRING", sys.executable),
    }
    preset = {
        "name": "default",
        "generator": "Unix Makefiles",
        "binaryDir": "${sourceDir}/build_out",
        "cacheVariables": {name: {"type": kind, "value": value} for name, (kind, value) in variables.items()},
    }
    return json.dumps({"version": 1, "configurePresets": [preset]}, indent=4) + "\n"


def _extended_presets(project: Path, units: list[str]) -> str:
    try:
        presets = json.loads((project / PRESETS).read_bytes())
        variable = presets["configurePresets"][0]["cacheVariables"]["ASCEND_COMPUTE_UNIT"]
        variable["value"] = ";".join(dict.fromkeys([*variable["value"].split(";"), *units]))
    except (OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise OperatorError(f"-m 1 needs a generated project, and {project} is not one", NO_PROJECT) from error
    return json.dumps(presets, indent=4) + "\n"
