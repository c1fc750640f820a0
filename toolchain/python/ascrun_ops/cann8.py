"""The scripts in a CANN 8 project's cmake/util, which the project's own func.cmake calls by name."""

import argparse
import itertools
import re
from collections.abc import Callable
from pathlib import Path

from . import OperatorError, Unsupported, ops_info, rules
from .kernels import KernelBuild
from .prototype import HostCode, Operator


def _options(arguments: list[str], *flags: str) -> argparse.Namespace:
    """The callers also pass options about CANN's own way of compiling, which are left unread."""
    parser = argparse.ArgumentParser(allow_abbrev=False)
    for flag in flags:
        parser.add_argument(flag, required=True)
    return parser.parse_known_args(arguments)[0]


def _operators_of(ini: str) -> list[Operator]:
    """CANN keeps a file for each compute unit. Here its name only says which unit is meant."""
    unit = re.sub(r"^aic-|-ops-info\.ini$", "", Path(ini).name)
    operators = HostCode.generated_in(Path(ini).parent).on_unit(unit)
    if not operators:
        raise OperatorError(f"no operator has an AddConfig for {unit}")
    return operators


def _write_ops_info(arguments: list[str]) -> None:
    ini, output = arguments
    ops_info.write_ops_info(Path(output), _operators_of(ini))


def _print_operators(arguments: list[str]) -> None:
    for operator in _operators_of(_options(arguments, "--ini-file").ini_file):
        print(f"{operator.type}-{operator.file_name}")


def _add_options(arguments: list[str]) -> None:
    path, operator_type, *rest = arguments
    units = list(itertools.takewhile(lambda word: not word.startswith("-"), rest))
    rules.append(Path(path), operator_type, units, rest[len(units) :])


def _compile_kernel(arguments: list[str]) -> None:
    flags = "--op-name --src-file --compute-unit --compile-options --config-ini --tiling-lib --output-path --json-file"
    options = _options(arguments, *flags.split())
    if options.compile_options:
        raise Unsupported("OPTIONS of add_simple_kernel_compile")
    build = KernelBuild(Path(options.config_ini).parent, Path(options.tiling_lib))
    kernel, unit = Path(options.src_file), options.compute_unit
    build.compile(build.host.operators[options.op_name], unit, kernel, kernel.parent, Path(options.output_path, unit))
    # The rule that makes this file has no dependencies, so it would describe the first definition for ever.
    ops_info.write_ops_info(Path(options.json_file), build.host.on_unit(unit))


def _write_kernel_index(arguments: list[str]) -> None:
    folder = Path(_options(arguments, "-p").p)
    ops_info.write_kernel_index(folder, folder)


def _require_kernel_folder(arguments: list[str]) -> None:
    """CANN adds lookup keys to the kernels' JSON files here. The AclNN library finds a kernel without them."""
    folder = Path(_options(arguments, "-p").p)
    if not folder.is_dir():
        raise OperatorError(f"no kernel was compiled into {folder}")


SCRIPTS: dict[str, Callable[[list[str]], None]] = {
    "parse_ini_to_json": _write_ops_info,
    "ascendc_get_op_name": _print_operators,
    "ascendc_gen_options": _add_options,
    "ascendc_compile_kernel": _compile_kernel,
    "ascendc_ops_config": _write_kernel_index,
    "insert_simplified_keys": _require_kernel_folder,
}
