"""`run --replay` and `run --watch`."""

import json
import shutil
import signal
from pathlib import Path

from tests.machine import ASCRUN, lists, program, wait_for

GENERATOR = """import os
os.makedirs("output/parts")
data = os.urandom(16).hex()
open("input/x.bin", "w").write(data)
open("output/golden.bin", "w").write(data)
open("output/output.bin", "w").write("blank")
"""
VERIFIER = """import sys
print("test pass!" if open("output/output.bin").read() == open("output/golden.bin").read() else "test failed!")
"""
COPIER = program(
    """char text[33] = {};
    fread(text, 1, 32, fopen("input/x.bin", "r"));
    fclose(fopen("output/parts/one", "w"));
    printf("input %s, argument %s\\n", text, argc > 1 ? argv[1] : "none");
    /*BUG*/
    FILE* file = fopen("output/output.bin", "w");
    fputs(text, file);
    fclose(file);"""
)


def sample(machine, bug):
    files = {"scripts/gen_data.py": GENERATOR, "scripts/verify_result.py": VERIFIER}
    return machine.project({"main.asc": COPIER.replace("/*BUG*/", bug), **files})


def test_a_replay_has_the_inputs_and_arguments_of_the_last_failure(npu):
    project = sample(npu, "if (argc > 1) text[0] = '!';")
    assert npu("run", project, "--replay").code == 5
    older, failed = (npu("run", project, "--", word) for word in ("old", "new"))
    assert npu("run", project).outcome == ("passed", 0)

    again = npu("run", project, "--replay")
    assert again.outcome == ("failed", 1) and again.log() == failed.log() and "data" not in again.stages
    assert again.case["replay"] == failed.case["run_dir"] != again.case["run_dir"]
    assert npu("run", project, "--replay", "-D", "OTHER=1").code == 5

    sample(npu, "")
    mended = npu("run", project, "--replay", "--mode", "cpu")
    assert mended.outcome == ("passed", 0) and mended.log() == failed.log()
    copy = shutil.copytree(older.case["run_dir"], npu.folder / "from the nightly")
    assert npu("run", project, "--replay-from", copy).log() == older.log()
    assert "another case" in npu("run", project, "--replay-from", copy, "-D", "OTHER=1").error


def test_a_replay_never_hands_on_the_earlier_output(npu):
    project = sample(npu, "")
    good = npu("run", project).case["run_dir"]
    sample(npu, "return 0;")
    reply = npu("run", project, "--replay-from", good)
    assert reply.outcome == ("failed", 1) and not Path(reply.case["run_dir"], "output/output.bin").exists()


def test_inputs_that_are_no_longer_what_they_were_are_refused(npu):
    project = sample(npu, 'fclose(fopen("input/x.bin", "w")); sleep(60);')
    folder = Path(npu("run", project, "--timeout", "3").case["run_dir"])
    changed = npu("run", project, "--replay")
    assert changed.code == 2 and "input/x.bin was changed" in changed.error
    (folder / ".ascrun-inputs.json").write_text(json.dumps({"files": {"../x": True}, "folders": [], "arguments": []}))
    assert "outside the run folder" in npu("run", project, "--replay").error
    assert npu("run", project, "--replay-from", project).code == 2


def test_watch_runs_again_on_each_save_and_outlives_mistakes(host):
    header = host.work / "shared/verdict.h"
    header.parent.mkdir()
    header.write_text('#define VERDICT "test pass!"')
    source = program("puts(VERDICT);", '#include "verdict.h"')
    project = host.project({"main.asc": source, "CMakeLists.txt": lists(f"include_directories({header.parent})")})
    screen = host.folder / "screen"
    screen.touch()
    watcher = host.start(f"exec {ASCRUN} run sample -m cpu --watch >>{screen} 2>&1", command=("bash", "-c"))
    rounds = []

    def after(save):
        save()
        wait_for(lambda: screen.read_text().count("watching for changes") > len(rounds))
        rounds.append(screen.read_text().split("watching for changes")[len(rounds)])
        return rounds[-1]

    try:
        assert "passed (" in after(lambda: None)
        assert "verdict.h changed" in after(lambda: header.write_text('#define VERDICT "test failed!"'))
        assert "failed (" in rounds[-1]
        assert "error: " in after(lambda: (project / "ascrun.toml").write_text("mode = ["))
        assert "failed (" in after((project / "ascrun.toml").unlink)
        assert "build-failed (" in after(lambda: (project / "main.asc").write_text("broken"))
        (project / ".main.asc.swp").write_text("an editor's")
        assert "passed (" in after(lambda: (project / "main.asc").write_text(program('puts("test pass!");')))
    finally:
        watcher.send_signal(signal.SIGINT)
        code = host.finish(watcher).code
    assert code == 130 and screen.read_text().count(" changed\n") == 5


def test_watch_refuses_what_no_save_can_mend(bare):
    assert bare("run", "--watch").code == 2 and bare.plain("run", "--watch").code == 5
