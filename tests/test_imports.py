"""Imports run one way."""

import ast
import subprocess
import sys
from pathlib import Path

PACKAGE = Path(__file__).parents[1] / "crackdist"


def importers_of(module):
    """The subpackages with an import of `module`, wherever in a file it stands."""
    found = set()
    for path in PACKAGE.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import | ast.ImportFrom):
                prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
                if any(f"{prefix}{alias.name}.".startswith(f"{module}.") for alias in node.names):
                    found.add(path.relative_to(PACKAGE).parts[0])
    return found


def modules_loaded_by(code):
    script = f"{code}\nimport sys; print(*sys.modules)"
    return set(subprocess.check_output([sys.executable, "-c", script], text=True, cwd=PACKAGE.parent).split())


def test_only_runtime_imports_ray():
    assert importers_of("ray") == {"runtime"}


def test_measuring_and_its_neighbours_never_import_torch():
    assert "models" in importers_of("torch")
    assert not importers_of("torch") & {"measure", "imaging", "metrics", "datasets", "report"}


def test_inspection_never_imports_training():
    assert {"training"} <= importers_of("crackdist.training") <= {"training", "runtime", "cli", "__init__.py"}


def test_the_command_line_loads_nothing_heavy():
    assert not {"torch", "ray", "numpy", "cv2", "pyarrow"} & modules_loaded_by("import crackdist.cli.main")


def test_the_bundled_model_runs_on_a_cpu_without_torch():
    loaded = modules_loaded_by(
        "import numpy, crackdist.api.inspect, crackdist.measure.cracks\n"
        "from crackdist.segment.segmenter import open_segmenter, prepare_model, read_model\n"
        "open_segmenter(prepare_model(read_model(), 'cpu'), 1).probability(numpy.zeros((9, 9, 3), 'uint8'))"
    )
    assert "onnxruntime" in loaded
    assert not {"torch", "ray", "optuna", "s3fs", "rawpy", "crackdist.training"} & loaded
