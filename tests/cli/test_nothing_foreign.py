"""What ascrun did not start or make is left alone, and a full disk is called that."""

import json
import os
import shutil
import subprocess

import pytest

from tests.cli.test_deploy import KERNEL, equip
from tests.machine import PASSING, program, wait_for
from tests.nights import PASS, launches, scripted
from tests.prerequisites import skip_outside_ci
from tests.standins.operators import kernel

OWN_PIDS, OWN_MOUNTS = ("unshare", "-rpf", "--mount-proc"), ("unshare", "-rm")


def within(namespace, machine, script):
    if subprocess.run([*namespace, "true"], check=False).returncode:
        skip_outside_ci("no namespace can be made here")
    return machine.plain(script, command=(*namespace, "bash", "-ec"))


@pytest.mark.parametrize("as_pid_1", [False, True])
def test_the_daemon_of_a_service_from_before_an_exec_lives_on(host, as_pid_1):
    """It is orphaned while the first case runs, and the second case looks for it."""
    first = f'[ $1 = 1 ] || kill -0 "$(cat "$notes/daemon")" || exit 1\nawait daemon; sleep 0.2; {PASS}'
    project = scripted(host, body=first, cases=2)
    service = "until [ -e ../launches ]; do sleep 0.02; done; setsid sleep 99 & echo $! > ../pid; mv ../pid ../daemon"
    entry = f"({service}) > /dev/null 2>&1 & exec ascrun run {project} -m cpu --all --json"
    reply = within(OWN_PIDS, host, entry if as_pid_1 else f"bash -c '{entry}'; true")
    assert [case["status"] for case in reply.cases] == ["passed", "passed"]


def test_a_copy_of_a_results_folder_does_not_end_the_live_runs_programs(host):
    slow = host.start("test", scripted(host, "slow", f"await go; {PASS}"), "-m", "cpu", "--results", "res", "--json")
    wait_for(lambda: launches(host))
    shutil.copytree(host.work / "res", host.work / "copy", symlinks=True)
    assert "ended" not in host("test", scripted(host, "quick"), "-m", "cpu", "--results", "copy").err
    (host.folder / "go").touch()
    assert host.finish(slow).outcome == ("passed", 0)


@pytest.mark.parametrize("kind", ["junit", "html", "markdown"])
def test_a_report_option_replaces_only_such_a_report(host, kind):
    source = scripted(host) / "add.asc"
    source.write_text(PASSING)
    (host.work / "link").symlink_to(source)
    for _ in range(2):
        assert host("test", "-m", "cpu", f"--{kind}", "report").code == 0
    other = "html" if kind == "junit" else "junit"
    for verb, option, path in [("test", kind, source), ("report", kind, "link"), ("report", other, "report")]:
        reply = host(verb, f"--{option}", path)
        assert reply.code == 2 and "is not such a report" in reply.error
    assert source.read_text() == PASSING


def test_a_log_that_a_full_disk_cut_short_is_an_error(host):
    body = """puts("case 1: PASS");
    system("cat /dev/zero > output/dump.bin");
    for (int i = 0; i < 100000; ++i) printf("index %d: got 1.0, expected 2.0\\n", i);
    puts("test failed!");
    remove("output/dump.bin");"""
    project = host.project({"main.asc": program(body)})
    script = f"mkdir disk; mount -t tmpfs -o size=4m none disk; ascrun run {project} -m cpu --build-root disk --json"
    reply = within(OWN_MOUNTS, host, script)
    assert reply.outcome == ("error", 3) and "No space left" in reply.case["reason"]


def test_a_line_is_not_lost_when_the_program_opens_its_output_anew(host):
    source = program('puts("test failed!"); system("echo test pass > /dev/stdout");')
    assert host("run", host.project({"main.asc": source}), "-m", "cpu").outcome == ("failed", 1)


def test_a_full_prefix_is_reported_in_one_line(bare):
    script = f"mkdir ../disk; mount -t tmpfs -o size=16k none ../disk; ascrun deploy {equip(bare)} --prefix ../disk/p"
    reply = within(OWN_MOUNTS, bare, f"{script} --no-test --json")
    assert reply.outcome == ("error", 3) and reply.case["reason"].startswith(f"No space left on device: {bare.folder}/")


@pytest.mark.parametrize("umask", ["002", "077"])
def test_a_group_writable_prefix_stays_writable_for_the_group(bare, umask):
    folder, prefix = equip(bare), bare.folder / "opp"
    prefix.mkdir()
    prefix.chmod(0o2775)
    for answer in (2, 4):
        (folder / KERNEL).write_text(kernel(answer))
        reply = bare.bash(f"umask {umask}; ascrun deploy {folder} --prefix {prefix} --no-test --json")
        assert json.loads(reply.out)["cases"][0]["package"]["installed"]
    paths = [os.path.join(top, name) for top, folders, files in os.walk(prefix) for name in (*folders, *files)]
    assert len(paths) > 20 and [path for path in paths if os.stat(path).st_mode & 0o062 != 0o060] == []


def test_a_report_on_standard_output_keeps_the_log_that_it_is_added_to(host):
    scripted(host)
    assert host.bash("echo earlier > ../log; ascrun test -m cpu --markdown /dev/stdout >> ../log").code == 0
    text = (host.folder / "log").read_text()
    assert text.startswith("earlier\n") and "## ascrun" in text
