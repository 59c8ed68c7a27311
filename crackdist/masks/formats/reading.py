"""Which reader a file goes to, and how its failure is told."""

import json
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from crackdist.errors import InputError
from crackdist.masks.classes import NamedClass, mentions_cracks
from crackdist.masks.formats import (
    class_lists,
    coco,
    crackforest,
    cvat,
    label_studio,
    labelme,
    supervisely,
    via,
    yolo,
)
from crackdist.masks.shapes import LabelFile
from crackdist.storage import Location
from crackdist.storage.names import fold
from crackdist.text import decode_text

SUFFIXES = (".json", ".xml", ".yaml", ".yml", ".mat", ".txt", ".csv", ".names", ".labels")
_JSON_READERS = {"COCO": coco, "LabelMe": labelme, "Supervisely": supervisely, "Label Studio": label_studio}
_WINDOWS_ENCODINGS = ("gb18030", "cp932", "cp949", "cp950", "cp1251")
# Whole words, or a character whose second byte is a backslash, which JSON would take for an escape.
_MORE_THAN_ACCENTS = re.compile(rb"[\x80-\xff]{3}|([\x80-\xff].){2}[\x80-\xff]|[\x80-\xff]\\")


def read_label_file(file: Location, wanted: Collection[str]) -> LabelFile | None:
    """None for a file of any other kind. `wanted` are the classes that the user named."""
    name = file.name.lower()
    if name.endswith(".txt") and not class_lists.recognises_name(name):
        return None
    data = file.read_bytes()
    if name.endswith(".mat"):
        with _blaming(file, "CrackForest's MATLAB"):
            return crackforest.read(data)
    text = _decode(data, wanted)
    if name.endswith(".json"):
        with _blaming(file, "JSON"):
            content = json.loads(text)
        return _read_json(file, content, wanted)
    if name.endswith(".xml"):
        with _blaming(file, "CVAT's XML"):
            return cvat.read(text) if cvat.recognises(text) else None
    if name.endswith((".yaml", ".yml")):
        with _blaming(file, "YOLO's list of classes"):
            return yolo.read_description(text) if yolo.recognises_description(text) else None
    if via.recognises_table(text):
        with _blaming(file, "VIA's CSV"):
            return via.read_table(text, wanted)
    return class_lists.read_text(text, name.endswith(".csv")) if class_lists.recognises_name(name) else None


def read_yolo_file(file: Location, classes: Sequence[NamedClass]) -> LabelFile | None:
    """None for other text about a photo."""
    text = decode_text(file.read_bytes())
    with _blaming(file, "YOLO"):
        return yolo.read(text, classes) if classes or yolo.recognises(text) else None


def _read_json(file: Location, content: Any, wanted: Collection[str]) -> LabelFile | None:
    for format, reader in _JSON_READERS.items():
        if reader.recognises(content):
            with _blaming(file, format):
                return reader.read(content)
    if via.recognises(content):
        with _blaming(file, "VIA"):
            return via.read(content, wanted)
    with _blaming(file, "a list of classes"):
        return class_lists.read_json(content, file.name.lower())


def _decode(data: bytes, wanted: Collection[str]) -> str:
    """Older tools wrote in their Windows' encoding. Several may fit, but only one spells a known class."""
    with suppress(UnicodeDecodeError):
        return data.decode(json.detect_encoding(data))
    readings = []
    for encoding in _WINDOWS_ENCODINGS:
        with suppress(UnicodeDecodeError):
            readings.append(data.decode(encoding))
    for text in readings:
        foreign = fold("".join(re.findall(r"[^\0-\x7f]+", text)))
        if mentions_cracks(foreign) or any(name in fold(text) for name in wanted if not name.isascii()):
            return text
    return readings[0] if readings and _MORE_THAN_ACCENTS.search(data) else decode_text(data)


@contextmanager
def _blaming(file: Location, format: str) -> Iterator[None]:
    """Readers take a file's structure on trust, so whatever they stumble over is the file's fault."""
    try:
        yield
    except MemoryError, ImportError:
        raise
    except Exception as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else " ".join(str(error).split())[:200]
        raise InputError(
            f"{file} cannot be read as {format} ({cause}). Export it again, or move it away."
        ) from error
