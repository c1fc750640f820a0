"""The `binary` and `package` targets of the stand-in's operator project, run in its build folder."""

import json
import os
import re
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

HERE = Path(__file__).parent
CORE = "op_impl/ai_core/tbe"
TILING = f"{CORE}/op_tiling/liboptiling.so"


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def registered(source, units):
    """Each operator, its file's name, and the requested units that its host code has."""
    seen = set()
    for text in (host.read_text() for host in sorted(source.glob("op_host/*.cpp"))):
        for name in re.findall(r"OP_ADD\((\w+)", text):
            if name in seen:
                sys.exit(f"error: multiple definition of {name}")
            seen.add(name)
            yield name, re.sub(r"(?<=[^A-Z])(?=[A-Z])", "_", name).lower(), [it for it in units if f'"{it}"' in text]


def tiling(source):
    return "".join(path.read_text() for path in sorted(source.glob("op_host/*.cpp")))


def binary(generation, source, units, compiler, flags):
    if " " in str(source):
        sys.exit("error: unrecognized arguments")  # the real command line is not quoted
    if generation == "7":
        # Only `package` makes the tiling library, and the kernel compiler takes the first that is installed.
        vendors = [
            *os.environ.get("ASCEND_CUSTOM_OPP_PATH", "").split(":"),
            *Path(os.environ["ASCEND_OPP_PATH"]).glob("vendors/*"),
        ]
        found = next((path for vendor in vendors if (path := Path(vendor, TILING)).exists()), None)
        if found is None or found.read_text() != tiling(source):
            sys.exit("[ERROR] the tiling struct is not registered")
    stamp = Path("autogen/copy_kernel_src.timestamp")
    if generation != "9" or not stamp.exists():
        shutil.copytree(source / "op_kernel", "kernel_source", dirs_exist_ok=True)
        write(stamp, "")
    for name, file, own_units in registered(source, units):
        kernel = next(path for path in sorted(source.glob(f"op_kernel/**/{file}*.cpp")))
        if kernel.is_symlink():
            sys.exit(f"error: {kernel} is a link")
        for unit in own_units:
            scratch, made = Path(f"op_kernel/{name}_{unit}"), Path(f"op_kernel/binary/{unit}/{file}/{name}_0.o")
            scratch.mkdir(parents=True, exist_ok=generation == "9")
            made.parent.mkdir(parents=True, exist_ok=True)
            command = [*compiler, "-fPIC", "-D__global__=", "-D__aicore__=", *flags, "-c", kernel, "-o", made]
            if subprocess.run(command).returncode:
                sys.exit(1)
            scratch.rmdir()


def package(generation, source, vendor, units):
    """Like the real one, it packs whatever is there. STANDIN_DAMAGE is a command that is run on the payload first."""
    shutil.rmtree("_CPack_Packages", ignore_errors=True)
    top = Path("_CPack_Packages/packages/vendors", vendor)
    described, code, objects = {}, "", []
    for name, file, own_units in registered(source, units):
        write(top / f"op_api/include/aclnn_{file}.h", f'extern "C" int aclnn{name}();\n')
        code += f'extern "C" {{ void {file}(int*); int aclnn{name}GetWorkspaceSize() {{ return 0; }}\n'
        code += f"int aclnn{name}() {{ int z = 1; {file}(&z); return z; }} }}\n"
        objects += sorted(Path("op_kernel/binary").glob(f"*/{file}/*.o"))[:1]
        for unit in own_units:
            described.setdefault(unit, {})[name] = {"opFile": {"value": file}}
    for unit, operators in described.items():
        write(top / f"{CORE}/config/{unit}/aic-{unit}-ops-info.json", json.dumps(operators))
        if generation != "7" or objects:
            shutil.copytree(f"op_kernel/binary/{unit}", top / CORE / "kernel" / unit)
    write(top / TILING, tiling(source))
    shutil.copytree(
        source / "op_kernel" if generation == "7" else "kernel_source", top / CORE / f"{vendor}_impl/dynamic"
    )
    write(Path("api.cpp"), code)
    write(top / "version.info", "custom_opp_compiler_version=1\n")
    (top / "op_api/lib").mkdir()
    subprocess.run(
        ["g++", "-shared", "-fPIC", "api.cpp", *objects, "-o", top / "op_api/lib/libcust_opapi.so"], check=True
    )
    installer = (HERE / "install.sh").read_text().replace("@VENDOR@", vendor).replace("@GENERATION@", generation)
    write(Path("_CPack_Packages/install.sh"), installer)
    subprocess.run(["bash", "-ec", os.environ.get("STANDIN_DAMAGE", "")], cwd=top, check=True)
    with tarfile.open("payload.tgz", "w:gz") as archive:
        archive.add("_CPack_Packages", ".")
    made = Path("custom_opp_standIn_x86_64.run")
    header = (HERE / "header.sh").read_bytes()
    header = header.replace(b"lists_options=yes", b"lists_options=") if generation == "7" else header
    made.write_bytes(header + Path("payload.tgz").read_bytes())
    made.chmod(0o750)
    shutil.copy(made, "_CPack_Packages")


if __name__ == "__main__":
    step, generation, source, vendor, units, cann, launcher, *flags = sys.argv[1:]
    if step == "binary":
        compiler = [*filter(None, launcher.removesuffix(":").split(";")), f"{cann}/bin/bisheng"]
        binary(generation, Path(source), units.split(";"), compiler, flags)
    else:
        package(generation, Path(source), vendor, units.split(";"))
