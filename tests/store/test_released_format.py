"""format_1/ was written by the first release, from drawn photos. Never write it again: add format_2/.

Its first run inspected kept.jpg and removed.jpg. Its second was killed with journal.jpg not yet published.
"""

import re
import shutil
from pathlib import Path

import pandas as pd
import pytest

import crackdist
from crackdist.store.schemas import TABLES
from crackdist.store.summary import Counts, Summary, Throughput
from crackdist.survey import plan
from tests.support.surveys import contents, photo_rows

SAMPLE = Path(__file__).parent / "format_1"


def test_a_folder_of_the_first_release_opens_and_resumes(tmp_path, monkeypatch):
    for version in ("DECODING_VERSION", "SCALE_VERSION", "MEASURING_VERSION"):
        monkeypatch.setattr(plan, version, 1)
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


def test_the_docs_describe_every_column_and_field():
    described = set(re.findall(r"`(\w+)`", (Path(__file__).parents[2] / "docs/results.md").read_text()))
    names = {name for schema in TABLES.values() for name in schema.names}
    names |= {name for model in (Summary, Counts, Throughput) for name in model.model_fields}
    assert names - described == set()
