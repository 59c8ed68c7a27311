"""Decisions applied to a photo's cracks, by their geometry. It starts from what was found, every time."""

import pyarrow as pa

from crackdist.store.decisions import DecisionLog, Signed
from crackdist.store.entries import with_columns
from crackdist.store.pieces import Piece, pieces_of, shape_key, with_pieces
from crackdist.store.schemas import UNREVIEWED

SAME_CRACK_SHARE = 0.8  # of each line that runs along the other
_NOTED_CRACK_SHARE = 0.3
_TABLE_OF = {"accepted": "cracks", "drawn": "cracks", "rejected": "rejected", "replaced": "rejected"}
_UNDECIDED = {"review": UNREVIEWED} | dict.fromkeys(["reviewed_by", "reviewed_at", "note", "gauge_width_mm"])


def with_decisions(entries: pa.Table, log: DecisionLog) -> pa.Table:
    """Only entries whose decisions have changed are touched."""
    changed = {
        at: _reviewed(entries[at : at + 1], log)
        for at, photo in enumerate(entries.select(["status", "file_hash", "decisions_hash"]).to_pylist())
        if photo["status"] == "ok" and photo["decisions_hash"] != log.photo_fingerprint(photo["file_hash"])
    }
    if not changed:
        return entries
    places = {at: place for place, at in enumerate(changed, start=len(entries))}
    order = [places.get(at, at) for at in range(len(entries))]
    return pa.concat_tables([entries, *changed.values()]).take(order)


def _reviewed(entry: pa.Table, log: DecisionLog) -> pa.Table:
    file_hash = entry["file_hash"][0].as_py()
    decisions = log.of_photo(file_hash)
    pieces = apply_decisions(pieces_of(entry), decisions)
    is_marked = any(each.decision.kind == "wholly_reviewed" for each in decisions)
    return with_columns(
        with_pieces(entry, pieces),
        decisions_hash=[log.photo_fingerprint(file_hash)],
        wholly_reviewed=[is_marked and all(piece.row["review"] != UNREVIEWED for piece in pieces)],
    )


def apply_decisions(pieces: list[Piece], decisions: list[Signed]) -> list[Piece]:
    """A piece without `found_as` comes from a decision: it was drawn, or accepted and is no longer found."""
    pieces = [piece for piece in pieces if piece.row["found_as"]]
    for found in pieces:
        found.row |= _UNDECIDED | {"table": found.row["found_as"]}
    next_id = 1 + max((piece.row["crack_id"] for piece in pieces), default=0)
    for signed in decisions:
        if (kind := signed.decision.kind) not in _TABLE_OF:
            continue
        piece = None if kind == "drawn" else _same_crack(signed, pieces)
        if piece is None and _TABLE_OF[kind] == "cracks":
            piece = Piece.of_decision(signed.decision)
            piece.row["crack_id"], next_id = next_id, next_id + 1
            pieces.append(piece)
        if piece:
            _decide(piece, "drawn" if (kind, piece.row["review"]) == ("accepted", "drawn") else kind, signed)
    pieces = _counted_once(pieces)
    for signed in decisions:
        if signed.decision.kind in ("note", "gauge"):
            _annotate(signed, pieces)
    return pieces


def _decide(piece: Piece, review: str, signed: Signed | None = None) -> None:
    piece.row |= {"review": review, "table": _TABLE_OF[review]}
    if signed:
        piece.row |= {"reviewed_by": signed.action.by, "reviewed_at": signed.action.at}


def _same_crack(signed: Signed, pieces: list[Piece]) -> Piece | None:
    """At most one, so that a decision never takes a close neighbour with it."""
    candidates = [piece for piece in pieces if piece.row["review"] != "replaced"]
    key = shape_key(signed.decision.crack or {})
    if exact := next((piece for piece in reversed(candidates) if piece.key == key), None):
        return exact
    decided = Piece.of_decision(signed.decision)
    return _best({piece: min(piece.share_on(decided), decided.share_on(piece)) for piece in candidates})


def _best(shares: dict[Piece, float], least: float = SAME_CRACK_SHARE) -> Piece | None:
    return max((piece for piece in shares if shares[piece] >= least), key=shares.__getitem__, default=None)


def _counted_once(pieces: list[Piece]) -> list[Piece]:
    """A later model may find a part of a crack that a person vouched for, or that crack and more."""
    found = [piece for piece in pieces if piece.row["found_as"]]
    own = [piece for piece in pieces if not piece.row["found_as"] and piece.row["review"] != "replaced"]
    if vouched := [piece for piece in own if piece.row["table"] == "cracks"]:
        for piece in found:
            if piece.row["review"] == UNREVIEWED and piece.share_on(*vouched) >= SAME_CRACK_SHARE:
                _decide(piece, "replaced")
    counted = [piece for piece in found if piece.row["table"] == "cracks"]
    return found + [piece for piece in own if piece.share_on(*counted) < SAME_CRACK_SHARE]


def _annotate(signed: Signed, pieces: list[Piece]) -> None:
    """A note stays with whichever crack has most of its line, so that it outlives an edit."""
    noted = Piece.of_decision(signed.decision)
    shares = {
        piece: noted.share_on(piece) + (piece.key == noted.key)
        for piece in pieces
        if piece.row["review"] != "replaced"
    }
    if piece := _best(shares, _NOTED_CRACK_SHARE):
        column = "note" if signed.decision.kind == "note" else "gauge_width_mm"
        piece.row[column] = getattr(signed.decision, column)
