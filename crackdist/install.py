"""What a plain install lacks, and the line that says how to get it."""

from importlib.util import find_spec

from crackdist.errors import InputError

INSTALL_TRAIN_EXTRA = "pip install 'crackdist[train]'"
_TRAINING_MODULES = ("torch", "timm", "onnx", "tensorboard")


def has_train_extra(*other_modules: str) -> bool:
    return all(map(find_spec, _TRAINING_MODULES + other_modules))


def require_train_extra(job: str, *other_modules: str) -> None:
    if not has_train_extra(*other_modules):
        raise InputError(f"{job} needs crackdist's train extra: {INSTALL_TRAIN_EXTRA}")
