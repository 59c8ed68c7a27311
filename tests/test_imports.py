"""Imports run one way. docs/architecture.md explains the layers."""

import ast
import graphlib
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[1] / "crackdist"
LAYERS = [
    {"errors", "hashing", "text", "wording"},
    {"storage", "machine", "install"},
    {"imaging", "models"},
    {"scale", "masks", "segment", "measure"},
    {"pipeline", "metrics", "datasets", "matching"},
    {"store", "evaluation"},
    {"execution", "defects", "training"},
    {"survey", "tuning", "report", "exports"},
    {"runtime", "reviewing"},
    {"api"},
    {"cli", "__init__"},
    {"__main__"},
]
LAYER_OF = {folder: layer for layer, folders in enumerate(LAYERS) for folder in folders}


def imports_by_module(package=PACKAGE):
    """What each module imports, wherever in its file the import stands."""
    paths = {".".join(p.relative_to(package.parent).with_suffix("").parts): p for p in package.rglob("*.py")}
    found = {}
    for module, path in paths.items():
        names = set()
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                names |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                above = module.split(".")[: -node.level] if node.level else []
                source = ".".join([*above, *filter(None, [node.module])])
                for name in (f"{source}.{alias.name}" for alias in node.names):
                    if name != "crackdist.__version__":
                        names.add(name if name in paths or f"{name}.__init__" in paths else source)
        found[module] = names
    return found


def folder_of(module):
    return f"{module}.__init__".split(".")[1]


def upward_imports(package):
    return {
        (module, name)
        for module, names in imports_by_module(package).items()
        for name in names
        if name.split(".")[0] == "crackdist"
        and folder_of(name) != folder_of(module)
        and LAYER_OF[folder_of(name)] >= LAYER_OF[folder_of(module)]
    }


def importers_of(library):
    return {
        folder_of(module)
        for module, names in imports_by_module().items()
        if any(name.split(".")[0] == library for name in names)
    }


def modules_loaded_by(code):
    script = f"{code}\nimport sys; print(*sys.modules)"
    return set(subprocess.check_output([sys.executable, "-c", script], text=True, cwd=PACKAGE.parent).split())


def test_only_runtime_imports_ray():
    assert importers_of("ray") == {"runtime"}


def test_measuring_and_its_neighbours_never_import_torch():
    assert "models" in importers_of("torch")
    assert not importers_of("torch") & {"measure", "imaging", "metrics", "datasets", "report"}


def test_each_folder_imports_only_from_lower_layers():
    assert upward_imports(PACKAGE) == set()


@pytest.mark.parametrize(
    "line",
    ["import crackdist.survey.plan", "from crackdist import inspect", "from ..scale import sources"],
)
def test_an_upward_or_sideways_import_inside_a_function_is_found(tmp_path, line):
    shutil.copytree(PACKAGE / "scale", tmp_path / "crackdist/scale")
    (tmp_path / "crackdist/measure").mkdir()
    (tmp_path / "crackdist/measure/new.py").write_text(f"def late():\n    {line}\n")
    assert [module for module, _ in upward_imports(tmp_path / "crackdist")] == ["crackdist.measure.new"]


def test_no_modules_import_each_other_in_a_circle():
    order = list(graphlib.TopologicalSorter(imports_by_module()).static_order())
    assert order.index("crackdist.segment.segmenter") < order.index("crackdist.segment.torch_backend")


def test_the_architecture_page_has_the_same_layers():
    rows = re.findall(r"^\| \d+ \|(.*?)\|", (PACKAGE.parent / "docs/architecture.md").read_text(), re.M)
    documented = [set(re.findall(r"`(\w+)/?`", row)) for row in rows]
    assert documented == [folders - {"__init__"} for folders in LAYERS[:-1]]


def test_the_command_line_loads_nothing_heavy():
    assert not {"torch", "ray", "numpy", "cv2", "pyarrow"} & modules_loaded_by("import crackdist.cli.main")


def test_the_bundled_model_runs_on_a_cpu_without_torch():
    loaded = modules_loaded_by(
        "import numpy, crackdist.api.inspect, crackdist.measure.cracks\n"
        "from crackdist.models.files import read_model\n"
        "from crackdist.segment.loading import open_segmenter, prepare_model\n"
        "open_segmenter(prepare_model(read_model(), 'cpu'), 1).probability(numpy.zeros((9, 9, 3), 'uint8'))"
    )
    assert "onnxruntime" in loaded
    assert not {"torch", "ray", "optuna", "s3fs", "rawpy", "crackdist.training"} & loaded
