"""Which label belongs to which photo, by their names."""

from collections.abc import Callable, Hashable, Sequence
from itertools import product

from crackdist.datasets.layouts import published
from crackdist.datasets.layouts.names import UPLOAD_PREFIX, DatasetFile
from crackdist.storage.names import grouped

Key = Callable[[DatasetFile], Hashable]
Pairs = dict[DatasetFile, DatasetFile]

_JPEG_SUFFIXES = (".jpg", ".jpeg")
_LOSSLESS_SUFFIXES = (".png", ".bmp", ".tif", ".tiff")
# Both lists run from the surest match to the loosest. Names are (the photo's, the label's).
_PLACES: tuple[Key, ...] = (
    lambda file: file.folders,
    lambda file: (file.split, file.context, file.folders[:-1]),
    lambda file: (file.split, file.context),
    lambda file: file.folders[:-1],
    lambda file: file.split,
    lambda file: None,
)
_NAMES: tuple[tuple[Key, Key], ...] = (
    (lambda photo: photo.stem + photo.suffix, lambda label: label.stem),
    (lambda photo: photo.stem, lambda label: label.stem),
    (lambda photo: photo.bare_stem, lambda label: label.bare_stem),
    (lambda photo: photo.stem, lambda label: _uploaded_stem(label)),
)


def pair_masks(pictures: Sequence[DatasetFile]) -> tuple[list[DatasetFile], list[DatasetFile], Pairs]:
    """The photos, the masks, and each photo's mask where it has exactly one."""
    unmarked = {(file.folders, file.bare_stem) for file in pictures if not file.has_mask_affix}
    full_names = {file.stem + file.suffix for file in pictures}
    photos: list[DatasetFile] = []
    masks: list[DatasetFile] = []
    for file in pictures:
        marked = file.has_mask_affix and (file.role is None or (file.folders, file.bare_stem) in unmarked)
        marked |= file.suffix == ".png" and file.stem in full_names  # a.jpg.png, in any folder
        (masks if file.role == "mask" or marked else photos).append(file)
    pairs = pair_labels(photos, [mask for mask in masks if not published.is_outline(mask.path)] or masks)
    # a.png beside a.jpg is its mask. Where there is a folder of masks, though, a.png is another photo.
    mask_stems = {mask.bare_stem for mask in masks}
    left = [file for file in photos if file not in pairs and file.bare_stem not in mask_stems]
    beside = pair_labels(
        [file for file in left if file.suffix in _JPEG_SUFFIXES],
        [file for file in left if file.suffix in _LOSSLESS_SUFFIXES],
        places=_PLACES[:1],
    )
    masks_beside = set(beside.values())
    return [file for file in photos if file not in masks_beside], [*masks, *beside.values()], pairs | beside


def pair_labels(
    photos: Sequence[DatasetFile], labels: Sequence[DatasetFile], places: Sequence[Key] = _PLACES
) -> Pairs:
    """A photo that two labels fit equally well gets neither, and the same goes for a label."""
    pairs: Pairs = {}
    for place, (photo_name, label_name) in product(places, _NAMES):
        labels_by_name = _by_place_and_name(labels, place, label_name)
        for key, same_photos in _by_place_and_name(photos, place, photo_name).items():
            same_labels = labels_by_name.get(key, [])
            if len(same_photos) == len(same_labels) == 1 and _can_pair(same_photos[0], same_labels[0]):
                pairs[same_photos[0]] = same_labels[0]
        taken = set(pairs.values())
        photos = [photo for photo in photos if photo not in pairs]
        labels = [label for label in labels if label not in taken]
    return pairs


def _uploaded_stem(label: DatasetFile) -> str | None:
    """Only for YOLO's files, since the dates that begin the names of masks look like such a prefix."""
    return UPLOAD_PREFIX.sub("", label.stem) if label.suffix == ".txt" else None


def _by_place_and_name(
    files: Sequence[DatasetFile], place: Key, name: Key
) -> dict[Hashable, list[DatasetFile]]:
    return grouped(files, lambda file: [(place(file), name(file))])


def _can_pair(photo: DatasetFile, label: DatasetFile) -> bool:
    """site_a/1.jpg never takes site_b/1.png, but site_a/1.jpg takes gt/1.bmp."""
    if (photo.split and label.split and photo.split != label.split) or photo.crack_free != label.crack_free:
        return False
    ours, theirs = set(photo.context), set(label.context)
    return photo.context == label.context or ours < theirs or theirs < ours
