"""Pieces of messages."""

from collections.abc import Sequence


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def some(names: Sequence[str]) -> str:
    return ", ".join(names[:3]) + (f" and {len(names) - 3} more" if len(names) > 3 else "")


def printable(line: str) -> str:
    """A file's name must not be able to steer the terminal."""
    return "".join(character if character.isprintable() else repr(character)[1:-1] for character in line)
