"""What published sets do in their own way, so that they load as they were downloaded.

Stems and words come folded.
"""

import re
from collections.abc import Sequence

from crackdist.errors import InputError
from crackdist.storage.names import fold

GLUED_WORDS = {"crop", "cropped", "data", "set"}  # as in Crack500's "traincrop" and "testdata"
_AIGLE_PHOTO = re.compile(r"im_gt_(.+?)(?:or)?")
_STONE_OUTLINE_FOLDER = re.compile(r"[\W_]*".join(["", "stone", "331", "mask", ""]))
_MAX_STONE_CRACK_SHARE = 0.1
_NNUNET_FOLDER = re.compile(r"(images|labels)(tr|ts)")
_BARE_FOLDER = re.compile(r"test[-_ ]?(dev|challenge)\d*|imagests|unlabell?ed([-_ ].*)?")
_FIRST_BARE_CRACKFOREST_PHOTO = 201


def spelled_out(words: list[str], names_a_split: bool) -> list[str]:
    """DeepCrack keeps its labels in train_lab. On its own, "lab" is a place. nnU-Net has imagesTr."""
    if nnunet := _NNUNET_FOLDER.fullmatch("".join(words)):
        return [nnunet[1], "train" if nnunet[2] == "tr" else "test"]
    return ["label" if word == "lab" and names_a_split else word for word in words]


def stem_shared_with_mask(stem: str, folders: Sequence[str]) -> str | None:
    """AigleRN's Im_GT_AIGLE_RN_C18aor goes with GT_AIGLE_RN_C18a, and nnU-Net's a_0000 with a."""
    if folders and folders[-1] in ("imagestr", "imagests"):
        return stem.removesuffix("_0000")
    return match[1] if (match := _AIGLE_PHOTO.fullmatch(stem)) else None


def has_no_ground_truth(stem: str, folders: Sequence[str], is_crackforest: bool) -> bool:
    """AigleRN marks the photos that were never labelled, and dacl10k and nnU-Net keep them apart."""
    return (
        stem.startswith("im_nogt_")
        or any(map(_BARE_FOLDER.fullmatch, folders))
        or (is_crackforest and stem.isdecimal() and int(stem) >= _FIRST_BARE_CRACKFOREST_PHOTO)
    )


def is_outline(mask_path: str) -> bool:
    """Stone331's "mask" download outlines each stone. Its cracks come apart from that, as "GT"."""
    return any(_STONE_OUTLINE_FOLDER.fullmatch(fold(folder)) for folder in mask_path.split("/")[:-1])


def refuse_outline(mask_path: str, marked_share: float) -> None:
    if is_outline(mask_path) and marked_share > _MAX_STONE_CRACK_SHARE:
        raise InputError(
            f"{mask_path} outlines the stone, not its cracks. Put Stone331's GT beside the photos."
        )
