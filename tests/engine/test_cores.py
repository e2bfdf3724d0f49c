"""The count of cores, on a host of 64 whose cgroup files are the test's own."""

import sys

import pytest

from grovegym.engine import threads

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux has cgroups")


def v1(folder, quota):
    return {f"{folder}/cpu.cfs_quota_us": quota, f"{folder}/cpu.cfs_period_us": 100000}


MACHINES = {
    "no cgroups": (None, {}, 64),
    "v2, no quota": ("0::/", {"cpu.max": "max 100000"}, 64),
    "v2, docker": ("0::/", {"cpu.max": "200000 100000"}, 2),
    "v2, part of a core": ("0::/", {"cpu.max": "5000 50000"}, 1),
    "v2, one and a half": ("0::/", {"cpu.max": "150000 100000"}, 2),
    "v2, more than the host": ("0::/", {"cpu.max": "9900000 100000"}, 64),
    "v2, a slice above": (
        "0::/user.slice/a:b.scope",
        {"user.slice/cpu.max": "300000 100000", "user.slice/a:b.scope/cpu.max": "800000 100000"},
        3,
    ),
    "v2, another's group": ("0::/mine", {"theirs/cpu.max": "100000 100000"}, 64),
    "v2, empty file": ("0::/", {"cpu.max": ""}, 64),
    "v1, no quota": ("1:cpu:/", v1("cpu", -1), 64),
    "v1, docker": ("4:cpu,cpuacct:/docker/abc\n0::/", v1("cpu,cpuacct", 200000), 2),
    "v1, a job": ("3:cpuset:/x\n1:cpu:/jobs/7", v1("cpu", -1) | v1("cpu/jobs/7", 400000), 4),
    "v1, no /proc": (None, v1("cpu", 500000), 5),
}


@pytest.mark.parametrize("machine", MACHINES)
def test_a_cpu_quota_limits_the_cores(machine, tmp_path, monkeypatch):
    own, files, cores = MACHINES[machine]
    for name, text in (files | ({"own": own} if own else {})).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")
    monkeypatch.setattr(threads, "_CGROUPS", tmp_path)
    monkeypatch.setattr(threads, "_OWN_CGROUPS", tmp_path / "own")
    monkeypatch.setattr("os.sched_getaffinity", lambda process: set(range(64)))
    assert threads.usable_cores() == cores
