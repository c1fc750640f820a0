"""`ascrun doctor` on what has to fit together: the chip and its kernels, and torch, torch_npu and CANN."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ascrun.cann import torch_versions
from ascrun.core.resources import preset_data
from tests.machine import write_tree
from tests.standins import npu_smi
from tests.standins.npu_smi import Card

KERNELS = "opp/built-in/op_impl/ai_core/tbe/kernel"
RELEASES = [(it, cann) for cann, listed in preset_data("torch_npu")["released_with"].items() for it in listed]


def checks(machine, name, **options):
    return [check for check in machine("doctor", **options).json["checks"] if check["name"] == name]


def add_kernels(home, unit):
    write_tree(home / KERNELS, {f"config/{unit}/binary_info_config.json": "{}", f"{unit}/x.o": ""})


def test_the_kernels_package_must_be_that_of_the_chip(host):
    host.add_npus([Card("910B3")])
    (check,) = checks(host, "kernels")
    assert check["status"] == "warning" and "no kernels package for Ascend910B3" in check["detail"]
    add_kernels(host.cann, "ascend910")
    (check,) = checks(host, "kernels")
    assert check["status"] == "warning" and "Ascend910B3 (ascend910b), only for ascend910," in check["detail"]
    assert "Ascend-cann-kernels" in check["fix"]
    add_kernels(host.cann, "ascend910b")
    assert [it["status"] for it in checks(host, "kernels")] == ["ok"]


def test_a_compute_unit_is_known_by_its_former_name_and_the_bundled_toolchain_needs_none(host):
    host.add_npus([Card("Ascend950PR", variant="9579")], layout="950")
    add_kernels(host.cann, "ascend910_95")
    assert [it["status"] for it in checks(host, "kernels")] == ["ok"]
    assert checks(host, "kernels", env={"ASCRUN_CANN": "bundled"}) == []


def test_an_a3_that_an_old_driver_calls_910c1(host):
    chips = [Card("910C1", npu=index // 2, chip=index % 2, used=3100) for index in range(4)]
    npu_smi.install(host.bin, only_info=npu_smi.info(chips, "a3"))
    devices = host("devices").json["devices"]
    assert [(it["id"], it["name"], it["arch"]) for it in devices] == [(n, "910C1", "dav-2201") for n in range(4)]
    assert host.plain("devices").out.count("Ascend910_9391 (910C1)") == 4
    assert [it["status"] for it in checks(host, "devices")] == ["ok"]


@pytest.mark.parametrize(
    ("torch", "torch_npu", "cann", "status", "said"),
    [
        ("2.9.0+cpu", "2.9.0.post6", "9.1.0", "ok", "released together"),
        ("2.8.0", "2.9.0.post6", "9.1.0", "warning", "is for torch 2.9.0 -> torch==2.12.0 torch-npu==2.12.0"),
        (None, "2.9.0.post6", "9.1.0", "warning", "no torch, torch_npu 2.9.0.post6"),
        ("2.7.1", "2.7.1", "9.1.0", "warning", "released for CANN 8.3.RC1 -> torch==2.7.1 torch-npu==2.7.1.post8"),
        ("2.9.0", "2.9.0", "8.3.RC2", "warning", "released for CANN 8.5.0"),
        ("2.9.0", "2.9.0", "8.5.2", "info", "does not say"),
        ("2.30.1", "2.30.0.dev1", "9.1.0", "info", "does not say"),
        ("2.9.0", None, "9.1.0", None, ""),
    ],
)
def test_torch_torch_npu_and_cann_are_held_against_the_releases(bare, torch, torch_npu, cann, status, said):
    bare.add_cann(cann)
    site = bare.folder / "site"
    for name, version in {"torch": torch, "torch_npu": torch_npu}.items():
        metadata = f"Name: {name.replace('_', '-')}\nVersion: {version}\n"
        files = {f"{name}-{version}.dist-info/METADATA": metadata, f"{name}/__init__.py": "import os; os.abort()"}
        write_tree(site, files if version else {})
    found = checks(bare, "torch_npu", env={"PYTHONPATH": site})
    assert [it["status"] for it in found] == [status] * bool(status)
    detail, _, fix = said.partition(" -> ")
    assert all(detail in it["detail"] and it["fix"].endswith(fix) for it in found)


@given(st.sampled_from(RELEASES), st.sampled_from(RELEASES), st.sampled_from(["", "+cpu", "a0+git1f2e"]))
def test_a_release_fits_its_own_cann_and_no_other_in_the_table(release, other, build):
    (torch_npu, cann), torch = release, release[0].partition(".post")[0].partition("rc")[0] + build
    assert torch_versions.misfits(torch, torch_npu, cann) == []
    assert bool(torch_versions.misfits(torch, torch_npu, other[1])) == (other[1] != cann)


@given(st.text(max_size=12), st.text(max_size=12), st.text(max_size=12))
def test_nothing_is_said_of_a_release_that_the_table_lacks(torch, rest, cann):
    assert torch_versions.misfits(torch, f"77.{rest}", cann) == [] and not torch_versions.is_listed(f"77.{rest}", cann)
