"""Which classes of a labelled folder are cracks."""

from collections import Counter
from collections.abc import Sequence

from crackdist.datasets.layouts.entries import Entry, Layout
from crackdist.errors import InputError
from crackdist.masks.classes import (
    Classes,
    NamedClass,
    choose_classes,
    find_class,
    mentions_cracks,
    names_in,
    quoted,
)
from crackdist.masks.legend import Legend, legend_of
from crackdist.masks.values import is_level_or_colour

LOST_LINES = (
    'CVAT leaves polylines out of most exports: if cracks were drawn as lines, export "CVAT for images"'
)


def values_for_each(layouts: Sequence[Layout], crack_value: str | None) -> list[str | None]:
    """Sets that are used together may name cracks differently. Each is spared the others' names."""
    known = [{each.name for each in _declared(layout)} | {*_shape_counts(layout)} for layout in layouts]
    written = names_in(crack_value)
    values = []
    for ours in known:
        kept = [
            name
            for name in written
            if name in ours or name.isdecimal() or not any(name in each for each in known)
        ]
        values.append(crack_value if kept == written else ",".join(kept) or None)
    return values


def settle_classes(layout: Layout, crack_value: str | None, where: str) -> Classes:
    """Also leaves each mask's entry with the legend to read it by, and notes what is doubtful."""
    entries = layout.all_entries
    masks = [entry for entry in entries if entry.label and not entry.drawing]
    legends = {classes: _legend(classes, crack_value) for classes in {entry.classes for entry in masks}}
    for entry in masks:
        entry.classes = legends[entry.classes]
    counts = _shape_counts(layout)
    in_legends = {each.name for legend in {entry.classes for entry in masks} for each in legend}
    declared = _declared(layout)
    classes = choose_classes(declared, dict.fromkeys(in_legends, 1) | counts, crack_value, where)
    if not masks and not all(entry.photo.crack_free for entry in entries):
        _refuse_if_untraced(entries, classes, counts, where)
    layout.note(
        "cracks with only a box are ignored, as is all inside it",
        [entry.photo for entry in entries if "box" in _crack_kinds(entry, classes)],
    )
    if empty := {name for name in classes.cracks | classes.left if mentions_cracks(name)} - {
        *counts,
        *in_legends,
    }:
        layout.notes.append(f"no shape has the class {quoted(empty)}. {LOST_LINES}")
    return classes


def _legend(classes: Sequence[NamedClass], crack_value: str | None) -> Legend:
    """No legend, where the user gave a level or a colour that it does not know."""
    legend = legend_of(classes)
    names = {each.name for each in legend}
    is_known = all(find_class(written, names, legend) for written in names_in(crack_value))
    return legend if is_known or not is_level_or_colour(crack_value or "") else ()


def _declared(layout: Layout) -> set[NamedClass]:
    return {
        each for classes in {entry.classes for entry in layout.all_entries if entry.label} for each in classes
    }


def _shape_counts(layout: Layout) -> Counter[str]:
    return Counter(
        shape.name for entry in layout.all_entries if entry.drawing for shape in entry.drawing.shapes
    )


def _crack_kinds(entry: Entry, classes: Classes) -> set[str]:
    return (
        {shape.kind for shape in entry.drawing.shapes if shape.name in classes.cracks}
        if entry.drawing
        else set()
    )


def _refuse_if_untraced(entries: list[Entry], classes: Classes, counts: Counter[str], where: str) -> None:
    kinds = set().union(*(_crack_kinds(entry, classes) for entry in entries))
    if kinds == {"box"}:
        raise InputError(
            f"Every crack in {where} has only a box. Export the set with polygons, lines or masks."
        )
    if classes.cracks and not kinds:
        others = f", only {quoted(counts)}" if counts else ""
        raise InputError(
            f"The class {quoted(classes.cracks)} has no shapes in {where}{others}. {LOST_LINES}. "
            "If these photos truly have no cracks, put them in a folder named crack-free."
        )
