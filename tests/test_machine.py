import pytest

from crackdist import machine

MIB = 2**20
CONTAINERS = {
    "v2, limited by the parent group": {
        "own": "0::/pod/box",
        "pod/memory.max": 300 * MIB,
        "pod/memory.current": 250 * MIB,
        "pod/memory.stat": f"anon 1\ninactive_file {50 * MIB}",
        "pod/cpu.max": "50000 100000",
        "pod/box/memory.max": "max",
        "pod/box/cpu.max": "max 100000",
    },
    "v1, mounted at the group": {
        "own": "4:memory:/docker/1\n3:cpu,cpuacct:/docker/1",
        "memory/memory.limit_in_bytes": 300 * MIB,
        "memory/memory.usage_in_bytes": 250 * MIB,
        "memory/memory.stat": f"total_inactive_file {50 * MIB}",
        "cpu/cpu.cfs_quota_us": 100_000,
        "cpu/cpu.cfs_period_us": 100_000,
    },
}


@pytest.mark.parametrize("container", CONTAINERS)
def test_container_limits_count(container, tmp_path, monkeypatch):
    for name, content in CONTAINERS[container].items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{content}\n")
    monkeypatch.setattr(machine, "CGROUP_ROOT", tmp_path)
    monkeypatch.setattr(machine, "OWN_CGROUPS", tmp_path / "own")
    assert machine.free_memory_bytes() == 100 * MIB
    assert machine.usable_cores() == 1
