"""Crack length, width and severity from survey photos."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from crackdist.errors import CrackdistError, InputError
from crackdist.install import has_train_extra, require_train_extra

if TYPE_CHECKING:
    from crackdist.api.compare import compare
    from crackdist.api.data import data
    from crackdist.api.demo import demo
    from crackdist.api.export_model import export_model
    from crackdist.api.inspect import inspect
    from crackdist.api.results import export, write_report
    from crackdist.api.review import review
    from crackdist.api.train import train
    from crackdist.api.tune import tune
    from crackdist.evaluation.scoring import evaluate
    from crackdist.tuning.interval_search import tune_interval

__version__ = "0.1.0"

__all__ = [
    "CrackdistError",
    "InputError",
    "compare",
    "data",
    "demo",
    "evaluate",
    "export",
    "export_model",
    "inspect",
    "review",
    "train",
    "tune",
    "tune_interval",
    "write_report",
]

# Loaded on first use, so that inspecting never pays for importing torch.
_HOME_OF = {
    "data": "api.data",
    "compare": "api.compare",
    "demo": "api.demo",
    "evaluate": "evaluation.scoring",
    "export": "api.results",
    "export_model": "api.export_model",
    "inspect": "api.inspect",
    "review": "api.review",
    "train": "api.train",
    "tune": "api.tune",
    "tune_interval": "tuning.interval_search",
    "write_report": "api.results",
}


def __getattr__(name: str) -> Any:
    if name not in _HOME_OF:
        raise AttributeError(f"module 'crackdist' has no attribute {name!r}")
    if name in ("train", "tune") and not has_train_extra():  # their modules cannot even be imported
        return lambda *_, **__: require_train_extra(f"`{name}`")
    return getattr(import_module(f"crackdist.{_HOME_OF[name]}"), name)
