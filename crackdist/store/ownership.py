"""One run owns a result folder at a time, and a killed run leaves nothing to clear by hand."""

import contextlib
import json
import os
import socket
import threading
import time
import uuid
from collections.abc import Iterator

import filelock

from crackdist.errors import AccessError, CrackdistError
from crackdist.storage import Location, s3

LOCK_FILE = ".lock"
LEASE_SECONDS = 10.0  # a lease that stays unrenewed for this long may be taken


class FolderBusy(CrackdistError):
    """Another run owns the result folder."""


class Owner:
    """Changes the folder's shared files. On a local disk the lock cannot be lost."""

    def confirm(self) -> None:
        """Raises FolderBusy if another run has taken over."""

    def write(self, file: Location, data: bytes) -> None:
        file.write_bytes(data)

    def remove(self, file: Location) -> None:
        self.confirm()
        file.remove()


def own(folder: Location) -> contextlib.AbstractContextManager[Owner]:
    return _locked(folder) if folder.is_local else _leased(folder)


def _busy(folder: Location, holder: str = "Another run") -> FolderBusy:
    return FolderBusy(f"{holder} is writing to {folder}. Wait for it to end, or choose another --out.")


@contextlib.contextmanager
def _locked(folder: Location) -> Iterator[Owner]:
    folder.make_folder()
    lock = filelock.FileLock(str(folder / LOCK_FILE))
    try:
        lock.acquire(timeout=1)  # a run that was just killed may take a moment to go
    except filelock.Timeout:
        raise _busy(folder) from None
    except OSError as error:
        raise AccessError(f"Cannot write to {folder}: {error.strerror}.") from error
    try:
        yield Owner()
    finally:
        lock.release()


@contextlib.contextmanager
def _leased(folder: Location) -> Iterator[Owner]:
    lease = Lease(folder)
    ended = threading.Event()

    def keep_renewing() -> None:
        while not ended.wait(LEASE_SECONDS / 4):
            with contextlib.suppress(
                CrackdistError, FileNotFoundError
            ):  # `confirm` finds out, before anything is written
                lease.renew()

    renewer = threading.Thread(target=keep_renewing, daemon=True)
    renewer.start()
    try:
        yield lease
    finally:
        ended.set()
        renewer.join()
        with contextlib.suppress(CrackdistError, FileNotFoundError):
            lease.renew(released=True)


class Lease(Owner):
    """An S3 object that its holder keeps rewriting. No two machines' clocks are ever compared."""

    def __init__(self, folder: Location) -> None:
        self._folder = folder
        self._uri = str(folder / LOCK_FILE)
        self._token = uuid.uuid4().hex
        self._renewing = threading.Lock()
        self._renewed_at = 0.0
        self._etag = self._wait_until_free()
        self._put()

    def renew(self, released: bool = False) -> None:
        with self._renewing:
            try:
                self._put(released)
            except FolderBusy:
                # A renewal may have landed although its answer never came.
                data, etag = s3.read_with_etag(self._uri)
                if json.loads(data)["token"] != self._token:
                    raise
                self._etag = etag
                self._put(released)

    def confirm(self) -> None:
        if time.time() - self._renewed_at > LEASE_SECONDS / 2:  # wall time also counts a laptop's sleep
            self.renew()

    def write(self, file: Location, data: bytes) -> None:
        # However long this run stalls after confirming, it cannot overwrite what a successor wrote.
        before = file.file_info()
        self.confirm()
        try:
            s3.write_if_unchanged(file.uri, data, before.version if before else None)
        except s3.WriteConflict:
            raise _busy(self._folder) from None

    def _put(self, released: bool = False) -> None:
        now = time.time()
        holder = f"Process {os.getpid()} on {socket.gethostname()}"
        content = {"token": self._token, "holder": holder, "renewed_at": now, "released": released}
        try:
            self._etag = s3.write_if_unchanged(self._uri, json.dumps(content).encode(), self._etag)
        except s3.WriteConflict:
            raise _busy(self._folder) from None
        self._renewed_at = now

    def _wait_until_free(self) -> str | None:
        try:
            data, etag = s3.read_with_etag(self._uri)
        except FileNotFoundError:
            return None
        lease = json.loads(data or "{}")  # empty if it was copied from a local folder
        deadline = time.monotonic() + LEASE_SECONDS
        while not lease.get("released", True) and time.monotonic() < deadline:
            time.sleep(LEASE_SECONDS / 20)
            data, newest_etag = s3.read_with_etag(self._uri)
            lease = json.loads(data)
            if newest_etag != etag and not lease["released"]:
                raise _busy(self._folder, lease["holder"])
            etag = newest_etag
        return etag
