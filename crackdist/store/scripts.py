"""Data as script files named by a key: a page opened from disk may load scripts, but may not fetch."""

import base64
import json
import re
from collections.abc import Iterable
from typing import Any

from crackdist.hashing import short_hash
from crackdist.storage import Location, in_threads

_KEY_LENGTH = 24
_SCRIPT_NAME = re.compile(rf"([0-9a-f]{{{_KEY_LENGTH}}})\.js")


def as_json(value: Any) -> str:
    """JSON that is also safe inside an HTML script element, whatever its strings hold."""
    return json.dumps(value, separators=(",", ":"), allow_nan=False).replace("<", "\\u003c")


def as_script(value: Any) -> bytes:
    """A file that hands `value` to the page when loaded (see assets/data.js)."""
    return f"receiveData({as_json(value)});\n".encode()


def from_script(script: bytes) -> Any:
    return json.loads(script.removeprefix(b"receiveData(").removesuffix(b");\n"))


def as_text(data: bytes) -> str:
    return base64.b64encode(data).decode()


def key_of(content: bytes) -> str:
    return short_hash(content, _KEY_LENGTH)


def stored_scripts(folder: Location) -> set[str]:
    names = (_SCRIPT_NAME.fullmatch(file.relative_path) for file in folder.list_files())
    return {name[1] for name in names if name}


def remove_scripts(folder: Location, keys: Iterable[str]) -> None:
    in_threads(lambda key: (folder / f"{key}.js").remove(), keys)
