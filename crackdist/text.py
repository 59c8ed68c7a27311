"""Text files that people type or export."""


def decode_text(data: bytes) -> str:
    """As its byte-order mark says, or else UTF-8, or else Windows-1252."""
    from bs4 import UnicodeDammit

    return UnicodeDammit(data, user_encodings=["utf-8", "cp1252"]).unicode_markup or ""
