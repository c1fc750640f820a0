"""A script that runs in a fork of a warm Python cannot tell, and neither can its verdict."""

import json
import os
import signal
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import psutil
import pytest

from tests.machine import is_alive, lists, wait_for, write_tree

HEAD = '"""A script."""\nimport json, os, sys\nimport numpy as np\n'
SAYS_HOW = 'print("warm" if b"warm_server" in open("/proc/self/cmdline", "rb").read() else "cold")\n'
COLD = {"ASCRUN_WARM_PYTHON": 0}


def generating(host, script, files=None, name="sample"):
    return host.project({"scripts/gen_data.py": script, **(files or {})}, name=name)


def data_log(case):
    return Path(next(stage["log"] for stage in case["stages"] if stage["name"] == "data")).read_text()


def servers_of(host):
    found = psutil.process_iter(["cmdline", "environ"])
    ours = (it for it in found if (it.info["environ"] or {}).get("HOME") == str(host.home))
    return [it for it in ours if "warm_server" in " ".join(it.info["cmdline"] or ())]


def test_a_script_sees_what_it_would_see_in_a_python_of_its_own(host):
    script = """import signal, subprocess, helper
tags = os.environ.pop("ASCRUN_PROCESS_TAGS")
os.environ.pop("ASCRUN_WARM_PYTHON", None)
print(json.dumps({
    "names": {name: type(value).__name__ for name, value in globals().items()},
    "place": [__name__, __file__, __doc__, sys.modules["__main__"].__dict__ is globals(), os.getcwd(), helper.__file__],
    "python": [sys.argv, sys.orig_argv, sys.path, sys.executable, tuple(sys.flags)],
    "streams": [sys.stdout.encoding, sys.stdout.write_through, sys.stdin.read()],
    "environment": [dict(os.environ), sorted(subprocess.check_output(["env"], text=True).splitlines()), len(tags)],
    "process": [sorted(os.listdir("/proc/self/fd")), os.getsid(0) == os.getpid(), os.umask(0)],
    "signals": [str(signal.getsignal(number)) for number in range(1, 32)],
}))
"""
    project = generating(host, HEAD + SAYS_HOW + script, {"scripts/helper.py": ""})
    seen = {}
    for env in ({}, COLD):
        reply = host("run", project, "-m", "cpu", env=env)
        how, facts = reply.log("data").replace(reply.case["run_dir"], "RUN").splitlines()
        seen[how] = json.loads(facts)
    assert seen["warm"] == seen["cold"]


ENDINGS = {
    "an exit code": ("sys.exit(7)", 7),
    "an exit with a message": ('sys.exit("no good")', 1),
    "an exception": ("def f():\n    np.zeros(2) + np.zeros(3)\nf()", 1),
    "a failed assertion": ("assert np.allclose(1, 2)", 1),
    "a signal": ("os.abort()", -signal.SIGABRT),
    "an exit with no clean-up": ("os._exit(3)", 3),
    "a finalizer after an exit": (
        "class Check:\n    def __del__(self):\n        print(np.any(1))\ncheck = Check()\nsys.exit(0)",
        0,
    ),
    "a warning": ("np.float32(1) / np.float32(0)", 0),
    "work that is left for the exit": (
        "import atexit, threading\natexit.register(print, 'at exit')\nthreading.Timer(0.1, print, ['late']).start()\n"
        "unclosed = open(1, 'w', closefd=False)\nunclosed.write('held back')",
        0,
    ),
    "a pool of processes": (
        "import multiprocessing as m\ndef f(n):\n    return int((np.ones((n, n)) @ np.ones((n, n))).sum())\n"
        "if __name__ == '__main__':\n    with m.get_context('fork').Pool(2) as pool:\n"
        "        print(pool.map(f, [1, 300]))",
        0,
    ),
}


@pytest.mark.parametrize("ending", ENDINGS)
def test_it_ends_in_the_same_way(host, ending):
    text, code = ENDINGS[ending]
    project = generating(host, f"{HEAD}{SAYS_HOW}{text}\n")
    warm, cold = (host("run", project, "-m", "cpu", env=env) for env in ({}, COLD))
    assert warm.stage("data")["exit_code"] == cold.stage("data")["exit_code"] == code
    assert warm.outcome == cold.outcome and (warm.code == 0) == (code == 0)
    assert warm.log("data").startswith("warm\n") and warm.log("data")[4:] == cold.log("data")[4:]
    assert not servers_of(host)


def test_cases_share_neither_random_numbers_nor_what_a_script_changed(host):
    script = """import random
print(os.getppid(), np.random.rand(), random.random(), hasattr(np, "marked"), os.environ.get("MARKED"))
np.marked = os.environ["MARKED"] = "yes"
np.random.seed(0)
print(np.random.randint(1000))
"""
    for name in "abc":
        generating(host, HEAD + script, name=name)
    said = [data_log(case).split() for case in host("test", "-m", "cpu", "-j", 1).cases]
    parents, by_numpy, by_python, *rest = map(set, zip(*said, strict=True))
    assert (len(parents), len(by_numpy), len(by_python)) == (1, 3, 3)
    assert rest == [{"False"}, {"None"}, {"684"}] and not servers_of(host)


def test_each_case_has_its_own_module_path_and_chip(host):
    for name, arch in (("a", "dav-2201"), ("b", "dav-2201"), ("c", "dav-3510")):
        library = write_tree(host.folder / name.replace("c", "b"), {"extra.py": f"NAME = {name.replace('c', 'b')!r}"})
        script = f'{HEAD}{SAYS_HOW}import extra\nprint(extra.NAME, os.environ["ASCRUN_CHIP"].split(",")[1])'
        generating(host, script, {"ascrun.toml": f'arch = "{arch}"\nenv.PYTHONPATH = "{library}"'}, name)
    said = [data_log(case).split() for case in host("test", "-m", "cpu", "-j", 1).cases]
    assert said == [["warm", "a", "dav-2201"], ["warm", "b", "dav-2201"], ["warm", "b", "dav-3510"]]


SPECIAL = {
    "code before the import": ('import os\nos.environ["OMP_NUM_THREADS"] = "1"\nimport numpy\n', {}),
    "a helper before the import": ("import helper, numpy\n", {"scripts/helper.py": ""}),
    "no NumPy": ("import os\n", {}),
    "a neighbour that hides NumPy": ("import numpy\nassert numpy.OWN\n", {"scripts/numpy.py": "OWN = 1"}),
    "a neighbour that hides a standard module": (HEAD, {"scripts/json.py": ""}),
    "a folder put first": (HEAD + "sys.path.insert(0, 'lib')\n", {}),
    "a helper that puts one first": (
        HEAD + "import helper\n",
        {"scripts/helper.py": "import sys\nsys.path[:0] = ['x']"},
    ),
    "a relative module path": (HEAD, {"ascrun.toml": 'env.PYTHONPATH = "input"'}),
    "a safe path": (HEAD, {"ascrun.toml": "env.PYTHONSAFEPATH = 1" if sys.version_info >= (3, 11) else None}),
    "a site hook that prints": (HEAD, {"ascrun.toml": 'env.PYTHONPATH = "{source}"', "sitecustomize.py": "print(1)"}),
    "a site hook that seeds": (
        HEAD,
        {"ascrun.toml": 'env.PYTHONPATH = "{source}"', "sitecustomize.py": "import numpy\nnumpy.random.seed(0)"},
    ),
    "the setting": (HEAD, {"ascrun.toml": "warm_python = false"}),
}


@pytest.mark.parametrize("what", [what for what, (_, files) in SPECIAL.items() if None not in files.values()])
def test_a_script_for_which_it_could_matter_has_a_python_of_its_own(host, what):
    head, files = SPECIAL[what]
    reply = host("run", generating(host, head + SAYS_HOW, files), "-m", "cpu")
    assert reply.outcome == ("passed", 0) and reply.log("data").split()[-1] == "cold"


def test_a_wrapper_may_choose_another_python_each_time(host):
    wrapper = write_tree(host.bin, {"chooser": f'#!/bin/sh\nexec {sys.executable} "$@"\n'}) / "chooser"
    wrapper.chmod(0o755)
    assert host("run", generating(host, HEAD + SAYS_HOW), "-m", "cpu", "--python", wrapper).log("data") == "cold\n"


def test_a_numpy_that_is_replaced_during_the_run_is_loaded_again(host):
    library = write_tree(host.folder / "lib", {"numpy/__init__.py": "AGE = 1", "numpy/random.py": "def seed(): pass"})
    script = f"{HEAD}{SAYS_HOW}print(np.AGE)\nopen(np.__file__, 'w').write(f'AGE = {{np.AGE + 10}}')\n"
    for name in "ab":
        generating(host, script, name=name)
    cases = host("test", "-m", "cpu", "-j", 1, env={"PYTHONPATH": library}).cases
    assert sorted(data_log(case).split() for case in cases) == [["warm", "1"], ["warm", "11"]]


MADE_BY_THE_BUILD = {
    "a folder for modules": (
        'PYTHONPATH = "{build}/made:{source}/defaults"',
        "mkdir made && echo WANT = 2 > made/ref.py",
        "import ref; print(ref.WANT)",
    ),
    "a module that hides a loaded one": (
        'PYTHONPATH = "{source}/defaults"',
        "echo 'WANT = 2; randbits = lambda n: 4' > $SOURCE/defaults/secrets.py",
        "import secrets; print(secrets.WANT)",
    ),
    "a site hook": (
        'PYTHONPATH = "{source}/hooks"',
        "echo 'WANT = 2 ' > $SOURCE/hooks/sitecustomize.py",
        "import sitecustomize; print(sitecustomize.WANT)",
    ),
    "an installed package": (
        'NOTHING = ""',
        "echo $SOURCE/other > $(echo $SOURCE/../../venv/lib/*/site-packages)/more.pth",
        "print(__import__('ref').WANT)",
    ),
    "a folder for libraries": (
        'LD_LIBRARY_PATH = "{build}/made:$LD_LIBRARY_PATH"',
        "mkdir made && echo 'int want() { return 2; }' | cc -x c -shared -o made/libref.so -",
        "import ctypes; print(ctypes.CDLL('libref.so').want())",
    ),
}


@pytest.mark.parametrize("what", MADE_BY_THE_BUILD)
def test_a_script_finds_what_the_build_made_after_the_warm_python_had_started(host, what):
    variable, command, script = MADE_BY_THE_BUILD[what]
    loaded = host.folder / "loaded"
    files = {
        "CMakeLists.txt": lists("add_custom_target(more ALL COMMAND sh ${CMAKE_SOURCE_DIR}/more.sh)"),
        "more.sh": f"SOURCE=$(dirname $0)\nuntil [ -e {loaded} ]; do sleep 0.05; done\n{command}",
        "ascrun.toml": f"env.{variable}",
        "defaults/ref.py": "WANT = 1",
        "other/ref.py": "WANT = 2",
        "hooks/sitecustomize.py": "WANT = 1",
    }
    venv.create(host.folder / "venv", symlinks=True)
    write_tree(next(host.folder.glob("venv/lib/*/site-packages")), {"ours.pth": sysconfig.get_path("platlib")})
    project = generating(host, HEAD + SAYS_HOW + script, files)
    process = host.start("run", project, "-m", "cpu", "--json", "--python", host.folder / "venv/bin/python")
    wait_for(lambda: any(map(has_greeted, servers_of(host))))
    loaded.touch()
    assert host.finish(process).log("data").split() == ["warm", "2"]


def has_greeted(server):
    """It writes nothing before that."""
    return server.io_counters().write_count > 0


def test_an_import_that_hangs_is_bound_by_the_deadline_and_by_ctrl_c(host):
    hook = "import subprocess as s, sys\ns.Popen([sys.executable, '-Ic', 'import time; time.sleep(600) # warm_server'])"
    library = write_tree(host.folder / "lib", {"numpy/__init__.py": f"{hook}.wait()"})
    project, env = generating(host, HEAD), {"PYTHONPATH": library}
    assert host("run", project, "-m", "cpu", "--timeout", 1, env=env).outcome == ("timeout", 1)
    assert not servers_of(host)
    process = host.start("test", project, "-m", "cpu", env=env)
    wait_for(lambda: len(servers_of(host)) == 2 and len(list(project.glob("build/*/_runs/*/.bin"))) == 2)
    process.send_signal(signal.SIGINT)
    assert host.finish(process).code == 130 and not servers_of(host)


def test_ctrl_c_just_as_a_script_is_forked_ends_it(host):
    mark = host.folder / "forked"
    hook = f"import os, time\nos.register_at_fork(after_in_child=lambda: (open('{mark}', 'w'), time.sleep(600)))"
    library = write_tree(host.folder / "lib", {"sitecustomize.py": hook})
    process = host.start("run", generating(host, HEAD), "-m", "cpu", env={"PYTHONPATH": library})
    wait_for(mark.exists)
    process.send_signal(signal.SIGINT)
    assert host.finish(process).code == 130 and not servers_of(host)


LINGERS = """import time
if os.fork() == 0:
    os.setsid()
    os.closerange(0, 3)
    open("{0}.part", "w").write(str(os.getpid()))
    os.rename("{0}.part", "{0}")
    time.sleep(600)
while not os.path.exists("{0}"):
    time.sleep(0.01)
"""


@pytest.mark.parametrize(("then", "outcome"), [("", ("passed", 0)), ("time.sleep(600)", ("timeout", 1))])
def test_nothing_that_a_script_started_outlives_it(host, then, outcome):
    mark = host.folder / "pid"
    reply = host("run", generating(host, HEAD + SAYS_HOW + LINGERS.format(mark) + then), "-m", "cpu", "--timeout", 5)
    assert reply.outcome == outcome and reply.log("data") == "warm\n"
    assert not is_alive(int(mark.read_text())) and not servers_of(host)


@pytest.mark.parametrize("verb", ["run", "test"])
def test_ctrl_c_ends_the_script_and_the_warm_python(host, verb):
    mark = host.folder / "pid"
    process = host.start(verb, generating(host, HEAD + LINGERS.format(mark) + "time.sleep(600)"), "-m", "cpu")
    wait_for(mark.exists)
    assert len(servers_of(host)) == 3
    process.send_signal(signal.SIGINT)
    assert host.finish(process).code == 130
    wait_for(lambda: not servers_of(host))


def test_it_does_not_outlive_an_ascrun_that_is_killed(host):
    mark = host.folder / "pid"
    files = {"ascrun.toml": f'commands.run = ["sh", "-c", "echo $$ > {mark}; exec sleep 60"]'}
    process = host.start("run", generating(host, HEAD, files), "-m", "cpu")
    wait_for(lambda: mark.exists() and mark.read_text())
    assert len(servers_of(host)) == 1
    process.kill()
    host.finish(process)
    wait_for(lambda: not servers_of(host))
    os.kill(int(mark.read_text()), signal.SIGKILL)


def test_a_script_whose_exit_code_is_lost_is_no_pass_and_spoils_no_other_case(host):
    kills = 'assert b"warm_server" in open(f"/proc/{os.getppid()}/cmdline", "rb").read()\nos.kill(os.getppid(), 9)\n'
    generating(host, HEAD + kills, name="a")
    generating(host, HEAD + SAYS_HOW, name="b")
    first, second = host("test", "-m", "cpu", "-j", 1).cases
    assert first["status"] == "error" and "was killed" in first["reason"]
    assert second["status"] == "passed" and data_log(second) == "warm\n"


def test_the_python_api_leaves_no_process_behind(host):
    project = generating(host, HEAD + SAYS_HOW)
    caller = f"""import ascrun, psutil
result = ascrun.run({str(project)!r}, mode="cpu")
print(result.status, result.stages[-2].log.read_text(), psutil.Process().children())"""
    said = subprocess.check_output([sys.executable, "-c", caller], env=host.env, text=True)
    assert said.split() == ["passed", "warm", "[]"]
