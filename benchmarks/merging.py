"""Merging and comparing against their targets, on the real photos in ../shared/data.

python -m benchmarks.merging [lengths links time growth repeats] [--masks] [--photos N] [--sets NAME …]
"""

import argparse
import itertools
import tempfile
import time
from collections import Counter
from pathlib import Path

import cv2
import numpy as np
import pandas as pd

import crackdist
from benchmarks.overlapping import cut_view, relit, write_grid, write_view
from benchmarks.repeat_views import DATA, SURFACES, repeats, short_name
from benchmarks.timing import cpu_name, time_command
from crackdist.datasets.synthetic.cracks import draw_photo
from crackdist.imaging.decode import decode_photo
from crackdist.matching.features import take_features
from crackdist.matching.pairs import link_pair
from crackdist.matching.rounds import Matches, Shot, match_new
from crackdist.matching.shortlist import sketch_of
from crackdist.measure.cracks import MeasureSettings, measure_cracks

MM_PER_PX = 0.1
NEW_STRETCH_PX = 500
_CROP_PX = 1200


def labelled_photos(count):
    """Name, picture and mask of CrackSight photos of up to 10 MP, no two of one surface."""
    repeated = {name for surface in SURFACES for name in surface[1:]}
    files = sorted(DATA.glob("cracksight/*/images/*.jpg"), key=lambda file: file.name)
    chosen = (file for file in files if short_name(file) not in repeated and int(short_name(file)) > 570)
    for file in itertools.islice(chosen, count):
        mask = cv2.imread(str(file.parents[1] / "masks" / f"{file.stem}.png"), cv2.IMREAD_GRAYSCALE)
        yield short_name(file), cv2.imread(str(file)), mask


def inspect(folder, options, **more):
    masks = folder / "masks" if options.masks else None
    settings = {"use_masks": masks, "mm_per_px": MM_PER_PX, "report": False, "workers": 1}
    crackdist.inspect(folder / "photos", folder / "out", **settings | more)
    return folder / "out"


def _lengths_mm(result, table):
    rows = pd.read_parquet(result / table)
    return rows.groupby(rows.path.str.split("/").str[0]).length_mm.sum()


def lengths(folder, options):
    photos = list(labelled_photos(options.photos or 6))
    for name, bgr, mask in photos:
        write_view(folder / "whole", f"{name}/whole", bgr, mask)
    whole_mm = _lengths_mm(inspect(folder / "whole", options), "defects")
    for overlap, across in (0.3, 3), (0.55, 3), (0.8, 4):
        for name, bgr, mask in photos:
            write_grid(folder / str(overlap), f"{name}/", bgr, mask, overlap, across, int(name))
        result = inspect(folder / str(overlap), options)
        merged_mm, summed_mm = (_lengths_mm(result, table) for table in ("defects", "cracks"))
        each = (merged_mm / whole_mm - 1).dropna()
        print(
            f"Overlap {overlap:.0%}: merged length {merged_mm.sum() / whole_mm.sum() - 1:+.1%} "
            f"(photos {each.min():+.1%} to {each.max():+.1%}), "
            f"unmerged {summed_mm.sum() / whole_mm.sum():.1f}×, "
            f"{pd.read_parquet(result / 'photos').surface_id.nunique()} surfaces of {len(photos)}"
        )


def links(folder, options):
    """Several sets are tiles of larger scenes, so links within a set are drawn for a person to check."""
    files = [
        each
        for each in sorted(x for name in options.sets for x in DATA.glob(f"{name}/**/*"))
        if each.suffix.lower() in (".jpg", ".png")
    ]
    files = [each for each in files if not {"masks", "formats"} & set(each.parts)][: options.photos]
    features = {
        str(file.relative_to(DATA)): take_features(decode_photo(file.read_bytes(), file.name))
        for file in files
    }
    shots, matches = (
        [Shot(name, each.size_wh, sketch_of(each), None) for name, each in features.items()],
        Matches(),
    )
    match_new(
        shots, matches, lambda pairs: [x for pair in pairs for x in link_pair(pair, *map(features.get, pair))]
    )
    strongest = {(link.source, link.target): link for link in reversed(matches.overlaps.links)}
    print(f"{len(files):,} photos, {len(matches.tried):,} pairs tried, {len(strongest):,} linked")
    sets = Counter(" with ".join(dict.fromkeys(name.split("/")[0] for name in pair)) for pair in strongest)
    print(dict(sets))
    for number, link in enumerate(sorted(strongest.values(), key=lambda link: len(link.anchors))):
        one, other = features[link.source], features[link.target]
        back = np.linalg.inv(other.to_photo) @ link.homography @ one.to_photo
        warped = cv2.warpPerspective(
            other.thumbnail, back, one.thumbnail.shape[::-1], flags=cv2.WARP_INVERSE_MAP
        )
        names = "+".join(name.replace("/", "_") for name in (link.source, link.target))
        cv2.imwrite(
            str(folder / f"{number:04d} {len(link.anchors)} {names}.jpg"), np.hstack([one.thumbnail, warped])
        )


def _cpu_seconds(function, *arguments, **options):
    start = time.process_time()
    function(*arguments, **options)
    return time.process_time() - start


def time_added(folder, options):
    """CPU time. The views of 24 MP are enlarged from a photo of 16 MP, and overlap by 70% both ways."""
    bgr = cv2.imread(str(DATA / "cracksight/train/images/image_0000447.jpg"))
    for number, (row, column) in enumerate(itertools.product(range(3), repeat=2)):
        view = cut_view(bgr, (1440 + 860 * column, 1150 + 575 * row), (6000, 4000), zoom=2.09)
        write_view(folder / "large", str(number), view)
    photos, out = folder / "large/photos", folder / "large/out"
    whole_s = time_command(
        "inspect", photos, "--out", out, "--mm-per-px", MM_PER_PX, "--workers", 1, "--no-merge"
    ).cpu_seconds
    # The difference of two whole runs would drown in their noise.
    # Merging later decodes each photo again, which is taken off.
    crackdist.inspect(photos, out)
    added_s = _cpu_seconds(crackdist.inspect, photos, out, merge=True)
    added_s -= sum(_cpu_seconds(decode_photo, file.read_bytes(), file.name) for file in photos.iterdir())
    print(
        f"24 MP on {cpu_name()}: {whole_s / 9:.2f} core-seconds a photo, and merging adds "
        f"{added_s / 9:.2f}: {added_s / whole_s:.0%}"
    )
    seconds = []
    for walls in 1, 10:
        survey = folder / f"walls-{len(seconds)}"
        for seed in range(walls):
            rgb, mask = draw_photo((1000, 700), seed, crack_count=3)
            write_grid(survey, f"{seed}/", rgb, mask.astype(np.uint8) * 255, 0.6, 4, seed)
        inspect(survey, argparse.Namespace(masks=True), merge=False)
        seconds.append(_cpu_seconds(inspect, survey, argparse.Namespace(masks=True), merge=True))
    print(f"Merging 16 drawn views: {seconds[0]:.1f} s; 160: {seconds[1] / seconds[0]:.1f} times as long")


def _without_a_stretch(bgr, mask):
    """Crops of the photo and mask, the same with a crack's last stretch covered by grain, and its length."""
    cracks = measure_cracks(bgr[..., ::-1].copy(), mask > 127, MeasureSettings()).cracks
    lines = [np.column_stack([each.x_px, each.y_px]) for crack in cracks for each in crack.branches]
    steps_px = [np.hypot(*np.diff(line, axis=0).T) for line in lines]
    longest = int(np.argmax([each.sum() for each in steps_px]))
    if steps_px[longest].sum() < NEW_STRETCH_PX:
        return None
    stretch = lines[longest][: np.searchsorted(np.cumsum(steps_px[longest]), NEW_STRETCH_PX) + 1]
    band = cv2.polylines(np.zeros_like(mask), [stretch.round().astype(np.int32)], False, 255, 30)
    erased_px = sum(
        each[band[tuple(line[1:, ::-1].astype(int).T)] > 0].sum()
        for line, each in zip(lines, steps_px, strict=True)
    )
    left, top = np.maximum(
        np.minimum(stretch.mean(axis=0) - _CROP_PX / 2, np.subtract(mask.shape[::-1], _CROP_PX)), 0
    ).astype(int)
    bgr, mask, band = (
        each[top : top + _CROP_PX, left : left + _CROP_PX].copy() for each in (bgr, mask, band)
    )
    x, y = (stretch[-1] - stretch[0]) * 70 / np.hypot(*(stretch[-1] - stretch[0]))
    plain = cv2.inpaint(bgr, band | mask, 5, cv2.INPAINT_TELEA).astype(np.float32)
    smooth = cv2.GaussianBlur(plain, (0, 0), 4)
    filled = smooth + np.roll(plain - smooth, (int(x), int(-y)), (0, 1))
    earlier = np.where(band[..., None] > 0, filled.clip(0, 255).astype(np.uint8), bgr)
    return (bgr, mask), (earlier, mask & ~band), erased_px


def _write_again(folder, name, bgr, mask, rng):
    """Turned, a little nearer or further, and relit."""
    side = round(1.05 * max(mask.shape))
    pose = np.array(mask.shape[::-1]) / 2, (side, side), rng.uniform(0, 360), rng.uniform(0.85, 1.15)
    write_view(
        folder, f"{name}/again", relit(cut_view(bgr, *pose, fill=cv2.mean(bgr)), rng), cut_view(mask, *pose)
    )


def growth(folder, options):
    rng, truth_mm = np.random.default_rng(0), {}
    for name, bgr, mask in labelled_photos(options.photos):
        if found := _without_a_stretch(bgr, mask):
            whole, earlier, erased_px = found
            truth_mm[name] = erased_px * MM_PER_PX
            write_view(folder / "same", f"{name}/first", *whole)
            write_view(folder / "shorter", f"{name}/first", *earlier)
            _write_again(folder / "after", name, *whole, rng)
    after, changes = inspect(folder / "after", options, mm_per_px=None), {}
    for name in "same", "shorter":
        crackdist.compare(inspect(folder / name, options), after, folder / name / "changes")
        changes[name] = pd.read_parquet(folder / name / "changes/changes")
    same = changes["same"]
    print(
        f"Nothing changed, {len(truth_mm)} photos: "
        f"new length {same.new_length_mm.sum() / same.length_mm.sum():.1%} "
        f"of {same.length_mm.sum():,.0f} mm; {same.change.value_counts().to_dict()}"
    )
    ratios = (changes["shorter"].groupby("element").new_length_mm.sum() / pd.Series(truth_mm)).fillna(0)
    print(
        f"A new stretch of 50 mm: found {(ratios > 0).sum()} times in {len(ratios)}, and within 30% "
        f"{ratios.between(0.7, 1.3).sum()} times; found ÷ true: {ratios.round(2).to_dict()}"
    )


def main():
    parts = {"lengths": lengths, "links": links, "time": time_added, "growth": growth, "repeats": repeats}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", choices=parts)
    parser.add_argument("--masks", action="store_true", help="the published masks, in place of the model")
    parser.add_argument("--photos", type=int, help="at most so many")
    parser.add_argument("--sets", nargs="+", default=["*"], help="the folders that `links` reads")
    parser.add_argument("--keep", type=Path, help="a folder for the results and pictures")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for name in options.parts or parts:
            (folder := Path(options.keep or scratch, name)).mkdir(parents=True, exist_ok=True)
            parts[name](folder, options)


if __name__ == "__main__":
    main()
