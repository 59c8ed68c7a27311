"""Real views of one wall, taken apart from each other: their surfaces, their agreement and their growth."""

import itertools
import shutil
from pathlib import Path

import numpy as np
import pandas as pd

import crackdist
from crackdist.defects.changes import width_uncertainty
from crackdist.defects.tracing import match_lines, paired_widths_px
from crackdist.defects.visits import Visit, link_visits
from crackdist.matching.links import stretches_at
from crackdist.storage import Location

DATA = Path(__file__).parents[2] / "shared" / "data"
_CRACKSIGHT = (
    "393 447 499 529,395 402 432,417 446 501 508 533,638 661,652 651,650 612 626 633 639 644 647 654,"
    "659 640 648 662,629 628 660 663"
)
SURFACES = [names.split() for names in _CRACKSIGHT.split(",")] + [
    [f"{run}_{number}" for number in (1, 2, 3)] for run in ("fusion11", "fusion5", "group3", "group7")
]
_LEAST_SHARED_PX = 300


def short_name(file):
    return file.stem.removeprefix("image_0000")


def _inspect(folder, names, options):
    files = [*DATA.glob("cracksight/*/images/*.jpg"), *DATA.glob("overlaps/*.jpg")]
    for kind in "photos", "masks":
        (folder / kind).mkdir(parents=True, exist_ok=True)
    for file in (each for each in files if names is None or short_name(each) in names):
        if not (folder / "photos" / f"{short_name(file)}.jpg").exists():
            shutil.copy(file, folder / "photos" / f"{short_name(file)}.jpg")
        if (mask := file.parents[1] / "masks" / f"{file.stem}.png").exists():
            shutil.copy(mask, folder / "masks" / f"{short_name(file)}.png")
    masks = folder / "masks" if options.masks else None
    crackdist.inspect(folder / "photos", folder / "out", use_masks=masks, workers=1)
    return folder / "out"


def _agreement(result, folder):
    """For each two views: the ratio of their lengths where both look, and widths where both resolve them."""
    visit = Visit(Location.parse(result), Location.parse(result), {})
    visits = link_visits(visit, visit, Location.parse(folder), map)
    lengths_px, widths_px = {}, []
    for view, other in itertools.permutations(visit.views, 2):
        if view.photo["surface_id"] != other.photo["surface_id"]:
            continue
        visit.by_content = {other.photo["file_hash"]: [other.photo]}
        trace = match_lines(view, visit, visits)
        for _, placed in trace.covers:
            zooms = np.sqrt(stretches_at(placed.homography, view.xy[placed.is_shown]).prod(axis=1))
            shares_px = view.shares_px[placed.is_shown]
            # In pixels halfway between the two photos'.
            lengths_px[view.photo["path"], other.photo["path"]] = (shares_px * np.sqrt(zooms)).sum()
        pairs = paired_widths_px(view, trace, visit)
        for number in range(len(view.cracks)) if view.photo["path"] < other.photo["path"] else ():
            own = (view.crack_of == number) & np.isfinite(pairs[:, 0])
            if (view.shares_px[own] / pairs[own, 2]).sum() >= _LEAST_SHARED_PX / 3:
                widths_px.append(pairs[own, :2].mean(axis=0) / pairs[own, 2].mean())
    both = [
        (length, lengths_px.get(pair[::-1], 0)) for pair, length in lengths_px.items() if pair[0] < pair[1]
    ]
    return np.array([each for each in both if max(each) >= _LEAST_SHARED_PX]), np.array(widths_px)


def repeats(folder, options):
    result = _inspect(folder / "all", None, options)
    photos = pd.read_parquet(result / "photos")
    found = {frozenset(paths.str.removesuffix(".jpg")) for _, paths in photos.groupby("surface_id").path}
    found, known = {each for each in found if len(each) > 1}, set(map(frozenset, SURFACES))
    print(f"Surfaces: {len(found & known)} of {len(known)} right; others: {list(map(sorted, found - known))}")

    lengths_px, widths_px = _agreement(result, folder)
    is_within = np.ptp(widths_px, axis=1) <= width_uncertainty(widths_px.min(axis=1), 1)
    print(f"Widths within the uncertainty that compare states: {is_within.mean():.0%}")
    for name, pairs in ("Lengths", lengths_px), ("Widths", widths_px):
        gaps = np.abs(pairs[:, 0] - pairs[:, 1])
        shares = np.percentile(gaps / pairs.mean(axis=1), (50, 90))
        print(
            f"{name} of {len(pairs)} pairs differ by a median of {shares[0]:.0%} ({np.median(gaps):.2f} px), "
            f"and for nine in ten by under {shares[1]:.0%} ({np.percentile(gaps, 90):.2f} px)"
        )

    visits = [
        _inspect(folder / name, {each for names in SURFACES for each in names[part]}, options)
        for name, part in (("before", np.s_[:1]), ("after", np.s_[1:]))
    ]
    crackdist.compare(*visits, folder / "changes")
    changes = pd.read_parquet(folder / "changes/changes")
    compared_px = (changes.length_px * changes.compared_share).sum()
    print(
        f"The first view of each surface against its others: new length "
        f"{changes.new_length_px.sum() / compared_px:.1%} of what both show; "
        f"{changes.change.value_counts().to_dict()}"
    )
