"""--install-modules, with real pip and a folder of tiny wheels in place of an index."""

import os
import signal
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from tests.machine import Machine, program, wait_for, write_tree

OPTION = "--install-modules"


def wheel(folder, distribution, version="1.0", module=None, requires=()):
    """Its module says which wheel it came from."""
    stem = f"{distribution.replace('-', '_')}-{version}"
    needs = "".join(f"Requires-Dist: {it}\n" for it in requires)
    files = {
        f"{module or distribution.replace('-', '_')}/__init__.py": f"ORIGIN = '{distribution} {version}'",
        f"{stem}.dist-info/METADATA": f"Metadata-Version: 2.1\nName: {distribution}\nVersion: {version}\n{needs}",
        f"{stem}.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        f"{stem}.dist-info/RECORD": "",
    }
    with zipfile.ZipFile(path := folder / f"{stem}-py3-none-any.whl", "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return path


class User(Machine):
    """One with an active virtual environment, which has NumPy and pip."""

    def __init__(self, folder):
        super().__init__(folder)
        self.add_cann()
        self.venv, self.wheels, self.cache = folder / "venv", folder / "wheels", folder / "cache"
        self.wheels.mkdir()
        subprocess.run([sys.executable, "-m", "venv", "--without-pip", self.venv], check=True)
        (self.site,) = self.venv.glob("lib/*/site-packages")
        for path in Path(pytest.__file__).parent.parent.iterdir():
            if path.name.partition("-")[0] in ("pip", "numpy", "numpy.libs"):
                (self.site / path.name).symlink_to(path)
        self.env.update(VIRTUAL_ENV=str(self.venv), XDG_CACHE_HOME=str(self.cache), ASCRUN_MODE="cpu")
        self.env.update(PIP_NO_INDEX="1", PIP_FIND_LINKS=str(self.wheels), PYTHONDONTWRITEBYTECODE="1")

    def has(self, *arguments, **options):
        with zipfile.ZipFile(wheel(self.folder, *arguments, **options)) as archive:
            archive.extractall(self.site)

    def needing(self, *modules, name="sample", files=None):
        lines = ["import numpy", *(f"import {it}\nprint({it}.ORIGIN)" for it in modules)]
        return self.project({"scripts/gen_data.py": "\n".join(lines), **(files or {})}, name)

    @property
    def environments(self):
        return sorted(path.parent for path in self.cache.glob("ascrun/python-1/*/*/pyvenv.cfg"))

    @property
    def own_files(self):
        return {path: path.lstat().st_mtime_ns for path in self.venv.rglob("*")}


@pytest.fixture
def user(tmp_path):
    return User(tmp_path)


def fix(reply):
    return reply.case["hints"][-1]["fix"]


def test_a_module_is_installed_once_and_only_when_asked_for(user):
    file, project, before = wheel(user.wheels, "ml-dtypes"), user.needing("ml_dtypes"), user.own_files
    refused = user("run", project)
    assert refused.outcome == ("error", 3) and OPTION in fix(refused) and not user.environments
    first = user("run", project, OPTION)
    assert first.outcome == ("passed", 0) and first.log("data") == "ml-dtypes 1.0\n" and "modules" in first.stages
    assert Path(first.case["python"]).is_relative_to(*user.environments) and user.own_files == before
    file.unlink()
    again = user("run", user.needing("ml_dtypes", name="other"), env={"ASCRUN_INSTALL_MODULES": 1})
    assert again.outcome == ("passed", 0) and "modules" not in again.stages
    assert user("run", project).outcome == ("error", 3)


def test_a_python_that_lacks_nothing_is_used_as_it_is(user):
    assert user("run", user.needing(), OPTION).case["python"] == str(user.venv / "bin/python3")


@pytest.mark.parametrize("name", ["evil_helper", "torch_npu"])
def test_a_name_that_is_not_listed_for_it_is_never_installed(user, name):
    wheel(user.wheels, name), wheel(user.wheels, "scipy")
    project = user.needing("scipy", name)
    assert OPTION not in fix(user("run", project))
    reply = user("run", project, OPTION)
    assert reply.outcome == ("error", 3) and reply.case["reason"].endswith(f"does not install {name}")
    assert not user.environments


def test_cpu_builds_are_taken_where_there_are_any(user):
    for version in ("2.0+cpu", "2.1+cpu", "2.2"):
        wheel(user.wheels, "torch", version)
    wheel(user.wheels, "tensorflow", "3.0"), wheel(user.wheels, "tensorflow-cpu", module="tensorflow")
    assert user("run", user.needing("torch", "tensorflow"), OPTION).log("data") == "torch 2.1+cpu\ntensorflow-cpu 1.0\n"
    assert "modules" not in user("run", user.needing("torch", name="less"), OPTION).stages


def test_otherwise_the_usual_build_is_taken_with_a_note(user):
    wheel(user.wheels, "torch"), wheel(user.wheels, "tensorflow")
    reply = user.plain("run", user.needing("torch", "tensorflow"), OPTION)
    assert reply.code == 0 and "no CPU build of torch" in reply.text and "no CPU build of tensorflow" in reply.text


def test_what_the_user_has_stays_visible_and_unchanged(user):
    user.has("torch-npu"), user.has("helper"), user.has("shared")
    wheel(user.wheels, "helper", "2.0"), wheel(user.wheels, "numpy", "99.0")
    wheel(user.wheels, "scipy", "1.0", requires=["helper>=2", "shared", "numpy"])
    wheel(user.wheels, "scipy", "2.0", requires=["numpy>=99"])
    project, before = user.needing("scipy", "torch_npu", "helper"), user.own_files
    assert user("run", project, OPTION).log("data") == "scipy 1.0\ntorch-npu 1.0\nhelper 2.0\n"
    assert user.own_files == before
    # The environment relied on this one.
    subprocess.run(["rm", "-r", *user.site.glob("shared*")], check=True)
    wheel(user.wheels, "shared")
    assert "modules" in user("run", project, OPTION).stages


@pytest.mark.parametrize("setting", ["user = true", "target = {site}", "prefix = {venv}", "root = {venv}"])
def test_the_users_pip_settings_choose_the_index_and_not_the_place(user, setting):
    wheel(user.wheels, "scipy")
    place = setting.format(site=user.site, venv=user.venv)
    (user.venv / "pip.conf").write_text(f"[install]\nfind-links = {user.wheels}\n{place}\n")
    before = user.own_files
    assert user("run", user.needing("scipy"), OPTION, env={"PIP_FIND_LINKS": ""}).outcome == ("passed", 0)
    assert user.own_files == before and not (user.home / ".local/lib").exists()


def test_a_python_without_pip_will_do(user):
    for path in user.site.glob("pip*"):
        path.unlink()
    wheel(user.wheels, "scipy")
    assert user("run", user.needing("scipy"), OPTION).outcome == ("passed", 0)


def test_a_config_may_turn_it_on_and_has_no_say_in_the_index(user):
    wheel(user.wheels, "scipy")
    project = user.needing("scipy", files={"ascrun.toml": 'install_modules = true\nenv.PIP_FIND_LINKS = "{source}"'})
    wheel(project, "scipy", "6.6")
    assert user("run", project, env={"ASCRUN_INSTALL_MODULES": 0}).outcome == ("error", 3) and not user.environments
    assert user("run", project).log("data") == "scipy 1.0\n"


def test_many_cases_share_one_install_and_one_failure(user):
    for name in "abcd":
        user.needing("scipy", name=name)

    def suite():
        cases = user("test", OPTION, "-j", 4).cases
        return {it["status"] for it in cases}, [it for it in cases if "modules" in [s["name"] for s in it["stages"]]]

    statuses, (tried,) = suite()
    assert statuses == {"error"} and "cannot install scipy" in tried["reason"] and not user.environments
    assert "No matching distribution" in Path(tried["log"]).read_text() and OPTION in tried["reproduce"]
    wheel(user.wheels, "scipy")
    statuses, (_,) = suite()
    assert statuses == {"passed"} and len(user.environments) == 1


def test_two_commands_share_one_install(user):
    wheel(user.wheels, "scipy")
    started = [user.start("run", "--json", user.needing("scipy", name=name), OPTION) for name in "ab"]
    replies = [user.finish(it) for it in started]
    assert [it.code for it in replies] == [0, 0] and sorted("modules" in it.stages for it in replies) == [False, True]


def test_a_wheel_without_the_module_is_not_kept(user):
    wheel(user.wheels, "scipy", module="other")
    assert "there is still no scipy" in user("run", user.needing("scipy"), OPTION).case["reason"]
    assert not user.environments


def hold_pip(user):
    """While the file is there, pip waits before it starts, and writes its id into it."""
    gate = user.folder / "gate"
    gate.touch()
    code = f"""import os, sys, time
if "pip" in sys.orig_argv and os.path.exists({str(gate)!r}):
    open({str(gate)!r}, "w").write(str(os.getpid()))
    while os.path.exists({str(gate)!r}):
        time.sleep(0.05)"""
    write_tree(user.site, {"gate.py": code, "gate.pth": "import gate"})
    return gate


def test_a_killed_install_is_not_used(user):
    wheel(user.wheels, "scipy")
    project, gate = user.needing("scipy"), hold_pip(user)
    running = user.start("run", project, OPTION)
    wait_for(gate.read_text)
    running.kill()
    os.kill(int(gate.read_text()), signal.SIGKILL)
    user.finish(running), gate.unlink()
    (unfinished,) = user.environments
    assert user("run", project, OPTION).outcome == ("passed", 0) and not unfinished.exists()


def test_an_install_has_a_deadline_and_is_no_expected_failure(user):
    config = 'timeouts.modules = 3\n[[expected_failures]]\nreason = "known"'
    hold_pip(user)
    reply = user("run", user.needing("scipy", files={"ascrun.toml": config}), OPTION)
    assert reply.outcome == ("error", 3) and "timeouts.modules" in reply.case["reason"] and not user.environments


def test_a_password_stays_out_of_every_log_and_report(user):
    # pip refuses a file URL with a host, in a traceback that quotes it whole.
    secret = {"PIP_FIND_LINKS": "file://me:hunter2@localhost/wheels"}
    project = user.needing("scipy")
    reply = user("run", project, OPTION, "-v", env=secret)
    assert reply.outcome == ("error", 3) and "****@localhost" in Path(reply.case["log"]).read_text()
    assert "hunter2" not in reply.text + user.plain("test", project, OPTION, env=secret).text
    files = [path for top in (user.cache, user.work, user.home) for path in top.rglob("*") if path.is_file()]
    assert [path for path in files if b"hunter2" in path.read_bytes()] == []


def test_a_dry_run_installs_nothing_and_can_be_pasted(user):
    wheel(user.wheels, "scipy")
    project = user.needing("scipy")
    assert "would stop here, for lack of scipy" in user.plain("run", project, "-n").out
    planned, script = user("run", project, OPTION, "-n"), user.plain("run", project, OPTION, "-n").out
    assert not user.environments and "scipy 1.0" in user.bash(script).out
    real = user("run", project, OPTION)
    assert (planned.stages, planned.case["python"]) == (real.stages, real.case["python"])
    assert "modules" not in user("run", project, OPTION, "-n").stages


def test_scripts_that_the_program_starts_get_the_modules(user):
    wheel(user.wheels, "scipy")
    files = {"main.asc": program('system("python3 scripts/verify_result.py");')}
    project = user.project({**files, "scripts/verify_result.py": "import scipy\nprint('test pass')"})
    assert user("run", project, OPTION).outcome == ("passed", 0)


def test_the_api_and_deploy_take_it(user):
    wheel(user.wheels, "scipy")
    code = f"import ascrun; print(ascrun.run({str(user.needing('scipy'))!r}, install_modules=True).status)"
    assert user.plain("-c", code, command=(sys.executable,)).out == "passed\n"
    assert OPTION in user.plain("deploy", "--help", env={"COLUMNS": 200}).out
