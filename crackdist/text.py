"""Bytes to text: files that people type or export, and file names."""


def decode_text(data: bytes) -> str:
    """As its byte-order mark says, or else UTF-8, or else Windows-1252."""
    from bs4 import UnicodeDammit

    return UnicodeDammit(data, user_encodings=["utf-8", "cp1252"]).unicode_markup or ""


def as_text(name: str) -> str:
    """A file name need not be UTF-8, but text in Parquet and JSON must be."""
    return name.encode(errors="surrogateescape").decode(errors="backslashreplace")
