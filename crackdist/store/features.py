"""What the merge stage keeps: each photo's features, by its content, and the links between photos."""

import contextlib
import io
from collections.abc import Iterable
from dataclasses import dataclass

import cv2
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import simplejpeg

from crackdist.matching.features import FEATURES_VERSION, Features
from crackdist.matching.links import Link
from crackdist.matching.overlaps import Overlaps
from crackdist.matching.rounds import Matches
from crackdist.matching.shortlist import SKETCH, Sketch, sketch_of
from crackdist.storage import Location, in_threads
from crackdist.store.results import as_parquet

FEATURES_FOLDER = "features"
_MATCHES_FILE = f"{FEATURES_FOLDER}/matches-{FEATURES_VERSION}.parquet"
# A row without a homography is a pair that was tried; one without a target is a photo that is settled.
_MATCHES = pa.schema(
    {
        "source": pa.string(),
        "target": pa.string(),
        "source_wh": pa.list_(pa.int32()),
        "target_wh": pa.list_(pa.int32()),
        "homography": pa.binary(),
        "anchors": pa.binary(),
        "spacing_px": pa.float64(),
        "slack_px": pa.float64(),
    }
)


@dataclass(frozen=True)
class FeatureFiles:
    """A photo's sketch is a file of its own, as every run with a new photo reads them all."""

    whole: bytes
    sketch: bytes

    @classmethod
    def of(cls, features: Features) -> FeatureFiles:
        sink, has_data = io.BytesIO(), features.thumbnail > 0
        jpeg = simplejpeg.encode_jpeg(features.thumbnail[..., None], 93, "GRAY")
        np.savez(
            sink,
            size_wh=features.size_wh,
            jpeg=np.frombuffer(jpeg, np.uint8),
            has_data=np.packbits(has_data[:0] if has_data.all() else has_data),
            points=features.points,
            descriptors=features.descriptors,
            blur_px=features.blur_px,
        )
        return cls(sink.getvalue(), sketch_of(features).tobytes())

    def write(self, result: Location, file_hash: str) -> None:
        _file(result, file_hash, "npz").write_bytes(self.whole)
        _file(result, file_hash, "sketch").write_bytes(self.sketch)


def _file(result: Location, file_hash: str, suffix: str) -> Location:
    return result / FEATURES_FOLDER / f"{file_hash}-{FEATURES_VERSION}.{suffix}"


def _stored_names(result: Location) -> set[str]:
    return {file.relative_path for file in (result / FEATURES_FOLDER).list_files()}


def with_features(result: Location, file_hashes: Iterable[str]) -> set[str]:
    names = _stored_names(result)
    return {each for each in file_hashes if {_file(result, each, s).name for s in ("npz", "sketch")} <= names}


def read_features(result: Location, file_hash: str) -> Features:
    with np.load(io.BytesIO(_file(result, file_hash, "npz").read_bytes()), allow_pickle=False) as stored:
        thumbnail = np.maximum(np.asarray(cv2.imdecode(stored["jpeg"], cv2.IMREAD_GRAYSCALE), np.uint8), 1)
        if len(has_data := stored["has_data"]):
            thumbnail *= np.unpackbits(has_data, count=thumbnail.size).reshape(thumbnail.shape)
        size_wh = tuple(stored["size_wh"].tolist())
        return Features(size_wh, thumbnail, stored["points"], stored["descriptors"], float(stored["blur_px"]))


def read_sketch(result: Location, file_hash: str) -> Sketch:
    return np.frombuffer(_file(result, file_hash, "sketch").read_bytes(), SKETCH)


def remove_unused_features(result: Location, file_hashes: Iterable[str]) -> None:
    used = {_file(result, each, suffix).name for each in file_hashes for suffix in ("npz", "sketch")}
    unused = _stored_names(result) - used - {(result / _MATCHES_FILE).name}
    in_threads(Location.remove, [result / FEATURES_FOLDER / name for name in unused])


def matches_file(result: Location) -> Location:
    return result / _MATCHES_FILE


def read_matches(result: Location) -> Matches:
    """Nothing for a file that is missing or damaged, which only costs matching again."""
    matches, rows = Matches(), []
    with contextlib.suppress(FileNotFoundError, pa.ArrowInvalid):
        rows = pq.read_table(pa.BufferReader(matches_file(result).read_bytes())).to_pylist()
    matches.settled = {row["source"] for row in rows if not row["target"]}
    matches.tried = {(row["source"], row["target"]) for row in rows if row["target"]}
    matches.overlaps = Overlaps(_link(**row) for row in rows if row["homography"])
    return matches


def _link(
    homography: bytes, anchors: bytes, source_wh: list[int], target_wh: list[int], **others: object
) -> Link:
    return Link(
        homography=np.frombuffer(homography, "<f8").reshape(3, 3),
        anchors=np.frombuffer(anchors, "<f4").reshape(-1, 4),
        source_wh=(source_wh[0], source_wh[1]),
        target_wh=(target_wh[0], target_wh[1]),
        **others,  # type: ignore[arg-type]
    )


def encode_matches(matches: Matches) -> bytes:
    rows: list[dict[str, object]] = [{"source": name} for name in sorted(matches.settled)]
    rows += [{"source": source, "target": target} for source, target in sorted(matches.tried)]
    rows += [
        vars(link)
        | {
            "homography": link.homography.astype("<f8").tobytes(),
            "anchors": link.anchors.astype("<f4").tobytes(),
        }
        for link in matches.overlaps.links
    ]
    return as_parquet(pa.Table.from_pylist(rows, _MATCHES))
