"""What each of the reviewer's actions decides."""

import math
import posixpath
from collections.abc import Sequence
from functools import partial

import numpy as np

from crackdist.errors import InputError
from crackdist.imaging.photo import NoScale
from crackdist.reviewing import edits, requests
from crackdist.reviewing.pixels import Pixels
from crackdist.reviewing.snapshot import CrackName, Snapshot
from crackdist.scale.rectifying import scale_from_rectangle
from crackdist.scale.sources import Scale, questioned
from crackdist.store.decisions import Decision
from crackdist.store.pieces import Piece
from crackdist.store.schemas import UNREVIEWED, Row

_SHORTEST_RULER_PX = 30  # a click is good to a pixel or so
_CHANGED = "A run or another tab has changed it."


class Actions:
    def __init__(self, snapshot: Snapshot, pixels: Pixels) -> None:
        self._snapshot, self._pixels = snapshot, pixels
        self._max_gap_px = snapshot.summary.settings["measure"]["max_gap_px"]

    def decide(self, request: requests.Decide) -> list[Decision]:
        named = map(self._crack, request.cracks)
        return self._snapshot.verdicts([(photo["path"], piece, request.verdict) for photo, piece in named])

    def note(self, request: requests.Note) -> list[Decision]:
        photo, piece = self._crack(request.crack)
        return [piece.decision("note", photo).model_copy(update={"note": request.note or None})]

    def gauge(self, request: requests.Gauge) -> list[Decision]:
        photo, piece = self._crack(request.crack)
        return [piece.decision("gauge", photo).model_copy(update={"gauge_width_mm": request.gauge_width_mm})]

    def finish_photo(self, request: requests.OfContent) -> list[Decision]:
        """It vouches for the photo as it stands: its cracks are cracks, and its doubtful pieces are not."""
        photo = self.photo(request)
        rest = self._snapshot.verdicts(
            [
                (photo["path"], piece, "accepted" if piece.row["table"] == "cracks" else "rejected")
                for piece in self._snapshot.pieces(photo["path"])
                if piece.row["review"] == UNREVIEWED
            ]
        )
        return [*rest, Decision(kind="wholly_reviewed", file_hash=photo["file_hash"], path=photo["path"])]

    def draw(self, request: requests.Draw) -> list[Decision]:
        photo = self.photo(request)
        standing = [piece for piece in self._snapshot.pieces(photo["path"]) if piece.row["table"] == "cracks"]
        return _of_edit(
            photo, edits.draw(self.reader(photo), np.array(request.points), standing, self._max_gap_px)
        )

    def erase(self, request: requests.Erase) -> list[Decision]:
        photo, piece = self._crack(request.crack)
        edit = edits.erase(self.reader(photo), piece, *request.ends)
        return _of_edit(photo, edit) if edit.drawn else [piece.decision("rejected", photo)]

    def join(self, request: requests.Join) -> list[Decision]:
        photo, one = self._crack(request.crack)
        _, other = self._crack(CrackName(path=photo["path"], key=request.other_key))
        if one.key == other.key:
            raise InputError("Pick another crack to join this one to.")
        return _of_edit(photo, edits.join(self.reader(photo), one, other, self._max_gap_px))

    def scale(self, request: requests.Ruler) -> list[Decision]:
        photo = self.photo(request)
        if (length_px := math.dist(*request.ends)) < _SHORTEST_RULER_PX:
            raise InputError(
                f"Those points are too close for a scale. Span at least {_SHORTEST_RULER_PX} px."
            )
        scale = Scale(request.length_mm / length_px, "review")
        shared = (
            Decision(kind="scale", file_hash=each["file_hash"], path=each["path"], scale=scale)
            for each in (self._sharing_scale(photo) if request.for_folder else ())
        )
        return [*shared, _clicked_scale(photo, scale, request.ends)]

    def rectangle(self, request: requests.Rectangle) -> list[Decision]:
        photo = self.photo(request)
        try:
            scale = scale_from_rectangle(
                request.corners, request.sides_mm, (photo["width_px"], photo["height_px"])
            )
        except NoScale as refusal:
            raise InputError(str(refusal)) from None
        return [_clicked_scale(photo, scale, request.corners)]

    def photo(self, request: requests.OfContent) -> Row:
        photo = self._snapshot.photos.get(request.path)
        if photo is None or photo["status"] != "ok" or photo["file_hash"] != request.file_hash:
            raise InputError(f"{request.path} is no longer the photo that you see. {_CHANGED}")
        return photo

    def reader(self, photo: Row) -> edits.WindowReader:
        return partial(self._pixels.window, photo)

    def _crack(self, name: CrackName) -> tuple[Row, Piece]:
        if piece := self._snapshot.piece(name):
            return self._snapshot.photos[name.path], piece
        raise InputError(f"That crack of {name.path} is no longer as you see it. {_CHANGED}")

    def _sharing_scale(self, photo: Row) -> list[Row]:
        """The same camera's other photos in the folder, but for those with a scale measured on themselves."""

        def has_own_scale(other: Row) -> bool:
            decisions = self._snapshot.log.of_photo(other["file_hash"])
            return other["scale_source"] in ("marker", "geotiff") or any(
                each.decision.points_px for each in decisions
            )

        def kind(each: Row) -> tuple[str, str, str, list[int]]:
            size = sorted([each["width_px"] or 0, each["height_px"] or 0])
            return posixpath.dirname(each["path"]), each["status"], each["camera"], size

        others = (each for each in self._snapshot.photos.values() if each is not photo)
        return [each for each in others if kind(each) == kind(photo) and not has_own_scale(each)]


def _clicked_scale(photo: Row, scale: Scale, points: Sequence[requests.Point]) -> Decision:
    if doubt := questioned(scale, max(photo["width_px"], photo["height_px"]), photo["max_width_px"]).note:
        raise InputError(doubt)
    return Decision(
        kind="scale", file_hash=photo["file_hash"], path=photo["path"], scale=scale, points_px=list(points)
    )


def _of_edit(photo: Row, edit: edits.Edit) -> list[Decision]:
    return [
        *(piece.decision("replaced", photo) for piece in edit.replaced),
        *(piece.decision("drawn", photo) for piece in edit.drawn),
    ]
