"""Deadlines and signals leave no process behind."""

import signal

import pytest

from tests.machine import is_alive, lists, program, wait_for, write_tree

# Starts a child that ignores TERM, and a daemon that leaves the session and drops its environment and files.
SPAWNER = program(
    """puts("started");
    const char* note = "echo $$ >> \\"$0\\"; exec sleep 600";
    if (!fork()) { signal(SIGTERM, SIG_IGN); execl("/bin/sh", "sh", "-c", note, argv[1], nullptr); }
    if (!fork()) {
        setsid();
        if (fork()) _exit(0);
        for (int descriptor = 0; descriptor < 3; ++descriptor) close(descriptor);
        char* nothing[] = {nullptr};
        execle("/bin/sh", "sh", "-c", note, argv[1], nullptr, nothing);
    }
    for (int lines = 0; lines < 2; usleep(10000)) {
        lines = 0;
        if (FILE* file = fopen(argv[1], "r")) {
            for (int c; (c = fgetc(file)) != EOF;) lines += c == '\\n';
            fclose(file);
        }
    }
    puts("test pass!");
    if (argc > 2) pause();""",
    "#include <csignal>",
)


def pids(file):
    return [int(line) for line in file.read_text().split()] if file.exists() else []


def test_what_a_finished_program_left_running_is_ended(host):
    file = host.folder / "pids"
    assert host("run", host.project({"main.asc": SPAWNER}), "-m", "cpu", "--", file).outcome == ("passed", 0)
    assert len(pids(file)) == 2 and not any(map(is_alive, pids(file)))


def test_a_timeout_ends_the_tree_and_keeps_the_output(host):
    file = host.folder / "pids"
    reply = host("run", host.project({"main.asc": SPAWNER}), "-m", "cpu", "--timeout", 3, "--", file, "hang")
    assert reply.outcome == ("timeout", 1) and "started" in reply.log()
    assert len(pids(file)) == 2 and not any(map(is_alive, pids(file)))


@pytest.mark.parametrize(("number", "code"), [(signal.SIGINT, 130), (signal.SIGTERM, 143)])
def test_a_signal_ends_the_tree_and_keeps_the_output(host, number, code):
    file, project = host.folder / "pids", host.project({"main.asc": SPAWNER})
    reset_signals = ("env", "--default-signal", "ascrun")
    process = host.start("run", project, "-m", "cpu", "--json", "--", file, "hang", command=reset_signals)
    wait_for(lambda: len(pids(file)) == 2)
    process.send_signal(number)
    reply = host.finish(process)
    assert reply.code == code and number.name in reply.error
    assert not any(map(is_alive, pids(file)))
    assert "started" in next(project.glob("build/*/_runs/*/run.log")).read_text()


@pytest.mark.parametrize("stage", ["configure", "build", "data", "verify"])
def test_every_stage_has_a_deadline(host, stage):
    files = {
        "configure": {"CMakeLists.txt": lists("execute_process(COMMAND sleep 600)")},
        "build": {"CMakeLists.txt": lists("add_custom_target(slow ALL sleep 600)")},
        "data": {"scripts/gen_data.py": "import time; time.sleep(600)"},
        "verify": {"scripts/verify_result.py": "import time; time.sleep(600)"},
    }[stage]
    reply = host("run", host.project({**files, "ascrun.toml": f"timeouts.{stage} = 0.5"}), "-m", "cpu")
    assert reply.outcome == ("timeout", 1) and reply.stages[-1] == stage


def test_a_program_that_reads_its_input_gets_none(host):
    project = host.project({"main.asc": program('puts(getchar() == EOF ? "test pass!" : "test failed!");')})
    assert host.bash(f"yes | ascrun run {project} -m cpu --json").outcome == ("passed", 0)


def test_a_program_that_cannot_be_started_is_no_wrong_result(host):
    config = '[commands]\nrun = "{source}/start.sh"\n[[expected_failures]]\nreason = "not yet"'
    project = write_tree(host.work / "crlf", {"ascrun.toml": config, "start.sh": "#!/bin/sh\r\nexit 127\r\n"})
    (project / "start.sh").chmod(0o755)
    reply = host("run", project, "-m", "cpu")
    assert reply.outcome == ("error", 3) and "cannot start" in reply.case["reason"]
    (project / "start.sh").write_text("#!/bin/sh\nexit 127\n")
    assert host("run", project, "-m", "cpu").outcome == ("expected-failure", 0)


def test_a_project_that_only_builds_is_told_what_a_run_needs(host):
    reply = host("run", write_tree(host.work / "built", {"ascrun.toml": "commands.build = 'true'"}), "-m", "cpu")
    assert reply.code == 2 and "commands.run" in reply.error
