import time

import pytest

from crackdist.storage import Location, s3
from crackdist.store import ownership
from crackdist.store.ownership import FolderBusy, Lease, own


@pytest.fixture
def folder(s3_bucket, monkeypatch):
    monkeypatch.setattr(ownership, "LEASE_SECONDS", 0.3)
    return Location(s3_bucket) / "results"


def test_a_live_lease_is_respected_and_a_released_one_is_free_at_once(folder, monkeypatch):
    monkeypatch.setattr(ownership, "LEASE_SECONDS", 3)
    with own(folder), pytest.raises(FolderBusy, match=r"Process \d+ on .* is writing"), own(folder):
        pass
    monkeypatch.setattr(ownership.time, "sleep", None)
    Lease(folder).write(folder / "a", b"mine")
    assert (folder / "a").read_bytes() == b"mine"


def test_an_abandoned_lease_is_taken_and_its_holder_can_change_nothing(folder):
    stalled = Lease(folder)
    Lease(folder).write(folder / "a", b"new")
    for action in (lambda: stalled.write(folder / "a", b"old"), lambda: stalled.remove(folder / "a")):
        with pytest.raises(FolderBusy):
            action()
    assert (folder / "a").read_bytes() == b"new"


def test_a_run_that_stalls_just_before_writing_cannot_overwrite_its_successor(folder, monkeypatch):
    stalled = Lease(folder)
    stalled.write(folder / "a", b"first")
    monkeypatch.setattr(stalled, "confirm", lambda: Lease(folder).write(folder / "a", b"new"))
    with pytest.raises(FolderBusy):
        stalled.write(folder / "a", b"old")
    assert (folder / "a").read_bytes() == b"new"


def test_a_lease_survives_a_lapse_and_a_lost_answer_if_nobody_took_it(folder):
    lease = Lease(folder)
    lock = folder / ownership.LOCK_FILE
    s3.write(lock.uri, lock.read_bytes() + b" ")  # its own renewal, whose ETag it never learned
    time.sleep(ownership.LEASE_SECONDS)
    lease.write(folder / "a", b"mine")
    assert (folder / "a").read_bytes() == b"mine"
