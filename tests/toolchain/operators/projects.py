"""Generating, building, installing and calling an operator project by hand."""

import json
import shutil
from pathlib import Path

from tests.toolchain.support import ROOT

EXAMPLE = ROOT / "examples" / "reduce_sum_op"
TBE = "op_impl/ai_core/tbe"


def edit(path, old, new):
    text = path.read_text()
    assert text.count(old) == 1
    path.write_text(text.replace(old, new))


class Project:
    def __init__(self, toolchain, folder):
        self.toolchain = toolchain
        self.folder = folder
        self.source = folder / "project"
        self.build = folder / "build"
        self.vendor = folder / "opp" / "vendors" / "customize"

    def generate(self, *options, definition=EXAMPLE / "ReduceSumCustom.json", soc="Ascend910B1", layout="9"):
        if not isinstance(definition, Path):
            (self.folder / "definition.json").write_text(json.dumps(definition))
            definition = self.folder / "definition.json"
        command = ["msopgen", "gen", "-i", definition, "-c", f"ai_core-{soc}", "-lan", "cpp", "-out", self.source]
        return self.toolchain.run(*command, *options, cwd=self.folder, ASCRUN_MSOPGEN_LAYOUT=layout)

    def overlay(self, folder=EXAMPLE / "ReduceSumCustom"):
        shutil.copytree(folder, self.source, dirs_exist_ok=True)

    def preset(self):
        (preset,) = json.loads((self.source / "CMakePresets.json").read_text())["configurePresets"]
        return {name: variable["value"] for name, variable in preset["cacheVariables"].items()}

    def configure(self, **variables):
        defines = [f"-D{name}={value}" for name, value in (self.preset() | variables).items()]
        command = ["cmake", "-G", "Unix Makefiles", "-S", self.source, "-B", self.build, *defines]
        return self.toolchain.run(*command, cwd=self.folder)

    def make(self, target):
        return self.toolchain.run("cmake", "--build", self.build, "--target", target, cwd=self.folder)

    def package(self, **variables):
        for step in (lambda: self.configure(**variables), lambda: self.make("binary"), lambda: self.make("package")):
            done = step()
            assert done.returncode == 0, done.stdout + done.stderr
        (package,) = self.build.glob("custom_opp_*.run")
        return package

    def install(self, package):
        self.toolchain.check(package, "--quiet", "--nox11", f"--install-path={self.folder}/opp", cwd=self.folder)

    def libraries(self):
        return Path(self.toolchain.check("host-libraries", cwd=self.folder).stdout.strip())

    def compile_caller(self, source):
        api, libraries, caller = self.vendor / "op_api", self.libraries(), self.folder / "caller"
        search = [f"-I{self.toolchain.home}/include", f"-I{api}/include", f"-L{libraries}", f"-L{api}/lib"]
        linked = ["-lascendcl", "-lcust_opapi", "-lacl_op_compiler", "-lnnopbase", "-lacl_rt"]
        self.toolchain.check("c++", "-std=c++11", "-Wall", "-Werror", source, *search, *linked, "-o", caller, cwd=api)
        self.caller, self.caller_libraries = caller, libraries

    def call(self, *arguments, vendor=None, **variables):
        search = f"{vendor or self.vendor}/op_api/lib:{self.caller_libraries}"
        return self.toolchain.run(self.caller, *arguments, cwd=self.folder, LD_LIBRARY_PATH=search, **variables)
