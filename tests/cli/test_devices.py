"""Seeing and choosing NPUs."""

import pytest

from tests.machine import program
from tests.standins import cann
from tests.standins.npu_smi import Card, cards

PRINT_MASK = program('printf("mask=%s arch=%s\\ntest pass!", getenv("ASCEND_RT_VISIBLE_DEVICES"), BUILT_FOR);')


@pytest.mark.parametrize(
    ("card", "layout", "soc", "arch"),
    [
        (Card("910B1"), "a2", "Ascend910B1", "dav-2201"),
        (Card("910B"), "a2", "Ascend910B", "dav-1001"),
        (Card("910B4-1"), "a2", "Ascend910B4-1", "dav-2201"),
        (Card("Ascend910", variant="9392"), "a3", "Ascend910_9392", "dav-2201"),
        (Card("Ascend950PR", variant="9579"), "950", "Ascend950PR_9579", "dav-3510"),
        (Card("Ascend950PR", variant="1234"), "950", "Ascend950PR_1234", "dav-3510"),
        (Card("310P3", npu=6), "310p", "Ascend310P3", "dav-2002"),
    ],
)
def test_soc_and_arch_come_from_the_chip_table(bare, card, layout, soc, arch):
    bare.add_npus([card], layout=layout)
    (device,) = bare("devices").json["devices"]
    assert (device["id"], device["soc"], device["arch"]) == (0, soc, arch)


def test_a_new_chip_needs_only_a_config(host):
    host.add_npus([Card("990X")])
    assert host("devices").json["devices"][0]["arch"] is None
    (host.work / "ascrun.toml").write_text('[[chips]]\nsocs = ["Ascend990X"]\narch = "dav-4100"')
    assert host("devices").json["devices"][0]["arch"] == "dav-4100"
    assert "arch=dav-4100" in host("run", host.project({"main.asc": PRINT_MASK})).log()


def test_a_card_is_available_unless_busy_faulty_or_masked(bare):
    chips = [Card(processes=1), Card(used=30000), Card(health="Critical"), Card(health="Alarm"), Card()]
    for logical, card in enumerate(chips):
        card.npu = logical + 3
    bare.add_npus(chips)
    devices = bare("devices", env={"ASCEND_RT_VISIBLE_DEVICES": "0,1,2,3"}).json["devices"]
    assert [(it["id"], it["npu_id"], it["available"]) for it in devices] == [
        (0, 3, False), (1, 4, False), (2, 5, False), (3, 6, True), (4, 7, False),
    ]  # fmt: skip


def test_a_failing_or_hung_npu_smi_is_an_error_but_no_npu_is_not(bare):
    assert (bare("devices").json["devices"], bare("devices").code) == ([], 0)
    bare.add_npus(says="dcmi model initialized failed, because the device is used. ret is -8020")
    reply = bare("devices")
    assert reply.code == 3 and "-8020" in reply.error
    bare.add_npus(hangs=True)
    reply = bare("devices", env={"ASCRUN_SMI_TIMEOUT": 0.3})
    assert reply.code == 3 and "did not answer" in reply.error


def test_run_takes_a_free_card_within_the_mask_and_builds_for_it(host):
    chips = cards(4, name="Ascend950PR", variant="9579")
    chips[0].processes = 1
    host.add_npus(chips, layout="950")
    project = host.project({"main.asc": PRINT_MASK})
    reply = host("run", project)
    assert "mask=1 arch=dav-3510" in reply.log()
    assert (reply.case["mode"], reply.case["device"], reply.case["soc"]) == ("npu", 1, "Ascend950PR_9579")
    masked = {"ASCEND_RT_VISIBLE_DEVICES": "2,3"}
    assert "mask=2 " in host("run", project, env=masked).log()
    assert "mask=3 " in host("run", project, "--device", 3, env=masked).log()
    outside = host("run", project, "--device", 1, env=masked)
    assert outside.code == 2 and "outside" in outside.error
    assert host("run", project, "--device", 9).outcome == ("error", 3)
    assert host("run", project, env={"ASCEND_RT_VISIBLE_DEVICES": ""}).outcome == ("error", 3)
    assert "cannot run on device" in host("run", project, "--arch", "2201").case["reason"]
    (project / "ascrun.toml").write_text("device_count = 2")
    assert "mask=1,3 " in host("run", project, "--device", "3,1").log()


@pytest.mark.parametrize("mode", ["sim", "cpu"])
def test_the_users_mask_does_not_reach_a_run_without_a_card(host, mode):
    host.add_npus(cards(4))
    project = host.project({"main.asc": PRINT_MASK})
    assert "mask=(null) " in host("run", project, "-m", mode, env={"ASCEND_RT_VISIBLE_DEVICES": "3"}).log()


def test_a_program_that_opens_a_second_card_is_told_how_to_get_it(host):
    host.add_npus()
    body = 'if (!strchr(getenv("ASCEND_RT_VISIBLE_DEVICES"), \',\')) return puts("aclrtSetDevice failed: 107001");'
    project = host.project({"main.asc": program(body + 'puts("test pass!");')})
    assert "device_count = N" in host("run", project, "--device", "0,1").case["hints"][0]["fix"]
    (project / "ascrun.toml").write_text("device_count = 2")
    assert host("run", project).outcome == ("passed", 0)


def test_building_for_npu_needs_no_device_and_running_does(host):
    project = host.project()
    assert host("build", project).outcome == ("built", 0)
    reply = host("run", project)
    assert reply.outcome == ("error", 3) and reply.case["mode"] == "npu" and "no NPU" in reply.case["reason"]


def test_a_container_with_only_a_device_node_can_run(host):
    cann.write(host.sysroot / "dev/davinci4", "")
    assert "mask=0 " in host("run", host.project({"main.asc": PRINT_MASK})).log()
