"""Running commands in the environment that a toolchain's set_env.sh gives."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[2]
PROGRAMS = Path(__file__).parent / "programs"
FAULT_EXIT_CODE = 70

Done = subprocess.CompletedProcess[str]


class Toolchain:
    def __init__(self, home: Path, cache: Path) -> None:
        self.home = home
        self.cache = cache
        foreign = ("ASC", "CAMODEL_", "CMAKE_", "MAKE", "MFLAGS")
        base = {name: value for name, value in os.environ.items() if not name.startswith(foreign)}
        base |= {"XDG_CACHE_HOME": str(cache), "ASCRUN_TOOLCHAIN_PYTHON": sys.executable}
        # cmake and ninja come with the Python environment where the system has none.
        base["PATH"] += os.pathsep + str(Path(sys.executable).parent)
        script = ["bash", "-c", 'source "$1" && env -0', "bash", str(home / "set_env.sh")]
        listing = subprocess.run(script, env=base, capture_output=True, check=True).stdout
        self.env = dict(os.fsdecode(entry).split("=", 1) for entry in listing.split(b"\0") if entry)

    @classmethod
    def copy_to(cls, folder: Path, cache: Path) -> "Toolchain":
        shutil.copytree(ROOT / "toolchain", folder / "toolchain", ignore=shutil.ignore_patterns("__pycache__"))
        shutil.copytree(ROOT / "presets", folder / "presets")
        return cls(folder / "toolchain", cache)

    def run(self, *command: str | Path, cwd: Path, **variables: str) -> Done:
        return subprocess.run(
            command,
            cwd=cwd,
            env=self.env | variables,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=600,
            check=False,
        )

    def check(self, *command: str | Path, cwd: Path, **variables: str) -> Done:
        done = self.run(*command, cwd=cwd, **variables)
        assert done.returncode == 0, f"{command} exited with {done.returncode}\n{done.stdout}\n{done.stderr}"
        return done

    def configure(self, source: Path, build: Path, *options: str, mode: str = "cpu", arch: str = "dav-2201") -> Done:
        switches = [f"-DCMAKE_ASC_RUN_MODE={mode}", f"-DCMAKE_ASC_ARCHITECTURES={arch}"]
        return self.check("cmake", "-S", source, "-B", build, *switches, *options, cwd=source)

    def build(self, build: Path) -> str:
        """Build, and return the commands that ran."""
        return self.check("cmake", "--build", build, "--verbose", cwd=build).stdout


def line_of(source: Path, marker: str) -> int:
    """The number of the one line that ends with the comment `// marker`."""
    lines = source.read_text(encoding="utf-8", errors="replace").splitlines()
    (number,) = (number for number, line in enumerate(lines, 1) if line.endswith(f"// {marker}"))
    return number


def run_on_image(toolchain, program, folder, regions, size, *arguments, total=0, fails=None):
    """Give a program a file of equal regions, and return them as it left them; or stderr, if it `fails` as expected."""
    image = folder / "image.bin"
    image.write_bytes(b"".join(region.tobytes().ljust(size, b"\0") for region in regions).ljust(total * size, b"\0"))
    done = toolchain.run(program, image, *map(str, arguments), cwd=folder)
    assert done.returncode == (fails or 0), done.stderr
    if fails is not None:
        return done.stderr
    assert done.stderr == ""
    after = image.read_bytes()
    return [np.frombuffer(after, region.dtype, region.size, index * size) for index, region in enumerate(regions)]
