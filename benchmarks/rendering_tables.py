"""Tables 2 and 3 of the probability-map point-rendering paper (Chu, Chen and Deng), on our model and data.

python -m benchmarks.rendering_tables DATA [--model PATH] [--split test]
"""

import argparse
from itertools import product

import crackdist
from crackdist.datasets.labelled import find_labelled_set
from crackdist.models.files import read_model
from crackdist.tuning.interval_counts import count_intervals

ALPHAS = (0.2, 0.3, 0.4)
BETAS = (0.6, 0.7, 0.8)


def print_table(title, headings, rows):
    print(f"\n{title}\n")
    for row in (headings, ["---"] * len(headings), *rows):
        print(f"| {' | '.join(map(str, row))} |")


def percentages(scores, *names):
    return [f"{100 * scores[name]:.2f}" for name in names]


def interval_rows(options):
    photos = find_labelled_set(options.data).split(options.split)
    counts = count_intervals(read_model(options.model), photos, (min(ALPHAS), max(BETAS)), options.device)
    for number, interval in enumerate([None, *product(ALPHAS, BETAS)]):
        scores = counts.scores(interval)
        name = list(interval) if interval else "none"
        yield (
            number or "",
            name,
            *percentages(scores, "iou", "mba", "dice"),
            f"{100 * scores['rendered_share']:.3f}",
        )


def guidance_rows(options):
    for guidance in ("coarse-mask", "probability-map"):
        result = crackdist.evaluate(
            options.data, options.model, options.split, guidance=guidance, device=options.device
        )
        for output, rendered in ((guidance.replace("-", "_"), "no"), ("final", "yes")):
            yield guidance, rendered, *percentages(result["outputs"][output], "iou", "mba", "dice", "cliou")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data")
    parser.add_argument("--model")
    parser.add_argument("--split", default="test", choices=["train", "val", "test"])
    parser.add_argument("--device", default="auto")
    options = parser.parse_args()
    info = read_model(options.model).info
    print_table(
        f"Intervals (the paper's Table 2), at threshold {info.threshold:.2f}",
        ["Set", "[α, β]", "IoU %", "mBA %", "Dice %", "Pixels rendered %"],
        interval_rows(options),
    )
    print_table(
        f"Guidance (the paper's Table 3), with the model's interval {list(info.interval)}",
        ["Guidance", "Rendered", "IoU %", "mBA %", "Dice %", "clIoU %"],
        guidance_rows(options),
    )


if __name__ == "__main__":
    main()
