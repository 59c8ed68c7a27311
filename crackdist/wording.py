"""Pieces of messages."""


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def printable(line: str) -> str:
    """A file's name must not be able to steer the terminal."""
    return "".join(character if character.isprintable() else repr(character)[1:-1] for character in line)
