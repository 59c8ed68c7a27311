"""What a review teaches the model. Public labels stand in for the reviewer.

    python -m benchmarks.learning SET [--minutes M] [--model FILE] [--photos N] [--verdicts-only]

SET/train/{images,masks} is reviewed, and SET/val is scored. The model must have seen neither.
"""

import argparse
import os
import shutil
import tempfile
from pathlib import Path

import crackdist
from crackdist.imaging.decode import decode_photo
from crackdist.masks.files import decode_mask
from crackdist.measure.cracks import MeasureSettings, measure_cracks
from crackdist.reviewing.snapshot import Snapshot
from crackdist.storage import Location
from crackdist.store.decisions import Decision, DecisionLog
from crackdist.store.pieces import Piece
from crackdist.store.results import read_summary
from crackdist.store.reviewed import SAME_CRACK_SHARE
from crackdist.store.schemas import Row

REAL_SHARE = 0.5
TRIAL_STEPS = 20


def stand_in(photo: Row, found: list[Piece], labelled: list[Piece], draws: bool) -> list[Decision]:
    """Accepts what lies on a label, and rejects the rest. Then draws each crack that is still incomplete."""
    real = [piece for piece in found if piece.share_on(*labelled) >= REAL_SHARE]
    decisions = [piece.decision("accepted" if piece in real else "rejected", photo) for piece in found]
    if not draws:
        return decisions
    missed = [crack for crack in labelled if crack.share_on(*real) < SAME_CRACK_SHARE]
    return [
        *decisions,
        *(piece.decision("replaced", photo) for piece in real if piece.share_on(*missed) >= SAME_CRACK_SHARE),
        *(crack.decision("drawn", photo) for crack in missed),
        Decision(kind="wholly_reviewed", file_hash=photo["file_hash"], path=photo["path"]),
    ]


def review(out: Path, split: Path, draws: bool) -> None:
    result = Location.parse(out)
    log = DecisionLog(result)
    snapshot = Snapshot(result, log)
    for path, row in snapshot.photos.items():
        photo = decode_photo((split / "images" / path).read_bytes(), path)
        mask = decode_mask((split / "masks" / path).with_suffix(".png").read_bytes(), path, photo.size_wh)
        labelled = list(map(Piece.of_crack, measure_cracks(photo.rgb, mask, MeasureSettings()).cracks))
        log.add("public labels", stand_in(row, snapshot.pieces(path), labelled, draws))
    crackdist.export(out, "labels")


def print_scores(title: str, data: Path, model: str | None) -> None:
    rows = crackdist.evaluate(data, model, "val", device="cpu")
    false_count = round(rows["rows"] * (1 - (rows["rows_real"] or 0)))
    print(
        f"{title}: {false_count} false cracks of {rows['rows']}, {rows['doubtful_rows']} doubtful, "
        f"{rows['length_found']:.1%} of the labelled length found"
    )


def fine_tune(labels: Path, start_from: str, run: Path, steps: int) -> tuple[str, float]:
    """The model's file, and the CPU minutes that it took."""
    start = os.times()
    model = crackdist.train(labels, run, start_from=start_from, max_steps=steps, device="cpu").model
    return model, (sum(os.times()[:4]) - sum(start[:4])) / 60


def steps_within(minutes: float, labels: Path, start_from: str, run: Path) -> int:
    """From two short runs, after one that pays for the imports."""
    _, fixed, longer = (fine_tune(labels, start_from, run / str(n), n)[1] for n in (1, 2, 2 + TRIAL_STEPS))
    return max(round(TRIAL_STEPS * (minutes - fixed) / (longer - fixed)), 1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("set", type=Path)
    parser.add_argument("--steps", type=int, help="default: as many as fit in --minutes")
    parser.add_argument("--minutes", type=float, default=10, help="of CPU time")
    parser.add_argument("--model", help="default: the bundled one")
    parser.add_argument("--photos", type=int, default=60, help="how many are reviewed")
    parser.add_argument(
        "--verdicts-only", action="store_true", help="draw nothing, and mark no photo as whole"
    )
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        photos, out, run = (Path(name) / each for each in ("photos", "out", "run"))
        photos.mkdir()
        every = sorted((options.set / "train/images").iterdir())
        for file in every[:: max(len(every) // options.photos, 1)][: options.photos]:
            shutil.copy(file, photos)
        crackdist.inspect(photos, out, model=options.model, report=False, device="cpu")
        review(out, options.set / "train", draws=not options.verdicts_only)
        counts = read_summary(out).counts
        print(f"{counts.ok} photos: {counts.reviewed} cracks accepted or drawn, {counts.rejected} rejected")
        print_scores("before", options.set, options.model)
        labels, start_from = out / "export/labels", options.model or "bundled"
        steps = options.steps or steps_within(options.minutes, labels, start_from, run)
        model, minutes = fine_tune(labels, start_from, run / "tuned", steps)
        print(f"{steps} steps took {minutes:.1f} CPU minutes")
        print_scores("after", options.set, model)


if __name__ == "__main__":
    main()
