"""What was reviewed, as a labelled folder for `train --data`. A pixel that nobody decided on is ignored."""

import posixpath
from collections import Counter

import numpy as np

from crackdist.errors import InputError
from crackdist.exports.outcome import Export
from crackdist.masks.files import encode_label
from crackdist.masks.labels import CRACK, IGNORED, SOUND, Label, write_label_map
from crackdist.storage import Location, in_threads
from crackdist.storage.names import fold
from crackdist.store.decisions import DecisionLog, Signed
from crackdist.store.entries import nest
from crackdist.store.originals import fits_in_memory, read_original
from crackdist.store.painting import paint
from crackdist.store.pieces import Piece, pieces_of
from crackdist.store.results import list_parts, read_part, read_summary, read_table
from crackdist.store.schemas import TABLES, UNREVIEWED, Row
from crackdist.wording import counted, some

_CRACK_MARGIN_PX = 1  # a centre line is good to about a pixel
_FOUND_MARGIN_PX = 8  # a model paints wider than what it takes for a crack


def write(result: Location, folder: Location) -> Export:
    folder /= "labels"
    log, source = DecisionLog(result), Location(read_summary(result).source)
    photos = sorted(
        read_table(result, "photos").to_pylist(), key=lambda photo: photo["in_source"] is not False
    )
    reviewed = {
        photo["file_hash"]: photo for photo in photos if photo["status"] == "ok" and _labels_some(log, photo)
    }
    if not reviewed:
        raise InputError(f"Nothing in {result} has been reviewed. Run `crackdist review` first.")
    notes = []
    if too_large := [photo["path"] for photo in reviewed.values() if not fits_in_memory(photo)]:
        notes.append(f"Left out, as training cannot read a mosaic of that size: {some(too_large)}.")
        reviewed = {content: photo for content, photo in reviewed.items() if fits_in_memory(photo)}
        if not reviewed:
            raise InputError(f"{notes[0]} Nothing else has been reviewed.")
    names = _file_names(list(reviewed.values()))
    files, missing = [], []
    for part in list_parts(result):
        entries = nest({table: read_part(result, table, part) for table in TABLES}, list(names))
        for at in range(len(entries)):
            photo = reviewed[entries["file_hash"][at].as_py()]
            if (data := read_original(source, photo)) is None:
                missing.append(photo["path"])
                continue
            label = _label(photo, pieces_of(entries[at : at + 1]), log.of_photo(photo["file_hash"]))
            files += [folder / f"images/{names[photo['path']]}", folder / f"masks/{names[photo['path']]}.png"]
            files[-2].write_bytes(data)
            files[-1].write_bytes(encode_label(label))
    lacking = f"{counted(len(missing), 'reviewed photo')} that {source} no longer holds: {some(missing)}."
    if not files:
        raise InputError(f"Labels need their photos. There are only {lacking}")
    write_label_map(folder)
    stored = {
        folder / kind / file.relative_path
        for kind in ("images", "masks")
        for file in (folder / kind).list_files()
    }
    in_threads(Location.remove, stored.difference(files))
    return Export(files, notes + [f"Left out: {lacking}"] * bool(missing))


def _labels_some(log: DecisionLog, photo: Row) -> bool:
    return any(
        each.decision.kind not in ("note", "gauge", "scale") for each in log.of_photo(photo["file_hash"])
    )


def _file_names(photos: list[Row]) -> dict[str, str]:
    """In one folder: a survey's own, such as `test` or `no cracks`, would mean something to training."""
    parts = {photo["path"]: posixpath.splitext(posixpath.basename(photo["path"])) for photo in photos}
    uses = Counter(fold(stem) for stem, _ in parts.values())
    return {
        photo["path"]: stem + f"~{photo['file_hash'][:8]}" * (uses[fold(stem)] > 1) + suffix
        for photo in photos
        for stem, suffix in [parts[photo["path"]]]
    }


def _label(photo: Row, pieces: list[Piece], decisions: list[Signed]) -> Label:
    """Rejections come from the decisions, so that they still teach once a model has stopped finding them."""
    is_whole = any(each.decision.kind == "wholly_reviewed" for each in decisions)
    label = np.full((photo["height_px"], photo["width_px"]), SOUND if is_whole else IGNORED, np.uint8)
    for each in decisions:
        if each.decision.kind in ("rejected", "replaced"):
            paint(label, Piece.of_decision(each.decision).branches, SOUND, _FOUND_MARGIN_PX)
    for reviews, value, margin_px in (
        ([UNREVIEWED], IGNORED, _FOUND_MARGIN_PX),
        (["accepted", "drawn"], CRACK, _CRACK_MARGIN_PX),
    ):
        for piece in pieces:
            if piece.row["review"] in reviews:
                paint(label, piece.branches, value, margin_px)
    return label
