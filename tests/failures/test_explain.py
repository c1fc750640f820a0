"""`ascrun explain`."""

import gzip

import pytest

from tests.machine import write_tree

LOG = "start\nrtMalloc failed: 507033\nEL0004: Failed to allocate memory.\nctx is NULL!\n"


def ids(reply):
    assert reply.code == 0, reply.text
    return [hint["id"] for hint in reply.json["hints"]]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("run.log", LOG.encode()),
        ("运行 [1].txt", ("内存不足\n" + LOG[6:]).replace("\n", "\r\n").encode("gbk")),
        ("wide.log", LOG.encode("utf-16")),
        ("run.log.gz", gzip.compress(LOG.encode(), mtime=0)),
    ],
)
def test_a_log_however_it_was_saved(bare, name, content):
    write_tree(bare.work, {name: content})
    (hint,) = bare("explain", name).json["hints"]
    assert (hint["id"], hint["fault"], hint["source"], hint["number"]) == ("device-memory", "environment", name, 3)
    assert hint["cause"] and hint["fix"]


def test_a_folder_a_pipe_a_code_and_a_message(bare):
    write_tree(bare.work, {"runs/run.log": "failed: 507033", "runs/_plog/debug/plog/plog-1.log": LOG})
    assert ids(bare("explain", "runs")) == ["device-memory"]
    assert ids(bare.bash("cat runs/run.log | ascrun explain --json")) == ["device-start-failed"]
    assert ids(bare("explain", "507014")) == ids(bare.bash("echo 507014 | ascrun explain - --json")) == ["kernel-hang"]
    assert ids(bare.bash("echo 'TsdOpen\xa0failed' | ascrun explain --json")) == ["device-start-failed"]
    assert ids(bare("explain", "el0005")) == ["device-busy"]
    assert ids(bare("explain", "ld: cannot find -lruntime_camodel")) == ["simulator-library-missing"]


def test_no_cause_is_invented(bare):
    write_tree(
        bare.work, {"odd.log": "start\n[red]fatal: the moon is full\nend\n", "clean.log": "507014\ntest pass!\n"}
    )
    assert ids(bare("explain", "odd.log")) == ids(bare("explain", "clean.log")) == ids(bare("explain", "599999")) == []
    assert "odd.log:2: [red]fatal: the moon is full" in bare.plain("explain", "odd.log").out
    assert bare.plain("explain", "clean.log").out == "No error found.\n"


def test_an_unknown_error_before_a_known_one_is_shown_too(bare):
    write_tree(bare.work, {"run.log": "unsupported layout ''\nMyOp do tiling failed, ret is -1.\nlater error\n"})
    assert [line["text"] for line in bare("explain", "run.log").json["lines"]] == ["unsupported layout ''"]


@pytest.mark.parametrize(
    ("argument", "said"), [("rnu.log", "Did you mean run.log?"), ("empty", "no .log file"), ("cut.gz", "cannot read")]
)
def test_what_cannot_be_read_is_refused(bare, argument, said):
    write_tree(bare.work, {"run.log": LOG, "empty/notes": "", "cut.gz": gzip.compress(LOG.encode(), mtime=0)[:-12]})
    reply = bare("explain", argument)
    assert reply.code == 2 and said in reply.error
