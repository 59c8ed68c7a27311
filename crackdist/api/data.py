"""`data`: what training would make of a labelled folder, without training."""

from dataclasses import dataclass

from crackdist.datasets.checks import find_faults
from crackdist.datasets.labelled import LabelledPhoto, LabelledSet, find_labelled_set
from crackdist.datasets.layouts.folder import SHEET_SUFFIX
from crackdist.datasets.sheet import Picture, choose_photos, draw_tile, encode_sheet
from crackdist.errors import InputError
from crackdist.masks.files import encode_label
from crackdist.masks.labels import CRACK, IGNORED, Label, write_label_map
from crackdist.storage import Location, PathLike
from crackdist.storage.location import is_storable


@dataclass(frozen=True)
class DataReport:
    folder: str
    formats: list[str]
    classes: dict[str, list[str]]  # the names that count as "crack", "sound" and "ignored"
    splits: dict[str, list[str]]  # the photos' paths within the folder
    val_is_held_out: bool  # rather than given by the folder
    photos_with_cracks: int
    crack_share: float  # of all pixels
    ignored_share: float
    warnings: list[str]
    masks: str | None  # these two say where the files are
    sheet: str | None


def data(
    folder: PathLike,
    *,
    crack_value: str | int | None = None,
    masks: PathLike | None = None,
    sheet: PathLike | None = None,
) -> DataReport:
    """Run the checks that `train` starts with, and raise the same errors.

    `masks` gets each label as `<photo path>.png`: 0 sound, 255 crack, 128 ignored. `sheet` is a JPEG file
    that shows some labels over their photos.
    """
    root = Location.parse(folder)
    masks_folder, sheet_file = (None if path is None else Location.parse(path) for path in (masks, sheet))
    labelled = find_labelled_set(root, crack_value)
    photos = [*labelled.train, *labelled.val, *labelled.test]
    _check_outputs(root, photos, masks_folder, sheet_file)
    captions = choose_photos(labelled) if sheet_file else {}
    tiles: dict[LabelledPhoto, Picture] = {}
    pixels: dict[LabelledPhoto, tuple[int, int, int]] = {}

    def on_read(photo: LabelledPhoto, rgb: Picture, label: Label) -> None:
        pixels[photo] = int((label == CRACK).sum()), int((label == IGNORED).sum()), label.size
        if masks_folder:
            (masks_folder / f"{photo.name}.png").write_bytes(encode_label(label))
        if photo in captions:
            tiles[photo] = draw_tile(rgb, label)

    # Photos that are crack-free, or only for test, are never trained on alone.
    needs_cracks = any(photo.label for photo in labelled.train + labelled.val)
    warnings = find_faults([labelled], on_read, needs_cracks)
    if not pixels:
        raise InputError("\n".join([f"No photo in {root} has a label.", *warnings]))
    if masks_folder:
        write_label_map(masks_folder)
    if sheet_file:
        sheet_file.write_bytes(
            encode_sheet(root.name, [(captions[photo], tiles[photo]) for photo in captions])
        )
    crack_px, ignored_px, all_px = map(sum, zip(*pixels.values(), strict=True))
    classes = labelled.classes
    return DataReport(
        folder=root.uri,
        formats=labelled.formats,
        classes={
            "crack": sorted(classes.cracks),
            "sound": sorted(classes.left),
            "ignored": sorted(classes.ignored),
        },
        splits=_splits(labelled),
        val_is_held_out=labelled.val_is_held_out,
        photos_with_cracks=sum(counts[0] > 0 for counts in pixels.values()),
        crack_share=crack_px / all_px,
        ignored_share=ignored_px / all_px,
        warnings=[warning.removeprefix(f"{labelled.name}: ") for warning in warnings],
        masks=masks_folder.uri if masks_folder else None,
        sheet=sheet_file.uri if sheet_file else None,
    )


def _splits(labelled: LabelledSet) -> dict[str, list[str]]:
    splits = {"train": labelled.train, "val": labelled.val, "test": labelled.test}
    return {split: [photo.name for photo in photos] for split, photos in splits.items()}


def _check_outputs(
    root: Location, photos: list[LabelledPhoto], masks: Location | None, sheet: Location | None
) -> None:
    if masks and masks.path_below(root) is not None:
        raise InputError(
            f"{masks} is inside the data, where its files would pass for labels. Choose another --masks."
        )
    if masks and (odd := [photo.name for photo in photos if not is_storable(f"{photo.name}.png")]):
        raise InputError(f"No mask can be named after {odd[0]}. Rename it.")
    if sheet and not sheet.name.lower().endswith((".jpg", ".jpeg")):
        raise InputError(f"--sheet needs the name of a JPEG file, such as labels.jpg, not {sheet.name}.")
    if sheet and sheet.path_below(root) is not None and not sheet.name.endswith(SHEET_SUFFIX):
        raise InputError(
            f"{sheet} would pass for a photo. Put it outside the data, or end its name in {SHEET_SUFFIX}."
        )
