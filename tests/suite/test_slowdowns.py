"""Kernel times from night to night."""

import random
import statistics

import pytest

from ascrun.suite.history import DEPTH, usual
from tests.machine import program
from tests.nights import scripted
from tests.standins import tools
from tests.standins.npu_smi import cards

# Each launch takes the next time from a file, and the last one stays.
TIMED = program(
    """char time[32], rest[256] = "";
    FILE* file = fopen(getenv("TIMES"), "r");
    fscanf(file, "%31s %255[^\\n]", time, rest);
    if (*rest) fputs(rest, freopen(getenv("TIMES"), "w", file));
    launch("add", time); launch("copy", "5");
    puts("test pass!");""",
    tools.HOOK,
)


def test_a_slowdown_is_measured_again_then_flagged_plotted_and_can_fail_the_run(npu_host):
    tools.install(npu_host.cann)
    npu_host.project({"main.asc": TIMED})
    times, page = npu_host.folder / "times", npu_host.folder / "page.html"

    def night(measurements, *options):
        times.write_text(measurements)
        return npu_host("test", "--profile", "--html", page, *options, env={"TIMES": times})

    for measurement in ("100", "104", "97"):
        assert night(measurement).case["times"] == {"add": float(measurement), "copy": 5}
    outlier = night("150 101 99", "--fail-on-slowdown")
    assert outlier.outcome == ("passed", 0) and outlier.case["times"]["add"] == 101
    slow = night("121")
    assert slow.outcome == ("passed", 0) and slow.json["changes"]["slower"] == [slow.case["id"]]
    assert [it["kernel"] for it in slow.case["slowdowns"]] == ["add"]
    assert page.read_text().count("<circle") == 10 and "+20% slower" in page.read_text()
    failing = night("121", "--fail-on-slowdown")
    assert failing.outcome == ("failed", 1) and "add took 121 µs, 20% more" in failing.case["reason"]
    assert night("140", "--fail-on-slowdown", "--slowdown-percent", 50).outcome == ("passed", 0)
    assert night("300", "--fail-on-slowdown", "-D", "CMAKE_BUILD_TYPE=Debug").outcome == ("passed", 0)
    npu_host.add_npus(cards(1, name="910B4"))
    assert night("300", "--fail-on-slowdown").outcome == ("passed", 0)


def test_a_profile_that_can_time_nothing_says_so(host):
    reply = host("test", scripted(host), "--profile", "-m", "cpu")
    assert reply.outcome == ("passed", 0) and "no kernel is timed" in reply.json["run"]["notices"][0]


def is_flagged(nights, measure):
    """As a run does it: one measurement, and two more when that one is over the limit."""
    limit = getattr(usual(nights[-DEPTH:], 10), "limit", float("inf"))
    first = measure()
    nights.append(statistics.median([first, measure(), measure()]) if first > limit else first)
    return nights[-1] > limit


@pytest.mark.parametrize("seed", range(20))
def test_5_percent_noise_over_30_nights_is_not_flagged_and_a_20_percent_slowdown_is(seed):
    chance, nights = random.Random(seed), []
    assert not any(is_flagged(nights, lambda: 100 * chance.uniform(0.95, 1.05)) for _ in range(30))
    assert is_flagged(nights, lambda: 120 * chance.uniform(0.95, 1.05))


def test_a_noisy_kernel_gets_a_wider_limit_but_one_bad_night_does_not():
    assert usual([100, 130, 75, 120, 80, 100], 10).limit > 140
    assert usual([100, 101, 99, 400, 100, 100], 10).limit == 110
    assert usual([100, 100], 10) is None
