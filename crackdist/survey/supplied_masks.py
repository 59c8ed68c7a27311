"""Which supplied mask belongs to which photo: by name at first, and from then on by the photo's content."""

from crackdist.errors import InputError
from crackdist.imaging.decode import is_photo_name
from crackdist.storage import FileInfo, Location
from crackdist.storage.names import (
    PathIndex,
    fold,
    grouped,
    is_junk_file,
    is_junk_folder,
    label_stems,
    without_suffix,
)
from crackdist.store.bindings import Bindings
from crackdist.store.schemas import Row
from crackdist.survey.contents import Contents
from crackdist.survey.discovery import Source, require_photos
from crackdist.text import as_text


def add_masks(source: Source, folder: Location) -> None:
    """Pair a.jpg with a.jpg.png or else a.png, in any letter case. Masks in the source are not photos."""
    files = [
        file for file in folder.list_files(leave_out=is_junk_folder) if _is_mask_name(file.relative_path)
    ]
    if not files:
        raise InputError(
            f"There are no masks in {folder}. The mask of a.jpg is a.png or a.jpg.png. "
            "To use the model alone, add --forget use-masks."
        )
    if inside := folder.path_below(source.root):
        source.photos = {
            path: file for path, file in source.photos.items() if not path.startswith(f"{inside}/")
        }
    elif folder == source.root:
        files = _masks_among_photos(source, files)
    require_photos(source)

    masks = PathIndex(files, lambda file: file.relative_path)
    owners: dict[FileInfo, str] = {}
    for path, photo in source.photos.items():
        if candidates := masks.labels_of(photo.relative_path):
            mask = _choose_mask(photo.relative_path, candidates, folder)
            if owners.setdefault(mask, path) != path:
                raise InputError(
                    f"{folder / mask.relative_path} could be the mask of {owners[mask]} or of {path}. "
                    f"Name each mask after its photo's full name, such as {path}.png."
                )
            source.masks[path] = mask
    source.unmatched_masks = set(files) - owners.keys()


def bind_masks(bindings: Bindings, rows: dict[str, Row]) -> None:
    for path, row in rows.items():
        if row["mask_source"] == "supplied":
            bindings.masks.setdefault(path, {}).setdefault(row["mask_hash"], row["file_hash"])


def drop_stale_masks(source: Source, bindings: Bindings, photos: Contents, masks: Contents) -> None:
    """Those that were first used with another photo of the same name. The model stands in."""
    bound = [path for path in source.masks if path in bindings.masks]
    photo_hashes, mask_hashes = photos.hashes(bound), masks.hashes(bound)
    for path in bound:
        made_for = bindings.masks[path].get(mask_hashes[path] or "")
        if made_for and photo_hashes[path] not in (made_for, None):
            source.stale_masks.add(source.masks.pop(path))


def follow_moved_photos(source: Source, bindings: Bindings, photos: Contents, masks: Contents) -> None:
    """A photo with no mask under its present name keeps the one that it had under an earlier name."""
    spare = PathIndex(source.unmatched_masks | source.stale_masks, lambda file: as_text(file.relative_path))
    former_paths = grouped(bindings.masks, lambda path: set(bindings.masks[path].values()))
    for path in sorted(source.photos.keys() & photos.rows.keys() - source.masks.keys()):
        content = photos.rows[path]["file_hash"]
        for former in former_paths.get(content, ()):
            if (candidates := spare.labels_of(former)) and photos.hashes([path])[path] == content:
                source.masks[path] = _choose_mask(former, candidates, masks.folder)
                made_for = bindings.masks[former]
                # A mask that was edited since belongs to the last photo that was measured under its name.
                if made_for.get(masks.hashes([path])[path] or "", [*made_for.values()][-1]) == content:
                    break
                del source.masks[path]
    source.unmatched_masks -= set(source.masks.values())
    source.stale_masks -= set(source.masks.values())


def _is_mask_name(path: str) -> bool:
    return is_photo_name(path) and not is_junk_file(path)


def _masks_among_photos(source: Source, files: list[FileInfo]) -> list[FileInfo]:
    """In the photos' own folder, a mask is a PNG named after another photo."""
    stems = {fold(file.relative_path) for file in source.photos.values()}
    stems |= {without_suffix(path) for path in stems if not path.endswith(".png")}
    masks = [file for file in files if _is_png(file) and without_suffix(fold(file.relative_path)) in stems]
    for file in masks:
        source.photos.pop(as_text(file.relative_path), None)
    return masks


def _choose_mask(photo_path: str, candidates: list[FileInfo], folder: Location) -> FileInfo:
    exact_names = label_stems(photo_path)
    candidates = list(filter(_is_png, candidates)) or candidates
    candidates = [
        file for file in candidates if without_suffix(file.relative_path) in exact_names
    ] or candidates
    if len(candidates) > 1:
        names = " and ".join(file.relative_path for file in candidates)
        raise InputError(f"{names} in {folder} could each be the mask of {photo_path}. Keep one.")
    return candidates[0]


def _is_png(file: FileInfo) -> bool:
    return file.relative_path.lower().endswith(".png")
