import os
import threading

import pytest

from crackdist.execution import memory_claims
from crackdist.execution.memory_claims import NotEnoughMemory, claim_memory

GIB = 2**30


@pytest.fixture(autouse=True)
def small_machine(tmp_path, monkeypatch):
    monkeypatch.setattr(memory_claims, "claims_folder", lambda: tmp_path)
    monkeypatch.setattr(memory_claims, "free_memory_bytes", lambda: 10 * GIB)
    monkeypatch.setattr(memory_claims, "_PATIENCE_S", 0)


def test_photos_that_do_not_fit_together_take_turns():
    entered = threading.Event()

    def second_photo():
        with claim_memory(os.getpid(), 5 * GIB):
            entered.set()

    with claim_memory(os.getpid(), 6 * GIB):
        with claim_memory(os.getpid(), 3 * GIB):
            threading.Thread(target=second_photo, daemon=True).start()
        assert not entered.wait(0.4)
    assert entered.wait(30)


def test_a_photo_that_cannot_fit_is_not_blamed():
    with pytest.raises(NotEnoughMemory, match="not at fault"), claim_memory(os.getpid(), 10 * GIB):
        pass


def test_the_claim_of_a_killed_worker_lapses(tmp_path):
    (tmp_path / f"{os.getpid()}-1-{100 * GIB}").touch()  # an earlier process with this one's number
    with claim_memory(os.getpid(), 9 * GIB):
        assert len(list(tmp_path.glob("*-*"))) == 1
