"""What a class's name means, and which of a set's classes are cracks."""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass

from crackdist.errors import InputError
from crackdist.masks.values import is_level_or_colour, parse_crack_value
from crackdist.storage.names import fold

UNNAMED = "unnamed"  # the class of a shape that was given none
_CRACK = re.compile("crack|riss|fiss?ur|grieta|трещин|裂[缝縫纹紋隙痕]|亀裂|ひび|ヒビ|クラック|균열|크랙")
_DENIED = re.compile(r"(?<![a-z])(no|non|not|un|without)[\W_]*crack|crack[\W_]*free|[无無非]裂")
_OTHER_THING = re.compile(
    "spall|pop.?out|delamin|rust|corro|effloresc|rebar|honeycomb|pothole|scaling|abrasion|stain|leak|seep"
    "|graffiti|vegetation|moss|joint|seal|repair|patch|gau?ge|monitor|ruler"
)
_BACKGROUND = re.compile(r"_.*|back.?ground|bg|sound|intact|背景")
_IGNORED = re.compile(r"_*(ignored?|void|unlabell?ed|unsure|uncertain|undecided)_*")


@dataclass(frozen=True)
class NamedClass:
    """A class as its export declares it."""

    name: str
    number: int | str | None = None
    colour: tuple[int, ...] | None = None

    def has_value(self, written: str) -> bool:
        """Its number, its colour, or its level where that colour is a grey."""
        if written == str(self.number):
            return True
        value = parse_crack_value(written) if self.colour and is_level_or_colour(written) else ()
        return self.colour == ((value,) * 3 if isinstance(value, int) else value)


@dataclass(frozen=True)
class Classes:
    cracks: frozenset[str] = frozenset()
    ignored: frozenset[str] = frozenset()
    left: frozenset[str] = frozenset()  # these count as sound

    def describe(self) -> str:
        roles = {"crack": self.cracks, "sound": self.left, "ignored": self.ignored}
        return "; ".join(f"{quoted(names)} as {role}" for role, names in roles.items() if names)


def class_name(written: object) -> str:
    return fold(str(written).strip()) or UNNAMED


def names_in(crack_value: str | None) -> list[str]:
    if crack_value is None:
        return []
    return list(map(class_name, [crack_value] if is_level_or_colour(crack_value) else crack_value.split(",")))


def mentions_cracks(text: str) -> bool:
    return bool(_CRACK.search(text))


def is_damage(name: str) -> bool:
    """Or anything else that is marked on a surface, and so cannot be the surface itself."""
    return not is_background(name) and bool(_CRACK.search(name) or _OTHER_THING.search(name))


def is_ignored(name: str) -> bool:
    return bool(_IGNORED.fullmatch(name))


def is_background(name: str) -> bool:
    return not is_ignored(name) and bool(_BACKGROUND.fullmatch(name) or _DENIED.search(name))


def choose_classes(
    declared: Collection[NamedClass], used: Mapping[str, int], crack_value: str | None, where: str
) -> Classes:
    """`used` counts each class's shapes. One that is only declared still keeps others from its place."""
    names = {each.name for each in declared} | set(used)
    things = {name for name in names if not (is_background(name) or is_ignored(name))}
    if crack_value is None:
        cracks = _obvious_cracks(things - {UNNAMED} or things, used)
    else:
        parts = map(class_name, crack_value.split(","))  # 1,2,3 may be a colour or three classes
        found = [find_class(written, names, declared) for written in names_in(crack_value)]
        found = found if all(found) else [find_class(written, names, declared) for written in parts]
        cracks = set().union(*found) if all(found) else set()
    if things and not cracks:
        raise InputError(
            f"The labels in {where} have the classes {quoted(things)}. "
            "Name those that are cracks with --crack-value, separated by commas."
        )
    ignored = {name for name in names if is_ignored(name) or name == UNNAMED} - cracks
    return Classes(frozenset(cracks), frozenset(ignored), frozenset(things - cracks - ignored))


def find_class(written: str, names: Collection[str], declared: Iterable[NamedClass]) -> set[str]:
    """A name wins over a number: Roboflow gives the class "2" the id 3."""
    return {written} if written in names else {each.name for each in declared if each.has_value(written)}


def quoted(names: Iterable[str]) -> str:
    return ", ".join(map(repr, sorted(names)))


def _obvious_cracks(things: set[str], used: Mapping[str, int]) -> set[str]:
    about_cracks = set(filter(mentions_cracks, things))
    drawn = about_cracks.intersection(used)
    # Beside an empty "crack", whose lines the export may have lost, "map cracking" is not the one.
    candidates = drawn if drawn in ({"crack"}, {"cracks"}) else about_cracks or things
    return candidates if len(candidates) == 1 and not _OTHER_THING.search(min(candidates)) else set()
