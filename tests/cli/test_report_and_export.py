from typer.testing import CliRunner

from crackdist.cli.main import app
from tests.support.results import Shot, straight_crack, write_results


def run(*arguments):
    outcome = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert outcome.exit_code == 0, outcome.output
    return outcome.output


def test_report_says_how_to_add_pictures(tmp_path):
    output = run(
        "report", write_results(tmp_path / "[red]", [Shot("a.jpg", mm_per_px=0.1, has_pictures=False)])
    )
    assert str(tmp_path / "[red]/report/index.html") in output
    assert "crackdist inspect again with --report" in output


def test_export_names_its_files_and_their_units(tmp_path):
    shots = [Shot(f"{number}.jpg", [straight_crack((0, 9), (99, 9), 4)]) for number in range(5)]
    output = run("export", write_results(tmp_path, shots), "--format", "dxf")
    assert str(tmp_path / "export/dxf/0.jpg.dxf") in output
    assert "and 2 more" in output and "In pixels for want of a scale: 5 of 5" in output


def test_names_cannot_steer_the_terminal(tmp_path):
    name = "a\x1b]0;title\x07.jpg"
    write_results(tmp_path, [Shot(name, [straight_crack((0, 9), (99, 9), 4)])], unmatched_masks=[name])
    for output in (run("report", tmp_path), run("export", tmp_path, "--format", "dxf")):
        assert r"a\x1b]0;title\x07.jpg" in output
