"""One review: it answers the page from memory, and brings the folder's tables up to date in the pauses."""

import contextlib
import threading
import time
from collections.abc import Callable
from typing import Any, NamedTuple

from crackdist.errors import CrackdistError, InputError
from crackdist.report.page import write_page
from crackdist.reviewing import edits, page, requests
from crackdist.reviewing.actions import Actions
from crackdist.reviewing.pixels import Pixels
from crackdist.reviewing.queue import Queue
from crackdist.reviewing.snapshot import Snapshot
from crackdist.storage import Location
from crackdist.store.decisions import Decision, DecisionLog
from crackdist.store.results import read_summary
from crackdist.survey.decided import apply_to_tables, has_unapplied_decisions

type Answer = dict[str, Any]
PAUSE_S = 15  # without a decision, before the tables are rewritten


class _Loaded(NamedTuple):
    snapshot: Snapshot
    queue: Queue
    actions: Actions


class Session:
    """Its methods are called from many threads."""

    def __init__(self, result: Location, source: Location, reviewer: str) -> None:
        self.result, self._reviewer = result, reviewer
        self._log, self._pixels = DecisionLog(result), Pixels(result, source)
        self._state, self.publishing = threading.RLock(), threading.RLock()
        self._decided_at = -float("inf")
        self._load(None)

    def page(self) -> bytes:
        return page.html(self._now.snapshot, self._reviewer)

    def tile(self, file_hash: str, level: int, column: int, row: int) -> bytes:
        if not (photos := self._now.snapshot.by_content.get(file_hash)):
            raise FileNotFoundError
        return self._pixels.tile(
            max(photos, key=lambda each: each["in_source"] is not False), level, column, row
        )

    def queue(self, filters: requests.Filters) -> Answer:
        with self._state:
            return self._now.queue.next_cracks(filters) | {"progress": self._now.queue.progress()}

    def photos(self, search: requests.PhotoSearch) -> Answer:
        with self._state:
            return page.photo_list(self._now.snapshot, search)

    def view(self, request: requests.OfPhoto) -> Answer:
        with self._state:
            photo = self._now.snapshot.photos.get(request.path)
            if photo is None or photo["status"] != "ok":
                return {}
            view = page.photo_view(self._now.snapshot, request.path)
        return view | {"has_original": self._pixels.has_original(photo)}

    def snap(self, request: requests.Snap) -> Answer:
        actions = self._now.actions
        way = edits.snapped(actions.reader(actions.photo(request)), *request.ends, request.reaches_px)
        return {"points": way.round(1).tolist()}

    def act(self, action: Callable[[Actions, Any], list[Decision]], request: Any) -> Answer:
        """The answer is sent only once the decisions are stored."""
        with self._state:
            decisions = action(self._now.actions, request)
            return self._after(self._log.add(self._reviewer, decisions), decisions)

    def undo(self, request: requests.Undo) -> Answer:
        with self._state:
            undone = self._log.actions.get(request.action)
            if undone is None or undone.undoes:
                raise InputError("There is no such decision to undo.")
            return self._after(self._log.add(self._reviewer, undoes=request.action), undone.decisions)

    def publish(self) -> None:
        """Raises CrackdistError while a run has the folder. The decisions are safe all the same."""
        with self.publishing:
            if has_unapplied_decisions(self.result):
                with self._state:
                    known = dict(self._log.actions)
                apply_to_tables(self.result, write_page, known)

    def catch_up(self) -> None:
        """In a pause: publish, and take in what runs and other reviews have written."""
        if time.monotonic() - self._decided_at < PAUSE_S:
            return
        # A run may have the folder. Leaving, and the report's button, tell of any other cause.
        with self.publishing, contextlib.suppress(CrackdistError):
            with self._state:
                decided = self._log.fingerprint
            if read_summary(self.result, amid_review=True).decisions_hash != decided:
                self.publish()
            if read_summary(self.result) != self._now.snapshot.summary:
                self._load(self._now.snapshot)

    def _load(self, earlier: Snapshot | None) -> None:
        snapshot = Snapshot(self.result, self._log, earlier)
        loaded = _Loaded(snapshot, Queue(snapshot), Actions(snapshot, self._pixels))
        with self._state:
            self._log.refresh()
            self._now = loaded

    def _after(self, action: str, decisions: list[Decision]) -> Answer:
        self._decided_at = time.monotonic()
        contents, by_content = {decision.file_hash for decision in decisions}, self._now.snapshot.by_content
        changed = [photo["path"] for each in contents for photo in by_content.get(each, ())]
        return {"action": action, "changed": changed, "progress": self._now.queue.progress()}
