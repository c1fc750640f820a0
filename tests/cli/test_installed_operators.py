"""Prefixes, `--system` and `ascrun ops`, beside what the vendor's installer does to the same folders."""

import itertools
import json
import os
import shutil
import sys
from pathlib import Path

import pytest

from tests.cli.test_deploy import KERNEL, equip, live_answer, verdict
from tests.machine import write_tree
from tests.standins.operators import kernel, sources

# Ends the real command, or fills its disk, at the n-th change that it makes below a folder.
SABOTEUR = """
import errno, os, sys
from ascrun.cli.main import main
folder, countdown, how = sys.argv.pop(1), int(sys.argv.pop(1)), sys.argv.pop(1)
def hook(event, arguments):
    global countdown
    takes_space = event in ("os.symlink", "os.rename") or (event == "open" and "w" in str(arguments[1]))
    if (takes_space or (how == "kill" and event == "os.remove")) and folder in str(arguments[:2]):
        countdown -= 1
        if countdown == 0 and how == "kill":
            os.kill(os.getpid(), 9)
        if countdown <= 0:
            raise OSError(errno.ENOSPC, "No space left on device")
sys.addaudithook(hook)
main()
"""


def package_of(machine, name, answer=2, vendor="customize", operator="AddCustom", file="add_custom"):
    folder = write_tree(machine.work / name, sources(answer, operator, file))
    made = Path(machine("build", folder, "-D", f"vendor_name={vendor}").case["package"]["file"])
    return Path(shutil.copy(made, folder / "package.run"))


def by_hand(machine, package, *options):
    reply = machine.plain(*options, command=(str(package),), env={"ASCEND_OPP_PATH": machine.cann / "opp"})
    assert (reply.code, reply.out.splitlines()[-1]) == (0, "SUCCESS")


def ops(machine, verb, *arguments, **options):
    return machine.plain("ops", verb, "--json", *arguments, **options)


def listed(machine, *keys):
    return [tuple(row[key] for key in keys) for row in ops(machine, "list").json["operators"]]


def state(folder):
    paths = (path for path in sorted(folder.rglob("*")) if path.is_file())
    return {path.relative_to(folder): (path.stat().st_mode, path.read_bytes()) for path in paths}


@pytest.mark.parametrize("generation", [8, 9])
def test_the_installers_faults_are_reproduced_and_survived(bare, generation):
    equip(bare, generation)
    vendors, prefix = bare.cann / "opp/vendors", bare.work / "my prefix"
    package = package_of(bare, "with space", vendor="my")
    assert verdict(bare("deploy", package, "--prefix", prefix)) == ("unchecked", 0)
    assert live_answer(bare, f"--prefix '{prefix}'") == 2 and not os.listdir(vendors)
    for options in (["--check"], [f"--install-path={bare.work}/wanted"]):
        by_hand(bare, package, *options)
        assert (vendors / "my/version.info").exists() and not (bare.work / "wanted").exists()
        shutil.rmtree(vendors / "my")

    write_tree(vendors, {"my-ops/op_api/notes": "theirs", "config.ini": "load_priority=my-ops\n"})
    by_hand(bare, package)
    assert (vendors / "config.ini").read_text() == "load_priority=my,-ops\n"
    shutil.rmtree(vendors / "my")

    (vendors / "config.ini").write_bytes(b"\xef\xbb\xbf# ours\r\nload_priority = my-ops, ,-ops\r\n")
    for path, mode in ((vendors, 0o755), (vendors / "my-ops/op_api/notes", 0o664), (vendors / "config.ini", 0o644)):
        path.chmod(mode)
    theirs = state(vendors / "my-ops")
    assert bare.bash(f"umask 077; ascrun deploy '{package}' --system").code == 0
    assert (vendors / "config.ini").read_text() == "load_priority=my,my-ops,-ops\n# ours\n"
    assert state(vendors / "my-ops") == theirs and (vendors / "config.ini").stat().st_mode & 0o777 == 0o644
    library = (vendors / "my/op_api/lib/libcust_opapi.so").resolve()
    assert all(path.stat().st_mode & 0o004 for path in (library, *library.parents) if path.is_relative_to(vendors))
    assert ops(bare, "remove", "my").code == 2 and ops(bare, "remove", "my-ops", "--system").code == 2
    assert ops(bare, "remove", "my", "--system").code == 0 and state(vendors / "my-ops") == theirs
    assert (vendors / "config.ini").read_text() == "load_priority=my-ops,-ops\n# ours\n" and not (
        vendors / "my"
    ).exists()


def test_a_shared_vendor_name_destroys_nothing(bare):
    folder = equip(bare)
    theirs, ours = package_of(bare, "theirs", operator="MulCustom", file="mul_custom"), package_of(bare, "ours")
    customize = bare.cann / "opp/vendors/customize"
    by_hand(bare, theirs)
    by_hand(bare, ours)
    assert listed(bare, "operator") == [("AddCustom",)]
    shadowing = bare("deploy", folder, "--system")
    assert shadowing.code == 2 and "would take the place" in shadowing.error

    by_hand(bare, theirs)
    before = state(customize)
    refused = bare("deploy", ours, "--system")
    assert refused.code == 2 and "MulCustom" in refused.error and "--force" in refused.error
    assert bare("deploy", folder, "--system").code == 0 and state(customize) == before
    for undo in ("rollback", "remove"):
        assert bare("deploy", ours, "--system", "--force").code == 0
        assert listed(bare, "operator", "state") == [("AddCustom", "live"), ("AddCustom", "shadowed by customize")]
        assert ops(bare, undo, "customize", "--system").code == 0
        assert state(customize) == before and not customize.is_symlink()

    assert bare("deploy", theirs).code == 0 and bare("deploy", ours).code == 2


def test_list_rollback_and_remove(bare):
    folder = equip(bare)
    (folder / "Caller/CMakeLists.txt").unlink()
    git = "git -c user.name=test -c user.email=test@example.invalid"
    bare.bash(f"git init -q; git add .; {git} commit -qm first", cwd=folder)
    revision = bare.bash("git rev-parse --short HEAD", cwd=folder).out.strip()
    assert bare("deploy", folder, "--system").code == 0
    for answer in (4, 6, 8, 10, 12):
        (folder / KERNEL).write_text(kernel(answer))
        vendor = bare("deploy", folder).cases[0]["package"]["vendor"]
    assert listed(bare, "operator", "soc", "cann", "revision", "scope", "shadowed_by") == [
        ("AddCustom", "Ascend910B3", "9.1.0", f"{revision}-dirty", "private", None),
        ("AddCustom", "Ascend910B3", "9.1.0", revision, "system", vendor),
    ]
    assert f"shadowed by {vendor}" in bare.plain("ops", "list").out
    for answer, name in ((10, ["AddCustom"]), (8, [vendor]), (6, [])):
        assert ops(bare, "rollback", *name).code == 0 and live_answer(bare) == answer
    assert "no earlier version" in ops(bare, "rollback", "CustomOp", cwd=folder).error
    assert "Did you mean AddCustom" in ops(bare, "remove", "AddCustim").error
    assert ops(bare, "remove", "addcustom").code == 0 and listed(bare, "scope", "state") == [("system", "live")]
    assert not list(bare.home.rglob("*.so"))


def test_a_record_from_a_newer_ascrun_is_not_misread(bare):
    installed = Path(bare("deploy", equip(bare), "--no-test").cases[0]["package"]["installed"])
    record = installed.resolve().parents[1] / "record.json"
    assert json.loads(record.read_text())["version"] == 1
    record.write_text('{"version": 2}')
    assert "newer ascrun" in ops(bare, "list").error


@pytest.mark.parametrize("how", ["kill", "full"])
def test_a_deploy_that_is_stopped_at_any_point_leaves_a_whole_version_live(bare, how):
    equip(bare)
    prefix, saved = bare.work / "prefix", bare.work / "saved"
    assert bare("deploy", package_of(bare, "op1", 2), "--prefix", prefix).code == 0
    old, package = state(prefix / "vendors/customize"), package_of(bare, "op1", 4)
    shutil.copytree(prefix, saved, symlinks=True)
    assert bare("deploy", package, "--prefix", prefix).code == 0
    new = state(prefix / "vendors/customize")
    assert old != new
    for point in itertools.count(1):
        shutil.rmtree(prefix)
        shutil.copytree(saved, prefix, symlinks=True)
        stopped = bare(
            "deploy",
            package,
            "--prefix",
            prefix,
            command=(sys.executable, "-c", SABOTEUR, str(prefix), str(point), how),
        )
        if stopped.code == 0:
            break
        assert stopped.code == (-9 if how == "kill" else 3), stopped.text
        assert state(prefix / "vendors/customize") in ((old, new) if how == "kill" else (old,))
        assert (prefix / "vendors/config.ini").read_text() == "load_priority=customize\n"
        if point % 5 == 0:
            assert bare("deploy", package, "--prefix", prefix).code == 0 and state(prefix / "vendors/customize") == new
            assert len(list(prefix.glob("vendors/.ascrun-releases/customize/0*"))) == 2
    assert point > 10 and state(prefix / "vendors/customize") == new


def test_deploys_at_the_same_time_lose_no_vendor(bare):
    equip(bare)
    packages = [package_of(bare, name, vendor=name) for name in ("one", "two", "three")]
    running = [bare.start("deploy", package) for package in packages]
    assert [bare.finish(process).code for process in running] == [0, 0, 0]
    (config,) = bare.home.rglob("config.ini")
    assert set(config.read_text().strip().partition("=")[2].split(",")) == {"one", "two", "three"}


def test_no_operator_vanishes_without_force(bare):
    equip(bare)
    add, mul = package_of(bare, "add"), package_of(bare, "mul", operator="MulCustom", file="mul_custom")
    assert bare("deploy", add, "--system").code == 0
    lossy = bare("deploy", shutil.copy(mul, add.with_name("mul.run")), "--system")
    assert lossy.code == 2 and "has AddCustom, which the new package lacks" in lossy.error

    by_hand(bare, mul)
    assert listed(bare, "operator", "status") == [("MulCustom", None)]
    assert "holds MulCustom" in ops(bare, "remove", "customize", "--system").error
    assert ops(bare, "remove", "customize", "--system", "--force").code == 0 and listed(bare, "operator") == []
