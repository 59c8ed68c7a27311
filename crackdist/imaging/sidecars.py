"""The files that mapping programs put beside a raster: its grid, and its coordinate system."""

from pathlib import PurePosixPath


def sidecar_names(photo_name: str) -> list[str]:
    """The lower-case names, without a folder, of the files that may describe this photo."""
    photo = PurePosixPath(photo_name.lower())
    return [*_world_file_names(photo), *_prj_names(photo), f"{photo.name}.aux.xml"]


def _world_file_names(photo: PurePosixPath) -> list[str]:
    suffix = photo.suffix[1:]
    own = [f"{suffix[:1]}{suffix[-1:]}w", f"{suffix}w"]
    if suffix in ("jpg", "jpeg", "jpe", "jfif"):
        own += ["jgw", "jpgw", "jpw"]
    elif suffix in ("tif", "tiff", "btf"):
        own += ["tfw", "tifw"]
    names = [f"{photo.stem}.{ending}" for ending in (*own, "wld")]
    return list(dict.fromkeys([*names, f"{photo.name}.{own[0]}", f"{photo.name}.wld"]))


def _prj_names(photo: PurePosixPath) -> list[str]:
    return [f"{photo.stem}.prj", f"{photo.name}.prj"]
