import pytest
from hypothesis import given
from hypothesis import strategies as st

from crackdist.errors import InputError
from crackdist.runtime.train_placement import Capacity, place


def test_by_default_each_gpu_gets_a_worker_as_far_as_the_batch_goes():
    waiting_to_scale = Capacity(cpus=0, gpus=4, node_cpus=[0])
    assert [place(waiting_to_scale, None, "auto", size).workers for size in (8, 1)] == [4, 1]
    assert place(waiting_to_scale, 2, "auto", 8, max_runs=5).runs == 2
    assert place(waiting_to_scale, 2, "auto", 8).use_gpu
    assert not place(Capacity(8, 4, [8]), 2, "cpu", 8).use_gpu


@pytest.mark.parametrize(
    ("capacity", "workers", "device", "message"),
    [
        (Capacity(8, 2, [8]), 3, "auto", "3 GPUs.*has 2"),
        (Capacity(8, 0, [8]), None, "cuda", "1 GPU,.*has 0"),
        (Capacity(0, 0, [0]), 1, "auto", "no CPU"),
    ],
)
def test_what_can_never_be_placed_is_refused(capacity, workers, device, message):
    with pytest.raises(InputError, match=message):
        place(capacity, workers, device, 8)


def test_cpu_workers_share_out_the_cores():
    assert place(Capacity(16, 0, [16]), 2, "auto", 8).threads == 8
    assert place(Capacity(24, 0, [0, 12, 12]), 3, "auto", 8).threads == 6


@given(st.lists(st.integers(1, 64), min_size=1, max_size=4), st.integers(1, 16), st.integers(1, 8))
def test_cpu_workers_always_fit_on_the_nodes(nodes, workers, max_runs):
    placed = place(Capacity(sum(nodes), 0, nodes), workers, "auto", 16, max_runs)
    assert sum(100 * node // round(100 * placed.cpus_each) for node in nodes) >= placed.runs * workers
