"""Pieces of messages."""

from collections.abc import Iterable


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def abridged(items: Iterable[str], most: int, rest_in: str = "") -> list[str]:
    """The first few, and then how many are left out and where they stand."""
    listed = list(items)
    rest = f"and {len(listed) - most:,} more{rest_in and f' (see {rest_in})'}"
    return listed if len(listed) <= most else [*listed[:most], rest]


def some(names: Iterable[str], rest_in: str = "") -> str:
    shown = abridged(names, 3, rest_in)
    return " ".join([", ".join(shown[:3]), *shown[3:]])


def printable(line: str) -> str:
    """A file's name must not be able to steer the terminal."""
    return "".join(character if character.isprintable() else repr(character)[1:-1] for character in line)
