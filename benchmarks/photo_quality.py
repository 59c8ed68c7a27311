"""How often the quality rules flag ordinary photos, and how often they catch spoiled ones.

python -m benchmarks.photo_quality ../shared/data test
"""

import argparse
from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import Path

from benchmarks.spoiled_photos import SPOILERS, as_jpeg
from crackdist.imaging.decode import decode_photo
from crackdist.pipeline.quality import image_fault

SPOILED_PER_SET = 10
SPOILED_SIDE_PX = 1500


def photos_by_set(data: Path, splits: list[str]) -> dict[str, list[Path]]:
    found = defaultdict(list)
    for file in sorted(data.rglob("*.*")):
        parts = file.relative_to(data).parts
        if "masks" not in parts and set(splits) & set(parts):
            found[parts[0]].append(file)
    return found


def print_share(name: str, faults: Counter[str | None]) -> None:
    flagged = faults.total() - faults[None]
    causes = ", ".join(f"{count} {fault}" for fault, count in faults.most_common() if fault)
    print(f"{name:30}{flagged:5} of {faults.total():<5}{flagged / faults.total():7.1%}  {causes}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("splits", nargs="+")
    options = parser.parse_args()
    faults: dict[str, Counter[str | None]] = defaultdict(Counter)
    for name, files in photos_by_set(options.data, options.splits).items():
        spoiled = files[:: -(-len(files) // SPOILED_PER_SET)]
        own: Counter[str | None] = Counter()
        for file in files:
            photo = decode_photo(file.read_bytes(), file.name)
            own[image_fault(photo)] += 1
            if file in spoiled and (file.parents[1] / "masks").exists():
                top, left = (max(side - SPOILED_SIDE_PX, 0) // 2 for side in photo.rgb.shape[:2])
                centre = photo.rgb[top : top + SPOILED_SIDE_PX, left : left + SPOILED_SIDE_PX].copy()
                for way, spoil in SPOILERS.items():
                    faults[way][image_fault(replace(photo, rgb=as_jpeg(spoil(centre)), valid=None))] += 1
        print_share(name, own)
        faults["ordinary"] += own
    print()
    for name in ("ordinary", *SPOILERS):
        print_share(name, faults[name])


if __name__ == "__main__":
    main()
