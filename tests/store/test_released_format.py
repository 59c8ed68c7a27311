"""format_1/ was written by the first release, from drawn photos. Never write it again: add format_2/.

Its first run inspected kept.jpg and removed.jpg. Its second was killed with journal.jpg not yet published.
"""

import json
import re
import shutil
from pathlib import Path

import duckdb
import pandas as pd
import pytest

import crackdist
from crackdist.store.schemas import MERGED_TABLES, TABLES
from crackdist.store.summary import Counts, Summary, Throughput
from crackdist.survey import stages
from tests.support.surveys import contents, photo_rows

SAMPLE = Path(__file__).parent / "format_1"


def test_a_folder_of_the_first_release_opens_and_resumes(tmp_path, monkeypatch):
    for version in ("DECODING_VERSION", "MEASURING_VERSION"):
        monkeypatch.setattr(stages, version, 1)
    sample = shutil.copytree(SAMPLE, tmp_path / "sample")
    out = sample / "results"
    cracks_before = pd.read_parquet(out / "cracks")

    summary = crackdist.inspect(sample / "photos", out, source_moved=True, use_masks=sample / "masks")

    assert (summary.counts.unchanged, summary.counts.inspected, summary.counts.removed_from_source) == (
        2,
        0,
        1,
    )
    assert summary.settings["scale"]["mm_per_px"] == 0.25
    rows = photo_rows(out)
    assert sorted(rows) == ["journal.jpg", "kept.jpg", "removed.jpg"]
    assert rows["journal.jpg"]["length_mm"] == pytest.approx(rows["journal.jpg"]["length_px"] / 4)
    assert {row["path"] for row in contents(out)["cracks"]} == set(rows)
    assert len(pd.read_parquet(out / "cracks").merge(cracks_before)) == len(cracks_before) > 0


def test_a_folder_of_the_first_release_is_graded_again_and_keeps_one_schema(tmp_path, monkeypatch):
    for version in ("DECODING_VERSION", "MEASURING_VERSION"):
        monkeypatch.setattr(stages, version, 1)
    sample = shutil.copytree(SAMPLE, tmp_path / "sample")
    options = {"source_moved": True, "use_masks": sample / "masks", "mm_per_px": 0.5}
    summary = crackdist.inspect(sample / "photos", sample / "results", **options)
    assert (summary.counts.inspected, summary.counts.regraded) == (0, 3)
    for table, mm_per_px in (("cracks", 0.5), ("history/cracks", 0.25)):
        cracks = duckdb.sql(f"from '{sample}/results/{table}/*.parquet'").df()
        assert cracks.length_mm.tolist() == pytest.approx((cracks.length_px * mm_per_px).tolist())
        assert cracks.path.nunique() == 3


def test_the_first_releases_results_are_reported_and_exported_as_they_stand(tmp_path, page_data):
    out = shutil.copytree(SAMPLE / "results", tmp_path / "results")
    summary = json.loads((out / "summary.json").read_text())
    (out / "summary.json").write_text(json.dumps(summary | {"status": "complete", "complete": True}))
    assert sorted(page_data(crackdist.write_report(out))["photos"]["path"]) == ["kept.jpg", "removed.jpg"]
    for format in ("dxf", "geojson", "csv"):
        crackdist.export(out, format)
    stored = pd.read_parquet(SAMPLE / "results/cracks").length_mm.tolist()
    assert pd.read_csv(out / "export/cracks.csv").length_mm.tolist() == pytest.approx(stored)


def test_the_docs_describe_every_column_and_field():
    described = set(re.findall(r"`(\w+)`", (Path(__file__).parents[2] / "docs/results.md").read_text()))
    names = {name for schema in (TABLES | MERGED_TABLES).values() for name in schema.names}
    names |= {name for model in (Summary, Counts, Throughput) for name in model.model_fields}
    assert names - described == set()
